package watch

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/monitor/exporter"
	"github.com/rocevet/rocevet/profiles"
)

func TestLogFollowsAHost(t *testing.T) {
	h, now := hosttest.New(t, 1), time.Now()
	source, err := exporter.Host(exporter.HostOptions{Interval: time.Second, Live: live.Options{
		Sysfs: h.Sysfs, Kernel: h, Timeout: time.Minute, Now: func() time.Time { return now },
	}})
	if err != nil {
		t.Fatal(err)
	}
	e, err := exporter.New(exporter.Options{
		Source: source, Interval: time.Second, Log: slog.New(slog.DiscardHandler),
		LoadProfile: func() (*profiles.Profile, error) { return profiles.Load(profiles.Default) },
	})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	log, d := Log{Out: &out}, h.Devices[0]
	// next looks for phrases in the next sample, or for their absence after a "!".
	next := func(phrases ...string) {
		t.Helper()
		out.Reset()
		now = now.Add(time.Second)
		if err := log.Write(e.Sample(t.Context())); err != nil {
			t.Fatal(err)
		}
		for _, phrase := range phrases {
			phrase, absent := strings.CutPrefix(phrase, "!")
			if strings.Contains(strings.Join(strings.Fields(out.String()), " "), phrase) == absent {
				t.Errorf("%q (absent: %v) in:\n%s", phrase, absent, &out)
			}
		}
	}
	next("INCOMPLETE", "ens1np0 rdma - - - - - - *3 - - - -")

	d.Carry(1_000_000)
	for name, step := range map[string]uint64{
		"np_ecn_marked_roce_packets": 1500, "np_cnp_sent": 700, "rp_cnp_handled": 20, "local_ack_timeout_err": 300, "packet_seq_err": 40,
		"rx_prio3_pause_duration": 20_000, "tx_prio3_pause_duration": 10, "rx_prio0_bytes": 125,
	} {
		d.Count(name, step)
	}
	next("NOT READY", "rdma 32.8G 32.8G 1.5k 700 20 340 0 1k 0 - - *3 32.8G 32.8G 2.0% <0.1%", "FAIL traffic/loss")
	// Rates are of the last interval, and the verdict of the window.
	next("NOT READY", "rdma 0 0 0 0 0 0 0 0 0 - - *3 0 0 0 0", "!FAIL")

	h.Break(d.Port + "/hw_counters/packet_seq_err")
	h.Remove(d.Port + "/hw_counters/np_cnp_sent")
	next("rdma 0 0 0 - 0 - ")
}

func TestScaled(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.01: "<0.1", 0.25: "0.25", 999.4: "999", 999.6: "1k", 12_345: "12.3k", 4e11: "400G"} {
		if got := scaled(value); got != want {
			t.Errorf("%v gives %s, want %s", value, got, want)
		}
	}
}

func TestEverySizeOfScreenIsFilledAndCanReachTheEnd(t *testing.T) {
	v := newView(nil, errors.New("stale \x1b[2J "+strings.Repeat("ü", 90)))
	v.table = align(tableHead)
	for i := range 30 {
		v.diagnosis = append(v.diagnosis, fmt.Sprintf("  fix       %s end%d", strings.Repeat("wörd ", i)+strings.Repeat("x", 3*i), i))
	}
	for width := 1; width < 130; width += 7 {
		for height := 1; height < 50; height += 5 {
			s := screen{width: width, height: height, top: 1 << 20}
			lines := s.render(v, "status")
			wrong := func(line string) bool { return len([]rune(line)) > s.width || strings.Contains(line, "\x1b") }
			if len(lines) != s.height || slices.ContainsFunc(lines, wrong) ||
				!strings.HasPrefix(lines[0], "INCOMPLETE") || !strings.HasSuffix(lines[len(lines)-2], "end29") {
				t.Fatalf("%d by %d:\n%s", width, height, strings.Join(lines, "\n"))
			}
		}
	}
}
