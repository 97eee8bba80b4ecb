package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// convention is a check that depends on which convention a fabric follows.
type convention struct {
	check[port]
	// sameUnder reports whether two profiles ask the same of it. Nil stands for never.
	sameUnder func(a, b *profiles.Profile) bool
}

var conventions = []convention{
	{check[port]{"qos/trust", trustMode}, func(a, b *profiles.Profile) bool { return a.Trust == b.Trust }},
	{check[port]{"qos/dscp-map", roceMap}, nil},
	{check[port]{"pfc/priorities", pfcPriorities}, nil},
	{check[port]{"pfc/global-pause", globalPause}, func(a, b *profiles.Profile) bool { return a.Pause() == b.Pause() }},
}

// fittingProfiles leaves out those that would fit any fabric.
var fittingProfiles = []string{"lossless", "sonic", "ecn-only", "pcp", "global-pause"}

// builtinProfiles loads them once, since an exporter judges again and again.
var builtinProfiles = sync.OnceValue(func() map[string]*profiles.Profile {
	loaded := map[string]*profiles.Profile{}
	for _, name := range fittingProfiles {
		loaded[name], _ = profiles.Load(name) // a test loads each built-in profile
	}
	return loaded
})

// departure is how the ports that fail one rule depart from the profile.
type departure struct {
	first *Finding
	ports int
	alike bool
}

func (d *departure) add(finding *Finding) {
	if d.ports++; d.first == nil {
		d.first, d.alike = finding, true
	}
	// What pfc/global-pause finds holds the time paused, which differs from port to port.
	d.alike = d.alike && finding.Message == d.first.Message && (finding.Found == d.first.Found || finding.Rule == "pfc/global-pause")
}

// findFit recognises ports that all follow one convention, which is not the
// profile's. That is one cause: most likely the wrong profile.
func (a *audit) findFit() *Fit {
	departures, marks := map[string]*departure{}, true
	for _, c := range conventions {
		departures[c.rule] = &departure{}
	}
	for i := range a.result.Findings {
		switch finding := &a.result.Findings[i]; {
		case finding.Status != Fail:
		case finding.Rule == "fabric/pfc" || finding.Rule == "fabric/dscp":
			return nil
		case finding.Rule == "ecn/enabled":
			marks = false
		case departures[finding.Rule] != nil:
			departures[finding.Rule].add(finding)
		}
	}
	var shared []*Finding
	for _, c := range conventions {
		if d := departures[c.rule]; d.alike && d.ports == len(a.inScope) {
			shared = append(shared, d.first)
		} else if d.ports > 0 && c.sameUnder == nil {
			return nil
		}
	}
	if len(shared) == 0 {
		return nil
	}
	var best *Fit // the one that explains the most
	for _, name := range fittingProfiles {
		other := builtinProfiles()[name]
		explained := slices.DeleteFunc(slices.Clone(shared), func(f *Finding) bool { return a.asksTheSame(other, f.Rule) })
		if len(explained) > 0 && (best == nil || len(explained) > len(best.Rules)) && (marks || name != "ecn-only") && a.fits(other) {
			best = a.describeFit(name, explained)
		}
	}
	if best != nil {
		if len(a.model.Devices) == 1 {
			best.Rules = best.Rules[:1] // each fault keeps its own block, with its fix
		}
		return best
	}
	// Only a marking or a priority can be a convention of a site's own.
	shared = slices.DeleteFunc(shared, func(f *Finding) bool { return f.Rule == "qos/trust" || f.Rule == "pfc/global-pause" })
	if len(a.model.Devices) < 2 || len(shared) == 0 {
		return nil
	}
	return a.describeFit("", shared)
}

func (a *audit) describeFit(profile string, shared []*Finding) *Fit {
	fit := &Fit{Profile: profile}
	var found, faults []string
	for _, finding := range shared {
		setting := finding.Found
		if finding.Rule == "pfc/global-pause" {
			setting = finding.Message
		}
		fit.Rules, found, faults = append(fit.Rules, finding.Rule), append(found, setting), append(faults, finding.Message)
	}
	advice := "the profile " + profile + " fits"
	if profile == "" {
		advice = "`rocevet profile infer` drafts a profile that fits"
	}
	fit.Message = fmt.Sprintf("all devices agree with each other (%s), and not with the profile %s; %s", strings.Join(found, "; "),
		a.profile.Name, advice)
	if len(a.model.Devices) == 1 { // one device may as well have lost its settings
		fit.Message = fmt.Sprintf("%s; if that is intended, %s", strings.Join(faults, ", and "), advice)
	}
	return fit
}

// fits reports whether every port is known to follow another profile, in all that it asks differently.
func (a *audit) fits(other *profiles.Profile) bool {
	under := *a.view
	under.profile = other
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			for _, c := range conventions {
				if !a.inScope[p] || a.asksTheSame(other, c.rule) {
					continue
				}
				if status := c.judge(port{fabric.Endpoint{Device: d, Port: p}, &under}).status; status != Pass && status != Skip {
					return false
				}
			}
		}
	}
	return true
}

func (a *audit) asksTheSame(other *profiles.Profile, rule string) bool {
	return slices.ContainsFunc(conventions, func(c convention) bool {
		return c.rule == rule && c.sameUnder != nil && c.sameUnder(a.profile, other)
	})
}
