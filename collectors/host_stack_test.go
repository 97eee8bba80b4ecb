package collectors_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/linux/dcb"
	"github.com/rocevet/rocevet/rules"
)

func stackOn(h *hosttest.Host, link snapshot.Link, lowers ...string) {
	link.Address, link.Flags = "02:00:00:00:00:01", append(link.Flags, "UP", "LOWER_UP")
	h.AddNIC(hosttest.NIC{Link: link})
	h.Write("class/net/"+link.Name+"/uevent", "DEVTYPE="+link.Kind)
	for _, lower := range lowers {
		h.Link("class/net/"+link.Name+"/lower_"+lower, "class/net/"+lower)
		h.Link("class/net/"+lower+"/upper_"+link.Name, "class/net/"+link.Name)
	}
}

// bondedHost has two adapters in bond0. If merged, only the first has an RDMA device.
func bondedHost(t *testing.T, merged bool) *hosttest.Host {
	h := hosttest.New(t, 2)
	stackOn(h, snapshot.Link{Name: "bond0", Kind: "bond", MTU: 9000, Flags: []string{"MASTER"}, Addresses: []string{"198.18.0.1/24"}}, "ens1np0", "ens2np0")
	h.Write("class/net/bond0/bonding/mode", "802.3ad 4")
	h.Write("class/net/bond0/bonding/slaves", "ens1np0 ens2np0")
	for _, d := range h.Devices {
		h.Link("class/net/"+d.Netdev+"/master", "class/net/bond0")
		h.Edit(d.Netdev, func(nic *hosttest.NIC) {
			nic.Master, nic.Addresses, nic.Flags = "bond0", nil, append(nic.Flags, "SLAVE")
		})
		for slot, gid := range []string{linkLocalGID, linkLocalGID, ipv4GID, ipv4GID} {
			d.SetGID(slot, gid, []string{"IB/RoCE v1", "RoCE v2"}[slot%2], "bond0")
		}
	}
	if merged {
		h.Devices[1].Unload()
	}
	return h
}

// vlanOnBond has its address on a VLAN with a small MTU.
func vlanOnBond(t *testing.T) *hosttest.Host {
	h := bondedHost(t, true)
	stackOn(h, snapshot.Link{Name: "storage", Kind: "vlan", Lower: "bond0", MTU: 1500, Addresses: []string{"198.18.1.1/24"}}, "bond0")
	h.Devices[0].SetGID(5, "0000:0000:0000:0000:0000:ffff:c612:0101", "RoCE v2", "storage")
	return h
}

// withVF makes the second adapter a virtual function of the first.
func withVF(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, 2)
	h.Link(h.Devices[1].Function+"/physfn", h.Devices[0].Function)
	h.Edit("ens2np0", func(nic *hosttest.NIC) { nic.DCB, nic.Pause = nil, nil })
	return h
}

func TestEveryMemberOfABondIsRead(t *testing.T) {
	h := vlanOnBond(t)
	h.Edit("ens2np0", func(nic *hosttest.NIC) { nic.DCB.PFC.Enabled = 0 })
	audit := auditHost(t, snapshotOf(t, h, func() { h.Devices[1].Count("rx_crc_errors_phy", 7) })).
		says("net/mtu", rules.Warn, "storage: 1500").says("pfc/priorities", rules.Fail, "ens2np0").says("bond/symmetry", rules.Fail, "PFC")
	factsOf(t, audit.model).demand(t, `ports=2
		ens1np0: rdma=mlx5_0/1; bond=bond0; under storage=1500; growth fcs_errors=0
		ens2np0: rdma=mlx5_0/1; bond=bond0; growth fcs_errors=7`)
}

func TestDevicesOnOneBondDoNotDoubleAReading(t *testing.T) {
	h := bondedHost(t, false)
	taken, err := live.Take(t.Context(), live.Options{Sysfs: h.Sysfs, Kernel: h})
	if err != nil {
		t.Fatal(err)
	}
	factsOf(t, readHostText(t, saved(t, taken))).demand(t, "ens1np0: fcs_errors=0; growth fcs_errors=?\nens2np0: rdma=mlx5_1/1; fcs_errors=0; growth fcs_errors=?")
}

func TestRepresentorsAndBridgedGuestsAreNotPorts(t *testing.T) {
	h, d := oneAdapter(t)
	h.Write(d.Function+"/net/aaa_rep/phys_port_name", "pf0vf0")
	h.Link("class/net/aaa_rep", d.Function+"/net/aaa_rep")
	h.AddNIC(hosttest.NIC{Link: snapshot.Link{Name: "tap0", MTU: 1500, Master: "br0"}, Driver: map[string]string{"driver": "tun"}})
	stackOn(h, snapshot.Link{Name: "br0", Kind: "bridge", MTU: 9000}, d.Netdev, "tap0")
	factsOf(t, auditHost(t, snapshotOf(t, h, nil)).is(rules.Ready).model).demand(t, "ports=1\nens1np0: rdma=mlx5_0/1")
}

func TestAVFTakesItsQoSFromItsPF(t *testing.T) {
	h := withVF(t)
	factsOf(t, auditHost(t, snapshotOf(t, h, nil)).is(rules.Ready).model).demand(t, "ens2np0: qos-from=ens1np0; pfc=[3]; dscp26=3")
	// bnxt_en answers for a VF too, with settings that nobody made.
	h.Edit("ens2np0", func(nic *hosttest.NIC) { nic.DCB = &dcb.Settings{Netdev: nic.Name, PFC: &dcb.PFC{}} })
	factsOf(t, readHostText(t, snapshotOf(t, h, nil))).demand(t, "ens2np0: pfc=[3]")
	h.Edit("ens1np0", func(nic *hosttest.NIC) { nic.DCB.PFC.Enabled = 0 })
	auditHost(t, snapshotOf(t, h, nil, "mlx5_0")).says("pfc/priorities", rules.Fail, "ens2np0 |", "ens1np0")
}

func TestAVFInAVirtualMachineNeedsItsHypervisor(t *testing.T) {
	guest, _ := oneAdapter(t)
	guest.Write("class/net/ens1np0/device/uevent", "DRIVER=mlx5_core\nPCI_ID=15B3:101E")
	guest.Edit("ens1np0", func(nic *hosttest.NIC) { nic.Address, nic.DCB, nic.Pause = "02:00:00:00:0f:01", nil, nil })
	machine, _ := oneAdapter(t)
	machine.Edit("ens1np0", func(nic *hosttest.NIC) { nic.VFAddresses = []string{"00:00:00:00:00:00", "02:00:00:00:0f:01"} })
	taken, err := live.Take(t.Context(), live.Options{Sysfs: machine.Sysfs, Kernel: machine})
	if err != nil {
		t.Fatal(err)
	}
	taken.Hostname = "metal"
	hypervisor, vm := filepath.Join(t.TempDir(), "metal.json"), snapshotOf(t, guest, nil)
	if err := os.WriteFile(hypervisor, []byte(saved(t, taken)), 0o600); err != nil {
		t.Fatal(err)
	}
	auditHost(t, vm).is(rules.Incomplete).says("pfc/priorities", rules.Unknown, "--hypervisor")

	const want = "ens1np0: qos-from=metal ens1np0; pfc=[3]"
	model, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: strings.NewReader(vm), Hypervisor: hypervisor})
	if err != nil {
		t.Fatal(err)
	}
	factsOf(t, model).demand(t, want)

	model = hostFolder(t, map[string]string{"vm.json": vm, "metal.json": saved(t, taken)})
	if port := model.Devices[1].Ports[0].NIC.QoSHost + " " + model.Devices[1].Ports[0].NIC.QoSFrom; port != "metal ens1np0" {
		t.Errorf("among the inputs, the QoS is from %q", port)
	}

	if taken, err = live.Take(t.Context(), live.Options{Sysfs: guest.Sysfs, Kernel: guest, Hypervisor: taken}); err != nil {
		t.Fatal(err)
	}
	factsOf(t, readHostText(t, saved(t, taken))).demand(t, want)
}
