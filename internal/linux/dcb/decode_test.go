package dcb

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/fabric"
)

// recordedReply is from Linux 6.12 on x86-64, about a test module's netdev.
func recordedReply(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/linux-6.12-reply.hex")
	if err != nil {
		t.Fatal(err)
	}
	reply, err := hex.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// recordedSettings is what iproute2's dcb printed for recordedReply.
func recordedSettings() Settings {
	return Settings{
		Netdev: "dcb0",
		PFC: &PFC{
			Capacity: 8, Enabled: fabric.Priorities(3), Delay: 7,
			Sent: [8]uint64{3: 789}, Received: [8]uint64{3: 1234},
		},
		ETS: &ETS{
			Capacity: 8, TxShare: [8]uint8{0: 20, 3: 80}, ClassOf: [8]uint8{3: 3, 6: 6},
			Algorithm: [8]Algorithm{Weighted, Weighted, Weighted, Weighted, Weighted, Weighted, Strict, Weighted},
		},
		Buffer: &Buffer{BufferOf: [8]uint8{3: 1}, Size: [8]uint32{130944, 262016}, Total: 1 << 20},
		Apps:   []App{{ByDatagramPort, 3, 4791}, {ByDSCP, 6, 48}, {ByDSCP, 3, 26}},
		DCBX:   new(DCBXHost | DCBXIEEE),
	}
}

func expectSettings(t *testing.T, reply []byte, want Settings) {
	t.Helper()
	got, err := Decode(reply)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("settings differ (-want +got):\n%s", diff)
	}
}

func TestDecodeRecordedReply(t *testing.T) {
	expectSettings(t, recordedReply(t), recordedSettings())
}

func TestBothByteOrdersDecodeAlike(t *testing.T) {
	full := recordedSettings()
	full.Trust, full.PeerPFC, full.PeerETS = []Selector{ByDSCP, ByPCP}, full.PFC, full.ETS
	full.Apps = append(full.Apps, App{ByPCP, 5, 5})
	for _, want := range []Settings{full, {Netdev: "bare"}, {Netdev: "empty", Apps: []App{}, Trust: []Selector{}}} {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			expectSettings(t, encode(order, CommandGet, want), want)
		}
	}
}

func TestDecodeRefusesACutReply(t *testing.T) {
	reply := recordedReply(t)
	const dcbxAttributeSize = 8
	for size := range len(reply) - dcbxAttributeSize {
		if _, err := Decode(reply[:size]); err == nil {
			t.Errorf("the first %d of %d bytes decode without error", size, len(reply))
		}
	}
}

func TestDecodeNamesAShortPart(t *testing.T) {
	order := binary.LittleEndian
	reply := appendAttribute(order, []byte{0, byte(CommandGet), 0, 0}, attrIEEE, appendAttribute(order, nil, attrPFC, make([]byte, 8)))
	if _, err := Decode(reply); err == nil || !strings.Contains(err.Error(), "the PFC has 8 bytes, not 136") {
		t.Errorf("got %v", err)
	}
}

func TestDecodeStatus(t *testing.T) {
	for status, want := range map[byte]error{0: nil, 256 - 22: syscall.Errno(22), 256 - 130: syscall.Errno(130)} {
		reply := appendAttribute(binary.LittleEndian, []byte{0, byte(CommandSet), 0, 0}, attrIEEE, []byte{status})
		if got := DecodeStatus(reply); !errors.Is(got, want) {
			t.Errorf("status %d: got %v, want %v", status, got, want)
		}
	}
	if DecodeStatus(nil) == nil {
		t.Error("an empty reply counts as success")
	}
}

func TestAppTableQueries(t *testing.T) {
	s := Settings{Apps: []App{{ByDSCP, 3, 26}, {ByDSCP, 4, 26}, {ByStreamPort, 5, 26}}}
	if got := s.Priorities(ByDSCP, 26); got != fabric.Priorities(3, 4) {
		t.Errorf("DSCP 26 has priorities %v, want 3,4", got)
	}
	if !s.HasDSCP() || (Settings{Apps: s.Apps[2:]}).HasDSCP() {
		t.Error("HasDSCP does not follow the table")
	}
}

func TestDCBX(t *testing.T) {
	for mode, want := range map[Mode]string{
		DCBXHost | DCBXIEEE:    "host ieee: host",
		DCBXCEE | DCBXIEEE:     "cee ieee: firmware",
		DCBXManaged | DCBXIEEE: "lld-managed ieee: firmware",
	} {
		if got := mode.String() + ": " + string(mode.Owner()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(recordedReply(f))
	f.Add(encode(binary.BigEndian, CommandGet, recordedSettings()))
	f.Fuzz(func(t *testing.T, reply []byte) {
		_ = DecodeStatus(slices.Clone(reply))
		if settings, err := Decode(reply); err == nil && len(reply) < 1<<15 {
			expectSettings(t, Encode(CommandGet, settings), settings)
		}
	})
}
