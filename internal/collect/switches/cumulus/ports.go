package cumulus

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// everyPort stands for the ports of a switch whose inputs give its QoS and name none.
const everyPort = "swp*"

const (
	defaultMTU        = 9216
	defaultPollMillis = 100
	defaultPolls      = 3
)

// build makes the device. Ports that only `nv show` names get the global settings too.
func (b *builder) build(name string, shownPorts []string) *fabric.Device {
	device := &fabric.Device{Name: name, Kind: fabric.Switch, OS: fabric.Cumulus, Pools: b.pools, Tunnel: b.readTunnel()}
	configured, uses := b.portNames(), b.readUses()
	names := slices.Concat(slices.Collect(maps.Keys(configured)), shownPorts)
	slices.SortFunc(names, fabric.CompareNames)
	for _, name := range slices.Compact(names) {
		port := b.port(name)
		port.Use = uses[cmp.Or(port.Aggregate, name)]
		if inUse, listed := configured[name]; !listed {
			port.Enabled = fabric.Fact[bool]{}
		} else if !inUse {
			port.Enabled = implied(b.defaults, false)
		}
		device.Ports = append(device.Ports, port)
	}
	if len(names) == 0 && b.hasGlobalQoS() {
		device.Ports = []*fabric.Port{b.port(everyPort)}
	}
	b.findDefects()
	if slices.ContainsFunc(device.Ports, func(p *fabric.Port) bool { return p.QoS.PFC.Value() != 0 }) {
		b.findFlooding()
	}
	device.Defects = switches.SortedDefects(b.defects)
	return device
}

// portNames returns the ports that the settings name, with split ones as their
// parts. A part that nothing names is not in use, and maps to false.
func (b *builder) portNames() map[string]bool {
	names := map[string]bool{}
	for _, name := range slices.AppendSeq(b.root.find("interface").keys(), maps.Keys(b.bonds)) {
		name, _, _ = strings.Cut(name, ".") // a subinterface shows that its port is in use
		if !isPort(name) {
			continue
		}
		breakout := read(b.setting(name, "link", "breakout"), asBreakout).Value()
		count, _, _ := strings.Cut(breakout, "x")
		if parts, _ := strconv.Atoi(count); parts > 1 {
			for part := range parts {
				if part := name + "s" + strconv.Itoa(part); !names[part] {
					names[part] = false
				}
			}
		} else if breakout != "disabled" && breakout != "loopback" {
			names[name] = true
		}
	}
	return names
}

func (b *builder) port(name string) *fabric.Port {
	resolved, bond := b.policyOn(name), b.bonds[name]
	port := &fabric.Port{Name: name, Aggregate: bond, Cable: resolved.cable, QoS: resolved.qos, Gateways: b.gateways(cmp.Or(bond, name))}
	if speed := read(b.setting(name, "link", "speed"), asSpeed); speed.Value() > 0 || !speed.Known() {
		port.Speed = speed
	}
	// A bond gives its members its MTU.
	mtu := readOr(b.setting(name, "link", "mtu"), asMTU, b.defaults, defaultMTU)
	mtu = switches.OrDefault(read(b.setting(bond, "link", "mtu"), asMTU), mtu)
	port.MTU = fabric.Map(mtu, func(size int) fabric.Bytes { return fabric.Bytes(size) })

	state := readOr(b.setting(name, "link", "state"), asLinkState, b.defaults, "up")
	if ofBond := read(b.setting(bond, "link", "state"), asLinkState); ofBond.Value() == "down" {
		state = ofBond
	}
	port.Enabled = fabric.Map(state, func(state string) bool { return state == "up" })
	port.QoS.Watchdog = b.watchdog(name)
	bound := func(feature string) string {
		return read(b.portOrBond(name, "qos", feature, "profile"), asName).Value()
	}
	port.QoS.Named = &fabric.Policies{
		Classifier: bound(featureMapping), Pause: bound(featurePFC), Marking: bound(featureECN), LinkPause: bound(featureLinkPause),
	}
	port.QoS.Configured = b.hasGlobalQoS() || b.portOrBond(name, "qos") != nil ||
		slices.ContainsFunc(b.shown, func(shown *shownPolicy) bool { return shown.port == name })
	return port
}

func (b *builder) hasGlobalQoS() bool {
	return b.mode.Value() != "" || b.mode.Gap().Reason == fabric.NotUnderstood ||
		slices.ContainsFunc(portFeatures[:], func(feature string) bool { return b.globalProfile(feature).node != nil }) ||
		slices.ContainsFunc(b.shown, func(shown *shownPolicy) bool { return shown.port == "" })
}

func (b *builder) watchdog(port string) fabric.Fact[fabric.Watchdog] {
	on := readOr(b.setting(port, "qos", "pfc-watchdog", "state"), asSwitch, b.defaults, false)
	poll := readOr(b.root.find("qos", "pfc-watchdog", "polling-interval"), asCount, on, defaultPollMillis)
	polls := readOr(b.root.find("qos", "pfc-watchdog", "robustness"), asCount, on, defaultPolls)
	return fabric.Map(on, func(on bool) fabric.Watchdog {
		if !on {
			return fabric.Watchdog{}
		}
		interval := time.Duration(poll.Value()) * time.Millisecond
		return fabric.Watchdog{Enabled: true, Action: "drop", Detect: interval * time.Duration(polls.Value()), Restore: interval}
	})
}
