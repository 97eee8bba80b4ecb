package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

func TestTrafficRules(t *testing.T) { runSiteCases(t, trafficCases) }

func grows(key fabric.Key, count uint64) func(*site) {
	return func(s *site) { grow(s.nic, key, count) }
}

func lacking(counters ...fabric.Counter) func(*site) {
	return func(s *site) { omit(s.nic, counters...) }
}

func together(alterations ...func(*site)) func(*site) {
	return func(s *site) {
		for _, alter := range alterations {
			alter(s)
		}
	}
}

func undate(s *site) {
	for i := range s.nic.Counters.Feeds[0].Readings {
		s.nic.Counters.Feeds[0].Readings[i].At = time.Time{}
	}
}

var (
	pausesReceived = grows(fabric.RxPauseFrames.At(3), 50000)
	timeouts       = grows(fabric.AckTimeouts.Total(), 300) // one in 100,000 of the site's packets
	steadyCNPs     = grows(fabric.CNPHandled.Total(), 20000)
	noDurations    = lacking(fabric.RxPauseMicros, fabric.TxPauseMicros, fabric.RxGlobalPauseMicros, fabric.TxGlobalPauseMicros)
)

var trafficCases = []siteCase{
	{"traffic/loss", "at the threshold", timeouts, Fail, "an MTU (see the oversize counters) or a buffer overrun (see the discards)"},
	{"traffic/loss", "one below it", grows(fabric.AckTimeouts.Total(), 299), Pass, "below the threshold"},
	{"traffic/loss", "with oversize frames", together(timeouts, grows(fabric.Oversize.Total(), 9)), Fail, "an MTU mismatch"},
	{"traffic/loss", "with discards", together(timeouts, grows(fabric.RxPriorityDiscards.At(3), 9)), Fail, "a buffer overrun"},
	{"traffic/loss", "with damaged frames", together(timeouts, grows(fabric.FCSErrors.Total(), 9)), Fail, "damaged frames"},
	{"traffic/loss", "early retransmission", grows(fabric.AdaptiveRetransmits.Total(), 5000), Warn, "lost or long delayed"},
	{"traffic/loss", "RNR is not loss", grows(fabric.RNRReceived.Total(), 1e6), Pass, ""},
	{"traffic/loss", "idle", (*site).idle, Skip, "no RDMA traffic"},
	{"traffic/loss", "a driver without the counters", func(s *site) { s.nic.Counters = fabric.Counters{Lacks: fabric.CounterRange(0, fabric.CounterCount-1)} }, Skip, ""},
	{"traffic/loss", "one reading", (*site).oneReading, Unknown, "only one counter reading"},
	{"traffic/loss", "too few packets only if they were all large", together(timeouts, lacking(fabric.TxRDMAPackets)), Unknown, "no count of all packets"},
	{"traffic/loss", "too few packets however small", together(grows(fabric.AckTimeouts.Total(), 30000), lacking(fabric.TxRDMAPackets)), Fail, ""},
	{"traffic/loss", "one counter missing", lacking(fabric.AckTimeouts), Unknown, ""},
	{"traffic/loss", "a reset", func(s *site) { s.nic.Counters.Feeds[0].Readings[1].Values[0] = 0 }, Unknown, "reset"},

	{"traffic/mtu-blackhole", "with retries", together(timeouts, grows(fabric.Oversize.Total(), 300)), Fail, "too large"},
	{"traffic/mtu-blackhole", "without retries", grows(fabric.Oversize.Total(), 300), Warn, "RDMA shows no loss"},
	{"traffic/mtu-blackhole", "retries alone", timeouts, Pass, ""},
	{"traffic/mtu-blackhole", "no counter", lacking(fabric.Oversize), Unknown, ""},

	{"traffic/discards", "one", grows(fabric.RxPriorityDiscards.At(3), 1), Fail, "buffer overrun"},
	{"traffic/discards", "on the switch", func(s *site) {
		grow(s.tor, fabric.TxPriorityDiscards.At(3), 1)
		grow(s.tor, fabric.TxDiscards.Total(), 1) // the port's total holds the drops of each class
	}, Fail, "tx_priority_discards[3] +1"},
	{"traffic/discards", "in a lossy class", grows(fabric.RxPriorityDiscards.At(0), 1e6), Pass, ""},
	{"traffic/discards", "no counter", lacking(fabric.RxPriorityDiscards), Unknown, ""},

	{"traffic/qp-errors", "retries ran out", grows(fabric.RetriesExceeded.Total(), 1), Fail, "ran out of retries"},
	{"traffic/qp-errors", "the error state", func(s *site) { s.nic.RDMA.QueuePairs = stated(fabric.QueuePairs{Total: 8, InError: 2}) }, Warn, "2 of 8"},
	{"traffic/qp-errors", "retries that succeeded", timeouts, Pass, ""},
	{"traffic/qp-errors", "no counter", lacking(fabric.RetriesExceeded), Unknown, ""},

	{"traffic/watchdog", "the NIC's guard", grows(fabric.StormErrors.Total(), 1), Fail, "stopped honouring pause"},
	{"traffic/watchdog", "the NIC's warning", grows(fabric.StormWarnings.Total(), 1), Warn, "almost"},
	{"traffic/watchdog", "the switch's counter", func(s *site) { grow(s.tor, fabric.WatchdogStorms.At(3), 1) }, Fail, "stopped honouring pause"},
	{"traffic/watchdog", "the switch's log", func(s *site) { s.tor.Events = []fabric.Event{{Kind: fabric.StormDetected, Priority: 3}} }, Fail, "priority 3"},
	{"traffic/watchdog", "old storms", func(s *site) { countNothing(s.tor) }, Pass, ""},
	{"traffic/watchdog", "no counter", lacking(fabric.StormErrors), Unknown, ""},

	{"traffic/pause-storm", "a quarter of the time", paused(0.25), Fail, "the peer pauses this port"},
	{"traffic/pause-storm", "a tenth of the time", func(s *site) { pause(s.nic, 0.1) }, Warn, "this port pauses its peer"},
	{"traffic/pause-storm", "just under 5%", paused(0.0499), Pass, ""},
	{"traffic/pause-storm", "few frames and no duration", together(grows(fabric.RxPauseFrames.At(3), 100), noDurations), Pass, "at most"},
	{"traffic/pause-storm", "some frames and no duration", together(grows(fabric.RxPauseFrames.At(3), 10000), noDurations), Unknown, "duration"},
	{"traffic/pause-storm", "undated", together(paused(0.25), undate), Unknown, "date +%s"},

	{"traffic/pause-without-ecn", "pause alone", pausesReceived, Fail, "PFC is doing the congestion control: the ECN thresholds are too high, or there is foreign traffic"},
	{"traffic/pause-without-ecn", "on the switch", func(s *site) { grow(s.tor, fabric.TxPauseFrames.At(3), 50000) }, Fail, "no marks or CNPs"},
	{"traffic/pause-without-ecn", "with CNPs", together(pausesReceived, grows(fabric.CNPHandled.Total(), 700)), Pass, ""},
	{"traffic/pause-without-ecn", "the switch marks on another port", func(s *site) {
		grow(s.tor, fabric.TxPauseFrames.At(3), 50000)
		grow(addSwitchPort(s.leaf), fabric.QueueMarked.At(3), 900)
	}, Pass, ""},
	{"traffic/pause-without-ecn", "no CNP counter", together(pausesReceived, lacking(fabric.CNPHandled)), Unknown, ""},

	{"traffic/cnp-storm", "50,000 a second", grows(fabric.CNPSent.Total(), 500000), Fail, "the marking threshold is too low, or CNP rate limiting is off"},
	{"traffic/cnp-storm", "without rate limiting", func(s *site) {
		grow(s.nic, fabric.CNPSent.Total(), 200000)
		s.nic.RDMA.Congestion.Parameters["min_time_between_cnps"] = stated[int64](0)
	}, Warn, "it is 0"},
	{"traffic/cnp-storm", "just under 10,000", grows(fabric.CNPHandled.Total(), 99999), Pass, ""},
	{"traffic/cnp-storm", "undated", together(grows(fabric.CNPSent.Total(), 500000), undate), Unknown, "not dated"},

	{"traffic/rate-collapse", "2% of the link", together(steadyCNPs, grows(fabric.TxRDMABytes.Total(), 2.5e9)), Warn, "suspected DCQCN rate collapse"},
	{"traffic/rate-collapse", "half the link", steadyCNPs, Pass, ""},
	{"traffic/rate-collapse", "a light load", grows(fabric.TxRDMABytes.Total(), 2.5e9), Pass, ""},
	{"traffic/rate-collapse", "no speed", together(steadyCNPs, func(s *site) { forget(&s.nic.Speed) }), Unknown, "link speed"},

	{"traffic/wrong-priority", "all in priority 0", together(grows(fabric.TxPriorityBytes.At(3), 0), grows(fabric.TxPriorityBytes.At(0), 61e9)), Fail, "sends RDMA outside"},
	{"traffic/wrong-priority", "TCP in priority 0", grows(fabric.TxPriorityBytes.At(0), 40e9), Pass, ""},
	{"traffic/wrong-priority", "priority counters that never move", grows(fabric.TxPriorityBytes.At(3), 0), Unknown, "do not account"},

	{"traffic/pollution", "half is foreign", grows(fabric.RxPriorityBytes.At(3), 120e9), Fail, "50% of priority 3 is not RDMA"},
	{"traffic/pollution", "headers", grows(fabric.RxPriorityBytes.At(3), 66e9), Pass, ""},
	{"traffic/pollution", "no RDMA byte counter", lacking(fabric.RxRDMABytes), Unknown, ""},

	{"traffic/rnr", "steady", grows(fabric.RNRSent.Total(), 500), Warn, "the fabric lost nothing"},
	{"traffic/rnr", "a few", grows(fabric.RNRReceived.Total(), 9), Pass, ""},
	{"traffic/rnr", "no counter", lacking(fabric.RNRSent), Unknown, ""},
}

func TestIdlePortPassesNoTrafficRule(t *testing.T) {
	s := newSite()
	s.idle()
	result := s.judge(bufferProfile(t, ""), Options{})
	for _, f := range result.Findings {
		if strings.HasPrefix(f.Rule, "traffic/") && f.Status != Skip {
			t.Errorf("%s is %s", f.Rule, f.Status)
		}
	}
	if result.Verdict != Ready || !strings.Contains(strings.Join(result.Coverage.NotSeen, ","), "traffic") {
		t.Errorf("verdict %s, not seen %v; want ready, with traffic not seen", result.Verdict, result.Coverage.NotSeen)
	}
}

func TestUndatedStorms(t *testing.T) {
	runSiteCases(t, []siteCase{
		{"traffic/pause-storm", "undated, and 5% of an hour", together(grows(fabric.RxPauseMicros.At(3), 181e6), undate), Warn, "more than an hour apart"},
		{"traffic/pause-storm", "undated, and just less", together(grows(fabric.RxPauseMicros.At(3), 179e6), pausesReceived, undate), Unknown, "not dated"},
		{"traffic/pause-storm", "undated frames", together(grows(fabric.RxPauseFrames.At(3), 90e6), noDurations, undate), Warn, "not dated"},
		{"traffic/pause-storm", "fewer undated frames", together(grows(fabric.RxPauseFrames.At(3), 1e6), noDurations, undate), Unknown, "not dated"},
		{"traffic/pause-storm", "undated frames that paused little", together(grows(fabric.RxPauseMicros.At(3), 1e6), grows(fabric.RxPauseFrames.At(3), 90e6), undate), Unknown, "not dated"},
	})
}
