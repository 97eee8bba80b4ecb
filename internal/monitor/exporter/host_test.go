//go:build unix

package exporter

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
)

// maxPortSeries is the bound that the manual gives.
const maxPortSeries = 150

// onHost returns an exporter on two made-up adapters, whose clock moves an interval with each sample.
func onHost(t *testing.T, timeout time.Duration) (*rig, *hosttest.Host, func(lines ...string)) {
	h, now := hosttest.New(t, 2), time.Now()
	var samples, ticks atomic.Int64
	options := live.Options{Sysfs: h.Sysfs, Kernel: h, Timeout: timeout, Now: func() time.Time {
		// Two equal readings of one instant would count as one.
		return now.Add(time.Duration(samples.Load())*interval + time.Duration(ticks.Add(1)))
	}}
	source := must(Host(HostOptions{Live: options, Interval: interval, WarmUp: time.Millisecond}))
	r := newRig(t, func(o *Options) { o.Source = source })
	return r, h, func(lines ...string) {
		t.Helper()
		samples.Add(1)
		r.sampleAndExpect(lines...)
	}
}

func TestTrafficIsJudgedOverASlidingWindow(t *testing.T) {
	r, h, next := onHost(t, time.Minute)
	next("roce_ready 1", `roce_collector_success{collector="counters",device="mlx5_1"} 1`)
	if series := len(regexp.MustCompile(`\{.*device="mlx5_0".*netdev=`).FindAllString(r.scrape(), -1)); series < 50 || series > maxPortSeries {
		t.Errorf("a port has %d series", series)
	}
	h.Devices[0].Carry(100_000)
	h.Devices[0].Count("packet_seq_err", 500)
	for range windowIntervals {
		next("roce_ready 0", `roce_rule_status{netdev="ens1np0",rule="traffic/loss",status="fail"} 1`)
	}
	next("roce_ready 1")

	calls := h.Calls()
	if r.scrape(); h.Calls() != calls {
		t.Error("a scrape asked the kernel")
	}
	h.Devices[1].Unload()
	next("!mlx5_1")
	h.Devices[1].Load()
	next(`roce_port_up{device="mlx5_1",netdev="ens2np0",port="1"} 1`)
	next("roce_ready 1")
}

func TestNeighboursFromAFile(t *testing.T) {
	h, file := hosttest.New(t, 1), filepath.Join(t.TempDir(), "neighbours")
	h.Edit("ens1np0", func(nic *hosttest.NIC) { nic.Neighbour = [2]string{"leaf7", "Ethernet8"} })
	printed := strings.ReplaceAll(must(h.LLDP(t.Context())), "\n", "\r\n")
	source := must(Host(HostOptions{Live: live.Options{Sysfs: h.Sysfs}, Interval: time.Minute, LLDPFile: file}))
	expect := func(err error, want string) {
		t.Helper()
		sample := source(t.Context(), nil)
		got := fmt.Sprint(err, sample.Reads[len(sample.Reads)-1].Err)
		for _, n := range sample.Model.Devices[0].Port("ens1np0").Neighbours {
			got += " " + n.Device + " " + n.Port
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
	expect(nil, "no such file or directory")
	expect(os.WriteFile(file, []byte(printed), 0o600), "<nil> <nil> leaf7 Ethernet8")
	expect(os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)), "more than 10m0s ago")
	expect(os.Truncate(file, maxLLDPSize+1), "bytes")
}

func TestAHungDeviceIsNeverReady(t *testing.T) {
	for name, samplesBefore := range map[string]int{"from the start": 0, "later": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, h, next := onHost(t, 2*time.Second)
			for range samplesBefore {
				next("roce_ready 1")
			}
			h.Hang(h.Devices[0].Port + "/state")
			for range 2 {
				next(`roce_verdict{verdict="incomplete"} 1`, `!roce_cnp_sent_total{device="mlx5_0"`,
					`roce_collector_success{collector="settings",device="mlx5_0"} 0`, `roce_collector_success{collector="counters",device="mlx5_1"} 1`)
			}
		})
	}
}
