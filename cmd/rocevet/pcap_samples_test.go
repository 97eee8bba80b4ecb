package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/testkit/samples"
)

type pcapReport struct {
	Verdict  string
	Findings []struct{ Rule, Status string }
	Capture  struct {
		Packets       int
		RoCE          int `json:"roce_packets"`
		Retransmitted int `json:"retransmitted_packets"`
		NAKs          int `json:"nak_sequence"`
		RNRs          int `json:"nak_rnr"`
		Marked        int `json:"ce_packets"`
		Copies        int `json:"duplicate_packets"`
		Missed        int `json:"missed_packets"`
		ICRCErrors    int `json:"icrc_errors"`
		Episodes      map[string]int
		Comparison    struct {
			Paths []struct {
				Dropped  int `json:"dropped_packets"`
				Remarked int `json:"remarked_packets"`
			}
		}
	}
}

func pcapOf(t *testing.T, args ...string) (report pcapReport) {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetOut(&out)
	root.SetArgs(append([]string{"pcap", "--format", "json"}, args...))
	if err := root.Execute(); err != nil && !errors.As(err, new(exitCode)) {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

// rules lists the rules with a finding of that status.
func (r pcapReport) rules(status string) string {
	found := map[string]bool{}
	for _, finding := range r.Findings {
		if finding.Status == status {
			found[finding.Rule] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), " ")
}

// The counts are tshark's, and the episodes are what the fault injector and the kernel counted.
func TestPcapOfSoftRoCESamples(t *testing.T) {
	const loss, blackhole = "traffic/loss", "traffic/loss traffic/mtu-blackhole traffic/qp-errors"
	cases := map[string]struct {
		counts                 [7]int // frames, RoCE, repeats, NAKs, RNR NAKs, marks, copies
		episodes, fails, warns string
	}{
		"a-write-clean":            {counts: [7]int{240, 200}},
		"b-read-clean":             {counts: [7]int{239, 200}},
		"c-send-cm-rping":          {counts: [7]int{126, 125}},
		"c2-send-cm-tos106":        {counts: [7]int{118, 118}},
		"d-ipv6-write":             {counts: [7]int{127, 80}},
		"e-vlan-write":             {counts: [7]int{105, 60}},
		"f1-loss-write.at-A":       {[7]int{619, 579, 122, 7}, "request-lost:7", loss, ""},
		"f1-loss-write.at-B":       {[7]int{612, 572, 115, 7}, "request-lost:7", loss, ""},
		"f2-loss-netem-read.at-A":  {[7]int{389, 348, 10}, "response-lost:5 timeout:1", loss, ""},
		"f2-loss-netem-read.at-B":  {[7]int{397, 356, 10}, "response-lost:6", loss, ""},
		"f3-ack-loss":              {[7]int{140, 99, 6}, "ack-lost:3", loss, ""},
		"g1-mtu-blackhole.at-A":    {[7]int{72, 68, 20}, "mtu-blackhole:1 stuck:1 timeout:1", blackhole, ""},
		"g1-mtu-blackhole.at-B":    {counts: [7]int{50, 46}},
		"g2-mtu-tail-passes.at-A":  {[7]int{81, 81, 30, 1}, "mtu-blackhole:1 request-lost:1 stuck:1", blackhole, ""},
		"g2-mtu-tail-passes.at-B":  {[7]int{59, 59, 10, 1}, "mtu-blackhole:1 request-lost:1 stuck:1", blackhole, ""},
		"g3-mtu-retry7-forever":    {[7]int{120, 96, 92}, "mtu-blackhole:1 stuck:1 timeout:1", blackhole, ""},
		"h-rnr-send":               {[7]int{262, 231, 119, 15, 17}, "rnr:17", "", "traffic/rnr"},
		"i1-ecn-nft":               {counts: [7]int{489, 450, 5: 40}},
		"i2-ecn-red":               {counts: [7]int{719, 680, 5: 78}},
		"j-any-sll2":               {counts: [7]int{91, 60}},
		"j2-any-sll2-vlan-dup":     {counts: [7]int{173, 120, 6: 60}},
		"k-snap128-4qp":            {counts: [7]int{1857, 1800}},
		"l1-atomic-fetchadd":       {counts: [7]int{83, 40}},
		"l2-atomic-cmpswap":        {counts: [7]int{79, 40}},
		"l3-ud-pingpong":           {counts: [7]int{53, 40}},
		"l4-rc-pingpong":           {[7]int{179, 166, 3}, "ack-late:1", "", "traffic/stall"},
		"m-dscp-remark.at-A":       {counts: [7]int{101, 60}},
		"m-dscp-remark.at-B":       {[7]int{101, 60}, "", "", "traffic/wrong-priority"},
		"n-nvmeof":                 {counts: [7]int{260, 260}},
		"o1-k61-loss-write":        {[7]int{624, 579, 122, 7}, "request-lost:7", loss, ""},
		"o2-k61-default-tos-rping": {counts: [7]int{125, 125}},
	}
	for name, want := range cases {
		r := pcapOf(t, samples.Path(t, "captures/soft-roce/"+name+".pcap"))
		c := r.Capture
		counts := [7]int{c.Packets, c.RoCE, c.Retransmitted, c.NAKs, c.RNRs, c.Marked, c.Copies}
		if counts != want.counts || c.Missed+c.ICRCErrors != 0 || fmt.Sprint(c.Episodes) != "map["+want.episodes+"]" ||
			r.rules("fail") != want.fails || r.rules("warn") != want.warns {
			t.Errorf("%s: got %+v, want %+v", name, r, want)
		}
	}
}

func TestPcapComparesSoftRoCESamples(t *testing.T) {
	for name, want := range map[string]struct {
		dropped, remarked int
		fails             string
	}{
		"f1-loss-write":      {7, 0, "path/loss"},
		"f2-loss-netem-read": {8, 0, "path/loss"},
		"g1-mtu-blackhole":   {24, 0, "path/loss path/mtu"},
		"g2-mtu-tail-passes": {24, 0, "path/loss path/mtu"},
		"m-dscp-remark":      {0, 40, "path/dscp"},
	} {
		a, b := samples.Path(t, "captures/soft-roce/"+name+".at-A.pcap"), samples.Path(t, "captures/soft-roce/"+name+".at-B.pcap")
		for _, r := range []pcapReport{pcapOf(t, "--compare", a, b), pcapOf(t, b, "--compare", a)} {
			dropped, remarked := 0, 0
			for _, path := range r.Capture.Comparison.Paths {
				dropped, remarked = dropped+path.Dropped, remarked+path.Remarked
			}
			if fails, _, _ := strings.Cut(r.rules("fail"), " traffic/"); dropped != want.dropped || remarked != want.remarked || fails != want.fails {
				t.Errorf("%s: got %+v, want %+v", name, r, want)
			}
		}
	}
}

func TestPcapOfPublicSamples(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(samples.Path(t, "captures/public"), "*.pcap*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no samples", err)
	}
	for _, file := range files {
		name, verdict, fails := filepath.Base(file), "incomplete", ""
		switch {
		case name == "rxe-rping-stall.pcapng" || name == "rxe-rping-failure.pcapng":
			verdict, fails = "not-ready", "traffic/protocol"
		case strings.HasPrefix(name, "rxe-") && !strings.Contains(name, "fromhex"):
			verdict = "ready"
		}
		if r := pcapOf(t, file); r.Verdict != verdict || r.rules("fail") != fails || r.Capture.ICRCErrors != 0 || r.Capture.Packets == 0 {
			t.Errorf("%s: got %+v, want %s", name, r, verdict)
		}
	}
}
