package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// voter is a port in scope. A device's ports share one vote, so that a switch
// does not outvote all of its hosts.
type voter struct {
	fabric.Endpoint
	weight float64
}

// ballot counts the votes for the values of one setting.
type ballot[T cmp.Ordered] struct {
	weights map[T]float64
	ports   map[T]int
	// cast and voted total the ports for which the setting is known.
	cast  float64
	voted int
}

// poll asks each voter for its values, of which it may have several or none.
func poll[T cmp.Ordered](voters []voter, values func(voter) ([]T, bool)) ballot[T] {
	b := ballot[T]{weights: map[T]float64{}, ports: map[T]int{}}
	for _, v := range voters {
		chosen, known := values(v)
		if !known {
			continue
		}
		b.cast, b.voted = b.cast+v.weight, b.voted+1
		for _, value := range chosen {
			b.weights[value], b.ports[value] = b.weights[value]+v.weight, b.ports[value]+1
		}
	}
	return b
}

// pollFact is poll for a setting that has one value.
func pollFact[T cmp.Ordered](voters []voter, fact func(voter) fabric.Fact[T]) ballot[T] {
	return poll(voters, func(v voter) ([]T, bool) {
		value, known := fact(v).Get()
		return []T{value}, known
	})
}

// rounding is more than the error in a sum of weights, and less than any one weight.
const rounding = 1e-7

// winner returns the value with most votes. A tie goes to the first of
// preferred, and then to the lowest.
func (b ballot[T]) winner(preferred ...T) (T, bool) {
	var best T
	most := 0.0
	for _, value := range slices.Concat(preferred, slices.Sorted(maps.Keys(b.weights))) {
		if b.weights[value] > most+rounding {
			best, most = value, b.weights[value]
		}
	}
	return best, most > 0
}

// carried reports whether at least half of the votes include the value.
func (b ballot[T]) carried(value T) bool {
	return b.ports[value] > 0 && 2*b.weights[value] >= b.cast-rounding
}
