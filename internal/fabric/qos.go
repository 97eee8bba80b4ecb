package fabric

import (
	"maps"
	"slices"
	"time"
)

// QoS is how a port sorts packets into classes and what it does with each:
// DSCP or PCP, to class, to PFC priority, queue and buffer.
type QoS struct {
	// Configured reports whether anything beyond the system's defaults applies.
	Configured bool

	Trust Fact[Trust] `what:"the trust mode"`
	DSCP  *Classifier `what:"the DSCP map"` // holds when DSCP is trusted; nil when unknown
	PCP   *Classifier `what:"the PCP map"`  // holds when PCP is trusted; nil when unknown
	// Overruled is set when a policy that no table can express comes before DSCP and PCP.
	Overruled Gap
	// Classes are a switch's. They may be shared between ports, so readers never change them. A
	// class below 8 that is not listed has the PFC priority of its own number.
	Classes map[ClassID]*Class
	// Tables stand for the Classes of a host. They may be nil.
	Tables *PriorityTables

	PFC Fact[PrioritySet] `what:"PFC"`
	// PFCNegotiated is true when PFC is on only if DCBX agrees with the peer.
	PFCNegotiated Fact[bool]      `what:"PFC negotiation"`
	GlobalPause   Fact[Pause]     `what:"802.3x pause"`
	Watchdog      Fact[Watchdog]  `what:"the watchdog"`
	DCBX          Fact[DCBXOwner] `what:"the DCBX owner"`
	// Willing is true when the port adopts what its peer advertises.
	Willing Fact[bool] `what:"DCBX willingness"`
	// RoCEPriority is the priority that a DCB table gives to UDP port 4791.
	RoCEPriority Fact[Priority] `what:"the RoCE priority"`
	// Settable is nil for a switch, and may be so for a host.
	Settable *SettableTables

	// Named is nil for a port without any. Policies and NamePolicies allow for that.
	Named *Policies
}

// Trust says which marking selects the class.
type Trust string

// The trust modes.
const (
	TrustDSCP Trust = "dscp" // also when both are trusted and DSCP wins for IP
	TrustPCP  Trust = "pcp"
	TrustNone Trust = "none"
)

// Pause is the state of 802.3x pause, which stops every priority at once.
type Pause struct{ Receive, Transmit bool }

// String gives "rx on tx off", as ethtool takes it.
func (p Pause) String() string {
	word := map[bool]string{false: "off", true: "on"}
	return "rx " + word[p.Receive] + " tx " + word[p.Transmit]
}

// Watchdog is the guard that stops honouring, or sending, endless pause.
type Watchdog struct {
	Enabled         bool
	Priorities      PrioritySet   // empty stands for every lossless priority
	Detect, Restore time.Duration // zero when unknown
	Action          string        // such as "drop"; empty when unknown
}

// Agrees allows for two views of one watchdog that give different details.
func (w Watchdog) Agrees(other Watchdog) bool {
	return w.Enabled == other.Enabled && (w.Priorities == other.Priorities || w.Priorities == 0 || other.Priorities == 0)
}

// DCBXOwner says who decides a port's DCB settings.
type DCBXOwner string

// The owners of DCBX.
const (
	DCBXHost     DCBXOwner = "host"
	DCBXFirmware DCBXOwner = "firmware"
)

// ClassID is a device's internal traffic class, qos-group or forwarding class.
type ClassID uint8

// Class is what a port does with one class of traffic.
type Class struct {
	// Name is what a plan calls the class: the forwarding class (Junos), or its
	// class in Policies.Pause (NX-OS; OS10, if that pauses the priority of its own
	// number). It may be empty.
	Name string
	// Priority is the one that pause frames name, or NoPriority. It is what
	// two ends of a cable must agree on.
	Priority Fact[Priority] `what:"a class's priority"`
	// Unnumbered is true when the class has no priority of its own, and its ID only stands in for one.
	Unnumbered bool
	Queue      Fact[int]   `what:"a class's queue"`
	MTU        Fact[Bytes] `what:"a class's MTU"` // a limit of the class's own, below the port's
	// Remark is the DSCP that the class is rewritten to on the way out.
	Remark    Fact[DSCP]      `what:"a class's remarking"`
	Scheduler Fact[Scheduler] `what:"a class's scheduler"`
	ECN       ECN
	Buffer    Buffer
	// EgressLimit is the queue depth at which the class drops.
	EgressLimit Fact[Bytes] `what:"a class's egress limit"`
}

// Discipline is how a queue competes for the link.
type Discipline uint8

// The disciplines. Zero is none.
const (
	Strict Discipline = iota + 1
	Weighted
	Vendor
)

func (d Discipline) String() string { return [...]string{"", "strict", "ets", "vendor"}[d] }

// Scheduler is a queue's claim on the link.
type Scheduler struct {
	Discipline Discipline
	Share      Fraction // of the link, when Weighted
}

// ECN is an egress queue's marking curve.
type ECN struct {
	Enabled Fact[bool]      `what:"ECN"`
	Min     Fact[Threshold] `what:"Kmin"`
	Max     Fact[Threshold] `what:"Kmax"`
	Pmax    Fact[Fraction]
	// Drops is true when the curve discards packets instead of marking them.
	Drops Fact[bool] `what:"WRED dropping"`
}

// Classifier maps code points to classes. Entries may be unknown one by one.
type Classifier struct {
	entries [DSCPCount]classified
	sources []Source
	// Unlisted says why entries that were never set are unknown.
	Unlisted Gap
}

type classified struct {
	class  ClassID
	source uint16 // index into sources, plus one; zero when unknown
}

// Set maps a DSCP or PCP value to a class. Values above 63 are ignored.
func (c *Classifier) Set(code uint8, class ClassID, source Source) {
	if code >= DSCPCount {
		return
	}
	if n := len(c.sources); n == 0 || c.sources[n-1] != source {
		c.sources = append(c.sources, source)
	}
	c.entries[code] = classified{class, uint16(len(c.sources))}
}

// Forget makes one entry unknown again.
func (c *Classifier) Forget(code uint8) {
	if code < DSCPCount {
		c.entries[code] = classified{}
	}
}

// Class returns the class of a DSCP or PCP value. A nil Classifier knows none.
func (c *Classifier) Class(code uint8) Fact[ClassID] {
	if c == nil || code >= DSCPCount {
		return Fact[ClassID]{}
	}
	entry := c.entries[code]
	if entry.source == 0 {
		return Unknown[ClassID](c.Unlisted)
	}
	return Known(entry.class, c.sources[entry.source-1])
}

// Class returns the class with that ID; every fact of an unlisted one is unknown.
func (q *QoS) Class(id ClassID) *Class { return q.ClassIn(id, &Class{}) }

// ClassIn is Class with the room for one that is not stored. Its callers are small enough to be inlined, which keeps blank off the heap.
func (q *QoS) ClassIn(id ClassID, blank *Class) *Class {
	if class := q.Classes[id]; class != nil {
		return class
	}
	if q.Tables != nil && id < PriorityCount {
		q.Tables.fill(blank, Priority(id))
	}
	return blank
}

// ClassIDs lists the port's classes, in no order.
func (q *QoS) ClassIDs() []ClassID {
	if q.Tables != nil {
		return []ClassID{0, 1, 2, 3, 4, 5, 6, 7}
	}
	return slices.Collect(maps.Keys(q.Classes))
}

// PriorityOfClass returns a class's PFC priority, keeping the source of class.
func (q *QoS) PriorityOfClass(class Fact[ClassID]) Fact[Priority] {
	if listed := q.Classes[class.value]; class.known && listed != nil {
		if priority, ok := listed.Priority.Get(); ok {
			return Known(priority, class.Source())
		}
		if listed.Priority.hasGap {
			return listed.Priority
		}
	}
	return Map(class, func(id ClassID) Priority {
		if id >= PriorityCount {
			return NoPriority
		}
		return Priority(id)
	})
}

// PriorityOf returns the PFC priority that the DSCP table gives to d. It does
// not consider whether DSCP is trusted.
func (q *QoS) PriorityOf(d DSCP) Fact[Priority] { return q.PriorityOfClass(q.DSCP.Class(uint8(d))) }

// ClassAt returns the class that pause frames for p control, never nil. Of
// several, it prefers the one that has p's number, then the lowest.
func (q *QoS) ClassAt(p Priority) *Class { return q.ClassAtIn(p, &Class{}) }

// ClassAtIn is to ClassAt what ClassIn is to Class.
func (q *QoS) ClassAtIn(p Priority, blank *Class) *Class {
	if q.Tables != nil {
		return q.ClassIn(ClassID(p), blank)
	}
	own := q.Classes[ClassID(p)]
	if own != nil && own.Priority.known && own.Priority.value == p {
		return own
	}
	var best *Class
	var bestID ClassID
	for id, class := range q.Classes {
		if class.Priority.known && class.Priority.value == p && (best == nil || id < bestID) {
			best, bestID = class, id
		}
	}
	switch {
	case best != nil:
		return best
	case own != nil && !own.Priority.known:
		return own
	}
	return blank
}
