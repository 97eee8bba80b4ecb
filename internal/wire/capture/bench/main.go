//go:build unix

// Bench times `rocevet pcap` against tcpdump, tshark and cat on generated captures.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
)

var workloads = []struct {
	name     string
	scenario traffic.Scenario
}{
	{"1M whole 1 KB packets", traffic.Scenario{Packets: 1_000_000, Connections: 512, Senders: 16, MessagePackets: 64, Loss: 0.02}},
	{"5M packets cut to 128 B", traffic.Scenario{Packets: 5_000_000, Connections: 512, Senders: 16, MessagePackets: 64, Loss: 0.02, Snap: 128}},
}

// tsharkPackets is how much of a file tshark is given. Its time is scaled up.
const tsharkPackets = 200_000

func main() {
	rocevet := flag.String("rocevet", "./rocevet", "the program to time")
	runs := flag.Int("runs", 9, "runs of each program; the median counts")
	keep := flag.String("keep", "", "leave the captures in this folder")
	flag.Parse()
	if err := run(*rocevet, *runs, *keep); err != nil {
		log.Fatal(err)
	}
}

func run(rocevet string, runs int, folder string) (err error) {
	if folder == "" {
		if folder, err = os.MkdirTemp("", "rocevet-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "CAPTURE (%d CORES)\tPROGRAM\tWALL\tCPU\tPEAK\tROCEVET'S WALL / THIS\n", runtime.NumCPU())
	for i, workload := range workloads {
		file := filepath.Join(folder, fmt.Sprint(i, ".pcap"))
		truth, err := generate(file, workload.scenario)
		if err == nil {
			err = checkAnswer(rocevet, file, truth)
		}
		if err != nil {
			return err
		}
		costs, err := race(runs, [][]string{
			{rocevet, "pcap", file}, {"tcpdump", "-n", "-r", file, "--count", "udp", "port", "4791"}, {"cat", file},
		})
		if err != nil {
			return err
		}
		tshark, err := measure([]string{"tshark", "-n", "-r", file, "-c", fmt.Sprint(tsharkPackets), "-T", "fields", "-e", "infiniband.bth.psn"})
		if err != nil {
			return err
		}
		scale := time.Duration(truth.Packets / tsharkPackets)
		costs = append(costs, cost{tshark.wall * scale, tshark.cpu * scale, tshark.peak})
		for j, name := range []string{"rocevet", "tcpdump", "cat", "tshark (scaled)"} {
			fmt.Fprintf(table, "%s\t%s\t%.3f s\t%.3f s\t%d MB\t%.3g\n",
				workload.name, name, costs[j].wall.Seconds(), costs[j].cpu.Seconds(), costs[j].peak/1e6,
				float64(costs[0].wall)/float64(costs[j].wall))
		}
	}
	return table.Flush()
}

func generate(name string, scenario traffic.Scenario) (traffic.Truth, error) {
	file, err := os.Create(name)
	if err != nil {
		return traffic.Truth{}, err
	}
	truth, err := traffic.Write(file, scenario)
	return truth, errors.Join(err, file.Sync(), file.Close())
}

// checkAnswer makes sure that what is timed finds every injected loss.
func checkAnswer(rocevet, file string, truth traffic.Truth) error {
	var report struct {
		Capture struct {
			Packets int64 `json:"packets"`
			Losses  int64 `json:"loss_episodes"`
		} `json:"capture"`
	}
	output, runErr := exec.Command(rocevet, "pcap", "--format", "json", file).Output()
	if err := json.Unmarshal(output, &report); err != nil {
		return errors.Join(runErr, err)
	}
	if got := report.Capture; got.Packets != truth.Packets || got.Losses != truth.RequestsLost {
		return fmt.Errorf("%s: found %+v, and the generator made %+v", file, got, truth)
	}
	return nil
}

type cost struct {
	wall, cpu time.Duration
	peak      int64 // bytes
}

// race runs the commands in turn, so that other load falls on all alike, and returns each one's median run.
func race(runs int, commands [][]string) ([]cost, error) {
	all := make([][]cost, len(commands))
	for range max(runs, 1) {
		for i, command := range commands {
			c, err := measure(command)
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], c)
		}
	}
	medians := make([]cost, len(commands))
	for i, costs := range all {
		slices.SortFunc(costs, func(x, y cost) int { return int(x.wall - y.wall) })
		medians[i] = costs[len(costs)/2]
	}
	return medians, nil
}

func measure(command []string) (cost, error) {
	const notReady = 1 // rocevet's exit code for the loss that it finds
	var complaints bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = &complaints
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil && (command[1] != "pcap" || cmd.ProcessState.ExitCode() != notReady) {
		return cost{}, fmt.Errorf("%s: %w: %s", command[0], err, &complaints)
	}
	c := cost{wall: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if c.peak = usage.Maxrss; runtime.GOOS != "darwin" {
			c.peak *= 1024
		}
	}
	return c, nil
}
