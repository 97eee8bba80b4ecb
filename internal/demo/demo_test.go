package demo

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestCaptureIsGenerated shows where the one binary input comes from. UPDATE_GOLDEN=1 rewrites it.
func TestCaptureIsGenerated(t *testing.T) {
	const file = "fabric/capture.pcap.gz"
	var want, packed bytes.Buffer
	_, err := traffic.Write(&want, traffic.Scenario{Seed: 3, Packets: 1500, MTU: 4096, MessagePackets: 16, Snap: 96, Loss: 0.05, Mark: 0.004, Pause: 0.002})
	check(t, err)
	if os.Getenv("UPDATE_GOLDEN") != "" {
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(want.Bytes())
		check(t, err)
		check(t, packer.Close())
		check(t, os.WriteFile(file, packed.Bytes(), 0o644))
	}
	stored, err := os.ReadFile(file)
	check(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(stored))
	check(t, err)
	if got, _ := io.ReadAll(unpacked); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s is not what its scenario generates", file)
	}
}

func TestAuditFindsThePlantedFaultsAndNoOthers(t *testing.T) {
	model, err := collectors.ReadFS(Inputs())
	check(t, err)
	profile, err := profiles.Load(profiles.Default)
	check(t, err)
	var got []string
	for _, f := range rules.Judge(model, profile, rules.Options{}).Findings {
		if f.Status == rules.Fail {
			got = append(got, fmt.Sprint(f.Rule, " ", f.Device))
		}
	}
	want := []string{
		"net/mtu spine2", "qos/trust node4", "pfc/headroom leaf2", "ecn/before-pause leaf1", "fabric/mtu leaf1", "fabric/dscp node4",
		"traffic/loss capture.pcap.gz", "traffic/pause-without-ecn node1",
	}
	if got = slices.Compact(got); !slices.Equal(got, want) || len(model.Notes) > 0 {
		t.Errorf("got %q, notes %v; want %q", got, model.Notes, want)
	}
}
