package cliconfig_test

import (
	"testing"
	"time"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func TestEOSGuide(t *testing.T) {
	a := read(t, st.Sample(t, "eos/amd-guide-7388-dcqcn.excerpt.cfg"))
	st.WantPorts(t, a.device(), 2, func(p *fabric.Port) bool { return p.Speed.Value() == 200*fabric.Gbps && p.MTU.Value() == 9214 })
	qos := a.port("Ethernet2/5/1").QoS
	st.Want(t, qos.Trust, fabric.TrustDSCP)
	st.Want(t, qos.PFC, fabric.Priorities(3))
	st.Want(t, qos.Watchdog, fabric.Watchdog{})
	st.Want(t, qos.ClassAt(3).ECN.Min, fabric.Threshold{Amount: 2000, Unit: fabric.InSegments})
	st.Want(t, qos.ClassAt(3).ECN.Max, fabric.Threshold{Amount: 10000, Unit: fabric.InSegments})
	st.Want(t, qos.ClassAt(3).ECN.Pmax, 0.2)
	a.wantPriorities("Ethernet2/5/1", map[fabric.DSCP]fabric.Priority{26: 3, 48: 6, 0: 1, 8: 0})
	a.wantDefect(fabric.Misapplied, "qos map traffic-class 7 to dscp 48")
	a.wantAlarms("warn pfc/watchdog", "warn qos/policy")
	a.wantNoNotes()
	a.under("extends: lossless\ncnp: {dscp: 48, priority: 7}").want("qos/cnp-map", "Ethernet2/5/1", rules.Warn)
}

func TestEOSQoSSyntaxSample(t *testing.T) {
	a := read(t, st.Sample(t, "eos/avd-qos.cfg"))
	st.WantPorts(t, a.device(), 5, func(p *fabric.Port) bool { return p.QoS.PFC.Known() && p.QoS.PFC.Value() == 0 })
	port := a.port("Ethernet1")
	st.Want(t, port.MTU, 1500)
	st.WantCurve(t, port.QoS.ClassAt(2), 320*1024, 320*1024, 0.9)
	st.Want(t, port.QoS.ClassAt(4).ECN.Min, fabric.Threshold{Amount: 320, Unit: fabric.InSegments})
	st.Want(t, port.QoS.Class(6).Queue, 2)
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{Enabled: true, Detect: 50 * time.Millisecond, Restore: 1220 * time.Millisecond, Action: "no-drop"})
	a.wantPriorities("Ethernet1", map[fabric.DSCP]fabric.Priority{26: 4, 24: 1, 46: 5})
	a.want("qos/dscp-map", "Ethernet1", rules.Unknown) // its policy classifies by address first
	a.want("pfc/priorities", "Ethernet1", rules.Fail)
	a.wantDefect(fabric.Unattached, "qos profile test_with_pfc")
	a.wantNoNotes()
}

func TestEOSInterfaceSyntaxSample(t *testing.T) {
	a := read(t, st.Sample(t, "eos/avd-ethernet-interfaces.cfg"))
	for name, want := range map[string]fabric.PrioritySet{"Ethernet1": 0, "Ethernet2": fabric.Priorities(5), "Ethernet3": 0, "Ethernet4": 0} {
		st.Want(t, a.port(name).QoS.PFC, want)
	}
	st.Want(t, a.port("Ethernet1").MTU, 1500)
	st.Want(t, a.port("Ethernet4").MTU, 9100)
	st.WantPorts(t, a.device(), 0, func(p *fabric.Port) bool { return p.QoS.ClassAt(3).ECN.Enabled.Value() || p.Name == "Ethernet8.101" })
	a.wantDefect(fabric.Undefined, "qos profile QoS")
	a.wantNoNotes()
}

func TestEOSHealthyLeaf(t *testing.T) {
	file := fixture(t, "eos.cfg")
	a := read(t, file)
	a.wantHealthy()
	a.wantNoSecret()
	st.Want(t, a.device().Version, "4.32.2F")
	st.WantCurve(t, a.port("Ethernet1/1").QoS.ClassAt(3), 256<<10, 1<<20, 0.2)
	if got := a.port("Ethernet1/1").MTU.Source().Line; got != file.LineOf("mtu 9214") {
		t.Errorf("the MTU is from line %d", got)
	}
	member := a.port("Ethernet2/1")
	st.Want(t, member.MTU, 9000)
	st.Want(t, member.QoS.PFC, fabric.Priorities(3))
	if idle := a.port("Ethernet3/1"); member.Aggregate != "Port-Channel10" || idle.Enabled.Known() || idle.QoS.Configured {
		t.Errorf("got %+v and %+v", member, idle)
	}
}

func TestEOSChanges(t *testing.T) {
	const port, queue = "interface Ethernet1/1\n   ", "qos profile ROCE\n   uc-tx-queue 3\n      "
	const policy = "class-map type qos match-any C\n match ip access-group A\npolicy-map type quality-of-service P\n class C\n  set traffic-class 5\n" +
		port + "service-policy type qos input P\nip access-list A\n 10 permit "
	testChanges(t, "eos.cfg", "Ethernet1/1", []change{
		{"routed default MTU", port + "no mtu", "net/mtu", rules.Fail},
		{"switched ports ignore it", port + "no mtu\n   switchport", "net/mtu", rules.Pass},
		{"interface defaults", port + "no mtu\ninterface defaults\n   mtu 9000", "net/mtu", rules.Pass},
		{"frame limit", port + "l2 mtu 2000", "net/mtu", rules.Fail},
		{"a switched port trusts CoS", "qos profile ROCE\n   default qos trust\n" + port + "switchport", "qos/trust", rules.Fail},
		{"the port overrides its profile", port + "priority-flow-control priority 3 drop", "pfc/priorities", rules.Fail},
		{"PFC off", port + "no priority-flow-control", "pfc/priorities", rules.Fail},
		{"PFC off everywhere", "priority-flow-control all off", "pfc/priorities", rules.Fail},
		{"and on again", "priority-flow-control all off\nno priority-flow-control all off", "pfc/priorities", rules.Pass},
		{"remapped", "qos map dscp 24 26 to traffic-class 4", "qos/dscp-map", rules.Fail},
		{"and restored", "qos map dscp 26 to traffic-class 4\nno qos map dscp 26", "qos/dscp-map", rules.Pass},
		{"another queue", "qos map traffic-class 3 to tx-queue 2", "ecn/enabled", rules.Fail},
		{"no ECN", queue + "no random-detect ecn\n      random-detect ecn count", "ecn/enabled", rules.Fail},
		{"CNPs below a weighted queue", port + "tx-queue 7\n      no priority", "qos/cnp-queue", rules.Warn},
		{"no watchdog", port + "no priority-flow-control pause watchdog", "pfc/watchdog", rules.Warn},
		{"link pause", port + "flowcontrol send on", "pfc/global-pause", rules.Fail},
		{"undefined profile", port + "service-profile ROCEE", "qos/policy", rules.Fail},
		{"policy by port", policy + "udp any any eq 4791", "qos/dscp-map", rules.Fail},
		{"policy for other traffic", policy + "tcp any any", "qos/dscp-map", rules.Pass},
		{"policy by address", policy + "ip 10.0.0.0/8 any dscp af31", "qos/dscp-map", rules.Unknown},
		{"not understood threshold", queue + "random-detect ecn minimum-threshold SECRET", "ecn/enabled", rules.Unknown},
		{"not understood on another queue", port + "tx-queue 1\n      random-detect ecn soon", "ecn/enabled", rules.Pass},
		{"not understood priority", port + "priority-flow-control priority 9 no-drop", "pfc/priorities", rules.Unknown},
		{"not understood map", "qos map dscp 64 to traffic-class 3", "qos/dscp-map", rules.Unknown},
		{"not understood, then put right", port + "mtu jumbo\n   mtu 9000", "net/mtu", rules.Pass},
	})
}

func TestEOSTrustOfAPortChannelMember(t *testing.T) {
	const onMember, channel = "interface Ethernet2/1\n   service-profile ROCE\n", "interface Port-Channel10\n   no service-profile\n   "
	testChanges(t, "eos.cfg", "Ethernet2/1", []change{
		{"on neither", channel + "switchport\n   priority-flow-control on", "qos/trust", rules.Fail},
		{"only on the member", onMember + channel + "switchport", "qos/trust", rules.Unknown},
		{"on both", onMember + channel + "switchport\n   qos trust dscp", "qos/trust", rules.Pass},
		{"the port-channel's default agrees", onMember + channel + "no switchport", "qos/trust", rules.Pass},
		{"the port-channel says otherwise", onMember + channel + "qos trust cos", "qos/trust", rules.Fail},
	})
}

func TestEOSNeighbours(t *testing.T) {
	read(t, text(`leaf1#show lldp neighbors
Last table change time   : 0:01:02 ago

Port          Neighbor Device ID       Neighbor Port ID    TTL
---------- ------------------------ ---------------------- ---
Et1/1         node1.example.net        0c42.a100.0001      120
Et2/1         spine1                   Ethernet 5          120
Et3/1                                  0c42.a100.0003      120
Ma1           oob                      Gi1/0/1             120
leaf1#show lldp neighbors ethernet 4/1 detail
Interface Ethernet4/1 detected 1 LLDP neighbors:

  Neighbor 0c42.a100.0004/"ens1", age 3 seconds
  - Chassis ID type: MAC address (4)
    Chassis ID     : 0c42.a100.0004
  - Port ID type: Interface name (5)
    Port ID     : "ens1"
  - System Name: "node4"
`)).wantNeighbours("Ethernet1/1=node1.example.net/0c:42:a1:00:00:01", "Ethernet2/1=spine1/Ethernet 5",
		"Ethernet3/1=/0c:42:a1:00:00:03", "Ethernet4/1=node4/ens1")
}
