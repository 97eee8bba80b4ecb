package runbook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/render/quote"
)

// Graph is boxes in tiers, with lines between them.
type Graph struct {
	Tiers [][]*Node // the lowest first
	Edges []*Edge
}

// Node is a device, or several that are folded together.
type Node struct {
	Name, Detail string
	Tone         Tone
}

// Edge is the links between two nodes, in the tone of the worst.
type Edge struct {
	A, B    *Node
	Tone    Tone
	Tooltip string
}

// Figure draws the graph.
func (g Graph) Figure(caption string) *Figure {
	const slot, tall, pitch, margin, mostLetters = 86, 38, 104, 18, 13
	widest := 1
	for _, tier := range g.Tiers {
		widest = max(widest, len(tier))
	}
	f := &Figure{Caption: caption, Height: float64(len(g.Tiers)-1)*pitch + tall + margin + 4, MinWidth: float64(widest) * slot,
		AsText: Block{Code: g.asText()}}
	type point struct{ x, y float64 }
	centres := map[*Node]point{}
	for level, tier := range g.Tiers {
		for i, node := range tier {
			centres[node] = point{(float64(i) + 0.5) / float64(len(tier)), float64(len(g.Tiers)-1-level)*pitch + margin + tall/2}
		}
	}
	for _, edge := range slices.SortedStableFunc(slices.Values(g.Edges), func(a, b *Edge) int { return cmp.Compare(a.Tone.Rank(), b.Tone.Rank()) }) {
		a, b := centres[edge.A], centres[edge.B]
		class := map[Tone]string{Bad: "bad thick", Caution: "caution thick dashed", Unsure: "unsure dashed"}[edge.Tone]
		switch {
		case a.y == b.y: // within a tier, the line goes over the boxes between
			rail := a.y - tall/2 - 8 - 4*float64(len(f.Shapes)%3)
			a.x, b.x = min(a.x, b.x)+0.01, max(a.x, b.x)-0.01
			f.line(cmp.Or(class, "plain"), a.x, a.y, a.x, rail, edge.Tooltip)
			f.line(cmp.Or(class, "plain"), b.x, b.y, b.x, rail, edge.Tooltip)
			a.y, b.y = rail, rail
		case a.y < b.y:
			a.y, b.y = a.y+tall/2, b.y-tall/2
		default:
			a.y, b.y = a.y-tall/2, b.y+tall/2
		}
		f.line(cmp.Or(class, "plain"), a.x, a.y, b.x, b.y, edge.Tooltip)
	}
	width := 0.92 / float64(max(widest, 3))
	for _, node := range slices.Concat(g.Tiers...) {
		at, name := centres[node], []rune(node.Name)
		if len(name) > mostLetters {
			name = append([]rune("…"), name[len(name)-mostLetters+1:]...)
		}
		f.box("node "+node.Tone.class(), at.x-width/2, at.y-tall/2, width, tall, node.Name)
		f.label("middle", at.x, at.y-2, "%s", string(name))
		f.label("small middle", at.x, at.y+12, "%s", node.Detail)
	}
	f.Legend = []key{{"bad", "fails"}, {"caution", "warns"}, {"unsure", "not known"}, {"good", "ready"}}
	return f
}

// asText lists the tiers from the top.
func (g Graph) asText() string {
	var text strings.Builder
	for _, tier := range slices.Backward(g.Tiers) {
		var boxes []string
		for _, node := range tier {
			boxes = append(boxes, "["+quote.Terminal(node.Name)+": "+node.Detail+"]")
		}
		text.WriteString(strings.Join(boxes, " ") + "\n")
	}
	return text.String()
}
