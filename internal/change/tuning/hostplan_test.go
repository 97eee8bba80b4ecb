package tuning

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func hostPlan(t *testing.T, port *fabric.Port, keys string, tool driver.Tool) Plan {
	t.Helper()
	host := &fabric.Device{Name: "node1", Kind: fabric.Host, OS: fabric.Linux, Ports: []*fabric.Port{port}}
	return Tune(&fabric.Fabric{Devices: []*fabric.Device{host}}, profileOf(t, keys), Options{HostTool: tool})
}

func TestHostCommandsHoldOnlyWhatDiffers(t *testing.T) {
	port := readyPort()
	port.QoS.DSCP.Set(26, 0, fabric.Source{})
	port.NIC.Driver, port.QoS.PFC, port.RDMA.DefaultToS = "bnxt", known(fabric.Priorities(1)), known[fabric.ToS](0)
	plan := hostPlan(t, port, "cnp: {dscp: 46}", "")
	const folder = "/sys/kernel/config/rdma_cm/mlx5_0"
	const tos = "modprobe -q rdma_cm || true\nmkdir -p " + folder + "\necho N > " + folder + "/ports/1/default_roce_tos\nrmdir " + folder + "\n"
	for role, want := range map[FileRole]string{
		ApplyFile: "dcb app replace dev ens1 dscp-prio 26:3 46:6\ndcb pfc set dev ens1 prio-pfc all:off 3:on\n" + strings.Replace(tos, "N", "106", 1),
		RollbackFile: strings.Replace(tos, "N", "0", 1) +
			"dcb pfc set dev ens1 prio-pfc all:off 1:on\ndcb app replace dev ens1 dscp-prio 26:0\ndcb app del dev ens1 dscp-prio 46:6\n",
	} {
		if diff := cmp.Diff(hostDialect.start+repeatDCB+want, fileOf(plan, role)); diff != "" {
			t.Errorf("%s: %s", role, diff)
		}
	}
	// A reboot loses the settings that were right already.
	for _, want := range []string{"mtu 4192", "dscp-prio 26:3 46:6 48:6", "rx off tx off", "all:off 3:on", "echo 106"} {
		if unit := fileOf(plan, UnitFile); !strings.Contains(unit, want) {
			t.Errorf("no %q in\n%s", want, unit)
		}
	}
	if plan := hostPlan(t, readyPort(), "", ""); len(plan.Devices[0].Changes)+len(plan.Devices[0].Files) > 0 {
		t.Error(planText(plan))
	}
}

func TestMlnxQoSCommands(t *testing.T) {
	port := factoryPort()
	port.QoS.Watchdog = known(fabric.Watchdog{})
	port.RDMA.Congestion.React = map[fabric.Priority]fabric.Fact[bool]{5: known(false)}
	want := `ip link set dev ens1 mtu 4200
mlnx_qos -i ens1 --trust dscp
mlnx_qos -i ens1 --dscp2prio set,26,5
ethtool -A ens1 rx off tx off
mlnx_qos -i ens1 --pfc 0,0,0,0,0,1,0,0
mlnx_qos -i ens1 --cable_len 30
cma_roce_tos -d mlx5_0 -p 1 -t 106
ethtool --set-tunable ens1 pfc-prevention-tout 100
echo 1 > /sys/class/net/ens1/ecn/roce_rp/enable/5
`
	if diff := cmp.Diff(hostDialect.start+want, fileOf(hostPlan(t, port, "roce: {priority: 5}\npfc: {cable: 30m}", driver.MlnxQoS), ApplyFile)); diff != "" {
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
	want := hostDialect.start + repeatDCB + "dcb pfc set dev ens1 prio-pfc all:off\nethtool -A ens1 rx on tx on\n"
	if diff := cmp.Diff(want, fileOf(hostPlan(t, readyPort(), "extends: global-pause", ""), ApplyFile)); diff != "" {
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
