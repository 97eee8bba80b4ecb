package physics

import (
	"math"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// DCQCN holds a NIC's congestion-control parameters. The comments give their
// symbols in Zhu et al., "ECN or Delay" (CoNEXT 2016), whose fluid model this is.
type DCQCN struct {
	Timer         time.Duration // T: between rate increases
	ByteCounter   fabric.Bytes  // B: between rate increases
	FastRecovery  int           // F: increases before the target rate rises too
	Increase      fabric.Speed  // R_AI
	Gain          float64       // g: the weight of a new sample in alpha
	CNPInterval   time.Duration // tau: the least time between rate cuts
	AlphaInterval time.Duration // tau': between updates of alpha
	MinRate       fabric.Speed
	Packet        fabric.Bytes
	// KeepsTarget is true when a cut lowers the target rate only if the rate has
	// risen since the last cut, as on mlx5. The published model has no such mode.
	KeepsTarget bool
}

// PaperDCQCN returns the parameters of the DCQCN paper (SIGCOMM 2015).
func PaperDCQCN() DCQCN {
	return DCQCN{
		Timer: 55 * time.Microsecond, ByteCounter: 10e6, FastRecovery: 5, Increase: 40, Gain: 1.0 / 256,
		CNPInterval: 50 * time.Microsecond, AlphaInterval: 55 * time.Microsecond, MinRate: 1, Packet: 1000,
	}
}

// PaperCurve returns the marking curve of the DCQCN paper.
func PaperCurve() Curve { return Curve{Kmin: 5e3, Kmax: 200e3, Pmax: 0.01} }

// Loop is equal flows that share one egress queue under DCQCN.
type Loop struct {
	NIC   DCQCN
	Curve Curve
	Speed fabric.Speed
	Flows int
	Delay time.Duration // from a mark to the sender's reaction
	// PauseAt is the queue depth at which PFC holds the senders back. Zero
	// stands for a queue without limit.
	PauseAt fabric.Bytes
}

// sender is the state of one flow. Rates are in packets a second.
type sender struct{ alpha, target, rate float64 }

// model is a DCQCN in the units of the equations: packets and seconds.
type model struct {
	timer, byteCounter, fastRecovery, increase, gain, cnpInterval, alphaInterval float64
	keepsTarget                                                                  bool
}

func (d DCQCN) packetRate(speed fabric.Speed) float64 {
	return speed.BytesPerSecond() / float64(d.Packet)
}

func (d DCQCN) model() model {
	return model{
		timer: d.Timer.Seconds(), byteCounter: float64(d.ByteCounter) / float64(d.Packet),
		fastRecovery: float64(d.FastRecovery), increase: d.packetRate(d.Increase), gain: d.Gain,
		cnpInterval: d.CNPInterval.Seconds(), alphaInterval: d.AlphaInterval.Seconds(), keepsTarget: d.KeepsTarget,
	}
}

// feedback is what marking does to a flow.
type feedback struct {
	cuts      float64 // a second
	clamps    float64 // those among them that lower the target too
	recovery  float64 // rate increases a second
	additive  float64 // those among them that raise the target too
	alphaGoal float64 // the chance of a mark in one alpha interval
}

// feedback returns the effect of marking probability p on a flow of the given rate.
func (m model) feedback(p, rate float64) feedback {
	switch {
	case p <= 0:
		steps := rate/m.byteCounter + 1/m.timer
		return feedback{recovery: steps, additive: steps}
	case p >= 1 && m.keepsTarget:
		return feedback{cuts: 1 / m.cnpInterval, alphaGoal: 1}
	case p >= 1:
		return feedback{cuts: 1 / m.cnpInterval, clamps: 1 / m.cnpInterval, alphaGoal: 1}
	}
	// Powers of 1-p are taken through its logarithm, so that they neither
	// overflow nor lose a small p.
	logUnmarked := math.Log1p(-p)
	f := feedback{
		cuts:      -math.Expm1(logUnmarked*m.cnpInterval*rate) / m.cnpInterval,
		alphaGoal: -math.Expm1(logUnmarked * m.alphaInterval * rate),
	}
	f.clamps = f.cuts
	if m.keepsTarget {
		f.clamps *= math.Exp(logUnmarked * min(m.byteCounter, m.timer*rate))
	}
	for _, packets := range [...]float64{m.byteCounter, m.timer * rate} {
		steps := rate * p / math.Expm1(-logUnmarked*packets)
		f.recovery += steps
		f.additive += steps * math.Exp(logUnmarked*packets*m.fastRecovery)
	}
	return f
}

// slope returns how fast each part of a sender's state changes.
func (m model) slope(s sender, f feedback) sender {
	return sender{
		alpha:  m.gain / m.alphaInterval * (f.alphaGoal - s.alpha),
		target: m.increase*f.additive - (s.target-s.rate)*f.clamps,
		rate:   ((s.target-s.rate)*f.recovery - s.rate*s.alpha*f.cuts) / 2,
	}
}
