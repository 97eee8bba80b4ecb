package tuning

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func hostPlan(t *testing.T, port *fabric.Port, keys string, tool driver.Tool) Plan {
	t.Helper()
	return Tune(hostOf(port), profileOf(t, keys), Options{HostTool: tool})
}

// withoutChecks leaves out a script's lines that read a setting back.
func withoutChecks(script string) string {
	return regexp.MustCompile(`(?m)^.*did not take.*\n`).ReplaceAllString(script, "")
}

func TestHostCommandsHoldOnlyWhatDiffers(t *testing.T) {
	port := readyPort()
	port.QoS.DSCP.Set(26, 0, fabric.Source{})
	port.NIC.Driver, port.QoS.PFC, port.RDMA.DefaultToS = "bnxt", known(fabric.Priorities(1)), known[fabric.ToS](0)
	plan := hostPlan(t, port, "cnp: {dscp: 46}", "")
	const folder = "/sys/kernel/config/rdma_cm/mlx5_0"
	const tos = "(mkdir " + folder + " 2>/dev/null && trap 'rmdir " + folder + "' EXIT; echo N > " + folder + "/ports/1/default_roce_tos)\n" +
		"# " + driver.MustReconnect + "\n"
	for role, want := range map[FileRole]string{
		ApplyFile: "dcb app replace dev ens1 dscp-prio 26:3 46:6\ndcb pfc set dev ens1 prio-pfc all:off 3:on\n" + strings.Replace(tos, "N", "106", 1),
		RollbackFile: strings.Replace(tos, "N", "0", 1) +
			"dcb pfc set dev ens1 prio-pfc all:off 1:on\ndcb app replace dev ens1 dscp-prio 26:0\ndcb app del dev ens1 dscp-prio 46:6\n",
	} {
		if diff := cmp.Diff(hostDialect.start+strictDCB+want, withoutChecks(fileOf(plan, role))); diff != "" {
			t.Errorf("%s: %s", role, diff)
		}
	}
	unit := fileOf(plan, UnitFile)
	for text, want := range map[string]bool{
		"dscp-prio 26:3 46:6\"": true, "all:off 3:on": true, "echo 106": true, "[ -e /sys/class/infiniband/mlx5_0 ]": true,
		"mtu": false, "ethtool": false,
	} {
		if strings.Contains(unit, text) != want {
			t.Errorf("whether it has %q should be %v:\n%s", text, want, unit)
		}
	}
	if plan := hostPlan(t, readyPort(), "", ""); len(plan.Devices[0].Changes)+len(plan.Devices[0].Files) > 0 {
		t.Error(planText(plan))
	}
}

func TestMlnxQoSCommands(t *testing.T) {
	port := factoryPort()
	port.QoS.Watchdog = known(fabric.Watchdog{})
	port.RDMA.Congestion.React = &fabric.PrioritySwitches{5: known(false)}
	want := `ip link set dev ens1 mtu 4200
mlnx_qos -i ens1 --trust dscp
mlnx_qos -i ens1 --dscp2prio set,26,5
ethtool -A ens1 rx off tx off
mlnx_qos -i ens1 --pfc 0,0,0,0,0,1,0,0
ethtool --set-tunable ens1 pfc-prevention-tout 100
echo 1 > /sys/class/net/ens1/ecn/roce_rp/enable/5
cma_roce_tos -d mlx5_0 -p 1 -t 106
# ` + driver.MustReconnect + "\n"
	if diff := cmp.Diff(hostDialect.start+want, fileOf(hostPlan(t, port, "roce: {priority: 5}", driver.MlnxQoS), ApplyFile)); diff != "" {
		t.Error(diff)
	}
}

// The cabling file and the profile say how long the cable is. The driver's setting is only raised.
func TestMlx5CableSettingFollowsTheRealLength(t *testing.T) {
	for _, c := range []struct {
		laid       fabric.Metres
		keys, want string
	}{
		{99.5, "", "delay 100"}, {2, "", ""}, {2, "pfc: {cable: 50m}", ""}, {0, "pfc: {cable: 50m}", "delay 50"},
		{2, "declare: [{device: node1, cable: 80m}]", "delay 80"}, {0, "declare: [{device: node2, cable: 80m}]", ""},
	} {
		port := readyPort()
		if c.laid > 0 {
			port.Laid = known(c.laid)
		}
		plan := hostPlan(t, port, c.keys, driver.DCB)
		if got := fileOf(plan, ApplyFile); (got == "") != (c.want == "") || !strings.Contains(got, c.want) || (got != "" && !strings.Contains(fileOf(plan, RollbackFile), "delay 7\n")) {
			t.Errorf("%+v:\n%s", c, planText(plan))
		}
	}
}

func TestNamesCannotBecomeCommands(t *testing.T) {
	for _, name := range []string{"a b", "a\nb", "-a", "../a", "a\x1b[2J"} {
		port := factoryPort()
		port.Name = name
		if plan := hostPlan(t, port, "", ""); len(plan.Devices[0].Files) > 0 || strings.Contains(planText(plan), "\x1b") {
			t.Errorf("%q:\n%s", name, planText(plan))
		}
	}
	if runtime.GOOS == "windows" {
		t.Skip("the rest needs a POSIX shell")
	}
	port, dir := readyPort(), t.TempDir()
	port.Name, port.MTU = "a;$(b)`c`'\"%i\\", known[fabric.Bytes](1500)
	plan := hostPlan(t, port, "", "")
	if err := os.WriteFile(filepath.Join(dir, "ip"), []byte("#!/bin/sh\nprintf '%s\\n' \"$4\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("/bin/sh", "-c", fileOf(plan, ApplyFile))
	shell.Dir, shell.Env = dir, []string{"PATH=" + dir}
	if out, err := shell.CombinedOutput(); err != nil || string(out) != port.Name+"\n" {
		t.Errorf("ip got %q, %v", out, err)
	}
	for _, want := range []string{`dev 'a;$$(b)` + "`c`" + `'\\''\"%%i\\' mtu 4200"`, `devices-a\x3b\x24\x28b`} {
		if unit := fileOf(plan, UnitFile); !strings.Contains(unit, want) {
			t.Errorf("no %s in\n%s", want, unit)
		}
	}
}

func TestGlobalPauseComesOnAfterPFCGoesOff(t *testing.T) {
	want := hostDialect.start + strictDCB + "dcb pfc set dev ens1 prio-pfc all:off\nethtool -A ens1 rx on tx on\n"
	if diff := cmp.Diff(want, withoutChecks(fileOf(hostPlan(t, readyPort(), "extends: global-pause", ""), ApplyFile))); diff != "" {
		t.Error(diff)
	}
	if plan := hostPlan(t, factoryPort(), "extends: global-pause", ""); len(plan.Devices[0].Changes) > 0 {
		t.Error(planText(plan))
	}
}

func TestNoDCBCommandWhileNVRAMGivesDCBXToTheFirmware(t *testing.T) {
	port := factoryPort()
	port.NIC.Driver, port.QoS.DCBX = "bnxt", known(fabric.DCBXFirmware)
	plan := hostPlan(t, port, "", "")
	if strings.Contains(fileOf(plan, ApplyFile)+fileOf(plan, UnitFile), "dcb ") || !hasRemark(plan.Devices[0], Manual, "NVRAM") {
		t.Error(planText(plan))
	}
}

func TestDSCPStaysTrustedUntilRoCEHasAVLAN(t *testing.T) {
	for _, uppers := range [][]fabric.Upper{nil, {{Name: "ens1.100", Kind: "vlan", MTU: known[fabric.Bytes](4192)}}} {
		port := readyPort()
		port.RDMA.Uppers = uppers
		port.RDMA.GIDs = known([]fabric.GID{{Address: netip.MustParseAddr("198.18.0.1"), Version: 2, Netdev: "ens1"}})
		plan := hostPlan(t, port, "extends: pcp", "")
		if changed := strings.Contains(fileOf(plan, ApplyFile), "dcb app flush"); changed != (uppers != nil) {
			t.Error(planText(plan))
		}
	}
}

func TestIonicsPauseFlagsAreNeverWritten(t *testing.T) {
	port := factoryPort()
	port.NIC.Driver, port.QoS, port.RDMA.Addressed = "ionic", fabric.QoS{GlobalPause: known(fabric.Pause{})}, known(true)
	profile := profileOf(t, "extends: global-pause\nroce: {mtu: 4096}")
	plan := Tune(hostOf(port), profile, Options{Ansible: true})
	if text := fmt.Sprint(plan, rules.Judge(hostOf(port), profile, rules.Options{}).Findings); strings.Contains(text, "ethtool -A ens1") {
		t.Error(text)
	}
	if fileOf(plan, ApplyFile) == "" || !hasRemark(plan.Devices[0], Manual, "nicctl") {
		t.Error(planText(plan))
	}
}

func TestIcesTableNeverEmptiesUnlessItMust(t *testing.T) {
	const ets = "dcb ets set dev ens1 tc-tsa 0:ets 1:ets 2:ets 3:ets 4:ets 5:ets 6:ets 7:ets " +
		"tc-bw 0:40 1:60 2:0 3:0 4:0 5:0 6:0 7:0 prio-tc 0:0 1:0 2:0 3:1 4:0 5:0 6:0 7:0"
	for _, c := range []struct {
		table           map[uint8]fabric.ClassID
		apply, rollback string
	}{
		{map[uint8]fabric.ClassID{26: 2}, "replace 48:6; del 26:2; replace 26:3", "del 26:3; replace 26:2; del 48:6"},
		{map[uint8]fabric.ClassID{26: 2, 48: 6}, "del 26:2; replace 26:3", "del 26:3; replace 26:2"},
		{nil, "replace 26:3 48:6; " + ets, "dcb app flush dev ens1 dscp-prio; " + ets + "; dcb pfc set dev ens1 prio-pfc all:off 3:on"},
	} {
		port := readyPort()
		port.NIC.Driver, port.QoS.DSCP = "ice", &fabric.Classifier{}
		port.QoS.Settable = &fabric.SettableTables{ETS: known(fabric.ETS{
			ClassOf: [8]uint8{3: 1}, Share: [8]uint8{40, 60}, Discipline: [8]fabric.Discipline(slices.Repeat([]fabric.Discipline{fabric.Weighted}, 8)),
		})}
		for dscp, class := range c.table {
			port.QoS.DSCP.Set(dscp, class, fabric.Source{})
		}
		if c.table == nil {
			port.QoS.Trust = known(fabric.TrustPCP)
		}
		plan := hostPlan(t, port, "", "")
		for role, want := range map[FileRole]string{ApplyFile: c.apply, RollbackFile: c.rollback} {
			if got := dcbCommands(fileOf(plan, role)); got != want {
				t.Errorf("%s:\ngot  %s\nwant %s", role, got, want)
			}
		}
		if !hasRemark(plan.Devices[0], Caution, "down and up") {
			t.Error(planText(plan))
		}
	}
}

// dcbCommands shortens those of a script to one line.
func dcbCommands(script string) string {
	all := strings.Join(regexp.MustCompile(`(?m)^dcb .*`).FindAllString(script, -1), "; ")
	return regexp.MustCompile(`dcb app (replace|del) dev ens1 dscp-prio`).ReplaceAllString(all, "$1")
}

func TestAFindingOnIceWarnsAndKeepsTheLastEntry(t *testing.T) {
	port := readyPort()
	port.NIC.Driver, port.QoS.DSCP, port.RDMA.Addressed = "ice", &fabric.Classifier{}, known(true)
	port.QoS.DSCP.Set(26, 2, fabric.Source{})
	findings := rules.Judge(hostOf(port), profileOf(t, ""), rules.Options{}).Findings
	fix := findings[slices.IndexFunc(findings, func(f rules.Finding) bool { return f.Rule == "qos/dscp-map" })].Fix
	if dcbCommands(fix) != "replace 0:0; del 26:2; replace 26:3; del 0:0" || !strings.Contains(fix, "down and up") {
		t.Error(fix)
	}
}

func TestAScriptFailsWhenDCBDoes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell")
	}
	port := readyPort()
	port.QoS.PFC = known(fabric.Priorities())
	script := fileOf(hostPlan(t, port, "", ""), ApplyFile)
	const shows = `#!/bin/sh
if [ $2 = show ]; then [ -e taken ] && echo prio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off; exit; fi
`
	for program, succeeds := range map[string]bool{
		": >taken": true, "exit 0": false, ": >taken; exit 1": false, ": >taken; echo Could not add new APP entries >&2": false,
		`[ -e taken ] || { : >taken; echo Protocol error >&2; exit 1; }`: true,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "dcb"), []byte(shows+program+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		shell := exec.Command("/bin/sh", "-c", script)
		shell.Dir, shell.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin"}
		if out, err := shell.CombinedOutput(); (err == nil) != succeeds {
			t.Errorf("with a dcb that does %q: %v, %s", program, err, out)
		}
	}
}

func TestABondsToSIsSetOnceAndNamesWhoMustReconnect(t *testing.T) {
	first, second := readyPort(), readyPort()
	second.Name, second.RDMA = "ens2", first.RDMA
	first.RDMA.DefaultToS, first.RDMA.Bond = known[fabric.ToS](0), &fabric.Bond{Name: "bond0", Members: []*fabric.Port{first, second}}
	model := hostOf(first, second)
	model.Devices[0].Storage.Sessions = []fabric.Session{{Role: fabric.NVMeHost}, {Role: fabric.ISERInitiator, ToS: known[fabric.ToS](106)}}
	plan := Tune(model, profileOf(t, ""), Options{})
	if len(plan.Devices[0].Files) != 3 || !strings.Contains(fileOf(plan, UnitFile), "grep -qsxF bond0 /sys/class/infiniband/mlx5_0/") ||
		!hasRemark(plan.Devices[0], Caution, "include NVMe-oF controllers") || hasRemark(plan.Devices[0], Caution, "iSER") {
		t.Error(planText(plan))
	}
}

func TestAnsibleTasksKeepNamesAsText(t *testing.T) {
	port := factoryPort()
	port.Name = "{{a}}:#'b"
	var tasks []map[string]yaml.Node
	text := fileOf(Tune(hostOf(port), profileOf(t, ""), Options{Ansible: true}), AnsibleFile)
	if err := yaml.Unmarshal([]byte(text), &tasks); err != nil || len(tasks) != 1 {
		t.Fatalf("%v\n%s", err, text)
	}
	program := tasks[0]["ansible.builtin.shell"].Content[1]
	if program.Tag != "!unsafe" || !strings.Contains(program.Value, `dev '{{a}}:#'\''b' mtu 4200`) || strings.Contains(tasks[0]["name"].Value, "{") {
		t.Error(text)
	}
}
