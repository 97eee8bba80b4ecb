package sonic

import (
	"fmt"
	"math"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// portGroups is the ingress side of a port: its priority groups.
type portGroups struct {
	port    *fabric.Port
	buffers [fabric.PriorityCount]*fabric.Buffer // shared with other ports
	// groupOf gives the group that sends pause for each priority.
	groupOf mapping
	// lossless has a bit for each group that has, or is meant to have, headroom.
	lossless fabric.PrioritySet
	// sizedForPort is true when a buffer depends on the port's speed and cable.
	sizedForPort bool
}

// priorityOf returns the priority of a traffic class in a group. A class in a
// group that pauses has that group's priority. Any other keeps its own number,
// as the lossy classes all share group 0, unless that would pass it off as lossless.
func (g *portGroups) priorityOf(class int, group fabric.Fact[int]) fabric.Fact[fabric.Priority] {
	pfc := g.port.QoS.PFC.Value()
	own := fabric.NoPriority
	if class < fabric.PriorityCount {
		own = fabric.Priority(class)
	}
	if g.groupOf.numbers == nil && !switches.IsUnstated(g.groupOf.table) {
		return switches.Lacking[fabric.Priority](g.groupOf.table)
	}
	return fabric.Map(group, func(group int) fabric.Priority {
		if pfc.Has(own) && g.groupOf.of(class).Value() == group {
			return own
		}
		for _, p := range pfc.List() {
			if g.groupOf.of(int(p)).Value() == group {
				return p
			}
		}
		switch {
		case !pfc.Has(own):
			return own
		case pfc.Has(fabric.Priority(group)):
			return fabric.NoPriority
		}
		return fabric.Priority(group)
	})
}

func (b *builder) groups(port *fabric.Port) portGroups {
	qos := b.at(tablePortQoS, port.Name, wholePort)
	g := portGroups{port: port, groupOf: b.mapping(port.Name, qos, "pfc_to_pg_map", tablePFCToGroup, fabric.PriorityCount)}
	var pausing fabric.PrioritySet
	for _, p := range port.QoS.PFC.Value().List() {
		pausing |= fabric.Priorities(fabric.Priority(g.groupOf.of(int(p)).Value()))
	}
	groupAt := b.entriesOf(tableGroupBuffer, port.Name)
	for n := range fabric.Priority(fabric.PriorityCount) {
		e := groupAt(int(n))
		profile := b.follow(port.Name, e, "profile", tableProfile)
		computed := profile.Value().text("headroom_type") == "dynamic" || (e != nil && switches.IsUnstated(profile))
		switch {
		case computed || (switches.IsUnstated(profile) && pausing.Has(n)):
			g.buffers[n], g.sizedForPort = new(b.runTimeBuffer(port, e, profile.Value())), true
			g.lossless |= fabric.Priorities(n)
		case profile.Known():
			if _, ok := b.profiles[profile.Value()]; !ok {
				b.profiles[profile.Value()] = new(b.buffer(profile.Value()))
			}
			if g.buffers[n] = b.profiles[profile.Value()]; g.buffers[n].Lossless.Value() {
				g.lossless |= fabric.Priorities(n)
			}
		default:
			why := switches.Lacking[fabric.Bytes](profile)
			if b.unknownBuffers[why] == nil {
				b.unknownBuffers[why] = new(unknownBuffer(why))
			}
			g.buffers[n] = b.unknownBuffers[why]
		}
		if lossless := g.buffers[n].Lossless; pausing.Has(n) && lossless.Known() && !lossless.Value() && port.Enabled.Value() {
			b.defect(fabric.Defect{
				Kind: fabric.Misapplied, Object: "pfc_enable", Port: port.Name, Source: lossless.Source(),
				Detail: fmt.Sprintf("priority group %d gets no lossless buffer, so it drops instead of pausing", n),
			})
		}
	}
	return g
}

func unknownBuffer(why fabric.Fact[fabric.Bytes]) fabric.Buffer {
	return fabric.Buffer{Lossless: switches.Lacking[bool](why), Headroom: why, PauseAt: why, ResumeAt: why}
}

// buffer reads a BUFFER_PROFILE, whose xoff is the headroom and not the depth
// at which pause is sent.
func (b *builder) buffer(e *entry) fabric.Buffer {
	buffer := fabric.Buffer{
		Size:         read(b, e, "size", asBytes),
		Headroom:     read(b, e, "xoff", asBytes),
		ResumeAt:     read(b, e, "xon", asBytes),
		ResumeOffset: read(b, e, "xon_offset", asBytes),
		Pool:         b.pools[b.follow("", e, "pool", tablePool).Value()],
	}
	buffer.Lossless = switches.OrDefault(fabric.Map(buffer.Headroom, func(fabric.Bytes) bool { return true }), fabric.Known(false, e.source()))
	buffer.Reserved = reserved(buffer)
	if !e.has("static_th") {
		buffer.Alpha = b.alpha(read(b, e, "dynamic_th", asExponent))
		return buffer
	}
	switch limit := read(b, e, "static_th", asBytes); {
	case !limit.Known() || !buffer.Reserved.Known():
		buffer.PauseAt = switches.Lacking[fabric.Bytes](limit).Or(switches.Lacking[fabric.Bytes](buffer.Reserved))
	case limit.Value() == 0:
		buffer.PauseAt = fabric.Unknown[fabric.Bytes](fabric.Gap{Detail: e.String() + " has static_th 0, which sets no limit"})
	case buffer.Lossless.Value():
		buffer.PauseAt = fabric.Known(buffer.Reserved.Value()+limit.Value(), limit.Source().As(fabric.Computed))
	}
	return buffer
}

// reserved is the size less any headroom that is held inside it.
func reserved(buffer fabric.Buffer) fabric.Fact[fabric.Bytes] {
	size, headroom := buffer.Size.Value(), buffer.Headroom.Value()
	switch {
	case !buffer.Headroom.Known() && !switches.IsUnstated(buffer.Headroom):
		return buffer.Headroom
	case headroom == 0 || size < headroom || (buffer.Pool != nil && buffer.Pool.SharedHeadroom.Value() > 0):
		return buffer.Size
	}
	return fabric.Known(size-headroom, buffer.Size.Source().As(fabric.Computed))
}

func (b *builder) alpha(exponent fabric.Fact[int]) fabric.Fact[float64] {
	return fabric.Map(exponent, func(n int) float64 {
		if b.asic.spectrum > 0 {
			n = min(n, spectrumMaxExponent)
		}
		return math.Ldexp(1, n)
	})
}
