package rules

import (
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// chooseScope decides which ports are judged. Hosts come first, because a
// switch's scope is the paths between their ports.
func (a *audit) chooseScope() {
	for _, d := range a.model.Devices {
		if d.Kind == fabric.Host {
			a.scopeDevice(d, hostScope(d))
		}
	}
	switchScope := a.switchScope()
	for _, d := range a.model.Devices {
		if d.Kind == fabric.Switch {
			a.scopeDevice(d, switchScope(d))
		}
	}
	a.result.Coverage.Ports = len(a.inScope)
}

// exclusion returns why a port is out of the default scope, or "".
type exclusion func(*fabric.Port) string

func (a *audit) scopeDevice(d *fabric.Device, byDefault exclusion) {
	scope := &a.profile.Scope
	// A list of host ports must not take every switch out of scope, so a
	// pattern binds a switch only if it matches one of its ports.
	listed := len(scope.Include) > 0 && (d.Kind == fabric.Host ||
		slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return matchesPort(scope.Include, d, p) }))
	for _, p := range d.Ports {
		reason := ""
		switch {
		case matchesPort(scope.Exclude, d, p):
			reason = "excluded by the profile"
		case listed && !matchesPort(scope.Include, d, p):
			reason = "not included by the profile"
		case listed && d.Kind == fabric.Host:
			reason = notRoCE(d, p)
		case !listed:
			reason = byDefault(p)
		}
		if reason == "" {
			a.inScope[p] = true
		} else {
			a.result.Coverage.OutOfScope = append(a.result.Coverage.OutOfScope, UnjudgedPort{d.Name, p.Name, reason})
		}
	}
}

func matchesPort(patterns []profiles.Pattern, d *fabric.Device, p *fabric.Port) bool {
	if len(patterns) == 0 {
		return false
	}
	names := append([]string{p.Name, p.Aggregate}, p.Aliases...)
	if p.RDMA != nil {
		names = append(names, p.RDMA.Device, p.RDMA.Name())
		for _, upper := range p.RDMA.Uppers {
			names = append(names, upper.Name)
		}
	}
	return slices.ContainsFunc(patterns, func(pattern profiles.Pattern) bool { return pattern.MatchPort(d.Name, names...) })
}

// notRoCE returns why a host's port cannot carry RoCE, or "" if it may. Where
// the input does not say which ports have RDMA, those with QoS settings may.
func notRoCE(d *fabric.Device, p *fabric.Port) string {
	if p.RDMA == nil {
		tied := slices.ContainsFunc(d.Ports, func(other *fabric.Port) bool { return other.RDMA != nil && other.Name != other.RDMA.Name() })
		none := d.RDMADevices.Known() && len(d.RDMADevices.Value()) == 0
		showsRoCE := p.QoS.PFC.Known() || p.QoS.Trust.Known() || p.QoS.DSCP != nil || len(p.Counters.Feeds) > 0
		if tied || none || !showsRoCE {
			return "no RDMA device is known to use it"
		}
		return ""
	}
	switch p.RDMA.Protocol.Value() {
	case fabric.InfiniBand:
		return "an InfiniBand port"
	case fabric.IWARP:
		return "an iWARP port"
	}
	return ""
}

func hostScope(d *fabric.Device) exclusion {
	anyAddressed := slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool {
		return p.RDMA != nil && notRoCE(d, p) == "" && p.RDMA.Addressed.Value()
	})
	return func(p *fabric.Port) string {
		if reason := notRoCE(d, p); reason != "" || p.RDMA == nil {
			return reason
		}
		if addressed, known := p.RDMA.Addressed.Get(); anyAddressed && known && !addressed {
			return "it has no address"
		}
		return ""
	}
}

// switchScope returns the default scope of each switch: the ports on paths
// between RoCE hosts or, where fewer than two hosts lead to it, its hosts' ports
// and its links to other switches; with no host, the ports with QoS configured.
func (a *audit) switchScope() func(*fabric.Device) exclusion {
	islands := a.graph.Islands()
	a.islands = islands
	hosts := map[int]map[*fabric.Device]bool{} // by island
	onPath := map[*fabric.Port]bool{}
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			if peer := a.peers[p]; d.Kind == fabric.Switch && a.inScope[peer.Port] {
				if hosts[islands[d]] == nil {
					hosts[islands[d]] = map[*fabric.Device]bool{}
				}
				onPath[p], hosts[islands[d]][peer.Device] = true, true
				a.edges = append(a.edges, d)
			}
		}
	}
	a.edges = slices.Compact(a.edges)
	maps.Copy(onPath, a.graph.PortsBetween(a.edges))
	if len(hosts) > 1 {
		a.notSeen("the links between the switches")
		maps.Copy(onPath, a.portsToSharedNeighbours())
	}
	return func(d *fabric.Device) exclusion {
		hostCount := len(hosts[islands[d]])
		return func(p *fabric.Port) string {
			peer, linked := a.peers[p]
			trunk := linked && peer.Device.Kind == fabric.Switch && (p.QoS.Configured || peer.Port.QoS.Configured)
			switch enabled, known := p.Enabled.Get(); {
			case onPath[p]:
				return ""
			case hostCount > 1 || (hostCount == 1 && !trunk):
				return "not on a path between RoCE hosts"
			case known && !enabled:
				return "shut down"
			case !trunk && !p.QoS.Configured:
				return "no QoS is configured"
			}
			return ""
		}
	}
}

// portsToSharedNeighbours returns the ports by which edge switches reach one
// device that was not supplied, such as their spine.
func (a *audit) portsToSharedNeighbours() map[*fabric.Port]bool {
	reaching := map[string][]fabric.Endpoint{}
	for _, d := range a.edges {
		for _, p := range d.Ports {
			for _, n := range p.Neighbours {
				if !n.Supplied && n.Device != "" && p.QoS.Configured {
					reaching[n.Device] = append(reaching[n.Device], fabric.Endpoint{Device: d, Port: p})
				}
			}
		}
	}
	ports := map[*fabric.Port]bool{}
	for _, ends := range reaching {
		if ends[0].Device != ends[len(ends)-1].Device {
			for _, end := range ends {
				ports[end.Port] = true
			}
		}
	}
	return ports
}
