package routing

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

// randomGraph returns two or three tiers with links missing and added, and some of the lowest switches as edges.
func randomGraph(random *rand.Rand) (g *Graph, edges []*fabric.Device) {
	model := &fabric.Fabric{}
	link := func(a, b *fabric.Device) {
		model.Links = append(model.Links, fabric.Link{
			A: fabric.Endpoint{Device: a, Port: &fabric.Port{}}, B: fabric.Endpoint{Device: b, Port: &fabric.Port{}},
		})
	}
	var below []*fabric.Device
	for range 2 + random.IntN(2) {
		var tier []*fabric.Device
		for range 2 + random.IntN(4) {
			d := &fabric.Device{Kind: fabric.Switch}
			for _, lower := range below {
				if random.IntN(5) > 0 {
					link(lower, d)
				}
			}
			if tier = append(tier, d); below == nil && random.IntN(5) > 0 {
				edges = append(edges, d)
			}
		}
		model.Devices, below = append(model.Devices, tier...), tier
	}
	for range random.IntN(3) {
		link(model.Devices[random.IntN(len(model.Devices))], model.Devices[random.IntN(len(model.Devices))])
	}
	return NewGraph(model), edges
}

func TestLookingAtOneOfEachSetOfTwinsMissesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var withTwins, spared, rings int
	for trial := range 5000 {
		g, edges := randomGraph(random)
		ends, want := g.indexes(edges), map[*fabric.Port]bool{}
		for _, destination := range ends {
			g.routesTo([]int{destination}, ends, nil, func(_ int, _, out []int) {
				for _, id := range out {
					want[g.arcs[id].link.A.Port], want[g.arcs[id].link.B.Port] = true, true
				}
			})
		}
		if got := g.PortsBetween(edges); !maps.Equal(got, want) {
			t.Fatalf("trial %d: %d ports are on the routes, and all destinations give %d", trial, len(got), len(want))
		}
		hasRing := g.findCycle(g.shortestTurns(ends, nil).turns, slices.Repeat([]bool{true}, len(g.arcs))) != nil
		switch isSpared := g.routesOnlyUpThenDown(ends); {
		case hasRing && isSpared:
			t.Fatalf("trial %d: a ring was missed", trial)
		case hasRing:
			rings++
		case isSpared:
			spared++
		}
		if len(g.withoutTwins(ends)) < len(ends) {
			withTwins++
		}
	}
	if min(withTwins, spared, rings) < 10 {
		t.Errorf("too few graphs of a kind: %d with twins, %d spared the search, %d with a ring", withTwins, spared, rings)
	}
}
