package cliconfig_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func fill(percent float64) fabric.Threshold {
	return fabric.Threshold{Amount: percent, Unit: fabric.InPercent}
}

func TestJunosAIFabricLeaf(t *testing.T) {
	a := read(t, st.Sample(t, "junos/jvd-aiml-leaf1-qfx5240.conf"))
	port := a.port("et-0/0/12:0")
	class := port.QoS.ClassAt(3)
	a.wantPriorities(port.Name, map[fabric.DSCP]fabric.Priority{26: 3, 48: fabric.NoPriority})
	st.Want(t, port.QoS.PFC, fabric.Priorities(3))
	st.Want(t, class.Queue, 4)
	st.Want(t, class.ECN.Min, fill(55))
	st.Want(t, class.ECN.Max, fill(90))
	st.Want(t, class.ECN.Pmax, 1)
	st.Want(t, port.QoS.DSCP.Class(48), 3)
	st.Want(t, port.QoS.Class(3).Scheduler, fabric.Scheduler{Discipline: fabric.Strict})
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{Enabled: true})
	st.Want(t, port.MTU, 9170)
	st.Want(t, port.Speed, 400*fabric.Gbps)
	st.Want(t, a.port("et-0/0/41:0").MTU, 9178)
	for i, share := range []fabric.Fraction{0.66, 0.24, 0.1} {
		st.Want(t, a.device().Pools[i].Share, share)
	}
	a.wantHealthy()
}

func TestJunosStorageLeaf(t *testing.T) {
	a := read(t, st.Sample(t, "junos/jvd-5stage-storage-leaf1-qfx5130.excerpt.conf"))
	qos := a.port("et-0/0/2").QoS
	st.Want(t, qos.PFC, 0)
	for dscp, queue := range map[uint8]fabric.ClassID{8: 5, 26: 5, 10: 0, 48: 7} {
		st.Want(t, qos.DSCP.Class(dscp), queue)
	}
	st.Want(t, qos.Class(5).ECN.Min, fill(1))
	st.Want(t, qos.Class(5).ECN.Max, fill(2))
	st.Want(t, qos.Class(0).ECN.Min, fill(0))
	st.Want(t, qos.Class(0).ECN.Max, fill(20))
	st.Want(t, qos.Class(5).Remark, 8)
	a.want("pfc/priorities", "et-0/0/2", rules.Fail)
	a.under("extends: ecn-only").wantHealthy()
}

func TestJunosHealthyLeaf(t *testing.T) {
	file := fixture(t, "junos.conf")
	a := read(t, file)
	a.wantHealthy()
	a.wantNoSecret()
	if got := a.portNames(); got != "et-0/0/0 et-0/0/8 et-0/0/9" {
		t.Errorf("got ports %s", got)
	}
	port := a.port("et-0/0/0")
	st.Want(t, port.MTU, 9202)
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{Enabled: true, Detect: 40 * time.Millisecond})
	st.Want(t, a.port("et-0/0/9").MTU, 9000)
	if got := port.QoS.PriorityOf(26).Source().Line; got != file.LineOf("code-points [") {
		t.Errorf("the priority is from line %d", got)
	}
}

// asSetCommands does what `display set` does, for a file with one statement on each line.
func asSetCommands(file st.File) st.File {
	var path, commands []string
	for line := range strings.Lines(file.Text) {
		switch line = strings.TrimSpace(line); {
		case strings.HasSuffix(line, " {"):
			path = append(path, strings.TrimSuffix(line, " {"))
		case line == "}":
			path = path[:len(path)-1]
		case strings.HasSuffix(line, ";"):
			commands = append(commands, "set "+strings.Join(path, " ")+" "+strings.TrimSuffix(line, ";"))
		}
	}
	file.Text = strings.Join(commands, "\n")
	return file
}

func TestJunosSetCommandsReadLikeBraces(t *testing.T) {
	for _, name := range []string{"jvd-aiml-leaf1-qfx5240.conf", "jvd-5stage-storage-leaf1-qfx5130.excerpt.conf"} {
		file := st.Sample(t, "junos/"+name)
		split := asSetCommands(file)
		split.Text = regexp.MustCompile(`(?m)^(.* class \S+) (queue-num \d) (no-loss) (.*)$`).ReplaceAllString(split.Text, "$1 $2\n$1 $3\n$1 $4")
		if braces, set := read(t, file).summary(), read(t, split).summary(); !slices.Equal(braces, set) {
			t.Errorf("%s: the findings differ", name)
		}
	}
}

func TestJunosChanges(t *testing.T) {
	const set, remove = "set class-of-service ", "delete class-of-service "
	const filter = "set interfaces et-0/0/0 unit 0 family inet filter input F\nset firewall family inet filter F term t then forwarding-class CNP\n" +
		"set firewall family inet filter F term t from "
	testChanges(t, "junos.conf", "et-0/0/0", []change{
		{"the port overrides its group", "set interfaces et-0/0/0 mtu 1514", "net/mtu", rules.Fail},
		{"deactivated", "set interfaces et-0/0/0 mtu 1514\ndeactivate interfaces et-0/0/0 mtu", "net/mtu", rules.Pass},
		{"group excepted", "set interfaces et-0/0/0 apply-groups-except jumbo", "net/mtu", rules.Fail},
		{"IP MTU", "edit interfaces et-0/0/0\nset unit 0 family inet mtu 1500\ntop", "net/mtu", rules.Fail},
		{"a range", "wildcard range set interfaces et-0/0/[0-1] mtu 2000", "net/mtu", rules.Fail},
		{"deleting what is not read", "delete groups jumbo interfaces <et-*> hold-time", "net/mtu", rules.Pass},
		{"in a bundle", "set interfaces ae1 mtu 1514\nset interfaces et-0/0/0 ether-options 802.3ad ae1\nset interfaces et-0/0/0 ether-options 802.3ad lacp force-up", "net/mtu", rules.Fail},
		{"MRU", set + "congestion-notification-profile pfc input dscp code-point 011010 pfc mru 2240", "net/mtu", rules.Fail},
		{"code point deleted", remove + "classifiers dscp roce forwarding-class ROCE loss-priority low code-points 011010", "qos/dscp-map", rules.Fail},
		{"the other deleted", remove + "classifiers dscp roce forwarding-class ROCE loss-priority low code-points 011000", "qos/dscp-map", rules.Pass},
		{"moved by alias", set + "classifiers dscp roce forwarding-class CNP loss-priority low code-points af31", "qos/dscp-map", rules.Fail},
		{"imported", set + "classifiers dscp new import roce\n" + set + "interfaces et-0/0/0 unit 0 classifiers dscp new", "qos/dscp-map", rules.Pass},
		{"another priority", set + "forwarding-classes class ROCE pfc-priority 4", "qos/dscp-map", rules.Fail},
		{"numbered by its pause", remove + "forwarding-classes class ROCE pfc-priority", "pfc/priorities", rules.Pass},
		{"lossy class", remove + "forwarding-classes class ROCE no-loss", "pfc/priorities", rules.Fail},
		{"no headroom", set + "shared-buffer ingress buffer-partition lossless-headroom percent 0", "pfc/headroom", rules.Fail},
		{"by 802.1p", remove + "congestion-notification-profile pfc input\n" + set + "congestion-notification-profile pfc input ieee-802.1 code-point 011 pfc", "pfc/priorities", rules.Pass},
		{"profile unbound", remove + "interfaces et-* congestion-notification-profile", "pfc/priorities", rules.Fail},
		{"replaced in braces", "class-of-service { schedulers { replace: marking { priority low; } } }", "ecn/enabled", rules.Fail},
		{"no drop profile", remove + "schedulers marking drop-profile-map", "ecn/enabled", rules.Fail},
		{"undefined map", set + "interfaces et-0/0/0 scheduler-map other", "qos/policy", rules.Fail},
		{"hierarchical", remove + "interfaces et-* scheduler-map\n" + set + "traffic-control-profiles T scheduler-map roce\n" +
			set + "interfaces et-* forwarding-class-set S output-traffic-control-profile T", "ecn/enabled", rules.Pass},
		{"filter by DSCP", filter + "dscp 26", "qos/dscp-map", rules.Fail},
		{"filter of other traffic", filter + "protocol tcp", "qos/dscp-map", rules.Pass},
		{"filter by address", filter + "source-address 10.0.0.0/8", "qos/dscp-map", rules.Unknown},
		{"not understood, in decimal", set + "classifiers dscp roce forwarding-class ROCE loss-priority low code-points 26", "qos/dscp-map", rules.Unknown},
		{"not understood statement", set + "schedulers marking SECRET on", "ecn/enabled", rules.Unknown},
		{"not understood elsewhere", set + "schedulers first SECRET on", "ecn/enabled", rules.Pass},
		{"not understood level", set + "drop-profiles ecn fill-level NaN drop-probability 5", "ecn/enabled", rules.Unknown},
		{"not understood value", "set interfaces et-0/0/0 mtu SECRET", "net/mtu", rules.Unknown},
		{"not understood command", "rename class-of-service schedulers marking to SECRET", "ecn/enabled", rules.Unknown},
	})
}

func TestJunosCutShort(t *testing.T) {
	file := fixture(t, "junos.conf")
	file.Text, _, _ = strings.Cut(file.Text, "    scheduler-maps {")
	a := read(t, file)
	a.wantAlarms()
	a.wantVerdict(rules.Incomplete)
	st.WantNote(t, a.model, fabric.NoteUnread, strings.Count(file.Text, "\n")+1)
}

func TestJunosSession(t *testing.T) {
	a := read(t, text(`admin@leaf1> show configuration interfaces
et-0/0/0 {
    mtu 1514;
}

{master:0}
admin@leaf1# edit interfaces

[edit interfaces]
admin@leaf1# set et-0/0/0 mtu 9216

[edit interfaces]
`))
	st.Want(t, a.port("et-0/0/0").MTU, 9202)
}

func TestJunosNeighbours(t *testing.T) {
	spine := st.File{Path: "spine1.conf", Text: "set system host-name spine1\nset interfaces et-0/0/5 description \"to leaf1\"\n"}
	a := read(t, fixture(t, "junos.conf"), spine, text(`admin@leaf1> show lldp neighbors
Local Interface    Parent Interface    Chassis Id          Port info          System Name
em0                -                   00:00:5e:00:53:01   ge-0/0/1           oob
et-0/0/0.0         -                   0c:42:a1:00:00:01   ens1               node1.example.net
et-0/0/8           ae0                 00:00:5e:00:53:02   to leaf1           spine1
et-0/0/9           ae0                 0c:42:a1:00:00:03   0c:42:a1:00:00:03
`))
	a.wantNeighbours("et-0/0/0=node1.example.net/ens1", "et-0/0/8=spine1/et-0/0/5", "et-0/0/9=/0c:42:a1:00:00:03")
	a.want("fabric/mtu", "et-0/0/8", rules.Fail)
}
