//go:build unix

package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/rules"
)

const casesFolder = "../../testdata/cases"

// TestCases runs the cases that testdata/cases/README.md describes.
func TestCases(t *testing.T) {
	copied := t.TempDir()
	if out, err := exec.Command("cp", "-RP", casesFolder+"/.", copied).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	expects, _ := fs.Glob(os.DirFS(copied), "*/*/expect")
	if len(expects) == 0 {
		t.Fatal("there is no case")
	}
	for _, expect := range expects {
		t.Run(filepath.Dir(expect), func(t *testing.T) {
			t.Parallel()
			runCase(t, filepath.Join(copied, expect))
		})
	}
}

func runCase(t *testing.T, expect string) {
	text, err := os.ReadFile(expect)
	if err != nil {
		t.Fatal(err)
	}
	var last *caseCommand
	for line := range strings.Lines(string(text)) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case word == "" || word == "#":
		case word == "$":
			last = &caseCommand{t: t, folder: filepath.Dir(expect), line: rest}
			last.output, last.exit = last.run(rest)
		case !last.holds(word, rest):
			t.Errorf("`%s` wants: %s %s\nexit %d:\n%.2000s", last.line, word, rest, last.exit, last.output)
		}
	}
}

type caseCommand struct {
	t            *testing.T
	folder, line string
	output       string
	exit         int
	report       *rules.Result // read when a line first asks for a finding
}

func (c *caseCommand) run(line string) (output string, exit int) {
	shell := exec.CommandContext(c.t.Context(), "bash", "-o", "pipefail", "-c", line)
	shell.Dir = c.folder
	out, _ := shell.CombinedOutput() // a shell that did not start has the exit code -1
	return string(out), shell.ProcessState.ExitCode()
}

// findingChecks gives the statuses that a word is about, and whether a finding must have one of them.
var findingChecks = map[string]struct {
	statuses []rules.Status
	wanted   bool
}{
	"fails": {[]rules.Status{rules.Fail}, true}, "not-failed": {[]rules.Status{rules.Fail}, false},
	"fires": {[]rules.Status{rules.Fail, rules.Warn}, true}, "quiet": {[]rules.Status{rules.Fail, rules.Warn}, false},
	"passes": {[]rules.Status{rules.Pass}, true}, "not-passed": {[]rules.Status{rules.Pass}, false},
	"unknown": {[]rules.Status{rules.Unknown}, true},
}

func (c *caseCommand) holds(word, rest string) bool {
	switch word {
	case "exit":
		return slices.Contains(strings.Fields(rest), strconv.Itoa(c.exit))
	case "says", "never":
		return regexp.MustCompile("(?m)"+rest).MatchString(c.output) == (word == "says")
	}
	check, known := findingChecks[word]
	if !known {
		c.t.Fatalf("a case cannot have a line that starts with %q", word)
	}
	if c.report == nil {
		output, _ := c.run(c.line + " --all --format json 2>/dev/null")
		if err := json.Unmarshal([]byte(output), &c.report); err != nil {
			c.t.Fatalf("`%s` gives no report: %v", c.line, err)
		}
	}
	about := append(strings.Fields(rest), "*", "*")
	fits := func(pattern, name string) bool { return pattern == "*" || pattern == name }
	isEnd := func(device, port string) bool { return fits(about[1], device) && fits(about[2], port) }
	return check.wanted == slices.ContainsFunc(c.report.Findings, func(f rules.Finding) bool {
		return slices.Contains(check.statuses, f.Status) && fits(about[0], f.Rule) && (isEnd(f.Device, f.Port) || isEnd(f.PeerDevice, f.PeerPort))
	})
}
