package rules

import (
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

func TestWaiverCoversItsConsequencesAndNoMore(t *testing.T) {
	waiver := func(rule, device string) string {
		return "waivers: [{rule: " + rule + ", device: " + device + ", reason: planned, expires: 2027-01-01}]"
	}
	smallHost := func(s *site) { s.nic.MTU = statedBytes(1500) }
	smallSwitch := func(s *site) { s.tor.MTU = statedBytes(1500) }
	noPFC := func(s *site) { s.nic.QoS.PFC = stated(fabric.Priorities()) }
	trustsPCP := func(s *site) { s.nic.QoS.Trust = stated(fabric.TrustPCP) }
	hostPFCUnread, switchPFCUnread := func(s *site) { forget(&s.nic.QoS.PFC) }, func(s *site) { forget(&s.tor.QoS.PFC) }
	inPriority0 := together(grows(fabric.TxPriorityBytes.At(3), 0), grows(fabric.TxPriorityBytes.At(0), 61e9))
	mtu, pfc, trust := waiver("net/mtu", "node1"), waiver("pfc/priorities", "node1"), waiver("qos/trust", "node1")
	runProfileCases(t, []profileCase{
		{mtu, siteCase{"fabric/mtu", "the host's MTU", smallHost, Waived, ""}},
		{waiver("net/mtu", "leaf1"), siteCase{"fabric/mtu", "the switch's MTU", smallSwitch, Waived, ""}},
		{mtu, siteCase{"fabric/mtu", "the other end's fault", smallSwitch, Fail, ""}},
		{"roce: {mtu: 1024}\n" + waiver("net/mtu", "leaf1"), siteCase{"fabric/mtu", "nothing to waive", smallSwitch, Fail, ""}},
		{strings.Replace(mtu, "2027", "2025", 1), siteCase{"fabric/mtu", "expired", smallHost, Fail, ""}},
		{mtu, siteCase{"fabric/pfc", "another setting", together(smallHost, noPFC), Fail, ""}},
		{mtu, siteCase{"traffic/loss", "harm is still harm", together(smallHost, timeouts), Fail, ""}},
		{mtu, siteCase{"bond/symmetry", "a member's MTU", together(func(s *site) { s.bond() }, smallHost), Waived, ""}},
		{pfc, siteCase{"fabric/pfc", "PFC", noPFC, Waived, ""}},
		{pfc, siteCase{"fabric/pfc", "an unknown", hostPFCUnread, Waived, ""}},
		{pfc, siteCase{"fabric/pfc", "unknown at both ends", together(hostPFCUnread, switchPFCUnread), Unknown, ""}},
		{trust, siteCase{"fabric/dscp", "trust", trustsPCP, Waived, ""}},
		{trust, siteCase{"traffic/wrong-priority", "the traffic that trust misplaces", together(trustsPCP, inPriority0), Waived, ""}},
		{trust, siteCase{"traffic/wrong-priority", "trust is right", inPriority0, Fail, ""}},
	})
}
