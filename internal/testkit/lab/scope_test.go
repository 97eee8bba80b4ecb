//go:build lab && linux

package lab

import (
	"strings"
	"testing"
)

// expectEveryWay demands one verdict of a live audit, of a snapshot and of the collect script's transcript.
func expectEveryWay(t *testing.T, guest *Guest, status int, findings ...string) {
	t.Helper()
	for _, audit := range []string{
		quickAudit,
		"rocevet collect --window 100ms -o - | rocevet audit --format json -",
		"rocevet collect --script --window 1s | sh | rocevet audit --format json -",
	} {
		expectVerdict(t, guest.Try(t, audit), status, findings...)
	}
}

// twoNICs returns a ready host, whose second port is as shipped.
func twoNICs(t *testing.T) *Guest {
	guest := hostWithoutRDMA(t)
	guest.AddNIC(t, 0)
	guest.AddNIC(t, 1)
	guest.Run(t, losslessSetup)
	return guest
}

func TestLabScopeKeepsARailThatLosesCarrierAndAddress(t *testing.T) {
	guest := twoNICs(t)
	guest.Run(t, strings.NewReplacer("nic0", "nic1", "mlx5_0", "mlx5_1").Replace(losslessSetup))
	// The module's netdevs start with a carrier, which the kernel does not count, so this one has never had a link.
	guest.Run(t, "ip link set nic1 carrier off; ip address flush dev nic1")
	expectEveryWay(t, guest, 0)

	guest.Run(t, "ip link set nic1 carrier on; ip address add 198.51.100.5/30 dev nic1")
	startExporter(t, guest)
	awaitMetric(t, guest, "roce_ready 1")

	guest.Run(t, "ip link set nic1 carrier off; ip address flush dev nic1")
	awaitMetric(t, guest, `roce_rule_status.*link/state.*"fail"\} 1`)
	expectEveryWay(t, guest, 1, "fail link/state", "fail roce/gid")
}

func TestLabScopeLeavesOutAPodsMacvlan(t *testing.T) {
	guest := hostWithoutRDMA(t)
	guest.AddNIC(t, 0)
	guest.Run(t, losslessSetup)
	guest.Undo(t, "ip -n pod link delete net1; ip netns delete pod")
	guest.Run(t, `ip netns add pod
ip link add link nic0 name net1 netns pod mtu 1500 type macvlan mode bridge
ip -n pod address add 198.51.100.129/25 dev net1
ip -n pod link set net1 up`)
	guest.Until(t, "{ cat /sys/class/infiniband/mlx5_0/ports/1/gid_attrs/ndevs/* 2>/dev/null || true; } | grep -x net1 >/dev/null")
	expectEveryWay(t, guest, 0)
}

func TestLabScopeTellsAManagementPortByItsRoute(t *testing.T) {
	guest := twoNICs(t)
	if audit := guest.Try(t, quickAudit); audit.Status != 1 {
		t.Errorf("a rail that was never set up must fail:\n%s", audit)
	}
	guest.Run(t, "ip route add default via 198.51.100.6")
	expectEveryWay(t, guest, 0)
}
