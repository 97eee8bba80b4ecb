package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/change/apply"
	"github.com/rocevet/rocevet/internal/change/tuning"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() { register(newApplyCommand) }

type applyCommand struct {
	changeFlags
	profile       profileFlag
	ports         []string
	confirmWithin time.Duration
	confirm       bool
}

func newApplyCommand() *cobra.Command {
	var c applyCommand
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Change this host's ports to match a profile; a dry run without --yes",
		Long: `Set MTU, DSCP map, pause, PFC, storm timeout and ToS of this host's RoCE ports as the profile wants them.

Without --yes it only prints what it would change. With it, it saves the old settings, writes the new
ones and reads them back; if one differs, it undoes them all. The change lasts until the next boot.

Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 no RoCE port is in scope.`,
		Example: `  rocevet apply --profile lossless
  sudo rocevet apply --yes --confirm-within 2m
  sudo rocevet apply --confirm`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	c.addTo(cmd)
	c.profile.addTo(cmd)
	cmd.Flags().StringSliceVar(&c.ports, "port", nil, "change only this physical `NETDEV`; may be repeated")
	cmd.Flags().DurationVar(&c.confirmWithin, "confirm-within", 0, "undo the change after `DURATION` unless 'rocevet apply --confirm' keeps it")
	cmd.Flags().BoolVar(&c.confirm, "confirm", false, "keep the change that awaits confirmation")
	cmd.Flags().BoolVar(&c.source.readToS, "read-tos", false, "read and set the RDMA-CM default ToS too; as root, through a configfs folder that is removed again")
	cmd.MarkFlagsMutuallyExclusive("confirm", "confirm-within")
	return cmd
}

func (c *applyCommand) run(cmd *cobra.Command) error {
	if cmd.Flags().Changed("confirm-within") && c.confirmWithin <= 0 {
		return errors.New("--confirm-within must be above zero, such as 2m")
	}
	if c.confirm {
		c.yes = true
		return c.withHost(cmd, confirmChange)
	}
	profile, err := c.profile.load()
	if err != nil {
		return err
	}
	return c.withHost(cmd, func(s *changeSession) error { return c.change(s, profile) })
}

func confirmChange(s *changeSession) error {
	if record, err := s.host.Confirm(); err != nil {
		s.report.Conclude(apply.Failed, "Not confirmed: %v", err)
	} else {
		s.report.Conclude(apply.Confirmed, "The change of %s stays.", record.When())
	}
	return nil
}

func (c *applyCommand) change(s *changeSession, profile *profiles.Profile) error {
	if err := s.host.Unsettled(); err != nil {
		s.report.Conclude(apply.Refused, "Refused: %v.", err)
		return nil
	}
	model, err := s.readHost(profile)
	if err != nil {
		return err
	}
	changes, err := c.chooseChanges(model, profile)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		s.report.Conclude(apply.NoPorts, "Nothing to change: no RoCE port is in the profile's scope. `rocevet audit` says why.")
		return nil
	}
	for _, change := range changes {
		for _, note := range slices.Concat(change.Manual, change.Unknown) {
			s.report.LeftAlone = append(s.report.LeftAlone, change.Port+": "+note)
		}
	}
	plan, err := apply.NewPlan(s.kernel, changes)
	if err != nil {
		return err
	}
	if s.report.Steps, err = plan.New.Steps(s.kernel); err != nil {
		return err
	}
	if len(s.report.Steps) == 0 {
		s.report.Conclude(apply.Unchanged, "Nothing to change for the profile %s.", profile.Name)
		if len(s.report.LeftAlone) > 0 {
			s.report.Message += " What is left alone may still be wrong: `rocevet audit` gives the verdict."
		}
		return s.showSteps()
	}
	s.report.Hazards = apply.Assess(s.kernel, model.Devices[0], s.report.Steps)
	return s.proceed(func() { c.write(s, apply.Request{Plan: plan, Profile: profile.Name}) })
}

// chooseChanges returns what `tune` plans for this host, narrowed by --port.
func (c *applyCommand) chooseChanges(model *fabric.Fabric, profile *profiles.Profile) ([]tuning.PortChange, error) {
	changes := tuning.PortChanges(model, model.Devices[0], profile)
	for _, name := range c.ports {
		if !slices.ContainsFunc(changes, func(change tuning.PortChange) bool { return change.Port == name }) {
			return nil, fmt.Errorf("--port %s: no RoCE port in the profile's scope has that physical netdev; `rocevet audit` lists the ports", name)
		}
	}
	return slices.DeleteFunc(changes, func(change tuning.PortChange) bool {
		return len(c.ports) > 0 && !slices.Contains(c.ports, change.Port)
	}), nil
}

func (c *applyCommand) write(s *changeSession, request apply.Request) {
	request.ConfirmWithin = c.confirmWithin
	request.StartTimer = func(id string) error {
		return apply.StartDetached(c.folder, "rollback", "--state-dir="+c.folder, "--"+timerFlag+"="+id)
	}
	switch record, err := s.host.Apply(s.interrupted, request); {
	case err != nil:
		s.fail(err)
	case record.Status == apply.Unconfirmed:
		s.report.Deadline = record.Deadline
		s.report.Conclude(apply.Awaiting, "Applied and read back. It will be undone at %s unless you run %s.",
			record.Deadline.Local().Format("15:04:05 MST"), c.suggest("apply --confirm"))
	default:
		s.report.Conclude(apply.Changed, "Applied and read back. It lasts until the next boot; %s undoes it.", c.suggest("rollback --yes"))
	}
}
