package physics

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
)

const run = 200 * time.Millisecond

func paperLoop(flows int, delay time.Duration) Loop {
	return Loop{NIC: PaperDCQCN(), Curve: PaperCurve(), Speed: 40 * fabric.Gbps, Flows: flows, Delay: delay * time.Microsecond}
}

func TestEquilibrium(t *testing.T) {
	for _, c := range []struct {
		flows          int
		marking, queue float64
	}{{2, 0.000777, 20150}, {4, 0.00189, 41810}, {10, 0.00603, 122600}, {14, 0.0092, 184400}, {16, 0.01087, 0}, {64, 0.0591, 0}} {
		e := paperLoop(c.flows, 50).Equilibrium()
		if !within(e.Marking, c.marking, 0.002) || !within(float64(e.Queue), c.queue, 0.001) || e.Exists != (c.queue > 0) {
			t.Errorf("%d flows: %+v, want marking %v and queue %v", c.flows, e, c.marking, c.queue)
		}
	}
}

// The linearised loop and the integration are separate methods, so each checks the other.
func TestStability(t *testing.T) {
	wide := paperLoop(64, 85)
	wide.Curve = Curve{Kmin: 5e3, Kmax: 2000e3, Pmax: 0.1}
	nic := DCQCN{
		Timer: 300 * time.Microsecond, ByteCounter: 2097088, FastRecovery: 1, Increase: 5, Gain: 5.0 / 1024,
		CNPInterval: 4 * time.Microsecond, AlphaInterval: time.Microsecond, MinRate: 1, Packet: 4096, KeepsTarget: true,
	}
	mlx5 := Loop{NIC: nic, Curve: Curve{150e3, 3e6, 0.07}, Speed: 400e3, Flows: 8, Delay: 10 * time.Microsecond}
	steep := mlx5
	steep.Curve = Curve{150e3, 400e3, 0.2}
	for loop, want := range map[Loop]bool{
		paperLoop(2, 4): true, paperLoop(10, 4): true, paperLoop(2, 85): true,
		paperLoop(10, 85): false, paperLoop(64, 85): false, paperLoop(2, 100): false,
		wide: true, mlx5: true, steep: false,
	} {
		e := loop.Equilibrium()
		if trace := loop.Simulate(run); e.Stable() != want || trace.Settled(e, loop.NIC.Packet) != want {
			t.Errorf("%d flows at %v, %v: margin %.1f, queue ends in %d..%d, want stable = %t",
				loop.Flows, loop.Speed, loop.Delay, e.PhaseMargin, trace.Low, trace.High, want)
		}
	}
}

func TestSimulationMatchesTheAuthorsTrace(t *testing.T) {
	data, err := os.ReadFile(samples.Path(t, "switch/dcqcn/unstable.2.0.100.dat"))
	if err != nil {
		t.Fatal(err)
	}
	var peak, final float64
	for line := range strings.Lines(string(data)) {
		kilobytes, err := strconv.ParseFloat(strings.Fields(line)[3], 64)
		if err != nil {
			t.Fatal(err)
		}
		final = kilobytes * 1000
		peak = max(peak, final)
	}
	trace := paperLoop(2, 50).Simulate(run)
	t.Logf("peak %d against %.0f, final %d against %.0f", trace.Peak, peak, trace.Final().Queue, final)
	if !within(float64(trace.Peak), peak, 0.03) || !within(float64(trace.Final().Queue), final, 0.03) || !within(trace.Final().Rate, 20, 0.001) {
		t.Error("not within 3%")
	}
}

func TestPauseBeforeAnyMark(t *testing.T) {
	loop := paperLoop(4, 50)
	loop.Curve, loop.PauseAt = Curve{Kmin: 500e3, Kmax: 900e3, Pmax: 0.01}, 400e3
	trace := loop.Simulate(run / 10)
	if !trace.PausedUnmarked || trace.Peak != loop.PauseAt || trace.Final().Rate != 40 || !within(float64(trace.Paused), 0.75, 0.01) || loop.Equilibrium().Exists {
		t.Errorf("peak %d, end %+v, paused %v", trace.Peak, trace.Final(), trace.Paused)
	}
	loop.Curve = PaperCurve()
	if trace := loop.Simulate(run / 10); trace.PausedUnmarked || trace.Paused > 0.02 {
		t.Errorf("with marking first: paused %v, unmarked %t", trace.Paused, trace.PausedUnmarked)
	}
}

func TestRateCollapseUnderIncast(t *testing.T) {
	if trace := paperLoop(64, 50).Simulate(run / 10); !trace.Collapsed || trace.LowestRate.Alpha < 0.99 {
		t.Errorf("64 flows: lowest rate %+v", trace.LowestRate)
	}
	if trace := paperLoop(2, 4).Simulate(run / 10); trace.Collapsed {
		t.Errorf("2 flows: lowest rate %+v", trace.LowestRate)
	}
}

func TestOneFlowNeverQueues(t *testing.T) {
	loop := paperLoop(1, 0)
	if trace, e := loop.Simulate(time.Millisecond), loop.Equilibrium(); trace.Peak != 0 || !e.Stable() || !trace.Settled(e, 1000) {
		t.Errorf("peak %d, %+v", trace.Peak, e)
	}
}
