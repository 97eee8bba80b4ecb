package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// conventions are the checks that depend on which convention a fabric follows.
var conventions = []check[port]{{"qos/dscp-map", roceMap}, {"pfc/priorities", pfcPriorities}}

// fittingProfiles leaves out those that would fit any fabric.
var fittingProfiles = []string{"lossless", "sonic", "ecn-only"}

// findFit recognises a fabric whose ports all follow one convention, which is
// not the profile's. That is one cause: most likely the wrong profile.
func (a *audit) findFit() *Fit {
	failing := map[string]int{}
	var found []string
	for i := range a.result.Findings {
		finding := &a.result.Findings[i]
		switch {
		case finding.Status != Fail:
		case finding.Rule == "fabric/pfc" || finding.Rule == "fabric/dscp":
			return nil
		case slices.ContainsFunc(conventions, func(c check[port]) bool { return c.rule == finding.Rule }):
			failing[finding.Rule]++
			if !slices.Contains(found, finding.Found) {
				found = append(found, finding.Found)
			}
		}
	}
	if len(a.model.Devices) < 2 || len(failing) == 0 || len(found) != len(failing) {
		return nil
	}
	fit := &Fit{}
	for _, c := range conventions {
		if count := failing[c.rule]; count == len(a.inScope) {
			fit.Rules = append(fit.Rules, c.rule)
		} else if count > 0 {
			return nil
		}
	}
	advice := "`rocevet profile infer` drafts a profile that fits"
	for _, name := range fittingProfiles {
		if other, err := profiles.Load(name); err == nil && a.fits(other) {
			fit.Profile, advice = name, "the profile "+name+" fits"
			break
		}
	}
	fit.Message = fmt.Sprintf("all devices agree with each other (%s), and not with the profile %s; %s", strings.Join(found, "; "),
		a.profile.Name, advice)
	return fit
}

func (a *audit) fits(other *profiles.Profile) bool {
	under := *a.view
	under.profile = other
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			for _, c := range conventions {
				if a.inScope[p] && c.judge(port{fabric.Endpoint{Device: d, Port: p}, &under}).status != Pass {
					return false
				}
			}
		}
	}
	return true
}
