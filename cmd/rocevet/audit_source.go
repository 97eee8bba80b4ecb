package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/ssh"
	"github.com/rocevet/rocevet/internal/collect/storage/longhorn"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// With the default window, these answer for a thousand hosts within 30 s, however many hang.
const (
	auditParallel = 1024
	auditTimeout  = 20 * time.Second
)

// auditSource is sourceFlags with devices that are reached over ssh, and with a
// cluster. Either takes the place of this host.
type auditSource struct {
	sourceFlags
	fleet   fleetFlags
	cluster collectors.Cluster
}

func (f *auditSource) addTo(cmd *cobra.Command) {
	f.sourceFlags.addTo(cmd)
	f.fleet.addTo(cmd, auditParallel, auditTimeout)
	flags := cmd.Flags()
	flags.StringVar(&f.fleet.collection.Folder, "save", "", "keep what is recorded over ssh in `DIR`")
	flags.StringVar(&f.cluster.Kubeconfig, "kubeconfig", "", "judge Longhorn in the cluster of this `FILE`, in place of this host")
	flags.StringVarP(&f.cluster.Namespace, "namespace", "n", "longhorn-system", "Longhorn's namespace, by `NAME`")
	flags.StringVar(&f.cluster.AgentNamespace, "agent-namespace", "rocevet", "the namespace of the agents' Leases, by `NAME`")
}

// readsThisHost reports whether nothing else is named.
func (f *auditSource) readsThisHost(cmd *cobra.Command, inputs []string) bool {
	return len(inputs) == 0 && !f.fleet.chosen(cmd) && !cmd.Flags().Changed("kubeconfig")
}

func (f *auditSource) read(cmd *cobra.Command, inputs []string, profile *profiles.Profile) (*fabric.Fabric, error) {
	flags := cmd.Flags()
	hasCluster, hasFleet := flags.Changed("kubeconfig"), f.fleet.chosen(cmd)
	switch {
	case !hasCluster && len(inputs) == 0 && (flags.Changed("namespace") || flags.Changed("agent-namespace")):
		return nil, errors.New("a namespace needs --kubeconfig FILE: no cluster is read without it")
	case !hasFleet && flags.Changed("save"):
		return nil, errors.New("--save keeps what is recorded over ssh; to save this host, run `rocevet collect -o FILE`")
	case !hasCluster && !hasFleet:
		return f.sourceFlags.read(cmd, inputs, profile)
	case !hasFleet && (f.sysfs != "" || f.readToS):
		return nil, errors.New("--sysfs and --read-tos are for this host, which is not read with --kubeconfig")
	}
	options, err := f.options(nil)
	if err != nil {
		return nil, err
	}
	sources := collect.Stored(inputs, cmd.InOrStdin())
	if hasCluster {
		cluster, err := longhorn.Connect(f.cluster.Kubeconfig, f.cluster.Namespace, f.cluster.AgentNamespace)
		if err != nil {
			return nil, err
		}
		sources = append(sources, cluster)
	}
	if hasFleet {
		recorded, err := f.recordFleet(cmd, options, inputs)
		if err != nil {
			return nil, err
		}
		sources = append(sources, recorded)
	}
	return collect.Read(cmd.Context(), collect.Options{Hypervisor: options.Hypervisor, Assembling: collectSooner}, sources...)
}

// recordFleet returns the source of the recordings. It is empty if they were saved among the inputs.
func (f *auditSource) recordFleet(cmd *cobra.Command, options live.Options, inputs []string) (input.Source, error) {
	for _, name := range inputs { // a mistyped name should not cost a whole collection
		if _, err := os.Stat(name); err != nil && name != "-" && name != f.fleet.collection.Folder {
			return nil, err
		}
	}
	var recordings []ssh.Recording
	if err := f.fleet.record(cmd, options, func(r ssh.Recording) { recordings = append(recordings, r) }); err != nil {
		return nil, err
	}
	if saved, err := os.Stat(recordings[0].File); err == nil && f.fleet.collection.Folder != "" &&
		slices.ContainsFunc(inputs, func(name string) bool { return !isFile(name) && input.Holds(name, saved) }) {
		recordings = nil
	}
	return func(_ context.Context, yield func(input.File) error) error {
		for _, recording := range recordings {
			if err := yield(recording.Input()); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
