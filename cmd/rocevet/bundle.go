package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/internal/support"
	"github.com/rocevet/rocevet/profiles"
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
	b, changed, err := support.Case{Inputs: inputs, Stdin: stdin, Profile: profile, Release: version()}.Pack(cmd.Context())
	if err == nil {
		err = f.output.write(cmd, b.Write)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Packed %d of the inputs' files, the profile and the report into %s. Names and addresses are in it.\n",
		b.Inputs(), quote.Terminal(f.output.file))
	if changed != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: without what was left out, the findings differ, starting with %s.\n",
			quote.Terminal(changed.Rule+" on "+changed.Device))
		return exitIncomplete
	}
	return nil
}
