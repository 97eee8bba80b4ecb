package cumulus

import (
	"cmp"
	"math"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// overlay is the listings about one port, or about the whole switch.
type overlay struct {
	*builder
	owner    string
	listings []*shownPolicy
}

// shownFor takes an empty port for the whole switch.
func (b *builder) shownFor(port string) overlay {
	listings := slices.DeleteFunc(slices.Clone(b.shown), func(s *shownPolicy) bool { return s.port != port })
	return overlay{b, cmp.Or(port, "every port"), listings}
}

// layOver settles what the switch reports against what its settings imply, for
// the features that the listings speak for.
func (o overlay) layOver(p *policy, speaksFor func(feature string) bool) {
	if speaksFor(featureMapping) {
		settle(o, "the trust mode", p, equal, func(p *policy) *fabric.Fact[fabric.Trust] { return &p.trust })
		for code := range p.dscp {
			settle(o, "the DSCP map", p, equal, func(p *policy) *fabric.Fact[int] { return &p.dscp[code] })
		}
		for code := range p.pcp {
			settle(o, "the PCP map", p, equal, func(p *policy) *fabric.Fact[int] { return &p.pcp[code] })
		}
	}
	if speaksFor(featurePFC) {
		settle(o, "the PFC priorities", p, equal, func(p *policy) *fabric.Fact[fabric.PrioritySet] { return &p.pfc })
		settle(o, "the cable length", p, equal, func(p *policy) *fabric.Fact[fabric.Metres] { return &p.cable })
	}
	for priority := range p.queues {
		settle(o, "the queue map", p, equal, func(p *policy) *fabric.Fact[int] { return &p.queues[priority] })
	}
	for queue := range queueCount {
		if speaksFor(featureScheduler) {
			settle(o, "the scheduler", p, equal, func(p *policy) *fabric.Fact[fabric.Scheduler] { return &p.schedulers[queue] })
		}
		if speaksFor(featureECN) {
			o.settleCurve(p, queue)
		}
	}
}

// settleCurve only fills gaps from a curve that may be another queue's.
func (o overlay) settleCurve(p *policy, queue int) {
	settle(o, "the queues that mark", p, equal, func(p *policy) *fabric.Fact[bool] { return &p.curves[queue].Enabled })
	settle(o, "the queues that mark", p, equal, func(p *policy) *fabric.Fact[bool] { return &p.curves[queue].Drops })
	mayBeOthers := func(shown *shownPolicy) bool { return shown.oneCurve && queue != roceQueue }
	own := o
	own.listings = slices.DeleteFunc(slices.Clone(o.listings), mayBeOthers)
	settle(own, "the ECN thresholds", p, roundsTo, func(p *policy) *fabric.Fact[fabric.Threshold] { return &p.curves[queue].Min })
	settle(own, "the ECN thresholds", p, roundsTo, func(p *policy) *fabric.Fact[fabric.Threshold] { return &p.curves[queue].Max })
	settle(own, "the marking probability", p, equal, func(p *policy) *fabric.Fact[fabric.Fraction] { return &p.curves[queue].Pmax })
	for _, shown := range o.listings {
		if curve, seen := &p.curves[queue], &shown.curves[queue]; mayBeOthers(shown) {
			curve.Min, curve.Max, curve.Pmax = curve.Min.Or(seen.Min), curve.Max.Or(seen.Max), curve.Pmax.Or(seen.Pmax)
		}
	}
}

func equal[T comparable](a, b T) bool { return a == b }

// thresholdStep is more than the ASIC rounds a threshold up by: 64 cells.
const thresholdStep = 64 * 256

func roundsTo(a, b fabric.Threshold) bool {
	return math.Abs(a.Amount-b.Amount) <= thresholdStep+min(a.Amount, b.Amount)/100
}

// settle decides one field of a policy. The listings come first, so that they are cited where all agree.
func settle[T any](o overlay, setting string, p *policy, agree func(a, b T) bool, field func(*policy) *fabric.Fact[T]) {
	var claims []fabric.Claim[T]
	for _, shown := range o.listings {
		if fact := *field(&shown.policy); !switches.IsUnstated(fact) {
			claims = append(claims, fabric.Claim[T]{Fact: fact, From: shown.from})
		}
	}
	claims = append(claims, fabric.Claim[T]{Fact: *field(p)})
	fact, note := fabric.SettleFunc(fabric.Subject{Setting: setting, Owner: o.owner}, agree, claims...)
	if *field(p) = fact; note != nil && !slices.Contains(o.notes, *note) {
		o.notes = append(o.notes, *note)
	}
}
