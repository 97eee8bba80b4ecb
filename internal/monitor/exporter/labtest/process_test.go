//go:build lab && linux

package labtest

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/monitor/exporter"
	"github.com/rocevet/rocevet/profiles"
)

const root = "../../../../"

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func freeAddress(tb testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

// start runs a server until the test ends, and returns its process ID once it answers at url.
func start(tb testing.TB, url, program string, args ...string) int {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "log"))
	check(tb, err)
	cmd := exec.Command(program, args...)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(tb, cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if text, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("%s:\n%s", program, text)
		}
		_ = log.Close()
	})
	await(tb, func() error {
		_, err := get(url)
		return err
	})
	return cmd.Process.Pid
}

// await repeats a step until it succeeds.
func await(tb testing.TB, step func() error) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := step(); err == nil || time.Now().After(deadline) {
			check(tb, err)
			return
		}
	}
}

func get(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

// newExporter returns an exporter under the default profile. It runs in this
// process, where a made-up host can stand in for the kernel's DCB and ethtool calls.
func newExporter(tb testing.TB, host exporter.HostOptions) *exporter.Exporter {
	source, err := exporter.Host(host)
	check(tb, err)
	e, err := exporter.New(exporter.Options{
		Source: source, Interval: host.Interval, Release: "lab", Log: slog.New(slog.DiscardHandler),
		LoadProfile: func() (*profiles.Profile, error) { return profiles.Load(profiles.Default) },
	})
	check(tb, err)
	return e
}
