//go:build unix

package live_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/rules"
)

func (r *rig) isHung(device string) bool {
	return slices.ContainsFunc(r.statuses, func(s live.Status) bool { return s.Device == device && errors.Is(s.Err, live.ErrHung) })
}

func TestAHungDeviceIsStaleAndHoldsUpNoOther(t *testing.T) {
	for _, file := range []string{"/state", "/hw_counters/np_cnp_sent"} {
		t.Run(file, func(t *testing.T) {
			r := newRig(t, 2, func(o *live.Options) { o.Timeout = 2 * time.Second })
			r.sample(0).sample(1).want(rules.Ready)
			release := r.Hang(r.Devices[0].Port + file)
			r.sample(1)
			before := runtime.NumGoroutine()
			for range 50 {
				r.sample(1).want(rules.Incomplete)
			}
			if grown := runtime.NumGoroutine() - before; grown > 10 {
				t.Errorf("%d more goroutines", grown)
			}
			equal(t, "hung devices", [2]bool{r.isHung("mlx5_0"), r.isHung("mlx5_1")}, [2]bool{true, false})
			equal(t, "the hung port's state is known", r.port("ens1np0").RDMA.State.Known(), false)
			equal(t, "the other port's state", r.port("ens2np0").RDMA.State.Value().Logical, "ACTIVE")
			release()
			for r.sample(1).isHung("mlx5_0") {
				time.Sleep(time.Millisecond)
			}
			r.sample(1).want(rules.Ready)
		})
	}
}

func TestAnExcludedDeviceIsNeverOpened(t *testing.T) {
	r := newRig(t, 2, func(o *live.Options) {
		o.Timeout, o.Exclude = 5*time.Second, func(_, device string) bool { return device == "mlx5_1" }
	})
	r.Hang(r.Devices[1].Port + "/link_layer")
	r.sample(0).sample(1).want(rules.Ready)
	equal(t, "hung", r.isHung("mlx5_1"), false)
	equal(t, "ports", len(r.model.Devices[0].Ports), 1)
}
