package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// auditSource is sourceFlags with a cluster, which is read only when --kubeconfig names one.
type auditSource struct {
	sourceFlags
	cluster collectors.Cluster
}

func (f *auditSource) addTo(cmd *cobra.Command) {
	f.sourceFlags.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.cluster.Kubeconfig, "kubeconfig", "", "judge Longhorn in the cluster of this `FILE`, in place of this host")
	flags.StringVarP(&f.cluster.Namespace, "namespace", "n", "longhorn-system", "Longhorn's namespace, by `NAME`")
	flags.StringVar(&f.cluster.AgentNamespace, "agent-namespace", "rocevet", "the namespace of the agents' Leases, by `NAME`")
}

func (f *auditSource) read(cmd *cobra.Command, inputs []string, profile *profiles.Profile) (*fabric.Fabric, error) {
	switch flags := cmd.Flags(); {
	case !flags.Changed("kubeconfig") && len(inputs) == 0 && (flags.Changed("namespace") || flags.Changed("agent-namespace")):
		return nil, errors.New("a namespace needs --kubeconfig FILE: no cluster is read without it")
	case !flags.Changed("kubeconfig"):
		return f.sourceFlags.read(cmd, inputs, profile)
	case f.sysfs != "" || f.readToS:
		return nil, errors.New("--sysfs and --read-tos are for this host, which is not read with --kubeconfig")
	}
	return collectors.ReadCluster(cmd.Context(), f.cluster, inputs, collectors.Options{Stdin: cmd.InOrStdin(), Hypervisor: f.hypervisor})
}
