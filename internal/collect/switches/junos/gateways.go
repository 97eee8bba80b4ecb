package junos

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// routedVLAN is a VLAN with an IRB unit.
type routedVLAN struct {
	*node
	id      int
	gateway *fabric.Gateway
}

// readRoutedVLANs leaves out a unit with no stated MTU, which takes that of the VLAN's ports.
func (d *device) readRoutedVLANs() {
	irb := d.root.at("interfaces", "irb")
	for _, vlan := range append(layers{d.root}, d.root.at("routing-instances").all()...).all("vlans") {
		name := vlan.value("l3-interface").text()
		unit := irb.at("unit", strings.TrimPrefix(name, "irb."))
		gateway := &fabric.Gateway{Name: strings.Clone(name)}
		if media := irb.value("mtu"); media != nil {
			gateway.MTU = fabric.Known(fabric.Bytes(media.number())-fabric.JunosOverhead, media.source())
		}
		if own := unit.value("family", "inet", "mtu"); own != nil && (!gateway.MTU.Known() || fabric.Bytes(own.number()) < gateway.MTU.Value()) {
			gateway.MTU = fabric.Known(fabric.Bytes(own.number()), own.source())
		}
		for _, address := range layers(unit.at("family").all()).all("address") {
			gateway.AddAddress(address.word)
		}
		if unit != nil && gateway.MTU.Known() {
			d.routedVLANs = append(d.routedVLANs, routedVLAN{vlan, int(vlan.value("vlan-id").number()), gateway})
		}
	}
}

// gateways returns those of the VLANs that an interface lists, or that list one of its units.
func (d *device) gateways(name string, link layers) (gateways []*fabric.Gateway) {
	var ids switches.VLANs
	named := map[string]bool{}
	for _, member := range link.all("unit").all("family", "ethernet-switching", "vlan", "members") {
		ids.Set(member.word, true)
		named[member.word] = true
	}
	for _, vlan := range d.routedVLANs {
		if named[vlan.word] || ids.Has(vlan.id) ||
			slices.ContainsFunc(vlan.at("interface").all(), func(unit *node) bool { return strings.HasPrefix(unit.word+".", name+".") }) {
			gateways = append(gateways, vlan.gateway)
		}
	}
	return gateways
}
