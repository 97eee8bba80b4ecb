package rules

import (
	"regexp"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// vlanName matches the names that tools give a VLAN, for an input that does not show a netdev's kind.
var vlanName = regexp.MustCompile(`(^vlan|\.)\d+$`)

func isVLAN(u fabric.Upper) bool {
	return u.Kind == "vlan" || (u.Kind == "" && vlanName.MatchString(u.Name))
}

// addsNoTag reports whether a netdev is known to pass frames down as they are.
func addsNoTag(u fabric.Upper) bool {
	return slices.Contains([]string{"bond", "team", "macvlan", "macvtap", "ipvlan"}, u.Kind)
}

// egressMapNotRead is why a tag's PCP is not known: the kernel takes it from the ToS, through that map.
var egressMapNotRead = fabric.Gap{
	Detail: "it comes from the VLAN's egress map, which rocevet does not read",
	Remedy: "check that `ip -d link show` has an egress-qos-map with the RoCE priority; without one they use priority 0",
}

// carriesTag checks that a host's RoCE leaves with a VLAN tag, without which it has no PCP.
func (p port) carriesTag() outcome {
	const what = "whether RoCE has a VLAN tag"
	rdma := p.rdma()
	switch {
	case slices.ContainsFunc(rdma.Uppers, isVLAN):
		return p.pass("RoCE has a VLAN tag")
	case p.nic().Virtual:
		return unknown(what, fabric.Gap{
			Detail: "the physical function may tag a virtual function's frames",
			Remedy: "check the VF's vlan and qos in `ip link show` on the hypervisor, and waive qos/dscp-map if they are right",
		})
	case slices.ContainsFunc(rdma.Uppers, func(u fabric.Upper) bool { return !addsNoTag(u) }):
		return unknown(what, fabric.Gap{
			Detail: "the address is on a netdev that is not known to be a VLAN", Remedy: "add the output of `ip -d address show`",
		})
	case !rdma.GIDs.Known():
		return unknown(what, rdma.GIDs.Gap())
	}
	gid, found := bestGID(rdma.GIDs.Value())
	switch {
	case !found:
		return skip("the port has no RoCE address")
	case gid.Netdev == "":
		return unknown(what, fabric.Gap{Detail: "the GID table does not name its netdevs", Remedy: "add the output of `show_gids`"})
	}
	return fail("RoCE has no VLAN tag, so nothing carries its priority").want("an address on a VLAN").
		got("no address on a VLAN").from(rdma.GIDs.Source()).
		causing("Untagged RoCE runs in priority 0, without PFC or ECN.").
		fixedBy("Move the RoCE address to a VLAN above the port, or classify by DSCP, as the profile lossless does.")
}
