package collectors_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

func readSwitches(t *testing.T, configs ...string) *fabric.Fabric {
	t.Helper()
	dir := t.TempDir()
	for i, config := range configs {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("file", i, ".cfg")), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	model, err := collectors.Read([]string{dir}, collectors.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func linksOf(model *fabric.Fabric) string {
	var links []string
	for _, l := range model.Links {
		ends := []string{l.A.String(), l.B.String()}
		slices.Sort(ends)
		links = append(links, strings.Join(ends, " - "))
	}
	slices.Sort(links)
	return strings.Join(links, ", ")
}

func nexus(name string, lines ...string) string {
	return "!Command: show running-config\nversion 10.4(5) Bios:version 01.14\nhostname " + name + "\n" + strings.Join(lines, "\n") + "\n"
}

func TestEachSystemShowsLinksByAddressAndDescription(t *testing.T) {
	for port, config := range map[string]string{
		"Ethernet1/7": nexus("near", "interface Ethernet1/7", "  description TEXT", "  ip address ADDRESS"),
		"Ethernet7": "! device: near (DCS-7060X6, EOS-4.32.1F)\nhostname near\ninterface Ethernet7\n   description TEXT\n" +
			"   no switchport\n   ip address ADDRESS\nend\n",
		"ethernet1/1/7": "! Version 10.5.6.0\nhostname near\ninterface ethernet1/1/7\n description TEXT\n no switchport\n" +
			" ip address ADDRESS\n flowcontrol receive off\n",
		"et-0/0/7": "set system host-name near\nset interfaces et-0/0/7 description \"TEXT\"\n" +
			"set interfaces et-0/0/7 unit 0 family inet address ADDRESS\n",
		"swp7": "nv set system hostname near\nnv set interface swp7 description 'TEXT'\nnv set interface swp7 ip address ADDRESS\n",
		"Ethernet8": `{"DEVICE_METADATA": {"localhost": {"hostname": "near"}}, "INTERFACE": {"Ethernet8": {}, "Ethernet8|ADDRESS": {}},
			"PORT": {"Ethernet8": {"speed": "100000", "description": "TEXT"}}}`,
	} {
		far := nexus("far", "interface Ethernet1/1", "  ip address 10.0.0.1/31",
			"interface Ethernet1/2", "  description to near:"+port, "interface Ethernet1/3")
		for _, c := range []struct{ address, text, want string }{
			{"10.0.0.0/31", "uplink", "far Ethernet1/1 - near " + port},
			{"10.0.9.0/31", "P2P to far_Eth1/2", "far Ethernet1/2 - near " + port},
			{"10.0.9.0/31", "to far.example.com", "far Ethernet1/2 - near " + port},
			{"10.0.9.0/31", "to far Eth1/3", ""},
			{"10.0.9.0/31", "to farther", ""},
			{"10.0.0.1/31", "uplink", ""},
			{"10.0.0.0/24", "uplink", ""},
		} {
			near := strings.NewReplacer("ADDRESS", c.address, "TEXT", c.text).Replace(config)
			if got := linksOf(readSwitches(t, near, far)); got != c.want {
				t.Errorf("%s with %s and %q: got the links %q, want %q", port, c.address, c.text, got, c.want)
			}
		}
	}
}

func TestSubnetsOfTwo(t *testing.T) {
	routed := func(name, port, line string) string {
		return nexus(name, "interface Ethernet1/1", "interface "+port, "  "+line)
	}
	channel := func(name, address string) string {
		return nexus(name, "interface port-channel1", "  ip address "+address, "interface Ethernet1/1-2", "  channel-group 1")
	}
	const one = "a Ethernet1/1 - b Ethernet1/1"
	for name, c := range map[string]struct {
		want    string
		configs []string
	}{
		"a /30 with a mask": {one, []string{
			routed("a", "Ethernet1/1", "ip address 10.0.0.1 255.255.255.252"), routed("b", "Ethernet1/1", "ip address 10.0.0.2/30"),
		}},
		"a /127 on subinterfaces": {one, []string{
			routed("a", "Ethernet1/1.5", "ipv6 address 2001:db8::/127"), routed("b", "Ethernet1/1.5", "ipv6 address 2001:db8::1/127"),
		}},
		"port-channels": {one + ", a Ethernet1/2 - b Ethernet1/2", []string{channel("a", "10.0.0.0/31"), channel("b", "10.0.0.1/31")}},
		"a subnet in two planes": {"", []string{
			routed("a", "Ethernet1/1", "ip address 10.0.0.0/31"), routed("b", "Ethernet1/1", "ip address 10.0.0.1/31"),
			routed("c", "Ethernet1/1", "ip address 10.0.0.0/31"),
		}},
	} {
		if got := linksOf(readSwitches(t, c.configs...)); got != c.want {
			t.Errorf("%s: got the links %q, want %q", name, got, c.want)
		}
	}
}

func judgeSwitches(t *testing.T, exclude profiles.Pattern, configs ...string) *rules.Result {
	t.Helper()
	profile, err := profiles.Load(profiles.Default)
	if err != nil {
		t.Fatal(err)
	}
	if exclude != "" {
		profile.Scope.Exclude = []profiles.Pattern{exclude}
	}
	return rules.Judge(readSwitches(t, configs...), profile, rules.Options{})
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestUplinksAndSwitchesInScope(t *testing.T) {
	// A leaf with one healthy host port, and a port 1/49 that has only the lines given.
	base, _, _ := strings.Cut(fileText(t, "../testdata/cases/scope/uplink-without-qos/leaf1.cfg"), "interface Ethernet1/49")
	leaf := func(number string, lines ...string) string {
		own := strings.NewReplacer("leaf1", "leaf"+number, "192.0.2.0", "192.0."+number+".0").Replace(base)
		return own + "interface Ethernet1/49\n  no shutdown\n  " + strings.Join(lines, "\n  ") + "\n"
	}
	const a, b, c, d = "ip address 10.0.0.0/31", "ip address 10.0.0.1/31", "ip address 10.0.0.2/31", "ip address 10.0.0.3/31"
	plain := func(name string, lines ...string) string {
		return nexus(name, append([]string{"interface Ethernet1/1", "  no shutdown"}, lines...)...)
	}
	for _, c := range []struct {
		name    string
		want    rules.Verdict
		exclude profiles.Pattern
		configs []string
	}{
		{"a port that is not used", rules.Ready, "", []string{leaf("1")}},
		{"an uplink to nobody known", rules.Incomplete, "", []string{leaf("1", a)}},
		{"an unnumbered one", rules.Incomplete, "", []string{leaf("1", "ip unnumbered loopback0")}},
		{"one that the profile excludes", rules.Ready, "Ethernet1/49", []string{leaf("1", a)}},
		{"one that is shut down", rules.Ready, "", []string{leaf("1", a, "shutdown")}},
		{"one to a border router", rules.Ready, "", []string{leaf("1", a, "description P2P_Border1")}},
		{"two to a missing spine", rules.NotReady, "", []string{leaf("1", "description spine1"), leaf("2", "description spine1")}},
		{"a described link", rules.NotReady, "", []string{leaf("1", "description leaf2"), leaf("2", "description leaf1")}},
		{"a keepalive link", rules.Ready, "", []string{leaf("1", a, "description vPC keepalive"), leaf("2", b)}},
		{"a spine without QoS", rules.NotReady, "", []string{
			leaf("1", a), leaf("2", c), plain("core", "  "+b, "interface Ethernet1/2", "  no shutdown", "  "+d),
		}},
		{"a switch without QoS", rules.Incomplete, "", []string{leaf("1"), plain("leaf2")}},
		{"one in a management domain", rules.Incomplete, "", []string{leaf("1"), plain("leaf2.mgmt.example.com")}},
		{"one that the profile excludes", rules.Ready, "leaf2:*", []string{leaf("1"), plain("leaf2")}},
		{"an out-of-band switch", rules.Ready, "", []string{leaf("1", a), plain("r1-oob", "  "+b)}},
		{"a fast switch with such a name", rules.Incomplete, "", []string{leaf("1"), plain("leaf2-mgmt", "  speed 100000")}},
		{"a slow switch", rules.Ready, "", []string{leaf("1"), plain("sw9", "  speed 1000")}},
		{"an out-of-band switch alone", rules.Incomplete, "", []string{plain("r1-oob")}},
	} {
		if result := judgeSwitches(t, c.exclude, c.configs...); result.Verdict != c.want {
			t.Errorf("%s: got %s, want %s: %+v", c.name, result.Verdict, c.want, result.Findings[:min(1, len(result.Findings))])
		}
	}
}

func TestAPortWithoutAddressVLANOrNeighbourIsSpare(t *testing.T) {
	const config = "nv set system hostname leaf1\nnv set qos roce mode lossless\nnv set interface swp1-4 type swp\n" +
		"nv set interface swp1 bridge domain br_default\nnv set interface swp2 ip address 10.0.0.0/31\n" +
		"nv set vrf default router bgp neighbor swp3 remote-as external\n"
	out := judgeSwitches(t, "", config).Coverage.OutOfScope
	if len(out) != 1 || out[0].Port != "swp4" || !strings.HasPrefix(out[0].Reason, "spare") {
		t.Errorf("out of scope are %v, want swp4 alone, as a spare", out)
	}
}

func TestVendorDesignsWithoutPFCOnTheirUplinks(t *testing.T) {
	sample := func(name string) string { return fileText(t, samples.Path(t, "switch/"+name)) }
	core, oob := sample("cumulus/era-2-4-3-200-core-01.yaml"), sample("cumulus/era-2-4-3-200-oob-switch-01.yaml")
	if result := judgeSwitches(t, "", core, oob); result.Verdict != rules.Ready {
		t.Errorf("a core with its out-of-band switch is %s", result.Verdict)
	}
	leaf := sample("junos/jvd-aiml-leaf1-qfx5240.conf")
	hostsOnly := regexp.MustCompile(`(?m)^        et-\* \{`).ReplaceAllString(leaf, "        et-0/0/1?:* {")
	for want, config := range map[rules.Verdict]string{rules.Ready: leaf, rules.Incomplete: hostsOnly} {
		if result := judgeSwitches(t, "", config); result.Verdict != want || result.Coverage.Ports == 0 {
			t.Errorf("got %s with %d ports judged, want %s", result.Verdict, result.Coverage.Ports, want)
		}
	}
}
