package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "link/flaps", Class: ClassLink, Since: 2,
			Summary:    "The link went down between the readings; or it has often done so before (a warning).",
			Needs:      "two readings of `ethtool -S` or of /sys/class/net/NETDEV/carrier_down_count",
			Why:        "A link that is down for longer than the retries last ends every connection on it, and may move the GID index.",
			FirstCheck: "See whether someone was changing the port's settings. If not, read the optics at both ends (`ethtool -m`).",
			Fix:        "Reseat and clean both ends of the cable. If it goes on, replace the cable or its optics.",
		}, {
			ID: "link/signal", Class: ClassLink, Since: 2,
			Summary:    "The error rate before FEC, or an optic's power or temperature, is past its limit; or is near it (a warning).",
			Needs:      "two readings of `ethtool -S`, `ethtool --show-fec`, and `ethtool -m` as root; or `mlxlink -m -c`",
			Why:        "FEC hides a weak signal until it can no longer correct it. The link then loses packets, and flaps.",
			FirstCheck: "Compare the lanes. One weak lane points to dirt or a bent fibre, and all of them to the optic at the other end.",
			Fix:        "Reseat and clean both ends of the cable. If that does not help, replace the cable or its optics.",
		}},
		hostPorts: []check[port]{{"link/flaps", onCable(linkFlaps)}, {"link/signal", onCable(linkSignal)}},
	})
}

// onCable leaves out a virtual function, whose link is its parent's.
func onCable(judge func(port) outcome) func(port) outcome {
	return func(p port) outcome {
		if p.nic().Virtual {
			return skip("the port has no cable of its own")
		}
		return judge(p)
	}
}

const day = 24 * time.Hour

func linkFlaps(p port) outcome {
	signal, often := p.nic().Signal(), p.profile.Thresholds.Flaps
	downs := p.measure("a count of link downs", fabric.LinkDowns.Total())
	earlier := func(count uint64, span time.Duration, source fabric.Source) outcome {
		o := warn("the link has often gone down").want("a link that stays up").got("%d times", count).from(source)
		if span > 0 {
			o = o.want("less than %g a day", often.PerDay).got("%d times in %.1f days", count, span.Hours()/24)
		}
		return o
	}
	switch totals := p.linkTotals(); {
	case downs.Count == 1 && isDown(p.Port):
		return skip("the link went down once, and has not come back")
	case downs.Count > 0:
		return fail("the link went down between the readings").want("no flaps").got("%v", downs).measuredBy(downs)
	case float64(totals.Value().Downs) >= max(float64(often.Downs), often.PerDay*float64(totals.Value().Span/day)):
		return earlier(totals.Value().Downs, totals.Value().Span, totals.Source())
	case signal.CarrierLosses.Value() >= uint64(often.CarrierLosses) && totals.Value().Span == 0:
		return earlier(signal.CarrierLosses.Value(), 0, signal.CarrierLosses.Source())
	case downs.complete():
		return p.pass("the link stayed up").measuredBy(downs)
	case totals.Value().Span > 0:
		return p.pass("the link has seldom gone down").got("%d times", totals.Value().Downs).from(totals.Source())
	}
	return downs.unseen().optional("flaps")
}

// linkTotals falls back on the adapter's counters. These outlive reboots, so their
// age is taken from the bits received, and is believed only once that is a day.
func (p port) linkTotals() fabric.Fact[fabric.LinkTotals] {
	stated := p.nic().Signal().Totals
	downs, bits := p.Port.Counters.Latest(fabric.LinkDowns.Total()), p.Port.Counters.Latest(fabric.ReceivedBits.Total())
	seconds := float64(bits.Value()) / 8 / p.Port.Speed.Value().BytesPerSecond()
	if stated.Known() || !downs.Known() || p.Port.Speed.Value() == 0 || seconds < max(day.Seconds(), float64(downs.Value())) {
		return stated
	}
	return fabric.Known(fabric.LinkTotals{Downs: downs.Value(), Span: time.Duration(min(seconds, 1e9)) * time.Second}, downs.Source())
}

func linkSignal(p port) outcome {
	signal := p.nic().Signal()
	o := gravest(bitErrors(p), uncorrected(p), optics(p))
	if signal.Diagnosis.Known() && o.status.Compare(Warn) < 0 {
		return warn("the adapter finds fault with its link").want("no issue").got("%s", signal.Diagnosis.Value()).
			from(signal.Diagnosis.Source()).causing("The link stays down, or loses packets.").
			fixedBy("Start from the adapter's reason. Check too that the other end is up, with the same speed, FEC and autonegotiation.")
	}
	return o
}

// fec takes RS-FEC for the weaker kind only at 25G, where there is no other.
func (p port) fec() fabric.FEC {
	fec := p.nic().Signal().FEC.Value()
	if fec == fabric.ReedSolomon && p.Port.Speed.Value() == 25*fabric.Gbps {
		return fabric.RS528
	}
	return fec
}

func bitErrors(p port) outcome {
	const nearLimit = "nearly as many bits arrive wrong as FEC is specified to correct"
	signal, limit, shares := p.nic().Signal(), p.fec().Limit(), p.profile.Thresholds.Signal.BeforeFEC
	judged := func(rate float64, worst Status, sources ...fabric.Source) outcome {
		o := p.pass("FEC corrects the link's errors with room to spare")
		switch status := grade(rate/limit, float64(shares.Warn), float64(shares.Fail)); {
		case status == Pass:
		case rate >= limit:
			o = outcome{status: worst, message: "more bits arrive wrong than FEC is specified to correct"}
		case status == Fail:
			o = outcome{status: worst, message: nearLimit}
		default:
			o = warn(nearLimit)
		}
		return o.want("well below %.1e, the limit of %s", limit, cmp.Or(p.fec(), "the strongest FEC")).
			got("%.1e of the bits are wrong before FEC", rate).from(sources...).from(signal.FEC.Source())
	}
	// A few errors in a short window say little about a rate.
	const fewErrors = 100
	rate, corrected := p.Port.RawBER(), p.Port.Counters.Growth(fabric.CorrectedBits.Total())
	switch {
	case rate.Known() && corrected.Known() && corrected.Value().Count < fewErrors:
		return p.pass("FEC has next to nothing to correct").from(rate.Source())
	case rate.Known() && corrected.Known() && p.fec() != fabric.NoFEC:
		return judged(rate.Value(), Fail, rate.Source())
	case rate.Known(): // an average since the counters were cleared
		return judged(rate.Value(), Warn, rate.Source())
	}
	return outcome{}
}

func uncorrected(p port) outcome {
	const message = "errors get past FEC"
	lost, totals := p.measure("", fabric.UncorrectedErrors.Total()), p.nic().Signal().Totals
	bits, _ := p.Port.BitsIn(lost.Span)
	allowed := p.profile.Thresholds.Signal.AfterFEC
	switch {
	case bits > 0 && lost.Count > 1 && float64(lost.Count)/bits > allowed:
		return warn(message).want("at most %.0e for each bit", allowed).got("%v", lost).measuredBy(lost)
	case !lost.complete() && totals.Value().EffectiveBER > allowed:
		return warn(message).want("at most %.0e", allowed).got("%.1e of the bits are wrong after FEC", totals.Value().EffectiveBER).
			from(totals.Source())
	}
	return outcome{}
}

func optics(p port) outcome {
	fact := p.nic().Signal().Module
	module, known := fact.Get()
	switch {
	case !known && (fact.Gap().Reason == fabric.Unsupported || driver.OfRDMA(p.Port).Software != nil):
		return skip("the driver does not read the port's module")
	case !known:
		return unknown("the state of the optics", fact.Gap()).optional("optics")
	}
	margins := p.profile.Thresholds.Signal
	o := gravest(
		gaugeOutcome("the optic's temperature", "C", module.Temperature, margins.HeatMargin, -273),
		gaugeOutcome("the power that the optic receives", "dBm", module.RxPower, margins.PowerMargin, p.unusedBelow(module.RxPower)),
		gaugeOutcome("the power that the optic sends", "dBm", module.TxPower, margins.PowerMargin, p.unusedBelow(module.TxPower)),
		darkLanes(p, module))
	if o.status == "" && len(module.RxPower.Lanes) > 0 {
		gap := fabric.Gap{Remedy: "add the whole output of `ethtool -m NETDEV`"}
		return unknown("whether the optic is within its limits", gap).optional("optics")
	} else if o.status == "" {
		o = p.pass("the cable measures nothing that could be out of its limits")
	}
	return o.from(fact.Source())
}

// unusedBelow returns the power up to which a lane is not in use. The idle lanes of a module that is broken out, or runs at a
// lower speed, may measure noise. No link stays up on a lane that has a tenth of the power at which the module alarms.
func (p port) unusedBelow(power fabric.Gauge) float64 {
	const tenth = 10 // dB
	floor := power.Alarm.Low - tenth
	if p.Port.Up.Value() && power.Alarm.IsSet() && len(power.Lanes) > 1 && slices.Max(power.Lanes) > floor {
		return max(fabric.Dark, floor)
	}
	return fabric.Dark
}

// gaugeOutcome ignores the lanes at or below a floor, which are not in use, and limits down there, which are not real.
// A module that gives only its alarms is taken to warn a margin before them.
func gaugeOutcome(what, unit string, g fabric.Gauge, margin, floor float64) (o outcome) {
	alarm, warning := g.Alarm, g.Warning
	if alarm.Low <= fabric.NoLight && floor == fabric.Dark {
		return o
	}
	if !warning.IsSet() && alarm.IsSet() {
		warning = fabric.Range{Low: alarm.Low + margin, High: alarm.High - margin}
	}
	for lane, value := range g.Lanes {
		if value <= floor || !warning.IsSet() {
			continue
		}
		side := "low"
		if value > warning.High {
			side = "high"
		}
		found := pass("the optic is within its limits")
		if alarm.Excludes(value) {
			found = fail(what + " is past its " + side + " alarm limit")
		} else if warning.Excludes(value) {
			found = warn(what + " is near its " + side + " limit")
		}
		found = found.want("%g to %g %s", warning.Low, warning.High, unit).got("%g %s%s", value, unit, onLane(lane, g))
		if unit == "C" && side == "high" {
			found = found.fixedBy("Check the fans and the airflow at the port. If its neighbours are cool, replace the optic.")
		}
		o = gravest(o, found)
	}
	return o
}

func onLane(lane int, g fabric.Gauge) string {
	if len(g.Lanes) == 1 {
		return ""
	}
	return fmt.Sprintf(" on lane %d", lane+1)
}

// darkLanes is silent on a link that is up, whose dark lanes must be ones that it does not use.
func darkLanes(p port, m fabric.Module) outcome {
	if p.Port.Up.Value() || isShutDown(p.Port) {
		return outcome{}
	}
	for lane, value := range m.RxPower.Lanes {
		if value <= fabric.Dark && lane < len(m.TxPower.Lanes) && m.TxPower.Lanes[lane] > fabric.Dark {
			o := warn("the optic sends light, and receives none").want("light on every lane").got("none%s", onLane(lane, m.RxPower))
			if slices.Max(m.RxPower.Lanes) <= fabric.Dark {
				o = o.got("none on any lane").
					fixedBy("Check that the port at the other end is up, and that the fibre is plugged in the right way round.")
			}
			return o
		}
	}
	return outcome{}
}
