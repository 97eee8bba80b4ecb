package collectors

import (
	"context"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

// HostOptions adjusts ReadHost.
type HostOptions struct {
	// Window is the time between the two readings of the counters. With zero
	// there is one reading, and traffic cannot be judged.
	Window time.Duration
	// Sysfs stands for /sys, if it is not empty.
	Sysfs string
}

// ReadHost returns the fabric that holds this Linux host alone. It needs no
// privilege and changes nothing. What cannot be read is unknown, not an error.
func ReadHost(ctx context.Context, options HostOptions) (*fabric.Fabric, error) {
	taken, err := live.Take(ctx, live.Options{Window: options.Window, Sysfs: options.Sysfs})
	if err != nil {
		return nil, err
	}
	return host.Model(taken), nil
}

func (c *collection) setHypervisor(name string) error {
	if name == "" {
		return nil
	}
	hypervisor, err := host.LoadHypervisor(name)
	if err != nil {
		return err
	}
	for _, reader := range c.readers {
		if hosts, ok := reader.(interface{ SetHypervisor(*snapshot.Snapshot) }); ok {
			hosts.SetHypervisor(hypervisor)
		}
	}
	return nil
}
