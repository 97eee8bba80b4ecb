package fabric

import (
	"net/netip"
	"slices"
)

// Gateway is a switch's routed interface above a port: that of a VLAN, or a
// subinterface. Its MTU binds only the packets that are routed through it.
type Gateway struct {
	Name    string
	MTU     Fact[Bytes]    // the IP MTU
	Subnets []netip.Prefix // empty when they are not known
}

// AddAddress records the subnet of an address such as 10.0.0.1/24, and ignores any other text.
func (g *Gateway) AddAddress(text string) {
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().IsGlobalUnicast() {
		g.Subnets = append(g.Subnets, prefix.Masked())
	}
}

// Serves reports whether an address is in one of the gateway's subnets.
func (g *Gateway) Serves(address netip.Addr) bool {
	return slices.ContainsFunc(g.Subnets, func(subnet netip.Prefix) bool { return subnet.Contains(address) })
}
