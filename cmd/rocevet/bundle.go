package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/reports"
	"github.com/rocevet/rocevet/rules"
)

func init() { register(newBundleCommand) }

type bundleFlags struct {
	host    hostFlags
	profile profileFlag
	output  outputFlags
}

func newBundleCommand() *cobra.Command {
	var f bundleFlags
	cmd := &cobra.Command{
		Use:   "bundle [INPUT...]",
		Short: "Pack the inputs, or this host, with the profile and the report for a support case",
		Long: `Pack the inputs, or this host, with the profile and the report into one .tar.gz. Auditing it gives the same findings.

Files and commands that rocevet does not read are left out, as are passwords, keys, communities and packet payloads.
Names and addresses stay.`,
		Example: "  rocevet bundle hosts/ switches/ -o case.tar.gz\n  rocevet audit case.tar.gz",
		RunE:    f.run,
	}
	f.host.addTo(cmd, defaultWindow)
	f.profile.addTo(cmd)
	cmd.Flags().StringVarP(&f.output.file, "output", "o", "rocevet-bundle.tar.gz", "write the archive to `FILE`")
	return cmd
}

// sources returns the inputs, and what "-" stands for, in a form that can be read twice.
func (f *bundleFlags) sources(cmd *cobra.Command, inputs []string, profile *profiles.Profile) ([]string, []byte, error) {
	var stdin bytes.Buffer
	var err error
	switch {
	case len(inputs) == 0:
		taken, err := f.host.take(cmd, profile)
		if err == nil {
			err = taken.Write(&stdin)
		}
		return []string{"-"}, stdin.Bytes(), err
	case f.host != hostFlags{window: f.host.window}:
		err = errors.New("--sysfs, --read-tos and --hypervisor are for this host, which is read only when no input is named")
	case slices.Contains(inputs, "-"):
		_, err = stdin.ReadFrom(io.LimitReader(cmd.InOrStdin(), input.MaxArchive))
	}
	return inputs, stdin.Bytes(), err
}

func (f *bundleFlags) run(cmd *cobra.Command, inputs []string) error {
	profile, err := f.profile.loadFor(cmd, inputs)
	if err != nil {
		return err
	}
	inputs, stdin, err := f.sources(cmd, inputs, profile)
	if err != nil {
		return err
	}
	profileText, err := profile.YAML()
	if err != nil {
		return err
	}
	b := bundle.New(version(), time.Now(), profileText)
	original, err := collectors.Read(inputs, collectors.Options{Stdin: bytes.NewReader(stdin), Used: b.MarkUsed})
	if err != nil {
		return err
	}
	for _, name := range original.Storage.Included {
		b.MarkUsed(name, 0)
	}
	for _, name := range slices.Concat(inputs, original.Storage.Included) {
		if err := input.Walk(name, bytes.NewReader(stdin), bundle.Unwrap(b.AddInput, len(inputs) == 1)); err != nil {
			return err
		}
	}
	if b.Inputs() == 0 {
		return errors.New("the inputs hold nothing that rocevet reads")
	}
	changed, err := addReports(b, original, profile)
	if err == nil {
		err = f.output.write(cmd, b.Write)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Packed %d of the inputs' files, the profile and the report into %s. Names and addresses are in it.\n", b.Inputs(), quote.Terminal(f.output.file))
	if changed != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: without what was left out, the findings differ, starting with %s.\n", quote.Terminal(changed.Rule+" on "+changed.Device))
		return exitIncomplete
	}
	return nil
}

// addReports audits the bundle itself, so that no report can hold what it left
// out. It returns the first finding that differs from those of the original, or nil.
func addReports(b *bundle.Bundle, original *fabric.Fabric, profile *profiles.Profile) (*rules.Finding, error) {
	var packed bytes.Buffer
	if err := b.Write(&packed); err != nil {
		return nil, err
	}
	model, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: &packed})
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
