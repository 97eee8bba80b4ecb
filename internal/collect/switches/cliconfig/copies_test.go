package cliconfig_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

var pfcLine = regexp.MustCompile(`(?m)^.*(?:priority-flow-control (?:on|mode on|priority 3)|congestion-notification-profile \S+;|` +
	`"pfc_enable".*,|nv set qos roce |mode: lossless).*\n`)

// withoutPFC leaves PFC to the system's default, which a line of another copy must not fill in.
func withoutPFC(file st.File) string {
	return pfcLine.ReplaceAllString(file.Text, "")
}

func TestTheRunningConfigurationCounts(t *testing.T) {
	type commands struct{ running, startup string }
	cli := commands{"leaf1# show running-config\n", "leaf1# sh start\n"}
	for name, typed := range map[string]commands{
		"eos.cfg": cli, "nxos.cfg": cli, "os10.cfg": cli, "sonic-cli.cfg": cli,
		"junos.conf": {"admin@leaf1> show configuration\n", "admin@leaf1> show system rollback 1\n"},
		"leaf1.json": {"admin@leaf1:~$ show runningconfiguration all\n", "admin@leaf1:~$ sudo cat /etc/sonic/config_db.json\n"},
		"leaf1.txt":  {"cumulus@leaf1:mgmt:~$ nv config show -o commands\n", "cumulus@leaf1:mgmt:~$ nv config show -r startup -o commands\n"},
	} {
		file := everySystem(t)[name]
		running, startup := withoutPFC(file), strings.Replace(file.Text, "show running-config", "show startup-config", 1)
		want := read(t, text(running)).summary()
		if slices.Equal(want, read(t, file).summary()) {
			t.Fatalf("%s is the same without PFC", name)
		}
		for form, files := range map[string][]st.File{
			"running first": {text(typed.running + running + typed.startup + startup)},
			"startup first": {text(typed.startup + startup + typed.running + running)},
			"listed twice":  {text(typed.running + file.Text + typed.running + running)},
			"two logs":      {{Path: "a.log", Text: typed.startup + startup}, {Path: "b.log", Text: typed.running + running}},
			"by name":       {{Path: "leaf1-startup.cfg", Text: file.Text}, {Path: "leaf1.cfg", Text: running}},
			"old and new":   {{Path: "old.cfg", Text: file.Text}, {Path: "new.cfg", Text: running}},
		} {
			if a := read(t, files...); !slices.Equal(a.summary(), want) {
				t.Errorf("%s, %s: got other findings than for the running one alone, and notes %v", name, form, a.model.Notes)
			}
		}
	}
}

func TestCopiesThatOnlyTheirHeadersTell(t *testing.T) {
	file := fixture(t, "eos.cfg")
	startup := file.Replace(t, "show running-config", "show startup-config")
	read(t, text(withoutPFC(file)+startup.Text)).want("pfc/priorities", "Ethernet1/1", rules.Fail)
	read(t, startup).wantHealthy()

	st.WantUnknown(t, read(t, file, text(withoutPFC(file))).port("Ethernet1/1").QoS.PFC, fabric.Unreliable)

	excerpt := text("leaf1#show run int et1/1\ninterface Ethernet1/1\n   no switchport\n   qos trust dscp\n")
	read(t, startup, excerpt).want("net/mtu", "Ethernet1/1", rules.Fail)
}

func TestSwitchesThatKeptTheFactoryName(t *testing.T) {
	config := everySystem(t)["leaf1.json"].Replace(t, "leaf1", "sonic").Text
	for _, c := range []struct {
		first, second string
		want          int
	}{{"a.json", "b.json", 2}, {"tor1-running.json", "tor2-startup.json", 2}, {"running.json", "config_db.json", 1}} {
		if got := read(t, st.File{Path: c.first, Text: config}, st.File{Path: c.second, Text: config}).model.Devices; len(got) != c.want {
			t.Errorf("%s and %s: got %d switches, want %d", c.first, c.second, len(got), c.want)
		}
	}
}
