package sonic

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

const fieldDescription = "description"

// readUses returns what is done with each port and port-channel.
func (b *builder) readUses() map[string]fabric.Use {
	uses := map[string]fabric.Use{}
	for _, table := range []string{tableInterface, tableChannelInterface, tableSubinterface} {
		for _, e := range b.db.entries(table) {
			name, address, _ := strings.Cut(e.key, "|")
			vrf := b.vrfOf(table, name)
			name = parentOf(name)
			use := uses[name]
			use.VRF = cmp.Or(use.VRF, vrf)
			use.AddAddress(address, e.source())
			use.Unnumbered = len(use.Addresses) == 0
			uses[name] = use
		}
	}
	for _, e := range b.db.entries(tableVLANMember) {
		vlan, name, _ := strings.Cut(e.key, "|")
		use := uses[name]
		if use.Bridged = true; b.whole {
			use.Switching = withVLAN(use.Switching, vlan, e)
		}
		uses[name] = use
	}
	return uses
}

// parentOf returns the port of a subinterface, which may have a short name such as Eth8.10 or Po1.10.
func parentOf(name string) string {
	name, _, _ = strings.Cut(name, ".")
	number := strings.TrimLeftFunc(name, unicode.IsLetter)
	switch strings.TrimSuffix(name, number) {
	case "Eth":
		return "Ethernet" + number
	case "Po":
		return "PortChannel" + number
	}
	return name
}

func descriptionsOf(db *database) topology.Descriptions {
	descriptions := topology.Descriptions{}
	for _, e := range db.tables[tablePort] {
		if text := e.text(fieldDescription); text != "" {
			descriptions[e.key] = strings.Clone(text)
		}
	}
	return descriptions
}
