package agent

import (
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/rules"
)

func TestRunRestartsWithAChangeOrAGap(t *testing.T) {
	publisher := NewPublisher(nil, Options{Interval: 10 * time.Second})
	start := time.Unix(1e9, 0)
	for _, step := range []struct {
		at, since time.Duration // seconds
		verdict   rules.Verdict
		published bool
	}{
		{0, 0, rules.Ready, true}, {10, 0, rules.Ready, true},
		{20, 20, rules.NotReady, false}, {30, 30, rules.Ready, true},
		{70, 30, rules.Ready, true}, {111, 111, rules.Ready, true},
	} {
		publisher.Offer(nodereport.Report{Verdict: step.verdict}, start.Add(step.at*time.Second))
		if !step.published {
			continue
		}
		got := <-publisher.pending
		if got.Verdict != step.verdict || got.Since.Sub(start) != step.since*time.Second || got.Validity != 40*time.Second {
			t.Errorf("at %d s: %+v", step.at, got)
		}
	}
}
