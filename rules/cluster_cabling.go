package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/likeness"
	"github.com/rocevet/rocevet/internal/topology"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: ruleCabling, Class: ClassLink, Since: 2,
			Summary:    "A cable is not where the plan says, or breaks the pattern of the rails (a warning).",
			Needs:      "LLDP from either end, and a cabling plan or three or more hosts of one kind",
			Why:        "The port is in another rail's subnet, or its traffic crosses the spines where the job expects one hop.",
			FirstCheck: "Read the neighbour of each port in `lldpctl`, and compare the labels on the cables.",
			Fix:        "Move the cable to where it belongs, or correct the plan.",
		}},
		across: []func(*audit){judgeCables},
	})
}

const ruleCabling = "cluster/cabling"

func judgeCables(a *audit) {
	cables := slices.DeleteFunc(topology.Cables(a.model), func(c topology.Cable) bool { return !a.inScope[c.At.Port] })
	// One misplaced cable shows at up to three ports. It is reported at the host, or else at the first of them.
	slices.SortStableFunc(cables, func(x, y topology.Cable) int { return cmp.Compare(x.At.Device.Kind, y.At.Device.Kind) })
	reported, byPort := map[subject]bool{}, map[*fabric.Port]topology.Cable{}
	isReported := func(n *fabric.Neighbour) bool { return n != nil && reported[subject{device: n.Device, port: n.Port}] }
	for _, c := range cables {
		if c.At.Device.Kind == fabric.Host {
			byPort[c.At.Port] = c
		}
		if c.Planned == nil || c.At.Device.Kind == fabric.Switch && (c.Seen == nil || isReported(c.Seen) || isReported(c.Planned)) {
			continue
		}
		if c.Misplaced {
			reported[subject{device: c.At.Device.Name, port: c.At.Port.Name}] = true
		}
		a.reportCable(c, a.cableOfPlan(c))
	}
	for _, g := range a.hostGroups() {
		a.judgeRails(g, byPort)
	}
}

func (a *audit) reportCable(c topology.Cable, o outcome) {
	if c.Seen != nil && !o.onlyCounted {
		o = o.got("%s", nameOfEnd(c.Seen)).from(c.Seen.Source)
	}
	if o.fired() && c.At.Device.Kind == fabric.Host {
		o = o.verifiedBy("lldpctl " + c.At.Port.Netdev())
	}
	a.report(ruleCabling, subjectOf(c.At), o.ownedBy(OwnerNetwork))
}

func nameOfEnd(n *fabric.Neighbour) string { return strings.TrimSpace(n.Device + " " + n.Port) }

func (v *view) cableOfPlan(c topology.Cable) outcome {
	o := v.pass("the cable is where the plan says")
	switch {
	case c.Seen == nil:
		o = unknown("where the cable goes", fabric.Gap{Detail: "no LLDP neighbour is known", Remedy: "lldpctl"})
	case c.Misplaced && c.Doubtful:
		o = warn("the cable is not where the switch's own table of neighbours says")
	case c.Misplaced:
		o = fail("the cable is not where the plan says")
	}
	return o.want("%s", nameOfEnd(c.Planned)).from(c.Planned.Source)
}

// railPattern says which leaf each port of a host goes to. The hosts of one scalable unit share one.
type railPattern struct {
	leaves map[string]string // by port
	hosts  []likeness.Host
}

// judgeRails compares each rare pattern with the common one that has most of its leaves.
func (a *audit) judgeRails(g *likeness.Group, cables map[*fabric.Port]topology.Cable) {
	if len(g.Hosts) < likeness.LeastPeers {
		return
	}
	patterns := railPatterns(g, cables)
	byLeaf := map[string][]*railPattern{}
	for _, pattern := range patterns {
		for _, leaf := range pattern.distinctLeaves() {
			if len(pattern.hosts) > 1 {
				byLeaf[leaf] = append(byLeaf[leaf], pattern)
			}
		}
	}
	for _, pattern := range patterns {
		usual := cmp.Or(pattern.copiedFrom(byLeaf), pattern)
		for _, h := range pattern.hosts {
			for _, p := range h.Rails {
				c, wanted := cables[p], usual.leaves[p.Name]
				if len(usual.hosts) == 1 || wanted == "" || pattern.leaves[p.Name] == "" || c.Planned != nil {
					continue
				}
				o := a.pass("the cable follows the pattern of the rails")
				if wanted != pattern.leaves[p.Name] && !usual.hasInBond(p, pattern.leaves[p.Name]) {
					o = warn("the cable breaks the pattern of the rails").fixedBy("Move the cable to the leaf of its rail.",
						"# if it is meant to be there, supply a cabling plan that says so")
				}
				a.reportCable(c, o.want("%s, as on %d other hosts", wanted, len(usual.hosts)))
			}
		}
	}
}

func railPatterns(g *likeness.Group, cables map[*fabric.Port]topology.Cable) (patterns []*railPattern) {
	index := map[string]*railPattern{}
	for _, h := range g.Hosts {
		leaves, key := map[string]string{}, ""
		for _, p := range h.Rails {
			if seen := cables[p].Seen; seen != nil {
				leaves[p.Name] = topology.Key(seen.Device)
				key += p.Name + " " + leaves[p.Name] + "\n"
			}
		}
		if index[key] == nil {
			index[key] = &railPattern{leaves: leaves}
			patterns = append(patterns, index[key])
		}
		index[key].hosts = append(index[key].hosts, h)
	}
	return patterns
}

func (r *railPattern) distinctLeaves() (leaves []string) {
	for _, leaf := range r.leaves {
		leaves = append(leaves, leaf)
	}
	slices.Sort(leaves)
	return slices.Compact(leaves)
}

// copiedFrom returns the far more common pattern that has at least half of this one's leaves, or nil.
func (r *railPattern) copiedFrom(byLeaf map[string][]*railPattern) (best *railPattern) {
	leaves, shared := r.distinctLeaves(), map[*railPattern]int{}
	for _, leaf := range leaves {
		for _, other := range byLeaf[leaf] {
			if len(r.hosts) > 1 && 3*len(r.hosts) > len(other.hosts) {
				continue
			}
			if shared[other]++; best == nil || cmp.Or(shared[other]-shared[best], len(other.hosts)-len(best.hosts)) > 0 {
				best = other
			}
		}
	}
	// A few hosts that share only some of their leaves with the others are a unit of their own.
	if 2*shared[best] < len(leaves) || len(r.hosts) > 1 && shared[best] < len(leaves) {
		return nil
	}
	return best
}

// hasInBond reports whether another member of the port's bond goes to that leaf, since the members' order does not matter.
func (r *railPattern) hasInBond(p *fabric.Port, leaf string) bool {
	if p.RDMA == nil || p.RDMA.Bond == nil {
		return false
	}
	return slices.ContainsFunc(p.RDMA.Bond.Members, func(member *fabric.Port) bool { return r.leaves[member.Name] == leaf })
}
