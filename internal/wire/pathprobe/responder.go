package pathprobe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

// DefaultServeRate is the most replies a second, unless ServeOptions says otherwise.
const DefaultServeRate = 20_000

// flowsPerGeneration bounds the responder's memory: it keeps two generations of flows.
const flowsPerGeneration = 32_768

// ServeOptions adjusts a responder.
type ServeOptions struct {
	// Listen is ADDR:PORT. Without an address it is every IPv4 and IPv6 address,
	// and without a port DefaultPort.
	Listen string
	Name   string // told to probers; the default is the host name
	Key    []byte // if set, only probes signed with it are answered
	Rate   int    // the most replies a second
	// Verbs lets holders of the key start the server side of an RDMA test.
	Verbs bool
}

// Responder answers probes. It never sends more bytes than it received.
type Responder struct {
	sockets sockets
	local   netip.AddrPort
	key     []byte
	name    [64]byte
	limiter *rate.Limiter
	shed    uint32
	verbs   *verbsServer // nil unless allowed

	flows, olderFlows map[netip.AddrPort]*peerFlow
}

// peerFlow is what the responder remembers of one source port.
type peerFlow struct {
	run    uint64
	tally  uint32
	notice notice
}

// Listen binds a responder, which answers once Serve is called.
func Listen(options ServeOptions) (*Responder, error) {
	switch {
	case options.Verbs && len(options.Key) == 0:
		return nil, errors.New("the RDMA test starts a program for a peer, so it needs a shared key (--key-file)")
	case options.Rate < 0:
		return nil, fmt.Errorf("the rate is %d; it must be positive", options.Rate)
	}
	local, everywhere, err := listenAddress(options.Listen)
	if err != nil {
		return nil, err
	}
	sockets := newSockets()
	port, err := sockets.bind(local)
	if err == nil && everywhere {
		if _, err = sockets.bind(netip.AddrPortFrom(netip.IPv6Unspecified(), port)); errors.Is(err, syscall.EAFNOSUPPORT) {
			err = nil
		}
	}
	if err != nil {
		sockets.close()
		return nil, err
	}
	responder := newResponder(sockets, options)
	responder.local = netip.AddrPortFrom(local.Addr(), port)
	return responder, nil
}

func newResponder(sockets sockets, options ServeOptions) *Responder {
	perSecond := cmp.Or(options.Rate, DefaultServeRate)
	r := &Responder{
		sockets: sockets, key: options.Key,
		limiter: rate.NewLimiter(rate.Limit(perSecond), perSecond/4+1),
		flows:   map[netip.AddrPort]*peerFlow{},
	}
	copy(r.name[:], nodeName(options.Name))
	if options.Verbs && len(options.Key) > 0 {
		r.verbs = &verbsServer{host: thisHost, ticket: random64()}
	}
	return r
}

// Addr returns the address and port that were bound.
func (r *Responder) Addr() netip.AddrPort { return r.local }

// Serve answers until ctx ends, which is no error, and closes the responder.
func (r *Responder) Serve(ctx context.Context) error {
	defer r.sockets.close()
	if r.verbs != nil {
		defer r.verbs.stop()
	}
	for ctx.Err() == nil {
		if err := r.sockets.receive(200*time.Millisecond, r.handle); err != nil {
			return err
		}
	}
	return nil
}

func (r *Responder) handle(got arrival) {
	r.shed += got.overflows
	if got.notice.Kind != 0 {
		if flow := cmp.Or(r.flows[got.peer], r.olderFlows[got.peer]); flow != nil {
			flow.notice = got.notice
		}
		return
	}
	request, ok := decode(got.payload, r.key)
	// Every responder of a group would answer one request.
	if !ok || request.Kind == kindReply || got.local.Addr().IsMulticast() {
		return
	}
	if !r.limiter.AllowN(r.sockets.now(), 1) {
		r.shed++
		return
	}
	r.reply(got, request, r.answer(got, request))
}

func (r *Responder) answer(got arrival, request message) answer {
	subject := r.flow(withPort(got.peer, request.Ask.Subject), request.Run)
	if request.Kind == kindCounted {
		subject.tally++
	}
	a := answer{
		ToS: got.tos, TTL: got.ttl, Address: got.peer.Addr().As16(), Port: got.peer.Port(),
		Tally: subject.tally, Notice: subject.notice, Shed: r.shed, Name: r.name,
	}
	if r.verbs != nil {
		a.Status, a.Server = r.verbs.obey(got.datagram, request)
		a.Ticket = r.verbs.ticket
	} else if request.Kind == kindStartVerbs {
		a.Status = statusVerbsOff
	}
	return a
}

// reply sends one datagram, which is no longer than the request.
func (r *Responder) reply(got arrival, request message, a answer) {
	ask := request.Ask
	out := datagram{local: got.local, peer: withPort(got.peer, ask.ReplyPort), tos: ask.ReplyToS, ttl: cmp.Or(ask.ReplyTTL, fullTTL)}
	if ask.ReplyTTL != 0 {
		r.flow(out.peer, request.Run).notice = notice{}
	}
	a.Dwell = uint32(min(max(r.sockets.now().Sub(got.at), 0), 4*time.Second))
	reply := message{Kind: kindReply, Run: request.Run, Seq: request.Seq, Answer: a}
	out.payload = reply.encode(r.key, min(int(ask.ReplySize), len(got.payload)))
	// Any other failure is a loss, which the prober measures.
	if errors.Is(r.sockets.send(out), errTooLarge) {
		reply.Answer.Status = statusTooLarge
		out.payload, out.ttl = reply.encode(r.key, 0), fullTTL
		_ = r.sockets.send(out)
	}
}

func (r *Responder) flow(peer netip.AddrPort, run uint64) *peerFlow {
	flow := r.flows[peer]
	if flow == nil {
		flow = cmp.Or(r.olderFlows[peer], &peerFlow{})
		if len(r.flows) >= flowsPerGeneration {
			r.olderFlows, r.flows = r.flows, map[netip.AddrPort]*peerFlow{}
		}
		r.flows[peer] = flow
	}
	if flow.run != run {
		*flow = peerFlow{run: run}
	}
	return flow
}

func withPort(peer netip.AddrPort, port uint16) netip.AddrPort {
	return netip.AddrPortFrom(peer.Addr(), cmp.Or(port, peer.Port()))
}
