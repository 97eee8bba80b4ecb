package main

import (
	"fmt"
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
			if discard {
				return flags.withSession(cmd, (*apply.Session).Discard)
			}
			return flags.withSession(cmd, func(s *apply.Session) error { return s.Undo(cmd.Context()) })
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&discard, "discard", false, "forget the latest change, and leave the host as it is")
	cmd.Flags().StringVar(&timedChange, timerFlag, "", "")
	_ = cmd.Flags().MarkHidden(timerFlag)
	return cmd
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
