package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/sweep"
	"github.com/rocevet/rocevet/profiles"
)

// bufferBench is a device whose ports are alike, for a case to alter.
type bufferBench struct {
	device *fabric.Device
	port   *fabric.Port // copied to the others when the bench is judged
	class  *fabric.Class
	pool   *fabric.Pool
	ports  int
}

func stated[T any](value T) fabric.Fact[T] {
	return fabric.Known(value, fabric.Source{File: "bench", Line: 1})
}

func statedBytes(size fabric.Bytes) fabric.Fact[fabric.Bytes] { return stated(size) }

var noBytes fabric.Fact[fabric.Bytes]

// newBufferBench returns a healthy 100G Trident II switch.
func newBufferBench() *bufferBench {
	b := &bufferBench{ports: 32, pool: &fabric.Pool{Name: "ingress", Shared: statedBytes(9158656), CarriesLossy: stated(true)}}
	b.device = &fabric.Device{Name: "leaf1", Kind: fabric.Switch, CellSize: statedBytes(208), Pools: []*fabric.Pool{b.pool}}
	b.port = &fabric.Port{
		Speed: stated(100 * fabric.Gbps), MTU: statedBytes(9100), Cable: stated[fabric.Metres](5),
		QoS: fabric.QoS{Configured: true, PFC: stated(fabric.Priorities(3))},
	}
	b.class = editClass(&b.port.QoS, 3)
	b.class.Buffer = fabric.Buffer{Headroom: statedBytes(55120), Reserved: statedBytes(1248), Alpha: stated(0.125), Pool: b.pool,
		ResumeAt: statedBytes(18432)}
	b.class.ECN = fabric.ECN{Enabled: stated(true), Pmax: stated[fabric.Fraction](0.05)}
	b.curve(150000, 400000)
	return b
}

func (b *bufferBench) curve(kmin, kmax fabric.Bytes) {
	b.class.ECN.Min, b.class.ECN.Max = stated(fabric.ThresholdOf(kmin)), stated(fabric.ThresholdOf(kmax))
}

// mlx5 turns the bench into a healthy host.
func (b *bufferBench) mlx5() {
	b.ports, b.device.Kind, b.device.CellSize, b.device.Pools = 1, fabric.Host, noBytes, nil
	b.port.NIC, b.port.MTU, b.port.Cable = &fabric.NIC{Driver: "mlx5"}, statedBytes(9000), stated[fabric.Metres](7)
	*b.class = fabric.Class{Buffer: fabric.Buffer{Size: statedBytes(130944)}}
}

// split divides the buffer by percentages.
func (b *bufferBench) split(lossy fabric.Fraction) {
	*b.pool = fabric.Pool{Name: "lossless", Share: stated(1 - lossy), CarriesLossy: stated(false)}
	b.device.Pools = append(b.device.Pools, &fabric.Pool{Name: "lossy", Share: stated(lossy), CarriesLossy: stated(true)})
}

func bufferProfile(t *testing.T, keys string) *profiles.Profile {
	t.Helper()
	profile, err := profiles.Parse("site.yaml", []byte("version: 1\n"+keys))
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

// gravest returns the worst finding of a rule.
func (b *bufferBench) gravest(rule string, profile *profiles.Profile) Finding {
	b.device.Ports = nil
	for i := range b.ports {
		p := *b.port
		p.Name = fmt.Sprint("eth", i)
		b.device.Ports = append(b.device.Ports, &p)
	}
	var worst Finding
	for _, f := range Judge(&fabric.Fabric{Devices: []*fabric.Device{b.device}}, profile, Options{All: true}).Findings {
		if f.Rule == rule && f.Status.Compare(worst.Status) > 0 {
			worst = f
		}
	}
	return worst
}

var bufferCases = []struct {
	rule, name string
	alter      func(b *bufferBench)
	profile    string
	want       Status
	text       string
}{
	{"pfc/headroom", "exactly the need", func(b *bufferBench) { b.class.Buffer.Headroom = statedBytes(44209) }, "", Pass,
		"not a flood of the smallest"},
	{"pfc/headroom", "one byte short", func(b *bufferBench) { b.class.Buffer.Headroom = statedBytes(44208) }, "", Warn,
		"44209 bytes at 100G, 5m and MTU 9100 = own frame 9142 + pause frame 84 + cable 625 + peer response 25216 + peer frame 9142"},
	{"pfc/headroom", "at the floor", func(b *bufferBench) { b.class.Buffer.Headroom = statedBytes(3793) }, "", Warn, "Assumed: "},
	{"pfc/headroom", "below the floor", func(b *bufferBench) { b.class.Buffer.Headroom = statedBytes(3792) }, "", Fail, "never below 3793"},
	{"pfc/headroom", "a shipped 2000m profile holds less than its cable", func(b *bufferBench) {
		b.port.Cable, b.class.Buffer.Headroom = stated[fabric.Metres](2000), statedBytes(234496)
	}, "", Fail, "cable 250000"},
	{"pfc/headroom", "400G over 50m with a slower link's profile", func(b *bufferBench) {
		b.port.Speed, b.port.Cable = stated(400*fabric.Gbps), stated[fabric.Metres](50)
	}, "", Warn, "101288 bytes"},
	{"pfc/headroom", "cable 0m leaves no lossless profile", func(b *bufferBench) {
		b.port.Cable, b.class.Buffer = stated[fabric.Metres](0), fabric.Buffer{Lossless: stated(false)}
	}, "", Fail, "no lossless buffer"},
	{"pfc/headroom", "a second lossless priority", func(b *bufferBench) {
		b.port.QoS.PFC = stated(fabric.Priorities(3, 4))
		editClass(&b.port.QoS, 4).Buffer.Headroom = statedBytes(100)
	}, "pfc: {also: [4]}", Fail, "(priority 4)"},
	{"pfc/headroom", "no cable", func(b *bufferBench) { b.port.Cable = fabric.Fact[fabric.Metres]{} }, "", Unknown, "the cable length"},
	{"pfc/headroom", "no headroom", func(b *bufferBench) { b.class.Buffer.Headroom = noBytes }, "", Unknown, "the headroom"},
	{"pfc/headroom", "declared headroom", func(b *bufferBench) { b.class.Buffer.Headroom = noBytes },
		"declare: [{headroom: 1}, {device: leaf*, headroom: 50KB}]", Pass, "site.yaml:2: declare (declared)"},
	{"pfc/headroom", "a declaration does not hide a stated value", func(b *bufferBench) { b.class.Buffer.Headroom = statedBytes(100) },
		"declare: [{headroom: 1MB}]", Fail, "100 bytes"},
	{"pfc/headroom", "a longer declared cable", func(*bufferBench) {}, "declare: [{port: eth7, cable: 500m}]", Fail, "500m"},
	{"pfc/headroom", "automatic headroom for a shorter cable", func(b *bufferBench) { b.class.Buffer.Headroom = noBytes },
		"declare: [{cable: 300m}]", Warn, "shorter cable"},
	{"pfc/headroom", "PFC off", func(b *bufferBench) { b.port.QoS.PFC = stated(fabric.Priorities()) }, "", Skip, "PFC is off"},
	{"pfc/headroom", "a fabric without PFC", func(*bufferBench) {}, "extends: ecn-only", Skip, "does not use PFC"},
	{"pfc/headroom", "a pool at 1:4", func(b *bufferBench) { b.pool.SharedHeadroom = statedBytes(8 * 44209) }, "", Pass, ""},
	{"pfc/headroom", "a pool beyond 1:4", func(b *bufferBench) { b.pool.SharedHeadroom = statedBytes(8*44209 - 1) }, "", Warn,
		"32 ports need 1414688"},
	{"pfc/headroom", "a pool below one port's floor", func(b *bufferBench) { b.pool.SharedHeadroom = statedBytes(3000) }, "", Fail,
		"3000 bytes"},

	{"pfc/headroom", "mlx5", (*bufferBench).mlx5, "", Pass, "56080 bytes"},
	{"pfc/headroom", "mlx5 at its minimum", func(b *bufferBench) { b.mlx5(); b.class.Buffer.Size = statedBytes(65424) }, "", Pass, ""},
	{"pfc/headroom", "mlx5 after an upgrade to 400G", func(b *bufferBench) { b.mlx5(); b.port.Speed = stated(400 * fabric.Gbps) }, "", Fail,
		"faster link, old buffers: headroom no longer covers bandwidth x pause RTT"},
	{"pfc/headroom", "mlx5 on 150m", (*bufferBench).mlx5, "pfc: {cable: 150m}", Warn, "should be 150m, but it takes effect only"},
	{"pfc/headroom", "mlx5 on 150m, with its buffers", func(b *bufferBench) {
		b.mlx5()
		b.port.QoS.Settable = &fabric.SettableTables{Buffers: stated(fabric.ReceiveBuffers{BufferOf: [8]uint8{3: 1}, Size: [8]uint32{130944, 130944}})}
	}, "pfc: {cable: 150m}", Warn, "dcb pfc set dev eth0 delay 150"},
	{"pfc/headroom", "mlx5 laid over 150m", func(b *bufferBench) { b.mlx5(); b.port.Laid = stated[fabric.Metres](150) },
		"pfc: {cable: 3m}", Warn, "56080 bytes, for a cable setting of 7m"},
	{"pfc/headroom", "mlx5 laid over 1m", func(b *bufferBench) { b.mlx5(); b.port.Laid = stated[fabric.Metres](1) }, "", Pass,
		"56080 bytes"},
	{"pfc/headroom", "mlx5 laid, with an unknown setting", func(b *bufferBench) {
		b.mlx5()
		b.port.Laid, b.port.Cable, b.class.Buffer.Headroom = stated[fabric.Metres](5), fabric.Fact[fabric.Metres]{}, noBytes
	}, "", Unknown, "that the driver is set to"},
	{"pfc/headroom", "mlx5 on 500m", (*bufferBench).mlx5, "pfc: {cable: 500m}", Fail, "a cable setting of 7m"},
	{"pfc/headroom", "mlx5 without its buffers", func(b *bufferBench) { b.mlx5(); b.class.Buffer.Size = noBytes }, "", Unknown,
		"receive buffer"},
	{"pfc/headroom", "another driver", func(b *bufferBench) { b.mlx5(); b.port.NIC.Driver = "bnxt" }, "", Unknown, "the headroom"},

	{"pfc/xon", "just below", func(b *bufferBench) { b.class.Buffer.ResumeAt = statedBytes(1018875) }, "", Pass, ""},
	{"pfc/xon", "equal", func(b *bufferBench) { b.class.Buffer.ResumeAt = statedBytes(1018876) }, "", Fail, "below 1018876 bytes"},
	{"pfc/xon", "an offset", func(b *bufferBench) { b.class.Buffer.ResumeOffset = statedBytes(2496) }, "", Pass, "1016380 bytes"},
	{"pfc/xon", "static", func(b *bufferBench) { b.class.Buffer.PauseAt = statedBytes(10000) }, "", Fail, "18432 bytes"},
	{"pfc/xon", "an unsized pool", func(b *bufferBench) { b.pool.Shared = noBytes }, "", Unknown, "size of its pool"},
	{"pfc/xon", "within the reserve", func(b *bufferBench) { b.pool.Shared, b.class.Buffer.Reserved = noBytes, statedBytes(18432) },
		"", Pass, ""},

	{"ecn/before-pause", "healthy", func(*bufferBench) {}, "", Pass, "up to 6 congested queues, or 3 with the pool half full"},
	{"ecn/before-pause", "SONiC's stock curve", func(b *bufferBench) { b.curve(1048576, 2097152) }, "", Warn, "Kmax below 1018876"},
	{"ecn/before-pause", "Kmin just below the pause of two", func(b *bufferBench) { b.curve(1834226, 3e6) }, "", Warn, ""},
	{"ecn/before-pause", "Kmin at the pause of two", func(b *bufferBench) { b.curve(1834227, 3e6) }, "", Fail, "Kmin below 1834227"},
	{"ecn/before-pause", "a new model with alpha 1/64", func(b *bufferBench) {
		b.curve(3e5,
			5e5)
		b.class.Buffer.Alpha = stated(1.0 / 64)
	}, "", Fail, "alpha 0.015625"},
	{"ecn/before-pause", "a static threshold", func(b *bufferBench) { b.class.Buffer.PauseAt = statedBytes(46800) }, "", Fail,
		"below 93600"},
	{"ecn/before-pause", "an inverted curve", func(b *bufferBench) { b.curve(2000, 1000) }, "", Fail, "Kmin is above Kmax"},
	{"ecn/before-pause", "a limit below the pause point", func(b *bufferBench) { b.class.EgressLimit = statedBytes(1834226) }, "", Fail,
		"drops before"},
	{"ecn/before-pause", "a limit at the pause point", func(b *bufferBench) { b.class.EgressLimit = statedBytes(1834227) }, "", Pass, ""},
	{"ecn/before-pause", "WRED drops first", func(b *bufferBench) {
		b.class.ECN.Enabled, b.class.ECN.Drops = stated(false),
			stated(true)
	}, "", Fail, "drops from 150000"},
	{"ecn/before-pause", "an incast that Pmax holds", func(*bufferBench) {}, "ecn: {incast: 32}", Pass, ""},
	{"ecn/before-pause", "an incast beyond Pmax", func(*bufferBench) {}, "ecn: {incast: 128}", Warn, "Pmax of 12%"},
	{"ecn/before-pause", "percentages", func(b *bufferBench) {
		b.class.ECN.Min = stated(fabric.Threshold{Amount: 55,
			Unit: fabric.InPercent})
	}, "", Unknown, "percent"},
	{"ecn/before-pause", "no buffer", func(b *bufferBench) { b.class.Buffer = fabric.Buffer{} }, "", Unknown, "the pause threshold"},
	{"ecn/before-pause", "declared pause point and segments", func(b *bufferBench) {
		b.class.Buffer, b.device.CellSize = fabric.Buffer{}, noBytes
		b.class.ECN.Min = stated(fabric.Threshold{Amount: 1000, Unit: fabric.InSegments})
	}, "declare: [{pause_at: 100KB, cell: 254}]", Fail, "Kmin 254000"},

	{"buffer/starvation", "alpha 1", func(b *bufferBench) { b.class.Buffer.Alpha = stated(1.0) }, "", Pass,
		"16 congested ports hold 94.1%"},
	{"buffer/starvation", "alpha 4", func(b *bufferBench) { b.class.Buffer.Alpha = stated(4.0) }, "", Warn, ""},
	{"buffer/starvation", "alpha 8", func(b *bufferBench) { b.class.Buffer.Alpha = stated(8.0) }, "", Fail, "99.2%"},
	{"buffer/starvation", "alpha 8 in its own pool", func(b *bufferBench) {
		b.class.Buffer.Alpha, b.pool.CarriesLossy = stated(8.0),
			stated(false)
	}, "", Pass, ""},
	{"buffer/starvation", "static limits above the pool", func(b *bufferBench) { b.class.Buffer.PauseAt = statedBytes(1e6) }, "",
		Fail, "100%"},
	{"buffer/starvation", "reservations fill the pool", func(b *bufferBench) { b.pool.Shared = statedBytes(0) }, "", Fail,
		"the whole pool"},
	{"buffer/starvation", "half and half", func(b *bufferBench) { b.split(0.5) }, "", Pass, "50%"},
	{"buffer/starvation", "1% for lossy classes", func(b *bufferBench) { b.split(0.01) }, "", Fail, "99%"},
	{"buffer/starvation", "no pools", func(b *bufferBench) { b.class.Buffer, b.device.Pools = fabric.Buffer{}, nil }, "", Unknown,
		"which pool"},
}

func TestBufferRules(t *testing.T) {
	for _, c := range bufferCases {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			b := newBufferBench()
			c.alter(b)
			got := b.gravest(c.rule, bufferProfile(t, c.profile))
			if text := fmt.Sprintf("%+v", got); got.Status != c.want || !strings.Contains(text, c.text) {
				t.Errorf("want %s with %q, got %s", c.want, c.text, text)
			}
		})
	}
}

func forgetFact[T any](fact *fabric.Fact[T]) func() { return func() { *fact = fabric.Fact[T]{} } }

// removals lists the inputs of the bench. The egress limit is not among them:
// a queue without one is a different configuration, not a less known one.
func (b *bufferBench) removals() []func() {
	buffer, ecn := &b.class.Buffer, &b.class.ECN
	return []func(){
		forgetFact(&b.device.CellSize), forgetFact(&b.port.Speed), forgetFact(&b.port.MTU), forgetFact(&b.port.Cable),
		forgetFact(&b.port.QoS.PFC),
		forgetFact(&buffer.Lossless), forgetFact(&buffer.Size), forgetFact(&buffer.Headroom), forgetFact(&buffer.Reserved),
		forgetFact(&buffer.ResumeAt), forgetFact(&buffer.ResumeOffset), forgetFact(&buffer.Alpha),
		func() { buffer.PauseAt, buffer.Alpha = noBytes, fabric.Fact[float64]{} },
		func() { *buffer = fabric.Buffer{} }, func() { b.port.NIC = nil },
		forgetFact(&ecn.Enabled), forgetFact(&ecn.Min), forgetFact(&ecn.Max), forgetFact(&ecn.Pmax),
		forgetFact(&b.pool.Shared), forgetFact(&b.pool.Share), forgetFact(&b.pool.CarriesLossy),
	}
}

func TestLessInputNeverFlipsABufferRule(t *testing.T) {
	for _, c := range sweep.Cases(bufferCases) {
		profile := bufferProfile(t, c.profile)
		for i := range newBufferBench().removals() {
			b := newBufferBench()
			b.ports = 12
			c.alter(b)
			before := b.gravest(c.rule, profile).Status
			b.removals()[i]()
			after := b.gravest(c.rule, profile).Status
			// A declaration takes the place of a value that is taken away.
			declared := strings.Contains(c.name, "does not hide")
			if !declared && ((before == Pass && after == Fail) || (before == Fail && after == Pass)) {
				t.Errorf("%s, %s: without input %d, %s becomes %s", c.rule, c.name, i, before, after)
			}
		}
	}
}

// editClass returns a class of the port's own for a test to change.
func editClass(qos *fabric.QoS, id fabric.ClassID) *fabric.Class {
	if qos.Classes == nil {
		qos.Classes = map[fabric.ClassID]*fabric.Class{}
	}
	qos.Classes[id] = qos.Class(id)
	return qos.Classes[id]
}
