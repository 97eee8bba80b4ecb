package infer

import (
	"cmp"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/vote"
)

// voter is a port in scope. A device's ports share one vote, so that a switch
// does not outvote all of its hosts.
type voter struct {
	fabric.Endpoint
	weight float64
}

// poll asks each voter for its values, of which it may have several or none.
func poll[T cmp.Ordered](voters []voter, values func(voter) ([]T, bool)) (b vote.Ballot[T]) {
	for _, v := range voters {
		if chosen, known := values(v); known {
			b.Cast(v.weight, chosen...)
		}
	}
	return b
}

// pollFact is poll for a setting that has one value.
func pollFact[T cmp.Ordered](voters []voter, fact func(voter) fabric.Fact[T]) vote.Ballot[T] {
	return poll(voters, func(v voter) ([]T, bool) {
		value, known := fact(v).Get()
		return []T{value}, known
	})
}
