package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// sourceFlags choose what a command reads: its inputs or, with none, this host.
type sourceFlags struct{}

func (f *sourceFlags) addTo(*cobra.Command) {}

func (f *sourceFlags) read(cmd *cobra.Command, inputs []string, _ *profiles.Profile) (*fabric.Fabric, error) {
	if len(inputs) == 0 {
		return nil, errors.New("name an input")
	}
	return collectors.Read(inputs, collectors.Options{Stdin: cmd.InOrStdin()})
}
