package rules

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// judgeGateways judges the routed interfaces above a switch port. RoCE that
// stays in its VLAN never crosses one, and a trunk may carry other networks, so
// a small MTU fails only where the hosts' addresses show that RoCE is routed.
func (p port) judgeGateways() []outcome {
	var outcomes []outcome
	var small []*fabric.Gateway
	peer := p.peers[p.Port]
	addresses := peer.Port.RoutableAddresses()
	for _, gateway := range p.Port.Gateways {
		switch mtu, known := gateway.MTU.Get(); {
		case len(addresses) > 0 && len(gateway.Subnets) > 0 && !slices.ContainsFunc(addresses, gateway.Serves):
		case known && mtu < p.leastMTU():
			small = append(small, gateway)
		case gateway.MTU.Gap().Reason == fabric.NotUnderstood:
			outcomes = append(outcomes, unknown("the MTU of a routed interface above the port", gateway.MTU.Gap()))
		}
	}
	if len(small) == 0 {
		return outcomes
	}
	first := small[0]
	o := p.judgeMTU("a routed interface above the port", first.MTU)
	o.found = first.Name + ": " + o.found
	if len(small) > 1 {
		o.found += fmt.Sprintf(", and %d more", len(small)-1)
	}
	o = o.fixedBy(fmt.Sprintf("Raise the IP MTU of the VLAN interface or subinterface to %d or more.", fabric.EthernetMTUFor(p.profile.RoCE.MTU))).
		causing("Full-size RoCE packets are dropped where they are routed, though they pass within the VLAN.")
	hasWayOut := func(address netip.Addr) bool {
		return !slices.ContainsFunc(small, func(g *fabric.Gateway) bool { return g.Serves(address) && p.hasHostBeyond(g, peer.Device) })
	}
	if len(addresses) == 0 || slices.ContainsFunc(addresses, hasWayOut) {
		o.status, o.message = Warn, o.message+", if RoCE is routed there"
	}
	return append(outcomes, o)
}

// hasHostBeyond reports whether cables lead from a host to another that has
// RoCE addresses, and none in the gateway's subnets.
func (a *audit) hasHostBeyond(gateway *fabric.Gateway, from *fabric.Device) bool {
	if a.hostsBeyond == nil {
		a.hostsBeyond = map[*fabric.Gateway]bool{}
	}
	if found, ok := a.hostsBeyond[gateway]; ok {
		return found
	}
	islandsOf := func(host *fabric.Device) (islands []int) {
		for _, p := range host.Ports {
			if peer := a.peers[p]; a.inScope[p] && peer.Device != nil {
				islands = append(islands, a.islands[peer.Device])
			}
		}
		return islands
	}
	near := islandsOf(from)
	a.hostsBeyond[gateway] = slices.ContainsFunc(a.model.Devices, func(d *fabric.Device) bool {
		var addresses []netip.Addr
		for _, p := range d.Ports {
			if d.Kind == fabric.Host && a.inScope[p] {
				addresses = append(addresses, p.RoutableAddresses()...)
			}
		}
		return len(addresses) > 0 && !slices.ContainsFunc(addresses, gateway.Serves) &&
			slices.ContainsFunc(islandsOf(d), func(island int) bool { return slices.Contains(near, island) })
	})
	return a.hostsBeyond[gateway]
}
