package sonic

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

func readSamples(t *testing.T, names ...string) *fabric.Device {
	t.Helper()
	var files []st.File
	for _, name := range names {
		files = append(files, st.Sample(t, "sonic/"+name))
	}
	return st.Clean(t, st.Read(t, newReader(), files...))
}

func hasPFC(priorities ...fabric.Priority) func(*fabric.Port) bool {
	return func(p *fabric.Port) bool { return p.QoS.PFC.Value() == fabric.Priorities(priorities...) }
}

func firstWith(t *testing.T, device *fabric.Device, test func(*fabric.Port) bool) *fabric.Port {
	t.Helper()
	for _, port := range device.Ports {
		if test(port) {
			return port
		}
	}
	t.Fatal("no such port")
	return nil
}

func wantMap(t *testing.T, qos *fabric.QoS, rest fabric.Priority, listed map[fabric.DSCP]fabric.Priority) {
	t.Helper()
	for d := range fabric.DSCP(fabric.DSCPCount) {
		want, ok := listed[d]
		if !ok {
			want = rest
		}
		st.Want(t, qos.PriorityOf(d), want)
	}
}

var stockMap = map[fabric.DSCP]fabric.Priority{3: 3, 4: 4, 5: 2, 8: 0, 46: 5, 48: 6}

func TestTridentIISample(t *testing.T) {
	device := readSamples(t, "config/s6000-td2-full.json")
	st.WantPorts(t, device, 32, func(p *fabric.Port) bool { return p.Speed.Value() == 40*fabric.Gbps && p.MTU.Value() == 9100 })
	st.WantPorts(t, device, 28, func(p *fabric.Port) bool { return p.Enabled.Value() })
	st.WantPorts(t, device, 28, hasPFC(3, 4))
	st.WantPorts(t, device, 28, func(p *fabric.Port) bool { return len(p.Neighbours) == 1 && p.Neighbours[0].Intended })
	st.WantPorts(t, device, 32, func(p *fabric.Port) bool { return p.QoS.Watchdog.Known() && !p.QoS.Watchdog.Value().Enabled })
	st.WantPorts(t, device, 32, func(p *fabric.Port) bool { return p.QoS.ClassAt(4).Buffer.Headroom.Value() == 55120 })
	for cable, count := range map[fabric.Metres]int{5: 24, 40: 4, 300: 4} {
		st.WantPorts(t, device, count, func(p *fabric.Port) bool { return p.Cable.Value() == cable })
	}
	port := device.Port("Ethernet112")
	if port.Aggregate != "PortChannel0001" || port.Aliases[0] != "fortyGigE0/112" {
		t.Errorf("got aggregate %q and aliases %v", port.Aggregate, port.Aliases)
	}
	wantMap(t, &port.QoS, 1, stockMap)
	class := port.QoS.ClassAt(3)
	st.WantCurve(t, class, 1048576, 2097152, 0.05)
	st.Want(t, class.Buffer.Size, 56368)
	st.Want(t, class.Buffer.ResumeAt, 18432)
	st.Want(t, class.Buffer.ResumeOffset, 2496)
	st.Want(t, class.Buffer.Alpha, 0.125)
	st.Want(t, class.Buffer.Pool.Size, 12766208)
	st.Want(t, class.Buffer.Pool.SharedHeadroom, 0)
	st.Want(t, class.Buffer.Pool.CarriesLossy, true)
	st.Want(t, class.EgressLimit, 12766208)
	st.Want(t, physics.PausePoint(class.Buffer), 1018876)
}

func TestSamplesWithoutLosslessGroups(t *testing.T) {
	device := readSamples(t, "config/s6000-td2-pfcwd.json")
	watchdog := fabric.Watchdog{Enabled: true, Action: "drop", Detect: 200 * time.Millisecond, Restore: 200 * time.Millisecond}
	st.WantPorts(t, device, 28, func(p *fabric.Port) bool { return p.QoS.Watchdog.Value() == watchdog })
	st.WantUnknown(t, device.Port("Ethernet4").QoS.ClassAt(3).Buffer.Headroom, fabric.Absent)

	device = readSamples(t, "config/vlab-t2-01-oldrefs.json")
	st.WantPorts(t, device, 3, hasPFC(3, 4))
	st.WantPorts(t, device, 32, func(p *fabric.Port) bool { return p.Cable.Value() == 300 && p.MTU.Value() == 9100 })
	qos := &device.Port("Ethernet8").QoS
	wantMap(t, qos, 1, stockMap)
	st.WantCurve(t, qos.ClassAt(4), 1048576, 2097152, 0.05)
	st.Want(t, qos.Watchdog, fabric.Watchdog{})
	st.WantUnknown(t, qos.ClassAt(3).Buffer.Headroom, fabric.Absent)
}

func TestFlatSamples(t *testing.T) {
	device := readSamples(t, "config/acs-msn2700-t0-version_1_0_6.json")
	for cable, want := range map[fabric.Metres][2]fabric.Bytes{5: {30720, 50176}, 40: {38912, 58368}} {
		qos := &firstWith(t, device, func(p *fabric.Port) bool {
			return p.Speed.Value() == 100*fabric.Gbps && p.Cable.Value() == cable
		}).QoS
		buffer := qos.ClassAt(3).Buffer
		st.Want(t, buffer.Headroom, want[0])
		st.Want(t, buffer.Size, want[1])
		st.Want(t, buffer.Reserved, 19456)
		st.Want(t, buffer.Alpha, 1)
		st.Want(t, buffer.Pool.Size, 4580864)
		st.WantUnknown(t, physics.PausePoint(buffer), fabric.Absent)
		st.WantUnknown(t, qos.PFC, fabric.Absent)
		st.WantUnknown(t, qos.ClassAt(3).ECN.Enabled, fabric.Absent)
	}

	device = readSamples(t, "config/acs-msn4700-t1-version_3_0_3.json")
	st.WantPorts(t, device, 98, func(*fabric.Port) bool { return true })
	st.WantPorts(t, device, 32, func(p *fabric.Port) bool {
		headroom := p.QoS.ClassAt(3).Buffer.Headroom
		return headroom.Value() > 0 && headroom.Source().Origin == fabric.Computed
	})
	st.WantUnknown(t, device.Pools[0].Size, fabric.Absent)
}

func TestRenderedQoSSamples(t *testing.T) {
	for _, c := range []struct {
		name       string
		two, four  int // ports with two and with four lossless priorities
		kmin, kmax fabric.Bytes
		pmax       fabric.Fraction
		cnp        fabric.Priority
	}{
		{"arista7260-t0", 22, 0, 2000000, 10000000, 0.05, 6},
		{"arista7050cx3-dualtor", 24, 8, 1048576, 2097152, 0.05, 7},
		{"arista7060x6", 128, 0, 131072, 262144, 0.05, 0},
		{"mellanox4600c-c64", 8, 20, 2000000, 10000000, 0.05, 7},
		{"inventec-d7032q28b", 32, 0, 104000, 312000, 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			device := readSamples(t, "rendered/qos-"+c.name+".json")
			st.WantPorts(t, device, c.two, hasPFC(3, 4))
			st.WantPorts(t, device, c.four, hasPFC(2, 3, 4, 6))
			st.WantPorts(t, device, 0, func(p *fabric.Port) bool { return p.Name == "global" || p.MTU.Known() || p.QoS.Watchdog.Known() })
			qos := &firstWith(t, device, hasPFC(3, 4)).QoS
			st.WantCurve(t, qos.ClassAt(4), c.kmin, c.kmax, c.pmax)
			st.Want(t, qos.PriorityOf(3), 3)
			st.Want(t, qos.PriorityOf(48), c.cnp)
		})
	}
	device := readSamples(t, "rendered/qos-arista7050cx3-dualtor.json")
	st.Want(t, firstWith(t, device, hasPFC(3, 4)).QoS.DSCP.Class(33), 8)
	uplink := &firstWith(t, device, hasPFC(2, 3, 4, 6)).QoS
	st.Want(t, uplink.PriorityOf(2), 2)
	st.Want(t, uplink.PriorityOf(6), 6)
	st.Want(t, uplink.PriorityOf(33), fabric.NoPriority)
}

func TestRenderedBufferSamples(t *testing.T) {
	for name, want := range map[string][2]fabric.Bytes{
		"buffer-arista7260-t0":         {33329088, 7827456},
		"buffer-arista7050cx3-dualtor": {32441856, 2058240},
		"buffers-mellanox4600c-t1":     {44130304, 8790016},
	} {
		pool := readSamples(t, "rendered/"+name+".json").Pools[0]
		st.Want(t, pool.Size, want[0])
		st.Want(t, pool.SharedHeadroom, want[1])
	}
	device := readSamples(t, "rendered/buffers-mellanox4600c-t1-dynamic.json")
	st.WantPorts(t, device, 64, func(p *fabric.Port) bool { return p.QoS.Configured && !p.QoS.ClassAt(3).Buffer.Headroom.Known() })
}

func TestLookupSamples(t *testing.T) {
	for _, c := range []struct {
		name, cable string
		gbps        int
		want        fabric.Bytes
	}{
		{"spectrum1-ACS-MSN2700", "300m", 100, 104448}, {"spectrum1-SN2700-D48C8", "2000m", 100, 199680},
		{"spectrum3-ACS-MSN4700", "5m", 400, 38912}, {"spectrum3-SN4600C-D112C8", "40m", 100, 66560},
		{"spectrum4-ACS-SN5600", "40m", 400, 283648}, {"spectrum5-SN5640-C512S2", "40m", 400, 104448},
		{"trident2-S6000", "300m", 40, 55120}, {"trident3-7050CX3", "5m", 50, 160000},
		{"tomahawk-generic", "300m", 100, 268736}, {"tomahawk2-7260", "300m", 100, 101088},
		{"tomahawk3-Z9332f", "300m", 400, 373888}, {"tomahawk5-7060X6", "500m", 400, 1136396},
		{"jericho2cplus-7800R3A", "120000m", 400, 79900672},
	} {
		config := st.File{Path: "config_db.json", Text: fmt.Sprintf(`{"PORT": {"Ethernet0": {"speed": "%d000"}},
			"CABLE_LENGTH": {"A": {"Ethernet0": %q}}, "PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "3"}}}`, c.gbps, c.cable)}
		device := st.Clean(t, st.Read(t, newReader(), config, st.Sample(t, "sonic/pg_profile_lookup/"+c.name+".ini")))
		st.Want(t, device.Ports[0].QoS.ClassAt(3).Buffer.Headroom, c.want)
	}
}

// The counts are those at which SONiC's hardware tests expect the first pause
// and the first drop, in cells.
func TestPausePointsMatchHardwareTests(t *testing.T) {
	describe := func(hwsku, port, pool string) st.File {
		return st.File{Path: "sonic/rendered/config_db.json", Text: fmt.Sprintf(`{"DEVICE_METADATA": {"localhost": {"hostname": "s", "hwsku": %q}},
			"PORT": {%[2]q: {"speed": "100000", "admin_status": "up"}}, "PORT_QOS_MAP": {%[2]q: {"pfc_enable": "3,4"}} %s}`, hwsku, port, pool)}
	}
	longCable := func(port string) st.File {
		return st.File{Path: "patch.json", Text: fmt.Sprintf(`{"CABLE_LENGTH": {"AZURE": {%q: "300m"}}}`, port)}
	}
	const tomahawkPool = `, "BUFFER_POOL": {"ingress_lossless_pool": {"size": "10875072", "xoff": "4194112", "type": "ingress"}}`
	for _, c := range []struct {
		lookup, port    string
		files           []st.File
		pause, headroom float64
		tolerance       float64
	}{
		{"trident2-S6000", "Ethernet4", []st.File{st.Sample(t, "sonic/config/s6000-td2-pfcwd.json")}, 4898, 266, 0.0005},
		{"tomahawk-generic", "Ethernet0", []st.File{describe("Arista-7060CX-32S-C32", "Ethernet0", tomahawkPool)}, 6542, 1293, 0.0005},
		{"tomahawk2-7260", "Ethernet48", []st.File{
			describe("Arista-7260CX3-D108C8", "Ethernet48", ""), st.Sample(t, "sonic/rendered/buffer-arista7260-t0.json"),
		}, 20034, 486, 0.0005},
		{"trident3-7050CX3", "Ethernet24", []st.File{
			describe("Arista-7050CX3-32S-D48C8", "Ethernet24", ""), st.Sample(t, "sonic/rendered/buffer-arista7050cx3-dualtor.json"),
		}, 60204, 625, 0.015},
	} {
		files := slices.Concat(c.files, []st.File{longCable(c.port), st.Sample(t, "sonic/pg_profile_lookup/"+c.lookup+".ini")})
		device := st.Only(t, st.Read(t, newReader(), files...))
		buffer, cell := device.Port(c.port).QoS.ClassAt(3).Buffer, float64(device.CellSize.Value())
		pause, headroom := float64(physics.PausePoint(buffer).Value())/cell, float64(buffer.Headroom.Value())/cell
		t.Logf("%s: pause at %.1f cells, headroom %.0f", c.lookup, pause, headroom)
		if agrees := math.Abs(pause/c.pause-1) <= c.tolerance && math.Abs(headroom-c.headroom) <= 1; !agrees {
			t.Errorf("%s: want %v and %v", c.lookup, c.pause, c.headroom)
		}
	}
	unsized := describe("DellEMC-Z9332f-O32", "Ethernet0", tomahawkPool)
	device := st.Only(t, st.Read(t, newReader(), unsized, longCable("Ethernet0"), st.Sample(t, "sonic/pg_profile_lookup/tomahawk3-Z9332f.ini")))
	st.Want(t, device.Ports[0].QoS.ClassAt(3).Buffer.Headroom, 117348)
	st.WantUnknown(t, physics.PausePoint(device.Ports[0].QoS.ClassAt(3).Buffer), fabric.Absent)
}

func TestCounterSamples(t *testing.T) {
	counters := &readSamples(t, "show/pfc-counters.txt", "show/pfc-counters-history.txt", "show/queue-counters.txt", "show/pfcwd-stats.txt").Port("Ethernet0").Counters
	for key, want := range map[fabric.Key]uint64{
		fabric.RxPauseFrames.At(0): 1200, fabric.RxPauseFrames.At(3): 203, fabric.TxPauseFrames.At(3): 213,
		fabric.RxPauseMicros.At(3): 20000003, fabric.TxPriorityPackets.At(3): 52, fabric.TxPriorityBytes.At(3): 70,
		fabric.TxPriorityDiscards.At(3): 19, fabric.WatchdogStorms.At(3): 1, fabric.WatchdogRestores.At(3): 0, fabric.WatchdogDrops.At(3): 600,
	} {
		st.Want(t, counters.Latest(key), want)
	}
	st.Want(t, readSamples(t, "show/priority-group-drop-counters.txt").Port("Ethernet12").Counters.Latest(fabric.RxPriorityDiscards.At(3)), 0)

	port := readSamples(t, "show/pfcwd-stats-z9332-issue8483.txt").Port("Ethernet4")
	st.Want(t, port.Counters.Growth(fabric.WatchdogStorms.At(3)), fabric.Growth{Count: 1})
	st.Want(t, port.Counters.Latest(fabric.WatchdogDrops.At(3)), 46497254)
	if len(port.Events) != 1 || port.Events[0].Kind != fabric.StormActive || port.Events[0].Source.Line != 12 {
		t.Errorf("got events %v, want the last storm alone", port.Events)
	}
}

func TestListingSamples(t *testing.T) {
	st.Want(t, readSamples(t, "show/pfcwd-config.txt").Port("Ethernet8").QoS.Watchdog,
		fabric.Watchdog{Enabled: true, Action: "drop", Detect: 600 * time.Millisecond, Restore: 600 * time.Millisecond})

	device := readSamples(t, "show/lldp-table.txt")
	st.WantPorts(t, device, 3, func(p *fabric.Port) bool { return len(p.Neighbours) == 1 })
	if got := device.Port("eth0").Neighbours[0]; got.Port != "GigabitEthernet 0/2" || got.PortDescription != "" {
		t.Errorf("got %+v", got)
	}
	st.WantPorts(t, readSamples(t, "show/lldp-table-two-neighbours.txt"), 1, func(p *fabric.Port) bool { return len(p.Neighbours) == 2 })

	dynamic := st.File{Path: "config_db.json", Text: `{"DEVICE_METADATA": {"localhost": {"hostname": "leaf", "buffer_model": "dynamic"}},
		"PORT": {"Ethernet0": {"speed": "100000"}}, "CABLE_LENGTH": {"A": {"Ethernet0": "40m"}}, "BUFFER_PG": {"Ethernet0|3-4": {"profile": "NULL"}}}`}
	buffer := st.Clean(t, st.Read(t, newReader(), dynamic, st.Sample(t, "sonic/show/buffer-information.txt"))).Ports[0].QoS.ClassAt(3).Buffer
	st.Want(t, buffer.Headroom, 38912)
	st.Want(t, buffer.Size, 57344)
	st.Want(t, buffer.Pool.Size, 17170432)
}

func TestLogSamples(t *testing.T) {
	device := readSamples(t, "show/syslog-pfc-on-lossy-issue5910.txt", "show/syslog-pfcwd-start-failed-issue6062.txt")
	if got := device.Port("Ethernet4").Events; len(got) != 2 || got[1].Kind != fabric.PauseOnLossy || got[1].Priority != 4 {
		t.Errorf("got %v", got)
	}
	if got := device.Port("Ethernet0").Events; len(got) != 2 || got[0].Kind != fabric.WatchdogFailed {
		t.Errorf("got %v", got)
	}
}
