package capture

import (
	"cmp"
	"math"

	"github.com/rocevet/rocevet/internal/fabric"
)

// pathTally is what two captures show of the packets from one host to another.
// Which capture is upstream is known only at the end, so it counts for both cases.
type pathTally struct {
	route   routeKey
	changes [2]fabric.PathChange // by the side that is taken to be upstream
	// hops and delay add up the first capture's TTL less the second's, and the
	// second's time less the first's.
	hops  int64
	delay float64
}

func (t *pathTally) match(x, y *observation) {
	if x.side == 1 {
		x, y = y, x
	}
	t.hops += int64(x.ttl) - int64(y.ttl)
	t.delay += float64(y.time - x.time)
	arrive(&t.changes[0], x, y)
	arrive(&t.changes[1], y, x)
}

func arrive(c *fabric.PathChange, sent, got *observation) {
	const ecnBits, congested = 3, 3
	c.Arrived++
	c.LargestArrived = max(c.LargestArrived, fabric.Bytes(sent.size))
	if sent.tos.DSCP() != got.tos.DSCP() {
		if c.Remarked++; c.FirstRemark == 0 {
			c.FirstRemark, c.OldDSCP, c.NewDSCP = sent.frame, sent.tos.DSCP(), got.tos.DSCP()
		}
	}
	switch before, after := sent.tos&ecnBits, got.tos&ecnBits; {
	case before != congested && after == congested:
		c.Marked++
	case before != 0 && after == 0, before == congested && after != congested:
		c.ECNCleared++
		c.FirstClear = cmp.Or(c.FirstClear, sent.frame)
	}
}

func (t *pathTally) miss(s *observation) {
	c := &t.changes[s.side]
	if c.Dropped++; c.FirstDrop == 0 {
		c.FirstDrop, c.SmallestDropped = s.frame, fabric.Bytes(s.size)
	}
	c.SmallestDropped = min(c.SmallestDropped, fabric.Bytes(s.size))
}

func (t *pathTally) meanDelay() float64 { return t.delay / float64(t.changes[0].Arrived) }

// upstream returns the side that is nearer to the sender. back, the opposite
// path, may be nil.
func (t *pathTally) upstream(back *pathTally) int {
	// The clocks' offset is the same both ways, so it cancels out.
	const leastRoundTrip = 100 // nanoseconds
	lead := 0
	if back != nil && back.changes[0].Arrived > 0 && t.changes[0].Arrived > 0 {
		if roundTrip := t.meanDelay() - back.meanDelay(); math.Abs(roundTrip) > leastRoundTrip {
			lead = cmp.Compare(roundTrip, 0)
		}
	}
	first, second := &t.changes[0], &t.changes[1]
	if cmp.Or(cmp.Compare(t.hops, 0), lead, cmp.Compare(first.Marked, second.Marked), cmp.Compare(first.Dropped, second.Dropped)) < 0 {
		return 1
	}
	return 0
}
