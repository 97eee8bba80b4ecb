package host

import (
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// stated holds what each input says about one setting, for fabric.Settle to
// decide. Within an input the later statement replaces the earlier.
type stated[T any] struct {
	first *statement[T]
	gap   *fabric.Gap // why an attempt to read it failed
}

// statement is a claim in a list. Nearly all lists have at most one, for which a slice would need more room.
type statement[T any] struct {
	fabric.Claim[T]
	next *statement[T]
}

func (s *stated[T]) set(h *host, value T, source fabric.Source) {
	at := s.find(h.input)
	if *at == nil {
		*at = &statement[T]{}
	}
	(*at).Claim = fabric.Claim[T]{Fact: fabric.Known(value, source), From: h.input}
}

// add appends a claim, even if its input has one already.
func (s *stated[T]) add(claim fabric.Claim[T]) { *s.find(nil) = &statement[T]{Claim: claim} }

// find returns the link to an input's statement, or else the one at the end of the list.
func (s *stated[T]) find(input *fabric.Collection) **statement[T] {
	at := &s.first
	for *at != nil && (*at).From != input {
		at = &(*at).next
	}
	return at
}

// own returns what the input that is being read has stated so far.
func (s *stated[T]) own(h *host) fabric.Fact[T] {
	if own := *s.find(h.input); own != nil {
		return own.Fact
	}
	return fabric.Fact[T]{}
}

// retract takes back what the input that is being read has stated.
func (s *stated[T]) retract(h *host) {
	if at := s.find(h.input); *at != nil {
		*at = (*at).next
	}
}

func (s *stated[T]) claims() (claims []fabric.Claim[T]) {
	for at := s.first; at != nil; at = at.next {
		claims = append(claims, at.Claim)
	}
	return claims
}

// miss records a failed reading. It does not undo a successful one.
func (s *stated[T]) miss(gap fabric.Gap) {
	if s.gap == nil || gap.Reason != fabric.Absent {
		s.gap = &gap
	}
}

func (s *stated[T]) absorb(other *stated[T]) {
	for _, claim := range other.claims() {
		s.add(claim)
	}
	if other.gap != nil {
		s.miss(*other.gap)
	}
}

func (s *stated[T]) seen() bool { return s.first != nil }

func (s *stated[T]) isSingle() bool { return s.first != nil && s.first.next == nil }

// current returns the claims that no later collection has replaced.
func (s *stated[T]) current() []fabric.Claim[T] {
	return current(s.claims(), func(c fabric.Claim[T]) *fabric.Collection { return c.From })
}

func current[T any](items []T, from func(T) *fabric.Collection) []T {
	if len(items) < 2 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(items, func(other T) bool { return from(other).Supersedes(from(item)) })
	})
}

// value returns the settled value, or zero. It is for hints that no rule judges.
func (s *stated[T]) value() (none T) {
	if !s.seen() {
		return none
	}
	if s.isSingle() {
		return s.first.Value()
	}
	fact, _ := fabric.Settle(fabric.Subject{}, s.claims()...)
	return fact.Value()
}

// fact settles the setting. It returns absent, which may be nil, if nothing tried to state it.
func (s *stated[T]) fact(h *host, what subject, absent *fabric.Gap) fabric.Fact[T] {
	switch {
	case s.isSingle():
		return s.first.Fact
	case s.seen():
		return settle(h, what, s.claims()...)
	case s.gap == nil && absent == nil:
		return fabric.Fact[T]{}
	case s.gap == nil:
		return fabric.Unknown[T](*absent)
	}
	gap := h.withoutNames(*s.gap)
	if gap.Remedy == "" && absent != nil {
		gap.Remedy = absent.Remedy
	}
	return fabric.Unknown[T](gap)
}

// subject names a setting in a note: "the MTU" of "eth0".
type subject struct{ setting, owner string }

func settle[T any](h *host, what subject, claims ...fabric.Claim[T]) fabric.Fact[T] {
	fact, note := fabric.Settle(fabric.Subject{Setting: what.setting, Owner: what.owner}, claims...)
	if note != nil {
		h.note(note.Kind, fabric.Source{File: note.File}, note.Text)
	}
	return fact
}

// statedByName holds settings of one kind, of which the input gives the names.
type statedByName[T any] map[string]*stated[T]

func (s *statedByName[T]) of(name string) *stated[T] {
	if *s == nil {
		*s = statedByName[T]{}
	}
	if (*s)[name] == nil {
		(*s)[shared(name)] = &stated[T]{}
	}
	return (*s)[name]
}

func (s *statedByName[T]) absorb(other statedByName[T]) {
	for name, setting := range other {
		s.of(name).absorb(setting)
	}
}

// sortedKeys is slices.Sorted of the keys, without the garbage of a list that grows.
func sortedKeys[V any](byName map[string]V) []string {
	if len(byName) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]string, 0, len(byName)), maps.Keys(byName))
	slices.Sort(keys)
	return keys
}

// facts settles each setting. A note calls it by what, followed by its name.
func (s statedByName[T]) facts(h *host, what string) map[string]fabric.Fact[T] {
	if len(s) == 0 {
		return nil
	}
	facts := make(map[string]fabric.Fact[T], len(s))
	for _, name := range sortedKeys(s) {
		facts[name] = s[name].fact(h, subject{what + name, h.name}, nil)
	}
	return facts
}
