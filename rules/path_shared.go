package rules

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// maxSharedCauses bounds the causes named for one rule.
const maxSharedCauses = 8

type pathVerdict struct {
	*fabric.Path
	status Status
}

func (v pathVerdict) ends() [2]netip.Addr { return [2]netip.Addr{v.Source, v.Target.Addr()} }

// pathSuspect is a host or a router, with the failing paths that point at it.
type pathSuspect struct {
	address netip.Addr
	host    string // empty for a router
	// lastGood counts the traces in which a router is the last good hop.
	lastGood int
	paths    []*fabric.Path
}

// reportSharedCauses names the fewest suspects that explain a rule's failures,
// taking the one that explains most first.
func (a *audit) reportSharedCauses(rule string, symptoms []fabric.Symptom, verdicts []pathVerdict) {
	failing := slices.DeleteFunc(slices.Clone(verdicts), func(v pathVerdict) bool { return v.status != Fail })
	if len(failing) < 2 {
		return
	}
	names := hostNames(verdicts)
	suspects := slices.Concat(suspectRouters(failing, symptoms), suspectHosts(verdicts, names, len(failing)))
	explained := map[*fabric.Path]bool{}
	for range min(len(suspects), maxSharedCauses) {
		for _, s := range suspects {
			s.paths = slices.DeleteFunc(s.paths, func(p *fabric.Path) bool { return explained[p] })
		}
		best := slices.MaxFunc(suspects, func(x, y *pathSuspect) int {
			return cmp.Or(len(x.paths)-len(y.paths), x.lastGood-y.lastGood, y.address.Compare(x.address))
		})
		if len(best.paths) < 2 {
			return
		}
		for _, path := range best.paths {
			explained[path] = true
		}
		a.report("path/shared-cause", subject{device: cmp.Or(best.host, best.address.String())}, best.outcome(rule, len(failing), names))
	}
}

func (s *pathSuspect) outcome(rule string, failing int, names map[netip.Addr]string) outcome {
	count := fmt.Sprintf("%d of %d failing paths", len(s.paths), failing)
	if s.host != "" {
		return warn("the failures of "+rule+" share a host").ownedBy(OwnerHost).
			got("%s begin or end at %s (%s), and none of its paths passes", count, s.host, s.address)
	}
	o := warn("the failures of "+rule+" share a hop").got("%s go wrong next to %s", count, s.address)
	for _, end := range (pathVerdict{Path: s.paths[0]}).ends() {
		if !slices.ContainsFunc(s.paths, func(p *fabric.Path) bool { return p.Source != end && p.Target.Addr() != end }) {
			return o.got("%s, and all of them begin or end at %s", o.found, names[end])
		}
	}
	return o
}

func hostNames(verdicts []pathVerdict) map[netip.Addr]string {
	names := map[netip.Addr]string{}
	for _, v := range verdicts {
		names[v.Target.Addr()] = cmp.Or(v.Peer, names[v.Target.Addr()], v.PeerName())
	}
	for _, v := range verdicts {
		names[v.Source] = v.Node
	}
	return names
}

func suspectRouters(failing []pathVerdict, symptoms []fabric.Symptom) []*pathSuspect {
	routers := map[netip.Addr]*pathSuspect{}
	blame := func(hop *fabric.Hop, path *fabric.Path, lastGood int) {
		if hop == nil || !hop.Address.IsValid() {
			return
		}
		s := cmp.Or(routers[hop.Address], &pathSuspect{address: hop.Address})
		if len(s.paths) == 0 || s.paths[len(s.paths)-1] != path {
			s.paths = append(s.paths, path)
		}
		s.lastGood += lastGood
		routers[hop.Address] = s
	}
	for _, v := range failing {
		for _, trace := range slices.Concat(v.Forward.Traces, v.Reverse.Traces) {
			if !slices.Contains(symptoms, trace.Symptom) {
				continue
			}
			// An inexact trace's last good hop may be far from the fault.
			if trace.Hindrance == "" {
				blame(trace.LastGood, v.Path, 1)
				blame(trace.FirstBad, v.Path, 0)
			}
			for i := range trace.Shared {
				blame(&trace.Shared[i], v.Path, 1)
			}
		}
	}
	return slices.Collect(maps.Values(routers))
}

// suspectHosts returns the hosts that fail with several partners and pass with
// none. A fault of the whole fabric does that to every host, so some partner
// must work elsewhere, unless the host is in every failure.
func suspectHosts(verdicts []pathVerdict, names map[netip.Addr]string, failing int) []*pathSuspect {
	works := map[netip.Addr]bool{}
	failures := map[netip.Addr][]*fabric.Path{}
	for _, v := range verdicts {
		for _, end := range v.ends() {
			works[end] = works[end] || v.status == Pass
			// A peer that runs no responder says nothing against the host that probed it.
			if v.status == Fail && end.IsValid() && (!v.PortClosed || end != v.Source) {
				failures[end] = append(failures[end], v.Path)
			}
		}
	}
	var suspects []*pathSuspect
	for host, paths := range failures {
		partners, partnerWorks := map[netip.Addr]bool{}, false
		for _, path := range paths {
			for _, end := range (pathVerdict{Path: path}).ends() {
				if end != host {
					partners[end], partnerWorks = true, partnerWorks || works[end]
				}
			}
		}
		if !works[host] && len(partners) > 1 && (partnerWorks || len(paths) == failing) {
			suspects = append(suspects, &pathSuspect{address: host, host: names[host], paths: paths})
		}
	}
	return suspects
}
