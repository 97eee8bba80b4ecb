package pathprobe

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// vote returns the routers that the traced failing flows share with no working one.
func (h *hunt) vote() []fabric.Hop {
	var shared []fabric.Hop
	for ttl := 1; ttl <= h.routers(h.failing[0]) && len(h.working) > 0; ttl++ {
		failing := h.routersAt(h.failing, uint8(ttl))
		if len(failing) < min(2, len(h.failing)) || len(slices.Compact(slices.Clone(failing))) > 1 {
			continue
		}
		if working := h.routersAt(h.working, uint8(ttl)); len(working) > 0 && !slices.Contains(working, failing[0]) {
			shared = append(shared, fabric.Hop{TTL: ttl, Address: failing[0]})
		}
	}
	return shared
}

// routersAt returns who answers at one distance for the first few flows. It
// stops at a silent one, so that a mute router costs little time.
func (h *hunt) routersAt(flows []*flow, ttl uint8) []netip.Addr {
	var routers []netip.Addr
	for _, f := range flows[:min(len(flows), tracedFlows)] {
		got := h.expire(h.direction, f, h.plain(), ttl, 2)
		if got.Kind == 0 {
			break
		}
		routers = append(routers, got.From.addr())
	}
	return routers
}

// traceLoss votes first, while the routers still answer, and then counts at each hop.
func (h *hunt) traceLoss() fabric.Trace {
	slices.SortStableFunc(h.failing, func(a, b *flow) int {
		return cmp.Compare(lossOf(b.legs[h.direction]), lossOf(a.legs[h.direction]))
	})
	f := h.failing[0]
	if leg := f.legs[h.direction]; leg.Sent-leg.Arrived < 2 || h.burst() > maxBurst {
		return fabric.Trace{Symptom: h.symptom, Port: f.port, Routers: h.routers(f), Hindrance: "the loss is too rare to follow"}
	}
	h.keepLossless()
	shared := h.vote()
	trace := h.walk(f)
	if trace.Hindrance != "" {
		trace.Shared = shared
	}
	return trace
}

// maxBurst bounds the packets that one router is asked to answer for one flow.
const maxBurst = 120

// burst returns how many packets a lossy hop passes unharmed once in 10^5 times.
func (h *hunt) burst() int {
	mean := 0.0
	for _, f := range h.failing {
		mean += lossOf(f.legs[h.direction]) / float64(len(h.failing))
	}
	return max(int(math.Log(1e-5)/math.Log(1-mean)), 16)
}

// keepLossless keeps a few working flows that also pass a burst: the others
// may cross the lossy link, and have been lucky.
func (h *hunt) keepLossless() {
	var kept []*flow
	for _, f := range h.working[:min(len(h.working), 2*tracedFlows)] {
		shots := make([]*shot, h.burst())
		for i := range shots {
			shots[i] = h.oneWay(h.direction, f, h.plain())
		}
		if len(kept) < tracedFlows && h.exchange(shots...) && answers(shots) == len(shots) {
			kept = append(kept, f)
		}
	}
	h.working = kept
}

// examineLoss blames a hop only if a working flow gets a whole burst answered
// at the same distance, which rules out a limit on ICMP.
func (h *hunt) examineLoss(f *flow, ttl uint8) (evidence, notice) {
	from, whole := h.expireBurst(f, ttl)
	if whole {
		return intact, from
	}
	if len(h.working) > 0 {
		if _, whole := h.expireBurst(h.working[0], ttl); whole {
			// The first burst may have met a limit that the vote had used up.
			if again, whole := h.expireBurst(f, ttl); !whole {
				return damaged, cmp.Or(from, again)
			}
		}
	}
	return noEvidence, notice{}
}

// expireBurst stops at the first packet that is not answered, once it knows who answers.
func (h *hunt) expireBurst(f *flow, ttl uint8) (from notice, whole bool) {
	for range h.burst() {
		got := h.expire(h.direction, f, h.plain(), ttl, 1)
		if got.Kind == 0 {
			if from.Kind == 0 {
				from = h.expire(h.direction, f, h.plain(), ttl, 2)
			}
			return from, false
		}
		from = got
	}
	return from, true
}
