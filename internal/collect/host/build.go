package host

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// build turns what was gathered into the model's device.
func (h *host) build() *fabric.Device {
	device := &fabric.Device{
		Name: h.name, Kind: fabric.Host, OS: fabric.Linux,
		Version:     h.kernel.fact(h, subject{"the kernel", h.name}, noKernel),
		Modules:     h.loadedModules(),
		RDMADevices: h.deviceList(),
		Storage:     h.storage.model(h),
	}
	s, routes := h.stack(), h.routes()
	s.resolve(routes)
	ports := map[*netdev]*fabric.Port{}
	for _, r := range routes {
		s.fillRDMA(r)
		for _, n := range r.netdevs {
			ports[n] = s.port(n, r)
			device.Ports = append(device.Ports, ports[n])
		}
		if len(r.netdevs) == 0 {
			device.Ports = append(device.Ports, s.portWithoutNetdev(r))
		}
	}
	for _, n := range s.netdevs {
		if ports[n] == nil && (n.qos.hasDCB() || n.neighbours.seen() ||
			n.isPhysical() && (n.isDescribed(len(routes) == 0) || h.hardware.showsSignal(n.name))) {
			ports[n] = s.port(n, nil)
			device.Ports = append(device.Ports, ports[n])
		}
	}
	s.fillBonds(routes, ports)
	slices.SortStableFunc(device.Ports, func(a, b *fabric.Port) int { return fabric.CompareNames(a.Name, b.Name) })
	for _, t := range topics {
		if t.describeHost != nil {
			t.describeHost(h, device)
		}
	}
	return device
}

// isDescribed reports whether a netdev without RDMA is worth listing. One that
// `ip link` alone shows is, only when the host has no RDMA port to list instead.
func (n *netdev) isDescribed(linkSuffices bool) bool {
	return n.listed || n.statistics.Len() > 0 || n.qos.pause.seen() || n.driver.seen() || n.congestion.seen() ||
		linkSuffices && (n.mtu.seen() || n.up.seen() || n.speed.seen())
}

func (h *host) presentDevices() []*rdmaDevice {
	devices := slices.DeleteFunc(slices.Collect(maps.Values(h.devices)), func(d *rdmaDevice) bool { return d.removed })
	slices.SortFunc(devices, func(a, b *rdmaDevice) int { return fabric.CompareNames(a.name, b.name) })
	return devices
}

func (h *host) deviceList() fabric.Fact[[]string] {
	devices := h.presentDevices()
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.name
	}
	switch {
	case h.listed.Known():
		return fabric.Known(names, h.listed.Source())
	case len(devices) > 0:
		return fabric.Known(names, devices[0].source)
	}
	return fabric.Unknown[[]string](cmp.Or(h.listed.Gap(), *noDevices))
}

func (h *host) routes() []*route {
	var routes []*route
	for _, d := range h.presentDevices() {
		if d.excluded {
			continue
		}
		if len(d.ports) == 0 {
			d.port(1)
		}
		for _, p := range d.ports {
			r := &route{port: p, model: &fabric.RDMA{Device: d.name, Number: p.number, Driver: p.family()}}
			r.gids, r.model.GIDs = p.gids.fact(h, p.name())
			r.model.AllGIDs = r.model.GIDs.Known() && p.gids.areWhole()
			h.dropForeignGIDs(r)
			r.model.Protocol = p.protocol(h, r.gids)
			routes = append(routes, r)
		}
	}
	return routes
}

func (s *stack) fillRDMA(r *route) {
	h, p, d, m := s.h, r.port, r.port.device, r.model
	name := p.name()
	logical := p.logical.fact(h, subject{"the state", name}, noState)
	m.State = fabric.Map(logical, func(state string) fabric.PortState {
		return fabric.PortState{Active: state == "ACTIVE" || state == "ACTIVE_DEFER", Logical: state, Physical: p.physical.value()}
	})
	m.GIDSlots = p.gidSlots.fact(h, subject{"the size of the GID table", name}, nil)
	m.Representor = slices.ContainsFunc(r.netdevs, (*netdev).isRepresentor)
	m.Rate = p.rate.fact(h, subject{"the rate", name}, noRate)
	m.Firmware = d.firmware.fact(h, subject{"the firmware", d.name}, noIdentity)
	m.NodeGUID = d.guid.fact(h, subject{"the node GUID", d.name}, noIdentity)
	m.ActiveMTU = p.activeMTU.fact(h, subject{"the active MTU", name}, noActiveMTU)
	m.DefaultToS = p.defaultToS.fact(h, subject{"the default ToS", name}, noToS)
	m.ForcedToS = p.forcedToS.fact(h, subject{"the forced traffic class", name}, noForcedToS)
	m.DefaultV2 = p.defaultV2.fact(h, subject{"the default RoCE version", name}, noMode)
	m.QueuePairs = p.queuePairs.fact(h, subject{"the queue pairs", name}, noQueuePairs)
	m.Verbs = fabric.Unknown[bool](*noVerbs)
	isVerbsNode := func(name string) bool { return strings.HasPrefix(name, "uverbs") }
	listed := h.verbsNodes.fact(h, subject{"/dev/infiniband", h.name}, noVerbs)
	if node := h.verbsNodeOf[d.name]; listed.Known() && (node != "" || !slices.ContainsFunc(listed.Value(), isVerbsNode)) {
		m.Verbs = fabric.Map(listed, func(nodes []string) bool { return slices.Contains(nodes, node) })
	}
	if d.unread != nil && !m.State.Known() {
		gap := h.withoutNames(*d.unread)
		gap.Remedy = cmp.Or(gap.Remedy, "read the device again, and look in the kernel log")
		m.State = fabric.Unknown[fabric.PortState](gap)
		if !m.Protocol.Known() {
			m.Protocol = fabric.Unknown[fabric.Protocol](gap)
		}
	}

	places := []*congestion{&p.congestion}
	slots := []*pciSlot{d.slot}
	for _, n := range r.netdevs {
		if m.Driver == "" && sameAdapter(d, n) {
			m.Driver = n.family("")
		}
		places, slots = append(places, &n.congestion), append(slots, n.slot)
		if owner, pf := h.physicalFunction(n); pf != nil && owner == h {
			places, slots = append(places, &pf.congestion), append(slots, pf.slot)
		}
	}
	for _, slot := range slots {
		if slot != nil {
			places = append(places, &slot.congestion)
		}
	}
	m.Congestion = h.congestionModel(name, m.Driver, places...)
	s.fillUppers(r)
}

// sameAdapter reports whether a device with a name from udev must be n's own, and not a software one.
func sameAdapter(d *rdmaDevice, n *netdev) bool {
	return sameSlot(d.slot, n.slot) || strings.HasPrefix(d.name, "rocep") || strings.HasPrefix(d.name, "rdmaP")
}

// fillUppers finds the netdevs between the port's addresses and its wire.
func (s *stack) fillUppers(r *route) {
	h, m := s.h, r.model
	var stacked []*netdev
	for _, n := range r.netdevs {
		stacked = append(append(stacked, n), s.uppers(n)...)
	}
	var carriers []*netdev // those with an address
	m.Addressed = fabric.Unknown[bool](*noAddresses)
	for _, gid := range r.gids {
		if gid.Routable() {
			m.Addressed = fabric.Known(true, r.port.gids[0].source)
			if n := s.carrierOf(r, gid); n != nil {
				carriers = append(carriers, n)
			}
		}
	}
	m.DefaultRoute = fabric.Map(h.defaultRoute.fact(h, subject{"the default route", h.name}, nil), func(names []string) bool {
		return slices.ContainsFunc(slices.Concat(stacked, carriers), func(n *netdev) bool { return slices.Contains(names, n.name) })
	})
	var none fabric.Fact[bool]
	allKnown := true
	for _, n := range stacked {
		switch addressed := n.addressed.fact(h, subject{"the addresses", n.name}, noAddresses); {
		case addressed.Value():
			m.Addressed, carriers = addressed, append(carriers, n)
		case addressed.Known():
			none = addressed
		default:
			allKnown = false
		}
	}
	switch {
	case m.Addressed.Known():
	case allKnown && none.Known():
		m.Addressed = none
	case m.GIDs.Known() && m.State.Value().Active: // the table of a port that is down may have lost its addresses
		m.Addressed = fabric.Known(false, m.GIDs.Source())
	}

	seen := map[*netdev]bool{}
	isCarrier := func(n *netdev) bool { return slices.Contains(carriers, n) }
	for _, n := range append(stacked, carriers...) {
		if !seen[n] && !slices.Contains(r.netdevs, n) && (n.kind == "bond" || isCarrier(n) || slices.ContainsFunc(s.uppers(n), isCarrier)) {
			seen[n] = true
			m.Uppers = append(m.Uppers, fabric.Upper{
				Name: n.name, Kind: n.kind, Lower: s.beneath(n, stacked), MTU: n.mtu.fact(h, subject{"the MTU", n.name}, noMTU),
			})
		}
	}
}

func (s *stack) fillBonds(routes []*route, ports map[*netdev]*fabric.Port) {
	bonds := map[*netdev]*fabric.Bond{}
	for _, r := range routes {
		if len(r.netdevs) == 0 || s.bondOf(r.netdevs[0]) == nil {
			continue
		}
		n := s.bondOf(r.netdevs[0])
		if bond := bonds[n]; bond != nil {
			bond.Unmerged, r.model.Bond = true, bond
			continue
		}
		bond := &fabric.Bond{Name: n.name, Mode: n.bondMode, Source: cmp.Or(n.bondSeen, r.port.device.source)}
		for _, member := range s.members[n] {
			if ports[member] != nil {
				bond.Members = append(bond.Members, ports[member])
			}
		}
		bonds[n], r.model.Bond = bond, bond
	}
}
