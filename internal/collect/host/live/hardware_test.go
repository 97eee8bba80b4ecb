package live_test

import (
	"sync/atomic"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
)

// costly counts the questions that cost the firmware much work.
type costly struct {
	live.Kernel
	pairs, pages atomic.Int32
}

func (c *costly) QueuePairs(device string) ([]snapshot.QueuePairs, error) {
	c.pairs.Add(1)
	return c.Kernel.QueuePairs(device)
}

func (c *costly) Module(netdev string, place snapshot.ModulePlace) ([]byte, error) {
	c.pages.Add(1)
	return c.Kernel.Module(netdev, place)
}

func TestQueuePairsAndModulesAreReadSeldom(t *testing.T) {
	kernel := &costly{}
	r := newRig(t, 1, func(o *live.Options) { kernel.Kernel, o.Kernel = o.Kernel, kernel })
	r.sample(0)
	for minute := range 9 {
		r.Devices[0].SetLink(minute%2 == 0)
		r.sample(60)
	}
	port := r.port("ens1np0")
	if pairs, pages := kernel.pairs.Load(), kernel.pages.Load(); pairs != 1 || pages != 3 {
		t.Errorf("%d listings and %d pages in nine minutes, want 1 and 3", pairs, pages)
	}
	if !port.RDMA.QueuePairs.Known() || port.NIC.Signal().Module.Value().Serial != "SN1" {
		t.Error("the last readings were not kept")
	}
	if r.sample(60); kernel.pairs.Load() != 2 || kernel.pages.Load() != 6 {
		t.Error("they were not read again after ten minutes")
	}
}
