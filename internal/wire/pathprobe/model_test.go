package pathprobe

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// modelFabric stands in for the sockets and the clock of two hosts that are
// joined by leaf, one of four spines, and leaf.
type modelFabric struct {
	clock     time.Time
	random    *rand.Rand
	responder *Responder
	inbox     []arrival // the prober's
	hostMTU   fabric.Bytes
	// fault acts on what leaves the faulty spine. It returns false to drop it.
	fault func(d direction, packet *datagram) bool
	// linkMTU, if set, is what the faulty spine announces with ICMP.
	linkMTU fabric.Bytes

	noQuotes, mute bool
	icmpLimit      rate.Limit // zero is no limit
	limiters       map[netip.Addr]*rate.Limiter
	sent           int
}

const faultySpine = 2

var (
	modelSource = netip.MustParseAddr("192.0.2.1")
	modelTarget = netip.MustParseAddrPort("198.51.100.1:14791")
)

func modelRouter(d direction, ttl, spine int) netip.Addr {
	if ttl == 1 {
		spine = 0
	}
	return netip.AddrFrom4([4]byte{10, byte(d), byte(ttl), byte(spine)})
}

func modelSpine(d direction, port uint16) int {
	hash := fnv.New32()
	hash.Write([]byte{byte(port), byte(d), byte(port >> 8), 1})
	return int(hash.Sum32()>>9) % 4
}

func newModelFabric(seed uint64, serve ServeOptions) *modelFabric {
	m := &modelFabric{clock: time.Unix(1e9, 0), random: rand.New(rand.NewPCG(seed, 1)), hostMTU: 9000, limiters: map[netip.Addr]*rate.Limiter{}}
	serve.Name = "node2"
	m.responder = newResponder(modelHost{m, reverse}, serve)
	return m
}

// modelHost is the host that sends in one direction.
type modelHost struct {
	*modelFabric
	sends direction
}

func (h modelHost) now() time.Time { return h.clock }
func (modelHost) close()           {}

func (h modelHost) receive(wait time.Duration, each func(arrival)) error {
	if len(h.inbox) == 0 {
		h.clock = h.clock.Add(max(wait, 0))
	}
	for _, got := range h.inbox {
		each(got)
	}
	h.inbox = nil
	return nil
}

func (h modelHost) send(packet datagram) error {
	d, size := h.sends, fabric.Bytes(len(packet.payload))+28
	if size > h.hostMTU {
		return errTooLarge
	}
	port := packet.peer.Port()
	if d == forward {
		port = packet.local.Port()
		h.sent++
	}
	spine := modelSpine(d, port)
	for hop := 1; hop <= 3; hop++ {
		h.clock = h.clock.Add(time.Microsecond)
		if packet.ttl--; packet.ttl == 0 {
			h.notify(packet, notice{Kind: noticeExpired, From: modelRouter(d, hop, spine).As16(), ToS: packet.tos, Quoted: !h.noQuotes})
			return nil
		}
		if hop != 2 || spine != faultySpine {
			continue
		}
		if h.linkMTU > 0 && size > h.linkMTU {
			h.notify(packet, notice{Kind: noticeTooBig, From: modelRouter(d, hop, spine).As16(), MTU: uint16(h.linkMTU)})
			return nil
		}
		if h.fault != nil && !h.fault(d, &packet) {
			return nil
		}
	}
	packet.local, packet.peer = packet.peer, packet.local
	h.deliver(1-d, arrival{datagram: packet})
	return nil
}

func (h modelHost) notify(packet datagram, n notice) {
	if h.icmpLimit > 0 && n.Kind == noticeExpired {
		if h.limiters[n.From.addr()] == nil {
			h.limiters[n.From.addr()] = rate.NewLimiter(h.icmpLimit, 6)
		}
		if !h.limiters[n.From.addr()].AllowN(h.clock, 1) {
			return
		}
	}
	if !h.mute {
		h.deliver(h.sends, arrival{datagram: packet, notice: n})
	}
}

func (m *modelFabric) deliver(toSenderOf direction, got arrival) {
	got.at = m.clock
	if toSenderOf == forward {
		m.inbox = append(m.inbox, got)
	} else {
		m.responder.handle(got)
	}
}

func (m *modelFabric) probe(t testing.TB, options Options) *fabric.Path {
	path := &fabric.Path{Node: "node1", Source: modelSource, Target: modelTarget, DSCP: 26, CNPDSCP: 48}
	for _, offset := range m.random.Perm(1 << 14)[:64] {
		path.Ports = append(path.Ports, uint16(firstRoCEPort+offset))
	}
	slices.Sort(path.Ports)
	p := newProber(context.WithoutCancel(t.Context()), modelHost{m, forward}, path, 4096, options)
	p.netdevMTU = m.hostMTU
	p.measure()
	return path
}

func lossless(t testing.TB) *profiles.Profile {
	t.Helper()
	profile, err := profiles.Load("lossless")
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

// fired returns the findings that neither pass nor are skipped, as "RULE STATUS".
func fired(t testing.TB, paths ...*fabric.Path) []string {
	t.Helper()
	var found []string
	for _, finding := range rules.Judge(&fabric.Fabric{Paths: paths}, lossless(t), rules.Options{}).Findings {
		found = append(found, finding.Rule+" "+string(finding.Status))
	}
	return found
}
