// Package counters maps each driver's counter names onto the model's, and
// turns readings of them into feeds.
package counters

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/memo"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// anyDriver keys the names that many drivers share. They identify no driver,
// and are the table of one that has no table of its own.
const anyDriver fabric.Driver = ""

var (
	// Ethernet holds the names that `ethtool -S` lists.
	Ethernet = NewListing(fabric.CounterRange(0, fabric.Oversize), func(f *driver.Family) ([]driver.Counter, bool) {
		return f.Ethernet, f.Ethernet != nil
	})
	// Hardware holds the names in an RDMA port's hw_counters folder.
	Hardware = NewListing(fabric.CounterRange(fabric.RxRDMABytes, fabric.MTUDiscards), func(f *driver.Family) ([]driver.Counter, bool) {
		return f.Hardware, true
	})
	// Port holds the names in an RDMA port's counters folder.
	Port = NewListing(fabric.CounterSet{}, func(f *driver.Family) ([]driver.Counter, bool) {
		if f == driver.Other {
			return driver.PortCounters, true
		}
		return nil, f.NoPortCounters
	})
)

// Traffic holds the counters of RDMA bytes and packets.
var Traffic = fabric.CounterRange(fabric.RxRDMABytes, fabric.TxRDMAPackets)

// Listing holds the names of one kind of counter listing, for every driver.
type Listing struct {
	covers fabric.CounterSet
	ids    map[string]ID
	owners []fabric.Driver // by ID; anyDriver when several have the name
	// borrowers holds the family that took a name from its owner.
	borrowers map[ID]fabric.Driver
	tables    map[fabric.Driver]*table
	// votesOf counts the names of a set that each family has as its own.
	votesOf func(IDSet) votes
}

type table struct {
	names IDSet
	// columnsOf returns those of some of the names, in their order. Ports with the same names share them.
	columnsOf     func(IDSet) []fabric.Column
	has, optional fabric.CounterSet
}

// NewListing returns a listing that alone can provide some counters. A family
// for which tableOf reports false takes the table of driver.Other.
func NewListing(covers fabric.CounterSet, tableOf func(*driver.Family) ([]driver.Counter, bool)) *Listing {
	rows := map[fabric.Driver][]driver.Counter{}
	for _, f := range append([]*driver.Family{driver.Other}, driver.Families...) {
		if table, own := tableOf(f); own {
			rows[f.ID] = table
		}
	}
	l := &Listing{covers: covers, ids: map[string]ID{}, borrowers: map[ID]fabric.Driver{}, tables: map[fabric.Driver]*table{}}
	l.votesOf = memo.Of(l.countVotes)
	for _, family := range slices.Sorted(maps.Keys(rows)) {
		l.tables[family] = l.newTable(family, rows[family])
	}
	return l
}

func (l *Listing) newTable(family fabric.Driver, rows []driver.Counter) *table {
	t, columns := &table{}, map[ID]fabric.Column{}
	for _, r := range rows {
		t.has = t.has.With(r.Counts)
		if r.Optional {
			t.optional = t.optional.With(r.Counts)
		}
		for _, column := range columnsOf(r) {
			id := l.add(column.Name, family, r.Borrowed)
			columns[id] = column
			t.names.Add(id) // this panics at the start of any test if maxNames is too low
		}
	}
	t.columnsOf = memo.Of(func(set IDSet) (list []fabric.Column) {
		for _, id := range layoutOf(set).ids {
			if column, ok := columns[id]; ok {
				list = append(list, column)
			}
		}
		return slices.Clip(list)
	})
	return t
}

func columnsOf(r driver.Counter) []fabric.Column {
	column := fabric.Column{Key: r.Counts.Total(), Name: r.Name, Bits: r.Bits, Scale: r.Scale}
	if !strings.Contains(r.Name, "#") {
		return []fabric.Column{column}
	}
	var columns []fabric.Column
	for p := range fabric.Priority(fabric.PriorityCount) {
		column.Key, column.Name = r.Counts.At(p), strings.Replace(r.Name, "#", p.String(), 1)
		columns = append(columns, column)
	}
	return columns
}

func (l *Listing) add(name string, family fabric.Driver, borrowed bool) ID {
	id, taken := l.ids[name]
	if !taken {
		id = ID(len(l.owners))
		l.ids[name], l.owners = id, append(l.owners, family)
	}
	switch {
	case borrowed:
		l.borrowers[id] = family
	case taken && l.owners[id] != anyDriver && l.owners[id] == l.borrowers[id]:
		l.owners[id] = family
	case taken:
		l.owners[id] = anyDriver
	}
	return id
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

// Driver tells the driver from the names that were read, or returns "". Where
// they fit a family that borrowed them as well, the likely one decides.
func (l *Listing) Driver(s *Series, likely ...fabric.Driver) fabric.Driver {
	if s.Len() == 0 {
		return anyDriver
	}
	v := l.votesOf(s.last())
	if hint := cmp.Or(likely...); v.best != anyDriver && v.of[hint] == v.of[v.best] {
		return hint
	}
	return v.best
}

type votes struct {
	of   map[fabric.Driver]int
	best fabric.Driver
}

func (l *Listing) countVotes(names IDSet) votes {
	v := votes{of: map[fabric.Driver]int{}}
	for _, id := range layoutOf(names).ids {
		for _, family := range [...]fabric.Driver{l.owners[id], l.borrowers[id]} {
			if family == anyDriver {
				continue
			}
			if v.of[family]++; v.of[family] > v.of[v.best] {
				v.best = family
			}
		}
	}
	return v
}

// Lacks returns the counters that the driver is known not to have: those that
// its table leaves out, and the optional ones that a whole listing left out.
func (l *Listing) Lacks(family fabric.Driver, s *Series) fabric.CounterSet {
	t := l.tables[family]
	if t == nil || family == anyDriver {
		return fabric.CounterSet{}
	}
	lacks := l.covers.Without(t.has)
	if s.whole {
		var listed fabric.CounterSet
		for _, column := range t.columnsOf(s.last()) {
			listed = listed.With(column.Key.Counter)
		}
		lacks = lacks.Union(t.optional).Without(listed)
	}
	return lacks
}

// Covers returns the counters that only this listing can provide.
func (l *Listing) Covers() fabric.CounterSet { return l.covers }

// Listed returns the family's name for a counter, if the last reading has that counter.
func (l *Listing) Listed(family fabric.Driver, s *Series, key fabric.Key) (name string, listed bool) {
	for _, column := range l.table(family).columnsOf(s.last()) {
		if column.Key == key {
			return column.Name, true
		}
	}
	return "", false
}

func (l *Listing) table(family fabric.Driver) *table {
	if t := l.tables[family]; t != nil {
		return t
	}
	return l.tables[anyDriver]
}
