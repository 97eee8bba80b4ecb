package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// namesAreSafe rules out what quoting cannot: options, paths and control characters.
func (h hostPortPlan) namesAreSafe() bool {
	names := h.netdevs()
	if h.RDMA != nil {
		names = append(names, h.RDMA.Device)
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		return strings.Trim(name, ".") == "" || name[0] == '-' || strings.ContainsFunc(name, unicode.IsSpace) ||
			strings.Contains(name, "/") || name == fabric.Unnamed || quote.Terminal(name) != name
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
	w, turnOn := h.writer, &Change[bool]{false, true}
	for _, c := range h.MTU {
		steps = append(steps, both(&c.Change, func(mtu fabric.Bytes) string { return driver.SetMTU(c.Netdev, mtu) })...)
	}
	if unlock, undo := w.Unlock(); h.takesDCBX() {
		steps = append(steps, step{apply: []string{unlock}, undo: []string{undo}})
	}
	if len(h.DSCP) > 0 {
		steps = append(steps, h.markingStep())
	}
	// A port has either PFC or 802.3x pause, so the one goes off before the other comes on.
	first, second := both(h.GlobalPause, w.Pause), both(h.PFC, w.PFC)
	if h.GlobalPause != nil && h.GlobalPause.New != (fabric.Pause{}) {
		first, second = second, first
	}
	steps = slices.Concat(steps, first, second, both(h.Cable, w.Cable))
	if h.ToS != nil {
		steps = append(steps, step{apply: w.DefaultToS(h.ToS.New), undo: w.DefaultToS(h.ToS.Old)})
	}
	if h.watchdog {
		steps = append(steps, both(turnOn, w.StormGuard)...)
	}
	for _, side := range h.ecnSides {
		steps = append(steps, both(turnOn, func(on bool) string { return w.ECN(side, h.priority, on) })...)
	}
	return steps
}

// takesDCBX reports whether the plan has DCB settings that the driver refuses while its firmware owns DCBX.
func (h hostPortPlan) takesDCBX() bool {
	unlock, _ := h.writer.Unlock()
	return unlock != "" && (len(h.DSCP) > 0 || h.PFC != nil)
}

func (h hostPortPlan) markingStep() step {
	var forth, back []driver.DSCPEntry
	for _, c := range h.DSCP {
		forth = append(forth, driver.DSCPEntry{DSCP: c.DSCP, Old: c.Old, New: c.New})
		back = append(back, driver.DSCPEntry{DSCP: c.DSCP, Old: c.New, New: c.Old})
	}
	trust := cmp.Or(h.Trust, &Change[fabric.Trust]{})
	return step{apply: h.writer.Marking(trust.New, forth...), undo: h.writer.Marking(trust.Old, back...)}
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
