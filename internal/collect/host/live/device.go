package live

import (
	"context"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
)

// device is the sampler's state for one RDMA device. Each reader belongs to its
// job, which may still be running after the sample has gone on without it.
type device struct {
	name        string
	settings    *settingsReader
	settingsJob job[settings]
	counters    *counterReader
	countersJob job[[]snapshot.Sample]

	last    settings
	history []reading // oldest first
}

// reading is every listing of a device's counters in one sample.
type reading struct {
	at      time.Time
	samples []snapshot.Sample
}

func newDevice(root, name string) *device {
	d := &device{name: name, settings: newSettingsReader(root, name), counters: &counterReader{tree: newTree(root)}}
	d.settingsJob.status = Status{Collector: Settings, Device: name}
	d.countersJob.status = Status{Collector: Counters, Device: name}
	return d
}

func (d *device) sample(ctx context.Context, r *round) snapshot.Device {
	read, err := d.settingsJob.run(ctx, &r.options, func() (settings, error) { return d.settings.read(r) })
	if err != nil {
		d.countersJob.status.Err = err
		return d.unread(err)
	}
	d.last = read
	samples, err := d.countersJob.run(ctx, &r.options, func() ([]snapshot.Sample, error) { return d.counters.read(r, read.counters) })
	if d.countersJob.isOut() {
		return d.unread(err)
	}
	d.history = slide(append(d.history, reading{r.at, samples}), r.options.Window)
	whole := snapshot.Device{Name: d.name, Settings: read.current, QueuePairs: read.queuePairs}
	for i, past := range d.history[:len(d.history)-1] {
		// The first reading and the last two give the growth over the window and over
		// the interval. The others are kept only to become the first.
		if i > 0 && i < len(d.history)-2 {
			continue
		}
		for _, sample := range past.samples {
			// A listing that fails now must not be judged on the readings from before.
			if sample.Error == "" && slices.ContainsFunc(samples, func(now snapshot.Sample) bool {
				return now.Error == "" && now.Netdev == sample.Netdev && now.Folder == sample.Folder
			}) {
				whole.Samples = append(whole.Samples, sample)
			}
		}
	}
	whole.Samples = append(whole.Samples, samples...)
	return whole
}

// unread keeps only what ties the device to its netdevs, so that its ports keep
// their names and stay in scope.
func (d *device) unread(err error) snapshot.Device {
	d.history = nil
	return snapshot.Device{Name: d.name, Settings: d.last.slow, Error: err.Error()}
}

// maxReadings bounds the memory of a window, however short the interval.
const maxReadings = 8

// slide drops the readings that the window no longer needs, and thins out the
// rest where they lie closest. The first and the last two always stay.
func slide(history []reading, window time.Duration) []reading {
	newest := history[len(history)-1].at
	for len(history) > 1 && newest.Sub(history[1].at) >= window {
		history = slices.Delete(history, 0, 1)
	}
	if len(history) <= maxReadings {
		return history
	}
	gapWithout := func(i int) time.Duration { return history[i+1].at.Sub(history[i-1].at) }
	closest := 1
	for i := 2; i < len(history)-2; i++ {
		if gapWithout(i) < gapWithout(closest) {
			closest = i
		}
	}
	return slices.Delete(history, closest, closest+1)
}
