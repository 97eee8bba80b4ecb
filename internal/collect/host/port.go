package host

import (
	"cmp"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// port describes a netdev. The route is nil if no RDMA port uses it.
func (s *stack) port(n *netdev, r *route) *fabric.Port {
	h := s.h
	port := &fabric.Port{
		Name: n.name, MAC: n.mac, Neighbours: n.seenNeighbours(),
		Enabled: n.enabled.fact(h, subject{"the administrative state", n.name}, noLink),
		Up:      n.up.fact(h, subject{"the link state", n.name}, noLink),
		Speed:   n.speed.fact(h, subject{"the speed", n.name}, noSpeed),
		MTU:     n.mtu.fact(h, subject{"the MTU", n.name}, noMTU),
	}
	if bond := s.bondOf(n); bond != nil {
		port.Aggregate = bond.name
	}
	slot, rdmaDriver := n.slot, fabric.Driver("")
	if r != nil {
		port.RDMA, rdmaDriver = r.model, r.model.Driver
		if own := r.port.device.slot; own != nil && len(r.netdevs) == 1 && (slot == nil || !slot.address.Known() && !slot.speed.seen()) {
			slot = own
		}
		// Soft-RoCE makes its rate up, and a port that is down shows a default one.
		if !port.Speed.Known() && r.model.Rate.Known() && r.model.State.Value().Active && !isSoftware(rdmaDriver) && len(r.netdevs) == 1 {
			port.Speed = r.model.Rate
		}
	}
	port.NIC = h.nic(n, slot, n.family(rdmaDriver))
	h.fillPortQoS(port, n)
	port.Counters = n.counters(port.NIC, r)
	port.Counters.Gap = h.withoutNames(port.Counters.Gap)
	h.describe(port, slot)
	return port
}

// describe lets each topic add its facts to a port. The slot may be nil.
func (h *host) describe(port *fabric.Port, slot *pciSlot) {
	for _, t := range topics {
		if t.describePort != nil {
			t.describePort(h, port, slot)
		}
	}
}

func (h *host) nic(n *netdev, slot *pciSlot, family fabric.Driver) *fabric.NIC {
	nic := &fabric.NIC{
		Driver:        family,
		DriverName:    n.driver.fact(h, subject{"the driver", n.name}, noDriver),
		DriverVersion: n.driverVersion.fact(h, subject{"the driver version", n.name}, noDriver),
		Firmware:      n.firmware.fact(h, subject{"the firmware", n.name}, noDriver),
		BusAddress:    fabric.Unknown[string](*noDriver),
		HadLink:       n.hadLink.fact(h, subject{"the carrier count", n.name}, nil),
		HasVFs:        len(n.vfMACs) > 0 || slot != nil && slot.hasVFs,
		Virtual:       n.isVirtualFunction() || slot != nil && slot.virtual,
		VendorTools:   h.vendorTools,
	}
	if slot != nil {
		nic.BusAddress = slot.address.Or(nic.BusAddress)
		if slot.driver != "" && !n.driver.seen() {
			nic.DriverName = fabric.Known(slot.driver, slot.address.Source())
		}
	}
	return nic
}

// fillPortQoS reads a VF's QoS where it is set: on its physical function.
func (h *host) fillPortQoS(port *fabric.Port, n *netdev) {
	owner, pf := h.physicalFunction(n)
	switch {
	case pf != nil && (pf.qos.hasDCB() || !n.qos.hasDCB()):
		owner.fillQoS(port, pf, pf.family(port.NIC.Driver))
		port.NIC.Virtual, port.NIC.QoSFrom = true, pf.name
		if port.Neighbours == nil {
			port.Neighbours = pf.seenNeighbours()
		}
		if owner != h {
			port.NIC.QoSHost, port.NIC.VendorTools = owner.name, owner.vendorTools
		}
	case port.NIC.Virtual && !n.qos.hasDCB():
		port.QoS = blindQoS(vfWithoutPF)
	case n.foreign && n.kind != "veth" && !n.qos.hasDCB() && !n.qos.pause.seen():
		port.QoS = blindQoS(stackedOnUnseen)
	default:
		h.fillQoS(port, n, port.NIC.Driver)
	}
}

// physicalFunction returns the netdev of a VF's physical function, with the host that has it.
func (h *host) physicalFunction(vf *netdev) (*host, *netdev) {
	for _, owner := range []*host{h, h.hypervisor} {
		if owner == nil || len(owner.netdevs) == 0 {
			continue
		}
		var best *netdev
		for _, n := range owner.netdevs {
			if n != vf && !n.isRepresentor() && h.isParent(n, vf, owner == h) && (best == nil || n.name < best.name) {
				best = n
			}
		}
		if best != nil {
			return owner, best
		}
	}
	return nil, nil
}

// isParent reports whether n is the physical function of vf. Across machines only the MAC address tells.
func (h *host) isParent(n, vf *netdev, sameHost bool) bool {
	if slot := vf.slot; sameHost && slot != nil && slot.virtual {
		parent := h.slots[slot.parentAddress]
		if slices.Contains(slot.parentNetdevs, n.name) || parent != nil && (n.slot == parent || slices.Contains(parent.netdevs, n.name)) {
			return true
		}
	}
	return vf.mac != "" && vf.mac != noMAC && vf.isPhysical() && slices.Contains(n.vfMACs, vf.mac)
}

func (s *stack) portWithoutNetdev(r *route) *fabric.Port {
	port := &fabric.Port{
		Name: r.port.name(), RDMA: r.model, QoS: blindQoS(noNetdev),
		NIC:     s.h.nic(&netdev{}, r.port.device.slot, r.model.Driver),
		Enabled: fabric.Unknown[bool](*noNetdev), Up: fabric.Unknown[bool](*noNetdev),
		MTU: fabric.Unknown[fabric.Bytes](*noNetdev), Speed: fabric.Unknown[fabric.Speed](*noNetdev),
	}
	if r.model.State.Value().Active && r.model.Rate.Known() && !isSoftware(r.model.Driver) {
		port.Speed = r.model.Rate
	}
	if isSoftware(r.model.Driver) {
		port.NIC.Driver = ""
	}
	if owner, pf := s.h.physicalFunction(&netdev{slot: r.port.device.slot}); owner == s.h && r.model.InPod {
		port.NIC.QoSFrom = pf.name
	}
	port.Counters = (&netdev{}).counters(&fabric.NIC{}, r)
	port.Counters.Gap = s.h.withoutNames(port.Counters.Gap)
	s.h.describe(port, r.port.device.slot)
	return port
}

// counters joins the netdev's feeds with those of its RDMA port, if it has one.
func (n *netdev) counters(nic *fabric.NIC, r *route) fabric.Counters {
	family := cmp.Or(counters.Ethernet.Driver(&n.statistics), nic.Driver)
	c := fabric.Counters{Gap: *noCounters, Lacks: counters.Ethernet.Lacks(family, &n.statistics)}
	c.Feeds = counters.Ethernet.Feeds(family, &n.statistics)
	if family == "" && (driver.IsVirtualNIC(n.driver.value()) || n.statisticsGap != nil && n.statisticsGap.Reason == fabric.Unsupported) {
		c.Lacks = counters.Ethernet.Covers()
	}
	if n.statisticsGap != nil && n.statisticsGap.Reason != fabric.Unsupported {
		c.Gap.Detail = n.statisticsGap.Detail
	}
	if r == nil {
		return c
	}
	p := r.port
	if r.hardware == nil && r.standard == nil {
		r.hardware, r.standard = counters.Hardware.Feeds(r.model.Driver, &p.hardware), counters.Port.Feeds(r.model.Driver, &p.standard)
	}
	// A bond's loss counters cover all its members, and so must the traffic that they are held against.
	if len(r.netdevs) > 1 {
		c.Feeds = slices.Concat(r.hardware, r.standard, c.Feeds)
	} else {
		c.Feeds = slices.Concat(r.hardware, c.Feeds, r.standard)
	}
	slices.SortStableFunc(c.Feeds, func(a, b *fabric.Feed) int { return min(len(b.Readings), 2) - min(len(a.Readings), 2) })
	lacks := counters.Hardware.Lacks(r.model.Driver, &p.hardware)
	if driver.Of(r.model.Driver).TrafficOutsideHardware {
		lacks = lacks.Without(counters.Traffic) // in the other two listings
	}
	c.Lacks = c.Lacks.Union(lacks)
	if p.countersGap != nil {
		c.Gap = *p.countersGap
	}
	return c
}
