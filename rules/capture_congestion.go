package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/profiles"
)

// A capture with no pause proves nothing: NICs and switches consume those frames.
const noPauseFrames = "the capture holds no pause frames, which most points of capture cannot see"

func (c *capture) citePause(stream fabric.PauseStream) []fabric.Source {
	return c.cite(stream.First, "the first pause from "+stream.Sender, pauseFilter+" && eth.src == "+stream.Sender)
}

func capturedGlobalPause(c *capture) outcome {
	at := slices.IndexFunc(c.Pauses, func(s fabric.PauseStream) bool { return s.Priority == fabric.NoPriority })
	switch {
	case c.profile.PFC.Mode == profiles.Ignored:
		return skip("the profile does not judge pause")
	case at < 0:
		return skip("the capture holds no 802.3x frames, which most points of capture cannot see")
	case c.profile.PFC.Mode == profiles.GlobalPause:
		return pass("the link uses 802.3x pause, as the profile says").from(c.citePause(c.Pauses[at])...)
	}
	o := fail("the link uses 802.3x pause, which stops every priority")
	if c.Counts.RoCE == 0 {
		o.status = Warn // it may not be a RoCE link
	}
	return o.want("none").got("%s", prose.Count(c.Counts.GlobalPause, "frame")).from(c.citePause(c.Pauses[at])...)
}

func advertisedPFC(c *capture) outcome {
	if !c.expectsClass() || c.profile.PFC.Mode != profiles.Needed {
		return outcome{}
	}
	var o outcome
	for _, ad := range c.Advertisements {
		switch {
		case !ad.HasPFC || ad.Willing: // a willing port takes its peer's setting
		case !ad.PFC.Has(c.profile.RoCE.Priority):
			// A warning, because the capture does not show that RoCE crosses that port.
			return warn("a port advertises PFC without the RoCE priority").want("PFC on priority %v", c.profile.RoCE.Priority).got("%v", ad.PFC).
				from(c.cite(ad.Frame, "LLDP from "+ad.Sender, "lldp && eth.src == "+ad.Sender)...)
		default:
			o = pass("DCBX advertises PFC on the RoCE priority")
		}
	}
	return o
}

func capturedPauseStorm(c *capture) outcome {
	switch {
	case c.FirstPause == 0:
		return skip(noPauseFrames)
	case c.Speed == 0:
		c.notSeen("the time spent paused")
		return unknown("the time spent paused", fabric.Gap{
			Detail: "pause frames do not carry the link's speed", Remedy: "rocevet pcap --speed 100G FILE",
		})
	case c.Duration == 0:
		return unknown("the time spent paused", fabric.Gap{Detail: "the capture has no duration", Remedy: "capture for longer"})
	}
	limits := c.profile.Thresholds.Paused
	longest := slices.MaxFunc(c.Pauses, func(x, y fabric.PauseStream) int { return cmp.Compare(x.Paused, y.Paused) })
	share := min(longest.Paused.Seconds()/c.Duration.Seconds(), 1)
	o := outcome{status: grade(share, float64(limits.Warn), float64(limits.Fail)), message: "a port pauses its peer much of the time"}
	if o.status == Pass {
		o.message = "little time is spent paused"
	}
	return o.want("paused less than %v of the time", limits.Warn).
		got("%s pauses %s for %s of the time", longest.Sender, longest.Class(), percent(share)).from(c.citePause(longest)...)
}

// classPauses counts the PFC frames that pause RoCE, and returns the first stream of them
// and the longest time for which any stream paused.
func (c *capture) classPauses() (frames int64, first fabric.PauseStream, longest time.Duration) {
	for _, stream := range slices.Backward(c.Pauses) {
		if stream.Pauses > 0 && stream.Priority != fabric.NoPriority && (!c.expectsClass() || stream.Priority == c.profile.RoCE.Priority) {
			frames, first, longest = frames+stream.Pauses, stream, max(longest, stream.Paused)
		}
	}
	return min(frames, c.Counts.PFC), first, longest
}

func (c *capture) usesPFCAndECN() bool {
	return c.profile.ECN.Mode == profiles.Needed && c.profile.PFC.Mode == profiles.Needed
}

func capturedPauseWithoutECN(c *capture) outcome {
	frames, first, longest := c.classPauses()
	switch {
	case !c.usesPFCAndECN():
		return skip("the profile does not use both PFC and ECN")
	case frames == 0:
		return skip(noPauseFrames)
	case c.FirstSignal != 0:
		return pass("marks or CNPs come with the pause").got("%s, %s", prose.Count(c.Counts.Marked, "mark"), prose.Count(c.Counts.CNPs, "CNP"))
	}
	o := c.rate(frames, "pause frames", c.profile.Thresholds.PauseWithoutECN, unmarkedPause, littlePause)
	if c.Duration > 0 {
		o = byPausedTime(o, &c.profile.Thresholds, c.Rate(frames), longest.Seconds()/c.Duration.Seconds(), c.Speed)
	}
	return o.want("marks or CNPs before pause").got("%s, and no marks or CNPs", o.found).from(c.citePause(first)...)
}

func capturedPauseFirst(c *capture) outcome {
	// A capture that starts during congestion can meet a pause or two first by chance.
	const byChance = 2
	frames, first, _ := c.classPauses()
	switch {
	case !c.usesPFCAndECN() || frames == 0 || c.FirstSignal == 0:
		return outcome{}
	case first.First > c.FirstSignal || min(c.PausesBeforeSignal, frames) <= byChance:
		return pass("marks or CNPs come before pause")
	}
	return warn("pause comes before any mark or CNP").want("marks or CNPs first").got("%s first", prose.Count(c.PausesBeforeSignal, "pause frame")).
		from(c.citePause(first)...).from(c.Cite(c.FirstSignal, "the first mark or CNP"))
}

func capturedCNPStorm(c *capture) outcome {
	if c.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	share, load := anyShare, anyShare
	if packets := c.Counts.RoCE - c.Counts.CNPs; packets > 0 { // a capture may have been filtered down to its CNPs
		exact := float64(c.Counts.CNPs) / float64(packets)
		share = shareRange{exact, exact}
	}
	if c.Speed > 0 {
		load.most = 0
		for _, bytes := range c.RoCEBytes {
			load.most += c.Rate(int64(bytes)) / c.Speed.BytesPerSecond()
		}
	}
	limits := &c.profile.Thresholds
	o := byCNPShare(c.rate(c.Counts.CNPs, "CNPs", limits.CNPs, cnpStormMessage, ordinaryCNPs), limits, share, load)
	if dscp, ok := c.firstCNPWhere(func(fabric.DSCP) bool { return true }); ok {
		o = o.from(c.cite(c.FirstCNP[dscp], "the first CNP", cnpFilter)...)
	}
	return o
}

// firstCNPWhere returns the DSCP of the first CNP whose DSCP is wanted.
func (c *capture) firstCNPWhere(wanted func(fabric.DSCP) bool) (first fabric.DSCP, ok bool) {
	for dscp := range fabric.DSCP(fabric.DSCPCount) {
		if frame := c.FirstCNP[dscp]; frame != 0 && wanted(dscp) && (!ok || frame < c.FirstCNP[first]) {
			first, ok = dscp, true
		}
	}
	return first, ok
}

func connectionCollapse(c connection) outcome {
	if c.capture.profile.ECN.Mode != profiles.Needed {
		return outcome{}
	}
	halfAFairShare := 0.5 / fabric.Fraction(max(c.capture.Incast.Senders, 1))
	limit := min(c.capture.profile.Thresholds.Collapse.Throughput, halfAFairShare)
	for _, flow := range c.Flows {
		if t := flow.Throttle; t != nil && t.Pinned && t.MeanRate < limit {
			// A warning, because the capture does not show the NIC's own parameters.
			return warn("suspected DCQCN rate collapse: CNPs come so often that alpha stays near 1").
				want("at least %s of the line rate", percent(float64(limit))).
				got("estimate for %s: alpha %.2f and %s of the line rate, from %d CNPs in %v",
					flow.To, t.Alpha, percent(float64(t.MeanRate)), flow.CNPs, fabric.Brief(t.Span)).
				from(c.capture.cite(t.First, "the first CNP", fmt.Sprintf("%s && (%s)", cnpFilter, c.filter()))...)
		}
	}
	return outcome{}
}

func capturedCollapse(c *capture) outcome {
	switch {
	case c.profile.ECN.Mode != profiles.Needed:
		return skip("the profile does not use ECN")
	case c.Counts.CNPs == 0:
		return skip("the capture holds no CNPs")
	}
	return pass("senders have time to recover between CNPs")
}
