package collectors_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/rules"
)

// leavesOut demands that just one port is out of scope, and why.
func (a hostAudit) leavesOut(port, reason string) {
	a.t.Helper()
	if out := a.Coverage.OutOfScope; len(out) != 1 || out[0].Port != port || !strings.Contains(out[0].Reason, reason) {
		a.t.Errorf("out of scope are %v, want %s for %q", out, port, reason)
	}
}

func TestSnapshotAndScriptAgreeOnWhatIsNotRoCE(t *testing.T) {
	inPod := func(netdev string) func(*hosttest.Host, *hosttest.Device) {
		return func(h *hosttest.Host, d *hosttest.Device) {
			h.Link(d.Function+"/physfn", h.Devices[0].Function)
			h.Remove("class/net/" + d.Netdev)
			h.Remove(d.Function + "/net/" + d.Netdev)
			for slot := range 4 {
				d.SetGID(slot, ipv4GID, "RoCE v2", netdev)
			}
		}
	}
	for name, c := range map[string]struct {
		alter        func(*hosttest.Host, *hosttest.Device)
		port, reason string
	}{
		"a VF in a pod":                   {inPod("net1"), "mlx5_1/1", "pod"},
		"that has a host's netdev's name": {inPod("ens1np0"), "mlx5_1/1", "pod"},
		"RoCE turned off": {func(h *hosttest.Host, d *hosttest.Device) {
			h.Remove(d.Port + "/gid_attrs")
			h.Remove(d.Port + "/gids")
			h.Mkdir(d.Port + "/gids")
		}, "ens2np0", "turned off"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.New(t, 2)
			c.alter(h, h.Devices[1])
			auditHost(t, snapshotOf(t, h, nil)).is(rules.Ready).leavesOut(c.port, c.reason)
			auditHost(t, runScript(t, live.Options{Sysfs: h.Sysfs})).leavesOut(c.port, c.reason)
		})
	}
}

func TestTheDefaultRouteShowsAManagementPort(t *testing.T) {
	const host = `$ rdma link
link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0
link mlx5_1/1 state ACTIVE physical_state LINK_UP netdev eth1
$ ip addr
2: eth0: <BROADCAST,UP,LOWER_UP> mtu 9000 state UP
    inet 198.18.0.1/24 scope global eth0
3: eth1: <BROADCAST,UP,LOWER_UP> mtu 1500 state UP
    inet 192.0.2.5/24 scope global eth1
`
	auditHost(t, host).says("net/mtu", rules.Unknown, "whether the port is meant for RoCE")
	auditHost(t, host+"$ ip route\ndefault via 198.18.0.9 dev eth0\n").says("net/mtu", rules.Fail, "eth1")
	for _, routes := range []string{
		"$ ip r\ndefault via 198.18.0.9 dev eth0 metric 200\ndefault via 192.0.2.1 dev eth1 proto dhcp metric 100\n",
		"$ ip -j route show default\n" + `[{"dst":"default","gateway":"192.0.2.1","dev":"eth1","flags":[]}]` + "\n",
	} {
		auditHost(t, host+routes).leavesOut("eth1", "management")
	}
}

func TestNoMessageHoldsAPortsName(t *testing.T) {
	h := hosttest.New(t, 2)
	for _, d := range h.Devices {
		h.Edit(d.Netdev, func(nic *hosttest.NIC) { nic.DCB, nic.Pause, nic.Statistics = nil, nil, nil })
		for _, file := range []string{d.Port + "/state", d.Function + "/infiniband/" + d.Name + "/node_guid"} {
			h.Break(file)
		}
		h.Write(d.Function+"/net/"+d.Netdev+"/ecn/roce_np/cnp_dscp", "99")
	}
	names := []string{"ens1np0", "ens2np0", "mlx5_0", "mlx5_1"}
	for _, text := range []string{
		snapshotOf(t, h, nil),
		"$ rdma link\nlink mlx5_0/1 state ACTIVE netdev ens1np0\n$ dcb pfc show dev ens1np0\nCannot find device \"ens1np0\"\n",
	} {
		for _, f := range auditHost(t, text).says("pfc/priorities", rules.Unknown).Findings {
			if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(f.Message, name) }) {
				t.Errorf("%s: %s", f.Rule, f.Message)
			}
		}
	}
}

func TestAFixHasAPlaceholderForANameThatTheInputLacks(t *testing.T) {
	auditHost(t, "$ rdma link\nlink mlx5_0/1 state DOWN physical_state DISABLED\n").says("link/state", rules.Fail, "ip link set dev NETDEV up")
	auditHost(t, "pfc-cap 8 macsec-bypass off delay 7\nprio-pfc 0:off 1:off 2:off 3:off 4:off 5:off 6:off 7:off\n").
		says("pfc/priorities", rules.Fail, "dcb pfc set dev NETDEV")
}
