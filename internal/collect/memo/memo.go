// Package memo remembers the results of pure functions. The hosts of a fleet repeat the same commands,
// paths and counters, so each of those is worked out once, and its result is kept in memory once.
package memo

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
)

// These bound the memory of one function: it forgets all at maxResults, and never remembers a longer text.
const (
	maxResults = 16384
	maxText    = 512
)

// Of returns compute with a memory. It is safe for concurrent use. Callers share the results, and must not change them.
func Of[K comparable, V any](compute func(K) V) func(K) V {
	var known results[K, V]
	return func(key K) V {
		if value, ok := known.get(key); ok {
			return value
		}
		return known.put(key, compute(key))
	}
}

// OfText is Of for a function of a text. Compute gets a copy, so its result never keeps a whole file in memory.
func OfText[V any](compute func(string) V) func(string) V {
	var known results[string, V]
	return func(text string) V {
		if len(text) > maxText {
			return compute(strings.Clone(text))
		}
		if value, ok := known.get(text); ok {
			return value
		}
		own := strings.Clone(text)
		return known.put(own, compute(own))
	}
}

// results are read without a lock from a copy, which is renewed once that has been missed as often as it is long.
type results[K comparable, V any] struct {
	settled atomic.Pointer[map[K]V]

	mu     sync.Mutex
	all    map[K]V
	misses int
}

func (r *results[K, V]) get(key K) (V, bool) {
	if settled := r.settled.Load(); settled != nil {
		if value, ok := (*settled)[key]; ok {
			return value, true
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.all[key]
	if ok {
		if r.misses++; r.misses >= len(r.all) {
			r.settled.Store(new(maps.Clone(r.all)))
			r.misses = 0
		}
	}
	return value, ok
}

func (r *results[K, V]) put(key K, value V) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.all == nil || len(r.all) == maxResults {
		r.all = map[K]V{}
		r.settled.Store(nil)
	}
	r.all[key] = value
	return value
}
