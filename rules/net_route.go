package rules

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "net/route", Class: ClassConfig, Since: 2,
			Summary: "RoCE ports that must reach each other have no route, or one that leaves by another port.",
			Needs:   "`ip address`, `ip route show table all`, `ip rule` and `ip neigh`",
			Why: "A queue pair takes only routes through its own port. Without one, Linux asks by ARP for an address " +
				"that is not on the link, and the connection times out.",
			FirstCheck: "Run `ip route get PEER from ADDRESS oif NETDEV`, and look for FAILED in `ip neigh`.",
			Fix: "Give each port a route to the other subnets through its own gateway. " +
				"If no router joins the rails, set NCCL_CROSS_NIC=0.",
		}},
		hosts:  []check[device]{{"net/route", hostRoutes}},
		across: []func(*audit){routesBetweenHosts},
	})
}

const (
	noRouteToPeer  = "a RoCE port has no route to its peer"
	routeByAnother = "the route from a RoCE port to its peer leaves by another netdev"
	stayOnRail     = "# if no router joins the rails, keep each connection on its own: NCCL_CROSS_NIC=0"
)

var noRoutes = fabric.Gap{
	Detail: "the input does not show the routes and rules", Remedy: "add the output of `ip route show table all` and `ip rule`",
}

// hostRoutes judges what one host shows. Rails that no route joins are a valid design, until something tries to cross them.
func hostRoutes(d device) outcome {
	roce, others := d.originations(d.Device)
	if answers := d.Routing.Answers; len(answers) > 0 && len(roce) == 0 && !d.Routing.AllInterfaces {
		gap := fabric.Gap{Remedy: "add the output of `ip address` and `rdma link`"}
		return unknown("whether the route leaves by a RoCE port", gap).from(answers[0].Source)
	}
	if d.portsInScope(d.Device) == 0 || len(roce) == 0 && d.Routing.AllInterfaces {
		return outcome{}
	}
	main := d.Routing.Tables[fabric.MainTable]
	worst := pass("each RoCE subnet is reached through its own port").from(main.Source())
	if !main.Known() || len(roce) == 0 {
		worst = unknown("the routes", noRoutes).optional(topicRoutes)
	}
	all := slices.Concat(roce, others)
	for _, own := range roce {
		worst = gravest(worst, ownSubnetRoute(&d.Routing, own, all))
	}
	for _, silent := range d.Routing.Unanswered.Value() {
		worst = gravest(worst, unansweredNeighbour(&d.Routing, silent, roce))
	}
	for _, answer := range d.Routing.Answers {
		worst = gravest(worst, answeredRoute(answer, roce))
	}
	return worst
}

// answeredRoute judges the answer to `ip route get`. It only warns, since the destination may be no RoCE peer.
func answeredRoute(answer fabric.RouteAnswer, roce []origination) outcome {
	isNamed := answer.From.IsValid() || answer.Out != ""
	senders := filter(roce, func(o origination) bool {
		return o.address.Addr().Is4() == answer.To.Is4() &&
			(o.address.Addr() == answer.From || o.Name == answer.Out || !isNamed && o.address.Contains(answer.To))
	})
	if len(senders) == 0 {
		return outcome{}
	}
	own := senders[0]
	isOnLink := slices.ContainsFunc(own.Addresses, func(subnet netip.Prefix) bool { return subnet.Contains(answer.To) })
	o := warn(noRouteToPeer).got("no route from %s to %v", own.Name, answer.To)
	switch {
	case answer.Netdev == "", answer.Out != "" && !answer.Gateway.IsValid() && !isOnLink: // what the kernel assumes without a route
	case slices.ContainsFunc(senders, func(o origination) bool { return o.Name == answer.Netdev }):
		return outcome{}
	default:
		o = warn(routeByAnother).got("the route from %v on %s to %v leaves by %s", own.address.Addr(), own.Name, answer.To, answer.Netdev)
	}
	if o = o.want("a route through %s", own.Name).from(answer.Source); isOnLink {
		return o.fixedBy("Remove the other route or, if the ports share the subnet, give each address a source rule.")
	}
	return o.fixedBy(addRoute(own, answer.To), stayOnRail).verifiedBy(getRoute(own, answer.To))
}

// ownSubnetRoute finds a port's own subnet routed elsewhere, as by a VPN or a container bridge.
func ownSubnetRoute(routing *fabric.HostRouting, own origination, all []origination) outcome {
	peer := own.neighbour()
	out := lookUp(routing, own, peer, false)
	isShared := slices.ContainsFunc(all, func(o origination) bool {
		return o.Name == out.Netdev && o.address.Masked() == own.address.Masked()
	})
	if !peer.IsValid() || !out.sure || out.Netdev == own.Name || out.Netdev == "" || isShared || out.To.IsSingleIP() {
		return outcome{}
	}
	return warn("the route to a RoCE port's own subnet leaves by another netdev").
		causing("Programs that use rdma_cm choose their device by this route, so they find none or the wrong one.").
		want("%v through %s", own.address.Masked(), own.Name).got("%v through %s", out.To, out.Netdev).from(out.source).
		fixedBy("Remove the other route, or move the network that it belongs to out of the RoCE subnet.").
		verifiedBy(fmt.Sprintf("ip route get %v from %v", peer, own.address.Addr()))
}

// unansweredNeighbour tells a failed ARP request that a route caused from one for a peer that is just down.
func unansweredNeighbour(routing *fabric.HostRouting, silent fabric.SilentNeighbour, roce []origination) outcome {
	at := slices.IndexFunc(roce, func(o origination) bool {
		return o.Name == silent.Netdev && o.address.Addr().Is4() == silent.Address.Is4()
	})
	if at < 0 {
		return outcome{}
	}
	own, source := roce[at], routing.Unanswered.Source()
	found := fmt.Sprintf("%s asked in vain for the MAC address of %v", own.Name, silent.Address)
	leadsThere := func(r fabric.HostRoute) bool { return r.Netdev == own.Name && r.Gateway == silent.Address }
	for _, table := range routing.Tables {
		if slices.ContainsFunc(table.Value(), leadsThere) {
			return warn("the gateway of a RoCE port does not answer").want("an answer").got("%s", found).from(source).
				causing("The port reaches nothing outside its own subnet.").
				fixedBy("Check the gateway's address, the VLAN, and that the cable goes to the switch of this rail.")
		}
	}
	inSubnet := func(subnet netip.Prefix) bool { return subnet.Contains(silent.Address) }
	if slices.ContainsFunc(own.Addresses, inSubnet) || lookUp(routing, own, silent.Address, true).Netdev != "" {
		return outcome{}
	}
	o := warn("something tried to reach, through a RoCE port, an address that the port has no route to")
	steps := []string{addRoute(own, silent.Address)}
	if rail := slices.IndexFunc(roce, func(o origination) bool { return inSubnet(o.address) }); rail >= 0 {
		o = warn("something tried to cross from one rail to another, and no route joins them")
		found, steps = found+", which is in the subnet of "+roce[rail].Name, []string{stayOnRail, "# otherwise:", steps[0]}
	}
	return o.want("a route through the port, or traffic that stays in its subnet").got("%s", found).from(source).fixedBy(steps...).
		verifiedBy(getRoute(own, silent.Address))
}

// addRoute appends, since several ports may need a route to one subnet.
func addRoute(from origination, to netip.Addr) string {
	return fmt.Sprintf("ip route append %v via GATEWAY dev %s", netip.PrefixFrom(to, from.address.Bits()).Masked(), quote.Shell(from.Name))
}

func getRoute(from origination, to netip.Addr) string {
	return fmt.Sprintf("ip route get %v from %v oif %s", to, from.address.Addr(), quote.Shell(from.Name))
}

// routeTo judges whether a queue pair of a host can reach an address from one of its own.
func routeTo(d *fabric.Device, from, to netip.Addr) outcome {
	for i := range d.Routing.Interfaces {
		in := &d.Routing.Interfaces[i]
		if at := slices.IndexFunc(in.Addresses, func(p netip.Prefix) bool { return p.Addr() == from }); at >= 0 {
			return reach(&d.Routing, origination{in, in.Addresses[at]}, to)
		}
	}
	return unknown("the route", fabric.Gap{Remedy: "add the output of `ip address`"})
}

func reach(routing *fabric.HostRouting, from origination, to netip.Addr) outcome {
	out := lookUp(routing, from, to, true)
	switch {
	case from.address.Contains(to) || out.Netdev != "":
		return pass("a route leads through the port")
	case !out.sure:
		return unknown("the route", noRoutes)
	}
	o := fail(noRouteToPeer).got("no route from %v on %s to %v", from.address.Addr(), from.Name, to)
	if other := lookUp(routing, from, to, false); other.Netdev != "" {
		o = fail(routeByAnother).
			got("the route from %v on %s to %v leaves by %s", from.address.Addr(), from.Name, to, other.Netdev)
	}
	return o.want("a route through %s", from.Name).from(out.source).fixedBy(addRoute(from, to), stayOnRail).verifiedBy(getRoute(from, to))
}

// routesBetweenHosts looks for RoCE ports that are alone in their subnet and reach no other host.
// Each is tried against the hosts next to it in order, so that the work grows only with the number of hosts.
func routesBetweenHosts(a *audit) {
	var hosts []*fabric.Device
	senders, hostsIn := map[*fabric.Device][]origination{}, map[netip.Prefix][]*fabric.Device{}
	for _, d := range a.model.Devices {
		if senders[d], _ = a.originations(d); len(senders[d]) > 0 {
			hosts = append(hosts, d)
		}
		for _, o := range senders[d] {
			if in := hostsIn[o.address.Masked()]; len(in) == 0 || len(in) == 1 && in[0] != d {
				hostsIn[o.address.Masked()] = append(in, d)
			}
		}
	}
	for i, d := range hosts {
		peers := slices.Concat(hosts[max(i-1, 0):i], hosts[i+1:min(i+2, len(hosts))])
		var stranded []outcome
		reached, cabled := map[string]bool{}, false
		for _, own := range senders[d] {
			reached[own.Port] = reached[own.Port] || len(hostsIn[own.address.Masked()]) > 1 || hasGateway(&d.Routing, own.Name)
		}
		for _, own := range senders[d] {
			for _, peer := range peers {
				twin := slices.IndexFunc(senders[peer], func(o origination) bool {
					return o.address.Addr().Is4() == own.address.Addr().Is4() &&
						(o.Name == own.Name || len(senders[peer])+len(senders[d]) == 2)
				})
				if twin < 0 || reached[own.Port] {
					continue
				}
				if o := reach(&d.Routing, own, senders[peer][twin].address.Addr()); o.status == Fail {
					o.found += " of " + peer.Name
					stranded, cabled = append(stranded, o), cabled || a.onOneFabric(d.Port(own.Port), peer.Port(senders[peer][twin].Port))
					break
				}
			}
		}
		if len(stranded) > 0 {
			// Hosts that were only collected together may not be meant to talk.
			if !cabled {
				stranded[0].status = Warn
			}
			a.report("net/route", subject{device: d.Name, kind: d.Kind}, stranded[0])
		}
	}
}

func hasGateway(routing *fabric.HostRouting, netdev string) bool {
	for _, table := range routing.Tables {
		if slices.ContainsFunc(table.Value(), func(r fabric.HostRoute) bool { return r.Netdev == netdev && r.Gateway.IsValid() }) {
			return true
		}
	}
	return false
}

// onOneFabric reports whether two ports of hosts are cabled to each other, or to switches that are cabled together.
func (a *view) onOneFabric(x, y *fabric.Port) bool {
	islandOfX, knownX := a.islands[a.peers[x].Device]
	islandOfY, knownY := a.islands[a.peers[y].Device]
	return a.peers[x].Port == y || knownX && knownY && islandOfX == islandOfY
}

// unjoinedRails returns two RoCE addresses of a host such that the first surely has no route into the subnet of the second.
func (a *view) unjoinedRails(d *fabric.Device) (from, to origination, found bool) {
	roce, _ := a.originations(d)
	for _, from := range roce {
		for _, to := range roce {
			peer := to.neighbour()
			if from.Port != to.Port && peer.IsValid() && peer.Is4() == from.address.Addr().Is4() &&
				reach(&d.Routing, from, peer).status == Fail {
				return from, to, true
			}
		}
	}
	return from, to, false
}
