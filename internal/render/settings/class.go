package settings

import "github.com/rocevet/rocevet/internal/fabric"

// Class is what a port does with one of its traffic classes.
type Class struct {
	Priority   *fabric.Priority `json:"priority,omitempty"`
	Queue      *int             `json:"queue,omitempty"`
	MTU        *fabric.Bytes    `json:"mtu,omitempty"`
	Remark     *fabric.DSCP     `json:"remark_dscp,omitempty"`
	Discipline *string          `json:"scheduler,omitempty"`
	Share      *fabric.Fraction `json:"share,omitempty"`

	Marks *bool `json:"ecn,omitempty"`
	Drops *bool `json:"wred_drops,omitempty"`
	Curve

	Lossless     *bool         `json:"lossless,omitempty"`
	Pool         string        `json:"pool,omitempty"`
	Size         *fabric.Bytes `json:"buffer_bytes,omitempty"`
	Headroom     *fabric.Bytes `json:"headroom_bytes,omitempty"`
	Reserved     *fabric.Bytes `json:"reserved_bytes,omitempty"`
	Alpha        *float64      `json:"alpha,omitempty"`
	PauseAt      *fabric.Bytes `json:"pause_at_bytes,omitempty"`
	ResumeAt     *fabric.Bytes `json:"resume_at_bytes,omitempty"`
	ResumeOffset *fabric.Bytes `json:"resume_offset_bytes,omitempty"`
	EgressLimit  *fabric.Bytes `json:"egress_limit_bytes,omitempty"`
}

// Curve is a queue's marking curve. Kmin and Kmax give a threshold as it was
// configured, where that was not in bytes.
type Curve struct {
	KminBytes *fabric.Bytes    `json:"kmin_bytes,omitempty"`
	KmaxBytes *fabric.Bytes    `json:"kmax_bytes,omitempty"`
	Pmax      *fabric.Fraction `json:"pmax,omitempty"`
	Kmin      string           `json:"kmin,omitempty"`
	Kmax      string           `json:"kmax,omitempty"`
}

func curveOf(e fabric.Endpoint, ecn fabric.ECN) Curve {
	configured := func(threshold fabric.Fact[fabric.Threshold]) string {
		if t, ok := threshold.Get(); ok && t.Unit != fabric.InBytes {
			return t.String()
		}
		return ""
	}
	return Curve{e.ThresholdBytes(ecn.Min).Pointer(), e.ThresholdBytes(ecn.Max).
		Pointer(), ecn.Pmax.Pointer(), configured(ecn.Min), configured(ecn.Max)}
}

func classOf(e fabric.Endpoint, c *fabric.Class) Class {
	buffer := &c.Buffer
	class := Class{
		Queue: c.Queue.Pointer(), MTU: c.MTU.Pointer(), Remark: c.Remark.Pointer(),
		Discipline: pointer(c.Scheduler, func(s fabric.Scheduler) string { return s.Discipline.String() }),
		Marks:      c.ECN.Enabled.Pointer(), Drops: c.ECN.Drops.Pointer(), Curve: curveOf(e, c.ECN),
		Lossless: buffer.Lossless.Pointer(), Size: buffer.Size.Pointer(), Headroom: buffer.Headroom.Pointer(),
		Reserved: buffer.Reserved.Pointer(), Alpha: buffer.Alpha.Pointer(), PauseAt: buffer.PauseAt.Pointer(),
		ResumeAt: buffer.ResumeAt.Pointer(), ResumeOffset: buffer.ResumeOffset.Pointer(), EgressLimit: c.EgressLimit.Pointer(),
	}
	if priority, ok := c.Priority.Get(); ok {
		class.Priority = named(priority)
	}
	if scheduler := c.Scheduler.Value(); scheduler.Discipline == fabric.Weighted {
		class.Share = &scheduler.Share
	}
	if buffer.Pool != nil {
		class.Pool = buffer.Pool.Name
	}
	return class
}
