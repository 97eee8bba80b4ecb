package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/runbook"
)

func (r Report) trafficSection() runbook.Section {
	const shownCaptures, shownTraces = 4, 2
	section := runbook.Section{Title: "Pause, marks and retries", Blocks: r.counterBlocks()}
	for _, c := range r.Model.Captures[:min(len(r.Model.Captures), shownCaptures)] {
		var history runbook.History
		for i, b := range c.Timeline.Buckets {
			history = append(history, runbook.Period{
				End: time.Duration(i+1) * c.Timeline.Step, Pauses: uint64(b.Pauses), Marks: uint64(b.Marks), Retries: uint64(b.Retries),
			})
		}
		if len(history) > 1 {
			section.Blocks = append(section.Blocks, runbook.Block{Figure: history.Figure("Over the capture " + c.Name())})
		}
		for _, trace := range c.Traces[:min(len(c.Traces), shownTraces)] {
			if len(trace.Points) > 0 {
				caption := fmt.Sprintf("PSN against time around the loss of PSN %d, from %s to %s", trace.PSN, trace.Flow.From, trace.Flow.To)
				section.Blocks = append(section.Blocks, runbook.Block{Figure: runbook.TraceFigure(caption, trace)})
			}
		}
	}
	return section
}

var (
	pauseCounters = []fabric.Counter{fabric.RxPauseFrames, fabric.TxPauseFrames, fabric.RxGlobalPauseFrames, fabric.TxGlobalPauseFrames}
	markCounters  = []fabric.Counter{fabric.ECNMarked, fabric.QueueMarked}
	retryCounters = []fabric.Counter{fabric.SequenceNAKs, fabric.ImpliedNAKs, fabric.AckTimeouts}
)

// growthOf sums counters over every priority. It is unknown if none of them is known.
func growthOf(counters *fabric.Counters, keys []fabric.Key, kinds []fabric.Counter) (sum fabric.Fact[uint64], span time.Duration) {
	for _, key := range keys {
		if !slices.Contains(kinds, key.Counter) {
			continue
		}
		if growth, known := counters.Growth(key).Get(); known {
			sum, span = fabric.Known(sum.Value()+growth.Count, fabric.Source{}), max(span, growth.Span)
		}
	}
	return sum, span
}

// congestion is how far a port's pause, mark and retry counters moved.
type congestion struct {
	fabric.Endpoint
	pauses, marks, retries fabric.Fact[uint64]
	span                   time.Duration
}

func congestionOf(counters *fabric.Counters) (c congestion) {
	keys := counters.Keys()
	var spans [3]time.Duration
	c.pauses, spans[0] = growthOf(counters, keys, pauseCounters)
	c.marks, spans[1] = growthOf(counters, keys, markCounters)
	c.retries, spans[2] = growthOf(counters, keys, retryCounters)
	c.span = slices.Max(spans[:])
	return c
}

// counterBlocks lists the most congested ports, and draws those that were read more than twice.
func (r Report) counterBlocks() []runbook.Block {
	const shownPorts, drawnPorts = 10, 3
	var ports []congestion
	for _, d := range r.Model.Devices {
		for _, p := range d.Ports {
			if c := congestionOf(&p.Counters); c.pauses.Value()+c.marks.Value()+c.retries.Value() > 0 {
				c.Endpoint = fabric.Endpoint{Device: d, Port: p}
				ports = append(ports, c)
			}
		}
	}
	if len(ports) == 0 {
		return nil
	}
	slices.SortStableFunc(ports, func(a, b congestion) int {
		return cmp.Or(cmp.Compare(b.retries.Value(), a.retries.Value()), cmp.Compare(b.pauses.Value(), a.pauses.Value()),
			cmp.Compare(b.marks.Value(), a.marks.Value()))
	})
	table := &runbook.Table{Headings: []string{"Port", "Pause frames", "ECN marks", "Retries", "In"}}
	blocks := append([]runbook.Block{{Table: table}}, leftOut(len(ports)-shownPorts, "ports")...)
	for i, c := range ports[:min(len(ports), shownPorts)] {
		span := "?"
		if c.span > 0 {
			span = fabric.Brief(c.span).String()
		}
		table.Rows = append(table.Rows, runbook.Row(c.String(), orUnknown(c.pauses), orUnknown(c.marks), orUnknown(c.retries), span))
		if history := historyOf(&c.Port.Counters); i < drawnPorts && len(history) > 1 {
			blocks = append(blocks, runbook.Block{Figure: history.Figure(c.String())})
		}
	}
	return blocks
}

// historyOf pairs the feeds' readings by their number, as they were read in rounds.
func historyOf(counters *fabric.Counters) runbook.History {
	var history runbook.History
	var elapsed time.Duration
	for round := 2; ; round++ {
		var step fabric.Counters
		for _, feed := range counters.Feeds {
			if len(feed.Readings) >= round {
				step.Feeds = append(step.Feeds, &fabric.Feed{Columns: feed.Columns, Readings: feed.Readings[round-2 : round]})
			}
		}
		c := congestionOf(&step)
		if c.span == 0 {
			return history
		}
		elapsed += c.span
		history = append(history, runbook.Period{End: elapsed, Pauses: c.pauses.Value(), Marks: c.marks.Value(), Retries: c.retries.Value()})
	}
}
