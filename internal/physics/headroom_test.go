package physics

import (
	"math"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

func link(gbps fabric.Speed, cable fabric.Metres) Link {
	return Link{Speed: gbps * fabric.Gbps, Cable: cable, MTU: 9100}
}

func within(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }

func TestHeadroom(t *testing.T) {
	for speed, row := range map[fabric.Speed][3]fabric.Bytes{
		25:  {23644, 24738, 32863},
		100: {44209, 48584, 81084},
		200: {48610, 57360, 122360},
		400: {78788, 96288, 226288},
	} {
		for i, cable := range []fabric.Metres{5, 40, 300} {
			if got := link(speed, cable).Headroom(); got != row[i] {
				t.Errorf("%dG, %v: headroom %d, want %d", speed, cable, got, row[i])
			}
		}
	}
	small := Link{Speed: 100e3, Cable: 5, MTU: 9100, LosslessMTU: 4200, InterfaceDelay: 1000}
	if got := small.Headroom(); got != 44209-4900+1000 {
		t.Errorf("with a class MTU and an interface delay: %d", got)
	}
}

func TestResponseQuantaOffTheTable(t *testing.T) {
	for speed, want := range map[fabric.Speed]int{10: 1, 2500: 67, 56e3: 394, 1600e3: 1810} {
		if got := ResponseQuanta(speed); got != want {
			t.Errorf("%v: %d quanta, want %d", speed, got, want)
		}
	}
}

func TestCellFactor(t *testing.T) {
	for cell, want := range map[fabric.Bytes]float64{96: 1.14, 144: 1.71, 208: 2.48, 256: 3.05} {
		if got := CellFactor(cell, 64); !within(got, want, 0.005) {
			t.Errorf("cell %d: %.3f, want %.2f", cell, got, want)
		}
	}
	for cell := fabric.Bytes(0); cell <= 512; cell++ {
		worst := 1.0
		for frame := minFrame; frame < 2000; frame++ {
			worst = max(worst, CellFactor(cell, frame))
		}
		if got := WorstCellFactor(cell); got != worst {
			t.Errorf("cell %d: worst factor %.3f, and a search finds %.3f", cell, got, worst)
		}
	}
}

func TestGradeBoundaries(t *testing.T) {
	for headroom, want := range map[fabric.Bytes]Grade{
		3792: BelowFloor, 3793: BelowNeed, 44208: BelowNeed, 44209: LargePackets, 134732: LargePackets, 134733: AnyPackets,
	} {
		if got := link(100, 5).Grade(headroom, 256); got != want {
			t.Errorf("headroom %d: grade %d, want %d", headroom, got, want)
		}
	}
}

func TestSpectrumMatchesShippedProfiles(t *testing.T) {
	sn5600 := Spectrum{Generation: 4, Formula: Spectrum2024, PacketMTU: 1024, SmallPackets: 1}
	wide := sn5600
	wide.EightLanes = true
	sn4600 := Spectrum{Generation: 3, Formula: Spectrum2021, PacketMTU: 1024, SmallPackets: 0.5, SharedHeadroom: true}
	for _, c := range []struct {
		asic Spectrum
		link Link
		want SpectrumProfile
	}{
		{sn5600, link(400, 40), SpectrumProfile{283648, 19456, 303104}},
		{sn5600, link(100, 5), SpectrumProfile{113664, 19456, 133120}},
		{wide, link(800, 40), SpectrumProfile{362496, 38912, 410624}},
		{sn4600, link(100, 40), SpectrumProfile{66560, 19456, 19456}},
	} {
		if got := c.asic.Profile(c.link); got != c.want {
			t.Errorf("%+v, %+v: %+v, want %+v", c.asic, c.link, got, c.want)
		}
	}
}
