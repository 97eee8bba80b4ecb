package collectors_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rocevet/rocevet/collectors"
	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// switchAudit is the result of judging some SONiC or Cumulus files.
type switchAudit struct {
	*rules.Result
	t *testing.T
}

func auditSwitchFiles(t *testing.T, profileName string, files ...st.File) switchAudit {
	t.Helper()
	folder := fstest.MapFS{}
	for i, file := range files {
		folder[fmt.Sprintf("%d-%s", i, path.Base(file.Path))] = &fstest.MapFile{Data: []byte(file.Text)}
	}
	model, err := collectors.ReadFS(folder)
	if err != nil {
		t.Fatal(err)
	}
	profile, err := profiles.Load(profileName)
	if err != nil {
		t.Fatal(err)
	}
	return switchAudit{rules.Judge(model, profile, rules.Options{All: true}), t}
}

// wantAlarms checks all failures and warnings, each written as "fail pfc/headroom".
func (a switchAudit) wantAlarms(want ...string) switchAudit {
	a.t.Helper()
	got := map[string]bool{}
	for _, f := range a.Findings {
		if f.Status == rules.Fail || f.Status == rules.Warn {
			got[string(f.Status)+" "+f.Rule] = true
		}
	}
	slices.Sort(want)
	if sorted := slices.Sorted(maps.Keys(got)); !slices.Equal(sorted, want) || len(a.Coverage.Notes) > 0 || a.Coverage.Ports == 0 {
		a.t.Errorf("got %q on %d ports with notes %v, want %q", sorted, a.Coverage.Ports, a.Coverage.Notes, want)
	}
	return a
}

// subjects returns where a rule has a status, each as "device port".
func (a switchAudit) subjects(status rules.Status, rule string) []string {
	var subjects []string
	for _, f := range a.Findings {
		if f.Status == status && f.Rule == rule {
			subjects = append(subjects, f.Device+" "+f.Port)
		}
	}
	return subjects
}

func (a switchAudit) wantOn(status rules.Status, rule string, want ...string) {
	a.t.Helper()
	if got := a.subjects(status, rule); !slices.Equal(got, want) {
		a.t.Errorf("%s %s: got %q, want %q", status, rule, got, want)
	}
}

func (a switchAudit) wantCount(status rules.Status, rule string, want int) {
	a.t.Helper()
	if got := len(a.subjects(status, rule)); got != want {
		a.t.Errorf("%s %s: got %d subjects, want %d", status, rule, got, want)
	}
}

func sonicLeaf(t *testing.T) st.File {
	return st.Load(t, "../internal/collect/switches/sonic/testdata/leaf1.json")
}

func cumulusLeaf(t *testing.T, lines ...string) st.File {
	file := st.Load(t, "../internal/collect/switches/cumulus/testdata/leaf1.txt")
	file.Text += strings.Join(lines, "\n") + "\n"
	return file
}

func TestHealthySONiCAndCumulusRaiseNothing(t *testing.T) {
	for _, a := range []switchAudit{
		auditSwitchFiles(t, "lossless", sonicLeaf(t)),
		auditSwitchFiles(t, "lossless", cumulusLeaf(t)),
		auditSwitchFiles(t, "lossless", cumulusLeaf(t, "nv set qos roce mode lossless-single-ipool")),
		auditSwitchFiles(t, "ecn-only", cumulusLeaf(t, "nv set qos roce mode lossy")),
	} {
		if a.wantAlarms(); a.Verdict != rules.Ready {
			t.Errorf("got %v", a.Verdict)
		}
	}
}

func TestCumulusFaultsAreFound(t *testing.T) {
	for line, want := range map[string][]string{
		"nv set qos roce mode lossy":                                                       {"fail pfc/priorities"},
		"nv set qos mapping default-global trust l2":                                       {"fail qos/trust"},
		"nv set qos mapping default-global dscp 26 switch-priority 0":                      {"fail qos/dscp-map"},
		"nv set qos egress-queue-mapping default-global switch-priority 3 traffic-class 4": {"fail ecn/enabled", "warn qos/ets"},
		"nv set qos egress-scheduler default-global traffic-class 6 mode dwrr":             {"warn qos/cnp-queue"},
		"nv set qos pfc default-global port-buffer 25000 xoff-threshold 10000":             {"fail pfc/headroom"},
		"nv set qos traffic-pool default-lossy memory-percent 1":                           {"fail buffer/starvation"},
		"nv set interface bond1 link mtu 1500":                                             {"fail net/mtu"},
		"nv set interface swp1 qos pfc profile gone":                                       {"fail qos/policy"},
		"nv set qos link-pause old; nv set interface swp1 qos link-pause profile old":      {"fail pfc/global-pause"},
	} {
		t.Run(line, func(t *testing.T) { auditSwitchFiles(t, "lossless", cumulusLeaf(t, line)).wantAlarms(want...) })
	}
}

func TestALineThatIsNotUnderstoodMakesTheVerdictIncomplete(t *testing.T) {
	for _, file := range []st.File{
		cumulusLeaf(t, "nv set qos pfc default-global switch-priority three"),
		sonicLeaf(t).Replace(t, `"pfc_enable": "3"`, `"pfc_enable": "three"`),
	} {
		a := auditSwitchFiles(t, "lossless", file)
		if a.Verdict != rules.Incomplete || len(a.Coverage.Notes) == 0 || a.Coverage.Notes[0].Line != file.LineOf("three") {
			t.Errorf("%s: got %v with notes %v", file.Path, a.Verdict, a.Coverage.Notes)
		}
	}
}

func TestTwoFilesForOneCumulusSwitch(t *testing.T) {
	asYAML := st.Load(t, "../internal/collect/switches/cumulus/testdata/leaf1.yaml")
	auditSwitchFiles(t, "lossless", asYAML, cumulusLeaf(t)).wantAlarms().wantCount(rules.Pass, "pfc/priorities", 5)
	a := auditSwitchFiles(t, "lossless", asYAML, cumulusLeaf(t, "nv set interface bond1 link mtu 1500"))
	a.wantOn(rules.Unknown, "net/mtu", "leaf1 swp3")
	if len(a.Coverage.Notes) != 1 || a.Coverage.Notes[0].Kind != "conflict" {
		t.Errorf("got notes %v", a.Coverage.Notes)
	}
}

func TestGlobalSettingsHoldForAPortThatOnlyANeighbourNames(t *testing.T) {
	global := st.File{Path: "leaf2.txt", Text: "nv set system hostname leaf2\nnv set qos roce mode lossy\n"}
	cabled := sonicLeaf(t).Replace(t, ` "PORT": {`, ` "DEVICE_NEIGHBOR": {"Ethernet0": {"name": "leaf2", "port": "swp7"}}, "PORT": {`)
	if a := auditSwitchFiles(t, "lossless", global, cabled); a.Coverage.Links != 1 || len(a.subjects(rules.Fail, "fabric/pfc")) != 1 {
		t.Errorf("got %d links, and notes %v", a.Coverage.Links, a.Coverage.Notes)
	}
}

func TestNoSecretOfSONiCOrCumulusIsReported(t *testing.T) {
	for _, file := range []st.File{
		cumulusLeaf(t, "nv set qos roce hunter2", "nv set interface swp1 router ospf authentication md5-key hunter2", "nv set interface hunter2$ link mtu 1"),
		st.Load(t, "../internal/collect/switches/cumulus/testdata/leaf1.yaml").Replace(t, "$6$hunter2", "*hunter2"),
		sonicLeaf(t).Replace(t, ` "PORT": {`, ` "TACPLUS": {"global": {"passkey": "hunter2"}}, "SNMP_COMMUNITY": {"hunter2": {}}, "PORT": {`),
		sonicLeaf(t).Replace(t, ` "PORT": {`, ` "TACPLUS": {"global": {"passkey": hunter2}}, "PORT": {`),
	} {
		report, err := json.Marshal(auditSwitchFiles(t, "lossless", file).Result)
		if err != nil || bytes.Contains(report, []byte("hunter2")) {
			t.Errorf("%s: %v: %s", file.Path, err, report)
		}
	}
}

func TestSONiCAndCumulusSampleFindings(t *testing.T) {
	const cnpQueue, noWatchdog = "warn qos/cnp-queue", "warn pfc/watchdog" // SONiC's stock templates have neither
	for name, want := range map[string][]string{
		"sonic/config/s6000-td2-full.json":                   {cnpQueue, noWatchdog, "warn ecn/before-pause"},
		"sonic/config/s6000-td2-pfcwd.json":                  {cnpQueue},
		"sonic/config/vlab-t2-01-oldrefs.json":               {cnpQueue, noWatchdog},
		"sonic/config/acs-msn2700-t0-version_1_0_6.json":     {},
		"sonic/config/acs-msn4700-t1-version_3_0_3.json":     {},
		"sonic/rendered/qos-arista7260-t0.json":              {cnpQueue},
		"sonic/rendered/qos-arista7050cx3-dualtor.json":      {cnpQueue, "warn qos/cnp-map", "warn pfc/priorities"},
		"sonic/rendered/qos-mellanox4600c-c64.json":          {cnpQueue, "warn qos/cnp-map", "warn pfc/priorities"},
		"sonic/show/pfcwd-stats.txt":                         {"fail traffic/watchdog"},
		"sonic/show/pfcwd-stats-z9332-issue8483.txt":         {"fail traffic/watchdog"},
		"sonic/show/syslog-pfcwd-start-failed-issue6062.txt": {"warn traffic/watchdog"},
		"sonic/show/pfc-counters.txt":                        {},
		"cumulus/era-2-4-3-200-core-01.yaml":                 {noWatchdog},
		"cumulus/era-2-4-3-200-core-01.nv-set.txt":           {noWatchdog},
		"cumulus/nv-show-qos-roce-5.9.txt":                   {},
		"cumulus/nv-show-qos-roce-5.14-single-ipool.txt":     {},
		"cumulus/nv-show-interface-qos-roce-status.txt":      {},
		"cumulus/nv-show-interface-qos-roce-counters.txt":    {}, // a lifetime total proves nothing
		"cumulus/nv-show-interface-qos-pfc-watchdog.txt":     {"fail traffic/watchdog"},
	} {
		profile := map[bool]string{true: "sonic", false: "lossless"}[strings.HasPrefix(name, "sonic")]
		t.Run(name, func(t *testing.T) { auditSwitchFiles(t, profile, st.Sample(t, name)).wantAlarms(want...) })
	}
	// DSCP 26 is lossy in the stock map.
	auditSwitchFiles(t, "lossless", st.Sample(t, "sonic/config/s6000-td2-full.json")).wantCount(rules.Fail, "qos/dscp-map", 28)
	auditSwitchFiles(t, "sonic", st.Sample(t, "sonic/config/s6000-td2-pfcwd.json")).wantCount(rules.Unknown, "pfc/headroom", 28)

	core := auditSwitchFiles(t, "lossless", st.Sample(t, "cumulus/era-2-4-3-200-core-01.yaml"), st.Sample(t, "cumulus/era-2-4-3-200-core-01.nv-set.txt"))
	core.wantAlarms(noWatchdog).wantCount(rules.Pass, "pfc/watchdog", 32)
	if !slices.Contains(core.subjects(rules.Warn, "pfc/watchdog"), "core-01 swp27s0") {
		t.Error("no warning on a link between switches")
	}
}

// Of the rows that SONiC ships, only the eight for 2000 m in two tables hold less than any link needs.
func TestShippedHeadroomTablesFailOnlyWhereTheCableHoldsMore(t *testing.T) {
	failed := map[string]int{}
	for _, name := range []string{
		"spectrum1-ACS-MSN2700", "spectrum1-SN2700-D48C8", "spectrum3-ACS-MSN4700", "spectrum3-SN4600C-D112C8", "spectrum4-ACS-SN5600",
		"spectrum5-SN5640-C512S2", "trident2-S6000", "trident3-7050CX3", "tomahawk-generic", "tomahawk2-7260", "tomahawk3-Z9332f",
		"tomahawk5-7060X6", "jericho2cplus-7800R3A",
	} {
		table := st.Sample(t, "sonic/pg_profile_lookup/"+name+".ini")
		for line := range strings.Lines(table.Text) {
			row := strings.Fields(line)
			if len(row) < 6 || row[0][0] == '#' {
				continue
			}
			config := st.File{Path: "config_db.json", Text: fmt.Sprintf(`{"DEVICE_METADATA": {"localhost": {"hostname": "s"}},
				"PORT": {"Ethernet0": {"speed": %q, "admin_status": "up"}}, "CABLE_LENGTH": {"A": {"Ethernet0": %q}},
				"PORT_QOS_MAP": {"Ethernet0": {"pfc_enable": "3,4"}}}`, row[0], row[1])}
			a := auditSwitchFiles(t, "sonic", config, table)
			if slices.Contains(a.subjects(rules.Unknown, "pfc/headroom"), "s Ethernet0") {
				t.Errorf("%s: %v is not judged", name, row)
			}
			if len(a.subjects(rules.Fail, "pfc/headroom")) > 0 {
				failed[name+" "+row[1]]++
			}
		}
	}
	if want := map[string]int{"spectrum1-SN2700-D48C8 2000m": 4, "spectrum3-SN4600C-D112C8 2000m": 4}; !maps.Equal(failed, want) {
		t.Errorf("got %v, want %v", failed, want)
	}
}
