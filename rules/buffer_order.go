package rules

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
	"github.com/rocevet/rocevet/profiles"
)

// judgeMarkingOrder checks that a port marks, then pauses, then drops. ECN
// looks at an egress queue and PFC at an ingress group, so the queue is taken
// to be fed by ports with this port's own limit.
func judgeMarkingOrder(p port) outcome {
	if o, ok := withoutPFC(p); ok {
		return o
	}
	class := lossless.ClassAt(p.Endpoint, p.profile.RoCE.Priority, p.profile)
	limit := physics.IngressOf(class.Buffer)
	marks, drops := judgeMarkBeforePause(p, class, limit), judgePauseBeforeDrop(p, class, limit)
	if class.Buffer.SharesFirst.Value() {
		// What comes before the least depth at which the class can pause also comes before the real one.
		least := physics.LeastIngress(class.Buffer)
		if curve, missing := class.Curve(); missing == nil && least.Value().Order(curve) == physics.MarkFirst {
			marks = judgeMarkBeforePause(p, class, least)
		}
		drops = gravest(drops, judgePauseBeforeDrop(p, class, least))
	}
	return gravest(marks, drops)
}

func judgeMarkBeforePause(p port, class lossless.Class, limit fabric.Fact[physics.Ingress]) outcome {
	switch enabled, known := class.ECN.Enabled.Get(); {
	case p.profile.ECN.Mode != profiles.Needed:
		return skip("the profile does not use ECN")
	case !known:
		return unknown("whether the RoCE queue marks", class.ECN.Enabled.Gap())
	case !enabled:
		return skip("the RoCE queue does not mark")
	}
	kmin, kmax := class.Bytes(class.ECN.Min), class.Bytes(class.ECN.Max)
	curve, missing := class.Curve()
	ingress := limit.Value()
	var o outcome
	switch order := ingress.Order(curve); {
	case kmin.Known() && kmax.Known() && curve.Kmin > curve.Kmax:
		return fail("Kmin is above Kmax").want("Kmin at or below Kmax").
			got("Kmin %d, Kmax %d bytes", curve.Kmin, curve.Kmax).from(kmin.Source(), kmax.Source())
	case !limit.Known():
		return unknown("the pause threshold", limit.Gap()).settledBy(p.thresholdHint())
	case !kmin.Known():
		return unknown(missing.What, missing.Gap).settledBy(p.thresholdHint())
	case order == physics.PauseFirst:
		return fail("pause comes before any ECN mark, even when only two ports send to one").
			want("Kmin below %d bytes, the queue at which two senders are paused%s", ingress.QueueAtPause(2, 1), limitFormula(ingress)).
			got("Kmin %d bytes", curve.Kmin).from(kmin.Source(), limit.Source())
	case !kmax.Known():
		return unknown(missing.What, missing.Gap).settledBy(p.thresholdHint())
	case order == physics.PauseOnRamp:
		o = warn("a single sender is paused before ECN marks every packet").
			causing("Where a faster port feeds this one, or its own link is paused, PFC acts before DCQCN has its full effect.")
	default:
		o = judgeSteadyState(p, class, ingress)
	}
	if o.onlyCounted {
		return o
	}
	if o.wanted == "" {
		o = o.want("Kmax below %d bytes, the queue at which one sender is paused%s", ingress.QueueAtPause(1, 1), limitFormula(ingress))
	}
	o = o.got("Kmin %d, Kmax %d bytes", curve.Kmin, curve.Kmax).from(kmin.Source(), kmax.Source(), limit.Source())
	if o.status == Pass {
		o.found += orderNotes(class, ingress, curve, lossless.Incast(p.profile))
	}
	return o
}

func limitFormula(ingress physics.Ingress) string {
	if !ingress.Dynamic() {
		return ""
	}
	return fmt.Sprintf(" (reserved %d, alpha %g, shared pool %d)", ingress.Reserved, ingress.Alpha, ingress.Shared)
}

// judgeSteadyState checks that the curve can hold the incast that the profile states.
func judgeSteadyState(p port, class lossless.Class, ingress physics.Ingress) outcome {
	flows := p.profile.ECN.Incast
	if speed := class.Speed.Value(); flows > 0 && speed > 0 && class.ECN.Pmax.Known() {
		needed := driver.Reference.DCQCN(nil, p.profile.RoCE.MTU).Marking(speed, flows)
		if pmax := class.ECN.Pmax.Value(); needed > float64(pmax) {
			return warn("the marking curve cannot hold the expected incast").
				want("Pmax of %.2g%% or more for %d flows with %s's default DCQCN (a prediction), not %v", 100*needed, flows,
					driver.Reference.ID, pmax).
				causing(fmt.Sprintf("The queue swings around Kmax, and bursts reach the pause threshold of %d bytes sooner.",
					ingress.PauseAt(1)))
		}
	}
	return p.pass("ECN marks before pause")
}

// orderNotes gives the limits of a right order. They are not faults.
func orderNotes(class lossless.Class, ingress physics.Ingress, curve physics.Curve, flows int) string {
	notes := fmt.Sprintf("; marking comes first while one port feeds up to %d congested queues", ingress.FanOut(curve.Kmin))
	if ingress.Dynamic() {
		notes += fmt.Sprintf(", or %d with the pool half full", ingress.WithPoolUsed(0.5).FanOut(curve.Kmin))
	}
	if burst := physics.Burst(flows, class.Speed.Value(), lossless.DefaultDelay); burst > ingress.QueueAtPause(flows, 1) {
		notes += fmt.Sprintf("; %d senders that start together add %d bytes and are paused whatever the curve", flows, burst)
	}
	return notes
}

// judgePauseBeforeDrop makes no finding for a queue without a limit of its own.
func judgePauseBeforeDrop(p port, class lossless.Class, limit fabric.Fact[physics.Ingress]) outcome {
	drop := class.EgressLimit
	if wred := class.Bytes(class.ECN.Min); class.ECN.Drops.Value() && wred.Known() && (!drop.Known() || wred.Value() < drop.Value()) {
		drop = wred
	}
	senders := max(2, p.profile.ECN.Incast)
	switch pause := limit.Value().QueueAtPause(senders, 1); {
	case !drop.Known() && drop.Gap().Reason == fabric.NotUnderstood:
		return unknown("the queue's limit", drop.Gap())
	case !drop.Known():
		return outcome{}
	case !limit.Known():
		return unknown("the pause threshold", limit.Gap()).settledBy(p.thresholdHint())
	case drop.Value() < pause:
		return fail("the lossless queue drops before its senders are paused").
			want("no drop below %d bytes, the queue at which %d senders are paused%s", pause, senders, limitFormula(limit.Value())).
			got("drops from %d bytes", drop.Value()).from(drop.Source(), limit.Source()).
			causing("RoCE packets are lost under congestion although PFC is on.").
			fixedBy("Raise or remove the queue's limit, or lower the pause threshold.")
	}
	return outcome{}
}
