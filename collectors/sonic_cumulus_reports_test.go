package collectors_test

import (
	"fmt"
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/rules"
)

// Each test here rebuilds a published fault from SONiC or Cumulus files.

// Guo et al., "RDMA over Commodity Ethernet at Scale", section 6.2.
func TestANewSwitchWithASmallerAlpha(t *testing.T) {
	var sonic, cumulus []st.File
	for i, exponent := range []int{4, 4, 6, 4} {
		name := fmt.Sprint("tor", i)
		sonic = append(sonic, sonicLeaf(t).Replace(t, "leaf1", name, `"mode": "static"`, `"mode": "dynamic"`,
			`"static_th": "500000"`, fmt.Sprintf(`"dynamic_th": "-%d"`, exponent)))
		cumulus = append(cumulus, cumulusLeaf(t,
			fmt.Sprint("nv set qos advance-buffer-config default-global ingress-lossless-buffer shared-alpha alpha_1_", 1<<exponent),
		).Replace(t, "leaf1", name))
	}
	auditSwitchFiles(t, "lossless", sonic...).wantAlarms("warn fabric/outlier").wantOn(rules.Warn, "fabric/outlier", "tor2 Ethernet0")
	auditSwitchFiles(t, "lossless", cumulus...).wantAlarms("warn fabric/outlier").wantOn(rules.Warn, "fabric/outlier", "tor2 swp1")
}

// Azure Local's guide to LLDP, DCBX and PFC. SONiC forces PFC, so a second
// agent on the host cannot turn it off at the switch.
func TestTwoLLDPAgentsDoNotAlarmWherePFCIsForced(t *testing.T) {
	auditSwitchFiles(t, "lossless", sonicLeaf(t), st.Sample(t, "sonic/show/lldp-table-two-neighbours.txt")).
		wantAlarms().wantCount(rules.Pass, "qos/dcbx", 4)
}

// Gangidi et al., "RDMA over Ethernet for Distributed AI Training at Meta Scale", section 6.4.2.
func TestADropLimitBelowThePausePoint(t *testing.T) {
	limited := sonicLeaf(t).Replace(t,
		` "BUFFER_PG": {`, ` "BUFFER_QUEUE": {"Ethernet4|3": {"profile": "small"}}, "BUFFER_PG": {`,
		` "BUFFER_PROFILE": {`, ` "BUFFER_PROFILE": {"small": {"pool": "egress", "size": "0", "static_th": "450000"},`,
		` "BUFFER_POOL": {`, ` "BUFFER_POOL": {"egress": {"mode": "static", "type": "egress", "size": "64000000"},`)
	auditSwitchFiles(t, "lossless", limited).wantAlarms("fail ecn/before-pause").wantOn(rules.Fail, "ecn/before-pause", "leaf1 Ethernet4")
}

// Guo et al., section 4.2.
func TestARPThatOutlivesMACAgeing(t *testing.T) {
	const bridge = "nv set bridge domain br_default "
	auditSwitchFiles(t, "lossless", cumulusLeaf(t, bridge+"vlan 10")).wantAlarms()
	auditSwitchFiles(t, "lossless", cumulusLeaf(t, bridge+"ageing 300")).wantAlarms("warn qos/policy")
	auditSwitchFiles(t, "lossless", cumulusLeaf(t, bridge+"vlan 10", "nv set system global arp base-reachable-time 14400")).wantAlarms("warn qos/policy")
	auditSwitchFiles(t, "ecn-only", cumulusLeaf(t, bridge+"ageing 300", "nv set qos roce mode lossy")).wantAlarms()
}

// sonic-mgmt issue 20422.
func TestHeadroomTooSmallAt400GAnd50Metres(t *testing.T) {
	faster := sonicLeaf(t).Replace(t, `"Ethernet8": {"speed": "100000"`, `"Ethernet8": {"speed": "400000"`, `"Ethernet8": "5m"`, `"Ethernet8": "50m"`)
	auditSwitchFiles(t, "lossless", faster).wantAlarms()
	auditSwitchFiles(t, "lossless", faster.Replace(t, "160000", "60000", "164608", "64608")).
		wantAlarms("warn pfc/headroom").wantOn(rules.Warn, "pfc/headroom", "leaf1 Ethernet8")
}

// sonic-mgmt issue 4223.
func TestAMemberWithCableLengthZero(t *testing.T) {
	config := sonicLeaf(t).Replace(t, `"Ethernet4": "5m"`, `"Ethernet4": "0m"`, `  "Ethernet4|3": {"profile": "roce"},`, "",
		` "PORT": {`, ` "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet0": {}, "PortChannel1|Ethernet4": {}}, "PORT": {`)
	auditSwitchFiles(t, "lossless", config).wantAlarms("fail pfc/headroom", "warn qos/policy").wantOn(rules.Fail, "pfc/headroom", "leaf1 Ethernet4")
}

// sonic-buildimage issue 27606: the configuration is right, and only counters show the drops.
func TestALosslessQueueThatDropsBeforePause(t *testing.T) {
	const reading = `admin@leaf1:~$ date +%%s
%d
admin@leaf1:~$ show queue counters Ethernet4
     Port    TxQ    Counter/pkts    Counter/bytes    Drop/pkts    Drop/bytes
---------  -----  --------------  ---------------  -----------  ------------
Ethernet4    UC3  %14d                0  %11d             0
`
	drops := func(count int) st.File {
		return st.File{Path: "log.txt", Text: fmt.Sprintf(reading, 1700000000, 1000, 70) + fmt.Sprintf(reading, 1700000010, 9000, 70+count)}
	}
	auditSwitchFiles(t, "lossless", sonicLeaf(t), drops(0)).wantAlarms()
	auditSwitchFiles(t, "lossless", sonicLeaf(t), drops(500)).wantAlarms("fail traffic/discards").wantOn(rules.Fail, "traffic/discards", "leaf1 Ethernet4")
	auditSwitchFiles(t, "lossless", cumulusLeaf(t), st.Load(t, "../internal/collect/switches/cumulus/testdata/leaf1-show.txt")).
		wantOn(rules.Fail, "traffic/discards", "leaf1 swp1")
}

// sonic-buildimage issue 21891.
func TestATemplateWithoutECN(t *testing.T) {
	config := sonicLeaf(t).Replace(t, `{"wred_profile": "ROCE"}`, "{}", "WRED_PROFILE", "OTHER")
	auditSwitchFiles(t, "lossless", config).wantAlarms("fail ecn/enabled").wantCount(rules.Fail, "ecn/enabled", 4)
}
