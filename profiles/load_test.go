package profiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                             "site.yaml:1: the profile is empty",
		"roce: {dscp: 26}":                                             "site.yaml:1: the key version is missing",
		"version: 2\nfuture: 1":                                        "site.yaml:1: profile version 2 is newer",
		"version: 1\nrevision: 99":                                     "site.yaml:2: revision 99 is newer",
		"version: 1\nroce:\n  dcsp: 26":                                `site.yaml:3: unknown key "roce.dcsp"; the nearest is "dscp"`,
		"version: 1\nroce: {dscp: 106}":                                `site.yaml:2: roce.dscp: "106" is not a DSCP`,
		"version: 1\nroce: {mtu: 9000}":                                `site.yaml:2: roce.mtu: "9000" is not one of 256, 512, 1024, 2048, 4096`,
		"version: 1\ntrust: dscp\ntrust: pcp":                          `site.yaml:3: the key "trust" is given twice`,
		"version: 1\nroce:\n\tdscp: 26":                                "site.yaml:3: indented with a tab",
		"version: 1\n---\nversion: 1":                                  "a second YAML document",
		"version: 1\nextends: losless":                                 "site.yaml:2: extends: there is no built-in profile",
		"version: 1\nextends: site.yaml":                               "in a circle",
		"version: 1\nroce: {dscp: 48}":                                 "site.yaml:2: roce and cnp both have DSCP 48",
		"version: 1\ntrust: any":                                       "site.yaml:2: pfc.mode is required and trust is any",
		"version: 1\nseverity: {net/mtu: off}":                         "site.yaml:2: net/mtu is required and turned off",
		"version: 1\nthresholds: {cnps: {fail: 5}}":                    "thresholds.cnps: warn is above fail",
		"version: 1\nscope: {include: a, exclude: '*'}":                `"a" is both included and excluded`,
		"version: 1\nwaivers:\n- {rule: net/mtu, expires: 2027-01-01}": "site.yaml:3: waivers[0] needs the key reason",
		"version: 1\nwaivers:\n- {rule: net/mtu, reason: soon, expires: someday}": `site.yaml:3: waivers[0].expires: "someday" is not a date`,
		"version: 1\n#" + strings.Repeat("x", maxFileSize):                        "over the limit of 1 MiB",
	} {
		if _, err := Parse("site.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestExtendsMergesKeysAndAddsWaivers(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"base.yaml": "version: 1\nextends: sonic\nroce: {mtu: 2048}\nwaivers: [{rule: net/mtu, reason: a, expires: 2027-01-01}]\n",
		"rack.yaml": "\ufeffversion: 1\r\nextends: base.yaml\r\nroce: {dscp: AF31}\r\nwaivers: [{rule: roce/gid, reason: b, expires: 2027-01-01}]\r\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p, err := Load(filepath.Join(folder, "rack.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if p.Name != "rack" || p.RoCE != (RoCE{26, 3, 2048}) || p.Lossless().String() != "3,4" || len(p.Waivers) != 2 {
		t.Errorf("got %+v", p)
	}
	if err := p.CheckRuleIDs(append([]string{"roce/gids"}, p.Required.Switch...)); err == nil ||
		!strings.Contains(err.Error(), `rack.yaml:4: waivers[1].rule: unknown rule "roce/gid"; the nearest is "roce/gids"`) {
		t.Errorf("got %v", err)
	}
}

// TestStoredProfileOpens holds the promise that a saved profile keeps its meaning.
func TestStoredProfileOpens(t *testing.T) {
	p, err := Load(storedProfile)
	if err != nil {
		t.Fatal(err)
	}
	if p.RoCE != (RoCE{40, 5, 2048}) || p.Scope.MinReady != 1 || p.Thresholds.Paused.Fail != 0.3 || p.Declare[0].Headroom != 160000 ||
		p.Waivers[0].Expires.Format("2006-01-02 15:04") != "2027-03-31 23:59" || p.Severity["roce/tos"] != SeverityFail {
		t.Errorf("got %+v", p)
	}
}

const storedProfile = "../testdata/stored/profile-v1.yaml"

func FuzzParse(f *testing.F) {
	stored, err := os.ReadFile(storedProfile)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stored)
	for _, name := range Builtins() {
		f.Add([]byte("version: 1\nextends: " + name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if strings.Contains(string(data), "extends: /") {
			t.Skip("the profile would read a file of this machine")
		}
		profile, err := Parse("site.yaml", data)
		if err != nil {
			return
		}
		text, err := profile.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Parse("site.yaml", text); err != nil || again.Digest() != profile.Digest() {
			t.Errorf("the printed profile reads back as another (%v):\n%s", err, text)
		}
	})
}

func TestOwnRatesAreNotOverruledByBuiltInShares(t *testing.T) {
	stored, err := Load(storedProfile)
	if err != nil {
		t.Fatal(err)
	}
	if limits := stored.Thresholds; limits.CNPShare != (Share{}) || limits.PausedWithoutECN != (Share{}) || limits.Bottleneck.CNPShare != 0 {
		t.Errorf("got %+v", limits)
	}
	builtin, err := Load(Default)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []*Profile{stored, builtin} {
		text, _ := p.YAML()
		if again, err := Parse("shown.yaml", text); err != nil || again.Thresholds != p.Thresholds {
			t.Errorf("%s changes when it is shown and read again: %v", p.Name, err)
		}
	}
}
