package exporter

import (
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// metric declares a family of series. One whose name ends in _total is a counter.
type metric struct{ name, help string }

// labels is immutable, so the series of a port share its pairs.
type labels []*dto.LabelPair

// with returns a copy that has one more label, in the order of names.
func (l labels) with(name, value string) labels {
	return l.withPairs(newPair(name, value))
}

func newPair(name, value string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: new(strings.ToValidUTF8(value, "\uFFFD"))}
}

// withPairs is with for pairs that many series share. It leaves out those that are nil.
func (l labels) withPairs(pairs ...*dto.LabelPair) labels {
	all := append(make(labels, 0, len(l)+len(pairs)), l...)
	for _, pair := range pairs {
		if pair != nil {
			at, _ := slices.BinarySearchFunc(all, pair, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
			all = slices.Insert(all, at, pair)
		}
	}
	return all
}

// pairs makes each pair of one label once.
type pairs struct {
	name    string
	byValue map[string]*dto.LabelPair
}

func newPairs(name string) pairs { return pairs{name, map[string]*dto.LabelPair{}} }

func (p pairs) of(value string) *dto.LabelPair {
	pair := p.byValue[value]
	if pair == nil {
		pair = newPair(p.name, value)
		p.byValue[value] = pair
	}
	return pair
}

// withKnown leaves the label out if its value is empty.
func (l labels) withKnown(name, value string) labels {
	if value == "" {
		return l
	}
	return l.with(name, value)
}

// families holds series in the form that client_golang encodes. They are built
// once for each sample, where a registry would check and sort them at each scrape.
type families map[string]*dto.MetricFamily

// Most series have one of these values.
var (
	commonGauges = [...]*dto.Gauge{{Value: new(0.0)}, {Value: new(1.0)}}
	zeroCounter  = &dto.Counter{Value: new(0.0)}
)

func (f families) add(m metric, about labels, value float64) {
	family := f[m.name]
	if family == nil {
		family = &dto.MetricFamily{Name: new(m.name), Help: new(m.help), Type: dto.MetricType_GAUGE.Enum()}
		if strings.HasSuffix(m.name, "_total") {
			family.Type = dto.MetricType_COUNTER.Enum()
		}
		f[m.name] = family
	}
	family.Metric = append(family.Metric, newSeries(family.GetType(), about, value))
}

func newSeries(kind dto.MetricType, about labels, value float64) *dto.Metric {
	switch {
	case kind == dto.MetricType_COUNTER && value == 0:
		return &dto.Metric{Label: about, Counter: zeroCounter}
	case kind == dto.MetricType_COUNTER:
		return &dto.Metric{Label: about, Counter: &dto.Counter{Value: new(value)}}
	case value == 0 || value == 1:
		return &dto.Metric{Label: about, Gauge: commonGauges[int(value)]}
	}
	return &dto.Metric{Label: about, Gauge: &dto.Gauge{Value: new(value)}}
}

func (f families) sorted() []*dto.MetricFamily {
	return slices.SortedFunc(maps.Values(f), func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
