package exporter

import (
	"slices"
	"testing"
)

func TestEveryLabelIsDeclared(t *testing.T) {
	r := newRig(t)
	r.Sample(t.Context())
	for _, family := range must(r.Gather()) {
		d, declared := declarations[family.GetName()]
		if d.Group != Verdicts {
			d.Labels = slices.Concat(d.Labels, []string{"device", "port", "netdev"})
		}
		for _, pair := range family.Metric[0].Label {
			declared = declared && slices.Contains(d.Labels, pair.GetName())
		}
		if !declared {
			t.Errorf("%s has %v, and declares %v", family.GetName(), family.Metric[0].Label, d.Labels)
		}
	}
}
