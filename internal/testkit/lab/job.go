//go:build lab && linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
)

// AsUser goes before a command to run it without any privilege.
const AsUser = "setpriv --reuid 65534 --regid 65534 --clear-groups "

// Result is what a script printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n%s%s", r.Status, r.Stdout, r.Stderr)
}

// Job is a script that runs in a guest: as root, in /tmp, under
// `bash -e -o pipefail`.
type Job struct {
	guest  *Guest
	name   string
	script string
}

// Run returns the standard output of a script, and fails the test if the script fails.
func (g *Guest) Run(t testing.TB, script string) string {
	t.Helper()
	result := g.Try(t, script)
	if result.Status != 0 {
		t.Fatalf("%s$ %s\n%s", g.Name, script, result)
	}
	return result.Stdout
}

// Try runs a script that may fail.
func (g *Guest) Try(t testing.TB, script string) Result {
	t.Helper()
	return g.Start(t, script).Wait(t)
}

// Until repeats a command until it succeeds.
func (g *Guest) Until(t testing.TB, command string) {
	t.Helper()
	g.Run(t, "until "+command+"; do sleep 0.1; done")
}

// Undo runs a script when the test ends, whether it passed or not.
func (g *Guest) Undo(t testing.TB, script string) {
	t.Cleanup(func() { g.Run(t, script) })
}

// Start runs a script in the background, at most until the test ends.
func (g *Guest) Start(t testing.TB, script string) *Job {
	t.Helper()
	job, err := g.start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { job.Stop(t, "KILL") })
	return job
}

func (g *Guest) start(script string) (*Job, error) {
	job := &Job{g, strconv.FormatInt(g.jobs.Add(1), 10), script}
	if err := os.WriteFile(g.hostPath(job.name+".sh"), []byte(script+"\n"), 0o644); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(g.console, job.name); err != nil {
		return nil, g.withConsole("stopped")
	}
	return job, nil
}

// Wait returns when the script has ended.
func (j *Job) Wait(t testing.TB) Result {
	t.Helper()
	result, err := j.wait()
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (j *Job) wait() (Result, error) {
	line, err := j.guest.awaitLine(j.name + ".status")
	result := j.Output()
	if err != nil {
		return result, fmt.Errorf("%s\n%s%s%w", j.script, result.Stdout, result.Stderr, err)
	}
	result.Status, err = strconv.Atoi(line)
	return result, err
}

// Output returns what the script has printed so far.
func (j *Job) Output() Result {
	stdout, _ := os.ReadFile(j.guest.hostPath(j.name + ".out"))
	stderr, _ := os.ReadFile(j.guest.hostPath(j.name + ".err"))
	return Result{Stdout: string(stdout), Stderr: string(stderr)}
}

// Stop sends a signal, such as "TERM", to every process of a script that still
// runs, and waits. Begin the script with exec to get the program's own status.
func (j *Job) Stop(t testing.TB, signal string) Result {
	t.Helper()
	if _, err := os.Stat(j.guest.hostPath(j.name + ".status")); errors.Is(err, os.ErrNotExist) {
		pid, err := j.guest.awaitLine(j.name + ".pid")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := j.guest.start("kill -" + signal + " -- -" + pid); err != nil {
			t.Fatal(err)
		}
	}
	return j.Wait(t)
}
