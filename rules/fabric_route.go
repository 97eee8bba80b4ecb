package rules

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/hostrange"
	"github.com/rocevet/rocevet/internal/topology/routing"
)

const ruleRoute = "fabric/route"

func init() {
	register(topic{
		rules: []Rule{{
			ID: ruleRoute, Class: ClassConfig, Since: 2,
			Summary:    "A switch has no route to a RoCE address, or the routes to it form a loop.",
			Needs:      "the switches' routing tables, and LLDP output or a cabling file that joins them",
			Why:        "The packets never arrive, so connections to that address time out.",
			FirstCheck: "Look the address up in that switch's table. Tables that were saved at different times can show a fault that is over.",
			Fix:        "Repair the routing session or the policy that should bring the route.",
		}},
		across: []func(*audit){followRoutes},
	})
}

// followRoutes judges the routing tables, and then the rings that they allow.
func followRoutes(a *audit) {
	var survey *routing.Survey
	hosts := a.attachments()
	if a.graph.HasTables() && a.graph.Links() > 0 {
		if len(a.edges) > 1 {
			survey = a.graph.Survey(hosts)
		} else {
			edges, _ := a.edgeSwitches()
			survey = a.graph.Survey(a.graph.Subnets(edges))
		}
	}
	switch way := a.model.Way; {
	case way != nil:
		a.reportRoutes(way.Faults, way.Followed, way.Assumed, func(fabric.RouteFault) Status { return Fail })
	case survey != nil:
		// Without hosts, a subnet that others have no route to may be a switch's own affair.
		a.reportRoutes(slices.DeleteFunc(survey.Faults, func(f fabric.RouteFault) bool {
			return len(a.edges) <= 1 && f.Kind != fabric.Looped
		}), survey.Followed(), survey.Assumed(), a.missingRoute(hosts))
	}
	underEachConvention(func(a *audit) { bufferRing(a, survey) })(a)
}

// attachments returns where the RoCE hosts' addresses are cabled to switches.
func (a *audit) attachments() (hosts []routing.Attachment) {
	if !a.graph.HasTables() {
		return nil
	}
	for _, d := range a.edges {
		for _, p := range d.Ports {
			peer := a.peers[p]
			if !a.inScope[peer.Port] || peer.Device.Kind != fabric.Host {
				continue
			}
			addresses := a.graph.Preferred(peer.Port.RoutableAddresses())
			if addresses == nil {
				addresses = []netip.Addr{{}}
			}
			for _, address := range addresses {
				hosts = append(hosts, routing.Attachment{Endpoint: fabric.Endpoint{Device: d, Port: p}, Address: address})
			}
		}
	}
	return hosts
}

// missingRoute returns the status of a missing route in a whole audit. Two rails may be kept apart on purpose, and so may one of a
// port's several addresses. So it is a failure only at a switch that has a host on the same rail, for a port's only address.
func (a *audit) missingRoute(hosts []routing.Attachment) func(fabric.RouteFault) Status {
	type switchRail struct {
		at   *fabric.Device
		rail string
	}
	served, railOf, addresses := map[switchRail]bool{}, map[netip.Addr]*fabric.Port{}, map[*fabric.Port]int{}
	for _, host := range hosts {
		rail := a.peers[host.Port].Port
		served[switchRail{host.Device, rail.Name}], railOf[host.Address] = true, rail
		addresses[rail]++
	}
	return func(fault fabric.RouteFault) Status {
		if rail := railOf[fault.To]; addresses[rail] == 1 && served[switchRail{fault.At.Device, rail.Name}] {
			return Fail
		}
		return Warn
	}
}

func foldNames(devices []*fabric.Device) string {
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.Name
	}
	return hostrange.Fold(names)
}

// reportRoutes gives one finding for each switch and kind of fault. Missing gives the status of a missing route.
func (a *audit) reportRoutes(faults []fabric.RouteFault, followed, assumed []*fabric.Device, missing func(fabric.RouteFault) Status) {
	if len(followed) == 0 && len(faults) == 0 {
		return
	}
	if len(assumed) > 0 {
		a.notSeen("the routes of " + foldNames(assumed))
	}
	type cause struct {
		about   subject
		status  Status
		message string
	}
	var causes []cause
	outcomes, targets := map[cause]outcome{}, map[cause][]string{}
	for _, fault := range faults {
		o, about := a.routeOutcome(fault, missing(fault)), subject{device: fault.At.Device.Name, kind: fabric.Switch}
		if a.model.Way != nil && fault.At.Port != nil {
			about.port = fault.At.Port.Name
		}
		key := cause{about, o.status, o.message}
		if targets[key] == nil {
			causes, outcomes[key] = append(causes, key), o
		}
		if !slices.Contains(targets[key], fault.To.String()) {
			targets[key] = append(targets[key], fault.To.String())
		}
	}
	for _, key := range causes {
		a.report(ruleRoute, key.about, outcomes[key].want("a route to %s", strings.Join(targets[key], ", ")))
	}
	if len(causes) == 0 {
		o := pass("the routing tables bring RoCE to its hosts").got("the tables of %s were followed", foldNames(followed))
		a.report(ruleRoute, subject{device: "fabric"}, o)
	}
}

func (a *audit) routeOutcome(fault fabric.RouteFault, missing Status) outcome {
	o := outcome{status: missing}
	switch fault.Kind {
	case fabric.LeavesCabling:
		o = unknown("where a route leads", fabric.Gap{
			Detail: "the other end of its interface is not known", Remedy: "supply that switch, with LLDP output or a cabling file",
		}).got("via %s", fault.Via)
		o.required = fault.Sure && a.model.Way != nil
		return o.from(fault.Source)
	case fabric.NoRoute:
		o.message, o.found = "the switch has no route to a RoCE address", "none in VRF "+cmp.Or(fault.VRF, "default")
	case fabric.Discarded:
		o.message, o.found = "the switch's route to a RoCE address discards its packets", "a discard route"
	case fabric.Looped:
		o = fail("the routes to a RoCE address form a loop").got("%s", describeRing(fault.Loop)).
			causing("The packets circle until their TTL ends, and in a lossless class they can deadlock the links of the loop.")
		if len(a.edges) <= 1 && a.model.Way == nil {
			o.status, o.message = Warn, "the routes to a subnet form a loop"
		}
	}
	if fault.Back {
		o.message = "on the way back, " + o.message
	}
	if !fault.Sure {
		o.status, o.message = Warn, o.message+", if the packets are sent there"
	}
	return o.from(fault.Source)
}

// isOffTheWay reports whether only the way between two ends is judged, and a port is not on it.
func (a *audit) isOffTheWay(d *fabric.Device, p *fabric.Port) bool {
	way := a.model.Way
	return way != nil && (way.OtherRails[p] || (d.Kind == fabric.Switch && a.peers[p].Port == nil))
}
