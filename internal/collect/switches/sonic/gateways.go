package sonic

import (
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// indexGateways files each routed VLAN that states an MTU under its ports and
// port-channels. The default MTU carries any RoCE packet.
func (b *builder) indexGateways() {
	byVLAN := map[string]*fabric.Gateway{}
	for _, e := range b.db.entries(tableVLANInterface) {
		name, address, _ := strings.Cut(e.key, "|")
		vlan := b.db.entry(tableVLAN, name)
		if !vlan.has("mtu") || vlan.text("mtu") == "0" || vlan.text("admin_status") == "down" {
			continue
		}
		if byVLAN[name] == nil {
			byVLAN[name] = &fabric.Gateway{Name: name, MTU: read(b, vlan, "mtu", asMTU)}
		}
		byVLAN[name].AddAddress(address)
	}
	for _, e := range b.db.entries(tableVLANMember) {
		if name, member, _ := strings.Cut(e.key, "|"); byVLAN[name] != nil {
			b.gateways[member] = append(b.gateways[member], byVLAN[name])
		}
	}
}
