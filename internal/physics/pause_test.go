package physics

import (
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

func known[T any](value T) fabric.Fact[T] { return fabric.Known(value, fabric.Source{}) }

var tridentII = Ingress{Reserved: 1248, Alpha: 0.125, Shared: 9158656}

func TestQueueAtPause(t *testing.T) {
	for i, want := range []fabric.Bytes{1018876, 1834227, 2501559, 3057877} {
		if got := tridentII.QueueAtPause(i+1, 1); got != want {
			t.Errorf("%d groups: %d, want %d", i+1, got, want)
		}
	}
	if got := (Ingress{Reserved: 1000}).QueueAtPause(3, 2); got != 1500 {
		t.Errorf("static: %d, want 1500", got)
	}
}

func TestPausePoint(t *testing.T) {
	pool := &fabric.Pool{Shared: known(tridentII.Shared)}
	alpha, reserved := known(tridentII.Alpha), known(tridentII.Reserved)
	for _, c := range []struct {
		buffer fabric.Buffer
		want   fabric.Bytes
		gap    string
	}{
		{buffer: fabric.Buffer{PauseAt: known[fabric.Bytes](46800), Alpha: alpha}, want: 46800},
		{buffer: fabric.Buffer{Alpha: alpha, Reserved: reserved, Pool: pool}, want: 1018876},
		{buffer: fabric.Buffer{}, gap: "not in the input"},
		{buffer: fabric.Buffer{Alpha: fabric.Unknown[float64](fabric.Gap{Detail: "garbled"})}, gap: "garbled"},
		{buffer: fabric.Buffer{Alpha: alpha, Reserved: reserved}, gap: "its pool is not"},
		{buffer: fabric.Buffer{Alpha: alpha, Reserved: reserved, Pool: &fabric.Pool{}}, gap: "size of its pool"},
		{buffer: fabric.Buffer{Alpha: alpha, Pool: pool}, gap: "reserved"},
	} {
		got := PausePoint(c.buffer)
		if got.Value() != c.want || got.Known() != (c.gap == "") || !strings.Contains(got.Gap().String(), c.gap) {
			t.Errorf("got %d (%v), want %d (%s)", got.Value(), got.Gap(), c.want, c.gap)
		}
	}
}

func TestOrder(t *testing.T) {
	for curve, want := range map[Curve]Order{
		{Kmin: 1834227, Kmax: 2097152}: PauseFirst,
		{Kmin: 1834226, Kmax: 2097152}: PauseOnRamp,
		{Kmin: 150000, Kmax: 1018876}:  PauseOnRamp,
		{Kmin: 150000, Kmax: 1018875}:  MarkFirst,
	} {
		if got := tridentII.Order(curve); got != want {
			t.Errorf("%+v: order %d, want %d", curve, got, want)
		}
	}
	if got := tridentII.FanOut(150000); got != 6 {
		t.Errorf("fan-out %d, want 6", got)
	}
	if got := Burst(8, 400*fabric.Gbps, 10*time.Microsecond); got != 3_500_000 {
		t.Errorf("burst %d, want 3500000", got)
	}
}

// The DCQCN paper's switch has 12 MB for 32 ports of 8 priorities, each with
// 22.4 KB of headroom, and an alpha of 1.
func TestPaperThresholds(t *testing.T) {
	const ports, groups = 32, 8 * 32
	const shared = 12_000_000 - groups*22_400
	static := Ingress{Reserved: shared / groups}
	if got := static.PauseAt(groups); got != 24475 {
		t.Errorf("static pause threshold %d, want 24475", got)
	}
	if got := static.QueueAtPause(1, ports); got != 764 { // printed as 0.85 KB, which its formula does not give
		t.Errorf("static ECN bound %d, want 764", got)
	}
	// Each of the 8 priorities has one ingress that feeds all 32 queues.
	if got := (Ingress{Alpha: 1, Shared: shared}).QueueAtPause(8, groups); got != 21755 {
		t.Errorf("dynamic ECN bound %d, want 21755", got)
	}
}
