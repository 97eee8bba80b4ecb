package switches

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Report is what one `show` command or log says about a switch's ports.
type Report struct {
	At    time.Time // zero when the input does not date it
	Ports []*PortReport
	Notes []fabric.Note
	// Sparse is set by a listing that leaves out the rows that are all zero.
	Sparse *SparseListing

	byName map[string]*PortReport
}

// SparseListing names a listing in which a missing row stands for zeros.
type SparseListing struct {
	Name   string
	Source fabric.Source
}

// PortReport is a report's part on one port.
type PortReport struct {
	Name       string // as printed, which may be an alias
	Enabled    fabric.Fact[bool]
	Up         fabric.Fact[bool]
	Speed      fabric.Fact[fabric.Speed]
	MTU        fabric.Fact[fabric.Bytes]
	PFC        fabric.Fact[fabric.PrioritySet]
	Watchdog   fabric.Fact[fabric.Watchdog]
	Neighbours []fabric.Neighbour
	Events     []Event
	// StormsListed is true when Events holds every queue that is stormed now.
	StormsListed bool

	readings []reading
}

// Event is a fabric.Event whose priority is not worked out yet.
type Event struct {
	Kind   fabric.EventKind
	Index  Index
	At     time.Time
	Source fabric.Source
}

// Port returns the part on that port, adding it if need be.
func (r *Report) Port(name string) *PortReport {
	if port := r.byName[name]; port != nil {
		return port
	}
	if r.byName == nil {
		r.byName = map[string]*PortReport{}
	}
	port := &PortReport{Name: strings.Clone(name)}
	r.Ports, r.byName[port.Name] = append(r.Ports, port), port
	return port
}

// NotUnderstood lists a line that gave no facts.
func (r *Report) NotUnderstood(at fabric.Source, text string) {
	r.Notes = append(r.Notes, NoteAt(fabric.NoteNotUnderstood, at, text))
}

// NoteAt returns a note on the line that a value came from.
func NoteAt(kind fabric.NoteKind, at fabric.Source, text string) fabric.Note {
	return fabric.Note{Kind: kind, File: at.File, Line: at.Line, Text: text}
}

// ParseCount reads a counter, with or without thousands separators. It gives
// fabric.Missing for anything else.
func ParseCount(text string) uint64 {
	count, err := strconv.ParseUint(strings.ReplaceAll(text, ",", ""), 10, 64)
	if err != nil {
		return fabric.Missing
	}
	return count
}

// Apply adds reports to a switch, and returns the notes on them. The switch is
// one or more Devices of one name: a port is looked for in each in turn, and is
// added to the first if none has it.
func Apply(devices []*fabric.Device, reports []*Report) []fabric.Note {
	reports = slices.Clone(reports)
	if !slices.ContainsFunc(reports, func(r *Report) bool { return r.At.IsZero() && r.hasCounters() }) {
		slices.SortStableFunc(reports, func(a, b *Report) int { return a.At.Compare(b.At) })
	}
	a := applier{device: devices[0], ports: map[string]*fabric.Port{}, readings: map[*fabric.Port][]reading{}}
	for _, device := range slices.Backward(devices) {
		for _, port := range device.Ports {
			for _, alias := range port.Aliases {
				a.ports[alias] = port
			}
		}
		for _, port := range device.Ports {
			a.ports[port.Name] = port
		}
	}
	for _, report := range reports {
		a.notes = append(a.notes, report.Notes...)
		for _, shown := range report.Ports {
			a.apply(a.port(shown.Name), shown)
		}
	}
	// Without a configuration, the ports that were counted are the ones of interest.
	blind := !slices.ContainsFunc(a.device.Ports, func(p *fabric.Port) bool { return p.QoS.PFC.Known() })
	for port, readings := range a.readings {
		port.QoS.Configured = port.QoS.Configured || (blind && len(readings) > 0)
		port.Counters.Feeds = feeds(&port.QoS, withSparse(readings, reports))
	}
	return a.notes
}

type applier struct {
	device   *fabric.Device
	ports    map[string]*fabric.Port
	readings map[*fabric.Port][]reading
	notes    []fabric.Note
}

func (a *applier) port(name string) *fabric.Port {
	if a.ports[name] == nil {
		a.ports[name] = &fabric.Port{Name: name}
		a.device.Ports = append(a.device.Ports, a.ports[name])
	}
	return a.ports[name]
}

func (a *applier) apply(port *fabric.Port, shown *PortReport) {
	// A link's state and negotiated speed are not settings: the latest holds.
	port.Enabled, port.Up = shown.Enabled.Or(port.Enabled), shown.Up.Or(port.Up)
	port.Speed = shown.Speed.Or(port.Speed)
	settle(a, port, "MTU", &port.MTU, shown.MTU)
	settle(a, port, "PFC priorities", &port.QoS.PFC, shown.PFC)
	settle(a, port, "PFC watchdog", &port.QoS.Watchdog, completed(shown.Watchdog, port.QoS.Watchdog.Value()))
	port.QoS.Configured = port.QoS.Configured || shown.PFC.Value() != 0 || shown.Watchdog.Value().Enabled || len(shown.Events) > 0

	for _, neighbour := range shown.Neighbours {
		if !slices.ContainsFunc(port.Neighbours, func(n fabric.Neighbour) bool {
			return !n.Intended && n.Device == neighbour.Device && n.Port == neighbour.Port
		}) {
			port.Neighbours = append(port.Neighbours, neighbour)
		}
	}
	if shown.StormsListed {
		port.Events = slices.DeleteFunc(port.Events, func(e fabric.Event) bool { return e.Kind == fabric.StormActive })
	}
	for _, event := range shown.Events {
		priority, _ := event.Index.priority(&port.QoS)
		port.Events = append(port.Events, fabric.Event{Kind: event.Kind, Priority: priority, At: event.At, Source: event.Source})
	}
	a.readings[port] = append(a.readings[port], shown.readings...)
}

// completed fills in what a listing of the watchdog leaves out.
func completed(shown fabric.Fact[fabric.Watchdog], configured fabric.Watchdog) fabric.Fact[fabric.Watchdog] {
	return fabric.Map(shown, func(w fabric.Watchdog) fabric.Watchdog {
		if w.Enabled == configured.Enabled && w.Detect == 0 {
			return configured
		}
		w.Priorities = configured.Priorities
		return w
	})
}

// settle lets a shown value replace a default. When it contradicts a value
// that another input states, neither is trusted.
func settle[T comparable](a *applier, port *fabric.Port, what string, fact *fabric.Fact[T], shown fabric.Fact[T]) {
	switch {
	case !shown.Known(), fact.Gap().Reason == fabric.Unreliable:
	case !fact.Known(), fact.Source().Origin == fabric.Defaulted:
		*fact = shown
	case fact.Value() != shown.Value():
		text := fmt.Sprintf("%s %s: this line and %s disagree on the %s", a.device.Name, port.Name, fact.Source(), what)
		a.notes = append(a.notes, NoteAt(fabric.NoteConflict, shown.Source(), text))
		*fact = fabric.Unknown[T](fabric.Gap{Reason: fabric.Unreliable, Detail: "the inputs disagree on the " + what})
	}
}
