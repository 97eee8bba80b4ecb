package rules

import (
	"fmt"
	"math"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// A rate that is a storm at 25G is ordinary at 400G. So the rate of CNPs or of
// pause frames only opens the question, and their share of the packets or of the
// time answers it, in the same way for counters and for captures.

const (
	cnpStormMessage = "a storm of CNPs: the marking threshold is too low, or CNP rate limiting is off"
	ordinaryCNPs    = "CNPs come at an ordinary rate"
	unmarkedPause   = "PFC is doing the congestion control: the ECN thresholds are too high, or there is foreign traffic in the class"
	littlePause     = "little or no pause"
)

// shareRange bounds a share that the input may not give exactly.
type shareRange struct{ least, most float64 }

var anyShare = shareRange{0, math.Inf(1)}

// grade passes or fails only what the whole range does, and warns of the rest.
func (r shareRange) grade(limits profiles.Share) Status {
	switch {
	case r.least >= float64(limits.Fail):
		return Fail
	case r.most >= float64(limits.Warn):
		return Warn
	}
	return Pass
}

func (o outcome) fired() bool { return o.status == Warn || o.status == Fail }

// atMost lowers an outcome to a status. quiet is its message if it then passes.
func (o outcome) atMost(status Status, quiet string) outcome {
	if o.status.Compare(status) > 0 {
		o.status = status
	}
	if o.status == Pass {
		o.message = quiet
	}
	return o
}

// byCNPShare lowers what the rate of CNPs gave to what their share of the packets
// gives. load is the share of the line rate that those packets took.
func byCNPShare(o outcome, limits *profiles.Thresholds, share, load shareRange) outcome {
	if !o.fired() || (limits.CNPShare == profiles.Share{} && limits.Bottleneck.CNPShare == 0) {
		return o
	}
	status := share.grade(limits.CNPShare)
	if status == Fail && load.most >= float64(limits.Bottleneck.Throughput) && share.least < float64(limits.Bottleneck.CNPShare) {
		status = Warn
	}
	switch {
	case share.least == share.most:
		o.found += fmt.Sprintf(", which is %s of the packets", percent(min(share.least, 1)))
	case status == Pass:
		o.found += fmt.Sprintf(", which is at most %s of the packets", percent(share.most))
	default:
		o.found += "; the input does not count the packets that they answer"
	}
	return o.want("fewer than %v of the packets", limits.CNPShare.Warn).atMost(status, ordinaryCNPs)
}

// The link speeds between which an unknown one is taken to lie.
const slowestLink, fastestLink = fabric.Gbps, 800 * fabric.Gbps

// byPausedTime lowers what the rate of pause frames gave to what their share of
// the time gives. paused is zero if it was not measured, and speed if it is unknown.
func byPausedTime(o outcome, limits *profiles.Thresholds, framesPerSecond, paused float64, speed fabric.Speed) outcome {
	if !o.fired() || limits.PausedWithoutECN == (profiles.Share{}) {
		return o
	}
	slowest, fastest := speed, speed
	if speed == 0 {
		slowest, fastest = slowestLink, fastestLink
	}
	byFrames := shareRange{
		least: framesPerSecond * fastest.PauseTime(maxPauseQuanta).Seconds() * float64(limits.PauseLength),
		most:  framesPerSecond * slowest.PauseTime(maxPauseQuanta).Seconds(),
	}.grade(limits.PausedWithoutECN)
	if paused == 0 {
		return o.atMost(byFrames, littlePause)
	}
	status := shareRange{paused, paused}.grade(limits.PausedWithoutECN)
	if status == Pass && byFrames == Fail {
		status = Warn // the peer, which may count only frames, would fail
	}
	o.found += fmt.Sprintf(", for %s of the time", percent(min(paused, 1)))
	return o.atMost(status, littlePause)
}
