package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "net/subnet", Class: ClassConfig, Since: 2,
			Summary: "Several ports of a host share a subnet, without the ARP settings and source rules that this needs.",
			Needs:   "`ip address`, `ip rule`, `ip route show table all` and `sysctl net.ipv4.conf`",
			Why: "Linux answers ARP for any of its addresses on any port. A peer that learns the wrong port's MAC address " +
				"sends RoCE to a device that does not have the queue pair, and its retries run out.",
			FirstCheck: "On a peer, compare the MAC addresses in `ip neigh` with those of this host's ports.",
			Fix:        "Give each port a subnet of its own, or set arp_ignore=1 and arp_announce=2 and give each address a source rule.",
		}},
		hosts: []check[device]{{"net/subnet", sharedSubnet}},
	})
}

const topicRoutes = "routes"

func sharedSubnet(d device) outcome {
	roce, others := d.originations(d.Device)
	switch {
	case d.portsInScope(d.Device) == 0 && len(d.Routing.Interfaces) == 0:
		return outcome{}
	case len(roce) == 0 && !d.Routing.AllInterfaces:
		return unknown("whether ports share a subnet", fabric.Gap{Remedy: "add the output of `ip address`"}).optional(topicRoutes)
	}
	worst, all := pass("no RoCE port shares its subnet"), slices.Concat(roce, others)
	var judged []origination
	for _, own := range roce {
		if !own.address.Addr().Is4() || slices.Contains(judged, own) {
			continue
		}
		// IPv6 answers only for the addresses of the netdev that is asked. Netdevs above one port share its RDMA device.
		group := []origination{own}
		for _, other := range all {
			isSamePort := func(o origination) bool { return o.Name == other.Name || o.Port != "" && o.Port == other.Port }
			if other.address.Masked() == own.address.Masked() && !own.address.IsSingleIP() && other.VRF == own.VRF &&
				!slices.ContainsFunc(group, isSamePort) {
				group = append(group, other)
			}
		}
		if judged = append(judged, group...); len(group) > 1 {
			worst = gravest(judgeSharing(&d.Routing, group, roce), worst)
		}
	}
	return worst
}

// judgeSharing follows arp_process in Linux's net/ipv4/arp.c. A netdev answers for another's address unless arp_ignore stops
// it, or unless arp_filter or a strict rp_filter (__fib_validate_source) finds that the answer would leave by another netdev.
func judgeSharing(routing *fabric.HostRouting, group, roce []origination) outcome {
	routed, routesSure := true, true
	for _, o := range group {
		back := lookUp(routing, o, o.neighbour(), false)
		routed, routesSure = routed && back.Netdev == o.Name, routesSure && back.sure
	}
	var answering, mute, unsure bool
	var found []string
	var evidence []fabric.Source
	for _, o := range group {
		arp := cmp.Or(o.ARP, &fabric.ARPSettings{})
		strict := arp.ReversePath.Value() == 1
		filters := strict || arp.Filter.Value() > 0
		ignores := slices.Contains([]int{1, 2, 8}, arp.Ignore.Value())
		answering = answering || !ignores && (!routed || !filters)
		mute = mute || ignores && filters && !routed
		unsure = unsure || !arp.Ignore.Known() || !arp.ReversePath.Known() || routed && !arp.Filter.Known()
		found, evidence = append(found, fmt.Sprintf("%s has %v", o.Name, o.address)), append(evidence, o.Source)
	}
	arp := cmp.Or(group[0].ARP, &fabric.ARPSettings{})
	for i, sysctl := range []fabric.Sysctl{arp.Ignore, arp.Announce, arp.ReversePath} {
		if sysctl.Seen() {
			found = append(found, fmt.Sprintf("%s=%d", [...]string{"arp_ignore", "arp_announce", "rp_filter"}[i], sysctl.Value()))
			evidence = append(evidence, sysctl.All.Or(sysctl.Own).Source())
		}
	}
	var o outcome
	switch {
	case answering && !arp.Ignore.Seen(), !answering && !routed && !routesSure:
		return unknown("whether the ports that share a subnet answer ARP for each other, which breaks RoCE", fabric.Gap{
			Detail: "the input does not show the ARP settings and the rules",
			Remedy: "add the output of `sysctl net.ipv4.conf`, `ip rule` and `ip route show table all`",
		}).from(evidence...)
	case answering:
		o = warn("ports share a subnet, and answer ARP for each other")
	case mute:
		o = warn("ports share a subnet without source rules, so the reverse path filter silences all but one").
			causing("Only the first port answers ARP, so peers cannot connect to the others.")
	case !routed:
		o, unsure = warn("ports share a subnet without source rules").
			causing("Programs that use rdma_cm without a source address, and all IP traffic, leave by the first port alone."), true
	default:
		return pass("the ports that share a subnet each answer for themselves").from(evidence...)
	}
	// A netdev without RoCE may be on another LAN that only uses the same numbers.
	if !unsure && routesSure && !slices.ContainsFunc(group, func(o origination) bool { return !slices.Contains(roce, o) }) {
		o.status = Fail
	}
	return o.want("a subnet for each port, or arp_ignore=1, arp_announce=2 and a source rule for each address").
		got("%s", strings.Join(found, ", ")).from(evidence...).fixedBy(sharingFix(routing, group, routed)...).
		verifiedBy("# on a peer, each address must have its own port's MAC address:", "ip neigh")
}

func sharingFix(routing *fabric.HostRouting, group []origination, routed bool) (steps []string) {
	for _, o := range group {
		key := "net.ipv4.conf." + strings.ReplaceAll(o.Name, ".", "/")
		steps = append(steps, "sysctl -w "+quote.Shell(key+".arp_ignore")+"=1 "+quote.Shell(key+".arp_announce")+"=2")
	}
	table := 100
	for _, o := range group {
		if routed {
			break
		}
		for table++; routing.Tables[fmt.Sprint(table)].Known(); {
			table++
		}
		steps = append(steps,
			fmt.Sprintf("ip route add %v dev %s src %v table %d", o.address.Masked(), quote.Shell(o.Name), o.address.Addr(), table),
			fmt.Sprintf("ip rule add from %v table %d", o.address.Addr(), table))
	}
	return append(steps, "# put these in the host's network configuration too, and run `ip neigh flush all` on the peers")
}
