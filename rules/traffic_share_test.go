package rules

import (
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// full400G has the port receive ten million packets a second.
func full400G(s *site) {
	s.nic.Speed = stated(400 * fabric.Gbps)
	grow(s.nic, fabric.RxRDMAPackets.Total(), 100e6)
	grow(s.nic, fabric.RxRDMABytes.Total(), 415e9)
}

func TestCNPsAreGradedByTheirShare(t *testing.T) {
	const rule = "traffic/cnp-storm"
	sends := func(perSecond uint64) func(*site) {
		return together(full400G, grows(fabric.CNPSent.Total(), 10*perSecond))
	}
	runProfileCases(t, []profileCase{
		{"", siteCase{rule, "a stable incast", sends(60e3), Pass, "0.6% of the packets"}},
		{"", siteCase{rule, "a large incast that fills the link", sends(500e3), Warn, "5% of the packets"}},
		{"", siteCase{rule, "a storm on a full link", sends(2e6), Fail, "20% of the packets"}},
		{"", siteCase{rule, "a sender is held to what it sends", together(full400G, grows(fabric.CNPHandled.Total(), 600e3)), Fail, "4% of"}},
		{"", siteCase{rule, "few CNPs for few packets", together(sends(50), grows(fabric.RxRDMAPackets.Total(), 1000)), Pass, ""}},
		{"", siteCase{rule, "only bytes", together(sends(60e3), lacking(fabric.RxRDMAPackets)), Pass, ""}},
		{"", siteCase{rule, "no traffic counter", together(sends(60e3), lacking(fabric.RxRDMAPackets, fabric.RxRDMABytes)), Warn, "does not count"}},
		{"thresholds: {cnps: {fail: 55000}}", siteCase{rule, "a rate of the user's own", sends(60e3), Fail, "fewer than 10000 a second"}},
		{"thresholds: {cnps: {fail: 55000}, cnp_share: {warn: 0.5%}}", siteCase{rule, "a rate and a share", sends(60e3), Warn, ""}},
	})
}

func TestUnmarkedPauseIsGradedByItsTime(t *testing.T) {
	const rule = "traffic/pause-without-ecn"
	pauses := func(perSecond uint64, share float64) func(*site) {
		return together(full400G, grows(fabric.TxPauseFrames.At(3), 10*perSecond), grows(fabric.TxPauseMicros.At(3), uint64(share*10e6)))
	}
	onSwitch := func(perSecond uint64, speed fabric.Speed) func(*site) {
		return func(s *site) {
			s.tor.Speed = stated(speed)
			grow(s.tor, fabric.TxPauseFrames.At(3), 10*perSecond)
			omit(s.tor, fabric.RxPauseMicros, fabric.TxPauseMicros)
		}
	}
	runProfileCases(t, []profileCase{
		{"", siteCase{rule, "a little", pauses(104, 0.0005), Pass, ""}},
		{"", siteCase{rule, "some", pauses(104, 0.005), Warn, "0.5% of the time"}},
		{"", siteCase{rule, "much", pauses(2000, 0.05), Fail, "5% of the time"}},
		{"", siteCase{rule, "many short pauses", pauses(2000, 0.0005), Warn, ""}},
		{"", siteCase{rule, "200 frames a second at 40G", onSwitch(200, 40*fabric.Gbps), Fail, ""}},
		{"", siteCase{rule, "200 frames a second at 400G", onSwitch(200, 400*fabric.Gbps), Warn, ""}},
		{"", siteCase{rule, "5 frames a second at 400G", onSwitch(5, 400*fabric.Gbps), Pass, ""}},
		{"thresholds: {pause_without_ecn: {fail: 100}}", siteCase{rule, "a rate of the user's own", pauses(104, 0.0005), Fail, ""}},
	})
}

func TestCapturesAreGradedByShare(t *testing.T) {
	answering := func(packets int64) *tape {
		return cleanTape().cnps(100, 0, 48).at100G().amended(func(c *fabric.Capture) { c.Counts.RoCE = c.Counts.CNPs + packets })
	}
	shortPauses := cleanTape().pauses(10, 3, 1).at100G().amended(func(c *fabric.Capture) { c.Duration = 90 * time.Millisecond })
	for i, c := range []struct {
		rule string
		tapeCase
	}{
		{"traffic/cnp-storm", tapeCase{Pass, answering(20000)}},
		{"traffic/cnp-storm", tapeCase{Fail, answering(1000)}},
		{"traffic/cnp-storm", tapeCase{Warn, answering(0)}},
		{"traffic/pause-without-ecn", tapeCase{Pass, shortPauses}},
		{"traffic/pause-without-ecn", tapeCase{Fail, cleanTape().pauses(10, 3, 0xffff).at100G()}},
		{"pfc/global-pause", tapeCase{Pass, cleanTape().globalPause().under("extends: global-pause")}},
	} {
		if got := worst(c.tape.judge(t), c.rule); got.Status != c.status {
			t.Errorf("case %d: want %s, got %+v", i, c.status, got)
		}
	}
}
