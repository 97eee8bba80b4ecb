package rules

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	both := []check[port]{{"pfc/priorities", pfcPriorities}, {"pfc/global-pause", globalPause}, {"pfc/watchdog", pfcWatchdog}}
	register(topic{rules: pfcRules, hostPorts: both, switchPorts: both})
}

var pfcRules = []Rule{
	{
		ID: "pfc/priorities", Class: ClassConfig,
		Summary:    "PFC is off on the RoCE priority; or it is on for others (a warning).",
		Needs:      "`dcb pfc show` or `mlnx_qos`, or the switch's configuration",
		Why:        "Without PFC a full buffer drops RoCE packets. On other priorities it lets their traffic block the link's peers.",
		FirstCheck: "See whether a reboot, a firmware update or `ethtool -A` cleared it.",
		Fix:        "Turn PFC on for the RoCE priority and no other, at both ends; `rocevet tune` writes the commands.",
	},
	{
		ID: "pfc/global-pause", Class: ClassConfig,
		Summary:    "802.3x pause is on; or it is off under a profile that relies on it.",
		Needs:      "`ethtool -a`, or the switch's configuration",
		Why:        "802.3x pause stops every priority at once, and on most NICs it replaces PFC.",
		FirstCheck: "See whether the network configuration turns it on at boot.",
		Fix:        "Turn link-level flow control off in both directions, or on if the profile relies on it.",
	},
	{
		ID: "pfc/watchdog", Class: ClassConfig,
		Summary:    "There is no PFC watchdog or storm guard (a warning).",
		Needs:      "`ethtool --get-tunable DEV pfc-prevention-tout`, or the switch's configuration",
		Why:        "One stalled NIC can then pause the whole fabric for as long as it hangs.",
		FirstCheck: "Check that the watchdog covers the RoCE priority on this port.",
		Fix:        "Turn the PFC watchdog on for the lossless priorities.",
	},
}

func pfcPriorities(p port) outcome {
	if p.profile.PFC.Mode == profiles.Ignored {
		return skip("the profile ignores pause")
	}
	fact, priority := p.Port.QoS.PFC, p.profile.RoCE.Priority
	needed := p.profile.PFC.Mode == profiles.Needed
	if off, ok := p.event(fabric.PFCNotOperating); ok && needed {
		return fail("PFC is configured, and not operating").want("PFC on priority %v", priority).got("operationally off").from(off.Source).
			fixedBy("Force PFC on in place of negotiating it.")
	}
	on, ok := fact.Get()
	if !ok {
		return unknown("which priorities have PFC", fact.Gap())
	}
	wanted := on & p.profile.Lossless()
	if needed {
		wanted |= fabric.Priorities(priority)
	}
	o := p.pass("PFC is as the profile says")
	switch {
	case needed && !on.Has(priority):
		o = fail(fmt.Sprintf("PFC is off on the RoCE priority, %v", priority)).
			causing("A full buffer drops RoCE packets in place of pausing their sender.")
	case on != 0 && p.profile.PFC.Mode == profiles.GlobalPause:
		o = fail("PFC is on, and the profile relies on 802.3x pause").
			causing("PFC takes the place of 802.3x pause, so the other priorities drop when a buffer is full.")
		if p.Device.Kind != fabric.Host {
			o = o.fixedBy("Turn PFC off on this port.")
		}
	case on != wanted:
		o = warn(fmt.Sprintf("PFC is on for priority %v, which the profile does not make lossless", on&^wanted)).
			causing("Traffic in that priority can pause the peer, and its headroom takes buffer from the rest.")
	}
	if o.status != Pass {
		o = p.throughDCB(o, []string{p.commands().PFC(wanted)}, driver.PFC, p.commands().PFC(on))
	}
	return o.want("PFC on %v", wanted).got("PFC on %v", on).from(fact.Source())
}

func globalPause(p port) outcome {
	if p.profile.PFC.Mode == profiles.Ignored {
		return skip("the profile ignores pause")
	}
	fact, wanted := p.Port.QoS.GlobalPause, p.profile.Pause()
	pause, ok := fact.Get()
	if !ok {
		return p.unseenGlobalPause(fact.Gap())
	}
	var o outcome
	switch needed := wanted != (fabric.Pause{}); {
	case pause == wanted && needed:
		return p.pass("802.3x pause is on, as the profile says").got("%v", pause).from(fact.Source())
	case pause == wanted:
		return p.pass("802.3x pause is off").got("%v", pause).from(fact.Source())
	case needed:
		o = fail("802.3x pause is not on in both directions").causing("A full buffer drops RoCE packets in place of pausing their sender.").
			fixedBy("Turn link-level flow control on in both directions.")
	default:
		o = fail(globalPauseIsOn)
	}
	w := p.commands()
	o = o.want("%v", wanted).got("%v%s", pause, p.globalPauseShare()).from(fact.Source())
	return p.onHost(o, []string{w.Pause(wanted)}, w.ShowPause(), w.Pause(pause))
}

const globalPauseIsOn = "802.3x pause is on"

// unseenGlobalPause lets the frames that a port sends speak for a setting that its driver misreports.
func (p port) unseenGlobalPause(gap fabric.Gap) outcome {
	sent := p.measure("", fabric.TxGlobalPauseFrames.Total())
	if gap.Reason != fabric.Unreliable || sent.Count == 0 || p.profile.PFC.Mode == profiles.GlobalPause {
		return unknown("whether 802.3x pause is on", gap)
	}
	return fail(globalPauseIsOn).want("%v", fabric.Pause{}).got("%v%s", sent, p.globalPauseShare()).measuredBy(sent)
}

func pfcWatchdog(p port) outcome {
	fact := p.Port.QoS.Watchdog
	watchdog, ok := fact.Get()
	switch {
	case p.profile.PFC.Mode != profiles.Needed:
		return skip("the profile does not use PFC")
	case !ok && fact.Gap().Reason == fabric.Unsupported && p.Device.Kind != fabric.Switch:
		return skip("the driver has no storm guard")
	case !ok:
		return unknown("whether there is a PFC watchdog", fact.Gap())
	case watchdog.Enabled && (watchdog.Priorities == 0 || watchdog.Priorities.Has(p.profile.RoCE.Priority)):
		return p.pass("a watchdog guards the RoCE priority").from(fact.Source())
	}
	o := warn("no watchdog guards the RoCE priority").want("a watchdog").got("off").from(fact.Source())
	if watchdog.Enabled {
		o = o.got("only on priority %v", watchdog.Priorities)
	}
	w := p.commands()
	return p.onHost(o, []string{w.StormGuard(true)}, w.ShowStormGuard(), w.StormGuard(false))
}
