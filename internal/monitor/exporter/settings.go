package exporter

import (
	"fmt"
	"strconv"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

var (
	portInfo     = declare(Settings, "roce_port_info", "The driver and firmware of a port in scope.", "driver", "firmware", "aggregate")
	portUp       = declare(Settings, "roce_port_up", "1 while the port has a link.")
	portSpeed    = declare(Settings, "roce_port_speed_bytes_per_second", "The rate of the link.")
	portMTU      = declare(Settings, "roce_port_mtu_bytes", "The IP MTU.")
	activeMTU    = declare(Settings, "roce_active_mtu_bytes", "The RoCE MTU that the device reports.")
	trustInfo    = declare(Settings, "roce_qos_trust_info", "The marking that selects the class: dscp, pcp or none.", "trust")
	dscpPriority = declare(Settings, "roce_qos_dscp_priority", "The priority that the port gives to the profile's DSCPs.", "traffic", "dscp")
	defaultToS   = declare(Settings, "roce_default_tos", "The ToS byte of an RDMA-CM connection that asks for none.")
	pfcEnabled   = declare(Settings, "roce_pfc_enabled", "1 if PFC is on for the priority.", "priority")
	pfcHeadroom  = declare(Settings, "roce_pfc_headroom_bytes", "What the RoCE priority may still take in after it has sent pause.", "priority")
	pfcWatchdog  = declare(Settings, "roce_pfc_watchdog_enabled", "1 if the port has a guard against endless pause.")
	globalPause  = declare(Settings, "roce_global_pause_enabled", "1 if 802.3x pause is on.", "direction")
	ecnEnabled   = declare(Settings, "roce_ecn_enabled",
		"1 if the RoCE priority answers marks (notify), slows down on CNPs (react) or marks (mark).", "priority", "role")
	queuePairs   = declare(Settings, "roce_queue_pairs", "The queue pairs of applications, listed every 10 minutes.")
	pairsInError = declare(Settings, "roce_queue_pairs_in_error", "The queue pairs that are in the error state.")
)

// port is a port in scope, with its device's value of the label "system".
type port struct {
	*fabric.Port
	system string
}

func (p port) labels(netdev string) labels {
	about := labels{}.with("netdev", netdev).withKnown("system", p.system)
	if p.RDMA == nil {
		return about
	}
	return about.with("device", p.RDMA.Device).with("port", strconv.Itoa(p.RDMA.Number))
}

// addFact publishes a fact if it is known.
func addFact[T any](f families, m metric, about labels, fact fabric.Fact[T], value func(T) float64) {
	if known, ok := fact.Get(); ok {
		f.add(m, about, value(known))
	}
}

func number[T ~int64 | ~uint8](value T) float64 { return float64(value) }

func (f families) addSettings(p port, profile *profiles.Profile) {
	about := p.labels(p.Name)
	info := about.withKnown("aggregate", p.Aggregate)
	if p.NIC != nil {
		info = info.withKnown("driver", p.NIC.DriverName.Value()).withKnown("firmware", p.NIC.Firmware.Value())
		f.addSignal(about, p.NIC.Signal())
	}
	f.add(portInfo, info, 1)
	addFact(f, portUp, about, p.Up, oneIf)
	addFact(f, portSpeed, about, p.Speed, fabric.Speed.BytesPerSecond)
	addFact(f, portMTU, about, p.MTU, number)
	f.addQoS(about, &p.QoS, profile)
	if p.RDMA == nil {
		return
	}
	priority := profile.RoCE.Priority
	inClass := about.with("priority", priority.String())
	addFact(f, ecnEnabled, inClass.with("role", "notify"), p.RDMA.Congestion.Notify.At(priority), oneIf)
	addFact(f, ecnEnabled, inClass.with("role", "react"), p.RDMA.Congestion.React.At(priority), oneIf)
	addFact(f, activeMTU, about, p.RDMA.ActiveMTU, number)
	addFact(f, defaultToS, about, p.RDMA.ToS(), number)
	if pairs, ok := p.RDMA.QueuePairs.Get(); ok {
		f.add(queuePairs, about, float64(pairs.Total))
		f.add(pairsInError, about, float64(pairs.InError))
	}
}

func (f families) addQoS(about labels, qos *fabric.QoS, profile *profiles.Profile) {
	if trust, ok := qos.Trust.Get(); ok {
		f.add(trustInfo, about.with("trust", string(trust)), 1)
	}
	mapped := func(traffic string, dscp fabric.DSCP) {
		if priority, ok := qos.PriorityOf(dscp).Get(); ok && priority != fabric.NoPriority {
			f.add(dscpPriority, about.with("traffic", traffic).with("dscp", fmt.Sprint(dscp)), number(priority))
		}
	}
	mapped("roce", profile.RoCE.DSCP)
	mapped("cnp", profile.CNP.DSCP)
	if enabled, ok := qos.PFC.Get(); ok {
		for priority := range fabric.Priority(fabric.PriorityCount) {
			f.add(pfcEnabled, about.withPairs(priorityPairs[priority]), oneIf(enabled.Has(priority)))
		}
	}
	if pause, ok := qos.GlobalPause.Get(); ok {
		f.add(globalPause, about.with("direction", "rx"), oneIf(pause.Receive))
		f.add(globalPause, about.with("direction", "tx"), oneIf(pause.Transmit))
	}
	addFact(f, pfcWatchdog, about, qos.Watchdog, func(w fabric.Watchdog) float64 { return oneIf(w.Enabled) })
	class, inClass := qos.ClassAt(profile.RoCE.Priority), about.with("priority", profile.RoCE.Priority.String())
	addFact(f, pfcHeadroom, inClass, class.Buffer.Headroom, number)
	addFact(f, ecnEnabled, inClass.with("role", "mark"), class.ECN.Enabled, oneIf)
}
