package topology

import (
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// subnetEnd is one address of a subnet of two, with the port that has it, or the members of the aggregate that has it.
type subnetEnd struct {
	device  *fabric.Device
	address fabric.Fact[netip.Prefix]
	ports   []*fabric.Port
}

// joinSubnets links the switch ports that share a subnet of two addresses. A subnet
// that is used twice, as in two VRFs or two planes, shows no link.
func (j *joiner) joinSubnets() {
	ends := map[netip.Prefix][]*subnetEnd{}
	var subnets []netip.Prefix
	for _, d := range j.model.Devices {
		for _, p := range d.Ports {
			for _, address := range p.Use.Addresses {
				if subnet := address.Value().Masked(); fabric.HoldsTwo(subnet) {
					ends[subnet], subnets = withPort(ends[subnet], d, p, address), append(subnets, subnet)
				}
			}
		}
	}
	for _, subnet := range subnets {
		if pair := ends[subnet]; len(pair) == 2 && pair[0].device != pair[1].device && pair[0].address.Value() != pair[1].address.Value() {
			j.joinEnds(pair[0], pair[1])
		}
		delete(ends, subnet)
	}
}

func withPort(ends []*subnetEnd, d *fabric.Device, p *fabric.Port, address fabric.Fact[netip.Prefix]) []*subnetEnd {
	if len(ends) > 2 {
		return ends
	}
	for _, end := range ends {
		if first := end.ports[0]; end.device == d && (first == p || (p.Aggregate != "" && first.Aggregate == p.Aggregate)) {
			if !slices.Contains(end.ports, p) {
				end.ports = append(end.ports, p)
			}
			return ends
		}
	}
	return append(ends, &subnetEnd{d, address, []*fabric.Port{p}})
}

// joinEnds pairs the members of two aggregates in their order, since any member may carry a flow.
func (j *joiner) joinEnds(a, b *subnetEnd) {
	placed := func(p *fabric.Port) bool {
		_, linked := j.linked[p]
		_, elsewhere := seenElsewhere(j.dir, p)
		return linked || elsewhere
	}
	near, far := slices.DeleteFunc(a.ports, placed), slices.DeleteFunc(b.ports, placed)
	source := a.address.Source()
	source.What = "both ports are in " + a.address.Value().Masked().String()
	for i := range min(len(near), len(far)) {
		j.link(fabric.Endpoint{Device: a.device, Port: near[i]}, fabric.Endpoint{Device: b.device, Port: far[i]}, source)
	}
}
