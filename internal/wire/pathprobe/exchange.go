package pathprobe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// window bounds the socket memory that unanswered probes can hold at the
	// responder, to well below Linux's default buffer.
	window = 128 << 10
	// grace is the least time that a probe may trail one sent after it.
	grace = 25 * time.Millisecond
	// patience is how long a responder may stay silent on every flow.
	patience = 3 * time.Second
)

var (
	errResponderGone = errors.New("the responder stopped answering")
	errInterrupted   = errors.New("the probe was interrupted")
)

type direction int

const (
	forward direction = iota
	reverse
)

var directions = [...]direction{forward, reverse}

// flow is one source port.
type flow struct {
	port     uint16
	answered bool // a round trip has worked
	legs     [2]fabric.Leg
	routers  [2]int // as the TTL on arrival tells
	notice   notice // the last about a request
}

// shot is one request and what came of it.
type shot struct {
	from *flow
	kind kind
	tos  fabric.ToS
	ttl  uint8        // zero stands for fullTTL
	size fabric.Bytes // of the IP packet; zero is the smallest
	ask  ask

	seq      uint32
	sentAt   time.Time
	offered  int  // prober.offered, once it was sent
	tooLarge bool // for the interface that had to send it, or its reply
	answer   *answer
	replyToS fabric.ToS
	replyTTL uint8
	rtt      time.Duration
}

// prober is the state of one probe of one responder.
type prober struct {
	ctx       context.Context
	sockets   sockets
	path      *fabric.Path
	key       []byte
	count     int
	roceMTU   fabric.Bytes
	netdevMTU fabric.Bytes
	flows     []*flow
	byPort    map[uint16]*flow
	// carriers holds, for each direction, the flow that works best in it.
	carriers [2]*flow

	run      uint64
	seq      uint32
	pending  map[uint32]*shot
	interval time.Duration
	nextSend time.Time
	timeout  time.Duration
	deadline time.Time
	// offered sums the cost of all requests, and cleared that of those up to
	// the last one answered.
	offered, cleared int
	shed             uint32 // the responder's count
	overflows        uint32 // of this side's sockets
	ticket           uint64
	slowest          time.Duration
	sendError        error
	// err stops the probe. Nothing is concluded from silence once it is set.
	err error
}

func newProber(ctx context.Context, sockets sockets, path *fabric.Path, roceMTU fabric.Bytes, options Options) *prober {
	p := &prober{
		ctx: ctx, sockets: sockets, path: path, key: options.Key, roceMTU: roceMTU,
		count:    cmp.Or(options.Count, DefaultCount),
		interval: time.Second / time.Duration(cmp.Or(options.Rate, DefaultRate)),
		timeout:  cmp.Or(options.Timeout, DefaultTimeout),
		run:      random64(), byPort: map[uint16]*flow{}, pending: map[uint32]*shot{},
	}
	p.deadline = sockets.now().Add(p.timeout)
	for _, port := range path.Ports {
		p.byPort[port] = &flow{port: port}
		p.flows = append(p.flows, p.byPort[port])
	}
	return p
}

// roundTrip returns a small probe in the data class, there and back on one flow.
func (p *prober) roundTrip(f *flow) *shot {
	tos := p.path.DSCP.ToS()
	return &shot{from: f, kind: kindProbe, tos: tos, ask: ask{ReplyToS: tos}}
}

// shape is what distinguishes the packets that show a symptom.
type shape struct {
	tos  fabric.ToS
	size fabric.Bytes
	ttl  uint8
	cnp  bool
}

func (p *prober) plain() shape { return shape{tos: p.path.DSCP.ToS()} }

// oneWay returns a probe that tests one direction of a flow. A carrier takes
// the other direction, so that a fault there cannot be mistaken for one here.
func (p *prober) oneWay(d direction, f *flow, like shape) *shot {
	s := p.roundTrip(f)
	s.size = like.size
	if d == forward {
		s.tos, s.ttl = like.tos, like.ttl
		if like.cnp {
			s.kind = kindCNP
		}
		if !p.path.Translated {
			s.ask.ReplyPort = p.carriers[reverse].port
		}
		return s
	}
	s.ask.ReplyToS, s.ask.ReplyTTL = like.tos, like.ttl
	s.ask.ReplySize = uint16(max(like.size-headerSize(p.path.Source), 0))
	if !p.path.Translated {
		s.from, s.ask.ReplyPort, s.ask.Subject = p.carriers[forward], f.port, f.port
	}
	return s
}

// query returns a probe that asks what the responder knows of a flow.
func (p *prober) query(f *flow) *shot {
	if p.path.Translated {
		return p.roundTrip(f)
	}
	s := p.oneWay(forward, p.carriers[forward], p.plain())
	s.ask.Subject = f.port
	return s
}

// exchange sends the shots and waits until each is answered or lost. It
// reports whether the fabric is to blame for those that were lost.
func (p *prober) exchange(shots ...*shot) bool {
	shed, overflows := p.shed, p.overflows
	roomy := func() bool { return p.offered-p.cleared < window }
	for _, s := range shots {
		if !p.waitFor(time.Millisecond, roomy) {
			p.fence()
		}
		p.fire(s)
	}
	done := allSettled(shots)
	if !p.waitFor(2*time.Millisecond, done) {
		p.fence()
		p.waitFor(max(grace, 2*p.slowest), done)
	}
	if p.err == nil && !done() && (shed != p.shed || overflows != p.overflows) {
		p.interval = min(4*p.interval, time.Second)
		return false
	}
	return p.err == nil
}

func allSettled(shots []*shot) func() bool {
	return func() bool {
		for len(shots) > 0 && (shots[0].answer != nil || shots[0].tooLarge) {
			shots = shots[1:]
		}
		return len(shots) == 0
	}
}

// fence returns once the responder has dealt with all that was sent. Silence
// is judged against it, not against a clock, so a busy host causes no loss.
func (p *prober) fence() {
	goal, giveUp := p.offered, p.sockets.now().Add(patience)
	for p.err == nil {
		for _, f := range p.flows {
			if !f.answered {
				continue
			}
			p.fire(p.roundTrip(f))
			if p.waitFor(max(10*time.Millisecond, p.slowest), func() bool { return p.cleared > goal }) || p.err != nil {
				return
			}
			if p.sockets.now().After(giveUp) {
				p.err = errResponderGone
				return
			}
		}
	}
}

// fire sends one request, at its turn.
func (p *prober) fire(s *shot) {
	p.waitFor(p.nextSend.Sub(p.sockets.now()), func() bool { return false })
	if p.err != nil {
		return
	}
	p.seq++
	request := message{Kind: s.kind, Run: p.run, Seq: p.seq, Ask: s.ask}
	out := datagram{
		local: netip.AddrPortFrom(p.path.Source, s.from.port), peer: p.path.Target, tos: s.tos, ttl: cmp.Or(s.ttl, fullTTL),
		payload: request.encode(p.key, int(s.size-headerSize(p.path.Source))),
	}
	s.seq, s.sentAt = p.seq, p.sockets.now()
	err := p.sockets.send(out)
	if s.tooLarge = errors.Is(err, errTooLarge); s.tooLarge {
		return
	}
	p.sendError = cmp.Or(err, p.sendError)
	p.offered += 2*len(out.payload) + 1024 // roughly what the kernel charges a socket
	s.offered, p.pending[s.seq] = p.offered, s
	// Timers are coarse, so a late turn may be made up, by at most a millisecond.
	if earliest := s.sentAt.Add(-time.Millisecond); p.nextSend.Before(earliest) {
		p.nextSend = earliest
	}
	p.nextSend = p.nextSend.Add(p.interval)
}

// waitFor takes in arrivals until done, for at most limit.
func (p *prober) waitFor(limit time.Duration, done func() bool) bool {
	end := p.sockets.now().Add(limit)
	for p.err == nil && !done() {
		left := end.Sub(p.sockets.now())
		p.err = p.sockets.receive(min(left, 100*time.Millisecond), p.take)
		if p.ctx.Err() != nil {
			p.err = errInterrupted
		} else if p.sockets.now().After(p.deadline) {
			p.err = fmt.Errorf("the time limit of %s ran out", p.timeout)
		}
		if left <= 0 {
			break
		}
	}
	return done()
}

func (p *prober) take(got arrival) {
	p.overflows += got.overflows
	if got.peer.Port() != p.path.Target.Port() || got.peer.Addr().WithZone("") != p.path.Target.Addr().WithZone("") {
		return
	}
	if got.notice.Kind != 0 {
		p.byPort[got.local.Port()].notice = got.notice
		return
	}
	reply, ok := decode(got.payload, p.key)
	s := p.pending[reply.Seq]
	if !ok || reply.Kind != kindReply || reply.Run != p.run || s == nil {
		return
	}
	delete(p.pending, reply.Seq)
	a := &reply.Answer
	s.answer, s.replyToS, s.replyTTL, s.tooLarge = a, got.tos, got.ttl, a.Status == statusTooLarge
	s.rtt = max(got.at.Sub(s.sentAt)-time.Duration(a.Dwell), 0)
	if s.offered > p.cleared {
		p.cleared, p.shed, p.ticket = s.offered, a.Shed, a.Ticket
	}
	if s.from.port == got.local.Port() {
		s.from.answered = true
	}
	if a.Port != s.from.port || a.Address.addr() != p.path.Source.WithZone("") {
		p.path.Translated = true
	}
	if p.path.Peer == "" {
		p.path.Peer = a.name()
	}
}

// insist probes each flow until it is answered, or has been lost too often for
// chance. It returns the shots that were answered or refused.
func (p *prober) insist(flows []*flow, probe func(*flow) *shot) map[*flow]*shot {
	settled := map[*flow]*shot{}
	for tried, tries := 0, p.tries(); tried < tries && len(settled) < len(flows) && p.err == nil; {
		batch := min(max(4*tried, 1), tries-tried)
		var shots []*shot
		var owners []*flow
		for range batch {
			for _, f := range flows {
				if settled[f] == nil {
					shots, owners = append(shots, probe(f)), append(owners, f)
				}
			}
		}
		if p.exchange(shots...) {
			tried += batch
		}
		for i, s := range shots {
			if s.answer != nil || s.tooLarge {
				settled[owners[i]] = s
			}
		}
	}
	return settled
}
