package routing

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Ring is a cyclic buffer dependency: links, each from A to B, of which each
// can wait for the next to drain.
type Ring struct {
	Links []fabric.Link
	// Failed holds the links that must be down for the routes to form the ring.
	Failed []fabric.Link
	// Idle holds the links that the routing tables avoid, if the ring needs those to stay unused too.
	Idle []fabric.Link
}

// RingSearch looks for a ring in the routes between the edge switches.
type RingSearch struct {
	Edges []*fabric.Device
	// Lossless reports whether B can pause A.
	Lossless func(fabric.Link) bool
	// Failures is how many links may be down at once.
	Failures int
	// Survey, which may be nil, gives the routes while no link has failed. Tables do not show those after a failure, so they are
	// shortest paths. A link that the tables avoid may be a spare, or may be down already: each failure is tried both ways.
	Survey *Survey
}

// searchBudget bounds the search under failures, in arcs visited. It takes a
// few seconds.
const searchBudget = 300_000_000

// FindRing returns a ring with the fewest failures, or nil. It also returns
// how many sets of failed links it tried, and whether those were all.
func (g *Graph) FindRing(search RingSearch) (ring *Ring, tried int, exhaustive bool) {
	lossless := make([]bool, len(g.arcs))
	for id, a := range g.arcs {
		lossless[id] = search.Lossless(a.link)
	}
	edges := g.indexes(search.Edges)
	avoided := [][]int{nil}
	if idle := search.Survey.idleLinks(); idle != nil {
		avoided = append(avoided, idle)
	}
	limit := max(1, searchBudget/max(1, len(avoided)*(len(edges)+8)*len(g.arcs)))
	for count := range min(search.Failures, g.Links()) + 1 {
		for failed := range combinations(g.Links(), count) {
			if tried == limit {
				return nil, tried, false
			}
			if tried++; count == 0 && search.Survey == nil && g.routesOnlyUpThenDown(edges) {
				continue
			}
			for _, idle := range avoided {
				survey := search.Survey
				if survey == nil || count > 0 {
					survey = g.shortestTurns(edges, slices.Concat(failed, idle))
				}
				if cycle := g.findCycle(survey.turns, lossless); cycle != nil {
					ring = &Ring{Failed: g.linksOf(failed), Idle: g.linksOf(idle)}
					for _, id := range cycle {
						ring.Links = append(ring.Links, g.arcs[id].link)
					}
					return ring, tried, true
				}
			}
		}
	}
	return nil, tried, true
}

func (g *Graph) linksOf(numbers []int) (links []fabric.Link) {
	for _, number := range numbers {
		links = append(links, g.arcs[2*number].link)
	}
	return links
}

// idleLinks returns the links that have a followed table at an end, and over which no table sends packets. The receiver may be nil.
func (s *Survey) idleLinks() (idle []int) {
	if s == nil {
		return nil
	}
	sends := func(id int) bool { return s.followed[s.g.arcs[id].from] && s.used[id] }
	for number := range s.g.Links() {
		if a := s.g.arcs[2*number]; (s.followed[a.from] || s.followed[a.to]) && !sends(2*number) && !sends(2*number+1) {
			idle = append(idle, number)
		}
	}
	return idle
}

// combinations yields each ascending choice of count numbers below n. The
// slice is reused.
func combinations(n, count int) func(func([]int) bool) {
	return func(yield func([]int) bool) {
		var extend func(chosen []int, next int) bool
		extend = func(chosen []int, next int) bool {
			if len(chosen) == count {
				return yield(chosen)
			}
			for ; next < n; next++ {
				if !extend(append(chosen, next), next+1) {
					return false
				}
			}
			return true
		}
		extend(make([]int, 0, count), 0)
	}
}

// routesOnlyUpThenDown reports whether each shortest path between the edges only climbs away from them, and then only
// descends. Such routes form no ring. This is far quicker to see than all their turns.
func (g *Graph) routesOnlyUpThenDown(edges []int) bool {
	tier, _ := g.distances(edges, nil)
	climbs := func(id int) bool { return tier[g.arcs[id].to] > tier[g.arcs[id].from] }
	descends := func(id int) bool { return tier[g.arcs[id].to] < tier[g.arcs[id].from] }
	isLevel := func(id int) bool { return !climbs(id) && !descends(id) }
	holds := true
	for _, destination := range g.withoutTwins(edges) {
		g.routesTo([]int{destination}, edges, nil, func(_ int, in, out []int) {
			isValley := slices.ContainsFunc(in, descends) && slices.ContainsFunc(out, climbs)
			holds = holds && !isValley && !slices.ContainsFunc(out, isLevel)
		})
	}
	return holds
}

// shortestTurns returns a survey with only the turns of the shortest paths between the edges.
func (g *Graph) shortestTurns(edges, failed []int) *Survey {
	s := &Survey{g: g, turns: make([][]bool, len(g.arcs))}
	down := make([]bool, g.Links())
	for _, number := range failed {
		down[number] = true
	}
	for _, destination := range edges {
		g.routesTo([]int{destination}, edges, down, func(_ int, in, out []int) {
			for _, incoming := range in {
				s.turn(incoming, out)
			}
		})
	}
	return s
}

func (g *Graph) findCycle(waitsFor [][]bool, lossless []bool) []int {
	onPath, done := make([]bool, len(g.arcs)), make([]bool, len(g.arcs))
	var path []int
	var visit func(id int) []int
	visit = func(id int) []int {
		if onPath[id] {
			return path[slices.Index(path, id):]
		}
		if done[id] || !lossless[id] {
			return nil
		}
		onPath[id], path = true, append(path, id)
		for slot, waits := range waitsFor[id] {
			if !waits {
				continue
			}
			if cycle := visit(g.out[g.arcs[id].to][slot]); cycle != nil {
				return cycle
			}
		}
		onPath[id], done[id], path = false, true, path[:len(path)-1]
		return nil
	}
	for id := range g.arcs {
		if cycle := visit(id); cycle != nil {
			return cycle
		}
	}
	return nil
}
