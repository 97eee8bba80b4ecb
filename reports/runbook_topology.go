package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/internal/render/runbook"
)

// tierWidth is the most boxes in a row. More hosts are folded by rack, which is
// the hosts of one switch; more switches, into the worst few and the rest.
const tierWidth = 12

// topologyView places each linked device in a box of the picture.
type topologyView struct {
	scopeView
	peers map[*fabric.Device][]*fabric.Device
	boxes map[*fabric.Device]*runbook.Node
}

func (r Report) topologySection(view scopeView) runbook.Section {
	if len(r.Model.Links) == 0 {
		return runbook.Section{}
	}
	t := topologyView{view, map[*fabric.Device][]*fabric.Device{}, map[*fabric.Device]*runbook.Node{}}
	for _, l := range r.Model.Links {
		t.peers[l.A.Device], t.peers[l.B.Device] = append(t.peers[l.A.Device], l.B.Device), append(t.peers[l.B.Device], l.A.Device)
	}
	var graph runbook.Graph
	var hosts, switches []*fabric.Device
	for _, d := range r.Model.Devices {
		if len(t.peers[d]) > 0 && d.Kind == fabric.Host {
			hosts = append(hosts, d)
		} else if len(t.peers[d]) > 0 {
			switches = append(switches, d)
		}
	}
	for _, tier := range t.tiers(switches) {
		graph.Tiers = append(graph.Tiers, t.foldSwitches(tier))
	}
	if len(hosts) > 0 {
		graph.Tiers = slices.Insert(graph.Tiers, 0, t.foldHosts(hosts, slices.Concat(graph.Tiers...)))
	}
	edges, faulty := t.edges(r.Model.Links)
	graph.Edges = edges
	caption := fmt.Sprintf("%s, %d with a fault at either end", prose.Count(len(r.Model.Links), "link"), len(faulty.Rows))
	if unlinked := len(r.Model.Devices) - len(hosts) - len(switches); unlinked > 0 {
		caption += "; " + prose.Plural(unlinked, "device has", "devices have") + " no known link"
	}
	blocks := []runbook.Block{{Figure: graph.Figure(caption)}}
	if total := len(faulty.Rows); total > 0 {
		faulty.Rows = faulty.Rows[:min(total, shownGroups)]
		blocks = append(append(blocks, runbook.Block{Table: faulty}), leftOut(total-shownGroups, "such links")...)
	}
	return runbook.Section{Title: "Topology", Blocks: blocks}
}

// tiers orders switches by their distance from the hosts or, without hosts,
// from the switches that are named or described as leaves.
func (t topologyView) tiers(switches []*fabric.Device) [][]*fabric.Device {
	isHost := func(d *fabric.Device) bool { return d.Kind == fabric.Host }
	isLeaf := func(d *fabric.Device) bool {
		name := strings.ToLower(d.Name)
		return slices.ContainsFunc(t.peers[d], isHost) || strings.HasSuffix(d.Role.Value(), "ToRRouter") || strings.Contains(name, "leaf")
	}
	var tiers [][]*fabric.Device
	placed := map[*fabric.Device]bool{}
	for belongs := isLeaf; len(placed) < len(switches); {
		tier := slices.DeleteFunc(slices.Clone(switches), func(d *fabric.Device) bool { return placed[d] || !belongs(d) })
		if len(tier) == 0 {
			tier = slices.DeleteFunc(slices.Clone(switches), func(d *fabric.Device) bool { return placed[d] })
		}
		for _, d := range tier {
			placed[d] = true
		}
		tiers = append(tiers, tier)
		belongs = func(d *fabric.Device) bool {
			return slices.ContainsFunc(t.peers[d], func(peer *fabric.Device) bool { return placed[peer] })
		}
	}
	return tiers
}

// box gives the devices one node, in the tone of the worst.
func (t topologyView) box(devices []*fabric.Device, nouns string) *runbook.Node {
	node := &runbook.Node{Name: devices[0].Name, Tone: runbook.Good}
	faulty := 0
	for _, d := range devices {
		tone := t.tone(portName{device: d.Name})
		if t.boxes[d], node.Tone = node, node.Tone.Worse(tone); tone != "" {
			faulty++
		}
	}
	switch {
	case len(devices) > 1 && faulty > 0:
		node.Name, node.Detail = fmt.Sprint(len(devices), " ", nouns), fmt.Sprint(faulty, " to check")
	case len(devices) > 1:
		node.Name, node.Detail = fmt.Sprint(len(devices), " ", nouns), "ready"
	default:
		node.Detail = map[runbook.Tone]string{runbook.Good: "ready", runbook.Unsure: "not known", runbook.Caution: "warns",
			runbook.Bad: "fails"}[node.Tone]
	}
	return node
}

func (t topologyView) foldSwitches(tier []*fabric.Device) []*runbook.Node {
	var rest []*fabric.Device
	if len(tier) > tierWidth {
		gravity := map[*fabric.Device]int{}
		for _, d := range tier {
			tone := t.tone(portName{device: d.Name})
			for _, peer := range t.peers[d] {
				if peer.Kind == fabric.Host {
					tone = tone.Worse(t.tone(portName{device: peer.Name}))
				}
			}
			gravity[d] = tone.Rank()
		}
		slices.SortStableFunc(tier, func(a, b *fabric.Device) int { return gravity[b] - gravity[a] })
		tier, rest = tier[:tierWidth-1], tier[tierWidth-1:]
	}
	nodes := convert(tier, func(d *fabric.Device) *runbook.Node { return t.box([]*fabric.Device{d}, "") })
	if len(rest) > 0 {
		nodes = append(nodes, t.box(rest, "switches"))
	}
	return nodes
}

// foldHosts puts the hosts in the order of their switches' boxes.
func (t topologyView) foldHosts(hosts []*fabric.Device, switchBoxes []*runbook.Node) []*runbook.Node {
	racks := make([][]*fabric.Device, len(switchBoxes)+1) // the first is for hosts that are cabled to hosts
	for _, host := range hosts {
		at := slices.Index(switchBoxes, t.boxes[t.peers[host][0]]) + 1
		racks[at] = append(racks[at], host)
	}
	var nodes []*runbook.Node
	for _, rack := range racks {
		size := 1
		if len(hosts) > tierWidth {
			size = max(1, len(rack))
		}
		for folded := range slices.Chunk(rack, size) {
			nodes = append(nodes, t.box(folded, "hosts"))
		}
	}
	return nodes
}

// edges joins the links between two boxes, and lists the faulty ones, worst first.
func (t topologyView) edges(links []fabric.Link) ([]*runbook.Edge, *runbook.Table) {
	var edges []*runbook.Edge
	between := map[[2]*runbook.Node]*runbook.Edge{}
	faulty := &runbook.Table{Headings: []string{"Link", "Rules"}}
	for _, l := range links {
		a, b, name := t.boxes[l.A.Device], t.boxes[l.B.Device], l.A.String()+" ↔ "+l.B.String()
		tone := t.tone(nameOf(l.A)).Worse(t.tone(nameOf(l.B)))
		if tone != "" {
			var ids []string
			for _, f := range slices.Concat(t.faults[nameOf(l.A)], t.faults[nameOf(l.B)]) {
				ids = append(ids, f.Rule)
			}
			slices.Sort(ids)
			faulty.Rows = append(faulty.Rows, []runbook.Cell{{Text: name}, {Text: strings.Join(slices.Compact(ids), ", "), Tone: tone}})
		}
		edge := cmp.Or(between[[2]*runbook.Node{a, b}], between[[2]*runbook.Node{b, a}])
		if edge == nil && a != b {
			edge = &runbook.Edge{A: a, B: b, Tooltip: name}
			edges, between[[2]*runbook.Node{a, b}] = append(edges, edge), edge
		}
		if edge != nil && tone.Rank() > edge.Tone.Rank() {
			edge.Tone, edge.Tooltip = tone, name
		}
	}
	slices.SortStableFunc(faulty.Rows, func(a, b []runbook.Cell) int { return b[1].Tone.Rank() - a[1].Tone.Rank() })
	return edges, faulty
}
