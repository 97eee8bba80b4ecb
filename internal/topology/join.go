// Package topology finds the links of a fabric, from what LLDP saw, cabling
// tables, the addresses of ports and their descriptions.
package topology

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Join sets the model's links from its ports' neighbours. What LLDP saw wins over
// what a table intends, that over a shared subnet, and that over descriptions.
func Join(model *fabric.Fabric) {
	ends := 0
	for _, d := range model.Devices {
		ends += len(d.Ports)
	}
	j := joiner{model, newDirectory(model), make(map[*fabric.Port]int, ends), map[fabric.Note]bool{}}
	for _, note := range model.Notes {
		j.noted[note] = true
	}
	model.Links = nil
	j.joinNeighbours(func(n *fabric.Neighbour) bool { return !n.Intended })
	j.joinNeighbours(func(n *fabric.Neighbour) bool { return n.Intended && !n.Described })
	j.joinSubnets()
	j.joinNeighbours(func(n *fabric.Neighbour) bool { return n.Described })
}

func (j *joiner) joinNeighbours(wanted func(*fabric.Neighbour) bool) {
	for _, d := range j.model.Devices {
		for _, p := range d.Ports {
			for i := range p.Neighbours {
				if wanted(&p.Neighbours[i]) {
					j.join(fabric.Endpoint{Device: d, Port: p}, &p.Neighbours[i])
				}
			}
		}
	}
}

type joiner struct {
	model  *fabric.Fabric
	dir    *directory
	linked map[*fabric.Port]int // the index in the model's links
	noted  map[fabric.Note]bool
}

func (j *joiner) join(near fabric.Endpoint, n *fabric.Neighbour) {
	far := j.dir.find(*n)
	// A host hears its own adapter's LLDP agent, and its other functions.
	if far.Device == near.Device && near.Device.Kind == fabric.Host {
		return
	}
	if n.Supplied = far.Device != nil; n.Described && n.Port == "" {
		return
	}
	if far.Port == nil && far.Device != nil {
		far.Port = unlistedPort(far.Device, n.Port)
	}
	if far.Port == nil {
		if far.Device != nil && far.Device.Kind == fabric.Switch {
			j.note(fabric.NoteNotUnderstood, n.Source, fmt.Sprintf("%s is cabled to port %q, which %s does not have", near, n.Port, far.Device.Name))
		}
		return
	}
	if own, _ := j.linkOf(near.Port); far.Port == near.Port || own.B == far {
		return
	}
	for _, end := range []fabric.Endpoint{near, far} {
		if other, taken := j.linkOf(end.Port); taken {
			j.note(fabric.NoteConflict, n.Source,
				fmt.Sprintf("%s is said to be cabled to %s, but %s goes to %s (%s)", near, far, end, other.B, other.Source))
			return
		}
		if !n.Intended {
			continue
		}
		if seen, ok := seenElsewhere(j.dir, end.Port); ok {
			j.note(fabric.NoteConflict, n.Source, fmt.Sprintf("%s is meant to be cabled to %s, but LLDP on %s sees %s",
				near, far, end, strings.TrimSpace(seen.Device+" "+seen.Port)))
			return
		}
	}
	j.link(near, far, n.Source)
}

func (j *joiner) link(near, far fabric.Endpoint, source fabric.Source) {
	j.linked[near.Port], j.linked[far.Port] = len(j.model.Links), len(j.model.Links)
	j.model.Links = append(j.model.Links, fabric.Link{A: near, B: far, Source: source})
}

// linkOf returns a port's link, with the port as A.
func (j *joiner) linkOf(p *fabric.Port) (link fabric.Link, linked bool) {
	at, linked := j.linked[p]
	if !linked {
		return link, false
	}
	if link = j.model.Links[at]; link.A.Port != p {
		link.A, link.B = link.B, link.A
	}
	return link, true
}

// unlistedPort returns a port of a switch whose input gives only the settings of
// all its ports, under a name such as "swp*". For any other device it returns nil.
func unlistedPort(d *fabric.Device, name string) *fabric.Port {
	if d.Kind != fabric.Switch || len(d.Ports) == 0 {
		return nil
	}
	if prefix, isPattern := strings.CutSuffix(d.Ports[0].Name, "*"); !isPattern || !strings.HasPrefix(name, prefix) {
		return nil
	}
	if d.Port(name) == nil {
		port := *d.Ports[0]
		port.Name = name
		d.Ports = append(d.Ports, &port)
	}
	return d.Port(name)
}

// seenElsewhere returns a named LLDP neighbour that is not among the inputs.
func seenElsewhere(dir *directory, p *fabric.Port) (fabric.Neighbour, bool) {
	for _, n := range p.Neighbours {
		if !n.Intended && n.Device != "" && dir.find(n).Device == nil {
			return n, true
		}
	}
	return fabric.Neighbour{}, false
}

func (j *joiner) note(kind fabric.NoteKind, at fabric.Source, text string) {
	note := fabric.Note{Kind: kind, File: at.File, Line: at.Line, Text: text}
	if !j.noted[note] {
		j.noted[note] = true
		j.model.Notes = append(j.model.Notes, note)
	}
}
