package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/fabric"
)

// families maps the beginning of a driver's or an RDMA device's name to its family.
var families = []struct {
	prefix string
	driver fabric.Driver
}{
	{"mlx5", fabric.Mlx5}, {"bnxt", fabric.Bnxt}, {"irdma", fabric.Ice}, {"ice", fabric.Ice}, {"ionic", fabric.Ionic},
	{"qed", fabric.Qede}, {"hns", fabric.Hns}, {"hclge", fabric.Hns}, {"rxe", fabric.Rxe},
}

func family(name string) fabric.Driver {
	for _, f := range families {
		if strings.HasPrefix(name, f.prefix) {
			return f.driver
		}
	}
	return ""
}

func (s *pciSlot) family() fabric.Driver {
	if s == nil {
		return ""
	}
	return family(s.driver)
}

// withoutPauseCounters lists drivers of virtual NICs, which have no counters of pause or priorities.
var withoutPauseCounters = []string{"virtio_net", "veth", "dummy", "tun", "iavf", "hv_netvsc", "vmxnet3"}

// family returns the Ethernet driver's family. Its name settles the matter;
// without one, the counters, a vendor's tool or the RDMA device may tell.
func (n *netdev) family(rdma fabric.Driver) fabric.Driver {
	if n.driver.seen() {
		return family(n.driver.value())
	}
	if rdma == fabric.Rxe {
		rdma = ""
	}
	return cmp.Or(n.slot.family(), counters.Ethernet.Driver(&n.statistics), n.driverHint, rdma)
}

// family returns the RDMA driver's family. Users rename devices, so the name counts last.
func (p *rdmaPort) family() fabric.Driver {
	d := p.device
	return cmp.Or(counters.Hardware.Driver(&p.hardware), d.driver, d.slot.family(), family(d.name))
}

func (n *netdev) isVirtualFunction() bool {
	return n.slot != nil && n.slot.virtual || n.driver.value() == "iavf"
}

// virtualFunctionIDs holds PCI device IDs by vendor. Inside a virtual machine nothing else marks a VF.
var virtualFunctionIDs = map[string]string{
	"15B3": "1004 1012 1014 1016 1018 101A 101C 101E A2D3",
	"14E4": "1606 1609 16C1 16CB 16D3 16DC 16E1 16E5 1806 1807 1808 1809 1819 D800",
	"8086": "1889",
	"1DD8": "1003",
	"19E5": "A22E A22F",
}

// isVirtualFunctionID takes an ID as uevent spells it: "15B3:101E".
func isVirtualFunctionID(id string) bool {
	vendor, device, _ := strings.Cut(id, ":")
	return slices.Contains(strings.Fields(virtualFunctionIDs[vendor]), device)
}

var iwarpNames = []string{"iw", "siw", "i40iw", "cxgb", "erdma"}

// protocol tells RoCE from iWARP, which share the Ethernet link layer.
func (p *rdmaPort) protocol(h *host, gids []fabric.GID) fabric.Fact[fabric.Protocol] {
	d := p.device
	iwarp := d.iwarp.fact(h, subject{"the node type", d.name}, noProtocol)
	ethernet := p.ethernet.fact(h, subject{"the link layer", p.name()}, noProtocol)
	hasV2 := slices.ContainsFunc(gids, func(g fabric.GID) bool { return g.Version == 2 })
	switch driver := p.family(); {
	case iwarp.Value():
		return fabric.Known(fabric.IWARP, iwarp.Source())
	case ethernet.Known() && !ethernet.Value():
		return fabric.Known(fabric.InfiniBand, ethernet.Source())
	case hasV2 && !ethernet.Known():
		return fabric.Known(fabric.RoCE, p.gids[0].source)
	case !ethernet.Known():
		return fabric.Unknown[fabric.Protocol](ethernet.Gap())
	case iwarp.Known() || hasV2:
	case slices.ContainsFunc(iwarpNames, func(prefix string) bool { return strings.HasPrefix(d.name, prefix) }):
		return fabric.Known(fabric.IWARP, ethernet.Source().As(fabric.Computed))
	case (driver == fabric.Ice || driver == fabric.Qede) && !strings.HasPrefix(d.name, "roce"):
		return fabric.Unknown[fabric.Protocol](*noProtocol) // these drivers run either
	}
	return fabric.Known(fabric.RoCE, ethernet.Source())
}
