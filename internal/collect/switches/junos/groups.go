package junos

import (
	"slices"
	"strings"
)

// groupPart is what one configuration group holds at some path.
type groupPart struct {
	group string
	node  *node
}

// expandGroups copies into the configuration what it inherits from its groups.
func (p *parser) expandGroups() {
	var parts []groupPart
	for _, group := range p.root.at("groups").all() {
		parts = append(parts, groupPart{group.word, group})
	}
	delete(p.root.children, "groups")
	p.inherit(p.root, parts, nil)
}

// inherit fills n from the groups in applied, of which the first is the strongest.
func (p *parser) inherit(n *node, parts []groupPart, applied []string) {
	if len(parts) == 0 || n.shape == nil || p.clock > maxWork {
		return
	}
	var own []string
	for _, group := range n.at(applyGroups).all() {
		own = append(own, group.word)
	}
	applied = slices.DeleteFunc(append(own, applied...), func(group string) bool { return n.at(exceptGroups, group) != nil })
	for _, group := range applied {
		for _, part := range parts {
			if p.clock++; part.group == group {
				p.fill(n, part.node)
			}
		}
	}
	for _, child := range n.all() {
		var below []groupPart
		for _, part := range parts {
			for _, candidate := range part.node.all() {
				if p.clock++; candidate.word == child.word ||
					(isWildcard(candidate.word) && matches(strings.Trim(candidate.word, "<>"), child.word)) {
					below = append(below, groupPart{part.group, candidate})
				}
			}
		}
		p.inherit(child, below, applied)
	}
}

func isWildcard(word string) bool { return strings.HasPrefix(word, "<") }

// fill adds the words that n lacks. A wildcard adds none: it only matches.
func (p *parser) fill(n, from *node) {
	if n.shape.value != nil && !n.shape.isList && len(n.children) > 0 {
		return
	}
	for _, child := range from.all() {
		if p.clock++; isWildcard(child.word) || n.at(child.word) != nil {
			continue
		}
		inherited := *child
		inherited.parent, inherited.children = n, nil
		if n.children == nil {
			n.children = map[string]*node{}
		}
		n.children[child.word] = &inherited
	}
}
