package cliconfig_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	st "github.com/rocevet/rocevet/internal/collect/switches/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// audit is files as they were read and judged.
type audit struct {
	*testing.T
	model  *fabric.Fabric
	result *rules.Result
}

func read(t *testing.T, files ...st.File) audit {
	t.Helper()
	folder := t.TempDir()
	var paths []string
	for _, file := range files {
		path := filepath.Join(folder, filepath.Base(file.Path))
		if err := os.WriteFile(path, []byte(file.Text), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	model, err := collectors.Read(paths, collectors.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return audit{T: t, model: model}.under("extends: lossless")
}

// under judges again, by the profile with these keys.
func (a audit) under(keys string) audit {
	a.Helper()
	profile, err := profiles.Parse("profile.yaml", []byte("version: 1\n"+keys))
	if err != nil {
		a.Fatal(err)
	}
	a.result = rules.Judge(a.model, profile, rules.Options{All: true})
	return a
}

func text(text string) st.File { return st.File{Path: "switch.cfg", Text: text} }

func fixture(t *testing.T, name string) st.File { return st.Load(t, filepath.Join("testdata", name)) }

func appended(file st.File, lines string) st.File {
	file.Text += "\n" + lines + "\n"
	return file
}

func (a audit) device() *fabric.Device { return st.Only(a, a.model) }

func (a audit) port(name string) *fabric.Port {
	a.Helper()
	port := a.model.Devices[0].Port(name)
	if port == nil {
		a.Fatalf("there is no port %s", name)
	}
	return port
}

func (a audit) portNames() string {
	var names []string
	for _, port := range a.device().Ports {
		names = append(names, port.Name)
	}
	return strings.Join(names, " ")
}

// want checks a rule's status on a port, or on the device if port is empty.
func (a audit) want(rule, port string, status rules.Status) {
	a.Helper()
	var got []string
	for _, f := range a.result.Findings {
		if f.Rule == rule && f.Port == port {
			if f.Status == status {
				return
			}
			got = append(got, string(f.Status)+": "+f.Message+": "+f.Found)
		}
	}
	a.Errorf("%s on %q: got %q, want %s", rule, port, got, status)
}

// wantAlarms checks which rules fail or warn anywhere, as in "fail net/mtu".
func (a audit) wantAlarms(want ...string) {
	a.Helper()
	alarms := map[string]string{}
	for _, f := range a.result.Findings {
		if f.Status == rules.Fail || f.Status == rules.Warn {
			alarms[string(f.Status)+" "+f.Rule] = f.Port + ": " + f.Message
		}
	}
	if !slices.Equal(slices.Sorted(maps.Keys(alarms)), want) {
		a.Errorf("got alarms %q, want %q", alarms, want)
	}
}

func (a audit) wantVerdict(want rules.Verdict) {
	a.Helper()
	if a.result.Verdict != want {
		a.Errorf("got %s, want %s", a.result.Verdict, want)
	}
}

func (a audit) wantNoNotes() {
	a.Helper()
	if len(a.model.Notes) > 0 {
		a.Errorf("got notes %v", a.model.Notes)
	}
}

func (a audit) wantHealthy() {
	a.Helper()
	a.wantNoNotes()
	a.wantAlarms()
	a.wantVerdict(rules.Ready)
}

func (a audit) wantDefect(kind fabric.DefectKind, object string) {
	a.Helper()
	if !slices.ContainsFunc(a.device().Defects, func(d fabric.Defect) bool { return d.Kind == kind && d.Object == object }) {
		a.Errorf("got defects %v, want %s %s", a.device().Defects, kind, object)
	}
}

func (a audit) wantPriorities(port string, byDSCP map[fabric.DSCP]fabric.Priority) {
	a.Helper()
	for dscp, priority := range byDSCP {
		st.Want(a, a.port(port).QoS.PriorityOf(dscp), priority)
	}
}

// wantNeighbours checks the first device's, each as "port=device/port".
func (a audit) wantNeighbours(want ...string) {
	a.Helper()
	var got []string
	for _, port := range a.model.Devices[0].Ports {
		for _, n := range port.Neighbours {
			got = append(got, port.Name+"="+n.Device+"/"+n.Port)
		}
	}
	if !slices.Equal(got, want) {
		a.Errorf("got neighbours %q, want %q", got, want)
	}
}

func (a audit) wantNoSecret() {
	a.Helper()
	output, err := json.Marshal([]any{a.result, a.model})
	if err != nil {
		a.Fatal(err)
	}
	if at := strings.Index(string(output), "SECRET"); at >= 0 {
		a.Errorf("a secret in the output: %s", output[max(0, at-80):at+8])
	}
}

// change is lines that are appended to a healthy configuration, and what a rule then says.
type change struct {
	name, lines, rule string
	status            rules.Status
}

// testChanges also checks that a line is listed whenever it is not understood.
func testChanges(t *testing.T, name, port string, changes []change) {
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			a := read(t, appended(fixture(t, name), c.lines))
			a.want(c.rule, port, c.status)
			a.wantNoSecret()
			if listed := len(a.model.Notes) > 0; listed != strings.HasPrefix(c.name, "not understood") {
				t.Errorf("got notes %v", a.model.Notes)
			}
		})
	}
}

// summary gives the findings without the places that they come from.
func (a audit) summary() []string {
	var lines []string
	for _, f := range a.result.Findings {
		lines = append(lines, strings.Join([]string{f.Port, f.Rule, string(f.Status), f.Found}, " "))
	}
	return lines
}
