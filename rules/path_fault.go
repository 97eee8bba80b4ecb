package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// namedPorts is how many source ports a finding names. The probe's result has all.
const namedPorts = 6

// way is one direction of a path.
type way struct {
	*fabric.Direction
	from, to string
}

func (p probedPath) ways() [2]way {
	return [2]way{{&p.Forward, p.Node, p.PeerName()}, {&p.Reverse, p.PeerName(), p.Node}}
}

func always(text string) func(fabric.Leg) string { return func(fabric.Leg) string { return text } }

// fault fails with the flows that show a symptom, what they do, and where it begins.
func (p probedPath) fault(symptom fabric.Symptom, message string, describe func(fabric.Leg) string) (outcome, bool) {
	shows := p.Showing(symptom, p.profile.RoCE.MTU)
	var clauses []string
	var reproduce fabric.UDPPorts
	for _, w := range p.ways() {
		var described []string
		for _, group := range w.Flows {
			if !shows(group.Leg) || slices.Contains(described, describe(group.Leg)) {
				continue
			}
			text := describe(group.Leg)
			ports := w.Where(func(l fabric.Leg) bool { return shows(l) && describe(l) == text })
			named, more := ports[:min(len(ports), namedPorts)], ""
			if len(ports) > len(named) {
				more = fmt.Sprintf(" and %d more", len(ports)-len(named))
			}
			heading := w.from + " to " + w.to
			if p.Translated && symptom == fabric.FlowSilent {
				heading += " or back"
			}
			described, reproduce = append(described, text), append(reproduce, named...)
			clauses = append(clauses, fmt.Sprintf("%s: %d of %d flows %s, from source ports %s%s", heading, len(ports), len(p.Ports), text,
				named, more))
		}
		if len(described) > 0 {
			clauses = append(clauses, p.whereabouts(w, symptom)...)
		}
	}
	slices.Sort(reproduce)
	verify := fmt.Sprintf("rocevet probe --source %s --source-ports %s --flows %d %s # with the same --profile and --key-file",
		quote.Shell(p.Source.String()), slices.Compact(reproduce), len(p.Ports), quote.Shell(p.Target.String()))
	return fail(message).got("%s", strings.Join(clauses, "; ")).verifiedBy(verify), len(clauses) > 0
}

// whereabouts says what the traces of a symptom found.
func (p probedPath) whereabouts(w way, symptom fabric.Symptom) []string {
	var clauses []string
	for _, trace := range w.Traces {
		if trace.Symptom != symptom {
			continue
		}
		good, bad := w.from, w.to
		if trace.LastGood != nil {
			good = trace.LastGood.String()
		}
		if trace.FirstBad != nil {
			bad = trace.FirstBad.String()
		}
		switch {
		case trace.Hindrance == "":
			clauses = append(clauses, fmt.Sprintf("last good: %s, first bad: %s", good, bad))
		case trace.LastGood != nil || trace.FirstBad != nil:
			clauses = append(clauses, fmt.Sprintf("somewhere between %s and %s (%s)", good, bad, trace.Hindrance))
		default:
			clauses = append(clauses, "no exact hop ("+trace.Hindrance+")")
		}
		if len(trace.Shared) > 0 {
			hops := make([]string, len(trace.Shared))
			for i, hop := range trace.Shared {
				hops[i] = hop.String()
			}
			clauses = append(clauses, "of the traced flows, only the failing ones cross "+strings.Join(hops, " and "))
		}
	}
	return clauses
}
