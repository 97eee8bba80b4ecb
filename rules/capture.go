package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() { register(topic{rules: captureRules, whole: []func(*audit){judgeCaptures}}) }

const needsCapture = "a capture of both directions"

var captureRules = []Rule{
	{
		ID: "traffic/handshake", Class: ClassTraffic,
		Summary:    "A request to connect went unanswered, or was rejected (a warning).",
		Needs:      needsCapture + ", with whole management datagrams (322 bytes or more)",
		Why:        "The application gets no connection.",
		FirstCheck: "See whether the request reaches the server, and whether `rdma resource show cm_id` there lists a listener on the port.",
		Fix:        "Start the server on that address and port, and let UDP port 4791 pass both ways.",
	},
	{
		ID: "traffic/protocol", Class: ClassTraffic,
		Summary:    "An endpoint breaks the transport's rules: it reuses a PSN, or answers one that was never sent.",
		Needs:      needsCapture,
		Why:        "The two ends no longer agree on the sequence, so the connection stalls although the fabric lost nothing.",
		FirstCheck: "Find which stack sends the packet that the finding cites.",
		Fix:        "Update or repair that endpoint's RDMA stack or firmware. The network needs no change.",
	},
	{
		ID: "traffic/stall", Class: ClassTraffic,
		Summary:    "A request waited so long for its answer that it was sent again needlessly, or had none for a second (a warning).",
		Needs:      needsCapture,
		Why:        "The connection carries nothing while it waits.",
		FirstCheck: "Look for pause on the path, and at the load of the answering host.",
		Fix:        "Remove what delays the answer, or raise the queue pair's ACK timeout.",
	},
	{
		ID: "traffic/reordering", Class: ClassTraffic,
		Summary:    "Packets of one connection arrive out of order (a warning). This is not loss.",
		Needs:      needsCapture,
		Why:        "Most NICs treat a packet that comes early like a loss, and have everything after it sent again.",
		FirstCheck: "If no NAK follows, the NICs accept it, or only the capture is out of order. Otherwise look for per-packet load balancing.",
		Fix:        "Keep each connection on one path, or turn on out-of-order support in both NICs.",
	},
	{
		ID: "capture/complete", Class: ClassTraffic,
		Summary:    "The capture is cut short or lacks packets (a warning). If it is corrupt or holds no RoCE, the result is unknown.",
		Needs:      needsCapture,
		Why:        "A fault in what the capture lacks goes unseen.",
		FirstCheck: "Read how many packets the capturing program and the mirror port dropped.",
		Fix:        "Capture headers only (-s 128), with a larger buffer (-B), on a mirror port that is not oversubscribed.",
	},
}

// capture is the subject of the rules that judge a whole capture.
type capture struct {
	*fabric.Capture
	*audit
	// sequence adds up all connections.
	sequence fabric.SequenceCounts
}

// connection is the subject of the rules that judge one connection of a capture.
type connection struct {
	*fabric.Connection
	capture *capture
	fabric.SequenceCounts
}

// captureCheck judges each connection, and then the capture, under one rule.
// Either function may be nil.
type captureCheck struct {
	rule string
	each func(connection) outcome
	// whole is left out if a connection has a finding that decides the rule.
	whole func(*capture) outcome
}

// pauseChecks apply even to a capture with no RoCE: a storm can stop all of it.
var pauseChecks = []captureCheck{
	{"pfc/global-pause", nil, capturedGlobalPause},
	{"pfc/priorities", nil, advertisedPFC},
	{"traffic/pause-storm", nil, capturedPauseStorm},
}

var roceChecks = []captureCheck{
	{"device/roce-v2", nil, capturedVersion},
	{"link/errors", nil, capturedICRC},
	{"qos/cnp-map", nil, capturedCNPClass},
	{"ecn/enabled", nil, capturedECT},
	{"ecn/before-pause", nil, capturedPauseFirst},
	{"traffic/mtu-blackhole", connectionBlackhole, ifFollowed("no packet vanishes for its size")},
	{"traffic/loss", connectionLoss, capturedLoss},
	{"traffic/qp-errors", connectionErrors, ifFollowed("no connection failed")},
	{"traffic/pause-without-ecn", nil, capturedPauseWithoutECN},
	{"traffic/cnp-storm", nil, capturedCNPStorm},
	{"traffic/rate-collapse", connectionCollapse, capturedCollapse},
	{"traffic/wrong-priority", nil, capturedClass},
	{"traffic/wrong-priority", connectionAsymmetry, nil},
	{"traffic/pollution", nil, capturedPollution},
	{"traffic/rnr", connectionRNR, capturedRNR},
	{"traffic/handshake", nil, capturedHandshakes},
	{"traffic/protocol", connectionProtocol, capturedMalformed},
	{"traffic/stall", connectionStall, ifFollowed("answers come in time")},
	{"traffic/reordering", connectionReordering, ifFollowed("packets arrive in order")},
}

func judgeCaptures(a *audit) {
	for _, measured := range a.model.Captures {
		c := &capture{measured, a, measured.Sequence()}
		c.reportCompleteness()
		checks := pauseChecks
		if c.Counts.RoCE > 0 {
			checks = slices.Concat(checks, roceChecks)
		}
		connections := make([]connection, len(c.Connections))
		for i, followed := range c.Connections {
			connections[i] = connection{followed, c, followed.Sequence()}
		}
		for _, check := range checks {
			c.apply(check, connections)
		}
		c.judgeComparison()
	}
}

func (c *capture) apply(check captureCheck, connections []connection) {
	decided := false
	for _, each := range connections {
		if check.each == nil {
			break
		}
		if o := check.each(each); o.status != "" {
			decided = decided || o.status != Unknown || o.required
			c.report(check.rule, subject{device: c.Name(), port: each.String()}, o)
		}
	}
	if check.whole != nil && !decided {
		c.report(check.rule, subject{device: c.Name()}, check.whole(c))
	}
}

// followed reports whether the capture holds both directions of a reliable connection.
func (c *capture) followed() bool {
	return slices.ContainsFunc(c.Connections, func(each *fabric.Connection) bool {
		return each.Reliable() && each.Pairing != fabric.OneWay
	})
}

const nothingFollowed = "the capture does not hold both directions of a reliable connection"

// ifFollowed passes a rule that no connection fired, if any could have.
func ifFollowed(message string) func(*capture) outcome {
	return func(c *capture) outcome {
		if !c.followed() {
			return skip(nothingFollowed)
		}
		return pass(message).got("none")
	}
}

// expectsClass reports whether the profile says how RoCE is marked.
func (c *capture) expectsClass() bool {
	return !c.options.AnyMarking && c.profile.Trust != profiles.TrustAny
}

// rate grades events a second over the capture's duration.
func (c *capture) rate(events int64, what string, limits profiles.Rate, fired, quiet string) outcome {
	m := measurement{what: what, read: 1, port: port{view: c.view}}
	m.Count, m.Span = uint64(events), c.Duration
	o := m.rate(limits, fired, quiet)
	switch {
	case o.status == Unknown:
		return unknown("a rate", fabric.Gap{Detail: "the capture has no duration", Remedy: "capture for longer"})
	case events > 0 && c.Duration > 0:
		return o.got("%s: %d in %v (%.0f a second)", what, events, fabric.Brief(c.Duration), c.Rate(events))
	}
	return o
}
