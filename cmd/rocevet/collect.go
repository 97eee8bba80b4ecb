package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/collect/host/live"
)

func init() { register(newCollectCommand) }

type collectFlags struct {
	host    hostFlags
	profile profileFlag
	output  outputFlags
	script  bool
	ssh     sshFlags
}

func newCollectCommand() *cobra.Command {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect -o FILE",
		Short: "Save this host as a snapshot, or record other hosts with a script",
		Long: `Save this host's raw readings as a snapshot. Auditing the snapshot gives the findings that the live host would.

For a host where nothing may be installed, --script prints a read-only shell script whose output is a whole transcript.
--ssh runs that script on many hosts, and exits with 3 if any of them could not be recorded.`,
		Example: `  rocevet collect -o node1.json
  rocevet collect --script | ssh node2 sh > node2.txt
  rocevet collect --ssh hosts.txt -o hosts/`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.script {
				return f.writeScript(cmd)
			}
			if cmd.Flags().Changed("ssh") {
				return f.recordFleet(cmd)
			}
			return f.writeSnapshot(cmd)
		},
	}
	f.host.addTo(cmd, defaultWindow)
	f.profile.addTo(cmd)
	cmd.Flags().StringVarP(&f.output.file, "output", "o", "", "write to `FILE` in place of standard output")
	cmd.Flags().BoolVar(&f.script, "script", false, "print a shell script that records the host that runs it")
	cmd.MarkFlagsMutuallyExclusive("script", "hypervisor")
	cmd.MarkFlagsMutuallyExclusive("script", "profile")
	f.ssh.addTo(cmd)
	return cmd
}

func (f *collectFlags) writeScript(cmd *cobra.Command) error {
	options, err := f.host.options(nil)
	if err != nil {
		return err
	}
	return f.output.write(cmd, func(w io.Writer) error {
		_, err := io.WriteString(w, live.Script(options))
		return err
	})
}

func (f *collectFlags) recordFleet(cmd *cobra.Command) error {
	options, err := f.host.options(nil)
	if err != nil {
		return err
	}
	return f.ssh.collect(cmd, options, f.output.file)
}

func (f *collectFlags) writeSnapshot(cmd *cobra.Command) error {
	if f.output.file == "" && isTerminal(cmd.OutOrStdout()) {
		return errors.New("name the snapshot's file with -o FILE, or use -o - to print it")
	}
	profile, err := f.profile.load()
	if err != nil {
		return err
	}
	taken, err := f.host.take(cmd, profile)
	if err != nil {
		return err
	}
	return f.output.write(cmd, taken.Write)
}
