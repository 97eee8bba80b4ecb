//go:build man

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The build tag keeps the formatter of manual pages out of the released program.
func init() {
	register(func() *cobra.Command {
		return &cobra.Command{
			Use:    "man DIR",
			Hidden: true,
			Args:   cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				cmd.Root().DisableAutoGenTag = true
				return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Source: "rocevet " + version()}, args[0])
			},
		}
	})
}
