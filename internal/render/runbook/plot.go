package runbook

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// History is pause, marks and retries over time.
type History []Period

// Period counts the events from the end of the period before it, or from zero.
type Period struct {
	End                    time.Duration
	Pauses, Marks, Retries uint64
}

func (h History) length(period int) time.Duration {
	if period == 0 {
		return h[0].End
	}
	return h[period].End - h[period-1].End
}

// Figure draws each kind's rate, one above the other.
func (h History) Figure(caption string) *Figure {
	const panel, bars = 62, 38
	f := &Figure{Caption: caption, Height: 3*panel + 18}
	total := h[len(h)-1].End
	for row, kind := range []struct {
		name, class string
		count       func(Period) uint64
	}{
		{"Pause frames", "caution", func(p Period) uint64 { return p.Pauses }},
		{"ECN marks", "mark", func(p Period) uint64 { return p.Marks }},
		{"Retries", "bad", func(p Period) uint64 { return p.Retries }},
	} {
		rates, sum := make([]float64, len(h)), uint64(0)
		for i, period := range h {
			rates[i], sum = float64(kind.count(period))/h.length(i).Seconds(), sum+kind.count(period)
		}
		peak, base := slices.Max(rates), float64(row+1)*panel
		summary := fmt.Sprintf("%s: none counted", kind.name)
		if sum > 0 {
			busiest := slices.Index(rates, peak)
			summary = fmt.Sprintf("%s: %d, at most %d in %v", kind.name, sum, kind.count(h[busiest]), fabric.Brief(h.length(busiest)))
		}
		f.label("", 0, base-bars-6, "%s", summary)
		f.line("faint", 0, base, 1, base, "")
		var start time.Duration
		for i, period := range h {
			if height := max(1, bars*rates[i]/peak); rates[i] > 0 {
				f.box(kind.class, float64(start)/float64(total), base-height, float64(period.End-start)/float64(total), height,
					fmt.Sprint(kind.count(period), " from ", fabric.Brief(start)))
			}
			start = period.End
		}
		f.AsText.Code += summary + "\n" + sparkline(rates) + "\n"
	}
	f.timeAxis(0, 0, total)
	f.AsText.Code += fmt.Sprint("from 0 to ", fabric.Brief(total))
	return f
}

func (f *Figure) timeAxis(left float64, from, to time.Duration) {
	f.label("small", left, f.Height-3, "%v", fabric.Brief(from))
	f.label("small middle", (left+1)/2, f.Height-3, "%v", fabric.Brief((from+to)/2))
	f.label("small end", 1, f.Height-3, "%v", fabric.Brief(to))
}

func sparkline(values []float64) string {
	const columns = 64
	levels, peak := []rune("·▁▂▃▄▅▆▇█"), max(slices.Max(values), math.SmallestNonzeroFloat64)
	var line strings.Builder
	for chunk := range slices.Chunk(values, (len(values)+columns-1)/columns) {
		line.WriteRune(levels[int(math.Ceil(slices.Max(chunk)/peak*8))])
	}
	return line.String()
}

var traceKeys = map[fabric.TraceKind]key{
	fabric.TraceRequest: {"mark", "request"}, fabric.TraceRepeat: {"caution", "sent again"},
	fabric.TraceResponse: {"unsure", "READ response"}, fabric.TraceACK: {"good", "ACK"}, fabric.TraceNAK: {"bad", "NAK"},
}

// TraceFigure plots PSN against time around a loss. The trace has points.
func TraceFigure(caption string, trace fabric.LossTrace) *Figure {
	const left, right, top, height = 0.1, 0.985, 10, 180
	f := &Figure{Caption: caption, Height: top + height + 26}
	first, last := trace.Points[0].At, trace.Points[0].At
	var low, high int32
	for _, point := range trace.Points {
		first, last, low, high = min(first, point.At), max(last, point.At), min(low, point.Offset), max(high, point.Offset)
	}
	y := func(offset int32) float64 { return top + height*float64(high-offset)/float64(max(high-low, 1)) }
	f.line("bad dashed", left, y(0), 1, y(0), "the lost packet")
	f.label("end", left-0.015, y(0)+4, "lost")
	for _, offset := range []int32{low, high} {
		if math.Abs(y(offset)-y(0)) > 14 {
			f.line("faint", left, y(offset), 1, y(offset), "")
			f.label("small end", left-0.015, y(offset)+4, "%+d", offset)
		}
	}
	for _, point := range trace.Points {
		radius, k := 2.5, traceKeys[point.Kind]
		if point.Kind == fabric.TraceNAK {
			radius = 5
		}
		f.dot(k.Class, left+(right-left)*float64(point.At-first)/float64(max(last-first, 1)), y(point.Offset), radius)
		if !slices.Contains(f.Legend, k) {
			f.Legend = append(f.Legend, k)
		}
	}
	f.timeAxis(left, 0, last-first)
	f.AsText.Table = traceRuns(trace.Points, first)
	return f
}

// traceRuns joins consecutive packets of one kind into a row, and leaves out ACKs.
func traceRuns(points []fabric.TracePoint, start time.Duration) *Table {
	const mostRows = 12
	points = slices.DeleteFunc(slices.Clone(points), func(p fabric.TracePoint) bool { return p.Kind == fabric.TraceACK })
	table := &Table{Headings: []string{"Time", "Packets", "PSN, from the lost one"}}
	for len(points) > 0 && len(table.Rows) < mostRows {
		count := 1
		for count < len(points) && points[count].Kind == points[0].Kind && points[count].Offset == points[count-1].Offset+1 {
			count++
		}
		psns := fmt.Sprint(points[0].Offset)
		if count > 1 {
			psns += fmt.Sprint(" to ", points[count-1].Offset)
		}
		table.Rows = append(table.Rows, Row(fmt.Sprint(fabric.Brief(points[0].At-start)), traceKeys[points[0].Kind].Text, psns))
		points = points[count:]
	}
	return table
}
