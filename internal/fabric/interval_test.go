package fabric

import (
	"testing"
	"time"
)

// series returns counters with one reading a second of one column.
func series(column Column, values ...uint64) Counters {
	column.Key = CNPSent.Total()
	feed := &Feed{Columns: []Column{column}}
	for i, value := range values {
		feed.Readings = append(feed.Readings, Reading{At: time.Unix(int64(1e9+i), 0), Values: []uint64{value}})
	}
	return Counters{Feeds: []*Feed{feed}}
}

func TestGrowth(t *testing.T) {
	for _, c := range []struct {
		name     string
		counters Counters
		want     Growth
		gap      Gap
	}{
		{"plain", series(Column{}, 100, 130, 170), Growth{70, 2 * time.Second}, Gap{}},
		{"scaled", series(Column{Scale: 4}, 100, 110), Growth{40, time.Second}, Gap{}},
		{"a 32-bit wrap", series(Column{Bits: 32}, 1<<32-5, 7), Growth{12, time.Second}, Gap{}},
		{"a 32-bit reset", series(Column{Bits: 32}, 1<<30, 7), Growth{}, wasReset},
		{"a 64-bit counter does not wrap", series(Column{}, 1<<32-5, 7), Growth{}, wasReset},
		{"readings after a reset", series(Column{}, 900, 3, 8), Growth{5, time.Second}, Gap{}},
		{"one reading", series(Column{}, 900), Growth{}, oneReading},
		{"an unread value", series(Column{}, 1, Missing), Growth{}, Column{}.unread()},
		{"no such counter", Counters{Lacks: CounterRange(0, CounterCount-1)}, Growth{}, noSuchCounter},
	} {
		if got := c.counters.Growth(CNPSent.Total()); got.Value() != c.want || got.Gap() != c.gap {
			t.Errorf("%s: got %+v (%v), want %+v (%v)", c.name, got.Value(), got.Gap(), c.want, c.gap)
		}
	}
}

func TestOneFallingCounterSpoilsItsReading(t *testing.T) {
	counters := Counters{Feeds: []*Feed{{
		Columns:  []Column{{Key: CNPSent.Total()}, {Key: AckTimeouts.Total()}},
		Readings: []Reading{{Values: []uint64{900, 2}}, {Values: []uint64{3, 5}}},
	}}}
	if got := counters.Growth(AckTimeouts.Total()); got.Known() {
		t.Errorf("got %+v across a reset", got.Value())
	}
}
