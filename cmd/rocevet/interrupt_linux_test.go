package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestSignalLeavesTheOldFileAndNoOther(t *testing.T) {
	const variable = "ROCEVET_TEST_INTERRUPTED_FILE"
	if path := os.Getenv(variable); path != "" {
		t.Fatal(writeFile(path, func(io.Writer) error {
			err := syscall.Kill(os.Getpid(), syscall.SIGTERM)
			time.Sleep(time.Minute) // the signal ends the process
			return err
		}))
	}
	path := filepath.Join(t.TempDir(), "report.txt")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path, "TMPDIR="+t.TempDir())
	output, _ := child.CombinedOutput()
	left, _ := os.ReadDir(filepath.Dir(path))
	if kept, _ := os.ReadFile(path); child.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) || len(left) != 1 || string(kept) != "old" {
		t.Errorf("%v, left %v holding %q: %s", child.ProcessState, left, kept, output)
	}
}
