package fabric

import (
	"fmt"
	"net/netip"
	"time"
)

// Connection is a pair of queue pairs as a capture shows it.
type Connection struct {
	// Flows holds both directions, the first to be seen first, or only one if
	// they could not be paired.
	Flows     []*Flow
	Transport string // "RC", "UC", "UD", "XRC", or empty if no packet told
	Pairing   Pairing
	// PathMTU is zero when neither a handshake nor a full packet told it.
	PathMTU Bytes
	// Reuse counts the earlier connections with the same hosts and queue pairs.
	Reuse int
}

// Pairing says how the two directions of a connection were matched.
type Pairing string

// The ways of pairing.
const (
	PairedByHandshake Pairing = "handshake"
	PairedBySequence  Pairing = "sequence"
	// Unpaired stands for a flow whose other direction is in the capture, but
	// cannot be told from that of other flows.
	Unpaired Pairing = "unpaired"
	// OneWay stands for a flow whose other direction is not in the capture.
	OneWay Pairing = "one-way"
)

// String names the connection, uniquely within its capture.
func (c *Connection) String() string {
	first := c.Flows[0]
	name := first.String()
	if len(c.Flows) == 2 {
		name = fmt.Sprintf("%s qp 0x%x <> %s qp 0x%x", first.From, c.Flows[1].QP, first.To, first.QP)
	}
	if c.Reuse > 0 {
		name += fmt.Sprintf(" #%d", c.Reuse+1)
	}
	return name
}

// Reliable reports whether the transport acknowledges and repeats.
func (c *Connection) Reliable() bool { return c.Transport == "RC" || c.Transport == "XRC" }

// Sequence adds up the counts of both directions.
func (c *Connection) Sequence() SequenceCounts {
	var sum SequenceCounts
	for _, flow := range c.Flows {
		sum.Add(&flow.SequenceCounts)
	}
	return sum
}

// Packets counts the packets of both directions, without copies.
func (c *Connection) Packets() (sum int64) {
	for _, flow := range c.Flows {
		sum += flow.Packets
	}
	return sum
}

// Symptom returns the gravest kind of incident on the connection, if it had any.
func (c *Connection) Symptom() (IncidentKind, bool) {
	for kind, count := range c.Sequence().Episodes {
		if count > 0 {
			return IncidentKind(kind), true
		}
	}
	return 0, false
}

// Flow is the packets from one host to one queue pair of another.
type Flow struct {
	From, To netip.Addr
	QP       uint32 // the destination's
	// VLAN and VNI are zero when there is none.
	VLAN, VNI  uint32
	First      Frame
	Start, End time.Duration

	Packets int64 // without copies
	Bytes   Bytes // of IP
	// Delivered is the data that was carried for the first time, without headers.
	Delivered Bytes
	// Classes divides the packets, but for CNPs, by their marking.
	Classes []FlowClass
	Marked  int64
	// CNPs counts the notifications that the flow carried to the sender at To.
	CNPs int64
	// Throttle is what those CNPs did to that sender, or nil if there were none.
	Throttle *Throttle

	// The rest describes the flow's requests, and the answers to them.
	SequenceCounts
	AckLatency Latency
	// Incidents holds the first few of each kind.
	Incidents []Incident
}

func (f *Flow) String() string { return fmt.Sprintf("%s > %s qp 0x%x", f.From, f.To, f.QP) }

// Goodput returns the bytes delivered in a second, or zero for a flow with no duration.
func (f *Flow) Goodput() float64 {
	if f.End <= f.Start {
		return 0
	}
	return float64(f.Delivered) / (f.End - f.Start).Seconds()
}

// MainClass returns the marking of most of the flow's bytes.
func (f *Flow) MainClass() (main FlowClass, ok bool) {
	for _, class := range f.Classes {
		if class.Bytes > main.Bytes {
			main = class
		}
	}
	return main, main.Bytes > 0
}

// FlowClass counts the packets of a flow that have one marking.
type FlowClass struct {
	DSCP DSCP
	// PCP is NoPriority without a VLAN tag.
	PCP        Priority
	ECNCapable bool
	First      Frame
	Packets    int64
	Bytes      Bytes
}

// Throttle is an estimate: the DCQCN state that a sender with the original
// paper's parameters would have after the CNPs in the capture.
type Throttle struct {
	First Frame
	// Span runs from the first CNP to the last.
	Span time.Duration
	// Alpha is the value at the last CNP. Near 1, each CNP halves the rate.
	Alpha float64
	// LowestRate and MeanRate are shares of the line rate, during Span.
	LowestRate, MeanRate Fraction
	// Pinned is true when CNPs came too often for alpha to fall.
	Pinned bool
}

// SequenceCounts is what following the PSNs of requests shows.
type SequenceCounts struct {
	Episodes [IncidentKinds]int64
	// Retransmitted counts the requests whose PSN the flow had carried before.
	Retransmitted int64
	// Copies counts the packets that the capture holds more than once.
	Copies int64
	// Missed counts the packets that the capture lacks and the fabric delivered.
	Missed int64
	// Undecided counts the packets that the capture lacks, with no sign of who lost them.
	Undecided int64
	// Reordered counts the packets that came after a later one, unprompted.
	Reordered int64
	// GoBackN and Selective count the recoveries that show how the sender repairs a loss.
	GoBackN, Selective int64
	// Stalls counts the silences that ended in a retransmission with no NAK.
	Stalls                int64
	Stalled, LongestStall time.Duration
}

// Add adds other to s.
func (s *SequenceCounts) Add(other *SequenceCounts) {
	for kind, count := range other.Episodes {
		s.Episodes[kind] += count
	}
	s.Retransmitted += other.Retransmitted
	s.Copies += other.Copies
	s.Missed += other.Missed
	s.Undecided += other.Undecided
	s.Reordered += other.Reordered
	s.GoBackN += other.GoBackN
	s.Selective += other.Selective
	s.Stalls += other.Stalls
	s.Stalled += other.Stalled
	s.LongestStall = max(s.LongestStall, other.LongestStall)
}

// Losses counts the episodes in which the fabric lost something.
func (s SequenceCounts) Losses() (sum int64) {
	for _, kind := range LossKinds {
		sum += s.Episodes[kind]
	}
	return sum
}

// Recovery returns "go-back-n", "selective", "mixed", or "" if nothing showed it.
func (s SequenceCounts) Recovery() string {
	switch {
	case s.GoBackN > 0 && s.Selective > 0:
		return "mixed"
	case s.GoBackN > 0:
		return "go-back-n"
	case s.Selective > 0:
		return "selective"
	}
	return ""
}

// IncidentKind says what happened in an episode. The gravest come first.
type IncidentKind uint8

// The kinds of incident.
const (
	// LargeVanish is a Stuck flow whose packet is larger than any that arrived.
	LargeVanish IncidentKind = iota
	// Stuck is a loss that retries had not repaired when the flow ended.
	Stuck
	// FatalNAK is a NAK that puts the queue pair in the error state.
	FatalNAK
	// PSNReused is a request with a PSN that belongs to the answer to a READ.
	PSNReused
	// RequestLost is shown by a NAK, or by a gap that a retransmission fills.
	RequestLost
	// ResponseLost is a READ that was asked for again after its answer began.
	ResponseLost
	// AckLost is a retransmission of what the responder already had.
	AckLost
	// TimedOut is a retransmission after silence: the request or its ACK was lost.
	TimedOut
	// Unanswered is a request that was neither answered nor repeated for a long time.
	Unanswered
	// NotReady is an RNR NAK, with the NAKs and retransmissions that follow it.
	NotReady
	// AckLate is a retransmission that the ACK, which was not lost, came too late to prevent.
	AckLate
	// OutOfOrder is a packet that arrived after a later one.
	OutOfOrder
	// StrayAck is an answer to a PSN that was never sent.
	StrayAck

	// IncidentKinds is the number of kinds.
	IncidentKinds
)

// LossKinds are the incidents in which the fabric lost a packet.
var LossKinds = []IncidentKind{RequestLost, ResponseLost, AckLost, TimedOut}

func (k IncidentKind) String() string {
	return [IncidentKinds]string{
		"mtu-blackhole", "stuck", "fatal-nak", "psn-reused", "request-lost", "response-lost", "ack-lost",
		"timeout", "unanswered", "rnr", "ack-late", "reordered", "stray-ack",
	}[k]
}

// Incident is one episode, however many packets it made the sender repeat.
type Incident struct {
	Kind IncidentKind
	At   time.Duration
	PSN  uint32
	// Frame is the first that shows the incident. NAK and Retry are the first
	// NAK and retransmission, or zero.
	Frame, NAK, Retry Frame
	Retries           int
	// Lasted runs until the PSN was acknowledged, or else until the last retry.
	Lasted time.Duration
	// Size is the IP length of the packet that vanished, or zero if not known,
	// and Arrived that of the largest that did not.
	Size, Arrived Bytes
	// Detail names the syndrome of a FatalNAK.
	Detail string
}
