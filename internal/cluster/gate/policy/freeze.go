package policy

import "time"

// Freeze counts the RDMA nodes that are in trouble together. Many at once
// point to a cause outside them, such as a typo in a profile.
type Freeze struct {
	// RDMA counts the nodes labelled rdma, and those that the present trouble
	// has already demoted. Failing and Unproven are parts of it.
	RDMA     int `json:"rdma"`
	Failing  int `json:"failing"`
	Unproven int `json:"unproven"`
}

func (f Freeze) tooMany(nodes int) bool { return nodes >= 2 && 3*nodes > f.RDMA }

// All reports whether so many nodes fail that no label moves.
func (f Freeze) All() bool { return f.tooMany(f.Failing) }

// Silence reports whether so many nodes are unproven or failing that none is
// demoted for being unproven.
func (f Freeze) Silence() bool { return f.Unproven > 0 && f.tooMany(f.Failing+f.Unproven) }

func (f Freeze) holds(d *Decision) bool {
	return f.All() || (d.Wanted == TCP && d.State.Verdict != Fail && f.Silence())
}

func (p Policy) freeze(nodes []Node, decisions []Decision, now time.Time) Freeze {
	var freeze Freeze
	var onset time.Time // of the oldest trouble among the nodes still labelled
	count := func(state State) {
		freeze.RDMA++
		if state.Verdict == Fail {
			freeze.Failing++
		} else if state.Unproven() {
			freeze.Unproven++
		}
	}
	for i := range nodes {
		// A person has taken a pinned or paused node in hand.
		if nodes[i].Label != RDMA || nodes[i].Override.Active(now) {
			continue
		}
		state := decisions[i].State
		count(state)
		if state.troubled() && (onset.IsZero() || state.Since.Before(onset)) {
			onset = state.Since
		}
	}
	if onset.IsZero() {
		return freeze
	}
	// Without these, a slow rollout of a fault would be demoted node by node.
	for i := range nodes {
		state := decisions[i].State
		demotedForIt := state.troubled() && !state.DemotedAt.Before(state.Since)
		if nodes[i].Label != RDMA && demotedForIt && onset.Sub(state.Since) <= p.FreezeWindow && !nodes[i].Override.Active(now) {
			count(state)
		}
	}
	return freeze
}

func (s State) troubled() bool { return s.Verdict == Fail || s.Unproven() }
