package counters

import (
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Value is what one counter read. It is fabric.Missing if it could not be read.
type Value struct {
	ID    ID
	Count uint64
}

// Series collects the readings of one listing of one port.
type Series struct {
	readings []reading
	whole    bool
}

type reading struct {
	fabric.Reading // its values go by the layout
	*layout
}

// Add records values, which name each counter at most once. They complete
// the last reading if it has the same time and none of these counters.
func (s *Series) Add(input string, at time.Time, source fabric.Source, values []Value) {
	if len(values) == 0 {
		return
	}
	names := s.last()
	completes := s.Len() > 0 && s.readings[s.Len()-1].At.Equal(at) && !slices.ContainsFunc(values, func(v Value) bool { return names.Has(v.ID) })
	if !completes {
		const usual = 2
		s.readings = append(slices.Grow(s.readings, max(usual-s.Len(), 1)), reading{Reading: fabric.Reading{At: at, Source: source, Input: input}})
		names = IDSet{}
	}
	for _, v := range values {
		names.Add(v.ID)
	}
	last, whole := &s.readings[s.Len()-1], layoutOf(names)
	counts := make([]uint64, len(whole.ids))
	for i, count := range last.Values {
		counts[whole.index[last.ids[i]]] = count
	}
	for _, v := range values {
		counts[whole.index[v.ID]] = v.Count
	}
	last.Values, last.layout = counts, whole
}

// Absorb adds the readings of another input.
func (s *Series) Absorb(other *Series) {
	s.readings, s.whole = append(s.readings, other.readings...), s.whole || other.whole
}

// SetWhole records that a reading held every counter that the device has.
func (s *Series) SetWhole() { s.whole = true }

// Whole reports whether a reading held every counter that the device has.
func (s *Series) Whole() bool { return s.whole }

// Len returns the number of readings.
func (s *Series) Len() int { return len(s.readings) }

// Source locates the last reading, which must exist.
func (s *Series) Source() fabric.Source { return s.readings[s.Len()-1].Source }

// last returns the names in the last reading.
func (s *Series) last() IDSet {
	if s.Len() == 0 {
		return IDSet{}
	}
	return s.readings[s.Len()-1].IDSet
}

// Feeds returns the series under the driver's table. Counters that were listed
// in the same readings share a feed, so an excerpt does not spoil a full listing.
func (l *Listing) Feeds(family fabric.Driver, s *Series) (feeds []*fabric.Feed) {
	if s.Len() == 0 {
		return nil
	}
	t := l.table(family)
	for rest := s.usable(family, t); rest != (IDSet{}); {
		first, group := layoutOf(rest).ids[0], rest
		for _, r := range s.readings {
			if in, out := group.split(&r.IDSet); r.Has(first) {
				group = in
			} else {
				group = out
			}
		}
		feed := &fabric.Feed{Columns: t.columnsOf(group), Readings: make([]fabric.Reading, 0, s.Len())}
		for _, r := range s.readings {
			if r.Has(first) {
				feed.Readings = append(feed.Readings, r.selected(group))
			}
		}
		feed.Order()
		feeds = append(feeds, feed)
		_, rest = rest.split(&group)
	}
	return feeds
}

// selected shares the values if it can, since they never change.
func (r reading) selected(names IDSet) fabric.Reading {
	if names != r.IDSet {
		ids, all := layoutOf(names).ids, r.Values
		r.Values = make([]uint64, len(ids))
		for i, id := range ids {
			r.Values[i] = all[r.index[id]]
		}
	}
	return r.Reading
}

// usable returns the counters of the table that some reading has.
func (s *Series) usable(family fabric.Driver, t *table) IDSet {
	unread := t.names
	for _, r := range s.readings {
		_, unread = unread.split(&r.IDSet)
	}
	_, names := t.names.split(&unread)
	if driver.Of(family).CountsQueuesAsPriorities {
		return withoutQueueCopies(t, names, s.readings[s.Len()-1])
	}
	return names
}

// withoutQueueCopies drops the per-priority traffic counters that
// mislead. They are really queue counters, so priorities that share a queue
// repeat one value; and some firmware lists them all and never moves any.
func withoutQueueCopies(t *table, names IDSet, last reading) IDSet {
	type total struct {
		counter fabric.Counter
		count   uint64
	}
	seen, ids := map[total]bool{}, layoutOf(names).ids
	var traffic IDSet
	counting := false
	for i, column := range t.columnsOf(names) {
		this := total{column.Key.Counter, fabric.Missing}
		if this.counter < fabric.RxPriorityBytes || this.counter > fabric.TxPriorityPackets {
			continue
		}
		if last.Has(ids[i]) {
			this.count = last.Values[last.index[ids[i]]]
			counting = counting || this.count > 0
		}
		if traffic.Add(ids[i]); this.count > 0 && seen[this] {
			names.remove(ids[i])
		}
		seen[this] = true
	}
	if !counting {
		_, names = names.split(&traffic)
	}
	return names
}
