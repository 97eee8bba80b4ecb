package live_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// rig samples a made-up host on a clock of its own.
type rig struct {
	*hosttest.Host
	t       testing.TB
	sampler *live.Sampler

	mu  sync.Mutex
	now time.Time

	taken    *snapshot.Snapshot
	statuses []live.Status
	model    *fabric.Fabric
}

func newRig(t testing.TB, adapters int, adjust ...func(*live.Options)) *rig {
	r := &rig{Host: hosttest.New(t, adapters), t: t, now: time.Unix(1790000000, 0).UTC()}
	options := live.Options{Sysfs: r.Sysfs, Kernel: r.Host, Window: 10 * time.Second, Timeout: time.Minute, Now: func() time.Time {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.now
	}}
	for _, change := range adjust {
		change(&options)
	}
	var err error
	if r.sampler, err = live.NewSampler(options); err != nil {
		t.Fatal(err)
	}
	return r
}

// sample reads the host after so many seconds.
func (r *rig) sample(seconds int) *rig {
	r.mu.Lock()
	r.now = r.now.Add(time.Duration(seconds) * time.Second)
	r.mu.Unlock()
	r.taken, r.statuses = r.sampler.Sample(r.t.Context())
	r.model = host.Model(r.taken)
	return r
}

func (r *rig) port(name string) *fabric.Port {
	r.t.Helper()
	port := r.model.Devices[0].Port(name)
	if port == nil {
		r.t.Fatalf("no port %s", name)
	}
	return port
}

func judge(t testing.TB, model *fabric.Fabric) *rules.Result {
	profile, err := profiles.Load("lossless")
	if err != nil {
		t.Fatal(err)
	}
	return rules.Judge(model, profile, rules.Options{All: true})
}

// want demands a verdict, and exactly these failures and warnings.
func (r *rig) want(verdict rules.Verdict, fired ...string) {
	r.t.Helper()
	result := judge(r.t, r.model)
	var got []string
	for _, f := range result.Findings {
		if f.Status == rules.Fail || f.Status == rules.Warn {
			got = append(got, strings.TrimSpace(f.Rule+" "+f.Port))
		}
	}
	slices.Sort(got)
	if result.Verdict != verdict || !slices.Equal(got, fired) {
		r.t.Errorf("%s with %q, want %s with %q", result.Verdict, got, verdict, fired)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestAHealthyHostLeavesNothingUnknown(t *testing.T) {
	r := newRig(t, 2)
	r.sample(0).want(rules.Incomplete)
	r.Devices[0].Carry(1e6)
	r.sample(10).want(rules.Ready)
	profile, _ := profiles.Load("lossless")
	// Without All, the unknowns of optional topics are no findings.
	for _, f := range rules.Judge(r.model, profile, rules.Options{}).Findings {
		if f.Status == rules.Unknown {
			t.Errorf("%s: %s", f.Rule, f.Message)
		}
	}
	port := r.port("ens1np0")
	equal(t, "growth", port.Counters.Growth(fabric.RxRDMAPackets.Total()).Value(), fabric.Growth{Count: 1e6, Span: 10 * time.Second})
	equal(t, "buffer", port.QoS.ClassAt(3).Buffer.Size.Value(), 130944)
	equal(t, "cable", port.Cable.Value(), 7)
	equal(t, "GIDs", len(port.RDMA.GIDs.Value()), 4)
	equal(t, "notes", len(r.model.Notes), 0)
	for _, status := range r.statuses {
		if status.Err != nil || !status.LastSuccess.Equal(r.now) {
			t.Errorf("%+v", status)
		}
	}
}

func TestEachFaultShowsInTheNextSample(t *testing.T) {
	edit := func(change func(*hosttest.NIC)) func(*rig) { return func(r *rig) { r.Edit("ens1np0", change) } }
	for name, c := range map[string]struct {
		fault func(*rig)
		fired []string
	}{
		"MTU":    {edit(func(n *hosttest.NIC) { n.MTU = 1500 }), []string{"net/mtu ens1np0"}},
		"PFC":    {edit(func(n *hosttest.NIC) { n.DCB.PFC.Enabled = 0 }), []string{"pfc/priorities ens1np0"}},
		"pause":  {edit(func(n *hosttest.NIC) { n.Pause.Receive = true }), []string{"pfc/global-pause ens1np0"}},
		"DSCP":   {edit(func(n *hosttest.NIC) { n.DCB.Apps[26].Priority = 0 }), []string{"qos/dscp-map ens1np0"}},
		"link":   {func(r *rig) { r.Devices[0].SetLink(false) }, []string{"link/state ens1np0"}},
		"GID":    {func(r *rig) { r.Devices[0].ClearGID(3) }, []string{"roce/gid ens1np0"}},
		"device": {func(r *rig) { r.Devices[0].Unload() }, []string{"device/present"}},
		"loss": {func(r *rig) {
			r.Devices[0].Carry(1e6)
			r.Devices[0].Count("packet_seq_err", 500)
		}, []string{"traffic/loss ens1np0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			r.sample(0).sample(1).want(rules.Ready)
			c.fault(r)
			r.sample(1).want(rules.NotReady, c.fired...)
		})
	}
}

func TestDevicesComeAndGo(t *testing.T) {
	r := newRig(t, 0)
	r.sample(0).want(rules.NotReady, "device/present")
	d := r.AddMlx5()
	r.sample(1).sample(1).want(rules.Ready)
	d.Unload()
	r.sample(1).want(rules.NotReady, "device/present")
	d.Load()
	r.sample(1).want(rules.Incomplete)
	r.sample(1).want(rules.Ready)
}

func TestSlowFactsFollowTheirClockOrAnEvent(t *testing.T) {
	r := newRig(t, 1).sample(0)
	tos := func(seconds int) fabric.ToS { return r.sample(seconds).port("ens1np0").RDMA.ToS().Value() }
	gids := func(seconds int) int { return len(r.sample(seconds).port("ens1np0").RDMA.GIDs.Value()) }
	r.Write("kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_tos", "0")
	equal(t, "ToS before the refresh", tos(59), 106)
	equal(t, "ToS after it", tos(1), 0)

	const gid = "fd00:0000:0000:0000:0000:0000:0000:0001"
	r.Devices[0].SetGID(200, gid, "RoCE v2", "ens1np0")
	equal(t, "GIDs at a refresh", gids(60), 4)
	r.Edit("ens1np0", func(n *hosttest.NIC) { n.Addresses = append(n.Addresses, "fd00::1/64") })
	equal(t, "GIDs after a new address", gids(1), 5)
	r.Devices[0].SetGID(250, gid, "RoCE v2", "ens1np0")
	equal(t, "GIDs at the next whole scan", gids(900), 6)
}

func TestTheWindowSlidesInBoundedMemory(t *testing.T) {
	r := newRig(t, 1, func(o *live.Options) { o.Window = time.Minute }).sample(0)
	r.Devices[0].Carry(1000)
	r.Devices[0].Count("packet_seq_err", 500)
	for second := 1; second <= 120; second++ {
		growth := r.sample(1).port("ens1np0").Counters.Growth(fabric.SequenceNAKs.Total()).Value()
		if second <= 60 && growth.Count != 500 || second > 80 && (growth.Count != 0 || growth.Span < time.Minute || growth.Span > 80*time.Second) {
			t.Fatalf("after %d s: %+v", second, growth)
		}
		if n := len(r.taken.Devices[0].Samples); n > 3*3 {
			t.Fatalf("%d samples are kept", n)
		}
	}
}

func TestAFailingFileSpoilsOnlyItselfAndIsLeftAlone(t *testing.T) {
	r := newRig(t, 1)
	file := r.Devices[0].Port + "/hw_counters/rp_cnp_ignored"
	r.Break(file)
	r.sample(0).sample(1).want(rules.Ready)
	if notes := r.model.Notes; len(notes) != 1 || !strings.HasSuffix(notes[0].File, "/rp_cnp_ignored") {
		t.Errorf("notes: %+v", notes)
	}
	r.Remove(file)
	r.Write(file, "7")
	latest := func(seconds int) uint64 {
		return r.sample(seconds).port("ens1np0").Counters.Latest(fabric.CNPIgnored.Total()).Value()
	}
	equal(t, "the counter while it is left alone", latest(29), 0)
	equal(t, "the counter afterwards", latest(1), 7)
}

func TestCountersThatStopAnsweringAreNotJudgedOnOldReadings(t *testing.T) {
	r := newRig(t, 1).sample(0).sample(1)
	r.Remove(r.Devices[0].Port + "/hw_counters")
	r.Devices[0].Carry(1000)
	r.sample(1).want(rules.Incomplete)
	if !slices.ContainsFunc(r.statuses, func(s live.Status) bool { return s.Collector == live.Counters && s.Err != nil }) {
		t.Errorf("statuses: %+v", r.statuses)
	}
}

func TestAPodSeesNoCounters(t *testing.T) {
	r := newRig(t, 1)
	r.Remove(r.Devices[0].Port + "/hw_counters")
	r.Remove(r.Devices[0].Port + "/counters")
	gap := r.sample(0).sample(1).port("ens1np0").Counters.Growth(fabric.SequenceNAKs.Total()).Gap()
	equal(t, "remedy", gap.Remedy, "run on the host, or in a pod with hostNetwork")
}

func TestTheKernelIsNotAskedAboutAnotherNetdevOfTheSameName(t *testing.T) {
	for file, text := range map[string]string{"ifindex": "7", "address": "02:00:00:00:00:99"} {
		r := newRig(t, 1)
		r.Write("class/net/ens1np0/"+file, text)
		r.Write("class/net/ens1np0/mtu", "4200")
		r.sample(0).sample(1).want(rules.Incomplete)
		equal(t, "MTU", r.port("ens1np0").MTU.Value(), 4200)
		equal(t, "calls", r.Calls(), 0)
	}
}

func TestASnapshotGivesTheFindingsOfTheLiveHost(t *testing.T) {
	r := newRig(t, 2)
	r.Edit("ens2np0", func(n *hosttest.NIC) { n.MTU, n.Neighbour = 1500, [2]string{"leaf1", "Ethernet4"} })
	r.sample(0)
	r.Devices[0].Carry(1e6)
	r.Devices[0].Count("local_ack_timeout_err", 90)
	r.sample(10).want(rules.NotReady, "net/mtu ens2np0", "traffic/loss ens1np0")
	equal(t, "neighbour", r.port("ens2np0").Neighbours[0].Port, "Ethernet4")
	var saved bytes.Buffer
	if err := r.taken.Write(&saved); err != nil {
		t.Fatal(err)
	}
	model, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: &saved})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(judge(t, r.model).Findings, judge(t, model).Findings, cmp.AllowUnexported(rules.Finding{})); diff != "" {
		t.Error(diff)
	}
}

func TestTakeKeepsUnusedCountersButNotThoseOfRings(t *testing.T) {
	h := hosttest.New(t, 1)
	taken, err := live.Take(t.Context(), live.Options{Sysfs: h.Sysfs, Kernel: h, Window: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	readings := map[string]int{}
	for _, sample := range taken.Devices[0].Samples {
		for name := range sample.Values {
			readings[name]++
		}
	}
	for name, want := range map[string]int{"req_cqe_error": 2, "rx_packets": 2, "rx3_packets": 0, "port_rcv_data": 2, "VL15_dropped": 0} {
		equal(t, "readings of "+name, readings[name], want)
	}
}

func TestReadingTheToSLeavesNoFolderBehind(t *testing.T) {
	r := newRig(t, 2, func(o *live.Options) { o.ReadToS = true })
	r.Remove("kernel/config/rdma_cm/mlx5_1")
	equal(t, "ToS", r.sample(0).port("ens1np0").RDMA.ToS().Value(), 106)
	left, _ := os.ReadDir(filepath.Join(r.Sysfs, "kernel/config/rdma_cm"))
	equal(t, "folders", len(left), 1)
	r.Remove("kernel/config")
	if gap := r.sample(60).port("ens1np0").RDMA.ToS().Gap(); !strings.Contains(gap.Detail, "configfs is not mounted") {
		t.Errorf("gap: %+v", gap)
	}
}

// BenchmarkSample is one sample of eight adapters with its model, 10 s after the last.
func BenchmarkSample(b *testing.B) {
	r := newRig(b, 8, func(o *live.Options) { o.Window = time.Minute }).sample(0)
	b.ReportAllocs()
	for b.Loop() {
		r.sample(10)
	}
}

func TestOFEDsTrustFileOutranksAnEmptyTable(t *testing.T) {
	r := newRig(t, 1)
	r.Write("class/net/ens1np0/qos/trust", "dscp")
	r.Edit("ens1np0", func(n *hosttest.NIC) { n.DCB.Apps = n.DCB.Apps[:0] })
	r.sample(0).sample(1).want(rules.Incomplete)
	r.Write("class/net/ens1np0/qos/trust", "pcp")
	equal(t, "trust", r.sample(1).port("ens1np0").QoS.Trust.Value(), fabric.TrustPCP)
}

func TestInboxDCQCNComesFromDebugfs(t *testing.T) {
	r := newRig(t, 1)
	r.Remove("class/net/ens1np0/ecn")
	r.Write("kernel/debug/mlx5/0000:3b:00.0/cc_params/np_cnp_dscp", "4")
	r.Write("kernel/debug/mlx5/0000:3b:00.0/cc_params/rp_ai_rate", "10")
	congestion := r.sample(0).port("ens1np0").RDMA.Congestion
	equal(t, "CNP DSCP", congestion.CNPDSCP.Value(), 4)
	equal(t, "rpg_ai_rate", congestion.Parameters["rpg_ai_rate"].Value(), 10)
	equal(t, "ECN is known", congestion.React.At(3).Known(), false)
}

func TestBroadcomsSettingsAreHexadecimal(t *testing.T) {
	r := newRig(t, 1)
	r.Remove("class/net/ens1np0/ecn")
	r.Write("kernel/config/bnxt_re/mlx5_0/ports/1/cc/cnp_dscp", "0x30")
	r.Write("kernel/config/bnxt_re/mlx5_0/ports/1/cc/ecn_enable", "0x1")
	congestion := r.sample(0).port("ens1np0").RDMA.Congestion
	equal(t, "CNP DSCP", congestion.CNPDSCP.Value(), 48)
	equal(t, "ECN", congestion.React.At(3).Value(), true)
}
