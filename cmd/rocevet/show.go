package main

import (
	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/render/settings"
)

func init() { register(newShowCommand) }

func newShowCommand() *cobra.Command {
	var source sourceFlags
	var profileName profileFlag
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "show [INPUT...]",
		Short: "Print what was understood of this host or of the inputs, without judging",
		Example: `  rocevet show leaf1.json
  rocevet show --format json hosts/ switches/`,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			profile, err := profileName.load()
			if err != nil {
				return err
			}
			model, err := source.read(cmd, inputs, profile)
			if err != nil {
				return err
			}
			return writeTextOrJSON(cmd, &output, settings.Of(model))
		},
	}
	source.addTo(cmd)
	profileName.addTo(cmd)
	output.addTo(cmd, "text", "json")
	return cmd
}
