package cliconfig_test

import (
	"slices"
	"strings"
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

// everySystem returns a healthy configuration of each system and form, by the name of its fixture.
func everySystem(t *testing.T) map[string]st.File {
	files := map[string]st.File{}
	for name := range fixtures {
		files[name] = fixture(t, name)
	}
	for name, folder := range map[string]string{"leaf1.json": "sonic", "leaf1.yaml": "cumulus", "leaf1.txt": "cumulus"} {
		files[name] = st.Load(t, "../"+folder+"/testdata/"+name)
	}
	return files
}

func (a audit) isUnread() bool {
	return slices.ContainsFunc(a.model.Notes, func(n fabric.Note) bool { return n.Kind == fabric.NoteUnread })
}

// before returns the file with a line put before each of those that pass the test.
func before(file st.File, stray string, test func(line string) bool) st.File {
	var text strings.Builder
	for line := range strings.Lines(file.Text) {
		if test(line) {
			text.WriteString(stray + "\n")
		}
		text.WriteString(line)
	}
	file.Text = text.String()
	return file
}

func TestConsoleLinesChangeNothing(t *testing.T) {
	for name, file := range everySystem(t) {
		clean := read(t, file).summary()
		for _, stray := range []string{
			"Dec 25 11:02:03 leaf1 Ebra: %LINEPROTO-5-UPDOWN: Line protocol on Interface Ethernet9/1, changed state to up",
			"\n2026 Dec 25 11:02:03 leaf1 %$ VDC-1 %$ %ETHPORT-5-IF_UP: Interface Ethernet1/9 is up {\"\n",
			"[ 8123.004512] sx_core: port 9 is up",
			" --More-- ",
		} {
			damaged := before(file, stray, func(line string) bool { return line[0] == ' ' || strings.HasPrefix(line, "nv set") })
			if a := read(t, damaged); !slices.Equal(a.summary(), clean) {
				t.Errorf("%s has other findings with %q, and notes %v", name, stray, a.model.Notes)
			}
		}
	}
}

func TestAStrayLineLeavesItsSectionOpen(t *testing.T) {
	for name := range fixtures {
		clean := read(t, fixture(t, name)).summary()
		for _, stray := range []string{"ticket CHG0012345", "Connection timed out", "17 rack 12"} {
			damaged := before(fixture(t, name), stray, func(line string) bool { return line[0] == ' ' && strings.Contains(line, "mtu") })
			damaged = before(damaged, stray, func(line string) bool {
				return line[0] == ' ' &&
					(strings.Contains(line, "priority-flow") || strings.Contains(line, "congestion") || strings.Contains(line, "random-"))
			})
			if a := read(t, damaged); !slices.Equal(a.summary(), clean) {
				t.Errorf("%s has other findings with %q, and notes %v", name, stray, a.model.Notes)
			}
		}
	}
}

func TestWrappedDescriptions(t *testing.T) {
	for _, rest := range []string{
		"panel B", "router 7", "vlan 10 uplink", "line card 3", "end", "interface of gpu7", "shutdown", "queue 7", "#12",
	} {
		lines := "interface Ethernet1/1\n   description to rack 12\n" + rest + "\n   mtu 1500"
		a := read(t, appended(fixture(t, "eos.cfg"), lines))
		a.want("net/mtu", "Ethernet1/1", rules.Fail)
		a.wantNoNotes()
	}
}

func TestAnUnknownSectionIsNotThePort(t *testing.T) {
	for _, lines := range []string{
		"!\nmpls tunnel\n   mtu 1500", "sflow extension\n   shutdown", "   description x\nrouter bgp 1\n   shutdown",
	} {
		read(t, appended(fixture(t, "eos.cfg"), "interface Ethernet1/1\n   speed 100g\n"+lines)).want("net/mtu", "Ethernet1/1", rules.Pass)
	}
}

func TestAPortThatAPagerIndented(t *testing.T) {
	lines := "vlan 7\n   name gpu\n!\n --More--          interface Ethernet1/1\n   mtu 1500"
	read(t, appended(fixture(t, "eos.cfg"), lines)).want("net/mtu", "Ethernet1/1", rules.Fail)
}

func TestAWrappedJunosStatement(t *testing.T) {
	lines := "interfaces {\n    et-0/0/0\n    {\n        mtu\n1514;\n    }\n}"
	st.Want(t, read(t, appended(fixture(t, "junos.conf"), lines)).port("et-0/0/0").MTU, 1500)
}

// The fixtures get the first and last lines that the systems print.
func TestAListingThatIsCutAtAnyLine(t *testing.T) {
	nxos := fixture(t, "nxos.cfg").Replace(t, "\nversion ", "\n!Time: Mon Jan  5 10:00:00 2026\nversion ",
		"router bgp", "line vty\nrouter bgp")
	os10 := appended(fixture(t, "os10.cfg").Replace(t, "10.5.6.2\n", "10.5.6.2\n! Last configuration change at Jan  05 10:00:00 2026\n"),
		"telemetry")
	for last, file := range map[string]st.File{
		"end": fixture(t, "eos.cfg"), "line vty": nxos, "telemetry": os10, "    system:": everySystem(t)["leaf1.yaml"],
	} {
		read(t, file).wantVerdict(rules.Ready)
		lines := strings.SplitAfter(file.Text, "\n")
		for count := 5; count < file.LineOf("\n"+last+"\n")+1; count++ {
			a := read(t, text(strings.Join(lines[:count], "")))
			if !a.isUnread() || a.result.Verdict != rules.Incomplete {
				t.Errorf("%s, cut after line %d, is %s with notes %v", file.Path, count, a.result.Verdict, a.model.Notes)
			}
		}
	}
}

func TestOtherSignsOfACut(t *testing.T) {
	files := everySystem(t)
	for name, tail := range map[string]string{
		"nxos.cfg":      "interface Ethernet1/1\n  mtu 92",
		"os10.cfg":      "interface ethernet1/1/1\n priority-flow-con",
		"sonic-cli.cfg": "--more--",
		"junos.conf":    "---(more 45%)---\n",
		"leaf1.txt":     "nv set interface swp9 link sp",
		"leaf1.yaml":    "    vrf:\n",
	} {
		file := files[name]
		if a := read(t, text(strings.TrimSpace(file.Text))); a.isUnread() {
			t.Errorf("%s without its last newline has notes %v", name, a.model.Notes)
		}
		if a := read(t, text(file.Text+tail)); !a.isUnread() || a.result.Verdict != rules.Incomplete {
			t.Errorf("%s, ending in %q, is %s with notes %v", name, tail, a.result.Verdict, a.model.Notes)
		}
	}
	read(t, text("! Command: show running-config interfaces Et1\ninterface Ethernet1\n   mtu 9214\n")).wantNoNotes()
}
