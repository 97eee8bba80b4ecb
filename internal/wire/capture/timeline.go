package capture

import (
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	timelineBuckets = 256
	// timelineStepBits makes the first step 2^10 ns, about a microsecond.
	timelineStepBits = 10
)

// timeline covers any duration in a fixed number of buckets, by doubling their
// width whenever the capture outgrows them.
type timeline struct {
	doublings uint8
	buckets   [timelineBuckets]fabric.TimelineBucket
}

func (t *timeline) index(now int64) int64 {
	return max(now, 0) >> ((timelineStepBits + t.doublings) & 63)
}

func (t *timeline) at(now int64) *fabric.TimelineBucket {
	for t.index(now) >= timelineBuckets {
		t.widen()
	}
	return &t.buckets[uint8(t.index(now))]
}

func (t *timeline) widen() {
	for i := range timelineBuckets / 2 {
		x, y := t.buckets[2*i], t.buckets[2*i+1]
		t.buckets[i] = fabric.TimelineBucket{
			Packets: x.Packets + y.Packets, Bytes: x.Bytes + y.Bytes, Marks: x.Marks + y.Marks, CNPs: x.CNPs + y.CNPs,
			Pauses: x.Pauses + y.Pauses, NAKs: x.NAKs + y.NAKs, Retries: x.Retries + y.Retries,
		}
	}
	clear(t.buckets[timelineBuckets/2:])
	t.doublings++
}

func (t *timeline) export(end int64) fabric.Timeline {
	t.at(end)
	return fabric.Timeline{
		Step:    time.Duration(1) << (timelineStepBits + t.doublings),
		Buckets: slices.Clone(t.buckets[:t.index(end)+1]),
	}
}
