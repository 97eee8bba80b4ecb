package host

import (
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

func (f *file) readNetdevFile(n *netdev, name string) {
	switch name {
	case "mtu":
		store(f, &n.mtu, func(text string) (fabric.Bytes, bool) {
			mtu, ok := number(text, maxMTU)
			return fabric.Bytes(mtu), ok && mtu > 0
		})
	case "speed":
		n.speed.miss(noReportedSpeed)
		storeIfValid(f, &n.speed, func(text string) (fabric.Speed, bool) {
			speed, ok := number(text, 1e8)
			return fabric.Speed(speed), ok && speed > 0
		})
	case "carrier":
		storeIfValid(f, &n.up, onOff)
	case "operstate":
		storeIfValid(f, &n.up, func(text string) (bool, bool) { return text == "up", text == "up" || strings.HasSuffix(text, "down") })
	case "flags":
		store(f, &n.enabled, func(text string) (bool, bool) {
			flags, ok := integer(16)(text)
			return flags&1 != 0, ok
		})
	case "qos/trust":
		storeIfValid(f, &n.qos.trustTable, trustMode)
	}
	if rest, ok := strings.CutPrefix(name, "ecn/"); ok && strings.Contains(rest, "/") && !strings.HasSuffix(rest, "enable") {
		if !strings.Contains(rest, "/enable/") {
			rest = path.Base(rest)
		}
		store(f, n.congestion.setting(rest), integer(10))
	}
	if !f.failed && f.text != "" {
		f.readNetdevPlace(n, name)
	}
}

// readNetdevPlace reads the files that say how netdevs are stacked.
func (f *file) readNetdevPlace(n *netdev, name string) {
	switch name {
	case "address":
		keep(&n.mac, strings.ToLower(f.text))
	case "phys_port_name":
		keep(&n.portName, f.text)
	case "dev_port":
		n.devPort, _ = portNumber(f.text)
	case "master":
		keep(&n.master, path.Base(f.text))
	case "uevent":
		if kind := flagValue(strings.Fields(f.text), "DEVTYPE"); slices.Contains(virtualKinds, kind) {
			keep(&n.kind, kind)
		}
	case "bonding/mode":
		n.kind, n.bondMode, n.bondSeen = "bond", strings.Clone(firstWord(f.text)), f.from()
	case "bonding/slaves":
		n.kind, n.bondSeen = "bond", f.from()
		for member := range strings.FieldsSeq(f.text) {
			f.h.netdev(member).master = n.name
		}
	default:
		if lower, ok := strings.CutPrefix(name, "lower_"); ok && isName(lower) {
			keep(&n.lower, lower)
		}
	}
}
