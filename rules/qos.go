package rules

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	both := []check[port]{{"qos/trust", trustMode}, {"qos/dscp-map", roceMap}, {"qos/cnp-map", cnpMap}, {"qos/ets", etsShare}}
	register(topic{rules: qosRules, hostPorts: both, switchPorts: both})
	register(topic{
		hostPorts:   []check[port]{{"qos/dcbx", hostDCBX}},
		switchPorts: []check[port]{{"qos/dcbx", switchDCBX}, {"qos/cnp-queue", cnpQueue}},
		across:      []func(*audit){policyDefects},
	})
}

var qosRules = []Rule{
	{
		ID: "qos/policy", Class: ClassConfig,
		Summary:    "A switch names a QoS object that it never defines. One that is unused, or misses its aim, only warns.",
		Needs:      "the switch's whole configuration",
		Why:        "The settings that the object was meant to apply are not in force.",
		FirstCheck: "Compare the name where it is used with the name where it is defined.",
		Fix:        "Correct the name, or define and attach the object.",
	},
	{
		ID: "qos/trust", Class: ClassConfig,
		Summary:    "The port does not trust the marking that the profile uses.",
		Needs:      "`dcb app show` or `mlnx_qos`, or the switch's configuration",
		Why:        "The marking is ignored, so RoCE runs in priority 0 without PFC or ECN, and nothing reports an error.",
		FirstCheck: "See whether the setting was lost in a reboot: NICs start by trusting PCP.",
		Fix:        "Make the port trust the profile's marking; `rocevet tune` writes the commands.",
	},
	{
		ID: "qos/dscp-map", Class: ClassConfig,
		Summary:    "RoCE lands in the wrong priority.",
		Needs:      "`dcb app show` or `mlnx_qos`, or the switch's configuration",
		Why:        "RoCE misses the PFC, ECN and buffer that were set up for its priority.",
		FirstCheck: "Check that the profile has your fabric's DSCP and priority; `rocevet profile infer` drafts one.",
		Fix:        "Map the RoCE DSCP to the RoCE priority; `rocevet tune` writes the commands.",
	},
	{
		ID: "qos/cnp-map", Class: ClassConfig,
		Summary:    "CNPs land in the wrong priority, or the NIC gives them another DSCP (a warning).",
		Needs:      "`dcb app show` or `mlnx_qos`, or the switch's configuration",
		Why:        "CNPs wait behind other traffic, so senders slow down late.",
		FirstCheck: "Compare the NIC's cnp_dscp with the profile: vendors use priority 6 or 7.",
		Fix:        "Map the CNP DSCP to the CNP priority; `rocevet tune` writes the commands.",
	},
	{
		ID: "qos/cnp-queue", Class: ClassConfig,
		Summary:    "The switch does not serve CNPs from a strict-priority queue (a warning).",
		Needs:      "the switch's configuration, with its schedulers",
		Why:        "CNPs are delayed by the congestion that they report.",
		FirstCheck: "Read the scheduler of the queue that the CNP DSCP maps to.",
		Fix:        "Give the CNP queue strict priority.",
	},
	{
		ID: "qos/ets", Class: ClassConfig,
		Summary:    "The RoCE class is guaranteed too little of the link (a warning).",
		Needs:      "`dcb ets show` or `mlnx_qos`, or the switch's configuration",
		Why:        "When other classes are busy RoCE gets only its share, and pauses its senders.",
		FirstCheck: "Read the ETS shares, and which traffic class the RoCE priority is in.",
		Fix:        "Raise the share of the RoCE class (`dcb ets set`); the shares must total 100.",
	},
	{
		ID: "qos/dcbx", Class: ClassConfig,
		Summary:    "PFC depends on DCBX negotiation or on the NIC's firmware agent (a warning).",
		Needs:      "`dcb dcbx show` or `mlnx_qos`, or the switch's configuration",
		Why:        "What is set now can be replaced, or stay off, at the next link flap, and two LLDP agents on one port never agree.",
		FirstCheck: "Compare the configured with the operational PFC state, and count the port's LLDP neighbours.",
		Fix:        "Force PFC on at both ends, and leave one LLDP agent on each host port.",
	},
}

const noOwnClass = "the profile gives RoCE no class of its own"

func trustMode(p port) outcome {
	if p.profile.Trust == profiles.TrustAny {
		return skip(noOwnClass)
	}
	fact, wanted := p.Port.QoS.Trust, fabric.Trust(p.profile.Trust)
	trust, ok := fact.Get()
	if !ok {
		return unknown("the trust mode", fact.Gap())
	}
	marking := strings.ToUpper(string(wanted))
	o := p.pass(marking + " is trusted")
	if trust != wanted {
		o = p.throughDCB(fail(marking+" is not trusted"), p.trustCommands(wanted), driver.App, p.trustCommands(trust)...)
		if wanted == fabric.TrustDSCP {
			o = o.causing(fmt.Sprintf("DSCP %d is ignored, so untagged RoCE runs in priority 0, without PFC or ECN.", p.profile.RoCE.DSCP))
		}
	}
	return o.want("trust %s", wanted).got("trust %s", trust).from(fact.Source())
}

// classOf returns the class of a marking: its DSCP or, if the profile trusts
// PCP, its priority. A host takes the PCP as the priority.
func (p port) classOf(dscp fabric.DSCP, priority fabric.Priority) fabric.Fact[fabric.ClassID] {
	qos := &p.Port.QoS
	switch {
	case qos.Overruled != fabric.Gap{}:
		return fabric.Unknown[fabric.ClassID](qos.Overruled)
	case p.profile.Trust != profiles.TrustPCP:
		return qos.DSCP.Class(uint8(dscp))
	case qos.PCP == nil && p.Device.Kind == fabric.Host:
		return fabric.Map(qos.Trust, func(fabric.Trust) fabric.ClassID { return fabric.ClassID(priority) })
	}
	return qos.PCP.Class(uint8(priority))
}

// priorityOf returns a class's PFC priority. A number that only stands in for
// one counts where pause is needed, and nowhere else.
func (p port) priorityOf(id fabric.Fact[fabric.ClassID], needsPause bool) fabric.Fact[fabric.Priority] {
	if class := p.Port.QoS.Classes[id.Value()]; id.Known() && !needsPause && class != nil && class.Unnumbered {
		return fabric.Known(fabric.NoPriority, id.Source())
	}
	return p.Port.QoS.PriorityOfClass(id)
}

// classFor returns the class that a marking is meant to travel in. That is the
// one of its priority, unless the marking selects a class without a priority.
// Blank is for a host's class, or one that is not listed.
func (p port) classFor(dscp fabric.DSCP, priority fabric.Priority, blank *fabric.Class) *fabric.Class {
	id := p.classOf(dscp, priority)
	if has, ok := p.priorityOf(id, false).Get(); ok && (has == priority || has == fabric.NoPriority) {
		return p.Port.QoS.ClassIn(id.Value(), blank)
	}
	return p.Port.QoS.ClassAtIn(priority, blank)
}

func (p port) roceClass() *fabric.Class { return p.roceClassIn(&fabric.Class{}) }

// roceClassIn is apart so that roceClass is inlined, which keeps blank off the heap.
func (p port) roceClassIn(blank *fabric.Class) *fabric.Class {
	return p.classFor(p.profile.RoCE.DSCP, p.profile.RoCE.Priority, blank)
}

// judgeMap checks that traffic, such as "RoCE", lands in its priority. Where it
// needs no pause, any class of its own will do on a switch that numbers none.
func (p port) judgeMap(traffic string, dscp fabric.DSCP, wanted fabric.Priority, needsPause bool) outcome {
	if p.profile.Trust == profiles.TrustAny {
		return skip(noOwnClass)
	}
	qos := &p.Port.QoS
	class := p.classOf(dscp, wanted)
	fact := p.priorityOf(class, needsPause)
	priority, ok := fact.Get()
	o := p.pass(traffic + " traffic lands in its priority")
	if ok && priority == wanted && o.onlyCounted {
		return o
	}
	marking := fmt.Sprintf("DSCP %d", dscp)
	if p.profile.Trust == profiles.TrustPCP {
		marking = fmt.Sprintf("PCP %v", wanted)
	}
	if !ok {
		if trust, ok := qos.Trust.Get(); ok && trust != fabric.Trust(p.profile.Trust) {
			return skip("the marking is not trusted, so no map applies")
		}
		gap := fact.Gap()
		if qos.DSCP == nil && gap == (fabric.Gap{}) {
			gap = qos.Trust.Gap()
		}
		return unknown("the priority of "+marking, gap)
	}
	found := fmt.Sprintf("%s in priority %v", marking, priority)
	right := priority == wanted
	if priority == fabric.NoPriority {
		found = fmt.Sprintf("%s in class %d, which has no PFC priority", marking, class.Value())
		bulk := p.classOf(0, 0)
		if !needsPause && !bulk.Known() {
			return unknown("the class of unmarked traffic", bulk.Gap())
		}
		right = !needsPause && bulk.Value() != class.Value()
	}
	if !right {
		o = fail(fmt.Sprintf("%s traffic (%s) does not land in priority %v", traffic, marking, wanted))
		fix := p.commands().Marking("", driver.DSCPEntry{DSCP: dscp, Old: priority, New: wanted})
		o = p.throughDCB(o, fix, driver.App, p.commands().Marking("", driver.DSCPEntry{DSCP: dscp, Old: wanted, New: priority})...)
	}
	return o.want("%s in priority %v", marking, wanted).got("%s", found).from(fact.Source())
}

func roceMap(p port) outcome {
	o := p.judgeMap("RoCE", p.profile.RoCE.DSCP, p.profile.RoCE.Priority, p.profile.PFC.Mode == profiles.Needed)
	if p.profile.Trust == profiles.TrustPCP && p.Device.Kind == fabric.Host {
		return gravest(o, p.carriesTag())
	}
	return o
}

func cnpMap(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	cnp := p.profile.CNP
	if sent := p.rdma().Congestion.CNPDSCP; sent.Known() && sent.Value() != cnp.DSCP && p.profile.Trust == profiles.TrustDSCP {
		return warn("the NIC gives CNPs another DSCP than the profile").want("DSCP %d", cnp.DSCP).got("DSCP %d", sent.Value()).
			from(sent.Source()).fixedBy(fmt.Sprintf("Set the NIC's cnp_dscp to %d.", cnp.DSCP))
	}
	o := p.judgeMap("CNP", cnp.DSCP, cnp.Priority, false)
	if o.status == Fail {
		o.status = Warn
	}
	return o
}

func cnpQueue(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed || p.profile.Trust == profiles.TrustAny {
		return skip("the profile gives CNPs no class of their own")
	}
	id := p.classOf(p.profile.CNP.DSCP, p.profile.CNP.Priority)
	if !id.Known() {
		return unknown("the CNP queue's scheduler", id.Gap())
	}
	scheduler := p.Port.QoS.Class(id.Value()).Scheduler
	if !scheduler.Known() {
		return unknown("the CNP queue's scheduler", scheduler.Gap())
	}
	o := p.pass("CNPs have a strict-priority queue")
	if scheduler.Value().Discipline != fabric.Strict {
		o = warn("CNPs have no strict-priority queue")
	}
	return o.want("strict").got("%s, in class %d", scheduler.Value().Discipline, id.Value()).from(scheduler.Source())
}

func etsShare(p port) outcome {
	if p.profile.Trust == profiles.TrustAny {
		return skip(noOwnClass)
	}
	fact, least := p.roceClass().Scheduler, p.profile.Thresholds.MinETSShare
	scheduler, ok := fact.Get()
	switch {
	case !ok:
		return unknown("the RoCE class's share of the link", fact.Gap())
	case scheduler.Discipline != fabric.Weighted:
		return p.pass("no share limits the RoCE class").got("%s", scheduler.Discipline).from(fact.Source())
	}
	o := p.pass("the RoCE class has a share of the link")
	if scheduler.Share < least {
		o = warn("the RoCE class is guaranteed too little of the link")
	}
	return o.want("at least %v", least).got("%s", percent(float64(scheduler.Share))).from(fact.Source())
}

func hostDCBX(p port) outcome {
	owner := p.Port.QoS.DCBX
	switch {
	case p.profile.PFC.Mode != profiles.Needed:
		return skip("the profile does not use PFC")
	case !owner.Known():
		return unknown("who owns DCBX", owner.Gap())
	case owner.Value() == fabric.DCBXFirmware:
		return warn("the NIC's firmware owns DCBX, and takes its settings from the switch").want("the host").got("the firmware").
			from(owner.Source()).fixedBy(p.commands().TakeDCBX()).verifiedBy(p.commands().Show(driver.DCBX))
	}
	return p.pass("the host owns DCBX").from(owner.Source())
}

func switchDCBX(p port) outcome {
	negotiated := p.Port.QoS.PFCNegotiated
	agents := map[string]fabric.Source{}
	for _, n := range p.Port.Neighbours {
		if !n.Intended {
			agents[n.Chassis+" "+n.Device+" "+n.Port] = n.Source
		}
	}
	switch {
	case p.profile.PFC.Mode != profiles.Needed:
		return skip("the profile does not use PFC")
	case len(agents) > 1 && negotiated.Value():
		return warn("PFC is left to DCBX, and the port has several LLDP neighbours").want("PFC forced on, and one neighbour").
			got("auto, with %d neighbours", len(agents)).from(negotiated.Source(), p.Port.Neighbours[0].Source)
	case negotiated.Value():
		return warn("PFC is left to DCBX negotiation").want("PFC forced on").got("auto").from(negotiated.Source())
	case negotiated.Known():
		return p.pass("PFC does not depend on negotiation").from(negotiated.Source())
	}
	return outcome{} // most systems have no such mode
}

func policyDefects(a *audit) {
	for _, d := range a.model.Devices {
		for _, defect := range d.Defects {
			o := warn(defect.Object + " does not do what it appears to")
			switch defect.Kind {
			case fabric.Undefined:
				o = warn(defect.Object + " is named, and defined nowhere")
				if p := d.Port(defect.Port); a.inScope[p] || (p == nil && a.portsInScope(d) > 0) {
					o.status = Fail
				}
			case fabric.Unattached:
				o = warn(defect.Object + " is defined, and attached nowhere")
			}
			o = o.want("every QoS object defined and in force").got("%s", strings.TrimSuffix(string(defect.Kind)+": "+defect.Detail, ": "))
			a.report("qos/policy", subject{device: d.Name, port: defect.Port, kind: d.Kind}, o.from(defect.Source))
		}
	}
}
