package pathprobe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// silentAfter is how many probes in a row a flow must lose to count as silent.
	silentAfter = 20
	// lateReplies is how long a counted probe may trail the last one.
	lateReplies = 150 * time.Millisecond
)

var errOverloaded = errors.New("the hosts dropped probes themselves, at the responder's rate limit or in a full socket buffer")

// measure fills in the path.
func (p *prober) measure() {
	if p.contact() {
		p.measureLoss()
		for _, d := range directions {
			p.measureMarks(d)
			p.measureMTU(d)
		}
	} else if p.err == nil {
		p.path.Silence, p.path.PortClosed = p.explainSilence(), p.portClosed()
	}
	if p.err != nil {
		p.path.Cut = p.err.Error()
	}
	for _, d := range directions {
		p.result(d).Flows = p.groups(d)
	}
	p.locate()
}

func (p *prober) result(d direction) *fabric.Direction {
	if d == forward {
		return &p.path.Forward
	}
	return &p.path.Reverse
}

// contact reports whether any flow is answered. Its probes are not counted:
// they also make the routers resolve their neighbours.
func (p *prober) contact() bool {
	for _, wait := range []time.Duration{200 * time.Millisecond, 600 * time.Millisecond, 1200 * time.Millisecond} {
		var shots []*shot
		for i := range max(len(p.flows), 4) {
			shots = append(shots, p.roundTrip(p.flows[i%len(p.flows)]))
			p.fire(shots[i])
		}
		if p.waitFor(wait, func() bool { return p.cleared > 0 }) {
			p.waitFor(2*grace, allSettled(shots))
			return true
		}
		if p.portClosed() {
			break
		}
	}
	return false
}

func (p *prober) portClosed() bool {
	return slices.ContainsFunc(p.flows, func(f *flow) bool {
		return f.notice.Kind == noticePortClosed && f.notice.From == p.path.Target.Addr().As16()
	})
}

func (p *prober) explainSilence() string {
	if p.portClosed() {
		return fmt.Sprintf("the host is reached, and says that UDP port %d is closed", p.path.Target.Port())
	}
	for _, f := range p.flows {
		if f.notice.Kind == noticeUnreachable || f.notice.Kind == noticePortClosed {
			return fmt.Sprintf("%s says that it is unreachable", f.notice.From.addr())
		}
	}
	if p.sendError != nil {
		return "this host cannot send to it: " + p.sendError.Error()
	}
	return "nothing came back; a responder with another key is silent too"
}

// measureLoss counts small probes in each direction. It starts again, more
// slowly, if the hosts dropped some themselves.
func (p *prober) measureLoss() {
	for range 3 {
		if p.countProbes() {
			p.chooseCarriers()
			return
		}
		for _, f := range p.flows {
			f.legs = [2]fabric.Leg{}
		}
		p.run = random64()
	}
	p.err = cmp.Or(p.err, errOverloaded)
}

func (p *prober) countProbes() bool {
	shots := map[*flow][]*shot{}
	if !p.sendCounted(shots, p.flows, p.count, p.roundTrip) {
		return false
	}
	mute := p.where(func(f *flow) bool { return answers(shots[f]) == 0 })
	if !p.sendCounted(shots, mute, silentAfter-p.count, p.roundTrip) {
		return false
	}
	for f, own := range shots {
		// Until the responder's tally says otherwise, all loss is on the way there.
		f.legs[forward] = fabric.Leg{Sent: len(own), Arrived: answers(own)}
		f.legs[reverse] = fabric.Leg{Sent: answers(own), Arrived: answers(own)}
	}
	p.chooseCarriers()
	p.path.RTT = roundTripTimes(shots)
	if p.path.RTT != nil {
		p.slowest = p.path.RTT.P99
	}
	lossy := p.where(func(f *flow) bool { return f.legs[forward].Arrived < f.legs[forward].Sent })
	for f, query := range p.insist(lossy, p.query) {
		arrived := min(max(int(query.answer.Tally), answers(shots[f])), len(shots[f]))
		f.legs[forward].Arrived, f.legs[reverse].Sent = arrived, arrived
	}
	p.chooseCarriers()
	if !p.countReturns(shots) {
		return false
	}
	for f, own := range shots {
		for _, s := range own {
			p.noteArrival(reverse, f, s)
			if s.from == f {
				p.noteArrival(forward, f, s)
			}
		}
	}
	return p.err == nil
}

// countReturns measures the way back of the flows that delivered too few
// requests to tell, by sending theirs on a carrier.
func (p *prober) countReturns(shots map[*flow][]*shot) bool {
	if p.path.Translated {
		return true
	}
	starved := p.where(func(f *flow) bool { return f.legs[reverse].Arrived == 0 && f.legs[reverse].Sent < silentAfter })
	if !p.sendCounted(shots, starved, max(p.count, silentAfter), func(f *flow) *shot { return p.oneWay(reverse, f, p.plain()) }) {
		return false
	}
	for f, query := range p.insist(starved, p.query) {
		arrived := answers(shots[f])
		f.legs[reverse] = fabric.Leg{Sent: min(max(int(query.answer.Tally), arrived), len(shots[f])), Arrived: arrived}
	}
	return true
}

// sendCounted adds rounds of counted probes on the flows to shots.
func (p *prober) sendCounted(shots map[*flow][]*shot, flows []*flow, rounds int, probe func(*flow) *shot) bool {
	var all []*shot
	for range rounds {
		for _, f := range flows {
			s := probe(f)
			s.kind = kindCounted
			all, shots[f] = append(all, s), append(shots[f], s)
		}
	}
	if !p.exchange(all...) {
		return false
	}
	p.waitFor(lateReplies, allSettled(all))
	for _, s := range all {
		delete(p.pending, s.seq)
	}
	return p.err == nil
}

func answers(shots []*shot) int {
	count := 0
	for _, s := range shots {
		if s.answer != nil {
			count++
		}
	}
	return count
}

func roundTripTimes(shots map[*flow][]*shot) *fabric.RoundTrip {
	var times []time.Duration
	for _, own := range shots {
		for _, s := range own {
			if s.answer != nil {
				times = append(times, s.rtt)
			}
		}
	}
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	rank := func(percent int) time.Duration { return times[(len(times)*percent+99)/100-1] }
	return &fabric.RoundTrip{Samples: len(times), P50: rank(50), P90: rank(90), P99: rank(99), Max: rank(100)}
}

// arrived returns the traffic class and TTL with which an answered shot ended a direction.
func (s *shot) arrived(d direction) (fabric.ToS, uint8) {
	if d == forward {
		return s.answer.ToS, s.answer.TTL
	}
	return s.replyToS, s.replyTTL
}

// noteArrival records a plain probe. A policer may alter only some, so an
// altered field is kept over an intact one.
func (p *prober) noteArrival(d direction, f *flow, s *shot) {
	if s.answer == nil {
		return
	}
	tos, ttl := s.arrived(d)
	f.routers[d] = max(fullTTL-int(ttl), 0)
	if earlier := f.legs[d].Data; earlier.Arrived {
		if earlier.ToS.DSCP() != p.path.DSCP {
			tos = earlier.ToS&^fabric.CE | tos.ECN()
		}
		if earlier.ToS.ECN() == fabric.NotECT {
			tos &^= fabric.CE
		}
	}
	f.legs[d].Data = fabric.Mark{Arrived: true, ToS: tos}
}

// measureMarks sends each flow's CNP class and congestion mark one way.
func (p *prober) measureMarks(d direction) {
	unseen := p.where(func(f *flow) bool { return f.legs[d].Arrived > 0 && !f.legs[d].Data.Arrived })
	for f, s := range p.insist(unseen, func(f *flow) *shot { return p.oneWay(d, f, p.plain()) }) {
		p.noteArrival(d, f, s)
	}
	flows := p.alive(d)
	send := func(like shape, mark func(*fabric.Leg) *fabric.Mark) {
		settled := p.insist(flows, func(f *flow) *shot { return p.oneWay(d, f, like) })
		for _, f := range flows {
			if s := settled[f]; s != nil && s.answer != nil {
				tos, _ := s.arrived(d)
				*mark(&f.legs[d]) = fabric.Mark{Arrived: true, ToS: tos}
			} else {
				mark(&f.legs[d]).Dropped = p.silenceTells(d, f)
			}
		}
	}
	send(p.shapeOf(fabric.CNPRewritten), func(l *fabric.Leg) *fabric.Mark { return &l.CNP })
	send(p.shapeOf(fabric.CECleared), func(l *fabric.Leg) *fabric.Mark { return &l.CE })
}

// shapeOf returns the packets that show a symptom.
func (p *prober) shapeOf(symptom fabric.Symptom) shape {
	like := p.plain()
	switch symptom {
	case fabric.CNPDropped, fabric.CNPRewritten:
		like.tos, like.cnp = p.path.CNPDSCP.ToS(), true
	case fabric.CECleared, fabric.CEDropped:
		like.tos |= fabric.CE
	case fabric.SizeLimited:
		like.size = p.roceMTU + p.path.Overhead()
	}
	return like
}

func lossOf(l fabric.Leg) float64 {
	if l.Sent == 0 {
		return 1
	}
	return 1 - float64(l.Arrived)/float64(l.Sent)
}

// lossVia returns the share of one-way probes of a flow that chance loses.
func (p *prober) lossVia(d direction, f *flow) float64 {
	carrier := p.carriers[1-d]
	if p.path.Translated {
		carrier = f
	}
	return 1 - (1-lossOf(f.legs[d]))*(1-lossOf(carrier.legs[1-d]))
}

// tries returns how many probes in a row the worst flow loses by chance about
// once in 10^8 times. A flow that happened to lose none may share its link.
func (p *prober) tries() int {
	const least, most = 5, 48
	worst := 0.0
	for _, d := range directions {
		for _, f := range p.alive(d) {
			worst = max(worst, p.lossVia(d, f))
		}
	}
	if worst >= 1 {
		return most
	}
	return min(max(int(math.Ceil(math.Log(1e-8)/math.Log(worst))), least), most)
}

// silenceTells reports whether insisting in vain on a flow proves anything.
func (p *prober) silenceTells(d direction, f *flow) bool {
	return p.err == nil && p.lossVia(d, f) < 0.6
}

// chooseCarriers prefers the largest MTU, once it is known, and then the least loss.
func (p *prober) chooseCarriers() {
	for _, d := range directions {
		p.carriers[d] = slices.MinFunc(p.flows, func(a, b *flow) int {
			return cmp.Or(cmp.Compare(b.legs[d].MTU, a.legs[d].MTU), cmp.Compare(lossOf(a.legs[d]), lossOf(b.legs[d])))
		})
	}
}

func (p *prober) where(match func(*flow) bool) []*flow {
	return slices.DeleteFunc(slices.Clone(p.flows), func(f *flow) bool { return !match(f) })
}

func (p *prober) alive(d direction) []*flow {
	return p.where(func(f *flow) bool { return f.legs[d].Arrived > 0 })
}

func (p *prober) groups(d direction) []fabric.FlowGroup {
	var groups []fabric.FlowGroup
	index := map[fabric.Leg]int{}
	for _, f := range p.flows {
		at, seen := index[f.legs[d]]
		if !seen {
			at, index[f.legs[d]] = len(groups), len(groups)
			groups = append(groups, fabric.FlowGroup{Leg: f.legs[d]})
		}
		groups[at].Ports = append(groups[at].Ports, f.port)
	}
	return groups
}
