package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/settings"
)

func init() { register(newDiffCommand) }

func newDiffCommand() *cobra.Command {
	var output outputFlags
	var withExitCode bool
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List the settings that changed between two collections",
		Long: `List the settings that changed between two collections. Each is a file, a folder or an archive.

Counters are left out. If each holds one device, the two are compared whatever their names.`,
		Example: `  rocevet diff monday/ friday/
  rocevet diff node1.json node2.json`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, inputs []string) error {
			if inputs[0] == "-" && inputs[1] == "-" {
				return errors.New("only one of OLD and NEW can be standard input")
			}
			var models [2]*fabric.Fabric
			for i, name := range inputs {
				var err error
				if models[i], err = collectors.Read([]string{name}, collectors.Options{Stdin: cmd.InOrStdin()}); err != nil {
					return err
				}
				if len(models[i].Devices) == 0 {
					return fmt.Errorf("%s holds no host or switch to compare", name)
				}
			}
			drift := settings.Compare(models[0], models[1])
			if err := writeTextOrJSON(cmd, &output, drift); err != nil || !withExitCode || len(drift.Changes) == 0 {
				return err
			}
			return exitNotReady
		},
	}
	output.addTo(cmd, "text", "json")
	cmd.Flags().BoolVar(&withExitCode, "exit-code", false, "exit with 1 if anything changed")
	return cmd
}
