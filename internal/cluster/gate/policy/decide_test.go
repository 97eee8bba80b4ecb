package policy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const step = 10 * time.Second

// world plays the agents and the API server, one report a step.
type world struct {
	t *testing.T
	Policy
	Cluster
	now   time.Time
	plan  Plan
	moves []time.Time
}

func newWorld(t *testing.T, nodes int, label Transport) *world {
	w := &world{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Policy: Policy{
		Enforce: true, PromoteAfter: 5 * time.Minute, DemoteAfter: 30 * time.Second,
		UnknownAfter: time.Hour, FreezeWindow: 15 * time.Minute,
	}}
	for i := range nodes {
		w.Nodes = append(w.Nodes, Node{Name: fmt.Sprint("node", i), Label: label, Evidence: Evidence{Verdict: Pass}})
	}
	return w
}

// healthy returns nodes that are labelled rdma and have passed.
func healthy(t *testing.T, nodes int) *world { return newWorld(t, nodes, RDMA).run(step) }

func (w *world) report(verdict Verdict, nodes ...int) *world {
	for _, i := range nodes {
		if w.Nodes[i].Evidence.Verdict != verdict {
			w.Nodes[i].Evidence = Evidence{Verdict: verdict, Steady: -step}
		}
	}
	return w
}

func (w *world) run(d time.Duration) *world {
	for range d / step {
		for i := range w.Nodes {
			w.Nodes[i].Evidence.SeenAt = w.now.Add(step)
			w.Nodes[i].Evidence.Steady += step
		}
		w.decide()
	}
	return w
}

// decide lets a step pass in which no new report arrives.
func (w *world) decide() {
	w.now = w.now.Add(step)
	w.plan = w.Decide(w.Cluster, w.now)
	for i, d := range w.plan.Decisions {
		node := &w.Nodes[i]
		node.State = d.State
		if d.Write {
			if Moves(node.Label, d.Written.Label) {
				w.moves = append(w.moves, w.now)
			}
			node.Label, node.Owned, node.HandEdited, node.State = d.Written.Label, true, false, d.Written
		}
	}
}

// expect compares each node's label and hold, as in "rdma tcp/queued".
func (w *world) expect(want string) *world {
	w.t.Helper()
	var got []string
	for i, node := range w.Nodes {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s/%s", node.Label, w.plan.Decisions[i].Hold), "/"))
	}
	if text := strings.Join(got, " "); text != want {
		w.t.Fatalf("got %q, want %q", text, want)
	}
	return w
}

func TestPromotionNeedsAnUnbrokenRun(t *testing.T) {
	for _, interruption := range []Verdict{Fail, Delay, Incomplete, Silent} {
		w := newWorld(t, 1, "").run(4 * time.Minute).expect("tcp/awaiting-passes")
		w.report(interruption, 0).run(step).expect("tcp")
		w.report(Pass, 0).run(5 * time.Minute).expect("tcp/awaiting-passes")
		w.run(step).expect("rdma")
	}
}

func TestFailureThatTheGateMissedRestartsTheRun(t *testing.T) {
	w := newWorld(t, 1, "").run(4 * time.Minute)
	w.Nodes[0].Evidence.Steady = 0
	w.run(4 * time.Minute).expect("tcp/awaiting-passes").run(time.Minute).expect("rdma")
}

func TestOneReportMovesNothing(t *testing.T) {
	w := newWorld(t, 2, RDMA).report(Fail, 1)
	w.Nodes[0].Label, w.Nodes[0].Evidence.Steady = TCP, time.Hour
	w.run(step)
	for range 100 {
		w.decide()
	}
	w.expect("tcp/awaiting-passes rdma/awaiting-failures")
}

func TestDemotionNeedsARun(t *testing.T) {
	w := healthy(t, 1)
	for range 10 {
		w.report(Fail, 0).run(30*time.Second).expect("rdma/awaiting-failures").report(Pass, 0).run(step)
	}
	w.report(Fail, 0).run(40 * time.Second).expect("tcp")
}

func TestFlappingLengthensTheWait(t *testing.T) {
	w := healthy(t, 1)
	for _, minutes := range []time.Duration{5, 10, 20, 40, 40} {
		w.report(Fail, 0).run(time.Minute).report(Pass, 0)
		w.run(minutes * time.Minute).expect("tcp/awaiting-passes").run(step).expect("rdma")
	}
	w.run(FlapMemory).report(Fail, 0).run(time.Minute).report(Pass, 0).run(5*time.Minute + step).expect("rdma")
}

func TestUnknownAndCongestionKeepAProvenLabel(t *testing.T) {
	healthy(t, 3).report(Delay, 0).report(Incomplete, 1).report(Unconfirmed, 2).run(3 * time.Hour).expect("rdma rdma rdma")
}

func TestUnprovenLabelGoesOnlyAfterALongTime(t *testing.T) {
	for _, w := range []*world{
		healthy(t, 1).report(Silent, 0),
		newWorld(t, 1, RDMA).report(Silent, 0),
		newWorld(t, 1, RDMA).report(Incomplete, 0),
		newWorld(t, 1, RDMA).report(Delay, 0),
	} {
		w.run(time.Hour).expect("rdma/awaiting-proof").run(step).expect("tcp")
		w.Nodes[0].Label, w.Nodes[0].Owned = RDMA, false
		w.run(time.Hour).expect("rdma/awaiting-proof").run(step).expect("tcp")
	}
}

func TestClaims(t *testing.T) {
	w := newWorld(t, 5, RDMA).report(Silent, 1, 2, 3, 4)
	w.MinInterval = time.Hour
	w.Nodes[2].Label, w.Nodes[3].Label, w.Nodes[4].Label = "", TCP, "roce"
	w.run(step).expect("rdma rdma/awaiting-proof tcp tcp tcp")
	for i, want := range []bool{true, false, true, true, true} {
		if w.Nodes[i].Owned != want {
			t.Errorf("node %d: owned is %v, want %v", i, !want, want)
		}
	}
}

func TestPacingPutsDemotionsFirst(t *testing.T) {
	w := newWorld(t, 4, "")
	w.MinInterval = time.Minute
	w.run(5*time.Minute + step).expect("rdma tcp/queued tcp/queued tcp/queued")
	w.report(Fail, 0).run(time.Minute).expect("tcp tcp/queued tcp/queued tcp/queued")
	w.Nodes[1].Unwritable = true
	w.run(time.Minute).expect("tcp tcp/queued rdma tcp/queued")
}

func TestFreezeThreshold(t *testing.T) {
	for _, c := range []struct {
		nodes, failing int
		frozen         bool
	}{{1, 1, false}, {2, 1, false}, {2, 2, true}, {5, 2, true}, {6, 2, false}, {9, 3, false}, {9, 4, true}} {
		w := healthy(t, c.nodes)
		w.MinInterval = time.Minute
		for i := range c.failing {
			w.report(Fail, i)
		}
		want := c.failing
		if c.frozen {
			want = 0
		}
		if w.run(time.Hour); len(w.moves) != want || w.plan.Freeze.All() != c.frozen {
			t.Errorf("%+v: %d demotions, freeze %+v", c, len(w.moves), w.plan.Freeze)
		}
	}
}

func TestFreezeLiftsWhenNodesRecover(t *testing.T) {
	w := healthy(t, 4).report(Fail, 0, 1)
	w.Nodes[3].Label, w.Nodes[3].State = TCP, State{}
	w.run(time.Hour).expect("rdma/frozen rdma/frozen rdma tcp/frozen")
	w.report(Pass, 0).run(step).expect("rdma tcp rdma rdma")
}

func TestSlowRolloutOfAFaultFreezes(t *testing.T) {
	w := healthy(t, 6)
	for i := range 6 {
		w.report(Fail, i).run(5 * time.Minute)
	}
	w.run(24 * time.Hour).expect("tcp tcp rdma/frozen rdma/frozen rdma/frozen rdma/frozen")
}

func TestUnrelatedFailuresDoNotFreeze(t *testing.T) {
	healthy(t, 3).report(Fail, 0).run(time.Hour).report(Fail, 1).run(time.Minute).expect("tcp tcp rdma")
}

func TestMassSilenceDemotesOnlyRealFailures(t *testing.T) {
	healthy(t, 4).report(Silent, 0, 1).report(Fail, 2).run(2 * time.Hour).expect("rdma/frozen rdma/frozen tcp rdma")
}

func TestLabelSetByHandStandsUntilRemoved(t *testing.T) {
	w := healthy(t, 2)
	w.Nodes[0].Label, w.Nodes[0].Owned = TCP, false
	w.Nodes[1] = Node{Label: TCP, HandEdited: true, Evidence: Evidence{Verdict: Pass}}
	w.run(time.Hour).expect("tcp/set-by-hand tcp/set-by-hand")
	w.Nodes[0].Label = ""
	w.run(step).expect("rdma tcp/set-by-hand")
}

func TestOverridesExpire(t *testing.T) {
	w := healthy(t, 3).report(Fail, 1).run(time.Minute).report(Fail, 2)
	w.FreezeWindow = 0
	for i, action := range []Action{PinTCP, PinRDMA, Pause} {
		w.Nodes[i].Override = Override{action, "maintenance", w.now.Add(time.Hour)}
	}
	w.run(59 * time.Minute).expect("tcp/pinned rdma/pinned rdma/paused")
	w.report(Pass, 1).run(time.Minute).expect("rdma rdma tcp")
}

func TestClusterPauseAndBusyNodes(t *testing.T) {
	w := newWorld(t, 2, "")
	w.Pause = Override{Pause, "upgrade", w.now.Add(time.Hour)}
	w.Nodes[1].Busy = true
	w.run(59 * time.Minute).expect("/cluster-paused /cluster-paused").run(time.Minute).expect("rdma tcp/busy")
}

func TestObservingWritesNothing(t *testing.T) {
	w := newWorld(t, 3, "").report(Fail, 1, 2)
	w.Enforce, w.Nodes[1].Label = false, RDMA
	w.run(time.Hour).expect("/observing rdma/observing ")
}

func TestRandomHistoriesKeepTheInvariants(t *testing.T) {
	verdicts := []Verdict{Pass, Pass, Pass, Fail, Delay, Incomplete, Silent, Unconfirmed}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t, 7, "")
		w.MinInterval, w.PromoteAfter, w.UnknownAfter = 30*time.Second, time.Minute, 5*time.Minute
		for range 2000 {
			if random.IntN(4) == 0 {
				w.report(verdicts[random.IntN(len(verdicts))], random.IntN(len(w.Nodes)))
			}
			before := append([]Node(nil), w.Nodes...)
			w.run(step)
			for i, node := range w.Nodes {
				promoted := node.Label == RDMA && before[i].Label != RDMA
				demoted := node.Label != RDMA && before[i].Label == RDMA
				verdict := node.Evidence.Verdict
				if node.Label == "" || (promoted && (verdict != Pass || node.Evidence.Steady < w.PromoteAfter)) ||
					(demoted && verdict != Fail && verdict != Silent) || ((promoted || demoted) && w.plan.Freeze.All()) {
					t.Fatalf("seed %d: %+v became %+v", seed, before[i], node)
				}
			}
		}
		if len(w.moves) < 10 {
			t.Fatalf("seed %d: only %d moves", seed, len(w.moves))
		}
		for i := 1; i < len(w.moves); i++ {
			if gap := w.moves[i].Sub(w.moves[i-1]); gap < w.MinInterval {
				t.Fatalf("seed %d: two moves %v apart", seed, gap)
			}
		}
	}
}
