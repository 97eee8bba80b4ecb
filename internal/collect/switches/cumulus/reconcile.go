package cumulus

import (
	"math"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// layOver puts what the switch reports in the place of what its settings
// imply, for the features that the listing speaks for.
func (b *builder) layOver(p *policy, shown *shownPolicy, speaksFor func(feature string) bool) {
	if speaksFor(featureMapping) {
		settle(b, "trust mode", &p.trust, shown.trust, equal)
		for code := range p.dscp {
			settle(b, "DSCP map", &p.dscp[code], shown.dscp[code], equal)
		}
		for code := range p.pcp {
			settle(b, "PCP map", &p.pcp[code], shown.pcp[code], equal)
		}
	}
	if speaksFor(featurePFC) {
		settle(b, "PFC priorities", &p.pfc, shown.pfc, equal)
		p.cable = shown.cable.Or(p.cable)
	}
	for priority := range p.queues {
		settle(b, "queue map", &p.queues[priority], shown.queues[priority], equal)
	}
	for queue := range queueCount {
		if speaksFor(featureScheduler) {
			settle(b, "scheduler", &p.schedulers[queue], shown.schedulers[queue], equal)
		}
		if curve, seen := &p.curves[queue], &shown.curves[queue]; speaksFor(featureECN) {
			settle(b, "queues that mark", &curve.Enabled, seen.Enabled, equal)
			curve.Drops = seen.Drops.Or(curve.Drops)
			b.settleCurve(curve, seen, shown.oneCurve && queue != roceQueue)
		}
	}
}

// settleCurve only fills gaps from a curve that may be another queue's.
func (b *builder) settleCurve(curve, seen *fabric.ECN, mayBeOthers bool) {
	if mayBeOthers {
		curve.Min, curve.Max, curve.Pmax = curve.Min.Or(seen.Min), curve.Max.Or(seen.Max), curve.Pmax.Or(seen.Pmax)
		return
	}
	settle(b, "ECN thresholds", &curve.Min, seen.Min, roundsTo)
	settle(b, "ECN thresholds", &curve.Max, seen.Max, roundsTo)
	settle(b, "marking probability", &curve.Pmax, seen.Pmax, equal)
}

func equal[T comparable](a, b T) bool { return a == b }

// thresholdStep is more than the ASIC rounds a threshold up by: 64 cells.
const thresholdStep = 64 * 256

func roundsTo(set, shown fabric.Threshold) bool {
	return math.Abs(set.Amount-shown.Amount) <= thresholdStep+set.Amount/100
}

var disputed = fabric.Unknown[struct{}](fabric.Gap{
	Reason: fabric.Unreliable, Detail: "the configuration and `nv show` disagree", Remedy: "collect both again, after `nv config apply`",
})

// settle lets a shown value stand, unless it contradicts a line of another input.
func settle[T any](b *builder, what string, fact *fabric.Fact[T], shown fabric.Fact[T], agree func(set, shown T) bool) {
	switch {
	case switches.IsUnstated(shown), fact.Gap().Reason == fabric.Unreliable:
	case shown.Known() && fact.Source().Line > 0 && !agree(fact.Value(), shown.Value()):
		note := switches.NoteAt(fabric.NoteConflict, shown.Source(), "this line and "+fact.Source().String()+" disagree on the "+what)
		if !slices.Contains(b.notes, note) {
			b.notes = append(b.notes, note)
		}
		*fact = switches.Lacking[T](disputed)
	default:
		*fact = shown
	}
}
