package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/fabric"
)

// quantityFlag is a flag with a unit or a range, which knows whether it was given.
type quantityFlag[T any] struct {
	fabric.Fact[T]
	parse func(string) (T, error)
}

func (f *quantityFlag[T]) addTo(cmd *cobra.Command, name string, parse func(string) (T, error), usage string) {
	f.parse = parse
	cmd.Flags().Var(f, name, usage)
}

func (f *quantityFlag[T]) Type() string   { return "value" }
func (f *quantityFlag[T]) String() string { return "" }

func (f *quantityFlag[T]) Set(text string) error {
	value, err := f.parse(text)
	f.Fact = fabric.Known(value, fabric.Source{})
	return err
}

// or returns the flag's value, or fallback if it was not given.
func (f *quantityFlag[T]) or(fallback T) T {
	if value, given := f.Get(); given {
		return value
	}
	return fallback
}

// between limits what a parser accepts.
func between[T ~int | ~int64 | ~float64](parse func(string) (T, error), least, most T) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && (value < least || value > most) {
			err = fmt.Errorf("it must be from %v to %v", least, most)
		}
		return value, err
	}
}

func oneOf[T ~string](choices ...string) func(string) (T, error) {
	return func(text string) (T, error) {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return "", fmt.Errorf("choose one of %s", strings.Join(choices, ", "))
		}
		return T(text), nil
	}
}

func parseWhole(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

func parseTimeSpan(text string) (time.Duration, error) {
	span, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		return 0, fmt.Errorf("%q is not a time: write it as 50us or 200ms", text)
	}
	return span, nil
}

var (
	parseIPMTU     = between(fabric.ParseBytes, 68, 65535)
	parseLoopDelay = between(parseTimeSpan, 0, 100*time.Millisecond)
)

const maxFlows = 100_000
