package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func (s *pciSlot) family() fabric.Driver {
	if s == nil {
		return ""
	}
	return driver.Named(s.driver).ID
}

// family returns the Ethernet driver's family. Its name settles the matter;
// without one, the counters, a vendor's tool or the RDMA device may tell.
func (n *netdev) family(rdma fabric.Driver) fabric.Driver {
	if n.driver.seen() {
		return driver.Named(n.driver.value()).ID
	}
	if isSoftware(rdma) {
		rdma = ""
	}
	return cmp.Or(n.slot.family(), counters.Ethernet.Driver(&n.statistics), n.driverHint, rdma)
}

// family returns the RDMA driver's family. Users rename devices, so the name counts last.
func (p *rdmaPort) family() fabric.Driver {
	d := p.device
	likely := cmp.Or(d.driver, d.slot.family(), driver.Named(d.name).ID)
	return cmp.Or(counters.Hardware.Driver(&p.hardware, likely), likely)
}

func isSoftware(family fabric.Driver) bool { return driver.Of(family).Software != nil }

// markSoftware ties a device to the family of software RDMA that a sign of it fits, if there is one.
func (d *rdmaDevice) markSoftware(fits func(*driver.Software) bool) {
	d.driver = cmp.Or(driver.Find(func(f *driver.Family) bool { return f.Software != nil && fits(f.Software) }).ID, d.driver)
}

// sawTool takes the output of a vendor's program as a sign of the netdev's family.
func (n *netdev) sawTool(tool driver.Tool) {
	n.driverHint = driver.Find(func(f *driver.Family) bool { return f.Tool == tool }).ID
}

func (n *netdev) isVirtualFunction() bool {
	return n.slot != nil && n.slot.virtual || driver.IsVF(n.driver.value())
}

// protocol tells RoCE from iWARP, which share the Ethernet link layer.
func (p *rdmaPort) protocol(h *host, gids []fabric.GID) fabric.Fact[fabric.Protocol] {
	d := p.device
	iwarp := d.iwarp.fact(h, subject{"the node type", d.name}, noProtocol)
	ethernet := p.ethernet.fact(h, subject{"the link layer", p.name()}, noProtocol)
	hasV2 := slices.ContainsFunc(gids, func(g fabric.GID) bool { return g.Version == 2 })
	switch {
	case iwarp.Value():
		return fabric.Known(fabric.IWARP, iwarp.Source())
	case ethernet.Known() && !ethernet.Value():
		return fabric.Known(fabric.InfiniBand, ethernet.Source())
	case hasV2 && !ethernet.Known():
		return fabric.Known(fabric.RoCE, p.gids[0].source)
	case !ethernet.Known():
		return fabric.Unknown[fabric.Protocol](ethernet.Gap())
	case iwarp.Known() || hasV2:
	case driver.IsIWARPName(d.name):
		return fabric.Known(fabric.IWARP, ethernet.Source().As(fabric.Computed))
	case driver.Of(p.family()).MayRunIWARP && !strings.HasPrefix(d.name, "roce"):
		return fabric.Unknown[fabric.Protocol](*noProtocol)
	}
	return fabric.Known(fabric.RoCE, ethernet.Source())
}
