package rules

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func stormGuard(p port) outcome {
	stopped := p.measure("storm counters", fabric.StormErrors.Total())
	o := stopped.rate(anyAtAll, "the NIC stalled, and its storm guard stopped honouring pause", "the storm guard did not fire")
	if stalls := p.measure("", fabric.StormWarnings.Total()); o.status != Fail && stalls.Count > 0 {
		return warn("the NIC stalled almost long enough to stop honouring pause").want("none").got("%v", stalls).measuredBy(stalls)
	}
	return o
}

func (p port) event(kinds ...fabric.EventKind) (fabric.Event, bool) {
	at := slices.IndexFunc(p.Port.Events, func(e fabric.Event) bool { return slices.Contains(kinds, e.Kind) })
	if at < 0 {
		return fabric.Event{}, false
	}
	return p.Port.Events[at], true
}

// everyPriority returns the keys that the input has of these counters.
func (p port) everyPriority(counters ...fabric.Counter) []fabric.Key {
	return p.Port.Counters.KeysOf(counters...)
}

func switchWatchdog(p port) outcome {
	const fired = "the switch's PFC watchdog stopped honouring pause"
	if storm, ok := p.event(fabric.StormActive, fabric.StormDetected); ok {
		return fail(fired).want("no storm").got("%s in priority %v", storm.Kind, storm.Priority).from(storm.Source)
	}
	keys := p.everyPriority(fabric.WatchdogStorms)
	if len(keys) == 0 {
		if watchdog := p.Port.QoS.Watchdog; !watchdog.Known() && watchdog.Gap().Reason == fabric.Unsupported {
			return skip("the switch's system is not known to have a PFC watchdog")
		}
		keys = p.inClass(fabric.WatchdogStorms)
	}
	o := p.measure("the watchdog's counters", keys...).rate(anyAtAll, fired, "the watchdog did not fire")
	if broken, ok := p.event(fabric.WatchdogFailed); ok && o.status != Fail {
		return warn("the PFC watchdog could not start").want("a running watchdog").got("%s", broken.Kind).from(broken.Source).
			causing("Nothing breaks a pause storm on this port.").fixedBy("Configure the watchdog again, and read the log for its reason.")
	}
	return o
}

// pausedShare is the share of time that one counter shows a port paused.
type pausedShare struct {
	key    fabric.Key
	share  float64
	source fabric.Source
}

// longestPause returns the largest share of time among counters whose unit
// lasts so many seconds. Where one that matters is missing or undated, the
// others can show a storm, and cannot show that there is none.
func (p port) longestPause(unit float64, counters ...fabric.Counter) fabric.Fact[pausedShare] {
	priority := p.profile.RoCE.Priority
	missing := p.growth(counters[0].At(priority)).Gap()
	partial := false
	if pfc := p.Port.QoS.PFC; !pfc.Known() || pfc.Value().Has(priority) {
		perPriority := slices.DeleteFunc(slices.Clone(counters), func(c fabric.Counter) bool { return c > fabric.TxPauseMicros })
		if gap := p.measure("", p.inClass(perPriority...)...).missing; gap != nil {
			missing, partial = *gap, true
		}
	}
	var longest fabric.Fact[pausedShare]
	for _, key := range p.everyPriority(counters...) {
		growth := p.growth(key)
		perSecond, dated := growth.Value().PerSecond()
		switch share := math.Min(perSecond*unit, 1); {
		case !growth.Known():
			missing, partial = growth.Gap(), true
		case !dated && growth.Value().Count > 0:
			missing, partial = p.undated(), true
		case !longest.Known() || share > longest.Value().share:
			longest = fabric.Known(pausedShare{key, share, growth.Source()}, growth.Source())
		}
	}
	if !longest.Known() || (partial && longest.Value().share < float64(p.profile.Thresholds.Paused.Warn)) {
		return fabric.Unknown[pausedShare](missing)
	}
	return longest
}

func (p port) pausedTime() fabric.Fact[pausedShare] {
	return p.longestPause(1e-6, fabric.RxPauseMicros, fabric.TxPauseMicros, fabric.RxGlobalPauseMicros, fabric.TxGlobalPauseMicros)
}

func (s pausedShare) side() string {
	if s.key.Counter.Info().Direction == "tx" {
		return "this port pauses its peer"
	}
	return "the peer pauses this port"
}

const maxPauseQuanta = 65535

func pauseStorm(p port) outcome {
	limits := p.profile.Thresholds.Paused
	if paused, ok := p.pausedTime().Get(); ok {
		o := p.graded(grade(paused.share, float64(limits.Warn), float64(limits.Fail)), "little or no time is spent paused")
		if o.status != Pass {
			o.message = paused.side() + " much of the time"
		}
		return o.want("paused less than %v of the time", limits.Warn).got("%s of the time (%v)", percent(paused.share), paused.key).
			from(paused.source)
	}
	if o := p.untimedStorm(); o.fired() {
		return o
	}
	if qos := &p.Port.QoS; qos.PFC.Known() && qos.PFC.Value() == 0 && qos.GlobalPause.Known() &&
		qos.GlobalPause.Value() == (fabric.Pause{}) {
		return skip("the port uses no pause")
	}
	// Frames give only an upper bound: each pauses for 65535 quanta at most.
	speed, speedKnown := p.Port.Speed.Get()
	frames := p.longestPause(max(speed, fabric.Gbps).PauseTime(maxPauseQuanta).Seconds(),
		fabric.RxPauseFrames, fabric.TxPauseFrames, fabric.RxGlobalPauseFrames, fabric.TxGlobalPauseFrames)
	switch bound, ok := frames.Get(); {
	case !ok && frames.Gap().Reason == fabric.Unsupported:
		return skip("the driver does not have pause counters")
	case !ok:
		return measurement{what: "the pause counters", missing: new(frames.Gap())}.unseen()
	case bound.share == 0 || bound.share < float64(limits.Warn):
		return p.pass("too few pause frames for a storm").got("at most %s of the time", percent(bound.share)).from(bound.source)
	case bound.share >= 1 && speedKnown:
		return warn(bound.side()+" with enough frames to hold the link shut").want("paused less than %v of the time", limits.Warn).
			got("%v", p.measure("", bound.key)).from(bound.source)
	}
	return unknown("the time spent paused", fabric.Gap{
		Detail: "pause frames flow, and the device does not count their duration", Remedy: "read the peer's pause duration",
	})
}

// The longest that readings without an interval are taken to be apart. Two that have
// one time may owe it to a clock that was read only once, so they get more than a second.
const (
	longestUndated  = time.Hour
	longestSameTime = time.Minute
)

// pauseCounters pairs each count of pause frames with the time that they paused.
var pauseCounters = []struct{ frames, micros fabric.Counter }{
	{fabric.RxPauseFrames, fabric.RxPauseMicros}, {fabric.TxPauseFrames, fabric.TxPauseMicros},
	{fabric.RxGlobalPauseFrames, fabric.RxGlobalPauseMicros}, {fabric.TxGlobalPauseFrames, fabric.TxGlobalPauseMicros},
}

// untimedStorm warns of growth that gives no rate, and would be a storm over any likely interval.
func (p port) untimedStorm() outcome {
	limit := p.profile.Thresholds.Paused.Warn
	for _, counters := range pauseCounters {
		for _, key := range p.everyPriority(counters.frames, counters.micros) {
			grown := p.measure("", key)
			if grown.Count == 0 || grown.Span > 0 {
				continue
			}
			longest, interval, why := longestUndated, "an hour", "are not dated"
			if readings := p.Port.Counters.Feed(key).Readings; !readings[0].At.IsZero() && readings[0].At.Equal(readings[len(readings)-1].At) {
				longest, interval, why = longestSameTime, "a minute", "have the same time"
			}
			perSecond := float64(grown.Count) / longest.Seconds()
			isStorm := perSecond*1e-6 >= float64(limit)
			if key.Counter == counters.frames {
				// As with dated readings, frames count only where their duration is not known.
				speed, speedKnown := p.Port.Speed.Get()
				isStorm = speedKnown && !p.growth(counters.micros.At(key.Priority)).Known() &&
					perSecond*speed.PauseTime(maxPauseQuanta).Seconds() >= 1
			}
			if isStorm {
				return warn(pausedShare{key: key}.side()+" enough for a storm, unless the readings are more than "+interval+" apart").
					want("paused less than %v of the time", limit).got("%v, between readings that %s", grown, why).measuredBy(grown).
					fixedBy("To measure the storm, " + p.undated().Remedy + ", and leave some seconds between the readings.")
			}
		}
	}
	return outcome{}
}

func pauseWithoutECN(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed || p.profile.PFC.Mode != profiles.Needed {
		return skip("the profile does not use both PFC and ECN")
	}
	if p.idle[p.Port] {
		return skip(noTraffic)
	}
	pauses := p.measure("pause counters", p.inClass(fabric.RxPauseFrames, fabric.TxPauseFrames)...)
	durations := p.measure("", p.inClass(fabric.RxPauseMicros, fabric.TxPauseMicros)...)
	marks := p.measure("ECN or CNP counters", totals(fabric.ECNMarked, fabric.CNPSent, fabric.CNPHandled)...)
	if p.Device.Kind == fabric.Switch {
		// A switch pauses on one port and marks on another.
		pauses, durations = p.measure("pause counters", p.inClass(fabric.TxPauseFrames)...),
			p.measure("", p.inClass(fabric.TxPauseMicros)...)
		if pauses.Count > 0 {
			marks = p.marksOnSwitch()
		}
	}
	o := pauses.rate(p.profile.Thresholds.PauseWithoutECN, unmarkedPause, littlePause)
	if frames, dated := pauses.PerSecond(); dated {
		micros, _ := durations.PerSecond()
		if !durations.complete() {
			micros = 0
		}
		o = byPausedTime(o, &p.profile.Thresholds, frames, micros*1e-6, p.Port.Speed.Value())
	}
	switch {
	case o.status == Pass && !pauses.complete():
		return pauses.unseen()
	case !o.fired():
		return o
	case marks.Count > 0:
		return p.pass("marks or CNPs come with the pause").got("%v; %v", pauses, marks).measuredBy(marks)
	case !marks.complete():
		return marks.unseen()
	}
	return o.want("marks or CNPs before pause").got("%s, and no marks or CNPs", o.found).measuredBy(marks).ownedBy(OwnerNetwork)
}

func (p port) marksOnSwitch() measurement {
	all := measurement{what: "the switch's ECN counters"}
	for _, other := range p.Device.Ports {
		egress := port{fabric.Endpoint{Device: p.Device, Port: other}, p.view}
		marks := egress.measure("", egress.inClass(fabric.QueueMarked)...)
		if marks.Count > 0 {
			return marks
		}
		all.read += marks.read
		if p.inScope[other] && marks.missing != nil {
			all.missing = marks.missing
		}
	}
	return all
}

// globalPauseShare describes how much 802.3x pause acts, or is empty.
func (p port) globalPauseShare() string {
	paused, ok := p.longestPause(1e-6, fabric.RxGlobalPauseMicros, fabric.TxGlobalPauseMicros).Get()
	if !ok || paused.share == 0 {
		return ""
	}
	return fmt.Sprintf("; %s %s of the time", paused.side(), percent(paused.share))
}
