package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/parallel"
	"github.com/rocevet/rocevet/profiles"
)

// measurement is the growth of several counters together. What was read is a
// lower bound: it can fire a rule, but passes one only when nothing is missing.
type measurement struct {
	fabric.Growth
	what    string // such as "the error counters"
	read    int    // how many of the counters are known
	missing *fabric.Gap
	// keys are the counters, of which the details are read again only if a finding needs them. A capture's have none.
	keys []fabric.Key
	port port
}

func totals(counters ...fabric.Counter) []fabric.Key {
	keys := make([]fabric.Key, len(counters))
	for i, counter := range counters {
		keys[i] = counter.Total()
	}
	return keys
}

// inClass returns the keys of the RoCE priority or, where the device counts
// only the whole port, those.
func (p port) inClass(counters ...fabric.Counter) []fabric.Key {
	keys := make([]fabric.Key, len(counters))
	for i, counter := range counters {
		keys[i] = counter.At(p.profile.RoCE.Priority)
		if p.Port.Counters.Feed(keys[i]) == nil && p.Port.Counters.Feed(counter.Total()) != nil {
			keys[i] = counter.Total()
		}
	}
	return keys
}

// listed narrows keys to those that the input has, if it has any. A switch
// prints each kind of counter with a command of its own.
func (p port) listed(keys []fabric.Key) []fabric.Key {
	has := slices.DeleteFunc(slices.Clone(keys), func(key fabric.Key) bool { return p.Port.Counters.Feed(key) == nil })
	if len(has) == 0 {
		return keys
	}
	return has
}

func (p port) measure(what string, keys ...fabric.Key) measurement {
	m := measurement{what: what, keys: keys, port: p}
	for _, key := range keys {
		fact := p.growth(key)
		if growth, ok := fact.Get(); ok {
			m.read, m.Count, m.Span = m.read+1, m.Count+growth.Count, max(m.Span, growth.Span)
		} else if fact.Gap().Reason != fabric.Unsupported && m.missing == nil {
			m.missing = new(fact.Gap())
		}
	}
	return m
}

func (m measurement) sources() (sources []fabric.Source) {
	for _, key := range m.keys {
		if fact := m.port.growth(key); fact.Known() {
			sources = append(sources, fact.Source())
		}
	}
	return sources
}

// complete reports whether some counter was read and none is missing.
func (m measurement) complete() bool { return m.read > 0 && m.missing == nil }

// per divides by another measurement, whose readings may span another time.
func (m measurement) per(other measurement) float64 {
	ratio := float64(m.Count) / float64(other.Count)
	if m.Span > 0 && other.Span > 0 {
		ratio *= other.Span.Seconds() / m.Span.Seconds()
	}
	return ratio
}

// unseen is the outcome for a measurement that is not complete.
func (m measurement) unseen() outcome {
	if m.missing == nil {
		return skip("the driver does not have " + m.what)
	}
	if m.missing.Detail != "" {
		return unknown("what the traffic does", *m.missing)
	}
	return unknown(m.what, *m.missing)
}

func (m measurement) String() string {
	if m.Count == 0 {
		return "none"
	}
	var moved []string
	for _, key := range m.keys {
		if fact := m.port.growth(key); fact.Value().Count > 0 {
			moved = append(moved, fact.Source().What+" +"+strconv.FormatUint(fact.Value().Count, 10))
		}
	}
	if m.keys == nil {
		moved = []string{m.what + ": " + strconv.FormatUint(m.Count, 10)}
	}
	text := strings.Join(moved, ", ")
	if m.Span > 0 {
		text += " in " + m.Span.Round(10*time.Millisecond).String()
	}
	return text
}

// rate grades the growth a second, with the messages for firing and for passing.
func (m measurement) rate(limits profiles.Rate, fired, quiet string) outcome {
	perSecond, dated := m.PerSecond()
	status := grade(perSecond, limits.Warn, limits.Fail)
	switch {
	case m.Count == 0 || dated:
	case limits.Fail == 0:
		status = Fail
	case limits.Warn == 0:
		status = Warn
	default:
		return unknown("a rate", m.port.undated())
	}
	if status == Pass && !m.complete() {
		return m.unseen()
	}
	o := m.port.graded(status, fired)
	if status == Pass {
		o.message = quiet
	}
	if o.onlyCounted {
		return o
	}
	if o.wanted, o.found = "none", m.String(); m.Count > 0 && dated {
		o.found += fmt.Sprintf(" (%.4g a second)", perSecond)
	}
	if limits.Warn > 0 {
		o = o.want("fewer than %g a second", limits.Warn)
	}
	return o.measuredBy(m)
}

// anyAtAll fails on the first event.
var anyAtAll = profiles.Rate{}

// findIdlePorts measures once what each traffic rule asks.
func (v *view) findIdlePorts() map[*fabric.Port]bool {
	idle := map[*fabric.Port]bool{}
	for _, ports := range parallel.Map(len(v.model.Devices), func(i int) (ports []*fabric.Port) {
		d := v.model.Devices[i]
		for _, own := range d.Ports {
			if p := (port{fabric.Endpoint{Device: d, Port: own}, v}); len(own.Counters.Feeds) > 0 && p.isIdle() {
				ports = append(ports, own)
			}
		}
		return ports
	}) {
		for _, p := range ports {
			idle[p] = true
		}
	}
	return idle
}

func (p port) isIdle() bool {
	isQuiet := func(m measurement) bool { return m.read > 0 && m.Count == 0 }
	return isQuiet(p.measure("", totals(fabric.RxRDMABytes, fabric.RxRDMAPackets)...)) &&
		isQuiet(p.measure("", totals(fabric.TxRDMABytes, fabric.TxRDMAPackets)...))
}

const noTraffic = "there was no RDMA traffic between the readings"

// unlessIdle keeps an idle port from passing: quiet counters then prove nothing.
func unlessIdle(judge func(port) outcome) func(port) outcome {
	return func(p port) outcome {
		o := judge(p)
		if (o.status == Pass || o.status == Unknown) && p.idle[p.Port] {
			o = skip(noTraffic)
			o.notSeen = "traffic"
		}
		return o
	}
}

// ifCounted leaves out a switch port for which only the configuration was supplied.
func ifCounted(judge func(port) outcome) func(port) outcome {
	return func(p port) outcome {
		if len(p.Port.Counters.Feeds) == 0 && len(p.Port.Events) == 0 {
			return outcome{}
		}
		return judge(p)
	}
}

// percent is a share that is written as a percentage.
type percent float64

func (share percent) String() string { return fmt.Sprintf("%.3g%%", 100*float64(share)) }
