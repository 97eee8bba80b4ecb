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
	readings []fabric.Reading
	// layouts say, for each reading, which counters its values are.
	layouts []*layout
	whole   bool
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
		s.readings = append(slices.Grow(s.readings, max(usual-s.Len(), 1)), fabric.Reading{At: at, Source: source, Input: input})
		s.layouts, names = append(s.layouts, nil), IDSet{}
	}
	for _, v := range values {
		names.Add(v.ID)
	}
	last, earlier, whole := &s.readings[s.Len()-1], s.layouts[s.Len()-1], layoutOf(names)
	counts := make([]uint64, len(whole.ids))
	for i, count := range last.Values {
		counts[whole.index[earlier.ids[i]]] = count
	}
	for _, v := range values {
		counts[whole.index[v.ID]] = v.Count
	}
	last.Values, s.layouts[s.Len()-1] = counts, whole
}

// Absorb adds the readings of another input.
func (s *Series) Absorb(other *Series) {
	s.readings, s.layouts = append(s.readings, other.readings...), append(s.layouts, other.layouts...)
	s.whole = s.whole || other.whole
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
	return s.layouts[s.Len()-1].IDSet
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
		for _, r := range s.layouts {
			if in, out := group.split(&r.IDSet); r.Has(first) {
				group = in
			} else {
				group = out
			}
		}
		feed := &fabric.Feed{Columns: t.columnsOf(group), Readings: s.selected(layoutOf(group))}
		feed.Order()
		feeds = append(feeds, feed)
		_, rest = rest.split(&group)
	}
	return feeds
}

// selected returns the readings that have some counters, with only those. It shares what it can, since readings never change.
func (s *Series) selected(wanted *layout) (readings []fabric.Reading) {
	if !slices.ContainsFunc(s.layouts, func(l *layout) bool { return l.IDSet != wanted.IDSet }) {
		return slices.Clip(s.readings)
	}
	for i, r := range s.readings {
		if own := s.layouts[i]; own.Has(wanted.ids[0]) {
			r.Values = make([]uint64, len(wanted.ids))
			for at, id := range wanted.ids {
				r.Values[at] = s.readings[i].Values[own.index[id]]
			}
			readings = append(readings, r)
		}
	}
	return readings
}

// usable returns the counters of the table that some reading has.
func (s *Series) usable(family fabric.Driver, t *table) IDSet {
	unread := t.names
	for _, r := range s.layouts {
		_, unread = unread.split(&r.IDSet)
	}
	_, names := t.names.split(&unread)
	if driver.Of(family).CountsQueuesAsPriorities {
		return withoutQueueCopies(t, names, s.layouts[s.Len()-1], s.readings[s.Len()-1].Values)
	}
	return names
}

// withoutQueueCopies drops the per-priority traffic counters that
// mislead. They are really queue counters, so priorities that share a queue
// repeat one value; and some firmware lists them all and never moves any.
func withoutQueueCopies(t *table, names IDSet, last *layout, counts []uint64) IDSet {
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
			this.count = counts[last.index[ids[i]]]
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
