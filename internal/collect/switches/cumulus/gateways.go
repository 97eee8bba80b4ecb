package cumulus

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// routedInterface is an SVI, or a subinterface of parent.
type routedInterface struct {
	vlan    int
	parent  string
	gateway *fabric.Gateway
}

// asWord takes any one word as the key of a collection.
func asWord(text string) ([]string, bool) { return []string{strings.Clone(text)}, true }

// readRouted returns those that state an MTU. The default carries any RoCE packet.
func (b *builder) readRouted() (routed []routedInterface) {
	for _, name := range b.root.find("interface").keys() {
		addresses := b.addresses(name)
		mtu := read(b.setting(name, "link", "mtu"), asMTU)
		if len(addresses) == 0 || switches.IsUnstated(mtu) || read(b.setting(name, "link", "state"), asLinkState).Value() == "down" {
			continue
		}
		r := routedInterface{gateway: &fabric.Gateway{Name: name, MTU: fabric.Map(mtu, func(size int) fabric.Bytes { return fabric.Bytes(size) })}}
		for _, address := range addresses {
			r.gateway.AddAddress(address)
		}
		if parent, _, ok := strings.Cut(name, "."); ok {
			r.parent = parent
		} else {
			r.vlan, _ = strconv.Atoi(cmp.Or(read(b.setting(name, "vlan"), asName).Value(), strings.TrimPrefix(name, "vlan")))
		}
		routed = append(routed, r)
	}
	return routed
}

// gateways returns those of a port or bond. A bridge port is a trunk of all VLANs until it names some.
func (b *builder) gateways(name string) (gateways []*fabric.Gateway) {
	var vlans switches.VLANs
	for _, domain := range b.setting(name, "bridge", "domain").keys() {
		member := b.setting(name, "bridge", "domain", domain)
		vlans.Set(cmp.Or(read(member.find("access"), asName).Value(), strings.Join(member.find("vlan").keys(), ","), "all"), true)
	}
	for _, r := range b.routed {
		if r.parent == name || vlans.Has(r.vlan) {
			gateways = append(gateways, r.gateway)
		}
	}
	return gateways
}
