package topology

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Cable is where a port's cable is meant to go, and where LLDP at either end saw it go.
type Cable struct {
	At fabric.Endpoint
	// Planned and Seen are nil when nothing says so.
	Planned, Seen *fabric.Neighbour
	// Misplaced is true when the two are known to differ.
	Misplaced bool
	// Doubtful is true when the plan is only a switch's own table, and names a device that was not
	// supplied. Such tables are often left as they came from the factory.
	Doubtful bool
}

// Cables returns the ports of which a plan or LLDP names the other end, in the model's order.
// What one end knows is passed on to the other.
func Cables(model *fabric.Fabric) []Cable {
	dir := newDirectory(model)
	said := make(map[*fabric.Port][]farEnd, 2*len(model.Links))
	for _, d := range model.Devices {
		for _, p := range d.Ports {
			for i := range p.Neighbours {
				n := &p.Neighbours[i]
				far := dir.find(*n)
				// A host hears its own adapter's LLDP agent, and its other functions.
				if n.Described || (far.Device == nil && n.Device == "") || (far.Device == d && d.Kind == fabric.Host) {
					continue
				}
				if said[p] = append(said[p], farEnd{Endpoint: far, by: n}); far.Port != nil {
					said[far.Port] = append(said[far.Port], farEnd{Endpoint: fabric.Endpoint{Device: d, Port: p}, by: n, isPassedOn: true})
				}
			}
		}
	}
	cables := make([]Cable, 0, len(said))
	for _, d := range model.Devices {
		for _, p := range d.Ports {
			if ends := said[p]; ends != nil {
				plans, observations := sortEnds(ends)
				cables = append(cables, compare(fabric.Endpoint{Device: d, Port: p}, plans, observations))
			}
		}
	}
	return cables
}

// farEnd is what one neighbour entry says is at the other end of a port's cable.
type farEnd struct {
	fabric.Endpoint // as far as it is in the model
	by              *fabric.Neighbour
	// isPassedOn is true when the entry is that of the other end, and names this port.
	isPassedOn bool
}

// sortEnds returns the plans and the observations that count, the port's own first.
func sortEnds(ends []farEnd) (plans, observations []farEnd) {
	rank := func(e farEnd) (n int) {
		if e.isPassedOn {
			n++
		}
		if !e.by.Intended {
			n += 2
		}
		return n
	}
	slices.SortStableFunc(ends, func(a, b farEnd) int { return rank(a) - rank(b) })
	plans = ends
	if first := slices.IndexFunc(ends, func(e farEnd) bool { return !e.by.Intended }); first >= 0 {
		plans, observations = ends[:first], ends[first:]
	}
	if passedOn := slices.IndexFunc(observations, func(e farEnd) bool { return e.isPassedOn }); passedOn > 0 {
		observations = observations[:passedOn]
	}
	// A cabling file reaches both ends by itself, and overrules a switch's table.
	if slices.ContainsFunc(plans, farEnd.isFromFile) {
		plans = slices.DeleteFunc(plans, func(e farEnd) bool { return !e.isFromFile() })
	}
	return plans, observations
}

func (e farEnd) isFromFile() bool { return e.by.Source.What == planSource }

// entry returns the neighbour as the port's own entry would give it.
func (e farEnd) entry() fabric.Neighbour {
	if e.isPassedOn {
		return fabric.Neighbour{Device: e.Device.Name, Port: e.Port.Name, Intended: true, Source: e.by.Source}
	}
	return *e.by
}

// named returns the neighbour under the model's own names, as far as it is in the model.
func (e farEnd) named() *fabric.Neighbour {
	n := e.entry()
	if n.Supplied = e.Device != nil; n.Supplied {
		n.Device = e.Device.Name
	}
	if e.Port != nil {
		n.Port = e.Port.Name
	}
	return &n
}

func compare(at fabric.Endpoint, plans, observations []farEnd) Cable {
	for _, plan := range plans {
		for _, observation := range observations {
			if mayBeOneEnd(plan, observation) {
				return Cable{At: at, Planned: plan.named(), Seen: observation.named()}
			}
		}
	}
	cable := Cable{At: at}
	if len(observations) > 0 {
		cable.Seen = observations[0].named()
	}
	if len(plans) > 0 {
		cable.Planned = plans[0].named()
		cable.Misplaced, cable.Doubtful = cable.Seen != nil, !plans[0].isFromFile() && !cable.Planned.Supplied
	}
	return cable
}

func mayBeOneEnd(meant, found farEnd) bool {
	plan, seen := meant.entry(), found.entry()
	switch {
	case meant.Port != nil && found.Port != nil:
		return meant.Endpoint == found.Endpoint
	case meant.Device != nil && found.Device != nil:
		if meant.Device != found.Device {
			return false
		}
	case Key(plan.Device) != Key(seen.Device) && looseSpelling(plan.Device) != looseSpelling(found.named().Device):
		return false
	}
	// Without the device, two names of a port can be compared only if they are of one kind:
	// LLDP may give an alias, a number or a MAC address.
	for _, name := range []string{seen.Port, seen.PortDescription} {
		wanted, got := fabric.PlainPort(plan.Port), fabric.PlainPort(name)
		if withoutNumbers(wanted) == withoutNumbers(got) && withoutNumbers(got) != "" {
			return wanted == got
		}
	}
	return true
}

func withoutNumbers(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, name)
}
