package probe

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire/pathprobe"
	"github.com/rocevet/rocevet/profiles"
)

// PathOptions adjusts Paths. A zero field stands for its default.
type PathOptions struct {
	Node   string     // this host's name in the result; the default is the host name
	Source netip.Addr // the address to send from; the default is the route's
	Key    []byte     // the responders' shared key

	// SourcePorts are always used, and random ones are added up to Flows. The
	// default of Flows is 128 if there are no SourcePorts.
	SourcePorts []uint16
	Flows       int
	Count       int           // small probes on each flow; the default is 20
	Rate        int           // the most datagrams a second; the default is 4000
	Timeout     time.Duration // for each target; the default is 30 s

	// Verbs adds two RDMA transfers, of at most VerbsTimeout (10 s) each.
	Verbs        bool
	VerbsTimeout time.Duration

	// Progress, if set, is called before each target is probed.
	Progress func(target netip.AddrPort, done, total int)
}

// Paths probes each target, HOST or HOST:PORT, in turn, with the profile's
// markings. What it returns is for package rules to judge: a broken network is
// a result, not an error. If ctx ends, what was not measured is unknown.
// It runs only on Linux.
func Paths(ctx context.Context, targets []string, profile *profiles.Profile, options PathOptions) (*fabric.Fabric, error) {
	if len(targets) > pathprobe.MaxTargets {
		return nil, fmt.Errorf("there are %d targets, and the limit is %d", len(targets), pathprobe.MaxTargets)
	}
	source := options.Source.Unmap()
	var responders []netip.AddrPort
	for _, target := range targets {
		responder, err := pathprobe.Resolve(ctx, target, source)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(responders, responder) {
			responders = append(responders, responder)
		}
	}
	model := &fabric.Fabric{}
	for done, responder := range responders {
		if options.Progress != nil {
			options.Progress(responder, done, len(responders))
		}
		path, err := pathprobe.Probe(ctx, responder, profile, pathprobe.Options{
			Node: options.Node, Source: source, Key: options.Key, Ports: options.SourcePorts,
			Flows: options.Flows, Count: options.Count, Rate: options.Rate, Timeout: options.Timeout,
			Verbs: options.Verbs, VerbsTimeout: options.VerbsTimeout,
		})
		if err != nil {
			return nil, err
		}
		model.Paths = append(model.Paths, path)
	}
	return model, nil
}
