//go:build lab

package labtest

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/rocevet/rocevet/internal/cluster/agent"
	"github.com/rocevet/rocevet/internal/cluster/kube"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/internal/testkit/kubelab"
	"github.com/rocevet/rocevet/rules"
)

const reportEvery = 200 * time.Millisecond

var (
	passing    = nodereport.Report{Verdict: rules.Ready}
	vanished   = failing("device/present", rules.ClassConfig)
	congested  = failing("traffic/pause-storm", rules.ClassTraffic)
	incomplete = nodereport.Report{Verdict: rules.Incomplete, Problems: []nodereport.Problem{nodereport.Unknown("cannot tell the trust mode")}}
)

func failing(rule string, class rules.Class) nodereport.Report {
	return nodereport.Report{Verdict: rules.NotReady, Problems: []nodereport.Problem{{Rule: rule, Class: class, Status: rules.Fail, Message: "it fired"}}}
}

// reporter is an agent's publisher under its pod's token, with scripted verdicts.
type reporter struct {
	node   string
	client *kube.Client
	script atomic.Pointer[[]nodereport.Report]
	sent   atomic.Int64
	stop   func()
}

// addReporter creates a node and its agent, whose reports stand for long
// enough that a busy machine does not pass for a dead agent.
func (s *site) addReporter(suffix, value string, script ...nodereport.Report) *reporter {
	s.tb.Helper()
	return s.startReporter(s.addNode(suffix, value), time.Minute, script...)
}

func (s *site) startReporter(node string, interval time.Duration, script ...nodereport.Report) *reporter {
	s.tb.Helper()
	r := &reporter{node: node, client: kubelab.Connect(s.tb, s.AccountKubeconfig(s.tb, s.name, "rocevet-agent", node))}
	r.say(script...)
	publisher := agent.NewPublisher(r.client, agent.Options{Node: node, Namespace: s.name, Interval: interval, Log: slog.New(slog.DiscardHandler)})
	r.stop = s.background(func(ctx context.Context) {
		go func() {
			for kube.Sleep(ctx, reportEvery) {
				script := *r.script.Load()
				report := script[int(r.sent.Add(1))%len(script)]
				report.Version, report.Node = nodereport.Version, node
				publisher.Offer(report, time.Now())
			}
		}()
		publisher.Run(ctx)
	})
	return r
}

// say has the reporter repeat the reports in turn.
func (r *reporter) say(script ...nodereport.Report) { r.script.Store(&script) }

// outlast lets enough reports go by for any run of the tests to be complete.
func (s *site) outlast(r *reporter) {
	s.tb.Helper()
	target := r.sent.Load() + int64(3*time.Second/reportEvery)
	s.eventually(func() error {
		if sent := r.sent.Load(); sent < target {
			return fmt.Errorf("%d of %d reports", sent, target)
		}
		return nil
	})
}
