package fabric

import (
	"slices"
	"strings"
	"testing"
)

func TestGroupByDevice(t *testing.T) {
	for _, want := range []string{
		"NODE2 node2 node2.",
		"leaf1 leaf1(FDO123) leaf1.dc1 leaf1.dc1.example",
		"node1 | node1.east | node1.west",
		"node1 | node10 | node1x.example",
		"10 | 10.0.0.1 | 10.0.0.2",
	} {
		permutations(strings.Fields(strings.ReplaceAll(want, "|", "")), func(names []string) {
			var groups []string
			for _, group := range GroupByDevice(names, func(name string) string { return name }) {
				slices.Sort(group)
				groups = append(groups, strings.Join(group, " "))
			}
			slices.Sort(groups)
			if got := strings.Join(groups, " | "); got != want {
				t.Errorf("%v: got %s, want %s", names, got, want)
			}
		})
	}
}

func TestCounterSetHoldsEveryCounter(t *testing.T) {
	all := CounterRange(0, CounterCount-1)
	for c := range CounterCount {
		if one := (CounterSet{}).With(c); !all.Has(c) || all.Without(one).Has(c) || all.Without(one).Union(one) != all {
			t.Errorf("%s is lost", c.Info().Name)
		}
	}
}
