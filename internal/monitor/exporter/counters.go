package exporter

import (
	"maps"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/rocevet/rocevet/internal/fabric"
)

// keepTotals is how long the wraps of a counter are remembered while it cannot be read.
const keepTotals = time.Hour

// counterMetric is how a counter of the model is published.
type counterMetric struct {
	metric
	// perUnit is how many of the model's units make one of the metric's.
	perUnit float64
}

var counterMetrics = func() (all [fabric.CounterCount]counterMetric) {
	for c := range fabric.CounterCount {
		info := c.Info()
		name, perUnit := info.Name, 1.0
		if stem, isTime := strings.CutSuffix(name, "_microseconds"); isTime {
			name, perUnit = stem+"_seconds", 1e6
		}
		var names []string
		if info.Direction != "" {
			names = append(names, "direction")
		}
		if c <= fabric.QueueMarked { // the last that is counted by priority
			names = append(names, "priority")
		}
		all[c] = counterMetric{declare(Counters, "roce_"+name+"_total", info.Help+".", names...), perUnit}
	}
	return all
}()

var (
	directionPairs = map[string]*dto.LabelPair{"rx": newPair("direction", "rx"), "tx": newPair("direction", "tx")}
	priorityPairs  = func() map[fabric.Priority]*dto.LabelPair {
		all := map[fabric.Priority]*dto.LabelPair{}
		for priority := range fabric.Priority(fabric.PriorityCount) {
			all[priority] = newPair("priority", priority.String())
		}
		return all
	}()
)

// addCounters publishes a port's counters. The members of a bond share their
// RDMA device's, which are published once, under the bond's name: counted holds
// the feeds that earlier ports have published.
func (f families) addCounters(p port, widen widener, counted map[*fabric.Feed]bool) {
	own := p.labels(p.Name)
	var published []*fabric.Feed
	for _, key := range p.Counters.Keys() {
		feed := p.Counters.Feed(key)
		if feed == nil || counted[feed] {
			continue
		}
		if !slices.Contains(published, feed) {
			published = append(published, feed)
		}
		about, netdev := own, p.Name
		if p.SharesWithBond(feed) {
			netdev = p.RDMA.Bond.Name
			about = p.labels(netdev)
		}
		total, ok := latest(feed, key, func(column fabric.Column, raw uint64) uint64 {
			return widen(columnID{p.system, netdev, column.Name}, column, raw)
		})
		if !ok {
			continue
		}
		about = about.withPairs(directionPairs[key.Counter.Info().Direction], priorityPairs[key.Priority])
		m := counterMetrics[key.Counter]
		f.add(m.metric, about, float64(total)/m.perUnit)
	}
	for _, feed := range published {
		counted[feed] = p.SharesWithBond(feed)
	}
}

// latest adds up the last values of a key's columns, unless one was not read.
func latest(feed *fabric.Feed, key fabric.Key, value func(fabric.Column, uint64) uint64) (total uint64, ok bool) {
	raw := feed.Readings[len(feed.Readings)-1].Values
	for i := range feed.Columns {
		if feed.Columns[i].Key != key {
			continue
		}
		if raw[i] == fabric.Missing {
			return 0, false
		}
		total += value(feed.Columns[i], raw[i])
	}
	return total, true
}

type columnID struct{ system, netdev, name string }

// totals follows the counters that are narrow enough to wrap.
type totals map[columnID]runningTotal

type runningTotal struct {
	raw, total uint64
	seen       time.Time
}

// widener turns a column's raw value into a total that includes its wraps.
type widener func(id columnID, column fabric.Column, raw uint64) uint64

// at returns the widener for one sample. After a reset a total starts again
// from the device's own value, which Prometheus takes for a reset too.
func (t totals) at(now time.Time) widener {
	return func(id columnID, column fabric.Column, raw uint64) uint64 {
		total, _ := column.Step(0, raw)
		if column.Bits == 0 {
			return total
		}
		if step, continues := column.Step(t[id].raw, raw); continues {
			total = t[id].total + step
		}
		t[id] = runningTotal{raw, total, now}
		return total
	}
}

func (t totals) forget(now time.Time) {
	maps.DeleteFunc(t, func(_ columnID, total runningTotal) bool { return now.Sub(total.seen) > keepTotals })
}
