package profiles

import (
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

const declaring = `version: 1
declare:
  - {cable: 5m, speed: 2.5G}
  - {device: "leaf*", port: "etp?", headroom: 100KB}
  - {device: spine1, pause_at: 1MiB}
`

func TestDeclarationsCoverPortsByPattern(t *testing.T) {
	profile, err := Parse("site.yaml", []byte(declaring))
	if err != nil {
		t.Fatal(err)
	}
	for device, want := range map[string][]int{"leaf1": {3, 4}, "spine1.example.com": {3, 5}, "spine10": {3}} {
		var lines []int
		port := &fabric.Port{Name: "Ethernet0", Aliases: []string{"etp1"}}
		for _, source := range profile.Declarations(fabric.Endpoint{Device: &fabric.Device{Name: device}, Port: port}) {
			lines = append(lines, source.Line)
		}
		if !slices.Equal(lines, want) {
			t.Errorf("%s is covered by lines %v, want %v", device, lines, want)
		}
	}
	text, err := profile.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Parse("again.yaml", text); err != nil || !slices.Equal(again.Declare, profile.Declare) {
		t.Errorf("written and read again: %v\n%s", err, text)
	}
}

func TestBadDeclarations(t *testing.T) {
	for entry, want := range map[string]string{
		"{device: leaf1}": "site.yaml:3: this entry of declare gives no value",
		"{cell: 1MB}":     "a cell of 1000000 bytes",
		"{speed: 100}":    "is not a speed",
		"{headrom: 1}":    `the nearest is "headroom"`,
	} {
		if _, err := Parse("site.yaml", []byte("version: 1\ndeclare:\n  - "+entry)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", entry, err, want)
		}
	}
}
