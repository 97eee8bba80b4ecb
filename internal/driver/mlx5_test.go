package driver

import (
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

func TestMlx5ParametersReplaceDefaults(t *testing.T) {
	known := func(n int64) fabric.Fact[int64] { return fabric.Known(n, fabric.Source{}) }
	got := mlx5.DCQCN(map[string]fabric.Fact[int64]{
		"rpg_time_reset": known(55), "min_time_between_cnps": known(0), "clamp_tgt_rate": known(1),
	}, 4096)
	want := physics.DCQCN{
		Timer: 55 * time.Microsecond, ByteCounter: 2097088, FastRecovery: 1, Increase: 5, Gain: 5.0 / 1024,
		CNPInterval: 4 * time.Microsecond, AlphaInterval: time.Microsecond, MinRate: 1, Packet: 4096,
	}
	if got != want {
		t.Errorf("%+v, want %+v", got, want)
	}
}

func TestMlx5Buffers(t *testing.T) {
	link := func(gbps fabric.Speed, cable fabric.Metres, mtu fabric.Bytes) physics.Link {
		return physics.Link{Speed: gbps * fabric.Gbps, Cable: cable, MTU: mtu}
	}
	for l, want := range map[physics.Link]fabric.Bytes{
		link(100, 5, 9000): 55580, link(100, 300, 9000): 119380, link(400, 40, 9000): 179280,
		link(25, 7, 1500): 16720, // counted as 40G
	} {
		if got := mlx5.Buffers.Headroom(l); got != want {
			t.Errorf("%+v: %d, want %d", l, got, want)
		}
	}
	if got := mlx5.Buffers.Minimum(link(100, 5, 9000)); got != 55580+9216+128 {
		t.Errorf("minimum buffer %d", got)
	}
}
