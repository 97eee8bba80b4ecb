package rules

import (
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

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
