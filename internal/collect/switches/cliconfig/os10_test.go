package cliconfig_test

import (
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func TestOS10PoliciesOnceAttached(t *testing.T) {
	file := st.Sample(t, "os10/azurelocal-s5248f-qos.cfg")
	read(t, file).wantDefect(fabric.Unattached, "policy-map type network-qos AZLOCAL_PFC")
	a := read(t, appended(file, `interface ethernet1/1/1
 mtu 9216
 priority-flow-control mode on
 service-policy input type network-qos AZLOCAL_PFC
 service-policy output type queuing AZLOCAL_ETS
 qos-map traffic-class AZLOCAL_QOS_MAP`)).under(trustsPCP)
	qos := a.port("ethernet1/1/1").QoS
	st.Want(t, qos.PCP.Class(3), 3)
	st.Want(t, qos.Class(3).Queue, 3)
	st.Want(t, qos.PFC, fabric.Priorities(3))
	st.WantCurve(t, qos.ClassAt(3), 150*1024, 1500*1024, 1)
	for id, share := range map[fabric.ClassID]fabric.Fraction{0: 0.48, 3: 0.5, 7: 0.02} {
		st.Want(t, qos.Class(id).Scheduler, fabric.Scheduler{Discipline: fabric.Weighted, Share: share})
	}
	a.wantAlarms("warn qos/cnp-queue")
	a.wantNoNotes()
}

func TestOS10BrokenAsPublished(t *testing.T) {
	a := read(t, st.Sample(t, "os10/azurelocal-s5248f-hyperconverged.cfg")).under(trustsPCP)
	st.WantPorts(t, a.device(), 56, func(p *fabric.Port) bool { return p.MTU.Value() == 9184 && p.QoS.PFC.Known() && p.QoS.PFC.Value() == 0 })
	st.WantPorts(t, a.device(), 18+4, func(p *fabric.Port) bool { return p.QoS.Configured })
	a.wantDefect(fabric.Undefined, "policy-map type network-qos AZLOCAL-QOS-MAP")
	a.wantDefect(fabric.Unattached, "policy-map type network-qos AZLOCAL_PFC")
	a.wantDefect(fabric.Unattached, "policy-map type queuing AZLOCAL_ETS")
	a.want("qos/policy", "ethernet1/1/18", rules.Fail)
	a.want("pfc/priorities", "ethernet1/1/18", rules.Fail)
	a.want("pfc/priorities", "ethernet1/1/49", rules.Fail)
	a.wantNoNotes()
}

func TestOS10HealthyLeaf(t *testing.T) {
	a := read(t, fixture(t, "os10.cfg"))
	a.wantHealthy()
	a.wantNoSecret()
	if got := a.portNames(); got != "ethernet1/1/1 ethernet1/1/2:1 ethernet1/1/2:2" {
		t.Errorf("got ports %s", got)
	}
}

func TestOS10Changes(t *testing.T) {
	const port = "interface ethernet1/1/1\n "
	testChanges(t, "os10.cfg", "ethernet1/1/1", []change{
		{"the header counts", port + "mtu 4200", "net/mtu", rules.Fail},
		{"no default", "no default mtu", "net/mtu", rules.Unknown},
		{"moved", "trust dscp-map ROCE\n qos-group 4 dscp 26", "qos/dscp-map", rules.Fail},
		{"unmapped", "trust dscp-map ROCE\n no qos-group 3 dscp 26", "qos/dscp-map", rules.Fail},
		{"the default map", "trust dscp-map ROCE\n qos-group 4 dscp 26\n" + port + "trust-map dscp default", "qos/dscp-map", rules.Pass},
		{"no trust", "system qos\n no trust-map dscp", "qos/trust", rules.Fail},
		{"PFC off", port + "no priority-flow-control", "pfc/priorities", rules.Fail},
		{"no pause", "policy-map type network-qos PFC\n class LOSSLESS\n  no pause", "pfc/priorities", rules.Fail},
		{"another queue", "qos-map traffic-class Q\n queue 2 qos-group 3\n!\n" + port + "qos-map traffic-class Q", "ecn/enabled", rules.Fail},
		{"undefined curve", "no wred MARK", "qos/policy", rules.Fail},
		{"link pause", port + "flowcontrol receive on", "pfc/global-pause", rules.Fail},
		{"not understood trust", "policy-map type qos T\n class class-trust\n  trust dscp\n" + port + "service-policy input type qos T", "qos/dscp-map", rules.Unknown},
		{"not understood", port + "trust dscp SECRET", "qos/dscp-map", rules.Unknown},
	})
}

func TestOS10Neighbours(t *testing.T) {
	read(t, text(`leaf1# show lldp neighbors
Loc PortID          Rem Host Name        Rem Port Id                   Rem Chassis Id
--------------------------------------------------------------------------------------
ethernet1/1/1       node1                0c:42:a1:00:00:01             0c:42:a1:00:00:01
ethernet1/1/2:1     Not Advertised       0c:42:a1:00:00:02             0c:42:a1:00:00:02
ethernet1/1/3       spine1               Ethernet 5                    00:00:5e:00:53:01
mgmt1/1/1           oob                  Gi1/0/1                       00:00:5e:00:53:02
`)).wantNeighbours("ethernet1/1/1=node1/0c:42:a1:00:00:01", "ethernet1/1/2:1=/0c:42:a1:00:00:02", "ethernet1/1/3=spine1/Ethernet 5")
}
