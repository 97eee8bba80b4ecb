package bundle

import (
	"bytes"
	"testing"

	"github.com/rocevet/rocevet/internal/wire"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
)

func TestPayloadGoesAndMeaningStays(t *testing.T) {
	secret := []byte("a customer's data")
	var frames [][]byte
	traffic.Generate(traffic.Scenario{Packets: 300, Handshake: true, Reads: 0.3, Loss: 0.2, Pause: 0.05, Corrupt: 0.1}, func(r *pcapfile.Record) {
		frames = append(frames, bytes.Clone(r.Data))
	})
	send := traffic.Packet{From: traffic.Host(1, false), To: traffic.Host(0, false), Opcode: 4, QP: 7, Size: 64, Data: secret}
	roce := send.AppendFrame(nil)
	other := bytes.Clone(roce)
	other[14+20+3]++ // another UDP port
	frames = append(frames, roce, other, roce[:len(roce)-20], append(bytes.Clone(roce), 1, 2, 3, 4))

	wrong := 0
	for i, frame := range frames {
		blanked := blankPayload(nil, wire.LinkEthernet, frame, nil)
		before, icrc, wanted := meaningOf(wire.LinkEthernet, frame)
		after, newICRC, newWanted := meaningOf(wire.LinkEthernet, blanked)
		if after != before || icrc^wanted != newICRC^newWanted || len(blanked) != len(frame) || bytes.Contains(blanked, secret[:4]) {
			t.Errorf("frame %d:\n%x\nbecame\n%x", i, frame, blanked)
		}
		if icrc != wanted {
			wrong++
		}
	}
	if wrong == 0 {
		t.Error("no frame had a wrong ICRC")
	}
}

func TestOfAnLLDPFrameOnlyWhatIsReadStays(t *testing.T) {
	frame := []byte("\x01\x80\xc2\x00\x00\x0e\x02\x00\x00\x00\x00\x01\x88\xcc" +
		"\x02\x07\x07hunter" + "\x04\x05\x05swp1" + "\x08\x06hunter" + "\x0a\x05leaf1" + "\x0c\x06hunter" + "\x00\x00")
	blanked := blankPayload(nil, wire.LinkEthernet, frame, nil)
	got, ok := wire.ParseLLDP(wire.Decode(wire.LinkEthernet, blanked, &wire.Packet{}))
	if !ok || got.System != "leaf1" || got.Port != "swp1" || bytes.Contains(blanked, []byte("hunter")) {
		t.Errorf("the frame became %q", blanked)
	}
}
