package physics

import (
	"math"
	"math/cmplx"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Equilibrium is the fixed point of a Loop, at which each flow has a fair share.
type Equilibrium struct {
	// Marking is the probability that holds the flows at their share.
	Marking float64
	Alpha   float64
	// Exists is false when the curve cannot give Marking: it is above Pmax, the
	// curve is a step, or PFC holds the queue below the depth that gives it.
	Exists bool
	Queue  fabric.Bytes
	// PhaseMargin, in degrees, is that of the loop linearised at the fixed point.
	PhaseMargin float64
}

// Stable reports whether the queue returns to the fixed point after a small disturbance.
func (e Equilibrium) Stable() bool { return e.Exists && e.PhaseMargin > 0 }

// Marking returns the probability at which so many flows just fill a link. It
// solves the exact equation; the paper's cube-root approximation is up to 58% high.
func (d DCQCN) Marking(speed fabric.Speed, flows int) float64 {
	m, rate := d.model(), d.packetRate(speed)/float64(flows)
	low, high := 1e-15, 1.0
	for range 50 {
		p := math.Sqrt(low * high)
		f := m.feedback(p, rate)
		if rate*f.alphaGoal*f.cuts*f.clamps < m.increase*f.additive*f.recovery {
			low = p
		} else {
			high = p
		}
	}
	return low
}

// Equilibrium solves the loop's fixed point.
func (l Loop) Equilibrium() Equilibrium {
	if l.Flows == 1 {
		// One flow cannot outrun the link, so nothing queues and nothing is marked.
		return Equilibrium{Exists: true, PhaseMargin: 180}
	}
	p := l.NIC.Marking(l.Speed, l.Flows)
	e := Equilibrium{Marking: p, Alpha: l.NIC.model().feedback(p, l.fairShare()).alphaGoal}
	ramp := float64(l.Curve.Kmax - l.Curve.Kmin)
	if p > float64(l.Curve.Pmax) || ramp <= 0 || l.NIC.packetRate(l.NIC.MinRate) > l.fairShare() {
		return e
	}
	queue := l.Curve.Kmin + fabric.Bytes(math.Round(ramp*p/float64(l.Curve.Pmax)))
	if l.PauseAt > 0 && queue >= l.PauseAt {
		return e
	}
	e.Exists, e.Queue = true, queue
	e.PhaseMargin = phaseMargin(l.openLoop(p), l.Delay.Seconds())
	return e
}

func (l Loop) fairShare() float64 { return l.NIC.packetRate(l.Speed) / float64(l.Flows) }

// openLoop linearises the loop at marking probability p, and returns its gain
// from queue to queue at an angular frequency, without the marks' own delay.
func (l Loop) openLoop(p float64) func(omega float64) complex128 {
	m, rate := l.NIC.model(), l.fairShare()
	f := m.feedback(p, rate)
	rest := sender{alpha: f.alphaGoal, target: rate + m.increase*f.additive/f.clamps, rate: rate}
	const nudge = 1e-5
	derivative := func(up, down feedback, step float64) sender {
		a, b := m.slope(rest, up), m.slope(rest, down)
		return sender{(a.alpha - b.alpha) / step, (a.target - b.target) / step, (a.rate - b.rate) / step}
	}
	byMarking := derivative(m.feedback(p*(1+nudge), rate), m.feedback(p*(1-nudge), rate), 2*nudge*p)
	byPastRate := derivative(m.feedback(p, rate*(1+nudge)), m.feedback(p, rate*(1-nudge)), 2*nudge*rate)
	markingPerPacket := float64(l.Curve.Pmax) * float64(l.NIC.Packet) / float64(l.Curve.Kmax-l.Curve.Kmin)

	return func(omega float64) complex128 {
		s, delayed := complex(0, omega), cmplx.Rect(1, -omega*l.Delay.Seconds())
		// What a push on alpha and on the target does to the slope of the rate.
		viaAlpha := complex(-rate*f.cuts/2, 0) / (s + complex(m.gain/m.alphaInterval, 0))
		viaTarget := complex(f.recovery/2, 0) / (s + complex(f.clamps, 0))
		push := func(d sender) complex128 {
			return complex(d.rate, 0) + viaAlpha*complex(d.alpha, 0) + viaTarget*complex(d.target, 0)
		}
		damping := s + complex((f.recovery+rest.alpha*f.cuts)/2, 0) - viaTarget*complex(f.clamps, 0) - delayed*push(byPastRate)
		return -push(byMarking) / damping * complex(float64(l.Flows)*markingPerPacket, 0) / s
	}
}

// phaseMargin returns the least margin, in degrees, at any frequency where the
// gain falls through 1. The queue integrates, so the phase starts at -90. The
// delay is added apart, since a long one turns faster than the sweep can follow.
func phaseMargin(gain func(omega float64) complex128, delay float64) float64 {
	const lowest, highest, ratio = 1e-3, 1e8, 1.05
	margin, last := 180.0, gain(lowest)
	phase := cmplx.Phase(last)
	for omega := lowest * ratio; omega < highest; omega *= ratio {
		next := gain(omega)
		turn := cmplx.Phase(next / last)
		if above, below := math.Log(cmplx.Abs(last)), math.Log(cmplx.Abs(next)); above >= 0 && below < 0 {
			part := above / (above - below)
			crossover := omega * math.Pow(ratio, part-1)
			margin = min(margin, 180+(phase+turn*part-crossover*delay)*180/math.Pi)
		}
		phase, last = phase+turn, next
	}
	return margin
}
