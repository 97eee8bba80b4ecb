package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire/pathprobe"
	"github.com/rocevet/rocevet/profiles"
)

const (
	maxPeers         = 8
	minProbeInterval = time.Second
	// lookupTimeout keeps an API server that does not answer from stopping the probes.
	lookupTimeout = 10 * time.Second
)

// Probing configures an agent's path probes. With no Peers it sends and answers none.
type Probing struct {
	Peers    int
	Interval time.Duration
	// Listen is the responder's ADDR:PORT.
	Listen string
	Key    []byte
}

func (p Probing) check() error {
	switch {
	case p.Peers < 0 || p.Peers > maxPeers:
		return fmt.Errorf("--probe-peers %d is not between 0 and %d", p.Peers, maxPeers)
	case p.Peers > 0 && p.Interval < minProbeInterval:
		return fmt.Errorf("--probe-interval %v is below the least of %v", p.Interval, minProbeInterval)
	}
	return nil
}

// peerLookup returns the responders of at least want other nodes, if there are so many.
type peerLookup func(ctx context.Context, want int) ([]string, error)

// prober answers probes, and keeps a monitor running under the present profile.
type prober struct {
	options   Options
	lookUp    peerLookup
	responder *pathprobe.Responder

	monitor *pathprobe.Monitor
	stop    context.CancelFunc
}

func newProber(options Options, lookUp peerLookup) (*prober, error) {
	responder, err := pathprobe.Listen(pathprobe.ServeOptions{Listen: options.Probing.Listen, Name: options.Node, Key: options.Probing.Key})
	if err != nil {
		return nil, fmt.Errorf("--probe-listen: %w", err)
	}
	return &prober{options: options, lookUp: lookUp, responder: responder, stop: func() {}}, nil
}

// paths returns the latest results. Those measured with another profile's
// markings, or under another host name, are dropped. Probing ends with ctx.
func (p *prober) paths(ctx context.Context, host string, profile *profiles.Profile) []*fabric.Path {
	if m := p.monitor; m != nil && m.Options.Node == host && (m.Profile == profile || m.Profile.Digest() == profile.Digest()) {
		return m.Paths()
	}
	p.stop()
	probing := p.options.Probing
	p.monitor = &pathprobe.Monitor{
		Profile: profile, Peers: p.lastKnownPeers(), MaxPeers: probing.Peers, Interval: probing.Interval,
		Options: pathprobe.Options{Node: host, Key: probing.Key},
		OnError: func(err error) { p.options.Log.Warn("cannot probe", "error", err) },
	}
	ctx, p.stop = context.WithCancel(ctx)
	go p.monitor.Run(ctx)
	return nil
}

// lastKnownPeers returns a list of peers that outlasts an outage of the API server.
func (p *prober) lastKnownPeers() func(context.Context) []string {
	var known []string
	return func(ctx context.Context) []string {
		bounded, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		if peers, err := p.lookUp(bounded, p.options.Probing.Peers); err == nil {
			known = peers
		} else if ctx.Err() == nil {
			p.options.Log.Warn("cannot list the other agents, so the last known are probed", "error", err)
		}
		return known
	}
}
