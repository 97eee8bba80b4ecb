package counters

import (
	"math/bits"

	"github.com/rocevet/rocevet/internal/collect/memo"
)

// ID numbers a name within its Listing.
type ID uint16

// maxNames is how many names a Listing may have.
const maxNames = 512

// IDSet is a set of names.
type IDSet [maxNames / 64]uint64

// Add puts id in the set.
func (s *IDSet) Add(id ID) { s[id/64] |= 1 << (id % 64) }

// Has reports whether id is in the set.
func (s *IDSet) Has(id ID) bool { return s[id/64]&(1<<(id%64)) != 0 }

func (s *IDSet) remove(id ID) { s[id/64] &^= 1 << (id % 64) }

// split returns the names that are in the other set too, and the rest.
func (s *IDSet) split(other *IDSet) (in, out IDSet) {
	for i := range s {
		in[i], out[i] = s[i]&other[i], s[i]&^other[i]
	}
	return in, out
}

// layout is a set of names in their order. The readings of like ports share one.
type layout struct {
	IDSet
	ids []ID
	// index holds the place of each name in ids.
	index [maxNames]uint16
}

var layoutOf = memo.Of(func(set IDSet) *layout {
	l := &layout{IDSet: set}
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			id := ID(64*i + bits.TrailingZeros64(word))
			l.index[id], l.ids = uint16(len(l.ids)), append(l.ids, id)
		}
	}
	return l
})
