package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "fabric/storm-origin", Class: ClassTraffic,
			Summary:    "This port is where a pause storm starts.",
			Needs:      "two dated readings of the switches' PFC counters, and the links between the devices",
			Why:        "Pause travels against the data, so one receiver that cannot keep up stalls senders all over the fabric.",
			FirstCheck: "See whether data still flows at the origin: if none does its NIC has hung, and otherwise it is a slow receiver.",
			Fix:        "Repair the origin, or shut its port to free the others. The victims need no change.",
		}},
		whole: []func(*audit){traceStorms},
	})
}

// pauseFlow is how hard one end of a link pauses the other. Its status is empty
// when neither end has two dated readings.
type pauseFlow struct {
	status Status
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
		return pauseFlow{grade(paused.share, float64(limits.Warn), float64(limits.Fail)), percent(paused.share) + " of the time", paused.source}
	}
	speed := p.Port.Speed.Or(fabric.Known(100*fabric.Gbps, fabric.Source{})).Value()
	if bound, ok := p.longestPause(speed.PauseTime(maxPauseQuanta).Seconds(), frames).Get(); ok {
		return pauseFlow{grade(bound.share, float64(limits.Fail), 1), p.measure("", bound.key).String(), bound.source}
	}
	return pauseFlow{}
}

// stormMap holds, for each port, the pause that it sends and that it receives.
type stormMap struct {
	*audit
	sends, receives map[*fabric.Port]pauseFlow
	explained       map[*fabric.Device]bool
}

func traceStorms(a *audit) {
	counted := func(d *fabric.Device) bool {
		return d.Kind == fabric.Switch && slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return len(p.Counters.Feeds) > 0 })
	}
	if len(a.model.Links) == 0 && !slices.ContainsFunc(a.model.Devices, counted) {
		return
	}
	s := stormMap{a, map[*fabric.Port]pauseFlow{}, map[*fabric.Port]pauseFlow{}, map[*fabric.Device]bool{}}
	measured := false
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			own, peer := port{fabric.Endpoint{Device: d, Port: p}, a.view}, port{a.peers[p], a.view}
			sends := either(own.pauseFlow(fabric.TxPauseMicros, fabric.TxPauseFrames), peer.pauseFlow(fabric.RxPauseMicros, fabric.RxPauseFrames))
			measured = measured || sends.status != ""
			if sends.storm() {
				s.sends[p], s.receives[peer.Port] = sends, sends
			}
			if peer.Port == nil && d.Kind == fabric.Switch {
				s.receives[p] = own.pauseFlow(fabric.RxPauseMicros, fabric.RxPauseFrames)
			}
		}
	}
	origins := 0
	for _, d := range a.model.Devices {
		origins += s.reportOrigins(d)
	}
	ring := s.reportRing()
	switch {
	case !measured:
		a.report("fabric/storm-origin", subject{device: "fabric"}, unknown("where pause comes from", fabric.Gap{
			Detail: "there are no two dated readings of pause counters",
		}))
	case origins == 0 && !ring:
		a.report("fabric/storm-origin", subject{device: "fabric"}, pass("the counters that were read show no storm"))
	}
}

func either(first, second pauseFlow) pauseFlow {
	if first.storm() || (first.status != "" && !second.storm()) {
		return first
	}
	return second
}

func (s stormMap) reportOrigins(d *fabric.Device) (count int) {
	report := func(p *fabric.Port, flow pauseFlow, message string, victims []string, owner Owner) {
		o := outcome{status: flow.status, message: message, owner: owner}.want("no lasting pause").from(flow.source).got("pause: %s", flow.found)
		if len(victims) > 0 {
			o.found += fmt.Sprintf("; victims (%d): %s", len(victims), strings.Join(victims[:min(len(victims), 12)], ", "))
		}
		about := subjectOf(fabric.Endpoint{Device: d, Port: p})
		if peer, linked := s.peers[p]; linked {
			about.peerDevice, about.peerPort = peer.Device.Name, peer.Port.Name
		}
		s.report("fabric/storm-origin", about, o)
		count++
	}
	for _, p := range d.Ports {
		peer, linked := s.peers[p]
		switch {
		case d.Kind == fabric.Host && linked && s.sends[p].storm():
			message := "a pause storm starts at this host, a slow receiver"
			if s.idle[p] {
				message = "a pause storm starts at this host, whose NIC moves no data and may have hung"
			}
			report(p, s.sends[p], message, s.victims(peer), OwnerHost)
		case d.Kind == fabric.Switch && !linked && s.receives[p].storm():
			flow := s.receives[p]
			if len(p.Neighbours) > 0 {
				flow.found += " from " + strings.TrimSpace(p.Neighbours[0].Device+" "+p.Neighbours[0].Port)
			}
			report(p, flow, "a pause storm enters the fabric at this port, from a device that was not supplied",
				s.victims(fabric.Endpoint{Device: d, Port: p}), OwnerNetwork)
		}
	}
	pausing := slices.IndexFunc(d.Ports, func(p *fabric.Port) bool { return s.sends[p].storm() })
	if d.Kind == fabric.Switch && pausing >= 0 && s.pausedPort(d) == nil {
		p := d.Ports[pausing]
		if !slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return len(p.Counters.Feeds) > 0 }) {
			s.report("fabric/storm-origin", subjectOf(fabric.Endpoint{Device: d, Port: p}),
				unknown("whether the storm starts at this switch", fabric.Gap{Detail: "its own pause counters were not supplied"}))
			return count + 1
		}
		report(p, s.sends[p], "a pause storm starts at this switch, which nobody pauses: it is congested, or its pause threshold is too low",
			s.victims(fabric.Endpoint{Device: d})[1:], OwnerNetwork)
	}
	return count
}

func (s stormMap) pausedPort(d *fabric.Device) *fabric.Port {
	if at := slices.IndexFunc(d.Ports, func(p *fabric.Port) bool { return s.receives[p].storm() }); at >= 0 {
		return d.Ports[at]
	}
	return nil
}

// victims follows pause onwards from the port where it first arrives.
func (s stormMap) victims(first fabric.Endpoint) []string {
	queue, seen := []fabric.Endpoint{first}, map[*fabric.Device]bool{first.Device: true}
	var names []string
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		names, s.explained[at.Device] = append(names, at.Device.Name), true
		for _, p := range at.Device.Ports {
			if peer, linked := s.peers[p]; linked && at.Device.Kind == fabric.Switch && p != at.Port && s.sends[p].storm() && !seen[peer.Device] {
				queue, seen[peer.Device] = append(queue, peer), true
			}
		}
	}
	return names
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
