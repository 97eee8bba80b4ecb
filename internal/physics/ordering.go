package physics

import (
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Curve is an egress queue's ECN marking: nothing up to Kmin, a ramp to Pmax at
// Kmax, and every packet above.
type Curve struct {
	Kmin, Kmax fabric.Bytes
	Pmax       fabric.Fraction
}

// Probability returns the share of packets that are marked at a depth in bytes.
func (c Curve) Probability(depth float64) float64 {
	switch {
	case depth <= float64(c.Kmin):
		return 0
	case depth > float64(c.Kmax):
		return 1
	}
	return float64(c.Pmax) * (depth - float64(c.Kmin)) / float64(c.Kmax-c.Kmin)
}

// Order says whether marking comes before pause.
type Order uint8

// The orders, from worst to best.
const (
	PauseFirst  Order = iota // two senders are paused before any mark
	PauseOnRamp              // one sender is paused before marking reaches 100%
	MarkFirst
)

// Order compares a marking curve with the limit of the ports that feed it.
func (i Ingress) Order(curve Curve) Order {
	switch {
	case curve.Kmin >= i.QueueAtPause(2, 1):
		return PauseFirst
	case curve.Kmax >= i.QueueAtPause(1, 1):
		return PauseOnRamp
	}
	return MarkFirst
}

// FanOut returns how many congested queues one ingress can feed and still have
// each of them reach a kmin above zero before it pauses.
func (i Ingress) FanOut(kmin fabric.Bytes) int {
	return int(max(0, i.PauseAt(1)-1) / max(1, kmin))
}

// Burst returns the least that line-rate senders add to one queue before the
// first of them hears of it. Beyond the pause depth, no ECN setting avoids PFC.
func Burst(senders int, speed fabric.Speed, loop time.Duration) fabric.Bytes {
	return ceilBytes(float64(senders-1) * speed.BytesPerSecond() * loop.Seconds())
}
