package cliconfig_test

import (
	"fmt"
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/rules"
)

// Each test is a fault that operators have published, written in these systems' terms.

// Guo et al., SIGCOMM 2016, section 6.2: one switch model had a smaller alpha.
func TestReportSmallerAlpha(t *testing.T) {
	for name, setting := range map[string]string{
		"nxos.cfg":   nxosIngress + "queue-limit dynamic %d",
		"junos.conf": "set class-of-service shared-buffer ingress buffer-partition lossless dynamic-threshold %d",
	} {
		var files []st.File
		for i, alpha := range []int{3, 3, 1} {
			file := appended(fixture(t, name), fmt.Sprintf(setting, alpha)).Replace(t, "leaf1", fmt.Sprint("tor", i))
			file.Path = fmt.Sprint(i, name)
			files = append(files, file)
		}
		read(t, files[:2]...).wantAlarms()
		read(t, files...).wantAlarms("warn fabric/outlier")
	}
}

// Azure Local's troubleshooting guide: PFC was left to DCBX, and stayed off.
func TestReportPFCLeftToNegotiation(t *testing.T) {
	const state = "leaf1# show interface priority-flow-control\nPort               Mode Oper(VL bmap)  RxPPP      TxPPP\n"
	for _, line := range []string{"priority-flow-control mode auto", "no priority-flow-control mode on"} {
		config := appended(fixture(t, "nxos.cfg"), nxosPort+line)
		a := read(t, config)
		a.want("qos/dcbx", "Ethernet1/1", rules.Warn)
		a.wantVerdict(rules.Incomplete)
		read(t, config, text(state+"Ethernet1/1        Auto Off           0          0\n")).want("pfc/priorities", "Ethernet1/1", rules.Fail)
		read(t, config, text(state+"Ethernet1/1        Auto On  (8)       0          0\n")).want("pfc/priorities", "Ethernet1/1", rules.Pass)
	}
}

// Gangidi et al., SIGCOMM 2024, section 6.4.2: the lossless class dropped before it paused.
func TestReportTailDropBelowPause(t *testing.T) {
	const pause = nxosIngress + "pause buffer-size 600000 pause-threshold 400000 resume-threshold 300000\n" + nxosEgress
	testChanges(t, "nxos.cfg", "Ethernet1/1", []change{
		{"low limit", pause + "queue-limit 500 kbytes", "ecn/before-pause", rules.Fail},
		{"high limit", pause + "queue-limit 5 mbytes", "ecn/before-pause", rules.Pass},
	})
}

// Guo et al., section 4.2: ARP entries outlived MAC entries, and flooding closed a ring.
func TestReportFlooding(t *testing.T) {
	const vlan = "interface Vlan7\n   ip address 10.7.0.1/24\n"
	for name, timers := range map[string]struct{ safe, flooding string }{
		"eos.cfg":    {vlan + "   arp aging timeout 240", vlan + "mac address-table aging-time 300"},
		"nxos.cfg":   {vlan + "   ip arp timeout 1200", vlan + "   ip arp timeout 14400"},
		"junos.conf": {"set interfaces irb unit 7\nset system arp aging-timer 4", "set interfaces irb unit 7\nset system arp aging-timer 240"},
	} {
		read(t, appended(fixture(t, name), timers.safe)).wantHealthy()
		read(t, appended(fixture(t, name), timers.flooding)).wantAlarms("warn qos/policy")
	}
}

// sonic-mgmt issue 20422: too little headroom for the speed.
func TestReportHeadroomTooSmall(t *testing.T) {
	testChanges(t, "nxos.cfg", "Ethernet1/1", []change{
		{"2000 bytes", nxosIngress + "pause buffer-size 402000 pause-threshold 400000 resume-threshold 300000", "pfc/headroom", rules.Fail},
	})
}

// sonic-mgmt issue 4223: one member of a port-channel was not lossless.
func TestReportLossyMember(t *testing.T) {
	for name, member := range map[string]struct{ port, lines string }{
		"nxos.cfg": {"Ethernet1/3", "interface Ethernet1/3\n  priority-flow-control mode off\n  channel-group 10 mode active"},
		"os10.cfg": {"ethernet1/1/3", "interface port-channel1\n service-policy output type queuing EGRESS\ninterface ethernet1/1/3\n channel-group 1 mode active"},
	} {
		read(t, appended(fixture(t, name), member.lines)).want("pfc/priorities", member.port, rules.Fail)
	}
}

// sonic-buildimage issues 27606 and 21891: WRED dropped in place of marking; there was no curve at all.
func TestReportNoMarking(t *testing.T) {
	for name, lines := range map[string]string{
		"eos.cfg": "qos profile ROCE\n tx-queue 3\n  no random-detect ecn\n" +
			"  random-detect drop minimum-threshold 1 kbytes maximum-threshold 9 kbytes drop-probability 100",
		"nxos.cfg":      nxosEgress + "random-detect minimum-threshold 150 kbytes maximum-threshold 300 kbytes drop-probability 7 weight 0",
		"junos.conf":    "delete class-of-service schedulers marking explicit-congestion-notification",
		"os10.cfg":      "wred MARK\n no random-detect ecn",
		"sonic-cli.cfg": "qos wred-policy MARK\n ecn none",
	} {
		read(t, appended(fixture(t, name), lines)).wantAlarms("fail ecn/enabled")
	}
}
