package nodereport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/cluster/nodereport/stored"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func sample(tb testing.TB) string {
	data, err := os.ReadFile("../../../testdata/stored/node-report-v1.json")
	if err != nil {
		tb.Fatal(err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		tb.Fatal(err)
	}
	return compact.String()
}

func TestVersion1OpensWhole(t *testing.T) {
	report, err := Decode(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := report.Encode(); err != nil || again != sample(t) {
		t.Errorf("written again: %v\n%s", err, again)
	}
	port := report.Ports[0].Model(fabric.Source{What: "agent"})
	if diff := cmp.Diff(report.Ports[0], stored.PortOf(port)); diff != "" {
		t.Errorf("the model loses settings:\n%s", diff)
	}
	if port.QoS.PriorityOf(26).Value() != 3 || port.QoS.PriorityOf(63).Known() || port.QoS.PFC.Value() != fabric.Priorities(4) {
		t.Errorf("QoS: %+v", port.QoS)
	}
}

func TestUnknownSettingsStayUnknown(t *testing.T) {
	port := stored.PortOf(&fabric.Port{Name: "ens1"}).Model(fabric.Source{})
	if port.MTU.Known() || port.Up.Known() || port.QoS.PFC.Known() || port.QoS.GlobalPause.Known() || port.QoS.DSCP != nil {
		t.Errorf("%+v", port)
	}
}

func TestDecode(t *testing.T) {
	const ready = `{"version":1,"verdict":"ready",`
	for text, want := range map[string]string{
		ready + `"added_later":{"a":[1]}}`: "<nil>",
		``:                                 "malformed",
		`[]`:                               "malformed",
		`null`:                             "no version",
		`{"verdict":{},"version":2}`:       "has version 2, and this release reads up to 1",
		`{"version":1,"verdict":"fine"}`:   `"fine" is not ready`,
		ready + `"problems":[{}]}`:         "says ready, and lists problems",
		ready + `"ports":[{}]}`:            "has no name",
		ready + `"ports":[{"name":"a","mtu":-1}]}`:                     "negative",
		ready + `"ports":[{"name":"a","dscp_to_priority":"090"}]}`:     "malformed priority map",
		ready + `"ports":[` + strings.Repeat("{},", MaxPorts) + `{}]}`: "65 ports",
		strings.Repeat("[", MaxSize+1):                                 "the limit is 65536",
	} {
		if _, err := Decode(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s: %v, want %q", text, err, want)
		}
	}
}

func TestLeaseSpeaksOnlyForTheNodeInItsName(t *testing.T) {
	lease, err := Report{Version: Version, Node: "a", Verdict: rules.Ready}.Lease(Term{Validity: 9 * time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	if term, err := TermOf(lease); err != nil || term.Validity != MaxValidity {
		t.Errorf("term %+v, %v", term, err)
	}
	if _, err := FromLease(lease); err != nil {
		t.Error(err)
	}
	lease.Name = LeasePrefix + "b"
	if _, err := FromLease(lease); !strings.Contains(fmt.Sprint(err), "another node") {
		t.Errorf("a copied report gave %v", err)
	}
}

func TestBuild(t *testing.T) {
	host := &fabric.Device{Name: "host", Kind: fabric.Host, Ports: []*fabric.Port{{Name: "p0"}, {Name: "p1"}}}
	other := &fabric.Device{Name: "other", Kind: fabric.Host}
	finding := func(rule string, class rules.Class, status rules.Status) rules.Finding {
		return rules.Finding{Rule: rule, Class: class, Status: status, Device: "host", Port: "p0"}
	}
	required, spare := finding("qos/trust", rules.ClassConfig, rules.Unknown), finding("link/state", rules.ClassLink, rules.Warn)
	required.Required, spare.Tolerated = true, true
	var flood []rules.Finding
	for i := range 500 {
		flood = append(flood, finding(fmt.Sprint("traffic/", i), rules.ClassTraffic, rules.Fail))
	}
	outOfScope := rules.Coverage{OutOfScope: []rules.UnjudgedPort{{Device: "host", Port: "p0"}, {Device: "host", Port: "p1"}}}

	for name, c := range map[string]struct {
		result rules.Result
		also   *fabric.Device
		want   string // verdict, ports, problems and the last problem's rule
	}{
		"clean":        {want: "ready 2 0 "},
		"storage":      {result: rules.Result{Findings: []rules.Finding{finding("drbd/tos", rules.ClassStorage, rules.Fail)}}, want: "ready 2 0 "},
		"other device": {result: rules.Result{Findings: []rules.Finding{{Status: rules.Fail, Device: "leaf1"}}}, want: "ready 2 0 "},
		"required":     {result: rules.Result{Findings: []rules.Finding{required}}, want: "incomplete 2 1 qos/trust"},
		"spare":        {result: rules.Result{Findings: []rules.Finding{spare}}, want: "ready 1 0 "},
		"no ports":     {result: rules.Result{Coverage: outOfScope}, want: "incomplete 0 1 "},
		"which host":   {also: other, want: "incomplete 0 1 "},
		"flood":        {result: rules.Result{Findings: append(flood, finding("net/mtu", rules.ClassConfig, rules.Fail))}, want: "not-ready 2 9 net/mtu"},
	} {
		model := &fabric.Fabric{Devices: []*fabric.Device{host}}
		if c.also != nil {
			model.Devices = append(model.Devices, c.also)
		}
		report := Build("worker", model, &c.result)
		got := fmt.Sprintf("%s %d %d ", report.Verdict, len(report.Ports), len(report.Problems))
		if n := len(report.Problems); n > 0 {
			got += report.Problems[n-1].Rule
		}
		if _, err := report.Encode(); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Decode(text)
		if err != nil {
			return
		}
		for _, port := range report.Ports {
			if err := stored.PortOf(port.Model(fabric.Source{})).Check(); err != nil {
				t.Errorf("an accepted port %v", err)
			}
		}
	})
}
