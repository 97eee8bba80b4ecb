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
	at, _ := slices.BinarySearchFunc(l, name, func(pair *dto.LabelPair, name string) int { return strings.Compare(pair.GetName(), name) })
	pair := &dto.LabelPair{Name: &name, Value: new(strings.ToValidUTF8(value, "\uFFFD"))}
	return slices.Concat(l[:at], labels{pair}, l[at:])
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

func (f families) add(m metric, about labels, value float64) {
	family := f[m.name]
	if family == nil {
		family = &dto.MetricFamily{Name: new(m.name), Help: new(m.help), Type: dto.MetricType_GAUGE.Enum()}
		if strings.HasSuffix(m.name, "_total") {
			family.Type = dto.MetricType_COUNTER.Enum()
		}
		f[m.name] = family
	}
	series := &dto.Metric{Label: about}
	if family.GetType() == dto.MetricType_COUNTER {
		series.Counter = &dto.Counter{Value: &value}
	} else {
		series.Gauge = &dto.Gauge{Value: &value}
	}
	family.Metric = append(family.Metric, series)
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
