package physics

import (
	"math"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Sample is the state of a Loop at one time.
type Sample struct {
	At      time.Duration
	Queue   fabric.Bytes
	Rate    float64 // what DCQCN allows one flow, in Gb/s
	Alpha   float64
	Marking float64
	Paused  bool
}

// Trace is the course of a Loop whose flows all start at line rate.
type Trace struct {
	// Samples holds the deepest moment of each slice of the run, and the end.
	Samples []Sample
	Peak    fabric.Bytes
	// Low and High bound the queue during the last tenth of the run.
	Low, High fabric.Bytes
	// LowestRate is the moment at which the flows were slowest.
	LowestRate Sample
	// Paused is the share of the time that PFC holds a sender back.
	Paused fabric.Fraction
	// Utilisation is the share of the link that was used.
	Utilisation fabric.Fraction
	// PausedUnmarked is true when pause began before any packet was marked.
	PausedUnmarked bool
	// Collapsed is true when alpha stayed pinned until the flows had less than
	// a tenth of their share.
	Collapsed bool
}

const (
	traceSamples   = 2000
	pinnedAlpha    = 0.9
	collapsedShare = 0.1
)

// step returns a time step that is short against the loop's fastest reaction.
func (l Loop) step() time.Duration {
	return min(500*time.Nanosecond, l.NIC.CNPInterval/8, l.NIC.Timer/8)
}

// Simulate integrates the fluid model with Euler's method.
func (l Loop) Simulate(duration time.Duration) Trace {
	var (
		m, step           = l.NIC.model(), l.step()
		dt, steps         = step.Seconds(), max(1, int(duration/step))
		capacity, share   = l.NIC.packetRate(l.Speed), l.fairShare()
		minRate           = min(l.NIC.packetRate(l.NIC.MinRate), capacity)
		flows, packet     = float64(l.Flows), float64(l.NIC.Packet)
		flow              = sender{alpha: 1, target: capacity, rate: capacity}
		queue, used, held float64
	)
	// inFlight holds the marking and the rate on their way back to the senders.
	type signal struct{ marking, rate float64 }
	inFlight := make([]signal, max(1, int((l.Delay+step/2)/step)))
	for i := range inFlight {
		inFlight[i].rate = capacity
	}
	record := newRecorder(steps, l.Speed.InGbps()/flows)
	for i := 0; i <= steps; i++ {
		paused := l.PauseAt > 0 && queue >= float64(l.PauseAt) && flow.rate > share
		now := signal{l.Curve.Probability(queue), flow.rate}
		if paused {
			now.rate, held = share, held+1-share/flow.rate
		}
		record.add(i, Sample{
			At: time.Duration(i) * step, Queue: fabric.Bytes(math.Round(queue)),
			Rate: flow.rate * packet * 8 / 1e9, Alpha: flow.alpha, Marking: now.marking, Paused: paused,
		})
		heard := &inFlight[i%len(inFlight)]
		slope := m.slope(flow, m.feedback(heard.marking, heard.rate))
		*heard = now

		used += min(1, (queue/packet/dt+flows*now.rate)/capacity)
		queue = max(0, queue+(flows*now.rate-capacity)*packet*dt)
		if l.PauseAt > 0 {
			queue = min(queue, float64(l.PauseAt))
		}
		flow.alpha = min(max(flow.alpha+slope.alpha*dt, 0), 1)
		flow.target = min(max(flow.target+slope.target*dt, minRate), capacity)
		flow.rate = min(max(flow.rate+slope.rate*dt, minRate), capacity)
	}
	record.Paused, record.Utilisation = fabric.Fraction(held/float64(steps+1)), fabric.Fraction(used/float64(steps+1))
	return record.Trace
}

// recorder condenses every step of a run into a Trace.
type recorder struct {
	Trace
	steps, slice int
	fairShare    float64 // Gb/s
	marked       bool
}

func newRecorder(steps int, fairShare float64) *recorder {
	r := &recorder{steps: steps, slice: max(1, steps/traceSamples), fairShare: fairShare}
	r.Low, r.LowestRate.Rate = math.MaxInt64, math.Inf(1)
	return r
}

func (r *recorder) add(step int, s Sample) {
	if step <= 1 || step%r.slice == 0 || step == r.steps {
		r.Samples = append(r.Samples, s)
	} else if last := &r.Samples[len(r.Samples)-1]; s.Queue > last.Queue {
		*last = s
	}
	r.Peak = max(r.Peak, s.Queue)
	if step >= r.steps-r.steps/10 {
		r.Low, r.High = min(r.Low, s.Queue), max(r.High, s.Queue)
	}
	if s.Rate < r.LowestRate.Rate {
		r.LowestRate = s
	}
	r.marked = r.marked || s.Marking > 0
	r.PausedUnmarked = r.PausedUnmarked || (s.Paused && !r.marked)
	r.Collapsed = r.Collapsed || (s.Alpha >= pinnedAlpha && s.Rate < collapsedShare*r.fairShare)
}

// Final returns the state at the end of the run.
func (t Trace) Final() Sample { return t.Samples[len(t.Samples)-1] }

// Settled reports whether the queue spent the last tenth of the run within 5%,
// or one packet, of the equilibrium.
func (t Trace) Settled(e Equilibrium, packet fabric.Bytes) bool {
	slack := max(e.Queue/20, packet)
	return e.Exists && t.Low >= e.Queue-slack && t.High <= e.Queue+slack
}
