//go:build lab

package drbd

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
)

// drbdadm runs the real program as if on a host. It needs no module for a dry run.
func drbdadm(host, file string, args ...string) (string, error) {
	program, err := exec.LookPath("drbdadm")
	if err != nil {
		program = "/usr/sbin/drbdadm"
	}
	cmd := exec.Command(program, append([]string{"-c", file}, args...)...)
	cmd.Env = append(os.Environ(), "__DRBD_NODE__="+host, "DRBD_DONT_WARN_ON_VERSION_MISMATCH=1")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("drbdadm: %w: %s", err, stderr.String())
	}
	return string(out), nil
}

// plannedPaths lists the paths that drbdadm would create, each with the options of its peer.
func plannedPaths(plan string) []string {
	peers := map[string]string{}
	var paths []string
	for line := range strings.Lines(strings.NewReplacer("ipv4:", "", "ipv6:", "", `\`, "").Replace(plan)) {
		words := strings.Fields(line)
		option := func(name, otherwise string) string {
			for _, word := range words {
				if value, ok := strings.CutPrefix(word, "--"+name+"="); ok {
					return value
				}
			}
			return otherwise
		}
		switch words[1] {
		case "new-peer":
			size, _ := scaled(option("rcvbuf-size", "0"))
			buffers, _ := scaled(option("max-buffers", "2048"))
			peers[words[2]+words[3]] = fmt.Sprint(option("transport", "tcp"), " ", size, " ", buffers)
		case "new-path":
			paths = append(paths, strings.Join([]string{words[2], words[4], words[5], peers[words[2]+words[3]]}, " "))
		}
	}
	slices.Sort(paths)
	return paths
}

// pathsByHost is plannedPaths from our own reading, by resource and host. It
// leaves out paths that drbdadm rewrites, or plans only on a host that has the address.
func pathsByHost(configs []*fabric.DRBDConfig) map[[2]string][]string {
	all := map[[2]string][]string{}
	for _, c := range configs[0].Connections {
		for _, path := range c.Paths {
			for side, end := range path {
				key := [2]string{c.Resource, end.Host}
				all[key] = append(all[key], fmt.Sprintf("%s %v %v %s %d %d",
					c.Resource, end.Address.Value(), path[1-side].Address.Value(), c.Transport.Value(), c.ReceiveBuffer.Value(), c.MaxBuffers.Value()))
				slices.Sort(all[key])
			}
		}
	}
	maps.DeleteFunc(all, func(key [2]string, _ []string) bool {
		return key[1] == "" || strings.HasPrefix(key[0], "stacked") || key[0] == "drbd_9_two_connection"
	})
	return all
}

func agree(t *testing.T, file string) (compared int) {
	t.Helper()
	ours := pathsByHost(readPaths(t, file))
	for key, want := range ours {
		plan, err := drbdadm(key[1], file, "-d", "up", key[0])
		if got := plannedPaths(plan); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s, %s on %s: %v\ndrbdadm: %q\n   ours: %q", file, key[0], key[1], err, got, want)
		}
		dump, err := drbdadm(key[1], file, "dump")
		if err != nil {
			t.Fatal(err)
		}
		// A dump leaves out the template, which it refers to.
		if !strings.Contains(dump, "template-file") {
			if got := pathsByHost(readPaths(t, writeTree(t, map[string]string{"dump": dump})))[key]; !slices.Equal(got, want) {
				t.Errorf("%s, %s on %s: its dump reads as %q, want %q", file, key[0], key[1], got, want)
			}
		}
		compared += len(want)
	}
	return compared
}

var (
	// refusedBy922 matches the statements of the samples that Debian's drbdadm 9.22 lacks.
	refusedBy922 = regexp.MustCompile(`via outside-address [^;]*|tiebreaker no;|syncer \{[^}]*\}|fencing [^;]*;`)
	globalStart  = regexp.MustCompile(`(?m)^global\s*\{`)
)

// askable writes a file in a form that drbdadm takes on a machine without the addresses.
func askable(t *testing.T, files map[string]string) string {
	files = maps.Clone(files)
	text := refusedBy922.ReplaceAllString(files["drbd.conf"], "")
	files["drbd.conf"] = globalStart.ReplaceAllString(text, "global { disable-ip-verification;")
	if files["drbd.conf"] == text {
		files["drbd.conf"] = "global { usage-count no; disable-ip-verification; }\n" + text
	}
	return filepath.Join(writeTree(t, files), "drbd.conf")
}

func TestLabPathsAndOptionsAgreeWithDrbdadm(t *testing.T) {
	for name, tree := range trees {
		if agree(t, askable(t, tree.files)) == 0 {
			t.Errorf("%s: nothing was compared", name)
		}
	}
	for name, connections := range sampleConnections {
		data, err := os.ReadFile(samples.Path(t, "storage/drbd/"+name))
		if err != nil {
			t.Fatal(err)
		}
		if connections == 0 || name == "floating-ipv6.res" {
			continue
		}
		compared := agree(t, askable(t, map[string]string{"drbd.conf": string(data)}))
		if t.Logf("%s: %d path ends agree", name, compared); compared == 0 {
			t.Errorf("%s: nothing was compared", name)
		}
	}
}
