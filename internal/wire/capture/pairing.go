package capture

import (
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire"
)

// matching is the search for the requester that a flow answers. A packet does
// not name its source queue pair, so without a handshake only PSNs tell.
type matching struct {
	// candidates are the requesters that fit every answer so far.
	candidates []*flow
	attempts   int
	doubts     int
	// answered is true for a requester that some unpaired flow may be answering.
	answered bool
	// fitted is true once some requester has fitted one of the flow's answers.
	fitted bool
	// nak is the last NAK of a flow that is not paired yet.
	nak heldNAK
}

type heldNAK struct {
	held     bool
	psn      uint32
	syndrome wire.Syndrome
	time     int64
	frame    fabric.Frame
}

const (
	// eagerAttempts is how many answers are all tried. After that one in so
	// many is, which keeps flows that cannot be paired cheap.
	eagerAttempts = 64
	maxCandidates = 64
	maxDoubts     = 8
	// inFlightPSNs is how far before a flow's first request an answer may still be to that flow.
	inFlightPSNs = 1024
)

// mayHaveSent reports whether the PSN is one that the flow sent, or sent just
// before the capture began.
func (f *flow) mayHaveSent(psn uint32) bool {
	s := &f.requests
	at := s.unwrap(psn)
	return f.peer == nil && !f.retired && at >= s.first-inFlightPSNs && at < max(s.next, s.openEnd)
}

// pairByAnswer pairs a flow when exactly one requester fits its answers.
func (a *Analyzer) pairByAnswer(f *flow, p *packet) bool {
	m := &f.matching
	isNAK := !p.Syndrome.IsACK()
	if m.attempts++; f.route.back != nil && (m.attempts <= eagerAttempts || m.attempts%eagerAttempts == 0 || isNAK) {
		if requester := f.narrow(p); requester != nil && (isNAK || requester.requests.unwrap(p.PSN) >= requester.requests.first) {
			a.pair(requester, f, true)
			return true
		}
	}
	if isNAK {
		f.releaseNAK(p)
		m.nak = heldNAK{true, p.PSN, p.Syndrome, a.now, a.frame()}
	}
	return false
}

// narrow drops the candidates that cannot have sent the PSN, and returns the one that is left.
func (f *flow) narrow(p *packet) *flow {
	unfit := func(c *flow) bool { return c == f || !c.mayHaveSent(p.PSN) }
	fit := slices.DeleteFunc(f.matching.candidates, unfit)
	if len(fit) == 0 {
		for _, c := range f.route.back.requesters {
			if !unfit(c) {
				c.matching.answered, f.matching.fitted = true, true
				fit = append(fit, c)
			}
		}
	}
	if f.matching.candidates = nil; len(fit) <= maxCandidates {
		f.matching.candidates = fit
	}
	// Most NICs derive the source port from both queue pair numbers, so it
	// breaks a tie. It proves nothing alone.
	for _, alike := range []func(*flow) bool{
		func(*flow) bool { return true },
		func(c *flow) bool { return c.key.segment == f.key.segment },
		func(c *flow) bool { return c.sourcePort == f.sourcePort },
	} {
		if i := slices.IndexFunc(fit, alike); i >= 0 && !slices.ContainsFunc(fit[i+1:], alike) {
			return fit[i]
		}
	}
	return nil
}

// pairByRetry pairs a requester that goes back to the PSN that an unpaired flow asked for.
func (a *Analyzer) pairByRetry(f *flow, psn int64) {
	if !f.matching.answered || psn >= f.requests.cursor {
		return
	}
	for _, c := range a.flows {
		if nak := &c.matching.nak; c.route == f.route.back && c.peer == nil && !c.retired && nak.held && nak.psn == wrap(psn) {
			a.pair(f, c, true)
			return
		}
	}
}

// pair joins two flows. midway is true when answers may have passed unused.
func (a *Analyzer) pair(requester, responder *flow, midway bool) {
	requester.peer, responder.peer = responder, requester
	firm := !midway || requester.sourcePort == responder.sourcePort
	requester.firm, responder.firm = firm, firm
	mtu := max(requester.mtu, responder.mtu)
	requester.mtu, responder.mtu = mtu, mtu
	for _, f := range []*flow{requester, responder} {
		f.matching.candidates = nil
		if f.matching.attempts > 1 {
			f.peer.requests.waiting.clear()
			f.peer.requests.answered = false
		}
		if nak := f.matching.nak; nak.held && f.peer.requests.started {
			f.matching.nak.held = false
			a.replayNAK(f.peer, nak)
		}
	}
}

// replayNAK lets a requester see the NAK that came before it was paired.
func (a *Analyzer) replayNAK(f *flow, nak heldNAK) {
	now, packets := a.now, a.counts.Packets
	a.now, a.counts.Packets = nak.time, int64(nak.frame)
	a.nak(f, f.requests.unwrap(nak.psn), nak.syndrome)
	a.now, a.counts.Packets = now, packets
}

// releaseNAK counts the held NAK against the flow that carried it, for want of
// a requester. next is the NAK that takes its place, or nil.
func (f *flow) releaseNAK(next *packet) {
	nak := &f.matching.nak
	if !nak.held {
		return
	}
	nak.held = false
	if next != nil && next.PSN == nak.psn && !next.Syndrome.IsFatal() {
		if nak.syndrome.IsRNR() {
			next.Syndrome = nak.syndrome // a sequence NAK is then only its consequence
		}
		return
	}
	incident := fabric.Incident{Kind: fabric.RequestLost, At: time.Duration(nak.time), PSN: nak.psn, Frame: nak.frame, NAK: nak.frame}
	switch {
	case nak.syndrome.IsRNR():
		incident.Kind = fabric.NotReady
	case nak.syndrome.IsFatal():
		incident.Kind, incident.Detail = fabric.FatalNAK, nak.syndrome.String()
	case nak.syndrome != wire.SyndromeSequence:
		return
	}
	f.requests.record(incident)
}

// doubtPairing undoes a pairing when an answer fits another requester and not the peer.
func (f *flow) doubtPairing(p *packet) {
	if f.matching.doubts++; f.matching.doubts > maxDoubts {
		return
	}
	for _, c := range f.route.back.requesters {
		s := &c.requests
		if psn := s.unwrap(p.PSN); c != f.peer && !c.retired && !c.firm && psn >= s.acked && psn < s.next {
			f.peer.matching.answered, f.matching.fitted = true, true
			f.peer.requests.answerGaps = gaps{} // they were another connection's answers
			f.peer.peer, f.peer = nil, nil
			return
		}
	}
}
