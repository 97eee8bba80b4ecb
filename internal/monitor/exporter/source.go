package exporter

import (
	"context"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// Source reads what is to be judged. One goroutine calls it, once an interval.
type Source func(context.Context, *profiles.Profile) Sample

// Sample is one answer of a Source, which must not change it afterwards.
type Sample struct {
	Model *fabric.Fabric
	// Err says why there is no model.
	Err   error
	Reads []Read
}

// Read is how one collector fared.
type Read struct {
	Collector string
	Device    string // empty for a collector of the whole host
	Err       error
	Duration  time.Duration
	// At is when its data was read. It is zero if there is none.
	At time.Time
}

func (r Read) sameCollector(other Read) bool {
	return r.Collector == other.Collector && r.Device == other.Device
}

// Files returns a source that reads saved input afresh each time.
func Files(read func() (*fabric.Fabric, error)) Source {
	return func(context.Context, *profiles.Profile) Sample {
		began := time.Now()
		model, err := read()
		status := Read{Collector: "input", Err: err, Duration: time.Since(began)}
		if err == nil {
			status.At = time.Now()
		}
		return Sample{Model: model, Err: err, Reads: []Read{status}}
	}
}
