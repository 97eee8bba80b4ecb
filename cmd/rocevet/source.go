package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/progress"
	"github.com/rocevet/rocevet/profiles"
)

// hostFlags say how this host is read.
type hostFlags struct {
	window     time.Duration
	sysfs      string
	readToS    bool
	hypervisor string
}

// addTo offers the flags, with a default for --window.
func (f *hostFlags) addTo(cmd *cobra.Command, window time.Duration) {
	flags := cmd.Flags()
	flags.DurationVar(&f.window, "window", window, "the time between the first and last reading of this host's counters")
	flags.StringVar(&f.sysfs, "sysfs", "", "read `DIR` in place of /sys")
	flags.BoolVar(&f.readToS, "read-tos", false, "as root, make and remove a configfs folder to read the RDMA-CM default ToS")
	flags.StringVar(&f.hypervisor, "hypervisor", "", "in a virtual machine, take the QoS of VFs from the hypervisor's snapshot in `FILE`")
}

// options returns the live reader's options. Devices that the profile excludes are not opened.
func (f *hostFlags) options(profile *profiles.Profile) (options live.Options, err error) {
	if f.window < 0 {
		return options, errors.New("--window cannot be negative")
	}
	options = live.Options{Window: f.window, Sysfs: f.sysfs, ReadToS: f.readToS, Exclude: excludedBy(profile)}
	options.Hypervisor, err = f.loadHypervisor()
	return options, err
}

// loadHypervisor returns nil without --hypervisor.
func (f *hostFlags) loadHypervisor() (*snapshot.Snapshot, error) {
	if f.hypervisor == "" {
		return nil, nil
	}
	return host.LoadHypervisor(f.hypervisor)
}

func excludedBy(profile *profiles.Profile) func(hostname, device string) bool {
	if profile == nil {
		return nil
	}
	return func(hostname, device string) bool {
		for _, pattern := range profile.For(&fabric.Device{Name: hostname, Kind: fabric.Host}).Scope.Exclude {
			if pattern.MatchPort(hostname, device) {
				return true
			}
		}
		return false
	}
}

func (f *hostFlags) take(cmd *cobra.Command, profile *profiles.Profile) (*snapshot.Snapshot, error) {
	options, err := f.options(profile)
	if err != nil {
		return nil, err
	}
	_, done := showProgress(cmd, readingThisHost(options))
	defer done()
	return live.Take(cmd.Context(), options)
}

func readingThisHost(options live.Options) string {
	if options.Window == 0 {
		return "Reading this host"
	}
	return "Reading this host for " + options.Window.String()
}

// showProgress tells a terminal how far a long stage has come, until done is called.
func showProgress(cmd *cobra.Command, stage string) (_ context.Context, done func()) {
	if !isTerminal(cmd.ErrOrStderr()) || os.Getenv("TERM") == "dumb" {
		return cmd.Context(), func() {}
	}
	return progress.Show(cmd.Context(), cmd.ErrOrStderr(), stage)
}

// readInputs leaves the terminal alone if the user may be typing into it.
func readInputs(cmd *cobra.Command, inputs []string, hypervisor *snapshot.Snapshot) (*fabric.Fabric, error) {
	ctx, done := showProgress(cmd, "Reading the inputs")
	defer done()
	if slices.Contains(inputs, "-") {
		done()
	}
	return collect.Read(ctx, collect.Options{Hypervisor: hypervisor, Assembling: collectSooner}, collect.Stored(inputs, cmd.InOrStdin())...)
}

const defaultWindow = 5 * time.Second

// sourceFlags choose what a command reads: its inputs or, with none, this host.
type sourceFlags struct{ hostFlags }

func (f *sourceFlags) addTo(cmd *cobra.Command) { f.hostFlags.addTo(cmd, defaultWindow) }

func (f *sourceFlags) read(cmd *cobra.Command, inputs []string, profile *profiles.Profile) (*fabric.Fabric, error) {
	if len(inputs) == 0 {
		options, err := f.options(profile)
		if err != nil {
			return nil, err
		}
		_, done := showProgress(cmd, readingThisHost(options))
		defer done()
		return collect.Read(cmd.Context(), collect.Options{}, live.Source(options))
	}
	if f.sysfs != "" || f.readToS {
		return nil, errors.New("--sysfs and --read-tos are for this host, which is read only when no input is named; " +
			"to judge it with files, save it with `rocevet collect -o FILE` and name FILE too")
	}
	hypervisor, err := f.loadHypervisor()
	if err != nil {
		return nil, err
	}
	return readInputs(cmd, inputs, hypervisor)
}

// collectSooner keeps the heap from doubling between collections once it holds a whole fleet. While the
// files are read it is still small, and collecting sooner would only cost time. GOGC overrides it.
func collectSooner() {
	const growthPercent = 40
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
}
