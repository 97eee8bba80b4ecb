//go:build lab && linux

package lab

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// unusualSetup leaves no setting at its default, or at what a profile wants.
const unusualSetup = `
ip link set nic0 mtu 2128 # the least that gives Soft-RoCE an active MTU of 2048
echo 25000 >/sys/class/net/nic0/lab/speed
ethtool -A nic0 rx on tx off
ethtool --set-tunable nic0 pfc-prevention-tout 250
echo labnic >/sys/class/net/nic0/lab/driver # so that PFC leaves pause alone
dcb pfc set dev nic0 prio-pfc all:off 2:on 5:on delay 30
dcb app add dev nic0 dscp-prio 10:2 40:5 63:7
dcb ets set dev nic0 prio-tc all:0 2:1 5:2 7:3 tc-tsa all:strict 0:ets 1:ets 2:ets tc-bw all:0 0:15 1:25 2:60
dcb buffer set dev nic0 prio-buffer all:0 2:1 5:2 buffer-size 0:20096 1:130944 2:262016
echo mlx5_core >/sys/class/net/nic0/lab/driver
ip address add 2001:db8:1::1/64 dev nic0 nodad
ip link add link nic0 name nic0.7 up type vlan id 7
ip address add 203.0.113.1/24 dev nic0.7`

// reading is what both rocevet and the system's tools can say of nic0.
type reading struct {
	Driver, Firmware string
	SpeedMbps, MTU   int
	RxPause, TxPause bool
	StormTimeoutMs   int
	RxPauseFrames    int

	PFC           [8]bool
	Cable         int
	DSCP          map[int]int
	Queue, Buffer [8]int // by priority
	Share         [8]int // percent, by priority
	HostOwnsDCBX  bool

	RDMADevice, State, PhysicalState string
	NodeGUID                         string
	ActiveMTU                        int
	GIDs                             []string
}

// The guest keeps rxe0, whose netdev has neither DCB nor pause settings.
func TestLabSnapshotAndScriptMatchTheLiveHost(t *testing.T) {
	guest := Shared(t).B
	guest.AddNIC(t, 0).SetCounters(t, map[string]uint64{"rx_prio5_pause": 1 << 40, "tx_prio5_pause": 9})
	guest.Run(t, unusualSetup)
	printed := askTools(t, guest)

	for who, user := range map[string]string{"root": "", "ordinary user": AsUser} {
		live := decode[rules.Result](t, guest.Try(t, user+quickAudit+" --all").Stdout)
		t.Run("snapshot as "+who, func(t *testing.T) {
			model := readSaved(t, guest.Run(t, user+"rocevet collect --window 100ms -o -"))
			expectReading(t, printed, model.Device(guest.Name))
			expectFindings(t, live, model)
		})
		t.Run("script as "+who, func(t *testing.T) {
			model := readSaved(t, guest.Run(t, "rocevet collect --script --window 1s | "+user+"sh"))
			expectReading(t, printed, model.Device(guest.Name))
			expectFindings(t, live, model, cmp.Transformer("withoutSources", withoutSources))
		})
	}
}

// withoutSources drops what a transcript words differently: its evidence is its
// own lines, and it quotes the tools for why something was not seen.
func withoutSources(f rules.Finding) sourcelessFinding {
	f.Evidence = nil
	if f.Status == rules.Unknown || f.Status == rules.Skip {
		f.Message, f.Fix = "", ""
	}
	return sourcelessFinding(f)
}

type sourcelessFinding rules.Finding

func readSaved(t *testing.T, saved string) *fabric.Fabric {
	t.Helper()
	model, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: strings.NewReader(saved)})
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range model.Notes {
		if !strings.Contains(note.Text, "lldpd.socket") { // the guest may have lldpctl, and runs no lldpd
			t.Errorf("not understood: %+v", note)
		}
	}
	return model
}

func expectReading(t *testing.T, printed reading, host *fabric.Device) {
	t.Helper()
	if host == nil || host.Port("nic0") == nil || host.Port("nic0").RDMA == nil {
		t.Fatalf("the model lacks the RDMA port nic0: %+v", host)
	}
	if diff := cmp.Diff(printed, askModel(host.Port("nic0"))); diff != "" {
		t.Errorf("the readings differ (-tools +rocevet):\n%s", diff)
	}
}

func expectFindings(t *testing.T, live rules.Result, model *fabric.Fabric, options ...cmp.Option) {
	t.Helper()
	profile, err := profiles.Load(profiles.Default)
	if err != nil {
		t.Fatal(err)
	}
	saved := rules.Judge(model, profile, rules.Options{All: true})
	if diff := cmp.Diff(live.Findings, saved.Findings, options...); diff != "" || live.Verdict != saved.Verdict {
		t.Errorf("live is %s and saved is %s; the findings (-live +saved):\n%s", live.Verdict, saved.Verdict, diff)
	}
}

func askModel(port *fabric.Port) reading {
	qos, rdma := &port.QoS, port.RDMA
	r := reading{
		Driver: port.NIC.DriverName.Value(), Firmware: port.NIC.Firmware.Value(),
		SpeedMbps: int(port.Speed.Value()), MTU: int(port.MTU.Value()),
		RxPause: qos.GlobalPause.Value().Receive, TxPause: qos.GlobalPause.Value().Transmit,
		StormTimeoutMs: int(qos.Watchdog.Value().Detect.Milliseconds()),
		RxPauseFrames:  int(port.Counters.Latest(fabric.RxPauseFrames.At(5)).Value()),
		Cable:          int(port.Cable.Value()), DSCP: map[int]int{},
		HostOwnsDCBX: qos.DCBX.Value() == fabric.DCBXHost,
		RDMADevice:   rdma.Device, State: rdma.State.Value().Logical, PhysicalState: rdma.State.Value().Physical,
		NodeGUID: fmt.Sprintf("%016x", rdma.NodeGUID.Value()),
		// Only a verbs context shows the active MTU, so the rules derive it.
		ActiveMTU: int(fabric.RoCEMTU(port.MTU.Value(), driver.MTUOverhead(port))),
	}
	for p := range fabric.Priority(fabric.PriorityCount) {
		class := qos.ClassAt(p)
		r.PFC[p], r.Queue[p], r.Buffer[p] = qos.PFC.Value().Has(p), class.Queue.Value(), int(class.Buffer.Size.Value())
		r.Share[p] = int(class.Scheduler.Value().Share*100 + 0.5)
	}
	for dscp := range fabric.DSCPCount {
		if priority, ok := qos.PriorityOf(fabric.DSCP(dscp)).Get(); ok {
			r.DSCP[dscp] = int(priority)
		}
	}
	for _, gid := range rdma.GIDs.Value() {
		r.GIDs = append(r.GIDs, fmt.Sprintf("%d %v v%d", gid.Index, gid.Address, gid.Version))
	}
	return r
}

func askTools(t *testing.T, guest *Guest) reading {
	text := guest.Run(t, `ethtool nic0; ethtool -i nic0; ethtool -a nic0; ethtool -S nic0
ethtool --get-tunable nic0 pfc-prevention-tout; ip link show nic0; dcb dcbx show dev nic0
rdma link show mlx5_0/1; ibv_devinfo -v -d mlx5_0`)
	find := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("%q is missing from:\n%s", pattern, text)
		}
		return match[1]
	}
	number := func(pattern string) int {
		n, _ := strconv.Atoi(find(pattern + `\s+(\d+)`))
		return n
	}
	r := reading{
		Driver: find(`driver: (.*)`), Firmware: find(`firmware-version: (.*)`),
		SpeedMbps: number("Speed:"), MTU: number(" mtu"),
		RxPause: find(`RX:\s+(\w+)`) == "on", TxPause: find(`TX:\s+(\w+)`) == "on",
		StormTimeoutMs: number("pfc-prevention-tout:"), RxPauseFrames: number("rx_prio5_pause:"),
		HostOwnsDCBX: find(`(\S+) ieee`) == "host",
		RDMADevice:   find(`link (\w+)/1 .* netdev nic0`), State: find(`/1 state (\w+)`), PhysicalState: find(`physical_state (\w+)`),
		NodeGUID: strings.ReplaceAll(find(`node_guid:\s+(\S+)`), ":", ""), ActiveMTU: number("active_mtu:"),
	}
	for _, gid := range regexp.MustCompile(`GID\[ *(\d+)\]:\s+(\S+), RoCE (v\d)`).FindAllStringSubmatch(text, -1) {
		r.GIDs = append(r.GIDs, fmt.Sprint(gid[1], " ", netip.MustParseAddr(gid[2]).Unmap(), " ", gid[3]))
	}
	askDCB(t, guest, &r)
	return r
}

func askDCB(t *testing.T, guest *Guest, r *reading) {
	type printed struct {
		PFC        [8]bool  `json:"prio_pfc"`
		Delay      int      `json:"delay"`
		DSCP       [][2]int `json:"dscp_prio"`
		ClassOf    [8]int   `json:"prio_tc"`
		Share      [8]int   `json:"tc_bw"`
		BufferOf   [8]int   `json:"prio_buffer"`
		BufferSize [8]int   `json:"buffer_size"`
	}
	show := func(part string) printed { return decode[printed](t, guest.Run(t, "dcb -j "+part+" show dev nic0")) }
	pfc, ets, buffer := show("pfc"), show("ets"), show("buffer")
	r.PFC, r.Cable, r.Queue, r.DSCP = pfc.PFC, pfc.Delay, ets.ClassOf, map[int]int{}
	for p := range fabric.PriorityCount {
		r.Share[p], r.Buffer[p] = ets.Share[ets.ClassOf[p]], buffer.BufferSize[buffer.BufferOf[p]]
	}
	for _, entry := range show("app").DSCP {
		r.DSCP[entry[0]] = entry[1]
	}
}
