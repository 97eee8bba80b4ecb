// Package support packs a case for a vendor or a colleague: what an audit used
// of its inputs, its profile and its report.
package support

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/parallel"
	"github.com/rocevet/rocevet/internal/render/progress"
	"github.com/rocevet/rocevet/internal/support/excerpt"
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
	model, all, err := c.gather(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(all.inputs, func(in bundle.Input) bool { return in.Unread == "" }) {
		return nil, errors.New("the inputs hold nothing that rocevet reads")
	}
	packed, err := c.cutAndPack(ctx, all, model)
	if err != nil {
		return nil, err
	}
	for _, file := range included {
		packed.Include(file.Path, file.Data)
	}
	packed.Included = len(included)
	return packed, nil
}

func (c Case) cutAndPack(ctx context.Context, all gathered, model *fabric.Fabric) (packed *Packed, err error) {
	inputs := all.inputs
	original := audit{model: model, findings: sync.OnceValue(func() []rules.Finding { return rules.Judge(model, c.Profile, rules.Options{}).Findings })}
	if c.Redact {
		if err := c.cutDown(ctx, all, nil); err != nil {
			return nil, err
		}
		return c.packRedacted(ctx, inputs, original)
	}
	// The audit that gives the reports also shows whether a cut has lost anything.
	err = c.cutDown(ctx, all, func() bool {
		var comparing sync.WaitGroup
		var same bool
		b, got, err := c.store(ctx, inputs, nil, func(stored *fabric.Fabric) {
			want, got := c.ofTexts(model, inputs), c.ofTexts(stored, inputs)
			comparing.Go(func() { same = excerpt.SameModel(want, got) })
		})
		if comparing.Wait(); err != nil || !same {
			return false
		}
		if packed = (&Packed{Bundle: b}); len(model.Captures) > 0 {
			packed.Changed = original.firstChange(got)
		}
		return true
	})
	if err != nil || packed != nil {
		return packed, err
	}
	return c.pack(ctx, inputs, original, nil)
}

func (c Case) pack(ctx context.Context, inputs []bundle.Input, want audit, names *redact.Renamer) (*Packed, error) {
	b, got, err := c.store(ctx, inputs, names, func(*fabric.Fabric) {})
	if err != nil {
		return nil, err
	}
	if names != nil {
		changed := firstDifference(want.findings(), got.findings(), causeUnder(names.Path), causeUnder(nil))
		return &Packed{Bundle: b, Renamed: names.Originals(), Changed: changed}, nil
	}
	return &Packed{Bundle: b, Changed: want.firstChange(got)}, nil
}

// store stores the inputs, under other names if there is a renamer. The reports
// come from an audit of the bundle itself, so that they cannot hold what it left out. Its model goes to onRead first.
func (c Case) store(ctx context.Context, inputs []bundle.Input, names *redact.Renamer, onRead func(*fabric.Fabric)) (*bundle.Bundle, audit, error) {
	profile := c.Profile
	profileText, err := profile.YAML()
	if err == nil && names != nil {
		profileText = []byte(names.Profile(string(profileText)))
		profile, err = profiles.Parse("profile.yaml", profileText)
	}
	if err != nil {
		return nil, audit{}, err
	}
	b := bundle.New(c.Release, time.Now(), profileText)
	for _, in := range inputs {
		if names != nil {
			if in, err = renamed(in, names); err != nil {
				return nil, audit{}, err
			}
		}
		b.AddInput(in)
	}
	model, err := readBundle(ctx, b)
	if err != nil {
		return nil, audit{}, err
	}
	onRead(model)
	got, err := addReports(b, model, profile)
	return b, got, err
}

func readBundle(ctx context.Context, b *bundle.Bundle) (*fabric.Fabric, error) {
	progress.Stage(ctx, "Auditing the bundle")
	packed, packing := io.Pipe()
	var writing sync.WaitGroup
	writing.Go(func() { packing.CloseWithError(b.WriteTar(packing)) })
	model, err := collect.Read(ctx, collect.Options{}, collect.Stored([]string{"-"}, packed)...)
	packed.CloseWithError(err)
	writing.Wait()
	return model, err
}

// addReports judges a bundle's model, and adds the reports to the bundle.
func addReports(b *bundle.Bundle, model *fabric.Fabric, profile *profiles.Profile) (audit, error) {
	report := reports.Report{Result: rules.Judge(model, profile, rules.Options{}), Model: model, Profile: profile}
	formats := []reports.Format{reports.HTML, reports.JSON}
	texts := make([]bytes.Buffer, len(formats))
	if err := errors.Join(parallel.Map(len(formats), func(i int) error { return report.Write(&texts[i], formats[i]) })...); err != nil {
		return audit{}, err
	}
	for i, format := range formats {
		b.AddReport(string(format), texts[i].Bytes())
	}
	return audit{model, func() []rules.Finding { return report.Result.Findings }}, nil
}
