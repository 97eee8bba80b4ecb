package fabric

import (
	"math"
	"slices"
	"time"
)

// Missing is the value of a counter that could not be read.
const Missing = math.MaxUint64

// Counters holds the readings of one port. Traffic is judged on the growth
// between readings, never on a lifetime total.
type Counters struct {
	// Feeds are in order of preference: the first that has a key answers for it.
	Feeds []*Feed
	// Lacks holds the counters that the device is known not to have.
	Lacks CounterSet
	// Gap says why the others are in no feed.
	Gap Gap
}

// Feed is one listing of counters, such as `ethtool -S`, read once or more.
// The members of a bond share their RDMA device's feeds.
type Feed struct {
	Columns  []Column  // columns with one key are summed
	Readings []Reading // oldest first
}

// Column is one of a device's own counters.
type Column struct {
	Key   Key
	Name  string // the device's name for it
	Bits  uint8  // the width at which it wraps; zero stands for 64
	Scale uint8  // the factor to the Key's unit; zero stands for 1
}

// Reading is the value of each column at one time.
type Reading struct {
	At     time.Time // zero when the input does not date it
	Source Source
	Input  string   // the Name of its Collection
	Values []uint64 // by column
}

// Growth is how far a counter moved between readings.
type Growth struct {
	Count uint64
	Span  time.Duration // zero when the readings are not dated
}

// PerSecond returns the rate, if the readings are dated.
func (g Growth) PerSecond() (float64, bool) {
	if g.Span <= 0 {
		return 0, false
	}
	return float64(g.Count) / g.Span.Seconds(), true
}

var (
	oneReading = Gap{
		Detail: "there is only one counter reading, and totals since load prove nothing",
		Remedy: "read the counters twice, some seconds apart",
	}
	wasReset = Gap{
		Reason: Unreliable,
		Detail: "the counters were reset between the readings",
		Remedy: "read the counters twice more",
	}
	noSuchCounter = Gap{Reason: Unsupported, Detail: "not provided by this driver"}
)

// Keys returns every key that some feed has, in a fixed order.
func (c *Counters) Keys() []Key { return c.keys(func(Counter) bool { return true }) }

// KeysOf is Keys for some of the counters.
func (c *Counters) KeysOf(counters ...Counter) []Key {
	return c.keys(func(counter Counter) bool { return slices.Contains(counters, counter) })
}

func (c *Counters) keys(wanted func(Counter) bool) []Key {
	var keys []Key
	for _, feed := range c.Feeds {
		for i := range feed.Columns {
			if key := feed.Columns[i].Key; wanted(key.Counter) {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, func(a, b Key) int {
		return (int(a.Counter)-int(b.Counter))<<8 + int(a.Priority) - int(b.Priority)
	})
	return slices.Compact(keys)
}

// Feed returns the feed that answers for key, or nil.
func (c *Counters) Feed(key Key) *Feed {
	feed, _ := c.find(key)
	return feed
}

// find also returns the feed's first column of the key.
func (c *Counters) find(key Key) (_ *Feed, first int) {
	for _, feed := range c.Feeds {
		for i := range feed.Columns {
			if feed.Columns[i].Key == key && len(feed.Readings) > 0 {
				return feed, i
			}
		}
	}
	return nil, 0
}

func (c *Counters) gap(key Key) Gap {
	if c.Lacks.Has(key.Counter) {
		return noSuchCounter
	}
	return c.Gap
}

// Latest returns a counter's lifetime total at the last reading.
func (c *Counters) Latest(key Key) Fact[uint64] {
	feed, first := c.find(key)
	if feed == nil {
		return Unknown[uint64](c.gap(key))
	}
	last := feed.Readings[len(feed.Readings)-1]
	var total uint64
	names := ""
	for i := first; i < len(feed.Columns); i++ {
		column := &feed.Columns[i]
		if column.Key != key {
			continue
		}
		if last.Values[i] == Missing {
			return Unknown[uint64](column.unread())
		}
		total, names = total+last.Values[i]*column.scale(), column.addName(names)
	}
	return Known(total, feed.source(names))
}

// Growth returns how far a counter moved from the first reading to the last.
// It sees through wraps, and starts over at a reset. The gap's reason is
// Unsupported only when the device is known to have no such counter.
func (c *Counters) Growth(key Key) Fact[Growth] {
	feed, first := c.find(key)
	if feed == nil {
		return Unknown[Growth](c.gap(key))
	}
	if len(feed.Readings) < 2 {
		return Unknown[Growth](oneReading)
	}
	readings := feed.sinceReset()
	if len(readings) < 2 {
		return Unknown[Growth](wasReset)
	}
	var growth Growth
	names := ""
	for i := first; i < len(feed.Columns); i++ {
		column := &feed.Columns[i]
		if column.Key != key {
			continue
		}
		for r := 1; r < len(readings); r++ {
			before, after := readings[r-1].Values[i], readings[r].Values[i]
			if before == Missing || after == Missing {
				return Unknown[Growth](column.unread())
			}
			step, _ := column.Step(before, after)
			growth.Count += step
		}
		names = column.addName(names)
	}
	if start := readings[0].At; !start.IsZero() {
		growth.Span = max(readings[len(readings)-1].At.Sub(start), 0)
	}
	return Known(growth, feed.source(names))
}

// sinceReset returns the readings from the last reset on. One counter that
// falls spoils the step for all: the others may have restarted and overtaken
// their old values.
func (f *Feed) sinceReset() []Reading {
	for r := len(f.Readings) - 1; r > 0; r-- {
		earlier := f.Readings[r-1].Values
		for i, after := range f.Readings[r].Values {
			before := earlier[i]
			if after >= before || before == Missing {
				continue
			}
			if _, ok := f.Columns[i].Step(before, after); !ok {
				return f.Readings[r:]
			}
		}
	}
	return f.Readings
}

func (f *Feed) source(names string) Source {
	source := f.Readings[len(f.Readings)-1].Source
	source.What = names
	return source
}

func (c Column) addName(names string) string {
	if names == "" {
		return c.Name
	}
	return names + " + " + c.Name
}

// Step returns the growth from one raw value to the next in the Key's unit, or
// false if the counter was reset. A fall counts as a wrap only when the column
// is narrow and the wrap accounts for less than a quarter of its range.
func (c Column) Step(before, after uint64) (uint64, bool) {
	if after >= before {
		return (after - before) * c.scale(), true
	}
	if c.Bits == 0 || c.Bits >= 64 {
		return 0, false
	}
	limit := uint64(1) << c.Bits
	if fall := before - after; fall < limit && limit-fall < limit/4 {
		return (limit - fall) * c.scale(), true
	}
	return 0, false
}

func (c Column) scale() uint64 { return uint64(max(c.Scale, 1)) }

func (c Column) unread() Gap {
	return Gap{Reason: NotUnderstood, Detail: "the counter " + c.Name + " could not be read"}
}
