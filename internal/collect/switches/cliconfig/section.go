package cliconfig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Statement is a line that was understood. A nil Statement is one that is absent.
type Statement struct {
	Args   []string // what the command's pattern captured
	No     bool
	Source fabric.Source
}

// IsSet reports whether the statement is present, and not in its "no" form.
func (s *Statement) IsSet() bool { return s != nil && !s.No }

// Name returns an argument as it was written, or "".
func (s *Statement) Name(i int) string {
	if s == nil || i >= len(s.Args) {
		return ""
	}
	return s.Args[i]
}

// Word returns an argument in lower case, or "".
func (s *Statement) Word(i int) string { return strings.ToLower(s.Name(i)) }

// Number returns a numeric argument, or zero.
func (s *Statement) Number(i int) float64 {
	n, _ := strconv.ParseFloat(s.Name(i), 64)
	return n
}

// Int is Number for a whole number.
func (s *Statement) Int(i int) int { return int(s.Number(i)) }

// Codes returns a <priorities> or <dscps> argument.
func (s *Statement) Codes(i int) Codes { return ParseCodes(s.Name(i)) }

// Section is the top level of a configuration, or an object in it, as it
// stands after every line. A nil Section is an empty one.
type Section struct {
	Name   string
	Opener *Statement

	settings map[string][]*Statement
	children map[sectionID]*Section
	doubts   []Doubt
	order    int
	// isInterface tells a port or port-channel from a profile that it inherits.
	isInterface bool
}

type sectionID struct{ kind, name string }

// Get returns the last statement of a setting.
func (s *Section) Get(key string) *Statement {
	if all := s.All(key); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// All returns the statements of a command that adds, in order.
func (s *Section) All(key string) []*Statement {
	if s == nil {
		return nil
	}
	return s.settings[key]
}

// Child returns the section of that kind and name, or nil.
func (s *Section) Child(kind, name string) *Section {
	if s == nil {
		return nil
	}
	return s.children[sectionID{kind, name}]
}

// Children returns the sections of a kind, in the order of their creation.
func (s *Section) Children(kind string) []*Section {
	if s == nil {
		return nil
	}
	var found []*Section
	for id, child := range s.children {
		if id.kind == kind {
			found = append(found, child)
		}
	}
	slices.SortFunc(found, func(a, b *Section) int { return cmp.Compare(a.order, b.order) })
	return found
}

// Doubts returns those that the section's own lines cast.
func (s *Section) Doubts() []Doubt {
	if s == nil {
		return nil
	}
	return s.doubts
}

// Table replays the lines of a map whose argument codes lists code points, and
// returns the line that holds for each code point.
func (s *Section) Table(key string, codes int) (table [fabric.DSCPCount]*Statement) {
	for _, line := range s.All(key) {
		for code := range line.Codes(codes).All() {
			if table[code] = line; line.No {
				table[code] = nil
			}
		}
	}
	return table
}

func (s *Section) open(id sectionID, opener *Statement, order int) *Section {
	if s.children == nil {
		s.children = map[sectionID]*Section{}
	}
	if s.children[id] == nil {
		s.children[id] = &Section{Name: id.name, Opener: opener, order: order, isInterface: id.kind == KindPort || id.kind == KindChannel}
	}
	return s.children[id]
}

func (s *Section) store(m match, statement *Statement) {
	if s.settings == nil {
		s.settings = map[string][]*Statement{}
	}
	switch key := m.command.Key; {
	case m.command.Adds && len(m.args) > 0:
		s.settings[key] = append(s.settings[key], statement)
		return
	case m.isDefault, m.no && !m.command.Flag:
		delete(s.settings, key)
	default:
		s.settings[key] = []*Statement{statement}
	}
	s.doubts = slices.DeleteFunc(s.doubts, func(d Doubt) bool { return d.key == m.command.Key })
}

// doubt keeps only the first of the doubts that have one effect.
func (s *Section) doubt(d Doubt) {
	if !slices.ContainsFunc(s.doubts, func(held Doubt) bool { return held.Topics == d.Topics && held.key == d.key }) {
		s.doubts = append(s.doubts, d)
	}
}

// Layers are the sections that configure one thing, the strongest first.
type Layers []*Section

// Get returns the statement of the strongest layer that has the setting.
func (l Layers) Get(key string) *Statement {
	for _, section := range l {
		if statement := section.Get(key); statement != nil {
			return statement
		}
	}
	return nil
}

// Child returns each layer's section of that kind and name.
func (l Layers) Child(kind, name string) Layers {
	var children Layers
	for _, section := range l {
		if child := section.Child(kind, name); child != nil {
			children = append(children, child)
		}
	}
	return children
}

// Doubts returns those of every layer.
func (l Layers) Doubts() []Doubt {
	var doubts []Doubt
	for _, section := range l {
		doubts = append(doubts, section.Doubts()...)
	}
	return doubts
}

// Has reports whether any of the settings is present, and not in its "no" form.
func (l Layers) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return l.Get(key).IsSet() })
}
