package rules

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
	"github.com/rocevet/rocevet/profiles"
)

// site is a healthy, busy host and its switch, of which everything is known,
// for a case to alter.
type site struct {
	model      *fabric.Fabric
	host, leaf *fabric.Device
	nic, tor   *fabric.Port // the two ends of the cable
}

const siteWindow = 10 * time.Second

var siteStart = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func newSite() *site {
	s := &site{model: &fabric.Fabric{}}
	s.leaf = s.addSwitch("leaf1")
	s.host, s.nic, s.tor = s.addHost("node1", s.leaf)
	return s
}

func (s *site) addSwitch(name string) *fabric.Device {
	d := &fabric.Device{Name: name, Kind: fabric.Switch, OS: fabric.SONiC, Version: stated("202411")}
	d.Pools = []*fabric.Pool{
		{Name: "lossless", Share: stated[fabric.Fraction](0.5), CarriesLossy: stated(false)},
		{Name: "lossy", Share: stated[fabric.Fraction](0.5), CarriesLossy: stated(true)},
	}
	s.model.Devices = append(s.model.Devices, d)
	return d
}

func (s *site) addHost(name string, leaf *fabric.Device) (host *fabric.Device, nic, tor *fabric.Port) {
	nic, tor = healthyNIC("eth0"), addSwitchPort(leaf)
	host = &fabric.Device{Name: name, Kind: fabric.Host, OS: fabric.Linux, RDMADevices: stated([]string{"mlx5_0"}), Ports: []*fabric.Port{nic}}
	nic.Neighbours = []fabric.Neighbour{{Device: leaf.Name, Port: tor.Name}}
	if name != "node1" {
		changed(nic, addressed(fmt.Sprint("198.18.0.", 100+len(s.model.Devices))))
	}
	s.model.Devices = append(s.model.Devices, host)
	return host, nic, tor
}

// cable joins two switches, and returns the port of the first.
func cable(a, b *fabric.Device) *fabric.Port {
	atA, atB := addSwitchPort(a), addSwitchPort(b)
	atA.Neighbours = []fabric.Neighbour{{Device: b.Name, Port: atB.Name}}
	return atA
}

// bond gives the host a second port, bonded with the first, and returns it.
func (s *site) bond() *fabric.Port {
	second := healthyNIC("eth1")
	second.RDMA, second.Neighbours = s.nic.RDMA, []fabric.Neighbour{{Device: s.leaf.Name, Port: addSwitchPort(s.leaf).Name}}
	s.host.Ports = append(s.host.Ports, second)
	s.nic.RDMA.Bond = &fabric.Bond{Name: "bond0", Members: s.host.Ports}
	return second
}

func healthyPort(name string) *fabric.Port {
	p := &fabric.Port{Name: name, Enabled: stated(true), Up: stated(true), Speed: stated(100 * fabric.Gbps), MTU: statedBytes(9000), Cable: stated[fabric.Metres](5)}
	p.QoS = fabric.QoS{
		Configured: true, Trust: stated(fabric.TrustDSCP), DSCP: &fabric.Classifier{}, PFC: stated(fabric.Priorities(3)),
		GlobalPause: stated(fabric.Pause{}), Watchdog: stated(fabric.Watchdog{Enabled: true}),
	}
	for dscp := range uint8(fabric.DSCPCount) {
		mapDSCP(p, dscp, fabric.ClassID(dscp>>3))
	}
	editClass(&p.QoS, 3).Scheduler = stated(fabric.Scheduler{Discipline: fabric.Weighted, Share: 0.5})
	editClass(&p.QoS, 6).Scheduler = stated(fabric.Scheduler{Discipline: fabric.Strict})
	return p
}

func mapDSCP(p *fabric.Port, dscp uint8, class fabric.ClassID) {
	p.QoS.DSCP.Set(dscp, class, fabric.Source{File: "bench", Line: 2})
}

func addSwitchPort(d *fabric.Device) *fabric.Port {
	p := healthyPort("swp" + string(rune('a'+len(d.Ports))))
	p.QoS.PFCNegotiated = stated(false)
	class := editClass(&p.QoS, 3)
	class.ECN = fabric.ECN{Enabled: stated(true), Min: stated(fabric.ThresholdOf(150000)), Max: stated(fabric.ThresholdOf(400000)), Pmax: stated[fabric.Fraction](0.2)}
	class.Buffer = fabric.Buffer{Lossless: stated(true), Headroom: statedBytes(160000), PauseAt: statedBytes(500000), ResumeAt: statedBytes(4608)}
	class.Buffer.Pool = d.Pools[0]
	d.Ports = append(d.Ports, p)
	return p
}

func gid(index int, address string, version int) fabric.GID {
	return fabric.GID{Index: index, Address: netip.MustParseAddr(address), Version: version, Netdev: "eth0"}
}

func healthyNIC(name string) *fabric.Port {
	p := healthyPort(name)
	p.QoS.DCBX, editClass(&p.QoS, 3).Buffer.Size = stated(fabric.DCBXHost), statedBytes(130944)
	p.NIC = &fabric.NIC{Driver: "mlx5", Firmware: stated("22.39.1002"), PCIe: stated(fabric.PCIeLink{GigaTransfers: 16, MaxGigaTransfers: 16, Width: 16, MaxWidth: 16})}
	p.RDMA = &fabric.RDMA{
		Device: "mlx5_0", Number: 1, Driver: "mlx5", Protocol: stated(fabric.RoCE), NodeGUID: stated[uint64](1), Verbs: stated(true),
		State: stated(fabric.PortState{Active: true, Logical: "ACTIVE"}), Addressed: stated(true),
		GIDs:       stated([]fabric.GID{gid(1, "fe80::1", 2), gid(3, "198.18.0.1", 2)}),
		DefaultToS: stated[fabric.ToS](106), DefaultV2: stated(true), QueuePairs: stated(fabric.QueuePairs{Total: 8}),
		Congestion: fabric.Congestion{
			Notify: &fabric.PrioritySwitches{3: stated(true)}, React: &fabric.PrioritySwitches{3: stated(true)},
			CNPDSCP: stated[fabric.DSCP](48), Parameters: map[string]fabric.Fact[int64]{"min_time_between_cnps": stated[int64](4)},
		},
	}
	countNothing(p)
	for _, direction := range [][3]fabric.Counter{
		{fabric.RxRDMABytes, fabric.RxRDMAPackets, fabric.RxPriorityBytes}, {fabric.TxRDMABytes, fabric.TxRDMAPackets, fabric.TxPriorityBytes},
	} {
		grow(p, direction[0].Total(), 60e9)
		grow(p, direction[1].Total(), 15e6)
		grow(p, direction[2].At(3), 61e9)
	}
	return p
}

// countNothing gives a port two readings of every counter, none of which moves.
func countNothing(p *fabric.Port) {
	feed := &fabric.Feed{}
	for counter := range fabric.CounterCount {
		keys := []fabric.Key{counter.Total()}
		if counter <= fabric.QueueMarked {
			keys = []fabric.Key{counter.At(0), counter.At(3)}
		}
		for _, key := range keys {
			feed.Columns = append(feed.Columns, fabric.Column{Key: key, Name: key.String()})
		}
	}
	for _, at := range []time.Time{siteStart, siteStart.Add(siteWindow)} {
		feed.Readings = append(feed.Readings, fabric.Reading{At: at, Values: slices.Repeat([]uint64{7654321}, len(feed.Columns))})
	}
	p.Counters.Feeds = []*fabric.Feed{feed}
	omit(p, fabric.PCIeFatal, fabric.PCIeNonFatal, fabric.PCIeCorrectable) // even an old fatal error would count
	if p.RDMA == nil {
		omit(p, fabric.RxRDMABytes, fabric.TxRDMABytes, fabric.RxRDMAPackets, fabric.TxRDMAPackets)
	}
}

// grow sets how far a counter moves in the window.
func grow(p *fabric.Port, key fabric.Key, count uint64) {
	if len(p.Counters.Feeds) == 0 {
		countNothing(p)
	}
	feed := p.Counters.Feeds[0]
	if at := slices.IndexFunc(feed.Columns, func(c fabric.Column) bool { return c.Key == key }); at >= 0 {
		feed.Readings[len(feed.Readings)-1].Values[at] = feed.Readings[0].Values[at] + count
	}
}

// omit takes counters out of a port's listing.
func omit(p *fabric.Port, counters ...fabric.Counter) {
	for _, feed := range p.Counters.Feeds {
		for at := len(feed.Columns) - 1; at >= 0; at-- {
			if slices.Contains(counters, feed.Columns[at].Key.Counter) {
				feed.Columns = slices.Delete(feed.Columns, at, at+1)
				for i := range feed.Readings {
					feed.Readings[i].Values = slices.Delete(feed.Readings[i].Values, at, at+1)
				}
			}
		}
	}
}

func (s *site) oneReading() {
	for _, feed := range s.nic.Counters.Feeds {
		feed.Readings = feed.Readings[:1]
	}
}

func (s *site) idle() { countNothing(s.nic) }

func forget[T any](fact *fabric.Fact[T]) { *fact = fabric.Fact[T]{} }

func (s *site) judge(profile *profiles.Profile, options Options) *Result {
	topology.Join(s.model)
	options.All, options.Now = true, siteStart
	return Judge(s.model, profile, options)
}

// worst returns a rule's gravest finding.
func worst(result *Result, rule string) Finding {
	order := []Status{"", Skip, Pass, Waived, Unknown, Warn, Fail}
	var found Finding
	for _, f := range result.Findings {
		if f.Rule == rule && slices.Index(order, f.Status) > slices.Index(order, found.Status) {
			found = f
		}
	}
	return found
}

// siteCase alters the site and names the gravest finding that a rule must give.
type siteCase struct {
	rule, name string
	alter      func(s *site)
	want       Status
	text       string // in the finding's message, values, effect or fix
}

func (c siteCase) check(t *testing.T, result *Result) {
	t.Helper()
	f := worst(result, c.rule)
	text := strings.Join([]string{f.Message, f.Wanted, f.Found, f.Effect, f.Fix}, "\n")
	if f.Status != c.want || !strings.Contains(text, c.text) {
		t.Errorf("got %q, want %q with %q, in:\n%s", f.Status, c.want, c.text, text)
	}
	if (f.Status == Fail || f.Status == Warn) && (f.Wanted == "" || f.Found == "" || f.Effect == "" || f.Fix == "") {
		t.Errorf("a fault must give wanted, found, effect and fix: %+v", f)
	}
	if f.Status == Unknown && f.Fix == "" {
		t.Errorf("an unknown must say what settles it: %+v", f)
	}
}

func runSiteCases(t *testing.T, cases []siteCase) {
	profile := bufferProfile(t, "")
	for _, c := range cases {
		t.Run(c.rule+"/"+c.name, func(t *testing.T) {
			s := newSite()
			c.alter(s)
			c.check(t, s.judge(profile, Options{}))
		})
	}
}
