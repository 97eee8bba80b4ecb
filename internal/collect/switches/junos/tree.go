package junos

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// node is one word of the configuration, with the words that follow it. A nil node is absent.
type node struct {
	word     string
	parent   *node
	children map[string]*node
	shape    *shape // nil for a value, or an unknown word
	inactive bool
	doubt    *cli.Doubt

	file string
	line int
	// created orders siblings. Written tells which of two statements came later.
	created, written int
}

// at returns the active node at a path below n.
func (n *node) at(path ...string) *node {
	for _, word := range path {
		if n == nil {
			break
		}
		if n = n.children[word]; n != nil && n.inactive {
			return nil
		}
	}
	return n
}

// all returns the active children in order.
func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	children := slices.SortedFunc(maps.Values(n.children), func(a, b *node) int {
		return cmp.Or(a.created-b.created, cmp.Compare(a.word, b.word))
	})
	return slices.DeleteFunc(children, func(child *node) bool {
		return child.inactive || child.word == applyGroups || child.word == exceptGroups
	})
}

// size counts the words below n.
func (n *node) size() int {
	size := 0
	if n != nil {
		for _, child := range n.children {
			size += 1 + child.size()
		}
	}
	return size
}

// value returns the value of the setting at a path.
func (n *node) value(path ...string) *node {
	if values := n.at(path...).all(); len(values) > 0 {
		return values[0]
	}
	return nil
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.word
}

func (n *node) number() float64 {
	number, _ := strconv.ParseFloat(n.text(), 64)
	return number
}

func (n *node) path() []string {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.word)
}

func (n *node) source() fabric.Source {
	path := n.path()
	return fabric.Source{File: n.file, Line: n.line, What: strings.Join(path, " "), Form: formOf(path)}
}

// formOf tells a plan which statement a path is.
func formOf(path []string) fabric.Form {
	starts := func(words ...string) bool { return len(path) > len(words) && slices.Equal(path[:len(words)], words) }
	// endsWith takes "" for any word.
	endsWith := func(words ...string) bool {
		tail := path[max(0, len(path)-len(words)):]
		return slices.EqualFunc(tail, words, func(word, wanted string) bool { return wanted == "" || word == wanted })
	}
	isProfile := starts("class-of-service", "congestion-notification-profile") && len(path) > 4
	switch {
	case starts("firewall"):
		return fabric.PolicyAction
	case starts("interfaces") && endsWith("interfaces", "", "mtu", ""):
		return fabric.PortMTU
	case starts("interfaces") && endsWith("family", "inet", "mtu", ""):
		return fabric.ProtocolMTU
	case starts("interfaces") && endsWith("flow-control"):
		return fabric.LinkPause
	case starts("class-of-service", "interfaces") && endsWith("classifiers", markingDSCP, ""):
		return fabric.DSCPMapUse
	case starts("class-of-service", "interfaces") && endsWith("classifiers", markingPCP, ""):
		return fabric.PCPMapUse
	case isProfile && endsWith("mru", ""):
		return fabric.ClassMTU
	case isProfile && path[3] == "input" && path[4] == markingDSCP:
		return fabric.PFCByDSCP
	case isProfile && path[3] == "input" && path[4] == markingPCP:
		return fabric.PFCByPCP
	}
	return fabric.OtherForm
}

// fraction reads a percentage.
func (n *node) fraction() fabric.Fact[fabric.Fraction] {
	if n == nil {
		return fabric.Fact[fabric.Fraction]{}
	}
	return fabric.Known(fabric.Fraction(n.number()/100), n.source())
}

// doubts returns those of the statements at most depth words below n.
func (n *node) doubts(depth int) []cli.Doubt {
	if n == nil || depth < 0 {
		return nil
	}
	var doubts []cli.Doubt
	if n.doubt != nil {
		doubts = append(doubts, *n.doubt)
	}
	for _, child := range n.all() {
		doubts = append(doubts, child.doubts(depth-1)...)
	}
	return doubts
}

// layers are the stanzas that configure one thing, the strongest first.
type layers []*node

func (l layers) at(path ...string) *node {
	for _, n := range l {
		if found := n.at(path...); found != nil {
			return found
		}
	}
	return nil
}

func (l layers) value(path ...string) *node {
	for _, n := range l {
		if found := n.value(path...); found != nil {
			return found
		}
	}
	return nil
}

// all returns each layer's children at a path.
func (l layers) all(path ...string) layers {
	var children layers
	for _, n := range l {
		children = append(children, n.at(path...).all()...)
	}
	return children
}

// matches compares a name with a pattern in which * may stand for slashes too.
func matches(pattern, name string) bool {
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "/", "|"), "[!", "[^")
	ok, _ := path.Match(pattern, strings.ReplaceAll(name, "/", "|"))
	return ok
}
