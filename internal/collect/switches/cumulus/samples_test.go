package cumulus

import (
	"testing"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
)

func readSample(t *testing.T, name string, before ...st.File) *fabric.Device {
	t.Helper()
	return st.Clean(t, st.Read(t, newReader(), append(before, st.Sample(t, "cumulus/"+name))...))
}

func TestConfigurationSamples(t *testing.T) {
	for _, name := range []string{"era-2-4-3-200-core-01.yaml", "era-2-4-3-200-core-01.nv-set.txt"} {
		device := readSample(t, name)
		if device.Name != "core-01" || len(device.Ports) != 160 || device.Port("swp1s0").Aggregate != "bond1s0" {
			t.Errorf("%s: got %s with %d ports", name, device.Name, len(device.Ports))
		}
		for _, port := range device.Ports {
			wantRoCEDefaults(t, &port.QoS)
			st.WantCurve(t, port.QoS.ClassAt(3), 150000, 1500000, 1)
			st.Want(t, port.MTU, 9216)
		}
		st.WantPorts(t, device, 32, func(p *fabric.Port) bool { return p.QoS.Watchdog.Value().Enabled })
		st.Want(t, device.Port("swp27s0").QoS.Watchdog, fabric.Watchdog{})
		st.Want(t, device.Pools[0].Share, 0.9)
		st.Want(t, device.Pools[1].Share, 0.1)
	}
	st.WantPorts(t, readSample(t, "era-2-4-3-200-oob-switch-01.yaml"), 0, func(p *fabric.Port) bool { return p.QoS.Configured })
}

func TestMovedPrioritySample(t *testing.T) {
	qos := &readSample(t, "nv-set-move-lossless-to-priority-2.txt", leaf(t)).Ports[0].QoS
	st.Want(t, qos.PFC, fabric.Priorities(2))
	st.Want(t, qos.PriorityOf(26), 2)
	st.Want(t, qos.ClassAt(2).Queue, 3)
	st.Want(t, qos.ClassAt(3).Queue, 0)
	st.WantCurve(t, qos.ClassAt(2), 150000, 400000, 0.2)
}

func TestRoCEListingSamples(t *testing.T) {
	for name, want := range map[string]struct {
		port  string
		kmin  fabric.Bytes
		share fabric.Fraction
	}{
		"nv-show-qos-roce-5.9.txt":               {everyPort, 150000, 0.5},
		"nv-show-qos-roce-5.14-single-ipool.txt": {everyPort, 150000, 1},
		"nv-show-interface-qos-roce-status.txt":  {"swp16", 156672, 0},
	} {
		qos := &readSample(t, name).Port(want.port).QoS
		wantRoCEDefaults(t, qos)
		st.WantCurve(t, qos.ClassAt(3), want.kmin, 1500000, 1)
		pool := qos.ClassAt(3).Buffer.Pool
		st.Want(t, pool.CarriesLossy, want.share == 1)
		if want.share > 0 {
			st.Want(t, pool.Share, want.share)
		} else {
			st.Want(t, pool.Size, 15_900_000)
		}
		// The hardware's rounding of Kmin is no conflict.
		readSample(t, name, st.File{Path: "cumulus/plan", Text: "nv set qos roce\n"})
	}
}

func TestCounterSamples(t *testing.T) {
	counters := readSample(t, "nv-show-interface-qos-roce-counters.txt").Port("swp16").Counters
	for counter, want := range map[fabric.Counter]uint64{
		fabric.QueueMarked: 693777677344, fabric.RxPauseFrames: 0, fabric.TxPauseFrames: 0, fabric.RxPriorityDiscards: 0, fabric.TxPriorityDiscards: 663060754115,
	} {
		st.Want(t, counters.Latest(counter.At(3)), want)
	}
	port := readSample(t, "nv-show-interface-qos-pfc-watchdog.txt").Port("swp1")
	st.Want(t, port.QoS.Watchdog, fabric.Watchdog{Enabled: true})
	st.Want(t, port.Counters.Latest(fabric.WatchdogStorms.At(2)), 2)
	st.Want(t, port.Counters.Latest(fabric.WatchdogStorms.At(7)), 3)
	if len(port.Events) != 2 || port.Events[0].Priority != 2 || port.Events[1].Priority != 7 {
		t.Errorf("got events %v", port.Events)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, name := range []string{"era-2-4-3-200-core-01.yaml", "era-2-4-3-200-core-01.nv-set.txt"} {
		file := st.Sample(b, "cumulus/"+name)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				st.Read(b, newReader(), file)
			}
		})
	}
}
