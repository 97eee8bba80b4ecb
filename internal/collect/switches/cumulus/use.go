package cumulus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

// asText takes any value.
func asText(text string) (string, bool) { return text, true }

// asNeighbours takes BGP neighbours, which are addresses or lists of interfaces.
func asNeighbours(text string) ([]string, bool) {
	if names, ok := interfaceNames(text); ok {
		return names, true
	}
	return []string{anyInterface}, true
}

func (b *builder) addresses(name string) []string {
	return slices.Concat(b.setting(name, "ip", "address").keys(), b.setting(name, "ipv4", "address").keys(),
		b.setting(name, "ipv6", "address").keys())
}

// readUses returns what is done with each port and bond.
func (b *builder) readUses() map[string]fabric.Use {
	peering := map[string]bool{}
	for _, vrf := range b.root.find("vrf").keys() {
		for _, name := range b.root.find("vrf", vrf, "router", "bgp", "neighbor").keys() {
			peering[name] = true
		}
	}
	uses := map[string]fabric.Use{}
	for _, name := range b.root.find("interface").keys() {
		parent, _, isSubinterface := strings.Cut(name, ".")
		use, addresses := uses[parent], b.addresses(name)
		for _, address := range addresses {
			use.AddAddress(address, fabric.Source{File: b.defaults.Source().File})
		}
		use.Unnumbered = use.Unnumbered || (len(addresses) == 0 && (peering[name] || b.setting(name, "router") != nil))
		use.Bridged = use.Bridged || isSubinterface || b.setting(name, "bridge") != nil
		uses[parent] = use
	}
	return uses
}

func (b *builder) descriptions(device *fabric.Device) topology.Descriptions {
	descriptions := topology.Descriptions{}
	for _, p := range device.Ports {
		own, ofBond := read(b.setting(p.Name, "description"), asText), read(b.setting(p.Aggregate, "description"), asText)
		if text := cmp.Or(own.Value(), ofBond.Value()); text != "" {
			descriptions[p.Name] = text
		}
	}
	return descriptions
}
