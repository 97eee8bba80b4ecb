package host

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/fabric"
)

// stated holds what each input says about one setting. Within an input the
// later statement wins; inputs that disagree make the setting unknown.
type stated[T comparable] struct {
	claims []claim[T]
	gap    *fabric.Gap // why an attempt to read it failed
}

type claim[T comparable] struct {
	input  string
	value  T
	source fabric.Source
}

func (s *stated[T]) set(h *host, value T, source fabric.Source) {
	*s.edit(h) = claim[T]{h.input, value, source}
}

// edit returns the current input's claim, adding an empty one if need be.
func (s *stated[T]) edit(h *host) *claim[T] {
	for i := range s.claims {
		if s.claims[i].input == h.input {
			return &s.claims[i]
		}
	}
	s.claims = append(s.claims, claim[T]{input: h.input})
	return &s.claims[len(s.claims)-1]
}

// miss records a failed reading. It does not undo a successful one.
func (s *stated[T]) miss(gap fabric.Gap) {
	if s.gap == nil || gap.Reason != fabric.Absent {
		s.gap = &gap
	}
}

func (s *stated[T]) seen() bool { return len(s.claims) > 0 }

// value returns the first input's value, or zero. It is for hints that no rule judges.
func (s *stated[T]) value() (value T) {
	if s.seen() {
		return s.claims[0].value
	}
	return value
}

// fact settles the setting. It returns absent if nothing tried to state it.
func (s *stated[T]) fact(h *host, what subject, absent *fabric.Gap) fabric.Fact[T] {
	switch {
	case !s.seen() && s.gap == nil:
		return fabric.Unknown[T](*absent)
	case !s.seen():
		gap := *s.gap
		if gap.Remedy == "" {
			gap.Remedy = absent.Remedy
		}
		return fabric.Unknown[T](gap)
	}
	first := s.claims[0]
	for _, other := range s.claims[1:] {
		if other.value != first.value {
			return fabric.Unknown[T](h.conflict(what, first.input, other.input))
		}
	}
	return fabric.Known(first.value, first.source)
}

// subject names a setting in a note: "the MTU" of "eth0".
type subject struct{ setting, owner string }

func (h *host) conflict(what subject, first, second string) fabric.Gap {
	first, second = min(first, second), max(first, second)
	detail := fmt.Sprintf("%s and %s disagree about %s of %s", first, second, what.setting, what.owner)
	h.note(fabric.NoteConflict, fabric.Source{File: second}, detail)
	return fabric.Gap{Reason: fabric.Unreliable, Detail: detail, Remedy: "supply only the current one of the two files"}
}
