package wire_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire"
	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func write(ipv6 bool) traffic.Packet {
	return traffic.Packet{
		From: traffic.Host(1, ipv6), To: traffic.Host(0, ipv6), ToS: 106, IPID: 7, SourcePort: 69,
		Opcode: wire.WriteOnly, QP: 0x123456, PSN: 0xabcdef, AckRequested: true, Size: 101,
	}
}

func frameOf(p traffic.Packet) []byte { return p.AppendFrame(nil) }

func decode(link wire.LinkType, frame []byte) (p wire.Packet) {
	wire.Decode(link, frame, &p)
	return p
}

const macs = "020000000001 020000000002"

// outer puts a payload behind Ethernet and IPv4 headers.
func outer(protocol byte, header string, payload []byte) []byte {
	frame := slices.Concat(unhex(macs+"0800 45000000 00000000 40000000 c0000201 c0000202"+header), payload)
	frame[23] = protocol
	binary.BigEndian.PutUint16(frame[16:], uint16(len(frame)-14))
	return frame
}

type wrapping struct {
	link  wire.LinkType
	frame []byte
	flags wire.Flags
}

func wrappings(plain []byte) map[string]wrapping {
	typed, ip := plain[12:], plain[14:]
	return map[string]wrapping{
		"Ethernet":   {wire.LinkEthernet, plain, 0},
		"FCS":        {wire.LinkEthernet, slices.Concat(plain, unhex("deadbeef")), 0},
		"VLAN":       {wire.LinkEthernet, slices.Concat(unhex(macs+"8100 6064"), typed), wire.Tagged},
		"QinQ":       {wire.LinkEthernet, slices.Concat(unhex(macs+"88a8 6005 8100 0064"), typed), wire.Tagged},
		"SLL":        {wire.LinkSLL, slices.Concat(unhex("0000 0001 0006 020000000002 0000"), typed), 0},
		"SLL2":       {wire.LinkSLL2, slices.Concat(typed[:2], unhex("0000 00000002 0001 00 06 020000000002 0000"), ip), 0},
		"raw IP":     {wire.LinkRaw, ip, 0},
		"loopback":   {wire.LinkNull, slices.Concat(unhex("02000000"), ip), 0},
		"ERF":        {wire.LinkERF, slices.Concat(unhex("0000000000000000 02 04 0000 0000 0000 0000"), plain), 0},
		"ERSPAN I":   {wire.LinkEthernet, outer(47, "0000 88be", plain), wire.Mirrored},
		"ERSPAN II":  {wire.LinkEthernet, outer(47, "1000 88be 00000001 10000001 00000000", plain), wire.Mirrored},
		"ERSPAN III": {wire.LinkEthernet, outer(47, "0000 22eb 20000001 00000000 0000 0001 0000000000000000", plain), wire.Mirrored},
		"VXLAN":      {wire.LinkEthernet, outer(17, "c000 12b5 0000 0000 08000000 00002a00", plain), wire.Tunnelled},
	}
}

func TestEveryWrappingGivesTheSamePacket(t *testing.T) {
	for _, ipv6 := range []bool{false, true} {
		sent := write(ipv6)
		for name, w := range wrappings(frameOf(sent)) {
			before := bytes.Clone(w.frame)
			p := decode(w.link, w.frame)
			if p.Kind != wire.RoCEv2 || p.From.IP() != sent.From || p.To.IP() != sent.To || p.QP != sent.QP || p.PSN != sent.PSN ||
				p.ToS != sent.ToS || p.SourcePort != 69 || p.Payload != 101 || p.BadICRC() || p.Flags != w.flags|wire.AckRequested|wire.ICRCChecked {
				t.Errorf("%s, IPv6 %v: %+v", name, ipv6, p)
			}
			if w.flags == wire.Tagged && (p.PCP != 3 || p.Segment != 100) || w.flags == wire.Tunnelled && p.Segment != 42 {
				t.Errorf("%s: PCP %v, segment %d", name, p.PCP, p.Segment)
			}
			if !bytes.Equal(before, w.frame) {
				t.Errorf("%s: the frame was changed", name)
			}
			if allocations := testing.AllocsPerRun(10, func() { wire.Decode(w.link, w.frame, &p) }); allocations != 0 {
				t.Errorf("%s: %v allocations", name, allocations)
			}
		}
	}
}

func TestICRCCoversAllButWhatThePathMayChange(t *testing.T) {
	for ipv6, variant := range map[bool][]int{false: {15, 22, 24, 25, 40, 41, 46}, true: {14, 15, 16, 17, 21, 60, 61, 66}} {
		frame := frameOf(write(ipv6))
		for at := 14; at < len(frame); at++ {
			frame[at] ^= 1
			p := decode(wire.LinkEthernet, frame)
			accepted := p.Kind == wire.RoCEv2 && p.Has(wire.ICRCChecked) && !p.BadICRC()
			if frame[at] ^= 1; accepted != slices.Contains(variant, at) {
				t.Errorf("IPv6 %v: a change in byte %d is accepted: %v", ipv6, at, accepted)
			}
		}
	}
}

func TestSnapLengths(t *testing.T) {
	nak := frameOf(traffic.Packet{From: traffic.Host(0, false), To: traffic.Host(1, false), Opcode: wire.Acknowledge, PSN: 9, Syndrome: wire.SyndromeSequence})
	for snap, want := range map[int]wire.Flags{42: wire.HeadersCut, 54: wire.HeadersCut, 55: 0, 61: 0, 62: wire.ICRCChecked} {
		if p := decode(wire.LinkEthernet, nak[:snap]); p.Flags != want || (want != wire.HeadersCut && p.Syndrome != wire.SyndromeSequence) {
			t.Errorf("cut to %d: %+v", snap, p)
		}
	}
}

func TestOpcodesOfEachTransport(t *testing.T) {
	counts := map[string]int{}
	for i := range 256 {
		sent := write(false)
		if sent.Opcode = wire.Opcode(i); sent.Opcode.Role() != wire.Opaque {
			counts[sent.Opcode.TransportName()]++
		}
		if p := decode(wire.LinkEthernet, frameOf(sent)); p.Opcode != sent.Opcode || p.Payload != 101 || p.BadICRC() {
			t.Errorf("%v: %+v", sent.Opcode, p)
		}
	}
	if diff := cmp.Diff(map[string]int{"RC": 25, "XRC": 25, "UC": 12, "UD": 2, "": 1}, counts); diff != "" {
		t.Error(diff)
	}
}

func TestManagementMessages(t *testing.T) {
	for _, want := range []wire.CM{
		{Type: wire.CMRequest, LocalID: 1, QP: 0x11, PSN: 0xfffffe, Port: 4420, PathMTU: 4096, RetryCount: 7},
		{Type: wire.CMReply, LocalID: 2, RemoteID: 1, QP: 0x12, PSN: 5},
		{Type: wire.CMReject, LocalID: 2, RemoteID: 1, Reason: 8},
	} {
		var p wire.Packet
		body := wire.Decode(wire.LinkEthernet, frameOf(traffic.Management(traffic.Host(1, false), traffic.Host(0, false), 0, want)), &p)
		if got, ok := wire.ParseCM(body); !ok || got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestPause(t *testing.T) {
	for body, want := range map[string]wire.Pause{
		"0001 ffff": {Global: true, Quanta: [8]uint16{0xffff}},
		"0101 0009 0001 0000 0000 1234 0000 0000 0000 0000": {Priorities: fabric.Priorities(0, 3), Quanta: [8]uint16{0: 1, 3: 0x1234}},
	} {
		if got, ok := wire.ParsePause(unhex(body)); !ok || got != want {
			t.Errorf("%s: %+v", body, got)
		}
	}
	if _, ok := wire.ParsePause(unhex("0002 ffff")); ok {
		t.Error("another MAC control frame was taken for a pause")
	}
}

const lldpStart = "0207 04 020000000002 0405 05 73777031 0602 0078 0a05 6c65616631"

var lldpBodies = map[string]string{
	"ieee": lldpStart + "fe06 0080c2 0b 8808 fe08 0080c2 0c 00 6312b7 fe19 0080c2 09 00 00010000 3232000000000000 0202000000000000 0000",
	"cee": lldpStart + "fe2b 001b21 02 0606 0000c000 0808 080a 00008000 12b7 011b21 08" +
		"0411 00008000 00010000 3232000000000000 08 0000",
}

func TestDCBX(t *testing.T) {
	for dialect, selector := range map[string]string{"ieee": "udp", "cee": "port"} {
		want := fabric.Advertisement{
			System: "leaf1", Port: "swp1", DCBX: dialect, HasPFC: true, Willing: true, PFC: fabric.Priorities(3),
			Classes: []int{0, 0, 0, 1, 0, 0, 0, 0}, Percent: []int{50, 50, 0, 0, 0, 0, 0, 0},
			Applications: []fabric.AdvertisedApplication{{Selector: selector, Value: 4791, Priorities: fabric.Priorities(3)}},
		}
		got, _ := wire.ParseLLDP(unhex(lldpBodies[dialect]))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", dialect, diff)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, w := range wrappings(frameOf(write(false))) {
		f.Add(uint16(w.link), w.frame)
	}
	f.Add(uint16(wire.LinkEthernet), frameOf(write(true)))
	f.Fuzz(func(t *testing.T, link uint16, frame []byte) {
		frame = bytes.Clone(frame)
		before := bytes.Clone(frame)
		p := decode(wire.LinkType(link), frame)
		if !bytes.Equal(before, frame) {
			t.Fatal("the frame was changed")
		}
		if wire.LinkType(link) != wire.LinkEthernet {
			return
		}
		// ERF takes the general path, which the fast path must agree with.
		general := decode(wire.LinkERF, slices.Concat(unhex("0000000000000000 02 04 0000 0000 0000 0000"), frame))
		if general != p {
			t.Fatalf("got %+v, and %+v inside ERF", p, general)
		}
	})
}

func FuzzBodies(f *testing.F) {
	for _, body := range lldpBodies {
		f.Add(unhex(body))
	}
	f.Add(traffic.Management(netip.Addr{}, netip.Addr{}, 0, wire.CM{Type: wire.CMRequest}).Data)
	f.Add(traffic.PFCFrame(traffic.Host(0, false), 3, 1)[14:])
	f.Fuzz(func(t *testing.T, body []byte) {
		wire.ParsePause(body)
		if m, _ := wire.ParseCM(body); m.PSN > wire.PSNMask || m.QP > wire.PSNMask || m.PathMTU > 4096 {
			t.Fatalf("%+v", m)
		}
		if ad, _ := wire.ParseLLDP(body); len(ad.Classes) != len(ad.Percent) {
			t.Fatalf("%+v", ad)
		}
	})
}

func TestCutLLDPIsRefused(t *testing.T) {
	whole := unhex(lldpBodies["ieee"])
	for size := range len(whole) + 1 {
		if _, ok := wire.ParseLLDP(whole[:size]); ok != (size == len(whole)) {
			t.Errorf("%d of %d bytes gave %v", size, len(whole), ok)
		}
	}
}
