package fabric

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Order puts the readings of several inputs into one series, whatever the order
// of the inputs. Dated readings win over undated ones if they span some time.
// If the latest input has a window of its own, the earlier ones are left out.
// Undated inputs go by what their names say, such as "before" and "after", or
// else from low totals to high.
func (f *Feed) Order() {
	if isOneSeries(f.Readings) {
		return
	}
	f.Readings = slices.CompactFunc(orderReadings(f.Readings), func(a, b Reading) bool {
		// One reading that was supplied twice would look like an idle link.
		samePlace := a.Source == b.Source || (!a.At.IsZero() && a.Source.Line == b.Source.Line)
		return samePlace && a.At.Equal(b.At) && slices.Equal(a.Values, b.Values)
	})
}

// isOneSeries reports whether the readings are dated, of one input, and each later than the last. Most are.
func isOneSeries(readings []Reading) bool {
	for i, r := range readings {
		if r.At.IsZero() || i > 0 && (r.Input != readings[0].Input || !r.At.After(readings[i-1].At)) {
			return false
		}
	}
	return true
}

func orderReadings(readings []Reading) []Reading {
	dated := slices.DeleteFunc(slices.Clone(readings), func(r Reading) bool { return r.At.IsZero() })
	if !spansTime(dated) {
		inputs := GroupBy(readings, func(r Reading) string { return r.Input })
		slices.SortStableFunc(inputs, func(a, b []Reading) int {
			return cmp.Or(compareByName(a[0].Input, b[0].Input), cmp.Compare(a[0].total(), b[0].total()))
		})
		return slices.Concat(inputs...)
	}
	slices.SortStableFunc(dated, func(a, b Reading) int {
		if order := a.At.Compare(b.At); order != 0 || a.Input == b.Input {
			return order
		}
		return cmp.Compare(a.total(), b.total())
	})
	latest := dated[len(dated)-1].Input
	isEarlier := func(r Reading) bool { return r.Input != latest }
	if slices.ContainsFunc(dated, isEarlier) {
		if own := slices.DeleteFunc(slices.Clone(dated), isEarlier); spansTime(own) {
			return own
		}
	}
	return dated
}

func spansTime(readings []Reading) bool {
	return slices.ContainsFunc(readings, func(r Reading) bool { return !r.At.Equal(readings[0].At) })
}

func (r Reading) total() (sum float64) {
	for _, value := range r.Values {
		if value != Missing {
			sum += float64(value)
		}
	}
	return sum
}

var (
	earlierWords = regexp.MustCompile(`(^|[^a-z])(?:before|first|start|old|pre)([^a-z]|$)`)
	laterWords   = regexp.MustCompile(`(^|[^a-z])(?:after|second|end|new|post)([^a-z]|$)`)
	numbers      = regexp.MustCompile(`\d+`)
)

func isNamedLater(name, other string) bool {
	name, other = strings.ToLower(name), strings.ToLower(other)
	return name != other && laterWords.ReplaceAllString(name, "$1*$2") == earlierWords.ReplaceAllString(other, "$1*$2")
}

// compareByName orders two files whose names differ only in a number, or in a
// word for earlier and later. For any others it returns zero.
func compareByName(a, b string) int {
	numbered := func(name string) string {
		return laterWords.ReplaceAllString(earlierWords.ReplaceAllString(strings.ToLower(name), "${1}0$2"), "${1}1$2")
	}
	if a, b = numbered(a), numbered(b); numbers.ReplaceAllString(a, "0") == numbers.ReplaceAllString(b, "0") {
		return CompareNames(a, b)
	}
	return 0
}
