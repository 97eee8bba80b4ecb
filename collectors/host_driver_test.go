package collectors_test

import (
	"encoding/json"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

func TestPauseThatADriverMisreportsIsUnknown(t *testing.T) {
	const offered = "Autonegotiate: on\nRX: on\nTX: on\n"
	for _, c := range []struct{ driver, output, want string }{
		{"bnxt_en", offered, "unknown"},
		{"bnxt_en", offered + "RX negotiated: off\nTX negotiated: off\n", "rx off tx off"},
		{"bnxt_en", offered + "RX negotiated: on\nTX negotiated: on\n", "rx on tx on"},
		{"bnxt_en", "Autonegotiate: on\nRX: off\nTX: off\n", "rx off tx off"},
		{"bnxt_en", "Autonegotiate: off\nRX: on\nTX: on\n", "rx on tx on"},
		{"ionic", "Autonegotiate: off\nRX: on\nTX: on\n", "unknown"},
		{"mlx5_core", "Autonegotiate: off\nRX: on\nTX: on\n", "rx on tx on"},
	} {
		text := "$ ethtool -i eth0\ndriver: " + c.driver + "\n$ ethtool -a eth0\nPause parameters for eth0:\n" + c.output
		if got := pauseOf(t, text); got != c.want {
			t.Errorf("%s, %q: got %s, want %s", c.driver, c.output, got, c.want)
		}
	}
}

func TestSnapshotResolvesNegotiatedPause(t *testing.T) {
	const autoneg, symmetric, asymmetric = 1 << 6, 1 << 13, 1 << 14
	for partner, want := range map[uint32]string{0: "unknown", autoneg: "rx off tx off", symmetric: "rx on tx on", asymmetric: "rx on tx off"} {
		pause := snapshot.Pause{Autonegotiate: true, Receive: true, Transmit: true, Advertised: symmetric | asymmetric, PartnerAdvertised: partner}
		netdev := snapshot.Netdev{Link: snapshot.Link{Name: "eth0"}, Driver: map[string]string{"driver": "bnxt_en"}, Pause: &pause}
		text, err := json.Marshal(snapshot.Snapshot{Schema: snapshot.Schema, Settings: snapshot.Settings{Netdevs: []snapshot.Netdev{netdev}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := pauseOf(t, string(text)); got != want {
			t.Errorf("partner %#x: got %s, want %s", partner, got, want)
		}
	}
}

func pauseOf(t *testing.T, text string) string {
	t.Helper()
	model := readHostText(t, text)
	if len(model.Devices) != 1 || len(model.Devices[0].Ports) != 1 {
		t.Fatalf("not one port in %s", text)
	}
	if pause, known := model.Devices[0].Ports[0].QoS.GlobalPause.Get(); known {
		return pause.String()
	}
	return "unknown"
}

func TestSharedCounterNamesDoNotMistakeTheDriver(t *testing.T) {
	for _, c := range []struct {
		device, more string
		want         fabric.Driver
	}{
		{"rocep1s0", "", "mlx5"}, {"bnxt_re0", "", "bnxt"}, {"rocep1s0", " max_retry_exceeded 0", "bnxt"}, {"rocep1s0", " roce_adp_retrans 0", "mlx5"},
	} {
		model := readHostText(t, "$ rdma link\nlink "+c.device+"/1 state ACTIVE physical_state LINK_UP netdev eth0\n"+
			"$ rdma statistic show\nlink "+c.device+"/1 packet_seq_err 0 out_of_sequence 0 np_cnp_sent 0"+c.more+"\n")
		if got := model.Devices[0].Ports[0].RDMA.Driver; got != c.want {
			t.Errorf("%s with%s: got %q, want %q", c.device, c.more, got, c.want)
		}
	}
}
