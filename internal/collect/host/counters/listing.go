// Package counters maps each driver's counter names onto the model's, and
// turns readings of them into feeds.
package counters

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/fabric"
)

// anyDriver keys the names that many drivers share. They identify no driver,
// and are the table of one that has no table of its own.
const anyDriver fabric.Driver = ""

// row is one line of a driver's table.
type row struct {
	name        string // "#" stands for each priority
	counter     fabric.Counter
	bits, scale uint8
	optional    bool // some versions of the driver or firmware do not have it
}

// ID numbers a name within its Listing.
type ID uint16

// Listing holds the names of one kind of counter listing, for every driver.
type Listing struct {
	covers fabric.CounterSet
	ids    map[string]ID
	owners []fabric.Driver // by ID; anyDriver when several have the name
	tables map[fabric.Driver]*table

	mu      sync.Mutex
	columns map[string][]fabric.Column // shared between ports with the same names
}

type table struct {
	columns       map[ID]fabric.Column
	has, optional fabric.CounterSet
}

func newListing(covers fabric.CounterSet, rows map[fabric.Driver][]row) *Listing {
	l := &Listing{covers: covers, ids: map[string]ID{}, tables: map[fabric.Driver]*table{}, columns: map[string][]fabric.Column{}}
	for _, driver := range slices.Sorted(maps.Keys(rows)) {
		t := &table{columns: map[ID]fabric.Column{}}
		l.tables[driver] = t
		for _, r := range rows[driver] {
			t.has = t.has.With(r.counter)
			if r.optional {
				t.optional = t.optional.With(r.counter)
			}
			for _, column := range r.expand() {
				t.columns[l.add(column.Name, driver)] = column
			}
		}
	}
	return l
}

func (r row) expand() []fabric.Column {
	column := fabric.Column{Key: r.counter.Total(), Name: r.name, Bits: r.bits, Scale: r.scale}
	if !strings.Contains(r.name, "#") {
		return []fabric.Column{column}
	}
	var columns []fabric.Column
	for p := range fabric.Priority(fabric.PriorityCount) {
		column.Key, column.Name = r.counter.At(p), strings.Replace(r.name, "#", p.String(), 1)
		columns = append(columns, column)
	}
	return columns
}

func (l *Listing) add(name string, driver fabric.Driver) ID {
	if id, taken := l.ids[name]; taken {
		l.owners[id] = anyDriver
		return id
	}
	l.ids[name] = ID(len(l.owners))
	l.owners = append(l.owners, driver)
	return l.ids[name]
}

// Lookup finds a name that some driver's table uses.
func (l *Listing) Lookup(name string) (ID, bool) {
	id, ok := l.ids[name]
	return id, ok
}

// Uses reports whether some driver's table has the name.
func (l *Listing) Uses(name string) bool {
	_, ok := l.ids[name]
	return ok
}

// Driver tells the driver from the names that were read, or returns "".
func (l *Listing) Driver(s *Series) fabric.Driver {
	votes := map[fabric.Driver]int{}
	best := anyDriver
	for _, value := range s.last() {
		if owner := l.owners[value.ID]; owner != anyDriver {
			if votes[owner]++; votes[owner] > votes[best] {
				best = owner
			}
		}
	}
	return best
}

// Lacks returns the counters that the driver is known not to have: those that
// its table leaves out, and the optional ones that a whole listing left out.
func (l *Listing) Lacks(driver fabric.Driver, s *Series) fabric.CounterSet {
	t := l.tables[driver]
	if t == nil || driver == anyDriver {
		return fabric.CounterSet{}
	}
	lacks := l.covers.Without(t.has)
	if s.whole {
		lacks = lacks.Union(t.optional)
		for _, value := range s.last() {
			if column, ok := t.columns[value.ID]; ok {
				lacks = lacks.Without(fabric.CounterSet{}.With(column.Key.Counter))
			}
		}
	}
	return lacks
}

// Covers returns the counters that only this listing can provide.
func (l *Listing) Covers() fabric.CounterSet { return l.covers }

// Listed reports whether the last reading has a counter of that name.
func (l *Listing) Listed(s *Series, name string) bool {
	id, known := l.ids[name]
	_, found := find(s.last(), id)
	return known && found
}

func (l *Listing) table(driver fabric.Driver) *table {
	if t := l.tables[driver]; t != nil {
		return t
	}
	return l.tables[anyDriver]
}

// maxSharedColumns bounds the cache of column tables in a long-running process.
const maxSharedColumns = 1024

func (l *Listing) sharedColumns(driver fabric.Driver, ids []ID) []fabric.Column {
	key := append(make([]byte, 0, 512), driver...)
	for _, id := range ids {
		key = append(key, byte(id>>8), byte(id))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if columns, ok := l.columns[string(key)]; ok {
		return columns
	}
	columns := make([]fabric.Column, len(ids))
	for i, id := range ids {
		columns[i] = l.table(driver).columns[id]
	}
	if len(l.columns) < maxSharedColumns {
		l.columns[string(key)] = columns
	}
	return columns
}
