package rules

import (
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
	"github.com/rocevet/rocevet/profiles"
)

func TestHealthySiteHasNoFinding(t *testing.T) {
	s := newSite()
	topology.Join(s.model)
	result := Judge(s.model, bufferProfile(t, ""), Options{Now: siteStart}) // without All, an optional unknown is no finding
	for _, f := range result.Findings {
		if f.Status != Pass && f.Status != Skip {
			t.Errorf("%s on %s is %s: %s", f.Rule, f.Device, f.Status, f.Message)
		}
	}
	if result.Verdict != Ready || len(result.Coverage.NotSeen) > 0 {
		t.Errorf("verdict %s, not seen %v", result.Verdict, result.Coverage.NotSeen)
	}
}

func (s *site) secondPort() *fabric.Port {
	p := healthyNIC("eth1")
	p.RDMA.Device, p.Neighbours = "mlx5_1", []fabric.Neighbour{{Device: s.leaf.Name, Port: addSwitchPort(s.leaf).Name}}
	s.host.Ports = append(s.host.Ports, p)
	return p
}

func TestVerdict(t *testing.T) {
	globalPause := func(s *site) { s.nic.QoS.GlobalPause = stated(fabric.Pause{Transmit: true}) }
	pauseNotRead := func(s *site) { forget(&s.nic.QoS.GlobalPause) }
	hostAlone := func(s *site) { s.model.Devices = []*fabric.Device{s.host} }
	secondDown := func(s *site) { s.secondPort().Up = stated(false) }
	noQoS := func(s *site) {
		for _, p := range []*fabric.Port{s.nic, s.tor} {
			p.QoS.Trust, p.QoS.PFC = stated(fabric.TrustPCP), stated(fabric.Priorities())
		}
	}
	const waiver = "waivers:\n- {rule: pfc/global-pause, reason: old NIC, "
	for _, c := range []struct {
		name, profile string
		alter         func(*site)
		want          Verdict
	}{
		{"a failure", "", globalPause, NotReady},
		{"a warning", "", func(s *site) { s.nic.RDMA.DefaultToS = stated[fabric.ToS](0) }, Ready},
		{"a required unknown", "", pauseNotRead, Incomplete},
		{"a failure beside an unknown", "", together(globalPause, (*site).oneReading), NotReady},
		{"an unknown that is not required", "", func(s *site) { forget(&s.nic.RDMA.DefaultToS) }, Ready},
		{"one reading", "", (*site).oneReading, Incomplete},
		{"nothing to judge", "", func(s *site) { s.model.Devices = nil }, Incomplete},
		{"everything excluded", "scope: {exclude: ['*']}", func(*site) {}, Incomplete},
		{"no switch", "", hostAlone, Ready},
		{"no switch, where one is required", "required: {switch_side: true}", hostAlone, Incomplete},
		{"a supplied switch that hides its map", "", func(s *site) { s.tor.QoS.DSCP = nil }, Incomplete},
		{"a required probe that was not run", "required: {path: [path/mtu]}", func(*site) {}, Incomplete},

		{"a waived failure, on its last day", waiver + "expires: 2026-03-02}", globalPause, Ready},
		{"a waived unknown", waiver + "expires: 2026-03-02}", pauseNotRead, Ready},
		{"an expired waiver", waiver + "expires: 2026-03-01}", globalPause, NotReady},
		{"another device's waiver", waiver + "expires: 2027-01-01, device: 'node2*'}", globalPause, NotReady},
		{"lowered to a warning", "severity: {pfc/global-pause: warn}", globalPause, Ready},
		{"raised to a failure", "severity: {roce/tos: fail}", func(s *site) { s.nic.RDMA.DefaultToS = stated[fabric.ToS](0) }, NotReady},

		{"an addressed port that is down", "", secondDown, NotReady},
		{"a spare port that is down", "", func(s *site) { changed(s.secondPort(), uncabled...) }, Ready},
		{"excluded by its RDMA device", "scope: {exclude: [mlx5_1]}", secondDown, Ready},
		{"not included", "scope: {include: ['node1:eth0']}", secondDown, Ready},
		{"enough ports", "scope: {min_ready: 1}", secondDown, Ready},
		{"too few ready ports", "scope: {min_ready: 2}", secondDown, NotReady},
		{"too few ports", "scope: {min_ready: 2}", func(*site) {}, NotReady},

		{"no QoS under lossless", "", noQoS, NotReady},
		{"no QoS under lossy", "extends: lossy", noQoS, Ready},
		{"no marking under pfc-only", "extends: pfc-only", func(s *site) { editClass(&s.tor.QoS, 3).ECN.Enabled = stated(false) }, Ready},
		{"no PFC under ecn-only", "extends: ecn-only", func(s *site) { s.nic.QoS.PFC, s.tor.QoS.PFC = stated(fabric.Priorities()), stated(fabric.Priorities()) }, Ready},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite()
			c.alter(s)
			if result := s.judge(bufferProfile(t, c.profile), Options{}); result.Verdict != c.want {
				t.Errorf("got %s, want %s; first finding: %+v", result.Verdict, c.want, result.Findings[:min(1, len(result.Findings))])
			}
		})
	}
}

func TestLaterRuleOnlyWarnsUnderAPinnedRevision(t *testing.T) {
	later := Rule{ID: "net/mtu", Since: profiles.NewestRevision() + 1}
	for keys, want := range map[string]Status{"": Fail, "revision: 1": Warn, "revision: 1\nseverity: {net/mtu: fail}": Fail} {
		o := fail("too small")
		if o.applySeverity(bufferProfile(t, keys), &later); o.status != want {
			t.Errorf("%q: got %s, want %s", keys, o.status, want)
		}
	}
}

func TestEveryRuleIsFullyDeclared(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range Catalogue() {
		if seen[rule.ID] || slices.Contains([]string{string(rule.Class), rule.Summary, rule.Needs, rule.Why, rule.FirstCheck, rule.Fix}, "") {
			t.Errorf("declared twice or in part: %+v", rule)
		}
		seen[rule.ID] = true
	}
	for _, name := range profiles.Builtins() {
		profile, err := profiles.Load(name)
		if err == nil {
			err = CheckProfile(profile)
		}
		if err != nil {
			t.Error(err)
		}
	}
}
