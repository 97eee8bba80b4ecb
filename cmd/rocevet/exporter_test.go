//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestExporterObeysSignals(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	profile := filepath.Join(t.TempDir(), "site.yaml")
	check(os.WriteFile(profile, []byte("version: 1"), 0o600))
	cmd := exec.CommandContext(t.Context(), "rocevet", "exporter", "--listen=127.0.0.1:0", "--interval=1h", "--log-json",
		"--profile", profile, "--input=../../testdata/constructed/node1.txt")
	log, err := cmd.StderrPipe()
	check(err)
	check(cmd.Start())
	var entry struct{ Address string }
	for lines := bufio.NewScanner(log); entry.Address == "" && lines.Scan(); {
		check(json.Unmarshal(lines.Bytes(), &entry))
	}
	await := func(line string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			response, err := http.Get("http://" + entry.Address + "/metrics")
			check(err)
			scrape, err := io.ReadAll(response.Body)
			check(err)
			check(response.Body.Close())
			if strings.Contains(string(scrape), "\n"+line+"\n") {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("no %s in:\n%s", line, scrape)
			}
		}
	}
	reload := func(text string) {
		check(os.WriteFile(profile, []byte(text), 0o600))
		check(cmd.Process.Signal(syscall.SIGHUP))
	}
	await("roce_ready 1")
	reload("version: 1\nrocee: {}")
	await("roce_profile_last_reload_successful 0")
	await("roce_ready 1")
	reload("version: 1\nroce: {dscp: 40, priority: 5}")
	await(`roce_verdict{verdict="not-ready"} 1`)
	check(cmd.Process.Signal(syscall.SIGTERM))
	check(cmd.Wait())
}
