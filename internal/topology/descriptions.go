package topology

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Descriptions holds the description of each port of a switch, by the port's name.
// They stay out of the model, because a description can hold anything.
type Descriptions map[string]string

// maxDescription is how much of a description is searched for names.
const maxDescription = 256

// describedPort finds names such as Ethernet1/1, Eth 1/1, swp1s0 and et-0/0/0:1.
var describedPort = regexp.MustCompile(`(?i)(?:^|[^a-z0-9])((?:e(?:t|th|thernet) ?|swp|[gx]e-|et-)\d+(?:[/:s]\d+)*)`)

// mention is the switch that a port's description names, with its port if that is named too.
type mention struct {
	near *fabric.Port
	far  fabric.Endpoint
}

// ReadDescriptions sets what each port faces, and gives a neighbour to the ports of
// two switches that name each other. One end's word alone may be years out of date.
func ReadDescriptions(described map[*fabric.Device]Descriptions) {
	byName := map[string][]*fabric.Device{}
	for d := range described {
		key := Key(d.Name)
		byName[key] = append(byName[key], d)
	}
	mentions := map[[2]*fabric.Device][]mention{}
	for d, descriptions := range described {
		for _, p := range d.Ports {
			text := descriptions[p.Name]
			text = text[:min(len(text), maxDescription)]
			p.Use.Faces = FacingOf(text)
			if far := mentioned(text, d, byName); far.Device != nil {
				pair := [2]*fabric.Device{d, far.Device}
				mentions[pair] = append(mentions[pair], mention{p, far})
			}
		}
	}
	for pair, own := range mentions {
		back := mentions[[2]*fabric.Device{pair[1], pair[0]}]
		for _, m := range own {
			agreeing := slices.DeleteFunc(slices.Clone(back), func(other mention) bool { return !m.allows(other) || !other.allows(m) })
			if len(agreeing) == 0 {
				continue
			}
			n := fabric.Neighbour{Device: pair[1].Name, Intended: true, Described: true}
			n.Source = fabric.Source{What: "the descriptions of both ports"}
			if len(agreeing) == 1 && (len(own) == 1 || m.far.Port != nil || agreeing[0].far.Port != nil) {
				n.Port = agreeing[0].near.Name
			}
			m.near.Neighbours = append(m.near.Neighbours, n)
		}
	}
}

func (m mention) allows(other mention) bool { return m.far.Port == nil || m.far.Port == other.near }

// mentioned returns the one other switch that a description names.
func mentioned(text string, own *fabric.Device, byName map[string][]*fabric.Device) (far fabric.Endpoint) {
	lower := strings.ToLower(text)
	isEdge := func(at int) bool { return at < 0 || at >= len(lower) || !isLetterOrDigit(lower[at]) }
	for start := 0; start < len(lower); start++ {
		if !isEdge(start-1) || isEdge(start) {
			continue
		}
		for end := len(lower); end > start; end-- { // the longest name first: leaf1-b is not leaf1
			if !isEdge(end) {
				continue
			}
			named := byName[lower[start:end]]
			if len(named) == 0 {
				continue
			}
			if len(named) > 1 || (named[0] != own && far.Device != nil && far.Device != named[0]) {
				return fabric.Endpoint{}
			}
			if named[0] != own {
				far.Device = named[0]
				if port := describedPort.FindStringSubmatch(lower[end:]); port != nil {
					far.Port = findPort(far.Device, port[1], false)
				}
			}
			start = end
			break
		}
	}
	return far
}

func isLetterOrDigit(c byte) bool { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') }
