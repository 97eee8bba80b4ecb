package tuning

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func known[T any](value T) fabric.Fact[T] { return fabric.Known(value, fabric.Source{}) }

func profileOf(tb testing.TB, keys string) *profiles.Profile {
	tb.Helper()
	profile, err := profiles.Parse("test.yaml", []byte("version: 1\n"+keys))
	if err != nil {
		tb.Fatal(err)
	}
	return profile
}

func changeOf(port *fabric.Port, profile *profiles.Profile) HostChange {
	return HostChangeAt(fabric.Endpoint{Device: &fabric.Device{Kind: fabric.Host}, Port: port}, profile)
}

// factoryPort is an mlx5 port as it comes out of the box.
func factoryPort() *fabric.Port {
	return &fabric.Port{
		Name: "ens1", Speed: known(100 * fabric.Gbps), MTU: known[fabric.Bytes](1500), Cable: known[fabric.Metres](7),
		NIC:  &fabric.NIC{Driver: "mlx5"},
		RDMA: &fabric.RDMA{Device: "mlx5_0", Number: 1, DefaultToS: known[fabric.ToS](0)},
		QoS: fabric.QoS{
			Trust: known(fabric.TrustPCP), PFC: known(fabric.Priorities()),
			GlobalPause: known(fabric.Pause{Receive: true, Transmit: true}),
		},
	}
}

func readyPort() *fabric.Port {
	port := factoryPort()
	port.MTU, port.RDMA.DefaultToS = known[fabric.Bytes](4192), known[fabric.ToS](104)
	port.QoS = fabric.QoS{Trust: known(fabric.TrustDSCP), PFC: known(fabric.Priorities(3)), GlobalPause: known(fabric.Pause{}), DSCP: &fabric.Classifier{}}
	port.QoS.DSCP.Set(26, 3, fabric.Source{})
	port.QoS.DSCP.Set(48, 6, fabric.Source{})
	port.QoS.EditClass(3).Buffer.Size = known[fabric.Bytes](130944)
	return port
}

func TestHostChangeFromFactorySettings(t *testing.T) {
	got := changeOf(factoryPort(), profileOf(t, "roce: {dscp: 26, priority: 5}\npfc: {cable: 29.5m}"))
	if len(got.DSCP) != fabric.DSCPCount || got.DSCP[26].New != 5 || got.DSCP[27].New != 3 || got.DSCP[26].Old != fabric.NoPriority {
		t.Errorf("DSCP table: %v", got.DSCP)
	}
	got.DSCP, got.RDMA = nil, nil
	want := HostChange{
		Port: "ens1", Driver: "mlx5",
		MTU:         []MTUChange{{"ens1", Change[fabric.Bytes]{1500, 4200}}},
		Trust:       &Change[fabric.Trust]{fabric.TrustPCP, fabric.TrustDSCP},
		GlobalPause: &Change[fabric.Pause]{Old: fabric.Pause{Receive: true, Transmit: true}},
		PFC:         &Change[fabric.PrioritySet]{0, fabric.Priorities(5)},
		Cable:       &Change[fabric.Metres]{7, 30},
		ToS:         &Change[fabric.ToS]{0, 106},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHostChangeLeavesRightAndUnknownSettings(t *testing.T) {
	profile := profileOf(t, "")
	if got := changeOf(readyPort(), profile); !writesNothing(got) || len(got.Unknown)+len(got.Manual) > 0 {
		t.Errorf("a ready port: %+v", got)
	}
	if got := changeOf(&fabric.Port{Name: "ens1"}, profile); !writesNothing(got) || len(got.Unknown) != 4 {
		t.Errorf("a port of which nothing is known: %+v", got)
	}
}

func TestHostChangeRefusesACableThatTheBufferCannotHold(t *testing.T) {
	got := changeOf(readyPort(), profileOf(t, "pfc: {cable: 500m}"))
	if got.Cable != nil || len(got.Manual) != 1 || !strings.Contains(got.Manual[0], "needs 158848") {
		t.Errorf("%+v", got)
	}
}

func TestHostChangeOrdersMTUs(t *testing.T) {
	port, small := factoryPort(), known[fabric.Bytes](1500)
	port.RDMA.Uppers = []fabric.Upper{{Name: "bond0.7", Kind: "vlan", MTU: small}, {Name: "bond0", Kind: "bond", MTU: small}}
	var order []string
	for _, mtu := range changeOf(port, profileOf(t, "")).MTU {
		order = append(order, mtu.Netdev)
	}
	if diff := cmp.Diff([]string{"bond0", "ens1", "bond0.7"}, order); diff != "" {
		t.Error(diff)
	}
}

func writesNothing(c HostChange) bool {
	return len(c.MTU) == 0 && c.Trust == nil && len(c.DSCP) == 0 &&
		c.GlobalPause == nil && c.PFC == nil && c.Cable == nil && c.ToS == nil
}
