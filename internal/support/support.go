// Package support packs a case for a vendor or a colleague: what an audit used
// of its inputs, its profile and its report.
package support

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/support/redact"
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
	// Redact renames devices and addresses.
	Redact bool
	// Include names files and folders that are stored as they are, and never audited.
	Include []string
}

// Packed is a finished bundle, with what its maker must be told.
type Packed struct {
	*bundle.Bundle
	Included int
	// Changed is the first finding that differs in an audit of the bundle, or nil.
	Changed *rules.Finding
	// Renamed gives, for each name and address that Redact replaced, what it was.
	Renamed map[string]string
	// NotRenamed holds the devices that are called after files whose names the readers need.
	NotRenamed []string
}

// Pack makes the bundle, and audits it.
func (c Case) Pack(ctx context.Context) (*Packed, error) {
	included, err := readIncluded(c.Include)
	if err != nil {
		return nil, err
	}
	model, inputs, err := c.gather(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(inputs, func(in bundle.Input) bool { return in.Unread == "" }) {
		return nil, errors.New("the inputs hold nothing that rocevet reads")
	}
	if err := c.cutDown(ctx, inputs); err != nil {
		return nil, err
	}
	var packed *Packed
	if original := (audit{model, rules.Judge(model, c.Profile, rules.Options{}).Findings}); c.Redact {
		packed, err = c.packRedacted(ctx, inputs, original)
	} else {
		packed, err = c.pack(ctx, inputs, original, nil)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range included {
		packed.Include(file.Path, file.Data)
	}
	packed.Included = len(included)
	return packed, nil
}

// pack stores the inputs, under other names if there is a renamer. The reports
// come from an audit of the bundle itself, so that they cannot hold what it left out.
func (c Case) pack(ctx context.Context, inputs []bundle.Input, want audit, names *redact.Renamer) (*Packed, error) {
	profile := c.Profile
	profileText, err := profile.YAML()
	if err == nil && names != nil {
		profileText = []byte(names.Profile(string(profileText)))
		profile, err = profiles.Parse("profile.yaml", profileText)
	}
	if err != nil {
		return nil, err
	}
	b := bundle.New(c.Release, time.Now(), profileText)
	for _, in := range inputs {
		if names != nil {
			if in, err = renamed(in, names); err != nil {
				return nil, err
			}
		}
		b.AddInput(in)
	}
	got, err := addReports(ctx, b, profile)
	if err != nil {
		return nil, err
	}
	if names != nil {
		changed := firstDifference(want.findings, got.findings, causeUnder(names.Path), causeUnder(nil))
		return &Packed{Bundle: b, Renamed: names.Originals(), Changed: changed}, nil
	}
	return &Packed{Bundle: b, Changed: firstDifference(want.findings, got.findings, want.wording(), got.wording())}, nil
}

// addReports audits a bundle, and adds the reports to it.
func addReports(ctx context.Context, b *bundle.Bundle, profile *profiles.Profile) (audit, error) {
	var packed bytes.Buffer
	if err := b.Write(&packed); err != nil {
		return audit{}, err
	}
	model, err := collect.Read(ctx, collect.Options{}, collect.Stored([]string{"-"}, &packed)...)
	if err != nil {
		return audit{}, err
	}
	report := reports.Report{Result: rules.Judge(model, profile, rules.Options{}), Model: model, Profile: profile}
	for _, format := range []reports.Format{reports.HTML, reports.JSON} {
		var text bytes.Buffer
		if err := report.Write(&text, format); err != nil {
			return audit{}, err
		}
		b.AddReport(string(format), text.Bytes())
	}
	return audit{model, report.Result.Findings}, nil
}
