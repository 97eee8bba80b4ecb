package rules

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/likeness"
	"github.com/rocevet/rocevet/internal/judge/mtuchoice"
	"github.com/rocevet/rocevet/internal/topology/routing"
	"github.com/rocevet/rocevet/profiles"
)

// Options adjusts Judge. The zero value is right for an audit.
type Options struct {
	// Now is the time at which waivers are read. Zero stands for the present.
	Now time.Time
	// All keeps the findings that pass or are skipped. Otherwise they are only counted.
	All bool
	// Failures is how many links may fail at once in the search for deadlock.
	Failures int
	// AnyMarking expects no particular DSCP or priority of a capture's packets, or of probes.
	AnyMarking bool
	// Only narrows the result, unless it is nil.
	Only *Selection
	// FailOnWarn lets a warning make the verdict not ready.
	FailOnWarn bool
	// Digest, unless it is empty, is what the profile's method of that name gives. It spares a caller that judges again and again.
	Digest string
}

// view is all that a check may look at. It does not change once the scope is chosen.
type view struct {
	model   *fabric.Fabric
	profile *profiles.Profile
	options Options

	// peers holds the other end of each link.
	peers map[*fabric.Port]fabric.Endpoint
	graph *routing.Graph
	// subnets chooses the MTUs of fixes.
	subnets *mtuchoice.Subnets
	// islands numbers the groups of switches that are cabled together.
	islands map[*fabric.Device]int
	// edges are the switches that hosts in scope are cabled to.
	edges []*fabric.Device
	// withoutRoCE holds what shows that a switch carries no RoCE.
	withoutRoCE map[*fabric.Device]string
	// doubtful are the switch ports that are out of scope, and may be uplinks.
	doubtful []fabric.Endpoint
	// inScope holds the ports that are judged.
	inScope map[*fabric.Port]bool
	// roles holds what else the choice of scope found out about the hosts' ports.
	roles hostRoles
	// views says which profile holds on each device and port.
	views *roleViews
	// idle holds the ports that are known to have carried no RDMA traffic.
	idle map[*fabric.Port]bool
	// routed holds the gateways that the RoCE traffic of a host has to cross.
	routed map[hostGateway]bool
	// hostGroups returns the groups of like hosts.
	hostGroups func() []*likeness.Group
}

// audit is one call of Judge: what it sees, and what has been reported so far.
type audit struct {
	*view
	// answered holds the required rules that have a finding on a host.
	answered map[deviceRule]bool
	// sawTraffic is true once the loss of a busy host port has been judged.
	sawTraffic bool
	result     Result
}

type deviceRule struct{ device, rule string }

// Judge applies every rule to what a collector or a probe returned.
func Judge(model *fabric.Fabric, profile *profiles.Profile, options Options) *Result {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	a := newAudit(model, profile, options)
	if options.All && len(model.Devices) == 1 { // as for an exporter, which judges again and again
		a.result.Findings = make([]Finding, 0, usualFindings(len(a.inScope)))
	}
	a.runAll(a.tasks())
	for _, t := range topics {
		for _, judge := range t.whole {
			judge(a)
		}
	}
	a.conclude()
	return &a.result
}

// usualFindings is about how many the checks of one host with so many ports give.
func usualFindings(ports int) (count int) {
	for i := range topics {
		count += len(topics[i].hosts) + len(topics[i].whole) + ports*(len(topics[i].hostPorts)+min(len(topics[i].across), 1))
	}
	return count
}

func newAudit(model *fabric.Fabric, profile *profiles.Profile, options Options) *audit {
	a := &audit{answered: map[deviceRule]bool{}, view: &view{
		model: model, profile: profile, options: options, graph: routing.NewGraph(model), subnets: mtuchoice.Of(model),
		peers: make(map[*fabric.Port]fabric.Endpoint, 2*len(model.Links)), inScope: make(map[*fabric.Port]bool, 2*len(model.Links)),
	}}
	a.hostGroups = sync.OnceValue(a.groupHosts)
	if options.Digest == "" {
		options.Digest = profile.Digest()
	}
	a.result = Result{
		Profile:  ProfileIdentity{profile.Name, cmp.Or(profile.Revision, profiles.NewestRevision()), options.Digest},
		Findings: []Finding{},
		Devices:  []DeviceVerdict{},
		Coverage: Coverage{Statuses: map[Status]int{}, NotSeen: []string{}, OutOfScope: []UnjudgedPort{}, Notes: []Note{}},
	}
	for _, l := range model.Links {
		a.peers[l.A.Port], a.peers[l.B.Port] = l.B, l.A
	}
	a.views = newRoleViews(a.view)
	a.chooseScope()
	a.views.spreadOverSwitches()
	a.idle, a.routed = a.findIdlePorts(), a.findRoutedGateways()
	a.views.refresh()
	return a
}

func (a *audit) judgeDevice(d *fabric.Device) {
	if a.withoutRoCE[d] != "" && a.portsInScope(d) == 0 {
		return
	}
	whole, views := a.judging(subject{device: d.Name, kind: d.Kind}), a.views.ofDevice(d)
	type judgedPort struct {
		fabric.Endpoint
		about judged
		views []*view
	}
	ports := make([]judgedPort, 0, len(d.Ports))
	for _, p := range d.Ports {
		if end := (fabric.Endpoint{Device: d, Port: p}); a.inScope[p] {
			ports = append(ports, judgedPort{end, a.judging(subjectOf(end)), a.views.ofPort(end)})
		}
	}
	for i := range topics {
		deviceChecks, portChecks := topics[i].switches, topics[i].switchPorts
		if d.Kind == fabric.Host {
			deviceChecks, portChecks = topics[i].hosts, topics[i].hostPorts
		}
		for _, c := range deviceChecks {
			a.reportUnder(views, c.rule, &whole, func(v *view) outcome { return c.judge(device{d, v}) })
		}
		for at := 0; len(portChecks) > 0 && at < len(ports); at++ {
			p := &ports[at]
			for _, c := range portChecks {
				a.reportUnder(p.views, c.rule, &p.about, func(v *view) outcome { return c.judge(port{p.Endpoint, v}).withoutNames(p.Port) })
			}
		}
	}
}

// judged is a subject, with the profile whose severities and waivers hold for it.
type judged struct {
	subject
	profile *profiles.Profile
}

func (a *audit) judging(about subject) judged { return judged{about, a.profileOf(about)} }

func (a *audit) judgeLink(l fabric.Link) {
	if !a.inScope[l.A.Port] || !a.inScope[l.B.Port] {
		return
	}
	a.result.Coverage.Links++
	if l.A.Device.Kind != fabric.Host && l.B.Device.Kind == fabric.Host {
		l.A, l.B = l.B, l.A
	}
	about := a.judging(subjectOf(l.A))
	about.peerDevice, about.peerPort = l.B.Device.Name, l.B.Port.Name
	views := a.views.ofLink(l)
	for i := range topics {
		for _, c := range topics[i].links {
			a.reportUnder(views, c.rule, &about, func(v *view) outcome {
				o := c.judge(link{port{l.A, v}, port{l.B, v}, l.Source, v.profile}).withoutNames(l.A.Port, l.B.Port)
				o.required = o.required || slices.Contains(v.profile.Required.Switch, c.rule)
				return o
			})
		}
	}
}

// reportUnder judges a subject that may carry the traffic of several roles, and reports each different fault once.
func (a *audit) reportUnder(views []*view, id string, about *judged, judge func(*view) outcome) {
	if len(views) == 1 {
		o := judge(views[0])
		a.record(id, about, &o)
		return
	}
	outcomes := make([]outcome, 0, 2)
	for _, v := range views {
		o := judge(v)
		if o.status != "" && !slices.ContainsFunc(outcomes, func(seen outcome) bool { return seen.message == o.message }) {
			outcomes = append(outcomes, o)
		}
	}
	slices.SortStableFunc(outcomes, func(x, y outcome) int { return y.status.Compare(x.status) })
	for i, o := range outcomes {
		if i == 0 || o.fired() || o.status == Unknown {
			a.record(id, about, &o)
		}
	}
}

// report turns an outcome into a finding, under the profile's severities and waivers.
func (a *audit) report(id string, about subject, o outcome) {
	if o.status != "" {
		a.record(id, new(a.judging(about)), &o)
	}
}

func (a *audit) record(id string, about *judged, o *outcome) {
	if o.status == "" {
		return
	}
	if a.sawTraffic = a.sawTraffic || o.sawTraffic; o.notSeen != "" {
		a.notSeen(o.notSeen)
	}
	at, declared := position()[id]
	if !declared {
		panic("rules: a check is bound to the undeclared rule " + id)
	}
	rule := &catalogue()[at]
	if requires(about.profile, id, about.kind) {
		if o.required = true; about.kind != fabric.Switch {
			a.answered[deviceRule{about.device, id}] = true
		}
	}
	o.applySeverity(about.profile, rule)
	if (a.isOptional(o) || o.status == Pass || o.status == Skip) && !a.options.All {
		if a.options.Only.has(id, cmp.Or(o.owner, ownerOf(rule.Class, about.kind)), about.device, about.peerDevice) {
			a.result.Coverage.Statuses[o.status]++
		}
		return
	}
	finding := newFinding(*rule, about.subject, *o)
	a.waive(&finding, o.origins)
	a.result.Findings = append(a.result.Findings, finding)
}

func requires(profile *profiles.Profile, id string, kind fabric.Kind) bool {
	required := &profile.Required
	return slices.Contains(required.Path, id) ||
		(kind == fabric.Host && slices.Contains(required.Host, id)) ||
		(kind == fabric.Switch && slices.Contains(required.Switch, id))
}

func (o *outcome) applySeverity(profile *profiles.Profile, rule *Rule) {
	severity := profile.Severity[rule.ID]
	if severity == "" && profile.Revision > 0 && rule.Since > profile.Revision {
		severity, o.required = profiles.SeverityWarn, false
	}
	switch {
	case severity == profiles.SeverityOff:
		*o = skip("the profile turns this rule off")
	case severity == profiles.SeverityWarn && o.status == Fail:
		o.status = Warn
	case severity == profiles.SeverityFail && o.status == Warn:
		o.status = Fail
	}
}

func newFinding(rule Rule, about subject, o outcome) Finding {
	finding := Finding{
		Rule: rule.ID, Status: o.status, Class: rule.Class, Owner: cmp.Or(o.owner, ownerOf(rule.Class, about.kind)),
		Device: about.device, Port: about.port, PeerDevice: about.peerDevice, PeerPort: about.peerPort,
		Required: o.required && o.status == Unknown,
		Message:  o.message, Wanted: o.wanted, Found: o.found,
		Evidence: make([]string, 0, len(o.evidence)),
	}
	for _, source := range o.evidence {
		if text := source.String(); text != "" && !slices.Contains(finding.Evidence, text) {
			finding.Evidence = append(finding.Evidence, text)
		}
	}
	if len(o.evidence) > 0 && o.evidence[0].Form == fabric.CapturedFrame {
		finding.Frame = &o.evidence[0]
	}
	switch o.status {
	case Fail, Warn:
		finding.Effect, finding.Fix = cmp.Or(o.effect, rule.Why), cmp.Or(o.fix, rule.Fix)
		finding.Verify, finding.Undo = o.verify, o.undo
	case Unknown:
		needs := rule.Needs
		if about.kind == fabric.Switch && rule.Class != ClassConfig {
			needs = "two dated readings of these counters from the switch"
		}
		finding.Fix = cmp.Or(o.fix, "Supply: "+needs)
	}
	return finding
}

func ownerOf(class Class, kind fabric.Kind) Owner {
	switch {
	case class == ClassStorage:
		return OwnerStorage
	case kind == fabric.Host:
		return OwnerHost
	}
	return OwnerNetwork
}
