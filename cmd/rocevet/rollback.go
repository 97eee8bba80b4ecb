package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/change/apply"
)

func init() { register(newRollbackCommand) }

// timerFlag is how `apply --confirm-within` starts its timer. It is not for users.
const timerFlag = "unless-confirmed"

func newRollbackCommand() *cobra.Command {
	var flags changeFlags
	var discard bool
	var timedChange string
	cmd := &cobra.Command{
		Use:   "rollback",
		Short: "Undo the latest apply on this host; a dry run without --yes",
		Long: `Put back the settings that the latest 'rocevet apply' saved, also if it was killed halfway.
Run it again to undo the change before that.

Exit codes: 0 done, 1 refused or failed, 2 wrong usage.`,
		Example: `  rocevet rollback
  sudo rocevet rollback --yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timedChange != "" {
				return runConfirmationTimer(cmd, flags.folder, timedChange)
			}
			return flags.withHost(cmd, func(s *changeSession) error {
				switch record := s.host.Latest(); {
				case record == nil:
					s.report.Conclude(apply.Unchanged, "Nothing to undo: no change is saved in %s.", flags.folder)
					return nil
				case discard:
					return discardChange(s, record)
				default:
					return undoChange(s, record)
				}
			})
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&discard, "discard", false, "forget the latest change, and leave the host as it is")
	cmd.Flags().StringVar(&timedChange, timerFlag, "", "")
	_ = cmd.Flags().MarkHidden(timerFlag)
	return cmd
}

func undoChange(s *changeSession, record *apply.Record) error {
	var unread error
	s.report.Steps, unread = record.Old.Steps(s.kernel)
	if model, err := s.readHost(nil); err != nil {
		s.report.Obstacles = append(s.report.Obstacles, fmt.Sprintf("cannot tell whether queue pairs are in use: %v", err))
	} else {
		s.report.Hazards = apply.Assess(s.kernel, model.Devices[0], s.report.Steps)
	}
	if unread != nil {
		s.report.Warnings = append(s.report.Warnings, strings.Split(unread.Error(), "\n")...)
	}
	if s.host.BeforeBoot(record) && len(s.report.Steps) > 0 {
		s.report.Obstacles = append(s.report.Obstacles, "the host has restarted since the change of "+record.When())
	}
	return s.proceed(func() {
		if err := s.host.Rollback(); err != nil {
			s.fail(err)
		} else {
			s.report.Conclude(apply.RolledBack, "The change of %s is undone, and the old settings read back.", record.When())
		}
	})
}

func discardChange(s *changeSession, record *apply.Record) error {
	if !s.yes {
		s.report.Conclude(apply.DryRun, "Dry run: add --yes to forget the change of %s.", record.When())
		return nil
	}
	s.report.Conclude(apply.Discarded, "The change of %s is forgotten. The host stays as it is.", record.When())
	return s.host.Discard()
}

func runConfirmationTimer(cmd *cobra.Command, folder, id string) error {
	kernel, err := apply.LocalKernel()
	if err != nil {
		return err
	}
	undone, err := apply.UndoUnconfirmed(kernel, folder, id)
	if undone && err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: the change %s was not confirmed, and is undone\n", time.Now().Format(time.RFC3339), id)
	}
	return err
}
