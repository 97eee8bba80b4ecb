package collectors_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

// The tests here rebuild faults that operators have reported in public.

// snapshotOf returns the saved snapshot of a host, read twice with ten seconds of traffic between.
func snapshotOf(t *testing.T, h *hosttest.Host, traffic func(), excluded ...string) string {
	t.Helper()
	now := time.Unix(1790000000, 0).UTC()
	sampler, err := live.NewSampler(live.Options{
		Sysfs: h.Sysfs, Kernel: h, Window: 10 * time.Second, Timeout: time.Minute, Now: func() time.Time { return now },
		Exclude: func(_, device string) bool { return slices.Contains(excluded, device) },
	})
	if err != nil {
		t.Fatal(err)
	}
	sampler.Sample(t.Context())
	if now = now.Add(10 * time.Second); traffic != nil {
		traffic()
	}
	taken, _ := sampler.Sample(t.Context())
	return saved(t, taken)
}

func saved(t *testing.T, taken *snapshot.Snapshot) string {
	var text bytes.Buffer
	if err := taken.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// hostAudit is the findings on an input.
type hostAudit struct {
	t     *testing.T
	model *fabric.Fabric
	*rules.Result
}

func auditHost(t *testing.T, text string) hostAudit {
	t.Helper()
	model := readHostText(t, text)
	return hostAudit{t, model, judgeHosts(t, model)}
}

func (a hostAudit) is(verdict rules.Verdict) hostAudit {
	a.t.Helper()
	if a.Verdict != verdict {
		a.t.Errorf("%s, want %s: %v", a.Verdict, verdict, hostStatuses(a.Result))
	}
	return a
}

// says demands a finding of the rule with that status and all of the phrases.
func (a hostAudit) says(rule string, status rules.Status, phrases ...string) hostAudit {
	a.t.Helper()
	var seen []string
	for _, f := range a.Findings {
		text := strings.Join([]string{f.Port, f.Message, f.Wanted, f.Found, f.Effect, f.Fix}, " | ")
		if f.Rule != rule {
			continue
		}
		if f.Status == status && !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) }) {
			return a
		}
		seen = append(seen, string(f.Status)+": "+text)
	}
	a.t.Errorf("%s is not %s with %q:\n%s", rule, status, phrases, strings.Join(seen, "\n"))
	return a
}

const (
	linkLocalGID = "fe80:0000:0000:0000:0000:00ff:fe00:0001"
	ipv4GID      = "0000:0000:0000:0000:0000:ffff:c612:0001"
)

func oneAdapter(t *testing.T) (*hosttest.Host, *hosttest.Device) {
	h := hosttest.New(t, 1)
	return h, h.Devices[0]
}

func TestFieldLinkLocalGID(t *testing.T) {
	h, d := oneAdapter(t)
	auditHost(t, snapshotOf(t, h, nil)).says("roce/gid", rules.Pass, "index 3, 198.18.0.1", "index 1 is link-local and cannot cross a router")
	d.ClearGID(2)
	d.ClearGID(3)
	auditHost(t, snapshotOf(t, h, nil)).is(rules.NotReady).says("roce/gid", rules.Fail, "only link-local GIDs")
}

func TestFieldGIDIndexMoved(t *testing.T) {
	h, d := oneAdapter(t)
	d.ClearGID(3)
	d.SetGID(4, ipv4GID, "RoCE v2", d.Netdev)
	auditHost(t, snapshotOf(t, h, nil)).is(rules.Ready).says("roce/gid", rules.Pass, "index 4,", "do not pin NCCL_IB_GID_INDEX")
}

func TestFieldSparseGIDTableInAPod(t *testing.T) {
	h, d := oneAdapter(t)
	h.AddNIC(hosttest.NIC{Link: snapshot.Link{
		Name: "net1", Address: "02:00:00:00:01:01", Kind: "macvlan", Lower: "if4", MTU: 9000, Flags: []string{"UP", "LOWER_UP"},
	}})
	h.Remove("class/net/" + d.Netdev)
	h.Remove(d.Function + "/net")
	h.Remove(d.Port + "/hw_counters")
	for slot, gid := range []string{linkLocalGID, linkLocalGID, ipv4GID, ipv4GID} {
		d.ClearGID(slot)
		h.Break(fmt.Sprint(d.Port, "/gid_attrs/types/", slot))
		d.SetGID(4+slot, gid, []string{"IB/RoCE v1", "RoCE v2"}[slot%2], "net1")
	}
	audit := auditHost(t, snapshotOf(t, h, nil)).is(rules.Incomplete).
		says("roce/gid", rules.Pass, "index 7, 198.18.0.1 on net1", "can differ between hosts and pods").
		says("pfc/priorities", rules.Unknown, "hostNetwork")
	factsOf(t, audit.model).demand(t, "notes=0")
}

func TestFieldIPv6OnlyFabric(t *testing.T) {
	auditHost(t, `$ show_gids
DEV	PORT	INDEX	GID					IPv4  		VER	DEV
bnxt_re0	1	0	`+linkLocalGID+`			v1	eth0
bnxt_re0	1	1	`+linkLocalGID+`			v2	eth0
bnxt_re0	1	2	fd93:0000:0000:0000:0000:0000:0000:0001			v1	eth0
bnxt_re0	1	3	fd93:0000:0000:0000:0000:0000:0000:0001			v2	eth0
`).says("roce/gid", rules.Pass, "index 3, fd93::1", "there is no IPv4 GID")
}

// carryIn counts 40 GB of RDMA in one direction and priority.
func carryIn(d *hosttest.Device, direction string, priority int) {
	for _, name := range []string{"_vport_rdma_unicast", fmt.Sprint("_prio", priority)} {
		d.Count(direction+name+"_packets", 1e7)
		d.Count(direction+name+"_bytes", 4e10)
	}
}

func TestFieldOneDirectionIsUnmarked(t *testing.T) {
	h, d := oneAdapter(t)
	auditHost(t, snapshotOf(t, h, func() {
		carryIn(d, "tx", 3)
		carryIn(d, "rx", 0)
	})).is(rules.NotReady).says("traffic/wrong-priority", rules.Fail, "receives RDMA outside its priority", "the peer's ToS and the local trust mode", "rx_prio0_bytes")
}

func TestFieldDefaultToSMissesTheFabric(t *testing.T) {
	h, _ := oneAdapter(t)
	h.Write("kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_tos", "0")
	auditHost(t, snapshotOf(t, h, nil)).says("roce/tos", rules.Warn, "ToS 0 (DSCP 0), which maps to priority 0, which has no PFC", "echo 106")
}

func TestFieldTrustPCPIgnoresDSCP(t *testing.T) {
	h, d := oneAdapter(t)
	h.Edit(d.Netdev, func(nic *hosttest.NIC) { nic.DCB.Apps = nic.DCB.Apps[:0] })
	auditHost(t, snapshotOf(t, h, func() { carryIn(d, "tx", 0) })).is(rules.NotReady).
		says("qos/trust", rules.Fail, "trust pcp", "DSCP 26 is ignored", "priority 0").says("traffic/wrong-priority", rules.Fail, "sends RDMA outside")
}

func TestFieldPathMTUExceedsThePorts(t *testing.T) {
	h, d := oneAdapter(t)
	h.Edit(d.Netdev, func(nic *hosttest.NIC) { nic.MTU = 1500 })
	auditHost(t, snapshotOf(t, h, nil)).is(rules.NotReady).says("net/mtu", rules.Fail, "1500", "1024", "4192")
}

func TestFieldGlobalPauseCapsThroughput(t *testing.T) {
	h, d := oneAdapter(t)
	h.Edit(d.Netdev, func(nic *hosttest.NIC) {
		nic.Pause.Receive, nic.Pause.Transmit, nic.DCB.PFC.Enabled = true, true, 0
		nic.Statistics["rx_global_pause_duration"], nic.Statistics["tx_global_pause_duration"] = 0, 0
	})
	auditHost(t, snapshotOf(t, h, func() { d.Count("rx_global_pause_duration", 2_170_000) })).is(rules.NotReady).
		says("pfc/global-pause", rules.Fail, "802.3x pause is on", "21.7%", "peer")
}

func TestFieldZeroNodeGUID(t *testing.T) {
	h, _ := oneAdapter(t)
	h.Write("class/infiniband/mlx5_0/node_guid", "0000:0000:0000:0000")
	auditHost(t, snapshotOf(t, h, nil)).says("device/guid", rules.Warn, "rdma_cm", "plain verbs")
}

func TestFieldBonds(t *testing.T) {
	h := bondedHost(t, false)
	auditHost(t, snapshotOf(t, h, nil)).says("bond/offload", rules.Warn, "not offloaded", "mlx5_1 in bond0")
	h.Devices[1].Unload()
	auditHost(t, snapshotOf(t, h, nil)).is(rules.Ready).says("bond/offload", rules.Pass).
		says("bond/symmetry", rules.Pass, "2 x 100G", "one queue pair is limited to 100G")
}

func TestFieldOddDevicesSpoilNoOther(t *testing.T) {
	h, d := oneAdapter(t)
	h.Break(d.Port + "/counters/VL15_dropped")
	for _, file := range []string{"node_type=4: RNIC", "ports/1/link_layer=Ethernet", "ports/1/state=4: ACTIVE", "ports/1/counters/port_rcv_data=N/A (no PMA)"} {
		name, text, _ := strings.Cut(file, "=")
		h.Write("class/infiniband/i40iw0/"+name, text)
	}
	audit := auditHost(t, snapshotOf(t, h, func() { d.Carry(1000) })).is(rules.Ready)
	factsOf(t, audit.model).demand(t, "devices=2\nens1np0: growth rx_rdma_packets=1000\ni40iw0/1: protocol=iwarp; rx_rdma_bytes=?")
	if notes := audit.model.Notes; len(notes) != 1 || !strings.Contains(notes[0].File, "i40iw0") {
		t.Errorf("notes: %+v", notes)
	}
	h.Mkdir("class/infiniband/empty0")
	auditHost(t, snapshotOf(t, h, nil)).is(rules.Incomplete).says("link/state", rules.Pass, "ens1np0").says("link/state", rules.Unknown, "empty0")
}

func TestFieldManagementFunctionIsLeftAlone(t *testing.T) {
	h := hosttest.New(t, 2)
	text := snapshotOf(t, h, nil, "mlx5_1")
	audit := auditHost(t, text).is(rules.Ready)
	if notes := audit.model.Notes; strings.Contains(text, "mlx5_1/") || len(notes) != 1 || notes[0].Kind != fabric.NoteSkipped {
		t.Errorf("the device was read, or is not named: %+v", notes)
	}
}

func TestFieldMlx5TrafficComesFromThePortCounters(t *testing.T) {
	h, d := oneAdapter(t)
	h.Edit(d.Netdev, func(nic *hosttest.NIC) { nic.Statistics = nil })
	factsOf(t, readHostText(t, snapshotOf(t, h, func() { d.Count("port_xmit_data", 1000) }))).demand(t, "ens1np0: growth tx_rdma_bytes=4000")
}

func TestFieldLifetimeTotalsBlameNothing(t *testing.T) {
	const reading = "$ date +%%s\n%d\n$ rdma statistic show\nlink mlx5_0/1 out_of_sequence %d packet_seq_err 930000 implied_nak_seq_err 0 " +
		"local_ack_timeout_err 91000 np_ecn_marked_roce_packets %d\n$ ethtool -S eth0\nrx_vport_rdma_unicast_packets: %d\ntx_vport_rdma_unicast_packets: 0\n"
	once := "$ rdma link\nlink mlx5_0/1 state ACTIVE netdev eth0\n" + fmt.Sprintf(reading, 1790000000, 6100000, 11300000, 0)
	auditHost(t, once).is(rules.Incomplete).says("traffic/loss", rules.Unknown, "totals since load", "twice")
	auditHost(t, once+fmt.Sprintf(reading, 1790000010, 6100900, 11305000, 1000000)).is(rules.NotReady).says("traffic/loss", rules.Fail, "out_of_sequence")
}

func TestFieldAdvertisedPFCWasNotAdopted(t *testing.T) {
	auditHost(t, `$ rdma link
link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0
$ dcb pfc show dev eth0
prio-pfc 0:off 1:off 2:off 3:off 4:off 5:off 6:off 7:off
$ lldpctl
Interface:    eth0, via: LLDP, RID: 1, Time: 0 day, 01:00:00
  Chassis:
    SysName:      leaf1
    MgmtIP:       192.0.2.1
    MgmtIP:       2001:db8::1
  Port:
    PortID:       ifname swp1
  Unknown TLVs:
    TLV:          OUI: 00,80,C2, SubType: 11, Len: 2 08,08
`).is(rules.NotReady).says("fabric/pfc", rules.Fail, "PFC 3 on leaf1")
}
