// Package support packs a case for a vendor or a colleague: the inputs that an
// audit used, its profile and its report.
package support

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/reports"
	"github.com/rocevet/rocevet/rules"
)

// Case is what is to be packed.
type Case struct {
	Inputs  []string
	Stdin   []byte // what the input "-" stands for
	Profile *profiles.Profile
	Release string // of rocevet
}

// Pack returns the bundle, with the first finding that differs in an audit of it, or nil.
func (c Case) Pack(ctx context.Context) (*bundle.Bundle, *rules.Finding, error) {
	profileText, err := c.Profile.YAML()
	if err != nil {
		return nil, nil, err
	}
	b := bundle.New(c.Release, time.Now(), profileText)
	original, err := collect.Read(ctx, collect.Options{Used: b.MarkUsed}, collect.Stored(c.Inputs, bytes.NewReader(c.Stdin))...)
	if err != nil {
		return nil, nil, err
	}
	sources := collect.Stored(c.Inputs, bytes.NewReader(c.Stdin))
	for _, name := range original.Storage.Included {
		b.MarkUsed(name, 0)
		sources = append(sources, input.Stored(name, nil))
	}
	for _, source := range sources {
		if err := source(ctx, b.AddInput); err != nil {
			return nil, nil, err
		}
	}
	if b.Inputs() == 0 {
		return nil, nil, errors.New("the inputs hold nothing that rocevet reads")
	}
	changed, err := addReports(ctx, b, original, c.Profile)
	return b, changed, err
}

// addReports audits the bundle itself, so that no report can hold what it left
// out. It returns the first finding that differs from those of the original, or nil.
func addReports(ctx context.Context, b *bundle.Bundle, original *fabric.Fabric, profile *profiles.Profile) (*rules.Finding, error) {
	var packed bytes.Buffer
	if err := b.Write(&packed); err != nil {
		return nil, err
	}
	model, err := collect.Read(ctx, collect.Options{}, collect.Stored([]string{"-"}, &packed)...)
	if err != nil {
		return nil, err
	}
	report := reports.Report{Result: rules.Judge(model, profile, rules.Options{}), Model: model, Profile: profile}
	for _, format := range []reports.Format{reports.HTML, reports.JSON} {
		var text bytes.Buffer
		if err := report.Write(&text, format); err != nil {
			return nil, err
		}
		b.AddReport(string(format), text.Bytes())
	}
	return firstDifference(rules.Judge(original, profile, rules.Options{}).Findings, report.Result.Findings), nil
}

// firstDifference ignores evidence, which may quote a checksum of a payload.
func firstDifference(want, got []rules.Finding) *rules.Finding {
	key := func(f *rules.Finding) [6]string {
		return [...]string{f.Rule, string(f.Status), f.Device, f.Port, f.Message, f.Found}
	}
	at := func(findings []rules.Finding, i int) *rules.Finding {
		if i < len(findings) {
			return &findings[i]
		}
		return nil
	}
	for i := range max(len(want), len(got)) {
		if w, g := at(want, i), at(got, i); w == nil || g == nil || key(w) != key(g) {
			return cmp.Or(w, g)
		}
	}
	return nil
}
