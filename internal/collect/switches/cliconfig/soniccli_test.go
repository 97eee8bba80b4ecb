package cliconfig_test

import (
	"testing"
	"time"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func TestEnterpriseSONiCGuide(t *testing.T) {
	a := read(t, st.Sample(t, "sonic/config/amd-guide-z9664f-enterprise-cli.excerpt.txt"))
	port := a.port("Eth1/1")
	st.Want(t, port.QoS.PFC, fabric.Priorities(3, 4))
	a.wantPriorities("Eth1/1", map[fabric.DSCP]fabric.Priority{24: 3, 26: 3, 4: 4, 48: 6, 25: 0})
	st.WantCurve(t, port.QoS.ClassAt(3), 2048*1024, 12480*1024, 0.15)
	st.Want(t, port.MTU, 9216)
	st.Want(t, port.Speed, 400*fabric.Gbps)
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{Enabled: true, Action: "drop", Detect: 200 * time.Millisecond, Restore: 400 * time.Millisecond})
	a.wantAlarms("warn pfc/priorities") // on priority 4 too
	a.wantVerdict(rules.Ready)
	a.wantNoNotes()
}

func TestEnterpriseSONiCHealthyLeaf(t *testing.T) {
	a := read(t, fixture(t, "sonic-cli.cfg"))
	a.wantHealthy()
	st.Want(t, a.port("Ethernet0").QoS.Class(3).Scheduler, fabric.Scheduler{Discipline: fabric.Weighted, Share: 0.75})
}

func TestEnterpriseSONiCChanges(t *testing.T) {
	const port = "interface Ethernet0\n "
	testChanges(t, "sonic-cli.cfg", "Ethernet0", []change{
		{"unmapped", "qos map dscp-tc ROCE\n no dscp 26", "qos/dscp-map", rules.Fail},
		{"PFC off", port + "no priority-flow-control priority 3", "pfc/priorities", rules.Fail},
		{"no curve", port + "no queue 3 wred-policy", "ecn/enabled", rules.Fail},
		{"no watchdog", port + "priority-flow-control watchdog off", "pfc/watchdog", rules.Warn},
		{"generated", "roce enable\ndefault interface Ethernet0", "pfc/priorities", rules.Unknown},
		{"not understood", "qos wred-policy MARK\n ecn SECRET", "ecn/enabled", rules.Unknown},
	})
}
