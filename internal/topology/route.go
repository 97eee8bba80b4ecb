package topology

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/spelling"
	"github.com/rocevet/rocevet/internal/topology/routing"
)

// Between returns the part of a fabric that lies between two hosts, with its Route set.
func Between(model *fabric.Fabric, from, to string) (*fabric.Fabric, error) {
	start, err := hostLinks(model, from)
	if err != nil {
		return nil, err
	}
	end, err := hostLinks(model, to)
	if err != nil {
		return nil, err
	}
	if start[0].A.Device == end[0].A.Device {
		return nil, fmt.Errorf("%s and %s are the same host", from, to)
	}
	graph := routing.NewGraph(model)
	var route []fabric.RouteLink
	for _, first := range start {
		for _, last := range end {
			for _, hop := range hopsBetween(graph, first, last) {
				if !slices.ContainsFunc(route, func(seen fabric.RouteLink) bool { return seen.A == hop.A }) {
					route = append(route, hop)
				}
			}
		}
	}
	if len(route) == 0 {
		return nil, fmt.Errorf("no known links join %s to %s: supply the switches between them, with LLDP output or a cabling file", from, to)
	}
	slices.SortStableFunc(route, func(a, b fabric.RouteLink) int { return a.Number - b.Number })

	part := &fabric.Fabric{Route: route, Notes: model.Notes}
	for _, hop := range route {
		part.Links = append(part.Links, hop.Link)
		for _, d := range []*fabric.Device{hop.A.Device, hop.B.Device} {
			if !slices.Contains(part.Devices, d) {
				part.Devices = append(part.Devices, d)
			}
		}
	}
	return part, nil
}

// hopsBetween joins two links, each of which has its host as A.
func hopsBetween(graph *routing.Graph, first, last fabric.Link) []fabric.RouteLink {
	hops := []fabric.RouteLink{{Number: 1, Link: first}}
	if first.B == last.A {
		return hops
	}
	if first.B.Device.Kind != fabric.Switch || last.B.Device.Kind != fabric.Switch {
		return nil
	}
	middle, joined := graph.Route(first.B.Device, last.B.Device)
	if !joined {
		return nil
	}
	for _, hop := range middle {
		hops = append(hops, fabric.RouteLink{Number: hop.Number + 1, Link: hop.Link})
	}
	return append(hops, fabric.RouteLink{Number: hops[len(hops)-1].Number + 1, Link: fabric.Link{A: last.B, B: last.A, Source: last.Source}})
}

// hostLinks returns a host's links, with the host as A.
func hostLinks(model *fabric.Fabric, name string) ([]fabric.Link, error) {
	host := newDirectory(model).devices.Get(name)
	if host == nil || host.Kind != fabric.Host {
		var hosts []string
		for _, d := range model.Devices {
			if d.Kind == fabric.Host {
				hosts = append(hosts, d.Name)
			}
		}
		return nil, fmt.Errorf("there is no host %q in the inputs%s", name, spelling.Hint(name, hosts))
	}
	var links []fabric.Link
	for _, l := range model.Links {
		if l.B.Device == host {
			l.A, l.B = l.B, l.A
		}
		if l.A.Device == host {
			links = append(links, l)
		}
	}
	if len(links) == 0 {
		return nil, fmt.Errorf("nothing says which switch port %s is cabled to: supply its switch, with LLDP output or a cabling file", name)
	}
	return links, nil
}
