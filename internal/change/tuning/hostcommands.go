package tuning

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// HostTool is the program that a host's commands set QoS with.
type HostTool string

// The tools. MlnxQoS holds for mlx5 ports only.
const (
	DCB     HostTool = "dcb"
	MlnxQoS HostTool = "mlnx_qos"
)

// stormGuardMilliseconds is what mlx5 takes for `auto`.
const stormGuardMilliseconds = 100

// namesAreSafe rules out what quoting cannot: options, paths and control characters.
func (h hostPortPlan) namesAreSafe() bool {
	names := h.netdevs()
	if h.RDMA != nil {
		names = append(names, h.RDMA.Device)
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		return strings.Trim(name, ".") == "" || name[0] == '-' || strings.ContainsFunc(name, unicode.IsSpace) ||
			strings.Contains(name, "/") || quote.Terminal(name) != name
	})
}

func (h hostPortPlan) netdevs() []string {
	names := []string{h.Port}
	for _, c := range h.MTU {
		if !slices.Contains(names, c.Netdev) {
			names = append(names, c.Netdev)
		}
	}
	return names
}

// both returns the step that sets a changed value and puts it back, or none.
func both[T comparable](c *Change[T], command func(T) string) []step {
	if c == nil {
		return nil
	}
	return []step{{apply: []string{command(c.New)}, undo: []string{command(c.Old)}}}
}

// steps returns the port's shell commands.
func (h hostPortPlan) steps() (steps []step) {
	dev := quote.Shell(h.Port)
	for _, c := range h.MTU {
		steps = append(steps, both(&c.Change, func(mtu fabric.Bytes) string {
			return fmt.Sprintf("ip link set dev %s mtu %d", quote.Shell(c.Netdev), mtu)
		})...)
	}
	if len(h.DSCP) > 0 {
		back := make([]DSCPChange, len(h.DSCP))
		for i, c := range h.DSCP {
			back[i] = DSCPChange{c.DSCP, *c.reversed()}
		}
		steps = append(steps, step{apply: h.dscpCommands(h.Trust, h.DSCP), undo: h.dscpCommands(h.Trust.reversed(), back)})
	}
	steps = slices.Concat(steps,
		both(h.GlobalPause, func(pause fabric.Pause) string { return "ethtool -A " + dev + " " + describePause(pause) }),
		both(h.PFC, h.pfcCommand), both(h.Cable, h.cableCommand), both(h.ToS, h.tosCommand))
	if h.watchdog {
		steps = append(steps, both(&Change[int]{0, stormGuardMilliseconds}, func(ms int) string {
			return fmt.Sprintf("ethtool --set-tunable %s pfc-prevention-tout %d", dev, ms)
		})...)
	}
	for _, point := range h.ecnPoints {
		steps = append(steps, both(&Change[int]{0, 1}, func(on int) string {
			return fmt.Sprintf("echo %d > %s", on, quote.Shell(fmt.Sprintf("/sys/class/net/%s/ecn/%s/enable/%v", h.Port, point, h.priority)))
		})...)
	}
	return steps
}

func (h hostPortPlan) dscpCommands(trust *Change[fabric.Trust], changes []DSCPChange) (commands []string) {
	dev := quote.Shell(h.Port)
	if h.vendorTools {
		if trust != nil {
			commands = append(commands, fmt.Sprintf("mlnx_qos -i %s --trust %s", dev, trust.New))
		}
		for _, c := range changes {
			switch {
			case trust != nil && (trust.New != fabric.TrustDSCP || c.New == fabric.Priority(c.DSCP>>3)):
				// --trust empties the table, or fills it with the default.
			case c.New != fabric.NoPriority:
				commands = append(commands, fmt.Sprintf("mlnx_qos -i %s --dscp2prio set,%d,%v", dev, c.DSCP, c.New))
			default:
				commands = append(commands, fmt.Sprintf("mlnx_qos -i %s --dscp2prio del,%d,%v", dev, c.DSCP, c.Old))
			}
		}
		return commands
	}
	var set, deleted string
	for _, c := range changes {
		if c.New != fabric.NoPriority {
			set += fmt.Sprintf(" %d:%v", c.DSCP, c.New)
		} else {
			deleted += fmt.Sprintf(" %d:%v", c.DSCP, c.Old)
		}
	}
	if trust != nil && trust.New != fabric.TrustDSCP {
		return []string{"dcb app flush dev " + dev + " dscp-prio"}
	}
	if set != "" {
		commands = append(commands, "dcb app replace dev "+dev+" dscp-prio"+set)
	}
	if deleted != "" {
		commands = append(commands, "dcb app del dev "+dev+" dscp-prio"+deleted)
	}
	return commands
}

func (h hostPortPlan) pfcCommand(set fabric.PrioritySet) string {
	command, flags := "dcb pfc set dev "+quote.Shell(h.Port)+" prio-pfc all:off", slices.Repeat([]string{"0"}, fabric.PriorityCount)
	for _, priority := range set.List() {
		command, flags[priority] = command+" "+priority.String()+":on", "1"
	}
	if h.vendorTools {
		return "mlnx_qos -i " + quote.Shell(h.Port) + " --pfc " + strings.Join(flags, ",")
	}
	return command
}

func (h hostPortPlan) cableCommand(cable fabric.Metres) string {
	if h.vendorTools {
		return fmt.Sprintf("mlnx_qos -i %s --cable_len %d", quote.Shell(h.Port), int(cable))
	}
	return fmt.Sprintf("dcb pfc set dev %s delay %d", quote.Shell(h.Port), int(cable))
}

func (h hostPortPlan) tosCommand(tos fabric.ToS) string {
	if h.vendorTools {
		return fmt.Sprintf("cma_roce_tos -d %s -p %d -t %d", quote.Shell(h.RDMA.Device), h.RDMA.Number, tos)
	}
	folder := "/sys/kernel/config/rdma_cm/" + h.RDMA.Device
	return fmt.Sprintf("modprobe -q rdma_cm || true; mkdir -p %s; echo %d > %s", quote.Shell(folder), tos, quote.Shell(fmt.Sprintf("%s/ports/%d/default_roce_tos", folder, h.RDMA.Number)))
}

// unitEscapes keeps systemd from expanding anything inside double quotes.
var unitEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", "$$", "%", "%%")

// unit returns the systemd service that makes the settings at boot.
func (h hostPortPlan) unit(stem string) File {
	var devices, commands string
	for _, netdev := range h.netdevs() {
		devices += " sys-subsystem-net-devices-" + escapeUnitName(netdev) + ".device"
	}
	for _, s := range h.steps() {
		for _, command := range s.apply {
			if isDCB(command) {
				command += " || " + command // see repeatDCB
			}
			commands += `ExecStart=/bin/sh -c "` + unitEscapes.Replace(command) + "\"\n"
		}
	}
	name := "rocevet-" + fileWord(h.Port) + ".service"
	text := "[Unit]\nDescription=RoCE settings of " + fileWord(h.Port) + "\nRequires=" + devices[1:] + "\n" +
		"After=network.target sys-kernel-config.mount" + devices + "\nBefore=network-online.target\n\n" +
		"[Service]\nType=oneshot\nRemainAfterExit=yes\n" + commands + "\n[Install]\nWantedBy=multi-user.target\n"
	return File{
		Role: UnitFile, Name: stem + "." + name, Language: "ini", Text: text,
		Use: "Save it as /etc/systemd/system/" + name + " and run `sudo systemctl enable " + name + "`; a rollback must disable it.",
	}
}

// escapeUnitName spells a name as systemd-escape does.
func escapeUnitName(name string) string {
	var out strings.Builder
	for i, c := range []byte(name) {
		if c == '_' || c == ':' || (c == '.' && i > 0) || (c < unicode.MaxASCII && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)))) {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, `\x%02x`, c)
		}
	}
	return out.String()
}
