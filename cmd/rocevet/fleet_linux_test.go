package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/rocevet/rocevet/internal/testkit/railcluster"
)

// fleet is the saved files of a cluster.
type fleet struct {
	*railcluster.Cluster
	folder string
}

func writeFleet(tb testing.TB, cluster *railcluster.Cluster) fleet {
	f := fleet{cluster, tb.TempDir()}
	if err := cluster.Write(f.folder); err != nil {
		tb.Fatal(err)
	}
	return f
}

// cached reads the fleet's files, so that the next command does not time the disk. Some virtual machines drop idle pages within seconds.
func (f fleet) cached(tb testing.TB) fleet {
	new(cost).run(tb, f, `^$`, "sh", "-c", "cat hosts/* switches/* >/dev/null")
	return f
}

// cost is what the runs of one command took.
type cost struct {
	runs      int
	wall      time.Duration // of all runs
	megabytes float64       // the highest peak of resident memory
}

func (c *cost) meanSeconds() float64 { return c.wall.Seconds() / float64(c.runs) }

// run adds one run of a command in the fleet's folder. It must succeed, and print what the pattern matches.
func (c *cost) run(tb testing.TB, f fleet, pattern string, args ...string) {
	var out bytes.Buffer
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Stdout, command.Stderr = f.folder, &out, &out
	start := time.Now()
	err := command.Run()
	c.wall += time.Since(start)
	c.runs++
	if err != nil || !regexp.MustCompile(pattern).Match(out.Bytes()) {
		tb.Fatalf("%v: %v; want %s in:\n%.2000s", args, err, pattern, &out)
	}
	c.megabytes = max(c.megabytes, float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
}

// audit demands that every cable was found, and that everything passed.
func (c *cost) audit(tb testing.TB, f fleet) {
	links := f.Spines * (f.Units*f.Rails + 2*((f.StorageHosts+15)/16))
	for _, host := range f.Hosts {
		links += len(host.Ports)
	}
	c.run(tb, f, fmt.Sprintf(`^READY: nothing failed\.\n.* %d links, \d+ checks passed\.`, links), "rocevet", "audit", "--profile", "site.yaml", "hosts", "switches")
}

func (c *cost) countWords(tb testing.TB, f fleet) {
	c.run(tb, f, `^\d{6,}\n$`, "sh", "-c", "cat hosts/* switches/* | LC_ALL=C wc -w")
}

func TestHealthyClosIsReadyAndSoIsItsBundle(t *testing.T) {
	design := railcluster.Design{Units: 2, HostsPerUnit: 4, Rails: 8, StorageHosts: 2, Spines: 3, EveryCounter: true}
	f := writeFleet(t, railcluster.New(design))
	new(cost).audit(t, f)
	new(cost).run(t, f, `^Packed`, "rocevet", "bundle", "--profile", "site.yaml", "hosts", "switches", "-o", "case.tar.gz")
	new(cost).run(t, f, `^READY: nothing failed\.\n.* 10 hosts`, "rocevet", "audit", "case.tar.gz")
}

// thousandHosts is 1,040 hosts and 154 switches.
var thousandHosts = railcluster.Design{Units: 16, HostsPerUnit: 64, Rails: 8, StorageHosts: 16, Spines: 24, EveryCounter: true}

// BenchmarkFleet runs the commands that read a whole fleet in turn, beside a count of the words in its files.
func BenchmarkFleet(b *testing.B) {
	tenfold, upgraded := thousandHosts, railcluster.New(thousandHosts)
	tenfold.Units, tenfold.StorageHosts = 10*tenfold.Units, 10*tenfold.StorageHosts
	for _, host := range upgraded.Hosts {
		host.Driver = "24.10-1.1.4"
	}
	small, later, large := writeFleet(b, railcluster.New(thousandHosts)), writeFleet(b, upgraded), writeFleet(b, railcluster.New(tenfold))
	syscall.Sync() // so that no command competes with the writing of these files

	var words, audit, diff, bundle, tune, infer, largeAudit cost
	// Every ratio rests on these two short runs, so they are repeated between all the others.
	yardsticks := func() {
		words.countWords(b, small.cached(b))
		audit.audit(b, small)
	}
	for b.Loop() {
		yardsticks()
		diff.run(b, small, `24\.10-1\.1\.4`, "rocevet", "diff", ".", later.cached(b).folder)
		yardsticks()
		bundle.run(b, small, `of 1194 `, "rocevet", "bundle", "--profile", "site.yaml", "hosts", "switches", "-o", filepath.Join(b.TempDir(), "case.tar.gz"))
		yardsticks()
		tune.run(b, small, `on 154 devices`, "rocevet", "tune", "--profile", "site.yaml", "hosts", "switches")
		yardsticks()
		infer.run(b, small, `roles:`, "rocevet", "profile", "infer", "hosts", "switches")
		yardsticks()
		largeAudit.audit(b, large.cached(b))
	}
	b.ReportMetric(0, "ns/op")

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(name string, c cost, ratios ...string) {
		fmt.Fprintf(table, "%s\t%.2f s\t%.0f MB\t%s\n", name, c.meanSeconds(), c.megabytes, strings.Join(ratios, "; "))
	}
	timesAudit := func(c cost, goal int) string {
		return fmt.Sprintf("%.1f times the audit (goal %d)", c.meanSeconds()/audit.meanSeconds(), goal)
	}
	perThousand := func(c cost, f fleet) string {
		return fmt.Sprintf("%.0f MB for 1,000 hosts (goal 250)", c.megabytes*1000/float64(len(f.Hosts)))
	}
	fmt.Fprintln(table)
	// A child starts with the peak of its parent, which hides the little that wc takes.
	fmt.Fprintf(table, "wc -w, 1,040 hosts\t%.2f s\t\t\n", words.meanSeconds())
	row("audit", audit, fmt.Sprintf("%.1f times wc (goal 3)", audit.meanSeconds()/words.meanSeconds()), perThousand(audit, small))
	row("diff", diff, timesAudit(diff, 3))
	row("bundle", bundle, timesAudit(bundle, 3))
	row("tune", tune, timesAudit(tune, 3))
	row("profile infer", infer, timesAudit(infer, 3))
	row("audit, 10,400 hosts", largeAudit, timesAudit(largeAudit, 12),
		fmt.Sprintf("%.1f times its memory (goal 12)", largeAudit.megabytes/audit.megabytes), perThousand(largeAudit, large))
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
}
