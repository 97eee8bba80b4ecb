//go:build lab && linux

package lab

import (
	"regexp"
	"strconv"
	"testing"
)

const scrapeExporter = "/run/kernel/busybox wget -qO- http://127.0.0.1:14791/metrics"

func startExporter(t *testing.T, guest *Guest) *Job {
	return guest.Start(t, "exec "+AsUser+"rocevet exporter --listen 127.0.0.1:14791 --interval 1s --window 2s")
}

// awaitMetric waits for a line of the scrape to match an extended regular expression.
func awaitMetric(t *testing.T, guest *Guest, line string) {
	t.Helper()
	guest.Until(t, scrapeExporter+" | grep -Ex '"+line+"' >/dev/null")
}

// valueAfter returns the number that follows a name at the start of a line.
func valueAfter(t *testing.T, text, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^\s*` + regexp.QuoteMeta(name) + `[: ]+(\S+)$`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", name, text)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestLabExporterEqualsEthtoolAndSysfs(t *testing.T) {
	l := Shared(t)
	guest := l.B
	nic := guest.AddNIC(t, 0)
	guest.Run(t, losslessSetup)
	nic.SetCounters(t, map[string]uint64{"rx_prio3_pause": 1}) // the others appear while the exporter runs
	job := startExporter(t, guest)
	awaitMetric(t, guest, "roce_stale 0")

	l.SendRDMA(t, 50)
	nic.SetCounters(t, map[string]uint64{
		"rx_prio3_pause": 1 << 40, "tx_prio3_pause": 9, "rx_prio3_pause_duration": 2_500_000,
		"tx_prio3_bytes": 123_456_789_012, "rx_prio3_discards": 7, "rx_crc_errors_phy": 11,
	})
	awaitSampleAfterNow(t, guest)
	scrape := guest.Run(t, scrapeExporter)
	printed := guest.Run(t, "ethtool -S nic0; cd /sys/class/net/nic0; grep . mtu speed; cd /sys/class/infiniband/rxe0/ports/1/hw_counters; grep . *")
	if valueAfter(t, printed, "rcvd_pkts") < 200 {
		t.Fatalf("the traffic was not counted:\n%s", printed)
	}
	for _, c := range []struct {
		series, name string
		perUnit      float64
	}{
		{`roce_pfc_pause_frames_total{device="mlx5_0",direction="rx",netdev="nic0",port="1",priority="3"}`, "rx_prio3_pause", 1},
		{`roce_pfc_pause_frames_total{device="mlx5_0",direction="tx",netdev="nic0",port="1",priority="3"}`, "tx_prio3_pause", 1},
		{`roce_pfc_pause_seconds_total{device="mlx5_0",direction="rx",netdev="nic0",port="1",priority="3"}`, "rx_prio3_pause_duration", 1e6},
		{`roce_priority_bytes_total{device="mlx5_0",direction="tx",netdev="nic0",port="1",priority="3"}`, "tx_prio3_bytes", 1},
		{`roce_priority_discards_total{device="mlx5_0",direction="rx",netdev="nic0",port="1",priority="3"}`, "rx_prio3_discards", 1},
		{`roce_fcs_errors_total{device="mlx5_0",netdev="nic0",port="1"}`, "rx_crc_errors_phy", 1},
		{`roce_port_mtu_bytes{device="mlx5_0",netdev="nic0",port="1"}`, "mtu", 1},
		{`roce_port_speed_bytes_per_second{device="mlx5_0",netdev="nic0",port="1"}`, "speed", 8e-6},
		{`roce_rdma_packets_total{device="rxe0",direction="rx",netdev="roce0",port="1"}`, "rcvd_pkts", 1},
		{`roce_rdma_packets_total{device="rxe0",direction="tx",netdev="roce0",port="1"}`, "sent_pkts", 1},
		{`roce_out_of_sequence_total{device="rxe0",netdev="roce0",port="1"}`, "out_of_seq_request", 1},
		{`roce_duplicate_requests_total{device="rxe0",netdev="roce0",port="1"}`, "duplicate_request", 1},
		{`roce_ack_timeouts_total{device="rxe0",netdev="roce0",port="1"}`, "completer_retry_err", 1},
	} {
		if got, want := valueAfter(t, scrape, c.series), valueAfter(t, printed, c.name)/c.perUnit; got != want {
			t.Errorf("%s is %v, and %s gives %v", c.series, got, c.name, want)
		}
	}
	if invented := regexp.MustCompile(`roce_(cnp|ecn_marked)\w+\{.*`).FindString(scrape); invented != "" {
		t.Errorf("Soft-RoCE has no such counter: %s", invented)
	}
	if result := job.Stop(t, "TERM"); result.Status != 0 {
		t.Error(result)
	}
}

// awaitSampleAfterNow waits for two samples to end, of which the second began after this call.
func awaitSampleAfterNow(t *testing.T, guest *Guest) {
	t.Helper()
	const sampled = scrapeExporter + " | grep ^roce_sample_timestamp"
	guest.Run(t, `for _ in 1 2; do last=$(`+sampled+`); while [ "$(`+sampled+`)" = "$last" ]; do sleep 0.2; done; done`)
}

func TestLabExporterFollowsDriftAndDevices(t *testing.T) {
	guest := hostWithoutRDMA(t)
	startExporter(t, guest)
	awaitMetric(t, guest, `roce_rule_status.*device/present.*"fail"\} 1`)
	guest.AddNIC(t, 0)
	guest.Run(t, losslessSetup)
	awaitMetric(t, guest, "roce_ready 1")
	guest.Run(t, "dcb pfc set dev nic0 prio-pfc 3:off")
	awaitMetric(t, guest, `roce_rule_status.*nic0.*pfc/priorities.*"fail"\} 1`)
	guest.Run(t, "dcb pfc set dev nic0 prio-pfc 3:on")
	awaitMetric(t, guest, "roce_ready 1")
	guest.Run(t, "rdma link delete mlx5_0")
	awaitMetric(t, guest, `roce_rule_status.*device/present.*"fail"\} 1`)
}
