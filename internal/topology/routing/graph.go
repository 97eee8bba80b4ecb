// Package routing works out where traffic goes. It follows the switches' routing tables. Where
// there are none, it assumes what most RoCE fabrics run: every shortest path, in equal-cost multipath.
package routing

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Graph holds the switches and the links between them. Hosts do not forward.
type Graph struct {
	switches []*fabric.Device
	index    map[*fabric.Device]int
	// arcs holds each link twice: arc 2n runs from A to B, and arc 2n+1 back.
	arcs []arc
	out  [][]int // by switch, the arcs that leave it
	// routers is nil for a switch that has no routing table.
	routers []*router
	// ipv4 and ipv6 are true when some switch has a table of that family.
	ipv4, ipv6 bool
}

type arc struct {
	link     fabric.Link // A sends, B receives
	from, to int
	slot     int // the arc's index in out[from]
}

// NewGraph returns the graph of a fabric's switches.
func NewGraph(model *fabric.Fabric) *Graph {
	g := &Graph{index: map[*fabric.Device]int{}}
	for _, d := range model.Devices {
		if d.Kind == fabric.Switch {
			g.index[d] = len(g.switches)
			g.switches = append(g.switches, d)
		}
	}
	g.out = make([][]int, len(g.switches))
	for _, l := range model.Links {
		if l.A.Device.Kind != fabric.Switch || l.B.Device.Kind != fabric.Switch || l.A.Device == l.B.Device {
			continue
		}
		for _, directed := range []fabric.Link{l, {A: l.B, B: l.A, Source: l.Source}} {
			from, to := g.index[directed.A.Device], g.index[directed.B.Device]
			g.arcs = append(g.arcs, arc{directed, from, to, len(g.out[from])})
			g.out[from] = append(g.out[from], len(g.arcs)-1)
		}
	}
	g.routers = make([]*router, len(g.switches))
	for at, d := range g.switches {
		if len(d.VRFs) > 0 {
			g.routers[at] = g.newRouter(at)
		}
		for _, vrf := range d.VRFs {
			g.ipv4, g.ipv6 = g.ipv4 || vrf.IPv4.Known(), g.ipv6 || vrf.IPv6.Known()
		}
	}
	return g
}

// Links returns the number of links between switches.
func (g *Graph) Links() int { return len(g.arcs) / 2 }

const unreached = -1

// distances returns each switch's hops to the nearest of starts, and the
// reached switches, nearest first. down, which may be nil, marks links by their number.
func (g *Graph) distances(starts []int, down []bool) (distance, order []int) {
	return g.distancesOver(starts, func(id int) bool { return down == nil || !down[id/2] })
}

// distancesOver is distances over only some arcs, each taken away from the starts.
func (g *Graph) distancesOver(starts []int, usable func(arc int) bool) (distance, order []int) {
	distance = slices.Repeat([]int{unreached}, len(g.switches))
	for _, start := range starts {
		if distance[start] == unreached {
			distance[start], order = 0, append(order, start)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, id := range g.out[order[i]] {
			if to := g.arcs[id].to; distance[to] == unreached && usable(id) {
				distance[to], order = distance[order[i]]+1, append(order, to)
			}
		}
	}
	return distance, order
}

// routesTo visits each switch that carries traffic from the sources to the
// destinations, farthest first, with the arcs that it comes in and goes out on.
func (g *Graph) routesTo(destinations, sources []int, down []bool, visit func(at int, in, out []int)) {
	distance, order := g.distances(destinations, down)
	carries := make([]bool, len(g.switches))
	for _, source := range sources {
		carries[source] = true
	}
	var in, out []int
	for _, at := range slices.Backward(order) {
		if !carries[at] {
			continue
		}
		in, out = in[:0], out[:0]
		for _, id := range g.out[at] {
			switch next := g.arcs[id].to; {
			case down != nil && down[id/2]:
			case distance[next] == distance[at]-1:
				carries[next], out = true, append(out, id)
			case distance[next] == distance[at]+1 && carries[next]:
				in = append(in, id^1)
			}
		}
		visit(at, in, out)
	}
}

func (g *Graph) indexes(switches []*fabric.Device) []int {
	indexes := make([]int, len(switches))
	for i, d := range switches {
		indexes[i] = g.index[d]
	}
	return indexes
}

// withoutTwins keeps one of each set of switches that have the same neighbours, as the leaves of a pod have. The routes
// to one mirror those to another, and looking at all of them would take a time that grows with the square of the fleet.
func (g *Graph) withoutTwins(switches []int) (unlike []int) {
	seen := map[string]bool{}
	for _, at := range switches {
		neighbours := make([]int, len(g.out[at]))
		for i, id := range g.out[at] {
			neighbours[i] = g.arcs[id].to
		}
		slices.Sort(neighbours)
		if key := fmt.Sprint(neighbours); !seen[key] {
			seen[key], unlike = true, append(unlike, at)
		}
	}
	return unlike
}

// PortsBetween returns the ports on the routes between any two of the switches.
func (g *Graph) PortsBetween(edges []*fabric.Device) map[*fabric.Port]bool {
	ends := g.indexes(edges)
	used := make([]bool, g.Links())
	for _, destination := range g.withoutTwins(ends) { // the routes to a twin take no other link
		g.routesTo([]int{destination}, ends, nil, func(_ int, _, out []int) {
			for _, id := range out {
				used[id/2] = true
			}
		})
	}
	ports := map[*fabric.Port]bool{}
	for id, a := range g.arcs {
		if used[id/2] {
			ports[a.link.A.Port] = true
		}
	}
	return ports
}

// Islands numbers each switch by the group that links join it to, from 1.
func (g *Graph) Islands() map[*fabric.Device]int {
	islands := map[*fabric.Device]int{}
	for start, d := range g.switches {
		if islands[d] == 0 {
			_, order := g.distances([]int{start}, nil)
			for _, at := range order {
				islands[g.switches[at]] = start + 1
			}
		}
	}
	return islands
}

// Tiered reports whether the switches fall into two sides with no link inside
// a side, as those of a Clos network do.
func (g *Graph) Tiered() bool {
	var starts []int
	for _, island := range g.Islands() {
		starts = append(starts, island-1)
	}
	distance, _ := g.distances(starts, nil)
	return !slices.ContainsFunc(g.arcs, func(a arc) bool { return distance[a.from] == distance[a.to] })
}
