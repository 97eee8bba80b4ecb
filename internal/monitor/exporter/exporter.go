// Package exporter judges a host again and again in the background, and
// publishes the latest judgement as Prometheus metrics and a status page. A
// scrape never reads a device.
package exporter

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

const (
	// MinInterval is the least time between two samples.
	MinInterval = 100 * time.Millisecond

	// A judgement is stale after staleIntervals, and no sooner than minStale.
	staleIntervals = 3
	minStale       = 3 * time.Second
)

// Options configures an Exporter.
type Options struct {
	Source   Source
	Interval time.Duration
	// LoadProfile is called by New, and for each reload.
	LoadProfile func() (*profiles.Profile, error)
	// VerdictsOnly leaves out the ports' counters and settings.
	VerdictsOnly bool
	Release      string
	// Observe is told of each judgement, by the sampling goroutine. It may be nil.
	Observe func(*Judgement)
	Log     *slog.Logger
}

// Judgement is one sample with its result. Nothing in it changes once it is made.
type Judgement struct {
	Sample
	At      time.Time
	Profile *profiles.Profile
	// Result lists the passes and skips too. It is nil if the sample has no model.
	Result *rules.Result

	series families
}

// Verdict returns the result's verdict, or incomplete if there is no result.
func (j *Judgement) Verdict() rules.Verdict {
	if j.Result == nil {
		return rules.Incomplete
	}
	return j.Result.Verdict
}

// Exporter holds the latest judgement.
type Exporter struct {
	options Options
	now     func() time.Time

	profile      atomic.Pointer[profiles.Profile]
	reloadFailed atomic.Bool
	reloaded     chan struct{}
	latest       atomic.Pointer[Judgement]
	totals       totals
}

// New loads the profile, and returns an exporter that has not sampled yet.
func New(options Options) (*Exporter, error) {
	if options.Interval < MinInterval {
		return nil, fmt.Errorf("--interval %v is below the least of %v", options.Interval, MinInterval)
	}
	profile, err := options.LoadProfile()
	if err != nil {
		return nil, err
	}
	e := &Exporter{options: options, now: time.Now, reloaded: make(chan struct{}, 1), totals: totals{}}
	e.profile.Store(profile)
	e.latest.Store(&Judgement{})
	return e, nil
}

// Run samples until ctx ends. It fails only if the first sample does, which
// points to a mistake in the command. It does not wait for a read that hangs.
func (e *Exporter) Run(ctx context.Context) error {
	ended := make(chan error, 1)
	go func() { ended <- e.sampleUntil(ctx) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-ended:
		return err
	}
}

func (e *Exporter) sampleUntil(ctx context.Context) error {
	ticker := time.NewTicker(e.options.Interval)
	defer ticker.Stop()
	if err := e.Sample(ctx).Err; err != nil && ctx.Err() == nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-e.reloaded:
		case <-ticker.C:
		}
		e.Sample(ctx)
	}
}

// Sample reads the source once, and publishes the judgement. It is for one
// goroutine, and not for use beside Run.
func (e *Exporter) Sample(ctx context.Context) *Judgement {
	j := &Judgement{Profile: e.profile.Load()}
	j.Sample = e.options.Source(ctx, j.Profile)
	if ctx.Err() != nil {
		return j // a sample that was cut short says nothing about the host
	}
	j.At = e.now()
	before := e.latest.Load()
	j.Reads = keepReadTimes(j.Reads, before.Reads)
	if j.Err == nil {
		options := rules.Options{Now: j.At, All: true}
		if before.Profile == j.Profile && before.Result != nil {
			options.Digest = before.Result.Profile.Digest
		}
		j.Result = rules.Judge(j.Model, j.Profile, options)
		j.series = e.describe(j)
	}
	e.latest.Store(j)
	e.logChanges(before, j)
	if e.options.Observe != nil {
		e.options.Observe(j)
	}
	return j
}

// keepReadTimes lets the age of a collector that fails count from its last success.
func keepReadTimes(reads, before []Read) []Read {
	for i, read := range reads {
		if at := slices.IndexFunc(before, read.sameCollector); at >= 0 && read.At.IsZero() {
			reads[i].At = before[at].At
		}
	}
	return reads
}

// Reload loads the profile again, and has Run judge by it at once. If that
// fails, the profile in use stays.
func (e *Exporter) Reload() {
	profile, err := e.options.LoadProfile()
	e.reloadFailed.Store(err != nil)
	if err != nil {
		e.options.Log.Error("cannot reload the profile, so the old one stays", "error", err)
		return
	}
	e.profile.Store(profile)
	e.options.Log.Info("reloaded the profile", "name", profile.Name, "digest", profile.Digest())
	select {
	case e.reloaded <- struct{}{}:
	default:
	}
}

// fresh returns the latest judgement. One that is stale keeps only its times.
func (e *Exporter) fresh() (j *Judgement, stale bool) {
	j = e.latest.Load()
	if e.now().Sub(j.At) <= max(staleIntervals*e.options.Interval, minStale) {
		return j, false
	}
	return &Judgement{At: j.At, Sample: Sample{Reads: j.Reads}}, true
}

func (e *Exporter) logChanges(before, j *Judgement) {
	for _, read := range j.Reads {
		at := slices.IndexFunc(before.Reads, read.sameCollector)
		switch failed := at >= 0 && before.Reads[at].Err != nil; {
		case read.Err != nil && !failed:
			e.options.Log.Error("cannot read", "collector", read.Collector, "device", read.Device, "error", read.Err)
		case read.Err == nil && failed:
			e.options.Log.Info("can read again", "collector", read.Collector, "device", read.Device)
		}
	}
	if because := j.decisiveRules(); before.At.IsZero() || j.Verdict() != before.Verdict() || because != before.decisiveRules() {
		e.options.Log.Info("judged", "verdict", j.Verdict(), "rules", because)
	}
}

// decisiveRules names the rules that failed, or are required and unknown.
func (j *Judgement) decisiveRules() string {
	if j.Result == nil {
		return ""
	}
	var ids []string
	for i := range j.Result.Findings {
		if finding := &j.Result.Findings[i]; finding.Status == rules.Fail || finding.Required {
			ids = append(ids, finding.Rule)
		}
	}
	return strings.Join(slices.Compact(ids), ",")
}
