package cliconfig_test

import (
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

const trustsPCP = "extends: lossless\ntrust: pcp\ncnp: {dscp: 48, priority: 7}"

func hasPFCOn3(p *fabric.Port) bool { return p.QoS.PFC.Value() == fabric.Priorities(3) }

func TestNXOSGuide(t *testing.T) {
	a := read(t, st.Sample(t, "nxos/amd-guide-n9364e-dcqcn.excerpt.cfg"))
	if got := a.portNames(); got != "Ethernet1/1/1 Ethernet1/1/2" {
		t.Errorf("got ports %s", got)
	}
	st.WantPorts(t, a.device(), 2, func(p *fabric.Port) bool {
		return hasPFCOn3(p) && p.MTU.Value() == 9216 && p.QoS.Watchdog.Value().Enabled
	})
	a.wantPriorities("Ethernet1/1/2", map[fabric.DSCP]fabric.Priority{26: 3, 48: 7, 24: 0, 63: 0})
	st.WantCurve(t, a.port("Ethernet1/1/2").QoS.ClassAt(3), 950*1024, 3000*1024, 0.07)
	a.wantAlarms("warn qos/cnp-map")
	a.under("extends: lossless\ncnp: {dscp: 48, priority: 7}").wantHealthy()
}

func TestNXOSAzureLocal(t *testing.T) {
	a := read(t, st.Sample(t, "nxos/azurelocal-93180yc-fx3-hyperconverged.cfg"))
	st.WantPorts(t, a.device(), 21, hasPFCOn3)
	port := a.port("Ethernet1/16")
	st.Want(t, port.QoS.Trust, fabric.TrustPCP)
	st.Want(t, port.QoS.PCP.Class(3), 3)
	st.Want(t, port.QoS.PCP.Class(7), 7)
	st.Want(t, port.MTU, 9216)
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{})
	st.WantCurve(t, port.QoS.ClassAt(3), 300*1024, 300*1024, 1)
	a.want("qos/trust", "Ethernet1/1", rules.Fail)
	a.wantNoNotes()

	a = a.under(trustsPCP)
	a.want("qos/dscp-map", "Ethernet1/1", rules.Pass)
	a.want("qos/dscp-map", "Ethernet1/41", rules.Pass) // by port-channel50
	a.want("qos/dscp-map", "Ethernet1/49", rules.Fail) // port-channel101 has no policy
	a.want("net/mtu", "Ethernet1/49", rules.Pass)
}

func TestNXOSNexus3132(t *testing.T) {
	a := read(t, st.Sample(t, "nxos/msft-sdn-nexus3132-tor1.cfg")).under(trustsPCP)
	st.WantPorts(t, a.device(), 32, hasPFCOn3)
	st.WantPorts(t, a.device(), 4, func(p *fabric.Port) bool { return p.MTU.Value() == 9100 })
	qos := a.port("Ethernet1/3/1").QoS
	class := qos.ClassAt(3)
	st.Want(t, qos.PCP.Class(3), 3)
	st.Want(t, class.Buffer.Size, 101920)
	st.Want(t, class.Buffer.PauseAt, 46800)
	st.Want(t, class.Buffer.ResumeAt, 34320)
	st.Want(t, class.Buffer.Headroom, 55120)
	st.Want(t, class.MTU, 2240)
	st.Want(t, qos.Class(0).MTU, 9216)
	st.Want(t, a.device().Version, "6.0(2)U6(1)")
	a.wantAlarms("fail ecn/enabled", "fail net/mtu", "warn pfc/watchdog", "warn qos/cnp-map", "warn qos/cnp-queue", "warn qos/policy")
	a.wantNoNotes()
}

func TestNXOSHealthyLeaf(t *testing.T) {
	a := read(t, fixture(t, "nxos.cfg"))
	a.wantHealthy()
	a.wantNoSecret()
	a.want("qos/dscp-map", "Ethernet1/2", rules.Pass)
	st.WantUnknown(t, a.port("Ethernet1/3").Enabled, fabric.Absent)
	st.Want(t, a.port("Ethernet1/3").MTU, 1500)
}

const (
	nxosPort    = "interface Ethernet1/1\n  "
	nxosEgress  = "policy-map type queuing EGRESS\n  class type queuing c-out-8q-q3\n    "
	nxosNoDrop  = "policy-map type network-qos NETWORK\n  class type network-qos c-8q-nq3\n    "
	nxosIngress = nxosPort + "service-policy type queuing input IN\npolicy-map type queuing IN\n  class type queuing c-in-q3\n    "
)

func TestNXOSChanges(t *testing.T) {
	const classMap = "class-map type qos match-any ROCE\n  "
	testChanges(t, "nxos.cfg", "Ethernet1/1", []change{
		{"default MTU", nxosPort + "no mtu", "net/mtu", rules.Fail},
		{"class MTU", nxosNoDrop + "mtu 2240", "net/mtu", rules.Fail},
		{"inherited", "port-profile type ethernet HOST\n  mtu 9216\n" + nxosPort + "no mtu\n  inherit port-profile HOST", "net/mtu", rules.Pass},
		{"one DSCP removed", classMap + "no match dscp 26", "qos/dscp-map", rules.Fail},
		{"the other removed", classMap + "no match dscp 24", "qos/dscp-map", rules.Pass},
		{"class removed", "policy-map type qos CLASSIFY\n  no class ROCE", "qos/dscp-map", rules.Fail},
		{"class-default stays last", "policy-map type qos CLASSIFY\n no class ROCE\n class class-default\n  set qos-group 0\n class ROCE\n  set qos-group 3", "qos/dscp-map", rules.Pass},
		{"both markings needed", "class-map type qos match-all CNP\n  match cos 6", "qos/cnp-map", rules.Unknown},
		{"policy detached", nxosPort + "no service-policy type qos input CLASSIFY", "qos/dscp-map", rules.Fail},
		{"policy on the VLAN", nxosPort + "no service-policy type qos input CLASSIFY\nvlan configuration 7\n  service-policy type qos input CLASSIFY", "qos/dscp-map", rules.Unknown},
		{"undefined class", "no class-map type qos match-any ROCE", "qos/policy", rules.Fail},
		{"group 3 pauses CoS 4", nxosNoDrop + "pause pfc-cos 4", "qos/dscp-map", rules.Fail},
		{"no no-drop class", nxosNoDrop + "no pause pfc-cos 3", "pfc/priorities", rules.Fail},
		{"built-in policy", "system qos\n  service-policy type network-qos default-8q-nq-policy", "pfc/priorities", rules.Fail},
		{"PFC off", nxosPort + "priority-flow-control mode off", "pfc/priorities", rules.Fail},
		{"PFC overridden", "priority-flow-control override-interface mode off", "pfc/priorities", rules.Fail},
		{"the port's own queuing", nxosPort + "service-policy type queuing output default-8q-out-policy", "ecn/enabled", rules.Fail},
		{"AFD marks", nxosEgress + "no random-detect\n    afd queue-desired 600 kbytes ecn", "ecn/enabled", rules.Pass},
		{"watchdog off globally", "interface Ethernet1/3\n\npriority-flow-control watch-dog-interval off", "pfc/watchdog", rules.Warn},
		{"watchdog off on another port", "interface Ethernet1/3\npriority-flow-control watch-dog-interval off", "pfc/watchdog", rules.Pass},
		{"resume above pause", nxosIngress + "pause buffer-size 200000 pause-threshold 50000 resume-threshold 60000", "pfc/xon", rules.Fail},
		{"not understood match", classMap + "match colour SECRET", "qos/dscp-map", rules.Unknown},
		{"not understood pause", nxosNoDrop + "pause pfc-cos eight", "pfc/priorities", rules.Unknown},
		{"not understood, misspelt", nxosPort + "priority-flow-contrl mode off", "pfc/priorities", rules.Unknown},
	})
}

func TestNXOSNeighbours(t *testing.T) {
	read(t, text(`leaf1# show lldp neighbors
Capability codes:
  (R) Router, (B) Bridge, (T) Telephone, (C) DOCSIS Cable Device
Device ID            Local Intf      Hold-time  Capability  Port ID
oob                  mgmt0           120        B           Gi1/0/1
node1.rack7.example.net
                     Eth1/1          120        S           0c42.a100.0001
twenty-letters-spineEth1/2          120        BR          Ethernet1/9
0c42.a100.0003       Eth1/3/1        120                    0c42.a100.0003
Total entries displayed: 4
leaf1# show lldp neighbors interface e1/4 detail
Chassis id: 0c42.a100.0004
Port id: ens1
Local Port id: Eth1/4
Port Description: null
System Name: node4
`)).wantNeighbours("Ethernet1/1=node1.rack7.example.net/0c:42:a1:00:00:01", "Ethernet1/2=twenty-letters-spine/Ethernet1/9",
		"Ethernet1/3/1=/0c:42:a1:00:00:03", "Ethernet1/4=node4/ens1")
}
