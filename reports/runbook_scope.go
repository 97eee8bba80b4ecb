package reports

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/cause"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/internal/render/runbook"
	"github.com/rocevet/rocevet/rules"
)

// portName names a port or, without one, a whole device.
type portName struct{ device, port string }

func nameOf(e fabric.Endpoint) portName { return portName{e.Device.Name, e.Port.Name} }

// scopeView answers what the pictures ask of a result.
type scopeView struct {
	unjudged map[portName]bool
	// faults holds the findings that need action, by port and by device.
	faults map[portName][]*rules.Finding
}

func newScopeView(result *rules.Result) scopeView {
	view := scopeView{map[portName]bool{}, map[portName][]*rules.Finding{}}
	for _, port := range result.Coverage.OutOfScope {
		view.unjudged[portName{port.Device, port.Port}] = true
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		if f.Status != rules.Fail && f.Status != rules.Warn && !f.Required {
			continue
		}
		places := []portName{{f.Device, f.Port}, {f.PeerDevice, f.PeerPort}}
		if f.Port != "" && !cause.ComparesEnds(f.Rule) { // a disagreement is the link's, and neither device's
			places = append(places, portName{device: f.Device})
		}
		for _, at := range places {
			view.faults[at] = append(view.faults[at], f)
		}
	}
	return view
}

// tone returns that of the gravest fault under any of the rules or, without rules, under all.
func (v scopeView) tone(at portName, ids ...ruleid.ID) runbook.Tone {
	var tone runbook.Tone
	for _, f := range v.faults[at] {
		if len(ids) == 0 || ruleid.Among(f.Rule, ids...) {
			tone = tone.Worse(toneOf[f.Status])
		}
	}
	return tone
}

// portGroup is the ports in scope that a picture would draw alike.
type portGroup[T comparable] struct {
	likeness T
	ports    []fabric.Endpoint
}

// groupPorts leaves out the ports for which describe reports false.
func groupPorts[T comparable](model *fabric.Fabric, view scopeView, describe func(fabric.Endpoint) (T, bool)) []portGroup[T] {
	var groups []portGroup[T]
	index := map[T]int{}
	for _, d := range model.Devices {
		for _, p := range d.Ports {
			e := fabric.Endpoint{Device: d, Port: p}
			if view.unjudged[nameOf(e)] {
				continue
			}
			likeness, ok := describe(e)
			if !ok {
				continue
			}
			at, seen := index[likeness]
			if !seen {
				at, index[likeness] = len(groups), len(groups)
				groups = append(groups, portGroup[T]{likeness: likeness})
			}
			groups[at].ports = append(groups[at].ports, e)
		}
	}
	return groups
}

// name gives "leaf1 Ethernet0", or "leaf1, leaf2 and 6 more (512 ports)".
func (g portGroup[T]) name() string {
	if len(g.ports) == 1 {
		return g.ports[0].String()
	}
	devices := slices.Compact(convert(g.ports, func(e fabric.Endpoint) string { return e.Device.Name }))
	return fmt.Sprintf("%s (%d ports)", prose.Abridge(devices, 3), len(g.ports))
}

func leftOut(count int, what string) []runbook.Block {
	if count <= 0 {
		return nil
	}
	return []runbook.Block{{Text: fmt.Sprintf("%d more %s are not shown.", count, what)}}
}
