package tuning

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/mtuchoice"
	"github.com/rocevet/rocevet/profiles"
)

func known[T any](value T) fabric.Fact[T] { return fabric.Known(value, fabric.Source{}) }

func profileOf(tb testing.TB, keys string) *profiles.Profile {
	tb.Helper()
	profile, err := profiles.Parse("test.yaml", []byte("version: 1\n"+keys))
	if err != nil {
		tb.Fatal(err)
	}
	return profile
}

func changeOf(port *fabric.Port, profile *profiles.Profile) HostChange {
	model := hostOf(port)
	return newTuner(model, profile, Options{}).hostChange(fabric.Endpoint{Device: model.Devices[0], Port: port}, profile)
}

func hostOf(ports ...*fabric.Port) *fabric.Fabric {
	return &fabric.Fabric{Devices: []*fabric.Device{{Name: "node1", Kind: fabric.Host, OS: fabric.Linux, Ports: ports}}}
}

// factoryPort is an mlx5 port as it comes out of the box.
func factoryPort() *fabric.Port {
	return &fabric.Port{
		Name: "ens1", Speed: known(100 * fabric.Gbps), MTU: known[fabric.Bytes](1500), Cable: known[fabric.Metres](7),
		NIC:  &fabric.NIC{Driver: "mlx5"},
		RDMA: &fabric.RDMA{Device: "mlx5_0", Number: 1, DefaultToS: known[fabric.ToS](0)},
		QoS: fabric.QoS{
			Trust: known(fabric.TrustPCP), PFC: known(fabric.Priorities()),
			GlobalPause: known(fabric.Pause{Receive: true, Transmit: true}),
		},
	}
}

func readyPort() *fabric.Port {
	port := factoryPort()
	port.MTU, port.RDMA.DefaultToS = known[fabric.Bytes](4192), known[fabric.ToS](104)
	port.QoS = fabric.QoS{Trust: known(fabric.TrustDSCP), PFC: known(fabric.Priorities(3)), GlobalPause: known(fabric.Pause{}), DSCP: &fabric.Classifier{}}
	port.QoS.DSCP.Set(26, 3, fabric.Source{})
	port.QoS.DSCP.Set(48, 6, fabric.Source{})
	editClass(&port.QoS, 3).Buffer.Size = known[fabric.Bytes](130944)
	port.QoS.Settable = &fabric.SettableTables{Buffers: known(fabric.ReceiveBuffers{BufferOf: [8]uint8{3: 1}, Size: [8]uint32{130944, 130944}, Total: 262016})}
	return port
}

func TestHostChangeFromFactorySettings(t *testing.T) {
	got := changeOf(factoryPort(), profileOf(t, "roce: {dscp: 26, priority: 5}\npfc: {cable: 29.5m}"))
	if len(got.DSCP) != fabric.DSCPCount || got.DSCP[26].New != 5 || got.DSCP[27].New != 3 || got.DSCP[26].Old != fabric.NoPriority {
		t.Errorf("DSCP table: %v", got.DSCP)
	}
	if len(got.Manual) != 1 || !strings.Contains(got.Manual[0], "stays at 7m, although the cable is 30m") {
		t.Errorf("of the cable it says %q", got.Manual)
	}
	got.DSCP, got.RDMA, got.Manual = nil, nil, nil
	want := HostChange{
		Port: "ens1", Driver: "mlx5",
		MTU:         []mtuchoice.Raise{{Netdev: "ens1", Old: 1500, New: 4200}},
		whyMTU:      "RoCE MTU 4096 needs 4192",
		MTUIsLeast:  true,
		Trust:       &Change[fabric.Trust]{fabric.TrustPCP, fabric.TrustDSCP},
		GlobalPause: &Change[fabric.Pause]{Old: fabric.Pause{Receive: true, Transmit: true}},
		PFC:         &Change[fabric.PrioritySet]{0, fabric.Priorities(5)},
		ToS:         &Change[fabric.ToS]{0, 106},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(want)); diff != "" {
		t.Error(diff)
	}
}

func TestHostChangeLeavesRightAndUnknownSettings(t *testing.T) {
	profile := profileOf(t, "")
	if got := changeOf(readyPort(), profile); !writesNothing(got) || len(got.Unknown)+len(got.Manual) > 0 {
		t.Errorf("a ready port: %+v", got)
	}
	if got := changeOf(&fabric.Port{Name: "ens1"}, profile); !writesNothing(got) || len(got.Unknown) != 4 {
		t.Errorf("a port of which nothing is known: %+v", got)
	}
}

func TestACableLengthComesWithBuffersOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		cable         string
		before, after [2]uint32
		total         uint32
		manual        string
	}{
		{cable: "30m", before: [2]uint32{130944, 130944}, total: 262016, after: [2]uint32{129920, 130944}},
		{cable: "30m", before: [2]uint32{130944, 130944}, total: 1 << 20, after: [2]uint32{130944, 136064}},
		{cable: "30m", before: [2]uint32{19872, 523296}, after: [2]uint32{19872, 522272}},
		{cable: "500m", before: [2]uint32{130944, 130944}, total: 262016, after: [2]uint32{101248, 160640}},
		{cable: "999m", before: [2]uint32{130944, 130944}, total: 262016, manual: "no room"},
		{cable: "30m", before: [2]uint32{130944, 40000}, total: 262016, manual: "refuse to put it back"},
		{cable: "1000m", before: [2]uint32{130944, 130944}, manual: "at most 999m"},
		{cable: "30m", manual: "dcb buffer show"},
	} {
		port := readyPort()
		port.QoS.Settable = &fabric.SettableTables{Buffers: fabric.Fact[fabric.ReceiveBuffers]{}}
		if c.before != [2]uint32{} {
			port.QoS.Settable = &fabric.SettableTables{Buffers: known(fabric.ReceiveBuffers{BufferOf: [8]uint8{3: 1}, Size: [8]uint32{c.before[0], c.before[1]}, Total: c.total})}
		}
		got := changeOf(port, profileOf(t, "pfc: {cable: "+c.cable+"}"))
		var after [2]uint32
		if got.Buffers != nil {
			after = [2]uint32(got.Buffers.New.Size[:2])
		}
		if after != c.after || (got.Cable == nil) != (c.manual != "") || !strings.Contains(strings.Join(got.Manual, "\n"), c.manual) {
			t.Errorf("%+v: the buffers become %v, the cable %v, and it says %q", c, after, got.Cable, got.Manual)
		}
	}
}

func TestFaultsOnlyChangesOneEntry(t *testing.T) {
	port := readyPort()
	port.MTU, port.RDMA.Addressed = known[fabric.Bytes](9000), known(true)
	port.QoS.DSCP.Set(26, 2, fabric.Source{})
	plan := Tune(hostOf(port), profileOf(t, ""), Options{FaultsOnly: true})
	want := hostDialect.start + strictDCB + "dcb app replace dev ens1 dscp-prio 26:3\n"
	if diff := cmp.Diff(want, withoutChecks(fileOf(plan, ApplyFile))); diff != "" {
		t.Error(diff)
	}
}

func TestAHostIsPlannedForItsRole(t *testing.T) {
	model, profile := hostOf(readyPort()), profileOf(t, "roles: [{name: storage, hosts: [node1], roce: {dscp: 40, priority: 5}}]")
	if got := PortChanges(model, model.Devices[0], profile, 0)[0].PFC; got == nil || got.New != fabric.Priorities(5) {
		t.Errorf("apply would set PFC to %v", got)
	}
	if got := fileOf(Tune(model, profile, Options{}), ApplyFile); !strings.Contains(got, "all:off 5:on") {
		t.Error(got)
	}
}

func writesNothing(c HostChange) bool {
	return len(c.MTU) == 0 && c.Trust == nil && len(c.DSCP) == 0 &&
		c.GlobalPause == nil && c.PFC == nil && c.Cable == nil && c.ToS == nil
}

// editClass returns a class of the port's own for a test to change.
func editClass(qos *fabric.QoS, id fabric.ClassID) *fabric.Class {
	if qos.Classes == nil {
		qos.Classes = map[fabric.ClassID]*fabric.Class{}
	}
	qos.Classes[id] = qos.Class(id)
	return qos.Classes[id]
}
