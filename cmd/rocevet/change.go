package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/change/apply"
	"github.com/rocevet/rocevet/internal/fabric"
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

// withSession opens the journal, lets act fill in the report, and prints that. It
// opens the output first, so that a wrong -o is found before any change.
func (f *changeFlags) withSession(cmd *cobra.Command, act func(*apply.Session) error) error {
	s := &apply.Session{Yes: f.yes, Force: f.force, Folder: f.folder}
	s.ReadHost = func(profile *profiles.Profile) (*fabric.Fabric, error) { return f.source.read(cmd, nil, profile) }
	if err := s.Open(); err != nil {
		return err
	}
	defer s.Close()
	err := f.output.write(cmd, func(w io.Writer) error {
		asJSON := f.output.chosen() == "json"
		s.ShowSteps = func(report *apply.Report) error {
			if asJSON {
				return nil
			}
			return report.WriteSteps(w)
		}
		if err := act(s); err != nil {
			return err
		}
		if asJSON {
			return writeJSON(w, s.Report)
		}
		return s.Report.WriteMessage(w)
	})
	switch outcome := s.Report.Outcome; {
	case err != nil:
		return err
	case outcome == apply.Refused || outcome == apply.Failed:
		return exitNotReady
	case outcome == apply.NoPorts:
		return exitIncomplete
	}
	return nil
}
