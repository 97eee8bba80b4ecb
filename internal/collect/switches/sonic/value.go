package sonic

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// syntax is how the values of one kind of field are written.
type syntax[T any] struct {
	wanted string // completes "is not ..."
	parse  func(string) (T, bool)
}

func number[T ~int | ~int64](wanted string, least, most int64) syntax[T] {
	return syntax[T]{wanted, func(text string) (T, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return T(n), err == nil && n >= least && n <= most
	}}
}

func oneOf[T any](meanings map[string]T, wanted string) syntax[T] {
	return syntax[T]{wanted, func(text string) (T, bool) {
		value, ok := meanings[strings.ToLower(text)]
		return value, ok
	}}
}

var (
	asText         = syntax[string]{"text", func(text string) (string, bool) { return text, true }}
	asBytes        = number[fabric.Bytes]("a number of bytes", 0, 1<<40)
	asMTU          = number[fabric.Bytes]("an MTU", 68, 65535)
	asSpeed        = number[fabric.Speed]("a speed in Mb/s", 1, 1e8)
	asPercent      = number[int]("a percentage", 0, 100)
	asCount        = number[int]("a whole number", 0, math.MaxInt32)
	asExponent     = number[int]("a power of two from -16 to 16", -16, 16)
	asMilliseconds = number[time.Duration]("a number of milliseconds", 0, math.MaxInt32)
	asPriorities   = syntax[fabric.PrioritySet]{"a list of priorities such as 3,4", switches.ParsePriorities}
	asState        = oneOf(map[string]bool{"up": true, "down": false}, "up or down")
	asBoolean      = oneOf(map[string]bool{"true": true, "false": false}, "true or false")
	asDiscipline   = oneOf(map[string]fabric.Discipline{
		"strict": fabric.Strict, "dwrr": fabric.Weighted, "wrr": fabric.Weighted,
	}, "STRICT, DWRR or WRR")
	asAction = syntax[string]{"drop, forward or alert", func(text string) (string, bool) {
		text = strings.ToLower(text)
		return text, slices.Contains([]string{"drop", "forward", "alert"}, text)
	}}
	// Packets are green unless a policer colours them.
	asMarksGreen = oneOf(map[string]bool{
		"ecn_all": true, "ecn_green": true, "ecn_green_yellow": true, "ecn_green_red": true,
		"ecn_none": false, "ecn_yellow": false, "ecn_red": false, "ecn_yellow_red": false,
	}, "an ECN mode such as ecn_all")
	asLength = syntax[fabric.Metres]{"a length such as 40m", func(text string) (fabric.Metres, bool) {
		length, err := fabric.ParseMetres(text)
		return length, err == nil
	}}
)

// read returns a field of an entry, which may be nil. A value that does not
// parse is noted, without being repeated.
func read[T any](b *builder, e *entry, name string, s syntax[T]) fabric.Fact[T] {
	f, ok := e.field(name)
	if !ok {
		if e != nil && e.strange != 0 {
			return notUnderstood[T](e.strange)
		}
		return fabric.Fact[T]{}
	}
	value, ok := s.parse(f.value)
	if !ok {
		b.note(fabric.NoteNotUnderstood, e.sourceOf(f), fmt.Sprintf("%s %s is not %s", e, name, s.wanted))
		return notUnderstood[T](e.sourceOf(f).Line)
	}
	return fabric.Known(value, e.sourceOf(f))
}

func notUnderstood[T any](line int) fabric.Fact[T] {
	return fabric.Unknown[T](fabric.Gap{
		Reason: fabric.NotUnderstood, Detail: fmt.Sprintf("line %d of the configuration is not understood", line),
	})
}

// defaulted returns a value that holds because the configuration has no such setting.
func defaulted[T any](b *builder, value T, what string) fabric.Fact[T] {
	return fabric.Known(value, fabric.Source{File: b.db.file, What: what, Origin: fabric.Defaulted})
}

// off is defaulted for a feature, whose absence proves nothing in an excerpt.
func off[T any](b *builder, table string, value T, what string) fabric.Fact[T] {
	if !b.covers(table) {
		return fabric.Fact[T]{}
	}
	return defaulted(b, value, what)
}

// follow returns the entry of table that a field of e names. The fact is
// unstated when the field is absent or empty.
func (b *builder) follow(port string, e *entry, name, table string) fabric.Fact[*entry] {
	reference := read(b, e, name, asText)
	key := referredName(reference.Value())
	if key == "" || key == "NULL" {
		return switches.Lacking[*entry](reference)
	}
	if target := b.db.entry(table, key); target != nil {
		return fabric.Known(target, reference.Source())
	}
	if unreadable := b.db.entry(table, unreadableKey); unreadable != nil {
		return notUnderstood[*entry](unreadable.strange)
	}
	object := table + " " + key
	if b.whole || b.db.has(table) {
		b.defect(fabric.Defect{Kind: fabric.Undefined, Object: object, Port: port, Source: reference.Source()})
	}
	return fabric.Unknown[*entry](fabric.Gap{Detail: object + " is not defined"})
}

// numberMap is one of the tables that map small numbers to small numbers.
type numberMap map[int]fabric.Fact[int]

// numberMap reads a map whose keys are below keys and values below values.
func (b *builder) numberMap(e *entry, keys, values int) numberMap {
	if known, ok := b.maps[e]; ok {
		return known
	}
	result, strange := make(numberMap, keys), e.strange
	asValue := number[int](fmt.Sprintf("a number from 0 to %d", values-1), 0, int64(values-1))
	for _, f := range e.fields {
		listed, ok := switches.ParseNumbers(f.name, keys)
		if !ok {
			strange = e.sourceOf(f).Line
			b.note(fabric.NoteNotUnderstood, e.sourceOf(f), fmt.Sprintf("%s has a key that is not a number from 0 to %d", e, keys-1))
		}
		for _, key := range listed {
			result[key] = read(b, e, f.name, asValue)
		}
	}
	for key := range keys {
		if _, listed := result[key]; !listed && strange != 0 {
			result[key] = notUnderstood[int](strange)
		} else if !listed {
			result[key] = fabric.Known(0, e.source().As(fabric.Defaulted))
		}
	}
	b.maps[e] = result
	return result
}
