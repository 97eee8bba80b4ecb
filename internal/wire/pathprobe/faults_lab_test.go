//go:build lab && linux

package pathprobe_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

var node2 = addresses(2, 1)

type labFault struct {
	name, rule       string
	nft              string // on spine3; empty for the small MTU
	forward, reverse bool
	limit            fabric.MTULimit
}

var labFaults = []labFault{
	{"size limit", "path/mtu", "meta length > 2345 drop", true, true, fabric.LimitSilent},
	{"small MTU", "path/mtu", "", true, true, fabric.LimitICMP},
	{"DSCP", "path/dscp", "ip dscp set 0; ip6 dscp set 0", true, true, ""},
	// Linux 7.3 ignores the one-byte write that `ip6 ecn set` compiles to.
	{"ECN", "path/ecn", "ip ecn set not-ect; meta nfproto ipv6 @nh,0,16 set @nh,0,16 & 0xffcf", true, true, ""},
	{"loss", "path/loss", "meta l4proto udp numgen random mod 5 == 0 drop", true, true, ""},
	{"one way there", "path/reach", "iifname leaf1 meta l4proto udp drop", true, false, ""},
	{"one way back", "path/reach", "iifname leaf2 meta l4proto udp drop", false, true, ""},
	{"size limit on the way back", "path/mtu", "iifname leaf2 meta length > 2345 drop", false, true, fabric.LimitSilent},
}

func (f labFault) inject(t testing.TB, l *leafSpine) {
	if f.nft != "" {
		l.filter(t, "spine3", f.nft)
		return
	}
	// A veth drops what exceeds its own MTU on arrival too, so the routes carry the limit.
	const routes = `ip route replace 10.1.0.0/24 via 10.13.0.2 %[1]s; ip route replace default via 10.23.0.2 %[1]s
		ip -6 route replace fd00:1::/64 via fd00:13::2 %[1]s; ip -6 route replace default via fd00:23::2 %[1]s`
	l.sh(t, "spine3", routes, "mtu lock 2345")
	t.Cleanup(func() { l.sh(t, "spine3", routes, "") })
}

func TestLabLeafSpine(t *testing.T) {
	l := newLeafSpine(t)
	t.Run("clean", l.testClean)
	for _, fault := range labFaults {
		t.Run(fault.name, func(t *testing.T) {
			fault.inject(t, l)
			for _, target := range node2 {
				l.expect(t, fault, l.run(t, "node1", unprivileged, "probe", target), true)
			}
		})
	}
	t.Run("IPv4 quotes", l.testQuotes)
	t.Run("limited ICMP", l.testLimitedICMP)
	t.Run("reproduce", l.testReproduce)
	t.Run("many nodes", l.testManyNodes)
}

// BenchmarkDefaultProbe times the whole command, with default flags.
func BenchmarkDefaultProbe(b *testing.B) {
	l := newLeafSpine(b)
	timeExit := func(b *testing.B, exit int) {
		for b.Loop() {
			command := l.command("node1", l.program, "probe", node2[0])
			if err := command.Run(); command.ProcessState.ExitCode() != exit {
				b.Fatalf("got %v, want exit %d", err, exit)
			}
		}
	}
	b.Run("clean", func(b *testing.B) { timeExit(b, 0) })
	for _, fault := range labFaults {
		b.Run(fault.name, func(b *testing.B) {
			fault.inject(b, l)
			timeExit(b, 1)
		})
	}
}

func (l *leafSpine) testClean(t *testing.T) {
	for run := range 20 {
		r := l.run(t, "node1", unprivileged, "probe", node2[run%2])
		if r.exit != 0 || r.fired() != "" {
			t.Fatalf("run %d: exit %d: %s", run, r.exit, r.fired())
		}
		path := r.Probe.Paths[0]
		if len(path.Forward.Flows) != 1 || path.Forward.Flows[0].MTU != 9000 || path.Reverse.Flows[0].MTU != 9000 || path.RTT.P50 <= 0 || path.Peer != "node2" {
			t.Fatalf("run %d: %+v", run, path)
		}
	}
}

// expect checks that a fault fired its rule alone, and was placed at spine3.
// Routers that answer every expiry let a trace be exact.
func (l *leafSpine) expect(t *testing.T, fault labFault, r report, answering bool) {
	t.Helper()
	if r.exit != 1 || r.fired() != fault.rule+" fail" {
		t.Fatalf("exit %d: %s", r.exit, r.fired())
	}
	path := r.Probe.Paths[0]
	// Without CAP_NET_RAW the quoted IPv4 header is hidden, and the flows vote.
	exact := answering && (path.Target.Addr().Is6() || (fault.rule != "path/dscp" && fault.rule != "path/ecn"))
	l.expectSide(t, fault, path.Forward, fault.forward, exact, "leaf2")
	l.expectSide(t, fault, path.Reverse, fault.reverse, exact, "leaf1")
}

func (l *leafSpine) expectSide(t *testing.T, fault labFault, side fabric.Direction, faulty, exact bool, next string) {
	t.Helper()
	if faulty != (len(side.Traces) == 1) {
		t.Fatalf("towards %s: traces %+v", next, side.Traces)
	}
	limited := side.Where(func(leg fabric.Leg) bool { return leg.MTU == 2345 && leg.Limit == fault.limit })
	if (len(limited) > 0) != (faulty && fault.limit != "") {
		t.Errorf("towards %s: flows %+v", next, side.Flows)
	}
	for _, trace := range side.Traces {
		placed := len(trace.Shared) > 0 && l.owners[trace.Shared[0].Address] == "spine3" && !exact
		if trace.Hindrance == "" && trace.LastGood != nil && trace.FirstBad != nil {
			bad := trace.FirstBad
			placed = l.owners[trace.LastGood.Address] == "spine3" && bad.TTL == 3 && (l.owners[bad.Address] == next || fault.rule == "path/reach")
		}
		if !placed {
			t.Errorf("towards %s: %+v", next, trace)
		}
	}
}

func (l *leafSpine) testQuotes(t *testing.T) {
	for _, fault := range labFaults[2:4] {
		t.Run(fault.name, func(t *testing.T) {
			fault.inject(t, l)
			l.expectSide(t, fault, l.run(t, "node1", nil, "probe", node2[0]).Probe.Paths[0].Forward, true, true, "leaf2")
		})
	}
}

func (l *leafSpine) testLimitedICMP(t *testing.T) {
	for _, router := range []string{"leaf1", "leaf2", "spine1", "spine2", "spine3", "spine4"} {
		l.limitICMP(t, router, 1000)
		t.Cleanup(func() { l.limitICMP(t, router, 0) })
	}
	loss := labFaults[4]
	loss.inject(t, l)
	l.expect(t, loss, l.run(t, "node1", unprivileged, "probe", node2[1]), false)
}

func (l *leafSpine) testReproduce(t *testing.T) {
	labFault{nft: "iifname leaf1 ip dscp set 0"}.inject(t, l)
	path := l.run(t, "node1", unprivileged, "probe", node2[0]).Probe.Paths[0]
	named := path.Forward.Where(path.Showing(fabric.DataRewritten, 4096))
	others := slices.DeleteFunc(slices.Clone(path.Ports), func(port uint16) bool { return slices.Contains(named, port) })
	again := l.run(t, "node1", unprivileged, "probe", "--source-ports", named.String(), node2[0]).Probe.Paths[0]
	if got := again.Forward.Where(again.Showing(fabric.DataRewritten, 4096)); len(named) == 0 || !slices.Equal(got, named) {
		t.Errorf("the ports %s fail, and then %s", named, got)
	}
	if r := l.run(t, "node1", unprivileged, "probe", "--source-ports", others.String(), node2[0]); r.exit != 0 {
		t.Errorf("the other ports: %s", r.fired())
	}
}

func (l *leafSpine) testManyNodes(t *testing.T) {
	culprit := func(t *testing.T) string {
		folder := t.TempDir()
		for node, targets := range map[string]string{"node1": "10.2.0.1 10.3.0.1", "node2": "10.3.0.1", "node3": "10.1.0.1"} {
			args := []string{"probe", "--node", node, "--flows", "64", "--save", filepath.Join(folder, node+".json")}
			l.run(t, node, nil, append(args, strings.Fields(targets)...)...)
		}
		var named []string
		for _, finding := range l.run(t, "node1", nil, "audit", folder).Findings {
			if finding.Rule == "path/shared-cause" {
				named = append(named, finding.Device)
			}
		}
		return strings.Join(named, " ")
	}
	t.Run("hop", func(t *testing.T) {
		labFaults[0].inject(t, l)
		if got := culprit(t); got != "10.13.0.1" && got != "10.23.0.1" {
			t.Errorf("blames %q, not an address of spine3", got)
		}
	})
	t.Run("host", func(t *testing.T) {
		l.setMTU(t, "node3", "leaf2", 1500)
		if got := culprit(t); got != "node3" {
			t.Errorf("blames %q", got)
		}
	})
}
