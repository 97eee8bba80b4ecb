package main

import "github.com/spf13/cobra"

func init() { register(newAuditCommand) }

func newAuditCommand() *cobra.Command {
	var source sourceFlags
	var report reportFlags
	cmd := &cobra.Command{
		Use:   "audit [INPUT...]",
		Short: "Judge this host, or saved hosts and switches, against a profile",
		Long: `Judge the inputs against a profile. With none, judge this host, sampled for --window.

An input is a file, a folder, a .tar.gz or .tar.xz, or - for standard input. Its kind is told from its content.`,
		Example: `  rocevet audit
  rocevet audit --profile sonic hosts/ switches/`,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			profile, err := report.profile.load()
			if err != nil {
				return err
			}
			model, err := source.read(cmd, inputs, profile)
			if err != nil {
				return err
			}
			return report.judge(cmd, model, profile)
		},
	}
	source.addTo(cmd)
	report.addTo(cmd)
	return cmd
}
