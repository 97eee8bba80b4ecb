package tuning

import (
	"fmt"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
	"github.com/rocevet/rocevet/profiles"
)

// cableDelay is the round trip of one metre.
const cableDelay = 10 * time.Nanosecond

// deriveCurve keeps a curve that marks first and is stable, and otherwise chooses
// one. taken holds what new headroom takes from each pool.
func (t *tuner) deriveCurve(s switchPlan, c *portChange, taken map[*fabric.Pool]fabric.Bytes) {
	class := t.classAfter(c, t.profile.RoCE.Priority)
	limit, limitName := t.queueLimit(s, c, class, taken[class.Buffer.Pool])
	if t.profile.ECN.Mode != profiles.Needed || t.accepted(c.Endpoint, ruleid.ECNEnabled) {
		return
	}
	if !class.ECN.Enabled.Known() {
		s.remark(NotKnown, c.Port.Name, describeGap("whether the RoCE queue marks", class.ECN.Enabled.Gap()))
		return
	}
	c.startMarking = !class.ECN.Enabled.Value()
	q, before, ok := t.curveQuestion(s, c, class)
	if !ok {
		return
	}
	usable := q.today.Pmax > 0 && q.today.Kmin <= q.today.Kmax
	ordered := usable && (!limit.Known() || q.today.Kmax < limit.Value())
	switch {
	case limit.Known():
		q.ceiling = max(1, limit.Value()*9/10) // the rest is for a pool that other traffic has partly filled
	case usable:
		q.ceiling = max(1, q.today.Kmax) // no higher, so that the order gets no worse
	}
	a := t.answer(q)
	c.sizing.Before.setCurve(q.today, a.today)
	c.sizing.After.setCurve(q.today, a.today)
	if !limit.Known() {
		s.remark(NotKnown, c.Port.Name, describeGap(limitName, limit.Gap())+
			"; that Kmax is below it is not checked, and a Kmax is never raised. `declare` in the profile can state it")
	}
	if (ordered && a.today.Loop == Stable) || (usable && t.accepted(c.Endpoint, ruleid.ECNBeforePause)) {
		return
	}
	if a.after.Loop != Stable {
		t.remarkOnNoStableCurve(s, c, a, limit, limitName)
	}
	if a.curve == (physics.Curve{}) || (ordered && a.after.Loop != Stable) {
		return
	}
	why := fmt.Sprintf("the queue is predicted to oscillate with up to %d flows", q.flows)
	switch {
	case !class.ECN.Enabled.Value():
		why = "the RoCE queue does not mark"
	case !usable:
		why = "the curve has no ramp"
	case !ordered:
		why = fmt.Sprintf("Kmax is not below %s, %d bytes", limitName, limit.Value())
	case a.today.Loop == NoEquilibrium:
		why = fmt.Sprintf("the ramp is predicted not to hold %d flows", q.flows)
	}
	c.curve = &a.curve
	c.sizing.After.setCurve(a.curve, a.after)
	c.differs(SettingECN, "", before, describeCurve(a.curve), why)
}

func (t *Thresholds) setCurve(curve physics.Curve, outlook Outlook) {
	t.Kmin, t.Kmax, t.Pmax, t.Outlook = curve.Kmin, curve.Kmax, curve.Pmax, outlook
}

// queueLimit returns the depth that marking must reach 100% before: where one
// sender is paused or, without PFC, where the queue drops.
func (t *tuner) queueLimit(s switchPlan, c *portChange, class lossless.Class, taken fabric.Bytes) (limit fabric.Fact[fabric.Bytes], name string) {
	if !c.lossless().Has(t.profile.RoCE.Priority) && t.profile.PFC.Mode != profiles.Needed {
		return class.EgressLimit, "the queue's limit"
	}
	ingress := physics.IngressOf(class.Buffer)
	after := ingress.Value()
	after.Shared = max(0, after.Shared-taken)
	c.sizing.Before.PauseAt, c.sizing.After.PauseAt = ingress.Value().QueueAtPause(1, 1), after.QueueAtPause(1, 1)
	senders := max(2, t.profile.ECN.Incast)
	if drop, known := class.EgressLimit.Get(); known && drop < after.QueueAtPause(senders, 1) && !t.accepted(c.Endpoint, ruleid.ECNBeforePause) {
		s.remark(Manual, c.Port.Name, fmt.Sprintf("the queue drops at %d bytes, before %d senders are paused: raise its limit to %d or remove it",
			drop, senders, after.QueueAtPause(senders, 1)))
	}
	return fabric.Map(ingress, func(physics.Ingress) fabric.Bytes { return c.sizing.After.PauseAt }), "the pause threshold"
}

// curveQuestion also describes today's curve. It reports false, with a remark, if an input is missing.
func (t *tuner) curveQuestion(s switchPlan, c *portChange, class lossless.Class) (q curveQuestion, before string, ok bool) {
	if class.Speed.Value() <= 0 {
		s.remark(NotKnown, c.Port.Name, "ECN thresholds are not derived without "+describeGap("the link speed",
			class.Speed.Gap())+"; `declare` in the profile can state it")
		if !class.ECN.Enabled.Value() {
			c.differs(SettingECN, "", "off", "on", "the RoCE queue does not mark")
		}
		return q, "", false
	}
	q = curveQuestion{speed: class.Speed.Value(), flows: t.options.Flows, delay: t.options.Delay, runs: t.options.runs}
	q.delay += time.Duration(float64(cableDelay) * float64(class.Cable.Value())).Round(time.Microsecond)
	q.nic, c.sizing.Parameters = nicOf(t.peers[c.Port], t.profile)
	c.sizing.DelaySeconds = q.delay.Seconds()
	if !class.ECN.Enabled.Value() {
		return q, "off", true
	}
	today, missing := class.Curve()
	if missing != nil {
		a := t.answer(q)
		s.remark(NotKnown, c.Port.Name, fmt.Sprintf("%s; to compare it with, %s is predicted to be %s",
			describeGap("today's "+missing.What, missing.Gap), describeCurve(a.curve), a.after.Loop))
		return q, "", false
	}
	q.today = today
	return q, describeCurve(today), true
}

func (t *tuner) remarkOnNoStableCurve(s switchPlan, c *portChange, a curveAnswer, limit fabric.Fact[fabric.Bytes], limitName string) {
	flows := t.options.Flows
	switch {
	case a.needsKmax == 0:
		s.remark(NothingFits, c.Port.Name,
			fmt.Sprintf("no curve is predicted to be stable with up to %d flows and %s: lower the incast, or tune the NICs", flows,
				c.sizing.Parameters))
	case limit.Known():
		s.remark(NothingFits, c.Port.Name,
			fmt.Sprintf("no curve below %s of %d bytes is predicted to be stable with up to %d flows; one with Kmax %d is, so raise it to %d",
				limitName, limit.Value(), flows, a.needsKmax, physics.RoundUp(a.needsKmax*10/9+1, curveGrain)))
	default:
		s.remark(Manual, c.Port.Name, fmt.Sprintf("no curve within today's Kmax is predicted to be stable with up to %d flows; one with Kmax %d is, if %s allows it",
			flows, a.needsKmax, limitName))
	}
}
