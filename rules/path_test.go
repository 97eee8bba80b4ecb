package rules

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func probedAddress(node int) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(node)}) }

// cleanPath has two groups of flows in each direction, so that a case can spoil one.
func cleanPath(from, to int) *fabric.Path {
	data := fabric.DSCP(26).ToS()
	leg := fabric.Leg{
		Sent: 1000, Arrived: 1000, MTU: 9000, Limit: fabric.LimitSender,
		Data: markedAs(data), CNP: markedAs(fabric.DSCP(48).ToS()), CE: markedAs(data | fabric.CE),
	}
	flows := []fabric.FlowGroup{{Ports: fabric.UDPPorts{50000}, Leg: leg}, {Ports: fabric.UDPPorts{50001}, Leg: leg}}
	return &fabric.Path{
		Node: fmt.Sprint("node", from), Netdev: "eth0", Source: probedAddress(from),
		Peer: fmt.Sprint("node", to), Target: netip.AddrPortFrom(probedAddress(to), 14791),
		DSCP: 26, CNPDSCP: 48, Ports: fabric.UDPPorts{50000, 50001},
		Forward: fabric.Direction{Flows: flows}, Reverse: fabric.Direction{Flows: slices.Clone(flows)},
	}
}

func markedAs(tos fabric.ToS) fabric.Mark { return fabric.Mark{Arrived: true, ToS: tos} }

func judgeProbed(t *testing.T, profileKeys string, model *fabric.Fabric) *Result {
	t.Helper()
	profile, err := profiles.Parse("test.yaml", []byte("version: 1\nextends: lossless\n"+profileKeys))
	if err != nil {
		t.Fatal(err)
	}
	return Judge(model, profile, Options{})
}

// pathFindings lists the path rules that neither pass nor are skipped, as "RULE STATUS".
func pathFindings(result *Result) string {
	var found []string
	for _, finding := range result.Findings {
		if rule, ok := strings.CutPrefix(finding.Rule, "path/"); ok {
			found = append(found, rule+" "+string(finding.Status))
		}
	}
	return strings.Join(found, ", ")
}

func TestPathRulesOnOneFlow(t *testing.T) {
	dropped := fabric.Mark{Dropped: true}
	for _, c := range []struct {
		name, profile, want string
		spoil               func(*fabric.Leg)
	}{
		{"silent", "", "reach fail", func(l *fabric.Leg) { *l = fabric.Leg{Sent: 20} }},
		{"one probe arrives", "", "loss fail", func(l *fabric.Leg) { l.Arrived = 1 }},
		{"CNPs dropped", "", "reach fail", func(l *fabric.Leg) { l.CNP = dropped }},
		{"CNPs dropped without ECN", "ecn: {mode: ignored}", "", func(l *fabric.Leg) { l.CNP = dropped }},
		{"never tried", "", "reach unknown, mtu unknown, dscp unknown, ecn unknown, loss unknown", func(l *fabric.Leg) { *l = fabric.Leg{} }},

		{"a byte short", "", "mtu fail", func(l *fabric.Leg) { l.MTU, l.Limit = 4159, fabric.LimitSilent }},
		{"just enough", "", "", func(l *fabric.Leg) { l.MTU, l.Limit = 4160, fabric.LimitSilent }},
		{"enough for a small RoCE MTU", "roce: {mtu: 1024}", "", func(l *fabric.Leg) { l.MTU, l.Limit = 1500, fabric.LimitICMP }},
		{"MTU is a lower bound", "", "mtu unknown", func(l *fabric.Leg) { l.MTU, l.Limit = 1500, "" }},

		{"data rewritten", "", "dscp fail", func(l *fabric.Leg) { l.Data.ToS = fabric.DSCP(24).ToS() }},
		{"CNPs rewritten", "", "dscp fail", func(l *fabric.Leg) { l.CNP.ToS = fabric.DSCP(0).ToS() }},
		{"CNPs rewritten without ECN", "ecn: {mode: ignored}", "", func(l *fabric.Leg) { l.CNP.ToS = 0 }},
		{"CNPs not measured", "", "dscp unknown", func(l *fabric.Leg) { l.CNP = fabric.Mark{} }},

		{"ECT cleared", "", "ecn fail", func(l *fabric.Leg) { l.Data.ToS &^= fabric.CE }},
		{"CE erased", "", "ecn fail", func(l *fabric.Leg) { l.CE.ToS = l.Data.ToS }},
		{"CE dropped", "", "ecn fail", func(l *fabric.Leg) { l.CE = dropped }},
		{"marked by congestion", "", "", func(l *fabric.Leg) { l.Data.ToS |= fabric.CE }},
		{"ECT cleared without ECN", "ecn: {mode: ignored}", "", func(l *fabric.Leg) { l.Data.ToS &^= fabric.CE }},
		{"CE not measured", "", "ecn unknown", func(l *fabric.Leg) { l.CE = fabric.Mark{} }},

		{"three lost", "", "loss fail", func(l *fabric.Leg) { l.Arrived -= 3 }},
		{"two lost", "", "loss warn", func(l *fabric.Leg) { l.Arrived -= 2 }},
		{"loss that the profile allows", "thresholds: {path_loss: {warn: 1%, fail: 2%}}", "", func(l *fabric.Leg) { l.Arrived -= 19 }},
	} {
		for way, heading := range []string{"node1 to node2", "node2 to node1"} {
			t.Run(c.name+"/"+heading, func(t *testing.T) {
				path := cleanPath(1, 2)
				c.spoil(&probedPath{Path: path}.ways()[way].Flows[1].Leg)
				result := judgeProbed(t, c.profile, &fabric.Fabric{Paths: []*fabric.Path{path}})
				if got := pathFindings(result); got != c.want {
					t.Fatalf("got %q, want %q", got, c.want)
				}
				if strings.HasSuffix(c.want, "unknown") != (result.Verdict == Incomplete) {
					t.Errorf("the verdict is %s", result.Verdict)
				}
				if strings.HasSuffix(c.want, "fail") {
					finding := result.Findings[0]
					if !strings.HasPrefix(finding.Found, heading) || !strings.Contains(finding.Verify, "--source-ports 50001 ") {
						t.Errorf("found %q, verify %q", finding.Found, finding.Verify)
					}
				}
			})
		}
	}
}

func TestPathRulesOnWholePaths(t *testing.T) {
	done, stalled := &fabric.Transfer{Completed: true, MTU: 4096}, &fabric.Transfer{Error: "it did not finish"}
	verbs := func(small, large *fabric.Transfer) func(*fabric.Path) {
		return func(p *fabric.Path) { p.Verbs = &fabric.VerbsTest{Small: small, Large: large} }
	}
	for _, c := range []struct {
		name, want, message string
		spoil               func(*fabric.Path)
	}{
		{"no responder", "reach fail, mtu unknown, dscp unknown, ecn unknown, loss unknown", "does not answer", func(p *fabric.Path) {
			p.Silence, p.Forward, p.Reverse = "nothing came back", fabric.Direction{}, fabric.Direction{}
		}},
		{"another profile's class", "reach unknown, dscp unknown", "sent with DSCP 40", func(p *fabric.Path) { p.DSCP = 40 }},
		{"IPv6 needs 20 bytes more", "mtu fail", "4180 bytes", func(p *fabric.Path) {
			p.Target, p.Forward.Flows[0].MTU = netip.MustParseAddrPort("[2001:db8::2]:14791"), 4179
		}},
		{"the peer's interface is small", "mtu fail", "interface on node2", func(p *fabric.Path) { p.Reverse.Flows[0].MTU = 1500 }},
		{"RDMA works", "", "", verbs(done, done)},
		{"RDMA fails", "verbs fail", "however small", verbs(stalled, nil)},
		{"large RDMA fails", "verbs fail", "found no small MTU", verbs(done, stalled)},
		{"large RDMA fails at a small MTU", "mtu fail, verbs fail", "a hop's MTU is too small", func(p *fabric.Path) {
			p.Forward.Flows[0].MTU = 1500
			verbs(done, stalled)(p)
		}},
		{"RDMA at a smaller MTU", "verbs warn", "RoCE MTU of 1024", verbs(done, &fabric.Transfer{Completed: true, MTU: 1024})},
		{"RDMA half tested", "verbs unknown", "did not finish", verbs(done, nil)},
		{"RDMA not tested", "verbs unknown", "Install perftest.", func(p *fabric.Path) {
			p.Verbs = &fabric.VerbsTest{NotRun: "no program", Remedy: "Install perftest."}
		}},
	} {
		path := cleanPath(1, 2)
		c.spoil(path)
		result := judgeProbed(t, "", &fabric.Fabric{Paths: []*fabric.Path{path}})
		if got := pathFindings(result); got != c.want || !strings.Contains(fmt.Sprint(result.Findings), c.message) {
			t.Errorf("%s: got %q: %+v", c.name, got, result.Findings)
		}
	}
}

func TestProfileCanRequireAPath(t *testing.T) {
	const requires = "required: {host: [], path: [path/mtu]}\nscope: {exclude: [eth1]}"
	spare := cleanPath(1, 2)
	spare.Netdev = "eth1"
	for name, c := range map[string]struct {
		paths []*fabric.Path
		want  string
	}{
		"probed":                {[]*fabric.Path{cleanPath(1, 2)}, ""},
		"not probed":            {nil, "mtu unknown"},
		"only probed by a peer": {[]*fabric.Path{cleanPath(2, 3)}, "mtu unknown"},
		"from an excluded port": {[]*fabric.Path{spare}, "mtu unknown"},
	} {
		host := &fabric.Device{Name: "node1.example.com", Kind: fabric.Host, Ports: []*fabric.Port{
			{Name: "eth0", RDMA: &fabric.RDMA{Device: "rxe0", Number: 1}}, {Name: "eth1", RDMA: &fabric.RDMA{Device: "rxe1", Number: 1}},
		}}
		result := judgeProbed(t, requires, &fabric.Fabric{Devices: []*fabric.Device{host}, Paths: c.paths})
		required := slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.Rule == "path/mtu" && f.Required })
		if got := pathFindings(result); got != c.want || required != (c.want != "") {
			t.Errorf("%s: got %q, required %t", name, got, required)
		}
	}
}

func TestSharedCause(t *testing.T) {
	// failing returns a path that is too small after a router, or somewhere if that is 0.
	failing := func(from, to, router int) *fabric.Path {
		path := cleanPath(from, to)
		path.Forward.Flows[0].MTU, path.Forward.Flows[0].Limit = 1500, fabric.LimitSilent
		if router > 0 {
			path.Forward.Traces = []fabric.Trace{{Symptom: fabric.SizeLimited, LastGood: &fabric.Hop{TTL: 2, Address: probedAddress(router)}}}
		}
		return path
	}
	closed := func(from, to int) *fabric.Path {
		path := cleanPath(from, to)
		path.Silence, path.PortClosed = "the port is closed", true
		return path
	}
	inexact := func(path *fabric.Path) *fabric.Path {
		path.Forward.Traces[0].Hindrance = "routers are mute"
		return path
	}
	for _, c := range []struct {
		name, want string
		paths      []*fabric.Path
	}{
		{"one hop", "192.0.2.100", []*fabric.Path{failing(1, 2, 100), failing(3, 4, 100), cleanPath(1, 3)}},
		{"two hops", "192.0.2.100 192.0.2.101", []*fabric.Path{failing(1, 2, 100), failing(3, 4, 100), failing(5, 6, 101), failing(7, 8, 101)}},
		{"different hops", "", []*fabric.Path{failing(1, 2, 100), failing(3, 4, 101)}},
		{"inexact traces", "", []*fabric.Path{inexact(failing(1, 2, 100)), inexact(failing(3, 4, 100))}},
		{"one host", "node3", []*fabric.Path{failing(1, 3, 0), failing(3, 2, 0), cleanPath(1, 2)}},
		{"a host that works elsewhere", "", []*fabric.Path{failing(1, 3, 0), failing(3, 2, 0), cleanPath(3, 4)}},
		{"no responder on one host", "node3", []*fabric.Path{closed(1, 3), closed(2, 3)}},
		{"no responder anywhere", "", []*fabric.Path{closed(1, 2), closed(1, 3)}},
		{"one pair", "", []*fabric.Path{failing(1, 2, 0), failing(2, 1, 0)}},
		{"the whole fabric", "", []*fabric.Path{failing(1, 2, 0), failing(2, 3, 0), failing(3, 1, 0)}},
		{"one path", "", []*fabric.Path{failing(1, 2, 100)}},
	} {
		var blamed []string
		for _, finding := range judgeProbed(t, "", &fabric.Fabric{Paths: c.paths}).Findings {
			if finding.Rule == "path/shared-cause" {
				blamed = append(blamed, finding.Device)
			}
		}
		if got := strings.Join(blamed, " "); got != c.want {
			t.Errorf("%s: blames %q, want %q", c.name, got, c.want)
		}
	}
}
