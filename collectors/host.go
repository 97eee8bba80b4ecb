package collectors

import (
	"context"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/live"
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
	return Options{}.read(ctx, live.Source(live.Options{Window: options.Window, Sysfs: options.Sysfs}))
}
