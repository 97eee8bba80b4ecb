// Package switches assembles switches from their configurations and `show`
// output. Each system is a package below this one, and supplies only a System.
package switches

import (
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

// System is one switch OS.
type System struct {
	OS fabric.OS
	// Family is shared by systems whose files can be taken for one another's. All
	// of them are asked about a block, and each switch goes to the one with the
	// most evidence. It is empty for a system whose files are unmistakable.
	Family string
	// IsOwn, which may be nil, tells at a glance a block that no other system need be asked about.
	IsOwn func(input.Block) bool
	// Recognise returns the pieces of configuration in a block. An error means
	// that the block is the system's, and is too damaged or too large to use.
	Recognise func(input.Block) ([]Part, error)
	// Show is Recognise for the output of `show` commands and for logs. It may be nil.
	Show func(input.Block) ([]Part, error)
	// Build makes a device of a configuration, and of the changes to it.
	Build func(Draft) Built
	// ListsDescriptions is true when the system's LLDP table gives the
	// description of a neighbour's port in place of its name.
	ListsDescriptions bool
	Session           Session
}

// With returns the system with the commands that record it.
func (s System) With(session Session) System {
	s.Session = session
	return s
}

// Role says what a part is to its switch.
type Role uint8

// The roles.
const (
	// Shown is state that the switch reported.
	Shown Role = iota
	// Whole is a full configuration. Two of them for one switch are compared.
	Whole
	// Piece is laid over the full configurations, and shows that there is a switch if it has none.
	Piece
	// Change is a plan, a patch or an excerpt. It is laid over the rest.
	Change
	// PlatformTable belongs to a model of switch, and not to one switch.
	PlatformTable
)

// CertainEvidence is the weight of a line that only one system has.
const CertainEvidence = 10

// Part is what one block says about one switch.
type Part struct {
	Role Role
	// Block is where the part is. Only a system that reads its text in Build needs to set it.
	Block    input.Block
	Hostname string // as the text itself states it; may be empty
	// Unit tells apart the full configurations that one switch may have, such as one for each ASIC.
	Unit string
	// Evidence is how sure it is that the part is this system's. Zero stands for CertainEvidence.
	Evidence int
	// Cut is true for a configuration whose end is missing, so that a line which it lacks proves nothing.
	Cut bool
	// FillsBlock is true when the block holds nothing else, so that Show need not search it.
	FillsBlock        bool
	Version, Platform fabric.Fact[string]
	Report            *Report // for Shown; may be nil
	Notes             []fabric.Note
	// Fits reports, for a PlatformTable, whether it is made for a platform.
	Fits func(platform string) bool
	// IfUnused is the note on a PlatformTable that no switch takes.
	IfUnused string
	// Parsed is for the system's own Build, which gets it back with Parsed.
	Parsed any

	copy Copy
}

// Parsed returns what a system's Recognise or Show left in a part, which may be nil, if that is a T.
func Parsed[T any](part *Part) (parsed T) {
	if part != nil {
		parsed, _ = part.Parsed.(T)
	}
	return parsed
}

// Draft is what one device is built from.
type Draft struct {
	Name string
	// Base is a full configuration, or nil if the switch has none.
	Base *Part
	// Changes are laid over it in this order.
	Changes []*Part
	Shown   []*Part
	// Table is the PlatformTable for the switch, or nil.
	Table *Part
}

// Configs returns Base, if there is one, and then Changes.
func (d Draft) Configs() []*Part {
	if d.Base == nil {
		return d.Changes
	}
	return append([]*Part{d.Base}, d.Changes...)
}

// Built is a device as its configuration has it. The assembler adds the reports.
type Built struct {
	Device       *fabric.Device
	Notes        []fabric.Note
	Descriptions topology.Descriptions
}

// Reported returns the parts for a report, which may be nil.
func Reported(report *Report) []Part {
	if report == nil {
		return nil
	}
	return []Part{{Report: report}}
}

var changeFile = lazyregexp.MustCompile(`(?i)(?:^|[-_. ])(?:plan|patch|changes?|fix|rollback|undo)\d*(?:[-_. ]|$)`)

// IsChangeFile reports whether a file's name says that it holds changes to a configuration.
func IsChangeFile(file string) bool { return changeFile.MatchString(input.Stem(file)) }
