package pathprobe

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// recorder is a responder's sockets, with a stopped clock.
type recorder struct {
	sockets
	mtu  int
	sent []datagram
}

func (r *recorder) now() time.Time { return time.Unix(1e9, 0) }

func (r *recorder) send(d datagram) error {
	if len(d.payload) > r.mtu {
		return errTooLarge
	}
	r.sent = append(r.sent, d)
	return nil
}

var somePeer = netip.AddrPortFrom(modelSource, 50000)

// offer hands a responder one datagram, and holds it to its promises.
func offer(t *testing.T, r *Responder, payload []byte) []datagram {
	t.Helper()
	out := r.sockets.(*recorder)
	out.sent = nil
	r.handle(arrival{datagram: datagram{local: modelTarget, peer: somePeer, payload: payload}})
	for _, reply := range out.sent {
		if len(out.sent) > 1 || len(reply.payload) > len(payload) || reply.peer.Addr() != somePeer.Addr() {
			t.Fatalf("%d bytes drew %d replies, one of %d bytes to %s", len(payload), len(out.sent), len(reply.payload), reply.peer)
		}
	}
	return out.sent
}

func recordingResponder(options ServeOptions) *Responder {
	return newResponder(&recorder{mtu: 1472}, options)
}

func TestResponderNeverAmplifies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	r := recordingResponder(ServeOptions{})
	for range 3000 {
		request := message{Kind: kind(1 + random.IntN(int(kindStopVerbs))), Ask: ask{
			ReplySize: uint16(random.Uint32()), ReplyPort: uint16(random.Uint32()), ReplyTTL: uint8(random.Uint32()),
		}}
		replies := offer(t, r, request.encode(nil, random.IntN(2000)))
		if len(replies) != 1 {
			t.Fatalf("no reply to %+v", request)
		}
		if offer(t, r, replies[0].payload) != nil {
			t.Fatal("a reply was answered, so two responders could feed each other")
		}
	}
}

func TestResponderIgnoresWhatIsNotAProbe(t *testing.T) {
	key := []byte("a key")
	r := recordingResponder(ServeOptions{Key: key})
	probe := message{Kind: kindProbe}.encode(key, 0)
	for i := range probe {
		changed := append([]byte(nil), probe...)
		changed[i] ^= 1
		if offer(t, r, changed) != nil || offer(t, r, probe[:i]) != nil {
			t.Errorf("answered a probe that was changed or cut at byte %d", i)
		}
	}
	if offer(t, r, probe) == nil {
		t.Error("ignored the probe itself")
	}

	open := recordingResponder(ServeOptions{})
	newer := message{Kind: kindProbe}.encode(nil, 0)
	newer[bthSize+len(magic)]++
	if offer(t, open, newer) != nil || offer(t, open, make([]byte, 1000)) != nil {
		t.Error("answered another version, or zeros")
	}
	open.handle(arrival{datagram: datagram{local: netip.MustParseAddrPort("[ff02::1]:14791"), peer: somePeer, payload: probe}})
	if open.sockets.(*recorder).sent != nil {
		t.Error("answered a multicast")
	}
}

func TestResponderLimitsRateAndMemory(t *testing.T) {
	r := recordingResponder(ServeOptions{Rate: 100})
	answered := 0
	for range 1000 {
		answered += len(offer(t, r, message{Kind: kindProbe}.encode(nil, 0)))
	}
	if answered != 26 || r.shed != 974 {
		t.Errorf("in no time, answered %d and shed %d", answered, r.shed)
	}
	for i := range 5 * flowsPerGeneration {
		r.flow(netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(i >> 16)}), uint16(i)), 1)
	}
	if kept := len(r.flows) + len(r.olderFlows); kept > 2*flowsPerGeneration {
		t.Errorf("remembers %d flows", kept)
	}
}

// The layout is a promise to probers and responders of other releases.
func TestMessageLayoutIsFixed(t *testing.T) {
	data := message{Kind: kindCNP, Seq: 0x010203, Ask: ask{ReplyToS: fabric.DSCP(48).ToS()}}.encode(nil, 0)
	const head = "\x81\x00\xff\xff\x00\xff\xff\xfe\x00\x01\x02\x03RVET\x01\x03"
	if string(data[:len(head)]) != head || len(data) != 216 || data[36] != 194 || quotedSeq(data) != 0x010203 {
		t.Errorf("%d bytes: %q", len(data), data[:40])
	}
}

func FuzzResponder(f *testing.F) {
	for k := kindProbe; k <= kindReply; k++ {
		f.Add(message{Kind: k, Ask: ask{ReplySize: 9000, ReplyTTL: 1}}.encode(nil, 300))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, reply := range offer(t, recordingResponder(ServeOptions{}), payload) {
			if m, ok := decode(reply.payload, nil); !ok || m.Kind != kindReply {
				t.Errorf("the reply is %+v", m)
			}
		}
		if offer(t, recordingResponder(ServeOptions{Key: []byte("unknown to the fuzzer")}), payload) != nil {
			t.Error("answered without the key")
		}
	})
}
