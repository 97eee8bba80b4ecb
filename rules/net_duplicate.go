package rules

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: ruleDuplicate, Class: ClassConfig, Since: 2,
			Summary:    "Two ports have one address.",
			Needs:      "`ip address` or `show_gids` of each host",
			Why:        "Packets for the address reach whichever port answered ARP last, so connections to both break at random.",
			FirstCheck: "Look the address up in the address plan, or run `arping -D` on one of the ports.",
			Fix:        "Give one of the ports the address that the plan has for it.",
		}},
		across: []func(*audit){duplicateAddresses},
	})
}

const ruleDuplicate = "net/duplicate-address"

// holder is a host's port that has an address.
type holder struct {
	fabric.Endpoint
	address netip.Addr
	// hostRoute is true for a /32 or a /128.
	hostRoute bool
	vrf       string
	// segment names the leaf that the port goes to, or the cable if it is a direct one between two hosts. It may be empty.
	segment string
	direct  bool
	source  fabric.Source
}

// addressBook holds every address of the hosts' ports that are up.
type addressBook struct {
	*audit
	holders   []*holder // those of a port follow each other
	byAddress map[netip.Addr][]*holder
	// inSegment counts the addresses in each segment, and reused describes those that two segments share.
	inSegment map[string]int
	reused    map[[2]string]*reuse
}

type reuse struct {
	addresses map[netip.Addr]bool
	hosts     map[[2]*fabric.Device]bool
}

// These bound the work for an address that very many ports have.
const mostRivals, mostCompared = 16, 256

func duplicateAddresses(a *audit) {
	b := newAddressBook(a)
	var worst outcome
	for i, h := range b.holders {
		if worst = gravest(worst, b.judge(h)); i+1 < len(b.holders) && b.holders[i+1].Port == h.Port {
			continue
		}
		// One host alone cannot show that its addresses are its own.
		if worst.status != Pass || b.holders[0].Device != b.holders[len(b.holders)-1].Device {
			a.report(ruleDuplicate, subjectOf(h.Endpoint), worst)
		}
		worst = outcome{}
	}
}

func newAddressBook(a *audit) *addressBook {
	b := &addressBook{audit: a, inSegment: map[string]int{}, reused: map[[2]string]*reuse{}}
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			if d.Kind == fabric.Host && a.inScope[p] && !isDown(p) {
				b.holders = append(b.holders, a.addressesOf(fabric.Endpoint{Device: d, Port: p})...)
			}
		}
	}
	b.dropAnycast()
	b.byAddress = make(map[netip.Addr][]*holder, len(b.holders))
	for _, h := range b.holders {
		b.byAddress[h.address] = append(b.byAddress[h.address], h)
		b.inSegment[h.segment]++
	}
	for _, h := range b.holders {
		for _, rival := range b.rivals(h) {
			pair := [2]string{h.segment, rival.segment}
			r := cmp.Or(b.reused[pair], &reuse{map[netip.Addr]bool{}, map[[2]*fabric.Device]bool{}})
			if b.reused[pair], r.addresses[h.address] = r, true; h.Device.Name <= rival.Device.Name || h.segment != rival.segment {
				r.hosts[[2]*fabric.Device{h.Device, rival.Device}] = true
			}
		}
	}
	return b
}

// addressesOf takes the netdevs' addresses, which have a subnet and a VRF, before those that only the GIDs show.
func (a *view) addressesOf(e fabric.Endpoint) (list []*holder) {
	add := func(h holder) {
		if h.address.IsGlobalUnicast() && !slices.ContainsFunc(list, func(other *holder) bool { return other.address == h.address }) {
			h.Endpoint = e
			h.segment, h.direct = a.segmentOf(e)
			list = append(list, new(h))
		}
	}
	for _, netdev := range e.Device.Routing.Interfaces {
		for _, prefix := range netdev.Addresses {
			if netdev.Port == e.Port.Name && !netdev.Idle {
				add(holder{address: prefix.Addr(), hostRoute: prefix.IsSingleIP(), vrf: netdev.VRF, source: netdev.Source})
			}
		}
	}
	for _, address := range e.Port.RoutableAddresses() {
		add(holder{address: address, source: e.Port.RDMA.GIDs.Source()})
	}
	return list
}

func (a *view) segmentOf(e fabric.Endpoint) (name string, direct bool) {
	if far, linked := a.peers[e.Port]; linked && far.Device.Kind == fabric.Host {
		return min(e.String(), far.String()), true
	} else if linked {
		return topology.Key(far.Device.Name), false
	}
	for _, n := range e.Port.Neighbours {
		if key := topology.Key(n.Device); key != "" && key != topology.Key(e.Device.Name) {
			return key, false
		}
	}
	return "", false
}

// dropAnycast leaves out an address that hosts share on purpose: a /32, or one that many have, beside an address of the port's own.
func (b *addressBook) dropAnycast() {
	hosts, last := make(map[netip.Addr]int, len(b.holders)), make(map[netip.Addr]*fabric.Device, len(b.holders))
	for _, h := range b.holders {
		if last[h.address] != h.Device {
			last[h.address] = h.Device
			hosts[h.address]++
		}
	}
	if len(hosts) == len(b.holders) {
		return
	}
	type portFamily struct {
		port *fabric.Port
		is4  bool
	}
	hasOwn := map[portFamily]bool{}
	for _, h := range b.holders {
		if hosts[h.address] == 1 {
			hasOwn[portFamily{h.Port, h.address.Is4()}] = true
		}
	}
	b.holders = slices.DeleteFunc(b.holders, func(h *holder) bool {
		return hasOwn[portFamily{h.Port, h.address.Is4()}] && (hosts[h.address] > 2 || hosts[h.address] == 2 && h.hostRoute)
	})
}

// rivals returns the other ports with the address that may be in the same network, those in the same segment first.
func (b *addressBook) rivals(h *holder) (rivals []*holder) {
	all := b.byAddress[h.address]
	if len(all) == 1 {
		return nil
	}
	for _, nearby := range []bool{true, false} {
		for _, other := range all[:min(len(all), mostCompared)] {
			if len(rivals) < mostRivals && (other.segment == h.segment) == nearby && other.Port != h.Port && !h.isApartFrom(other) {
				rivals = append(rivals, other)
			}
		}
	}
	return rivals
}

func (h *holder) isApartFrom(other *holder) bool {
	switch {
	case h.Device == other.Device: // a bond, a VRF for each rail, or one routed address on every port
		return h.vrf != other.vrf || h.hostRoute || h.Port.RDMA != nil && h.Port.RDMA == other.Port.RDMA ||
			h.Port.Aggregate != "" && h.Port.Aggregate == other.Port.Aggregate
	case h.Port.MAC != "" && h.Port.MAC == other.Port.MAC: // one host under two names, unless it is in two places
		mine, theirs := h.Port.Neighbours, other.Port.Neighbours
		isShared := func(n fabric.Neighbour) bool { return slices.ContainsFunc(theirs, n.Same) }
		if len(mine) == 0 || len(theirs) == 0 || slices.ContainsFunc(mine, isShared) {
			return true
		}
	}
	return h.vrf != "" && other.vrf != "" && h.vrf != other.vrf || h.direct && other.direct && h.segment != other.segment
}

func (b *addressBook) judge(h *holder) outcome {
	o, others := b.pass("no other port has the address"), []string(nil)
	if far := b.peers[h.Port]; far.Port != nil {
		for _, address := range far.Port.Use.Addresses {
			if address.Value().Addr() == h.address {
				o, others = fail(twoPorts).from(address.Source()), []string{far.String()}
			}
		}
	}
	for _, rival := range b.rivals(h) {
		if clash := b.clash(h, rival); clash.status == o.status {
			o, others = o.from(rival.source), append(others, rival.String())
		} else if clash.status.Compare(o.status) > 0 {
			o, others = clash.from(rival.source), []string{rival.String()}
		}
	}
	if o.onlyCounted {
		return o
	}
	if o.evidence = append([]fabric.Source{h.source}, o.evidence...); o.status == Pass {
		return o.got("%v", h.address)
	}
	if len(others) >= mostRivals && len(b.byAddress[h.address]) > len(others)+1 {
		others = append(others, "and perhaps more")
	}
	return o.want("an address of its own").got("%v, also on %s", h.address, strings.Join(others, ", "))
}

const twoPorts = "two ports have one address"

// clash tells a mistake from networks that are kept apart, and use the same addresses throughout.
func (b *addressBook) clash(h, rival *holder) outcome {
	r := b.reused[[2]string{h.segment, rival.segment}]
	fewest := min(b.inSegment[h.segment], b.inSegment[rival.segment])
	if h.segment == rival.segment {
		fewest /= 2 // each address was counted at both of its ports
	}
	throughout := (h.segment != rival.segment || h.segment == "") && len(r.hosts) > 1 && len(r.addresses) > 1 && 2*len(r.addresses) > fewest
	near, far := b.peers[h.Port].Device, b.peers[rival.Port].Device
	supplied := near != nil && far != nil && near.Kind == fabric.Switch && far.Kind == fabric.Switch
	switch joined := supplied && b.islands[near] == b.islands[far]; {
	case !throughout:
		return fail(twoPorts)
	case joined:
		return warn("two leaves that are cabled together have the same addresses behind them").
			fixedBy("Renumber one of them, unless VRFs or VLANs on the switches keep them apart.")
	case supplied:
		return pass("the address is used again only in a network that is kept apart")
	}
	return unknown("whether the networks that have the same addresses are kept apart", fabric.Gap{
		Detail: "their switches were not supplied", Remedy: "supply the switches, or audit each network alone",
	})
}
