package rules

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

// wrongBits has FEC correct so many of a million million bits.
func wrongBits(count uint64, fec fabric.FEC) func(*site) {
	return func(s *site) {
		s.nic.NIC.Physical = &fabric.Signal{FEC: stated(fec), Module: stated(fabric.Module{})}
		grow(s.nic, fabric.ReceivedBits.Total(), 1e12)
		grow(s.nic, fabric.CorrectedBits.Total(), count)
	}
}

// sharing has the two members of a bond send so many bytes in ten seconds.
func sharing(first, second uint64, mode string) func(*site) {
	return func(s *site) {
		other := s.bond()
		s.nic.RDMA.Bond.Mode = mode
		grow(s.nic, fabric.TxPriorityBytes.At(3), first)
		grow(other, fabric.TxPriorityBytes.At(3), second)
	}
}

var hardwareCases = []siteCase{
	{"link/flaps", "a flap", func(s *site) { grow(s.nic, fabric.LinkDowns.Total(), 1) }, Fail, "+1"},
	{
		"link/flaps", "a link that stays down", func(s *site) { grow(s.nic, fabric.LinkDowns.Total(), 1); s.nic.Up = stated(false) }, Skip,
		"",
	},
	{"link/flaps", "one reading", (*site).oneReading, Unknown, "twice"},
	{"link/signal", "room to spare", wrongBits(1e7, fabric.RS544), Pass, "1.0e-05"},
	{"link/signal", "near the limit", wrongBits(1e8, fabric.RS544), Warn, "2.4e-04"},
	{"link/signal", "past a weaker FEC's", wrongBits(1e8, fabric.RS528), Fail, "5.0e-05"},
	{"link/signal", "RS-FEC may be the stronger kind", wrongBits(1e8, fabric.ReedSolomon), Warn, "2.4e-04"},
	{"link/signal", "errors after FEC", func(s *site) { grow(s.nic, fabric.UncorrectedErrors.Total(), 50) }, Warn, "past FEC"},
	{"bond/balance", "one busy member", sharing(110e9, 1e9, "802.3ad"), Warn, "88 of 89 Gb/s"},
	{"bond/balance", "both busy", sharing(110e9, 60e9, "802.3ad"), Pass, ""},
	{"bond/balance", "little traffic", sharing(10e9, 0, "802.3ad"), Pass, ""},
	{"bond/balance", "a standby", sharing(110e9, 0, "active-backup"), Skip, ""},
}

func TestHardwareRules(t *testing.T) { runSiteCases(t, hardwareCases) }

func TestAnErrorsPathIsJudged(t *testing.T) {
	for name, c := range map[string]struct {
		alter func(far, uplink *fabric.Port)
		want  string
	}{
		"a sound path":        {func(_, _ *fabric.Port) {}, "no rule fails on either port, or on the switches"},
		"a fault at the peer": {func(far, _ *fabric.Port) { far.MTU = statedBytes(1500) }, "on this path, node2 eth0 fails net/mtu"},
		"a fault on the uplink": {func(_, uplink *fabric.Port) { uplink.QoS.PFC = stated(fabric.Priorities()) },
			"on this path, leaf1 swpb fails"},
	} {
		s := newSite()
		second := s.addSwitch("leaf2")
		uplink := cable(s.leaf, second)
		_, far, _ := s.addHost("node2", second)
		far.RDMA.GIDs = stated([]fabric.GID{gid(1, "fe80::2", 2), gid(3, "198.18.0.2", 2)})
		c.alter(far, uplink)
		s.host.Log.Entries = []fabric.LogEntry{{
			LogMeaning: &fabric.LogMeaning{Gravity: fabric.Fatal, Says: "retries ran out"}, Count: 1,
			Local: netip.MustParseAddr("198.18.0.1"), Remote: netip.MustParseAddr("198.18.0.2"),
		}}
		f := worst(s.judge(bufferProfile(t, ""), Options{}), "app/errors")
		if (f.Status == Fail) != strings.HasPrefix(c.want, "on this path") || f.Status == Pass ||
			!strings.Contains(f.Found, "node1 eth0 to node2 eth0") || !strings.Contains(f.Fix, c.want) {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func TestLogsAreJudgedAfterTheRulesThatTheyCite(t *testing.T) {
	if !slices.ContainsFunc(topics[len(topics)-1].rules, func(r Rule) bool { return r.ID == "app/errors" }) {
		t.Error("another topic is registered after that of the logs")
	}
}

func TestTheProfileSetsTheLimitsOfSignalAndMemory(t *testing.T) {
	for keys, c := range map[string]struct {
		rule string
		want Status
	}{
		"signal: {before_fec: {warn: 1%}}":           {"link/signal", Warn},
		"signal: {before_fec: {warn: 1%, fail: 2%}}": {"link/signal", Fail},
		"flaps: {carrier_losses: 3}":                 {"link/flaps", Warn},
		"memlock: {warn_below: 64MiB}":               {"host/memlock", Pass},
		"memlock: {fail_up_to: 64MiB}":               {"host/memlock", Fail},
	} {
		s := newSite()
		wrongBits(1e7, fabric.RS544)(s)
		s.nic.NIC.Physical = &fabric.Signal{CarrierLosses: stated(uint64(3))}
		s.host.Workload = fabric.Workload{Contained: true, Memlock: statedBytes(64 << 20), MayLock: stated(false)}
		usual := worst(s.judge(bufferProfile(t, ""), Options{All: true}), c.rule)
		got := worst(s.judge(bufferProfile(t, "thresholds: {"+keys+"}"), Options{All: true}), c.rule)
		if got.Status != c.want || usual.Status == c.want {
			t.Errorf("%s: got %s, and %s without it", keys, got.Status, usual.Status)
		}
	}
}
