package rules

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: roceRules,
		hostPorts: []check[port]{
			{"roce/gid", unlessParent(routableGID)}, {"roce/tos", unlessParent(defaultToS)}, {"roce/default-mode", unlessParent(defaultMode)},
		},
		whole: []func(*audit){chooseGIDs},
	})
}

var roceRules = []Rule{
	{
		ID: "roce/gid", Class: ClassConfig,
		Summary:    "There is no routable RoCEv2 GID.",
		Needs:      "`show_gids`, `ibv_devinfo -v` or the GID table in sysfs",
		Why:        "A link-local or RoCEv1 GID cannot cross a router, so connections time out.",
		FirstCheck: "See whether the port, or a bond or VLAN above it, is up and has an IP address.",
		Fix:        "Give the port an IPv4 or a global IPv6 address, and bring it up.",
	},
	{
		ID: "roce/tos", Class: ClassConfig,
		Summary:    "The default ToS misses the profile's DSCP (a warning).",
		Needs:      "`cma_roce_tos`, or a live audit as root with --read-tos",
		Why:        "A connection that sets no ToS of its own travels outside the RoCE class, without PFC or ECN.",
		FirstCheck: "See whether the application sets its own ToS (NCCL_IB_TC, UCX_IB_TRAFFIC_CLASS, `nvme connect --tos`). DRBD does not.",
		Fix:        "Set default_roce_tos to the DSCP times 4, plus 2. It does not survive a reboot.",
	},
	{
		ID: "roce/default-mode", Class: ClassConfig,
		Summary:    "RDMA-CM connections default to RoCEv1 (a warning).",
		Needs:      "`cma_roce_mode`, or a live audit as root with --read-tos",
		Why:        "RoCEv1 has no IP header, so it carries no DSCP or ECN and cannot cross a router.",
		FirstCheck: "Read default_roce_mode under /sys/kernel/config/rdma_cm.",
		Fix:        "Write `RoCE v2` to default_roce_mode.",
	},
}

// unlessParent leaves out a physical function that has no RoCE of its own, and only carries that of its virtual ones.
func unlessParent(judge func(port) outcome) func(port) outcome {
	return func(p port) outcome {
		if p.roles.parents[p.Port] && (p.rdma().Off() || !p.rdma().Addressed.Value()) {
			return skip("the port's virtual functions have the RoCE addresses")
		}
		return judge(p)
	}
}

// bestGID returns the routable RoCEv2 GID to use: the first IPv4 one, or else the first.
func bestGID(gids []fabric.GID) (best fabric.GID, found bool) {
	for _, gid := range gids {
		if gid.Version == 2 && gid.Routable() && (!found || (gid.Address.Is4() && !best.Address.Is4())) {
			best, found = gid, true
		}
	}
	return best, found
}

func routableGID(p port) outcome {
	table := p.rdma().GIDs
	gids, ok := table.Get()
	// In exclusive mode, and under a virtual machine, a VF that is in use cannot be seen from the host.
	if addressed := p.rdma().Addressed; p.nic().HasVFs && addressed.Known() && !addressed.Value() {
		return warn("the port has no address, and none of its virtual functions is seen in use").
			want("an address on the port, or on a virtual function").got("none").from(addressed.Source()).
			fixedBy("Give the port an address, unless only its virtual functions are meant to carry RoCE.")
	}
	if slots := p.rdma().GIDSlots; p.rdma().Off() {
		return fail("RoCE is turned off on the port").want("a GID table").got("no GID slots").from(slots.Source()).
			fixedBy("Turn RoCE on (the devlink parameter enable_roce, or the adapter's firmware setting), and reload the driver.")
	}
	if p.rdma().NoNetdev {
		return fail("the port has no netdev, and so no GIDs").want("a netdev").got("an empty GID table").from(table.Source()).
			fixedBy("See whether the netdev was moved into another network namespace, and what `dmesg` says of the Ethernet driver.")
	}
	if !ok {
		return unknown("the GID table", table.Gap())
	}
	if best, ok := bestGID(gids); ok {
		found := fmt.Sprintf("index %d, %v", best.Index, best.Address)
		if best.Netdev != "" {
			found += " on " + best.Netdev
		}
		if !best.Address.Is4() {
			found += "; there is no IPv4 GID"
		}
		if at := slices.IndexFunc(gids, func(g fabric.GID) bool { return g.Version == 2 && !g.Routable() }); at >= 0 {
			found += fmt.Sprintf("; index %d is link-local and cannot cross a router", gids[at].Index)
		}
		if slices.Index(gids, best) < best.Index {
			found += "; the index can differ between hosts and pods, so do not pin NCCL_IB_GID_INDEX"
		}
		return p.pass("there is a routable RoCEv2 GID").got("%s", found).from(table.Source())
	}
	found := "only link-local GIDs"
	switch {
	case slices.ContainsFunc(gids, func(g fabric.GID) bool { return g.Version == 0 && g.Routable() }):
		return unknown("the GIDs' RoCE version", untypedGIDs)
	case slices.ContainsFunc(gids, fabric.GID.Routable):
		found = "the routable GIDs are RoCEv1"
	case len(gids) == 0:
		found = "an empty GID table"
	}
	return p.whyNoGID(gids).want("a RoCEv2 GID with an IPv4 or global IPv6 address").got("%s", found).from(table.Source())
}

// whyNoGID tells a port without an address from one whose address the kernel has made no GID of.
func (p port) whyNoGID(gids []fabric.GID) outcome {
	addressed, up := p.rdma().Addressed, "ip link set dev "+p.netdev()+" up"
	switch {
	case slices.ContainsFunc(gids, fabric.GID.Routable):
		return fail("there is no routable RoCEv2 GID").fixedBy("Use an adapter and a driver that have RoCEv2, and turn it on in the firmware.")
	case addressed.Value() && isDown(p.Port):
		return fail("the port is down, so its address has no GID").fixedBy(up)
	case addressed.Value() && p.rdma().GIDSlots.Known() && len(gids) >= p.rdma().GIDSlots.Value():
		return fail("the port has an address, and its GID table is full").from(addressed.Source()).
			fixedBy("Remove the addresses and VLANs that the port does not need, or turn IPv6 off on them, and add the address again.")
	case addressed.Value():
		return fail("the port has an address, and no RoCEv2 GID for it").from(addressed.Source()).
			fixedBy("# the kernel makes the GIDs again when the port comes up; this breaks its connections", "ip link set dev "+p.netdev()+" down", up,
				"# an address on a bridge, or on a bond that the adapter does not offload, may get no GID").verifiedBy("show_gids")
	}
	o := fail("there is no routable RoCEv2 GID")
	// Only a list of addresses shows that there is none. The GID table alone does not.
	if addressed.Known() && addressed.Source() != p.rdma().GIDs.Source() {
		o = fail("the port has no IP address, and so no routable RoCEv2 GID").from(addressed.Source())
	}
	return o.fixedBy("ip address add ADDRESS/LENGTH dev "+p.netdev(), up)
}

func defaultToS(p port) outcome {
	if p.profile.Trust == profiles.TrustPCP && slices.ContainsFunc(p.rdma().Uppers, isVLAN) {
		return unknown("the priority of RDMA-CM connections", egressMapNotRead)
	}
	if p.profile.Trust != profiles.TrustDSCP {
		return skip("the profile does not classify by DSCP")
	}
	rdma, wanted := p.rdma(), p.profile.RoCE.DSCP
	if p.profile.Storage.SPDKToS > 0 && !rdma.ForcedToS.Known() {
		return spdkMarking(p.profile)
	}
	tos, ok := rdma.ToS().Get()
	if !ok {
		return unknown("the default ToS", rdma.ToS().Gap())
	}
	o := p.pass("the default ToS has the profile's DSCP")
	found := fmt.Sprintf("ToS %d (DSCP %d)", tos, tos.DSCP())
	switch {
	case tos.DSCP() == wanted:
	case rdma.ForcedToS.Known():
		o = warn("traffic_class forces a ToS that misses the profile's DSCP").
			causing("Every connection travels outside the RoCE class, whatever its application asks for.").
			fixedBy(p.commands().ForcedToS(wanted.ToS())).undoneBy(p.commands().ForcedToS(tos))
	default:
		o = warn("the default ToS misses the profile's DSCP").
			fixedBy(p.commands().DefaultToS(wanted.ToS())...).undoneBy(p.commands().DefaultToS(tos)...)
	}
	if priority, ok := p.Port.QoS.PriorityOf(tos.DSCP()).Get(); ok && o.status == Warn {
		found += fmt.Sprintf(", which maps to priority %v", priority)
		if pfc := p.Port.QoS.PFC; pfc.Known() && !pfc.Value().Has(priority) {
			found += ", which has no PFC"
		}
	}
	return o.want("ToS %d (DSCP %d)", wanted.ToS(), wanted).got("%s", found).from(rdma.ToS().Source())
}

// spdkMarking stands in for defaultToS where SPDK sets a ToS, which overrides the default.
func spdkMarking(profile *profiles.Profile) outcome {
	tos, wanted := profile.Storage.SPDKToS, profile.RoCE.DSCP
	o := pass("SPDK's ToS has the profile's DSCP")
	if tos.DSCP() != wanted {
		o = warn("SPDK's ToS misses the profile's DSCP").fixedBy(spdkToSFix(profile)).
			causing("Longhorn's replica traffic travels outside the RoCE class, whatever the default ToS is.")
	}
	return o.want("DSCP %d", wanted).got("ToS %d (DSCP %d)", tos, tos.DSCP()).from(declaredBy(profile, "storage.spdk_tos"))
}

func defaultMode(p port) outcome {
	v2 := p.rdma().DefaultV2
	switch {
	case !v2.Known():
		return unknown("RDMA-CM's default RoCE version", v2.Gap())
	case !v2.Value():
		return warn("RDMA-CM connections default to RoCEv1").want("RoCE v2").got("RoCE v1").from(v2.Source()).
			fixedBy(p.commands().DefaultVersion(true)...).undoneBy(p.commands().DefaultVersion(false)...)
	}
	return p.pass("RDMA-CM connections default to RoCEv2").from(v2.Source())
}
