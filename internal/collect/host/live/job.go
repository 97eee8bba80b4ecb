package live

import (
	"context"
	"errors"
	"time"
)

// Collector names a group of reads that succeeds, fails or hangs together.
type Collector string

// The collectors. Settings and Counters run once for each RDMA device.
const (
	Devices  Collector = "devices"
	Links    Collector = "links"
	LLDP     Collector = "lldp"
	Settings Collector = "settings"
	Counters Collector = "counters"
)

// ErrHung is the error of a collector that has not returned in time.
var ErrHung = errors.New("a read has not returned; the driver or its firmware may be hung")

// Status is how a collector's last run went.
type Status struct {
	Collector Collector
	Device    string // empty for a collector of the whole host
	// Err is nil on success. A single file that fails makes only its own facts
	// unknown, and is not reported here.
	Err         error
	Duration    time.Duration // so far, if Err is ErrHung
	LastSuccess time.Time     // zero if there has been none
}

// job runs a collector so that it can be abandoned. A read in the kernel cannot
// be cancelled, so at most one is ever outstanding.
type job[T any] struct {
	status  Status
	started time.Time
	pending chan outcome[T]
}

type outcome[T any] struct {
	value T
	err   error
}

// run waits for read until the timeout. While an earlier read is still out, it
// returns ErrHung at once. What a read returns late is dropped as stale.
func (j *job[T]) run(ctx context.Context, options *Options, read func() (T, error)) (T, error) {
	result := outcome[T]{err: ErrHung}
	select {
	case <-j.pending:
		j.pending = nil
	default:
	}
	if j.pending == nil {
		done := make(chan outcome[T], 1)
		j.pending, j.started = done, time.Now()
		go func() {
			value, err := read()
			done <- outcome[T]{value, err}
		}()
		timeout := time.NewTimer(options.Timeout)
		defer timeout.Stop()
		select {
		case result = <-done:
			j.pending = nil
		case <-timeout.C:
		case <-ctx.Done():
			result.err = ctx.Err()
		}
	}
	j.status.Err, j.status.Duration = result.err, time.Since(j.started)
	if result.err == nil {
		j.status.LastSuccess = options.Now()
	}
	return result.value, result.err
}

// isOut reports whether the last read was abandoned.
func (j *job[T]) isOut() bool { return j.pending != nil }
