package main

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/internal/cluster/gate"
)

func newGateStatusCommand(cluster *clusterFlags) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "status [NODE...]",
		Short: "Show each node's label, and the reason for it",
		RunE: func(cmd *cobra.Command, nodes []string) error {
			client, err := cluster.connect()
			if err != nil {
				return err
			}
			now := time.Now()
			status, err := gate.ReadStatus(cmd.Context(), client, cluster.namespace, nodes, now)
			if err != nil {
				return err
			}
			return output.write(cmd, func(w io.Writer) error {
				if output.chosen() == "json" {
					return writeJSON(w, status)
				}
				return status.WriteText(w, now)
			})
		},
	}
	output.addTo(cmd, "text", "json")
	return cmd
}
