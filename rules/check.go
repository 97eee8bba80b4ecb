package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// topic declares rules and binds checks to them. A check may be bound to a
// rule that another topic declares.
type topic struct {
	rules []Rule

	hosts       []check[device] // each host
	switches    []check[device] // each switch
	hostPorts   []check[port]   // each host port in scope
	switchPorts []check[port]   // each switch port in scope
	links       []check[link]   // each link in scope; a host's end comes first
	// across judges what is not one device, port or link, and calls report itself. These run side by side.
	across []func(*audit)
	// whole is across for a check that reads the findings so far, or adds more than findings to the result. These run last, and in turn.
	whole []func(*audit)
}

var topics []topic

func register(t topic) { topics = append(topics, t) }

// check judges one subject under one rule.
type check[Subject device | port | link] struct {
	rule  string
	judge func(Subject) outcome
}

type device struct {
	*fabric.Device
	*view
}

type port struct {
	fabric.Endpoint
	*view
}

type link struct {
	near, far port
	source    fabric.Source
	profile   *profiles.Profile
}

// subject names what a finding is about.
type subject struct {
	device, port         string
	peerDevice, peerPort string
	kind                 fabric.Kind // empty for what is neither a host nor a switch
}

func subjectOf(e fabric.Endpoint) subject {
	return subject{device: e.Device.Name, port: e.Port.Name, kind: e.Device.Kind}
}

// outcome is a check's answer. The zero outcome makes no finding. The message
// names the cause without port names or measured values, so that the subjects
// of one mistake group together.
type outcome struct {
	status            Status
	message           string
	wanted, found     string
	effect            string // empty stands for the rule's Why
	fix, verify, undo string // an empty fix stands for the rule's Fix
	evidence          []fabric.Source
	owner             Owner // empty stands for the subject's
	required          bool
	topic             string // of an optional unknown
	// origins are the checks of single ports whose faults would explain this one.
	origins []origin
	// notSeen adds to what the verdict line names as not seen, and sawTraffic takes from that.
	notSeen    string
	sawTraffic bool
	// onlyCounted is true for a pass that makes no finding, and so takes no details.
	onlyCounted bool
}

func pass(message string) outcome { return outcome{status: Pass, message: message} }
func warn(message string) outcome { return outcome{status: Warn, message: message} }
func fail(message string) outcome { return outcome{status: Fail, message: message} }
func skip(message string) outcome { return outcome{status: Skip, message: message} }

// pass is the function of that name for the checks of every port and link. Most
// of a fleet's checks pass, and writing out details that nobody reads would take most of their time.
func (v *view) pass(message string) outcome { return v.graded(Pass, message) }

// graded is pass for any status. A pass that it returns must stay one.
func (v *view) graded(status Status, message string) outcome {
	return outcome{status: status, message: message, onlyCounted: status == Pass && !v.options.All}
}

// unknown says that what, such as "the MTU", is not known, and why.
func unknown(what string, gap fabric.Gap) outcome {
	return outcome{status: Unknown, message: "cannot tell " + what + ": " + gap.String(), found: "unknown", fix: gap.Remedy}
}

func (o outcome) want(format string, args ...any) outcome {
	if !o.onlyCounted {
		o.wanted = fmt.Sprintf(format, args...)
	}
	return o
}

func (o outcome) got(format string, args ...any) outcome {
	if !o.onlyCounted {
		o.found = fmt.Sprintf(format, args...)
	}
	return o
}

func (o outcome) from(sources ...fabric.Source) outcome {
	if !o.onlyCounted {
		o.evidence = append(slices.Clip(o.evidence), sources...)
	}
	return o
}

// measuredBy cites the counters that were read.
func (o outcome) measuredBy(m measurement) outcome {
	if o.onlyCounted {
		return o
	}
	return o.from(m.sources()...)
}

func (o outcome) causing(effect string) outcome {
	o.effect = effect
	return o
}

func (o outcome) fixedBy(steps ...string) outcome {
	o.fix = strings.Join(steps, "\n")
	return o
}

// settledBy says how to learn an unknown, unless the gap already does.
func (o outcome) settledBy(step string) outcome {
	if o.fix == "" {
		o.fix = step
	}
	return o
}

func (o outcome) verifiedBy(steps ...string) outcome {
	o.verify = strings.Join(steps, "\n")
	return o
}

func (o outcome) undoneBy(steps ...string) outcome {
	o.undo = strings.Join(steps, "\n")
	return o
}

func (o outcome) ownedBy(owner Owner) outcome {
	o.owner = owner
	return o
}

// needed makes an unknown count as required, whatever the profile lists.
func (o outcome) needed() outcome {
	o.required = true
	return o
}

// grade compares a measurement with its limits. Zero never fires.
func grade(value, warnFrom, failFrom float64) Status {
	switch {
	case value > 0 && value >= failFrom:
		return Fail
	case value > 0 && value >= warnFrom:
		return Warn
	}
	return Pass
}

// gravest prefers the first of equally grave outcomes.
func gravest(outcomes ...outcome) outcome {
	worst := &outcomes[0]
	for i := range outcomes[1:] {
		if next := &outcomes[1+i]; next.status != worst.status && next.status.Compare(worst.status) > 0 {
			worst = next
		}
	}
	return *worst
}
