package capture

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// maxGaps bounds the gaps that one sequence holds open.
const maxGaps = 32

// gap is a run of PSNs that the capture has not shown.
type gap struct {
	from, to int64 // to is the first that is not in it
	// frame and time are those of the packet that revealed it.
	frame fabric.Frame
	time  int64
	// early is true for PSNs that may have passed before the capture began.
	early bool
}

// gaps holds gaps open for as long as it can, since only later packets tell
// loss from reordering and from a fault of the capture.
type gaps struct {
	open []gap // in ascending order
	// closed counts the PSNs of the gaps that had to make room, and closedTo is
	// where the last of those ends.
	closed, closedTo int64
}

func (g *gaps) add(added gap) {
	if added.to <= added.from {
		return
	}
	at := len(g.open)
	for at > 0 && g.open[at-1].from > added.from {
		at--
	}
	if g.open = slices.Insert(g.open, at, added); len(g.open) < maxGaps {
		return
	}
	if oldest := g.open[0]; !oldest.early {
		g.closed, g.closedTo = g.closed+oldest.to-oldest.from, oldest.to
	}
	g.open = slices.Delete(g.open, 0, 1)
}

func (g *gaps) index(psn int64) int {
	for i := len(g.open) - 1; i >= 0 && psn < g.open[i].to; i-- {
		if psn >= g.open[i].from {
			return i
		}
	}
	return -1
}

func (g *gaps) holds(psn int64) bool { return g.index(psn) >= 0 }

// fill takes the PSNs from one up to another out of the gap that holds the
// first, and returns that gap as it was.
func (g *gaps) fill(from, to int64) (gap, bool) {
	i := g.index(from)
	if i < 0 {
		return gap{}, false
	}
	old := g.open[i]
	before, after := old, old
	before.to, after.from = from, to
	g.open = slices.Delete(g.open, i, i+1)
	g.add(before)
	g.add(after)
	return old, true
}

// moveFrom moves every PSN from one on to other, and returns the first gap that had any.
func (g *gaps) moveFrom(psn int64, other *gaps) (first gap, ok bool) {
	for n := len(g.open); n > 0 && g.open[n-1].to > psn; n = len(g.open) {
		first, ok = g.open[n-1], true
		other.add(gap{from: max(first.from, psn), to: first.to})
		if g.open = g.open[:n-1]; first.from < psn {
			g.open = append(g.open, gap{first.from, psn, first.frame, first.time, first.early})
		}
	}
	return first, ok
}

// count returns how many missing PSNs lie below a PSN, and how many do not.
func (g *gaps) count(psn int64) (below, rest int64) {
	rest = min(g.closed, max(g.closedTo-psn, 0))
	below = g.closed - rest
	for _, open := range g.open {
		if !open.early {
			split := min(max(psn, open.from), open.to)
			below, rest = below+split-open.from, rest+open.to-split
		}
	}
	return below, rest
}
