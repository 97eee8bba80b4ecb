package rules

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/topology"
)

func TestBatchesGiveTheResultOfJudgingInTurn(t *testing.T) {
	defer func(size int) { batchSize = size }(batchSize)
	profile := bufferProfile(t, "")
	for _, c := range slices.Concat(configCases, trafficCases, fabricCases) {
		s := newSite()
		c.alter(s)
		topology.Join(s.model)
		for range 2 {
			slices.Reverse(s.model.Devices)
			batchSize = len(s.model.Devices) + len(s.model.Links)
			want := Judge(s.model, profile, Options{Now: siteStart})
			batchSize = 1
			if got := Judge(s.model, profile, Options{Now: siteStart}); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: %s:\ngot  %+v\nwant %+v", c.rule, c.name, got, want)
			}
		}
	}
}

func TestPassesThatAreOnlyCountedChangeNoOtherFinding(t *testing.T) {
	profile := bufferProfile(t, "")
	for _, c := range slices.Concat(configCases, trafficCases, fabricCases) {
		s := newSite()
		c.alter(s)
		all := s.judge(profile, Options{})
		counted := Judge(s.model, profile, Options{Now: siteStart})
		for _, finding := range counted.Findings {
			if !slices.ContainsFunc(all.Findings, func(f Finding) bool { return reflect.DeepEqual(f, finding) }) {
				t.Errorf("%s: %s: with All, this finding differs: %+v", c.rule, c.name, finding)
			}
		}
		if !maps.Equal(counted.Coverage.Statuses, all.Coverage.Statuses) {
			t.Errorf("%s: %s: the counts are %v, and %v with All", c.rule, c.name, counted.Coverage.Statuses, all.Coverage.Statuses)
		}
	}
}
