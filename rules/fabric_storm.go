package rules

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/parallel"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "fabric/storm-origin", Class: ClassTraffic,
			Summary:    "This port is where a pause storm starts.",
			Needs:      "two dated readings of the PFC counters of several hosts; those of the switches, with the links, make it certain",
			Why:        "Pause travels against the data, so one receiver that cannot keep up stalls senders all over the fabric.",
			FirstCheck: "See whether data still flows at the origin. If it does, the receiver is slow; if not, its NIC has hung.",
			Fix:        "Repair the origin, or shut its port to free the others. The victims need no change.",
		}},
		whole: []func(*audit){traceStorms},
	})
}

// pauseFlow is how hard one end of a link pauses the other. Its status is empty
// when neither end has two dated readings.
type pauseFlow struct {
	status Status
	share  float64 // of the time; an upper bound where only frames are counted
	found  string
	source fabric.Source
}

func (f pauseFlow) storm() bool { return f.status == Warn || f.status == Fail }

// globalPauseCounters gives 802.3x's counter for each of PFC's.
var globalPauseCounters = map[fabric.Counter]fabric.Counter{
	fabric.RxPauseMicros: fabric.RxGlobalPauseMicros, fabric.TxPauseMicros: fabric.TxGlobalPauseMicros,
	fabric.RxPauseFrames: fabric.RxGlobalPauseFrames, fabric.TxPauseFrames: fabric.TxGlobalPauseFrames,
}

// pauseFlow reads one direction from the port's own counters. Where only frames
// are counted, it takes more of them: most pause for far less than they could.
func (p port) pauseFlow(micros, frames fabric.Counter) pauseFlow {
	if p.Port == nil || len(p.Port.Counters.Feeds) == 0 {
		return pauseFlow{}
	}
	if p.profile.PFC.Mode == profiles.GlobalPause {
		micros, frames = globalPauseCounters[micros], globalPauseCounters[frames]
	}
	limits := p.profile.Thresholds.Paused
	if paused, ok := p.longestPause(1e-6, micros).Get(); ok {
		flow := pauseFlow{status: grade(paused.share, float64(limits.Warn), float64(limits.Fail)), share: paused.share, source: paused.source}
		if flow.storm() {
			flow.found = percent(paused.share).String() + " of the time"
		}
		return flow
	}
	speed := p.Port.Speed.Or(fabric.Known(100*fabric.Gbps, fabric.Source{})).Value()
	if bound, ok := p.longestPause(speed.PauseTime(maxPauseQuanta).Seconds(), frames).Get(); ok {
		return pauseFlow{grade(bound.share, float64(limits.Fail), 1), bound.share, p.measure("", bound.key).String(), bound.source}
	}
	return pauseFlow{}
}

// portFlows is the pause that a port sends and, if its other end was not supplied, receives.
type portFlows struct {
	port            *fabric.Port
	sends, receives pauseFlow
}

// deviceFlows leaves out the ports that have nothing to put in the stormMap.
type deviceFlows struct {
	ports    []portFlows
	measured bool // the pause of some port is known
}

func (v *view) flowsOf(d *fabric.Device) (found deviceFlows) {
	for _, p := range d.Ports {
		own := v.portAt(fabric.Endpoint{Device: d, Port: p})
		peer := port{v.peers[p], own.view}
		flows := portFlows{port: p}
		flows.sends = either(own.pauseFlow(fabric.TxPauseMicros, fabric.TxPauseFrames), peer.pauseFlow(fabric.RxPauseMicros, fabric.RxPauseFrames))
		if found.measured = found.measured || flows.sends.status != ""; peer.Port == nil {
			flows.receives = own.pauseFlow(fabric.RxPauseMicros, fabric.RxPauseFrames)
		}
		if flows.sends.storm() || flows.receives.status != "" {
			found.ports = append(found.ports, flows)
		}
	}
	return found
}

// stormMap holds, for each port, the pause that it sends and that it receives.
type stormMap struct {
	*audit
	sends, receives map[*fabric.Port]pauseFlow
	explained       map[*fabric.Device]bool
}

func hasCounters(d *fabric.Device) bool {
	return slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return len(p.Counters.Feeds) > 0 })
}

func traceStorms(a *audit) {
	// Hosts alone can show where a storm starts, and cannot show that there is none.
	hostsAlone := len(a.model.Links) == 0 &&
		!slices.ContainsFunc(a.model.Devices, func(d *fabric.Device) bool { return d.Kind == fabric.Switch && hasCounters(d) })
	if hostsAlone && len(a.model.Devices) < 2 {
		return
	}
	s := stormMap{a, map[*fabric.Port]pauseFlow{}, map[*fabric.Port]pauseFlow{}, map[*fabric.Device]bool{}}
	measured := false
	for _, d := range parallel.Map(len(a.model.Devices), func(i int) deviceFlows { return a.flowsOf(a.model.Devices[i]) }) {
		measured = measured || d.measured
		for _, p := range d.ports {
			if p.sends.storm() {
				s.sends[p.port], s.receives[a.peers[p.port].Port] = p.sends, p.sends
			}
			if p.receives.status != "" {
				s.receives[p.port] = p.receives
			}
		}
	}
	var storms []*outbreak
	unsure := false
	for _, d := range a.model.Devices {
		found, doubted := s.originsAt(d)
		storms, unsure = append(storms, found...), unsure || doubted
	}
	s.inferVictims(storms)
	s.reportStorms(storms)
	ring := s.reportRing()
	switch {
	case hostsAlone:
	case !measured:
		a.report("fabric/storm-origin", subject{device: "fabric"}, unknown("where pause comes from", fabric.Gap{
			Detail: "there are no two dated readings of pause counters",
		}))
	case len(storms) == 0 && !unsure && !ring:
		a.report("fabric/storm-origin", subject{device: "fabric"}, pass("the counters that were read show no storm"))
	}
}

func either(first, second pauseFlow) pauseFlow {
	if first.storm() || (first.status != "" && !second.storm()) {
		return first
	}
	return second
}

// originsAt returns the storms that start at a device. It reports a switch that may be an origin as unknown.
func (s stormMap) originsAt(d *fabric.Device) (storms []*outbreak, doubted bool) {
	for _, p := range d.Ports {
		at := fabric.Endpoint{Device: d, Port: p}
		switch peer, linked := s.peers[p]; {
		case d.Kind == fabric.Host && (linked || s.inScope[p]) && s.sends[p].storm():
			st := &outbreak{origin: at, flow: s.sends[p], owner: OwnerHost}
			st.traced = linked && (peer.Device.Kind == fabric.Host || hasCounters(peer.Device))
			if st.message = "a pause storm starts at this host"; !st.traced {
				st.message = "a pause storm probably starts at this host"
			}
			if s.idle[p] {
				st.message += ", whose NIC moves no data and may have hung"
			} else {
				st.message += ", a slow receiver"
			}
			if storms = append(storms, st); linked {
				s.follow(st, peer)
			}
		case d.Kind == fabric.Switch && !linked && s.receives[p].storm():
			st := &outbreak{origin: at, flow: s.receives[p], owner: OwnerNetwork, traced: true}
			st.message = "a pause storm enters the fabric at this port, from a device that was not supplied"
			if len(p.Neighbours) > 0 {
				st.flow.found += " from " + strings.TrimSpace(p.Neighbours[0].Device+" "+p.Neighbours[0].Port)
			}
			s.follow(st, at)
			storms = append(storms, st)
		}
	}
	pausing := slices.IndexFunc(d.Ports, func(p *fabric.Port) bool { return s.sends[p].storm() })
	if d.Kind != fabric.Switch || pausing < 0 || s.pausedPort(d) != nil {
		return storms, false
	}
	at := fabric.Endpoint{Device: d, Port: d.Ports[pausing]}
	if !hasCounters(d) {
		s.report("fabric/storm-origin", subjectOf(at),
			unknown("whether the storm starts at this switch", fabric.Gap{Detail: "its own pause counters were not supplied"}))
		return storms, true
	}
	st := &outbreak{origin: at, flow: s.sends[at.Port], owner: OwnerNetwork, traced: true}
	st.message = "a pause storm starts at this switch, which nobody pauses: it is congested, or its pause threshold is too low"
	s.follow(st, fabric.Endpoint{Device: d})
	return append(storms, st), false
}

func (s stormMap) pausedPort(d *fabric.Device) *fabric.Port {
	if at := slices.IndexFunc(d.Ports, func(p *fabric.Port) bool { return s.receives[p].storm() }); at >= 0 {
		return d.Ports[at]
	}
	return nil
}

// reportRing follows the pause that no origin explains, to see if it comes round.
func (s stormMap) reportRing() bool {
	for _, d := range s.model.Devices {
		var walk []fabric.Link
		for d != nil && d.Kind == fabric.Switch && !s.explained[d] && s.pausedPort(d) != nil {
			p := s.pausedPort(d)
			s.explained[d] = true
			walk = append(walk, fabric.Link{A: fabric.Endpoint{Device: d, Port: p}, B: s.peers[p]})
			d = s.peers[p].Device
		}
		start := slices.IndexFunc(walk, func(l fabric.Link) bool { return l.A.Device == d })
		if start < 0 {
			continue
		}
		ring := walk[start:]
		o := fail("every switch of a ring is paused by the next, and the pause has no origin").want("no ring").got("%s", describeRing(ring))
		if len(ring) == 2 { // two switches pause each other whenever both are congested
			o = outcome{status: s.receives[ring[0].A.Port].status, message: "two switches pause each other, and nobody else pauses them"}.
				want("no lasting pause").got("%s", describeRing(ring))
		}
		for _, l := range ring {
			o = o.from(s.receives[l.A.Port].source)
		}
		rule := map[bool]string{true: "fabric/storm-origin", false: "fabric/deadlock"}[len(ring) == 2]
		s.report(rule, subjectOf(ring[0].A), o)
		return true
	}
	return false
}
