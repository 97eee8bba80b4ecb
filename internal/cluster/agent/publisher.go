package agent

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rocevet/rocevet/internal/cluster/kube"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/rules"
)

const (
	fieldManager = "rocevet-agent"
	// A report stands for validIntervals, and at least minValidity.
	validIntervals = 4
	minValidity    = 5 * time.Second
)

// Options configures an Agent, or its Publisher alone.
type Options struct {
	Node, Namespace string
	// Interval is the time between two verdicts.
	Interval time.Duration
	// Release is the agent's own, for `gate status`.
	Release string
	Probing Probing
	Log     *slog.Logger
}

// Check reports a setting that cannot work.
func (o Options) Check() error {
	if faults := validation.IsDNS1123Subdomain(nodereport.LeasePrefix + o.Node); len(faults) > 0 {
		return fmt.Errorf("--node %q does not make the name of a Lease: %s", o.Node, strings.Join(faults, "; "))
	}
	if longest := nodereport.MaxValidity / validIntervals; o.Interval > longest {
		return fmt.Errorf("--interval %v is longer than an agent's limit of %v", o.Interval, longest)
	}
	if err := o.Probing.check(); err != nil {
		return err
	}
	return kube.CheckNamespace(o.Namespace)
}

// Publisher writes each report to the node's Lease. The Lease is renewed only
// by a new verdict, so an agent whose collector hangs falls silent.
type Publisher struct {
	client  *kube.Client
	options Options
	pending chan timedReport

	verdict rules.Verdict
	last    nodereport.Term
}

type timedReport struct {
	nodereport.Report
	nodereport.Term
}

// NewPublisher returns a publisher that does nothing until Run.
func NewPublisher(client *kube.Client, options Options) *Publisher {
	return &Publisher{client: client, options: options, pending: make(chan timedReport, 1)}
}

// Offer queues a report made at that time, in place of one that still waits.
// It never blocks, and must be called from one goroutine.
func (p *Publisher) Offer(report nodereport.Report, at time.Time) {
	report.Release = p.options.Release
	term := nodereport.Term{Since: p.last.Since, Renewed: at, Validity: max(validIntervals*p.options.Interval, minValidity)}
	if report.Verdict != p.verdict || at.Sub(p.last.Renewed) > term.Validity {
		term.Since = at
	}
	p.verdict, p.last = report.Verdict, term
	select {
	case <-p.pending:
	default:
	}
	p.pending <- timedReport{report, term}
}

// Run publishes until ctx ends. It leaves the Lease to expire, so that an
// upgrade of the agent goes unnoticed.
func (p *Publisher) Run(ctx context.Context) {
	log := p.options.Log.With("lease", p.options.Namespace+"/"+nodereport.LeasePrefix+p.options.Node)
	var logged string
	for {
		select {
		case <-ctx.Done():
			return
		case report := <-p.pending:
			err := p.publish(ctx, report)
			switch {
			case ctx.Err() != nil:
			case err != nil && logged != err.Error():
				logged = err.Error()
				log.Error("cannot publish the verdict", "server", p.client.Host, "error", err)
			case err == nil && logged != string(report.Verdict):
				logged = string(report.Verdict)
				log.Info("published the verdict", "verdict", report.Verdict)
			}
		}
	}
}

func (p *Publisher) publish(ctx context.Context, report timedReport) error {
	lease, err := report.Lease(report.Term)
	if err != nil {
		if lease, err = nodereport.Blind(report.Node, err).Lease(report.Term); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, report.Validity)
	defer cancel()
	_, err = p.client.Leases(p.options.Namespace).Patch(ctx, lease.Name, kube.Patch{Type: types.ApplyPatchType, Body: lease, Manager: fieldManager})
	return err
}
