package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/change/apply"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/profiles"
)

// changeFlags are the flags of the commands that change this host.
type changeFlags struct {
	yes, force bool
	folder     string
	output     outputFlags
	// source has no --sysfs: a plan must come from the kernel that it is written to.
	source sourceFlags
}

func (f *changeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.yes, "yes", false, "make the change; without it nothing is written")
	cmd.Flags().BoolVar(&f.force, "force", false, "go ahead although queue pairs are in use, or another agent owns DCBX")
	cmd.Flags().StringVar(&f.folder, "state-dir", apply.DefaultFolder, "keep the old settings in `DIR`")
	f.output.addTo(cmd, "text", "json")
}

// suggest returns a command line that works on the same saved state as this one.
func (f *changeFlags) suggest(arguments string) string {
	if f.folder != apply.DefaultFolder {
		arguments += " --state-dir " + quote.Shell(f.folder)
	}
	return "`rocevet " + arguments + "`"
}

// changeSession is one run of such a command.
type changeSession struct {
	*changeFlags
	cmd    *cobra.Command
	kernel apply.Kernel
	host   *apply.Host
	report *apply.Report
	// interrupted ends at a signal. It is set while proceed writes.
	interrupted context.Context
	out         io.Writer
}

// withHost opens the journal, lets act fill in the report, and prints that. It
// opens the output first, so that a wrong -o is found before any change.
func (f *changeFlags) withHost(cmd *cobra.Command, act func(*changeSession) error) (err error) {
	s := &changeSession{changeFlags: f, cmd: cmd, report: apply.NewReport()}
	if s.kernel, err = apply.LocalKernel(); err != nil {
		return err
	}
	open := apply.Inspect
	if f.yes {
		open = apply.Lock
	}
	if s.host, err = open(s.kernel, f.folder); err != nil {
		return withRootHint(err)
	}
	defer s.host.Close()
	err = f.output.write(cmd, func(w io.Writer) error {
		s.out = w
		if err := act(s); err != nil {
			return err
		}
		if f.output.chosen() == "json" {
			return writeJSON(w, s.report)
		}
		return s.report.WriteMessage(w)
	})
	switch outcome := s.report.Outcome; {
	case err != nil:
		return err
	case outcome == apply.Refused || outcome == apply.Failed:
		return exitNotReady
	case outcome == apply.NoPorts:
		return exitIncomplete
	}
	return nil
}

func withRootHint(err error) error {
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		return fmt.Errorf("%w\nchanging a host needs root", err)
	}
	return err
}

// readHost returns a model whose one device is this host.
func (s *changeSession) readHost(profile *profiles.Profile) (*fabric.Fabric, error) {
	return s.source.read(s.cmd, nil, profile)
}

func (s *changeSession) showSteps() error {
	if s.output.chosen() == "json" {
		return nil
	}
	return s.report.WriteSteps(s.out)
}

// proceed shows the steps, and calls write unless this is a dry run or an obstacle stands.
func (s *changeSession) proceed(write func()) error {
	if err := s.showSteps(); err != nil {
		return err
	}
	switch blocked := len(s.report.Obstacles) > 0 && !s.force; {
	case !s.yes && blocked:
		s.report.Conclude(apply.DryRun, "Dry run: nothing was changed. Clear what stands in the way and add --yes, or add --yes --force.")
	case !s.yes:
		s.report.Conclude(apply.DryRun, "Dry run: nothing was changed. Add --yes to make this change.")
	case blocked:
		s.report.Conclude(apply.Refused, "Refused: nothing was changed. Clear what stands in the way, or add --force.")
	default:
		// A signal must not end the process between two writes.
		interrupted, stop := signal.NotifyContext(s.cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		s.interrupted = interrupted
		write()
	}
	return nil
}

func (s *changeSession) fail(err error) {
	s.report.Conclude(apply.Failed, "Failed: %v", withRootHint(err))
}
