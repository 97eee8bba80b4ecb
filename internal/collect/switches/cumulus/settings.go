package cumulus

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// node is one level of a switch's settings. A nil node is one that is not set.
type node struct {
	children map[string]*node
	value    string
	at       fabric.Source
	// doubt has a gap when a line about the node was not understood. It holds
	// for all that is below.
	doubt fabric.Fact[struct{}]
}

func (n *node) apply(e edit, path [][]string) {
	for _, key := range path[0] {
		child := n.children[key]
		switch {
		case e.action == actionUnset && len(path) == 1:
			delete(n.children, key)
			continue
		case e.action == actionUnset && child == nil, e.action == actionSetIfAbsent && len(path) == 1 && child != nil:
			continue
		case child == nil:
			if n.children == nil {
				n.children = map[string]*node{}
			}
			child = &node{at: e.at}
			n.children[key] = child
		}
		switch {
		case len(path) > 1:
			child.apply(e, path[1:])
		case e.action == actionDoubt:
			detail := fmt.Sprintf("%s:%d is not understood", e.at.File, e.at.Line)
			child.doubt = fabric.Unknown[struct{}](fabric.Gap{Reason: fabric.NotUnderstood, Detail: detail})
		case e.value != "":
			*child = node{value: e.value, at: e.at}
		}
	}
}

func (n *node) inDoubt() bool { return n != nil && !switches.IsUnstated(n.doubt) }

// find returns the node at a path, or the first one on the way that is in doubt.
func (n *node) find(path ...string) *node {
	if n == nil || n.inDoubt() || len(path) == 0 {
		return n
	}
	if unlisted := n.children[anyInterface].find(path[1:]...); unlisted.inDoubt() {
		return unlisted
	}
	return n.children[path[0]].find(path[1:]...)
}

// keys lists a collection in natural order.
func (n *node) keys() []string {
	if n == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(n.children), fabric.CompareNames)
}

// read returns a node's value. It is unstated if the node is not set.
func read[T any](n *node, parse parser[T]) fabric.Fact[T] {
	if n == nil {
		return fabric.Fact[T]{}
	}
	if parsed, ok := parse(n.value); ok && !n.inDoubt() {
		return fabric.Known(parsed, n.at)
	}
	return switches.Lacking[T](n.doubt)
}

// readPriorities returns the members of a set of priorities.
func readPriorities(n *node) fabric.Fact[fabric.PrioritySet] {
	if n.inDoubt() {
		return switches.Lacking[fabric.PrioritySet](n.doubt)
	}
	var set fabric.Fact[fabric.PrioritySet]
	for _, key := range n.keys() {
		p, _ := fabric.ParsePriority(key)
		set = fabric.Known(set.Value()|fabric.Priorities(p), n.children[key].at)
	}
	return set
}

// implied returns a value that follows from the setting or default behind because.
func implied[T, U any](because fabric.Fact[U], value T) fabric.Fact[T] {
	if !because.Known() {
		return switches.Lacking[T](because)
	}
	return fabric.Known(value, because.Source().As(fabric.Defaulted))
}

// readOr returns a node's value or, if it is not set, the one that because implies.
func readOr[T, U any](n *node, parse parser[T], because fabric.Fact[U], value T) fabric.Fact[T] {
	return switches.OrDefault(read(n, parse), implied(because, value))
}
