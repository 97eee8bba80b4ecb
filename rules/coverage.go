package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// blindSpots names what the verdict line calls not seen when a rule is unknown.
var blindSpots = []struct{ rule, name string }{
	{"roce/tos", "the ToS"},
	{"ecn/enabled", "ECN"},
	{"traffic/loss", "traffic"},
}

func (a *audit) describeCoverage() {
	coverage := &a.result.Coverage
	for _, spot := range blindSpots {
		if len(a.model.Devices) > 0 && slices.ContainsFunc(a.result.Findings,
			func(f Finding) bool { return f.Rule == spot.rule && f.Status == Unknown }) {
			a.notSeen(spot.name)
		}
	}
	if at := slices.Index(coverage.NotSeen, "traffic"); at >= 0 && a.sawTraffic {
		coverage.NotSeen[at] = "traffic on some ports"
	}
	for _, d := range a.model.Devices {
		if d.Kind == fabric.Host {
			coverage.Hosts++
		} else {
			coverage.Switches++
		}
	}
	if coverage.Switches > 0 && coverage.Hosts == 0 {
		a.notSeen("the hosts")
	}
	for _, note := range a.model.Notes {
		coverage.Notes = append(coverage.Notes, Note{string(note.Kind.Listed()), note.File, note.Line, note.Text})
	}
}

// notSeen adds to what the verdict line names as not seen.
func (a *audit) notSeen(what string) {
	if coverage := &a.result.Coverage; !slices.Contains(coverage.NotSeen, what) {
		coverage.NotSeen = append(coverage.NotSeen, what)
	}
}
