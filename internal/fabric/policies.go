package fabric

import (
	"cmp"
	"slices"
)

// Policies names the objects that a switch port takes its QoS from, whether they
// are attached to the port or to the system, so that a plan can edit them. A
// name is empty when none is attached. Rules never read them.
type Policies struct {
	// Classifier is a qos policy-map (NX-OS) or a mapping profile (Cumulus).
	Classifier string
	// FirstRule is the class of Classifier that a packet is tried against first (NX-OS).
	FirstRule string
	// Pause is a network-qos policy-map (NX-OS, OS10), a pfc profile (Cumulus) or a
	// congestion-notification-profile (Junos).
	Pause string
	// LinkPause is a link-pause profile (Cumulus).
	LinkPause string
	// Marking is a congestion-control profile (Cumulus).
	Marking string

	// Queuing is an egress queuing policy-map (NX-OS, OS10) or a scheduler map (Junos).
	Queuing string
	// Queues holds the queues that the configuration has lines for.
	Queues []QueueLines `merge:"first"`
	// FullQueue is the depth that a lossless queue's fill level of 100% stands for, or zero if unknown (Junos).
	FullQueue Bytes
	// FourQueues is true for a switch that has only the qos-groups 0 to 3 (NX-OS).
	FourQueues bool
	Watchdog   WatchdogLines
}

// Policies returns the names of a port's QoS objects, for reading.
func (q *QoS) Policies() *Policies { return cmp.Or(q.Named, &noPolicies) }

var noPolicies Policies

// NamePolicies returns them for a reader to fill in.
func (q *QoS) NamePolicies() *Policies {
	if q.Named == nil {
		q.Named = &Policies{}
	}
	return q.Named
}

// QueueLines is how a configuration spells one egress queue. A statement is empty if there is none.
type QueueLines struct {
	Queue int
	// Entry is the queue's class in Policies.Queuing (NX-OS, OS10), its scheduler (Junos),
	// its WRED policy (Enterprise SONiC), or the word that opens it (EOS).
	Entry string
	// Share and Curve are the statements that give it bandwidth and thresholds. On EOS, those of a qos profile are left out.
	Share, Curve string
	// Marks is true if the scheduler has `explicit-congestion-notification` (Junos).
	Marks bool
}

// Queue returns the lines of a queue, which are empty if it has none.
func (p *Policies) Queue(queue int) QueueLines {
	if at := slices.IndexFunc(p.Queues, func(lines QueueLines) bool { return lines.Queue == queue }); at >= 0 {
		return p.Queues[at]
	}
	return QueueLines{Queue: queue}
}

// WatchdogLines holds the statements about the PFC watchdog (EOS, NX-OS). One is empty if there is none.
type WatchdogLines struct {
	Global   string // turns it on or off for the whole switch
	Action   string // says what it does, for the whole switch
	Recovery string // says how long it does so
	Port     string // turns it on or off for the port
}
