package junos

import "github.com/rocevet/rocevet/internal/fabric"

// useOf returns what the units of an interface do with it.
func useOf(link layers) (use fabric.Use) {
	routed := false
	for _, unit := range link.all("unit") {
		use.Bridged = use.Bridged || unit.at("vlan-id") != nil || unit.at("family", "ethernet-switching") != nil
		routed = routed || unit.at("family", "inet6") != nil
		for _, address := range layers(unit.at("family").all()).all("address") {
			use.AddAddress(address.word, address.source())
		}
	}
	use.Unnumbered = routed && len(use.Addresses) == 0
	return use
}
