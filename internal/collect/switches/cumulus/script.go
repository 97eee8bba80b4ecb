package cumulus

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// maxSettings bounds what the lists and ranges of one file expand to.
const maxSettings = 1_000_000

var errTooManySettings = fmt.Errorf("NVUE configuration whose ranges make more than %d settings: %w", maxSettings, input.ErrLimit)

// script is the changes that one block makes to one switch, in order.
type script struct {
	edits    []edit
	size     int
	hostname string
	// whole is true for a full configuration, as opposed to a plan or an excerpt.
	whole bool
	// standsAlone is true when it brings ports into use, so that it can be taken
	// for the configuration if there is no other.
	standsAlone bool
}

// add appends statements. Those that were typed, or went through a filter, are partial.
func (s *script) add(statements []statement, partial bool) error {
	var setsPorts, setsOthers, setsName bool
	for _, st := range statements {
		if !st.unset && !st.isTuning() {
			setsPorts, setsOthers = setsPorts || st.words[0] == "interface", setsOthers || st.words[0] != "interface"
		}
		for _, e := range st.edits() {
			expanded := 1
			for _, keys := range e.path {
				expanded *= len(keys)
			}
			if s.size += expanded; s.size > maxSettings {
				return errTooManySettings
			}
			if e.action == actionSet && e.path[0][0] == "system" && e.value != "" && e.path[1][0] == "hostname" {
				s.hostname, setsName = e.value, true
			}
			s.edits = append(s.edits, e)
		}
	}
	s.standsAlone = s.standsAlone || setsPorts || setsName
	s.whole = s.whole || (!partial && (setsName || (setsPorts && setsOthers)))
	return nil
}

// isTuning reports whether a statement is of the kind that a plan holds.
func (s statement) isTuning() bool {
	if s.words[0] != "interface" {
		return s.words[0] == "qos"
	}
	return slices.Contains(s.words, "qos") || slices.Contains(s.words, "mtu")
}

func (s *script) applyTo(root *node) {
	for _, e := range s.edits {
		root.apply(e, e.path)
	}
}

// notes lists the lines that were not understood. It quotes only the words that were.
func (s *script) notes() []fabric.Note {
	var notes []fabric.Note
	for _, e := range s.edits {
		if e.action != actionDoubt {
			continue
		}
		text := "what follows `" + e.at.What + "`"
		if len(e.path) > 1 && e.path[1][0] == anyInterface {
			text = "the list of interfaces"
		}
		notes = append(notes, switches.NoteAt(fabric.NoteNotUnderstood, e.at, text))
	}
	return slices.Compact(notes)
}
