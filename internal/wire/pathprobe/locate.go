package pathprobe

import (
	"cmp"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// hopWait is how long a router's CPU may take to answer.
	hopWait = 80 * time.Millisecond
	// hopPause spares that CPU.
	hopPause = 2 * time.Millisecond
	// maxRouters bounds a trace. Silent flows end one sooner.
	maxRouters = 12
	// tracedFlows is how many flows are traced for one symptom. Linux answers
	// six expiries in a burst, so three failing and three working ones fit.
	tracedFlows = 3
	// extraTraceTime bounds the traces beyond the first of each symptom.
	extraTraceTime = 800 * time.Millisecond
)

const (
	noICMP   = "some routers do not answer expired packets, or limit their answers"
	noQuotes = "reading the header that an IPv4 router quotes needs CAP_NET_RAW on the sending host"
)

var symptoms = []fabric.Symptom{
	fabric.FlowSilent, fabric.SizeLimited, fabric.DataRewritten, fabric.ECTCleared, fabric.FlowLossy,
	fabric.CNPDropped, fabric.CEDropped, fabric.CNPRewritten, fabric.CECleared,
}

// sameCause maps a symptom to the one whose trace serves for it too, when the
// same flows show both.
var sameCause = map[fabric.Symptom]fabric.Symptom{fabric.CNPRewritten: fabric.DataRewritten, fabric.CECleared: fabric.ECTCleared}

// hunt is the search for where one symptom begins in one direction.
type hunt struct {
	*prober
	direction        direction
	symptom          fabric.Symptom
	failing, working []*flow
}

// locate traces the flows that show a symptom.
func (p *prober) locate() {
	if p.path.Silence != "" {
		p.traceSilence()
		return
	}
	var exact []*hunt
	for _, symptom := range symptoms {
		for _, d := range directions {
			h := p.newHunt(d, symptom)
			if h == nil {
				continue
			}
			trace := h.first()
			if p.err != nil {
				return
			}
			p.result(d).Traces = append(p.result(d).Traces, trace)
			if trace.Hindrance == "" && symptom != fabric.FlowLossy {
				exact = append(exact, h)
			}
		}
	}
	// Other flows may fail at another hop.
	end := p.sockets.now().Add(extraTraceTime)
	for i := 1; i < tracedFlows; i++ {
		for _, h := range exact {
			if i < len(h.failing) && p.sockets.now().Before(end) {
				h.addIfNew(h.walk(h.failing[i]))
			}
		}
	}
}

// newHunt returns nil if there is nothing to find.
func (p *prober) newHunt(d direction, symptom fabric.Symptom) *hunt {
	shows := p.path.Showing(symptom, p.roceMTU)
	h := &hunt{prober: p, direction: d, symptom: symptom}
	h.failing = p.where(func(f *flow) bool {
		return shows(f.legs[d]) && (symptom != fabric.SizeLimited || f.legs[d].Limit != fabric.LimitSender)
	})
	h.working = p.where(func(f *flow) bool { return !shows(f.legs[d]) && f.legs[d].Data.Arrived })
	if len(h.failing) == 0 || p.err != nil || p.path.Translated {
		return nil
	}
	if twin, ok := sameCause[symptom]; ok && slices.Equal(p.result(d).Where(shows), p.result(d).Where(p.path.Showing(twin, p.roceMTU))) {
		return nil
	}
	return h
}

func (h *hunt) first() fabric.Trace {
	if h.symptom == fabric.FlowLossy {
		return h.traceLoss()
	}
	trace := h.walk(h.failing[0])
	if trace.Hindrance != "" {
		trace.Shared = h.vote()
	}
	return trace
}

func (h *hunt) addIfNew(trace fabric.Trace) {
	result := h.result(h.direction)
	known := slices.ContainsFunc(result.Traces, func(t fabric.Trace) bool {
		return t.Symptom == trace.Symptom && *cmp.Or(t.LastGood, &fabric.Hop{}) == *cmp.Or(trace.LastGood, &fabric.Hop{})
	})
	if !known && trace.Hindrance == "" && h.err == nil {
		result.Traces = append(result.Traces, trace)
	}
}

// routers returns the length of a flow's path, or of a working one's if it is silent.
func (h *hunt) routers(f *flow) int {
	if !f.legs[h.direction].Data.Arrived && len(h.working) > 0 {
		f = h.working[0]
	}
	return min(f.routers[h.direction], maxRouters)
}

// evidence is what one hop says of a symptom.
type evidence int

const (
	noEvidence evidence = iota
	intact
	damaged
)

// walk examines one flow's routers in turn.
func (h *hunt) walk(f *flow) fabric.Trace {
	trace := fabric.Trace{Symptom: h.symptom, Port: f.port, Routers: h.routers(f)}
	for ttl := 1; ttl <= trace.Routers; ttl++ {
		seen, from := h.examine(f, uint8(ttl))
		hop := &fabric.Hop{TTL: ttl}
		if from.Kind != 0 {
			hop.Address = from.From.addr()
		}
		switch {
		case seen == intact:
			trace.LastGood, trace.Hindrance = hop, ""
		case seen == damaged:
			trace.FirstBad = hop
			return trace
		case h.symptom == fabric.FlowLossy:
			trace.Hindrance = noICMP
			return trace
		case from.Kind != 0:
			trace.Hindrance = noQuotes
			return trace
		default:
			trace.Hindrance = noICMP
		}
	}
	return trace
}

// examine asks one router whether the packets that show the symptom reach it intact.
func (h *hunt) examine(f *flow, ttl uint8) (evidence, notice) {
	like := h.shapeOf(h.symptom)
	switch h.symptom {
	case fabric.FlowLossy:
		return h.examineLoss(f, ttl)
	case fabric.DataRewritten, fabric.CNPRewritten, fabric.ECTCleared, fabric.CECleared:
		got := h.expire(h.direction, f, like, ttl, 2)
		mark := fabric.Mark{Arrived: true, ToS: got.ToS}
		switch {
		case !got.Quoted:
			return noEvidence, got
		case h.path.Showing(h.symptom, h.roceMTU)(fabric.Leg{Data: mark, CNP: mark, CE: mark}):
			return damaged, got
		}
		return intact, got
	}
	if got := h.expire(h.direction, f, like, ttl, 1); got.Kind != 0 {
		return intact, got
	}
	// Silence counts only if the router answers a control packet, before and
	// after a second try: it may have been limiting its answers.
	control := f
	if h.symptom == fabric.FlowSilent {
		if len(h.working) == 0 {
			return noEvidence, notice{}
		}
		control = h.working[0]
	}
	if h.expire(h.direction, control, h.plain(), ttl, 1).Kind == 0 {
		return noEvidence, notice{}
	}
	if got := h.expire(h.direction, f, like, ttl, 1); got.Kind != 0 {
		return intact, got
	}
	switch got := h.expire(h.direction, control, h.plain(), ttl, 1); {
	case got.Kind == 0:
		return noEvidence, got
	case control == f:
		return damaged, got
	}
	return damaged, notice{}
}

// expire sends packets that run out of TTL, until a router says so. One flow
// has one in flight at a time, since a router may quote only the ports.
func (p *prober) expire(d direction, f *flow, like shape, ttl uint8, tries int) notice {
	like.ttl = ttl
	for range tries {
		p.waitFor(hopPause, func() bool { return false })
		s := p.oneWay(d, f, like)
		f.notice = notice{}
		p.fire(s)
		if got := p.awaitNotice(d, f, s); got.Kind == noticeExpired {
			return got
		}
	}
	return notice{}
}

func (p *prober) awaitNotice(d direction, f *flow, s *shot) notice {
	about := func(n notice) bool { return n.Kind != 0 && (n.Seq == 0 || n.Seq == s.seq&0xffffff) }
	wait := hopWait + p.slowest
	if d == forward {
		if p.waitFor(wait, func() bool { return about(f.notice) }) {
			return f.notice
		}
		return notice{}
	}
	// The router answers the responder, which is asked at once and again later.
	for _, pause := range []time.Duration{0, wait / 16, wait} {
		p.waitFor(pause, func() bool { return false })
		if query := p.insist([]*flow{f}, p.query)[f]; query != nil && about(query.answer.Notice) {
			return query.answer.Notice
		}
	}
	return notice{}
}

// traceSilence follows one flow as far as routers answer, when the responder does not.
func (p *prober) traceSilence() {
	if p.portClosed() {
		return
	}
	f := p.flows[0]
	p.carriers = [2]*flow{f, f}
	trace := fabric.Trace{
		Symptom: fabric.FlowSilent, Port: f.port, Routers: -1, Hindrance: "no flow works, so a silent hop may be the far host, or only mute",
	}
	for ttl, silent := 1, 0; ttl <= maxRouters && silent < 2; ttl++ {
		silent++
		if got := p.expire(forward, f, p.plain(), uint8(ttl), 2); got.Kind != 0 {
			trace.LastGood, silent = &fabric.Hop{TTL: ttl, Address: got.From.addr()}, 0
		}
	}
	if trace.LastGood != nil {
		p.path.Forward.Traces = []fabric.Trace{trace}
	}
}
