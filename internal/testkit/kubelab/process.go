//go:build lab

package kubelab

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// logTail is how many bytes of a program's output a failed test shows.
const logTail = 3000

// Process is a program that runs until its test ends.
type Process struct {
	cmd     *exec.Cmd
	logFile string
	done    chan struct{}
}

// Spawn starts a program. If the test fails, the end of its output is logged.
func Spawn(tb testing.TB, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{cmd: command(tb, program, args...), logFile: filepath.Join(tb.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(p.logFile)
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // most end by a signal
		close(p.done)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if text := p.Log(); tb.Failed() {
			tb.Logf("%s:\n%s", filepath.Base(program), text[max(0, len(text)-logTail):])
		}
	})
	return p
}

func command(tb testing.TB, program string, args ...string) *exec.Cmd {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		tb.Fatalf("%v: run this test through make, after make lab-deps", err)
	}
	cmd := exec.Command(path, args...)
	// A bare environment keeps the program from any cluster but the lab's.
	cmd.Env = []string{"HOME=" + tb.TempDir(), "PATH=" + os.Getenv("PATH")}
	return cmd
}

// Kill ends the program at once, and waits for it.
func (p *Process) Kill() { p.signal(os.Kill) }

// Stop asks the program to end, waits for it and returns its exit code.
func (p *Process) Stop() int {
	p.signal(syscall.SIGTERM)
	return p.cmd.ProcessState.ExitCode()
}

func (p *Process) signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	<-p.done
}

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// PID returns the program's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Log returns what the program has printed so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logFile) // an unreadable log shows as empty
	return string(text)
}
