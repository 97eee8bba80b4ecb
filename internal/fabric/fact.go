package fabric

import "strconv"

// Fact is a value with its source, or the reason why there is none. The zero
// Fact is unknown because nothing in the input stated it.
type Fact[T any] struct {
	// The Source of a known fact and the Gap of an unknown one share their room, since facts are most of a fleet's memory.
	basis
	line          uint32
	known, hasGap bool
	kind          uint8 // the Origin below the Form, or the Reason
	value         T
}

type basis struct {
	where string // the File, or the Detail
	what  string // the What, or the Remedy
}

const originBits = 2

// Known returns a fact that holds value.
func Known[T any](value T, source Source) Fact[T] {
	kind := uint8(source.Form)<<originBits | uint8(source.Origin)
	return Fact[T]{basis: basis{source.File, source.What}, line: uint32(source.Line), known: true, kind: kind, value: value}
}

// Unknown returns a fact that is missing for the given reason.
func Unknown[T any](gap Gap) Fact[T] {
	return Fact[T]{basis: basis{gap.Detail, gap.Remedy}, hasGap: true, kind: uint8(gap.Reason)}
}

// Map converts a known value, and keeps the source or the gap.
func Map[T, U any](f Fact[T], convert func(T) U) Fact[U] {
	var value U
	if f.known {
		value = convert(f.value)
	}
	return withValue(f, value)
}

func withValue[T, U any](f Fact[T], value U) Fact[U] {
	return Fact[U]{f.basis, f.line, f.known, f.hasGap, f.kind, value}
}

// Get returns the value and whether it is known.
func (f Fact[T]) Get() (T, bool) { return f.value, f.known }

// Known reports whether there is a value.
func (f Fact[T]) Known() bool { return f.known }

// Value returns the value, which is the zero value when unknown.
func (f Fact[T]) Value() T { return f.value }

// Pointer returns the value, or nil when unknown, as JSON output wants it.
func (f Fact[T]) Pointer() *T {
	if !f.known {
		return nil
	}
	return new(f.value)
}

// Source says where a known value came from.
func (f Fact[T]) Source() Source {
	if !f.known {
		return Source{}
	}
	return Source{File: f.where, What: f.what, Line: int(f.line), Origin: Origin(f.kind % (1 << originBits)), Form: Form(f.kind >> originBits)}
}

// Gap says why the value is unknown.
func (f Fact[T]) Gap() Gap {
	if !f.hasGap {
		return Gap{}
	}
	return Gap{Reason: Reason(f.kind), Detail: f.where, Remedy: f.what}
}

// Or returns f if it is known, and otherwise other. When neither is known, a
// stated reason wins over plain absence.
func (f Fact[T]) Or(other Fact[T]) Fact[T] {
	if f.known || (!other.known && f.hasGap) {
		return f
	}
	return other
}

// Origin says how a value came about.
type Origin uint8

// The origins of a value. They fit in originBits.
const (
	Read      Origin = iota // stated by the device or its configuration
	Defaulted               // implied by the system's documented default
	Computed                // derived from other values
	Declared                // stated by the profile
)

// Source locates a value: a file and line, a counter or call, or both.
type Source struct {
	File   string
	What   string // command, key or counter name; never a secret
	Line   int
	Origin Origin
	Form   Form
}

// As returns the same place with another origin.
func (s Source) As(origin Origin) Source {
	s.Origin = origin
	return s
}

func (s Source) String() string {
	if s.Form == CapturedFrame {
		return s.File + ": frame " + strconv.Itoa(s.Line) + ": " + s.What
	}
	text := s.File
	if s.Line > 0 {
		text += ":" + strconv.Itoa(s.Line)
	}
	if text != "" && s.What != "" {
		text += ": "
	}
	return text + s.What + [...]string{"", " (default)", " (computed)", " (declared)"}[s.Origin]
}

// Reason classifies why a fact is unknown.
type Reason uint8

// The reasons for not knowing.
const (
	Absent        Reason = iota // nothing in the input states it
	Denied                      // reading it needs a privilege
	Unsupported                 // the device or driver has no such thing
	NotUnderstood               // the input states it in a form that we cannot read
	Unreliable                  // the driver is known to misreport it, or inputs disagree
)

func (r Reason) String() string {
	return [...]string{"absent", "denied", "unsupported", "not understood", "unreliable"}[r]
}

// Gap is the reason why a fact is unknown.
type Gap struct {
	Reason Reason
	Detail string // a clause such as "the driver has no DCB support"
	Remedy string // the command or privilege that would settle it
}

func (g Gap) String() string {
	switch {
	case g.Detail != "":
		return g.Detail
	case g.Reason == Absent:
		return "not in the input"
	}
	return g.Reason.String()
}
