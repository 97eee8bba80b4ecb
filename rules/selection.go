package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// Selection narrows a result. Everything is still judged together, and the
// verdict is that of what is left. An empty list selects all.
type Selection struct {
	// Devices selects the findings that name one of these, at either end of a link.
	Devices []profiles.Pattern `json:"devices,omitempty"`
	Rules   []profiles.Pattern `json:"rules,omitempty"`
	Owners  []Owner            `json:"owners,omitempty"`
}

// Narrowing says how a result was narrowed.
type Narrowing struct {
	Selection
	// LeftOut counts the failures and the required unknowns that were not selected.
	LeftOut int `json:"left_out"`
}

func (s *Selection) hasDevice(name string) bool {
	return len(s.Devices) == 0 || name != "" && slices.ContainsFunc(s.Devices, func(p profiles.Pattern) bool { return p.MatchDevice(name) })
}

func (s *Selection) hasOwner(owner Owner) bool {
	return len(s.Owners) == 0 || slices.Contains(s.Owners, owner)
}

// has may be called on nil, which selects all.
func (s *Selection) has(rule string, owner Owner, device, peer string) bool {
	if s == nil {
		return true
	}
	if rule == "input/unread" { // its subject may be a file, which is likely named after its device
		peer = strings.TrimSuffix(path.Base(device), path.Ext(device))
	}
	return s.hasOwner(owner) && (s.hasDevice(device) || s.hasDevice(peer)) &&
		(len(s.Rules) == 0 || slices.ContainsFunc(s.Rules, func(p profiles.Pattern) bool { return p.Match(rule) }))
}

// hasWhole reports whether what is said of a device as a whole is selected, such as that it has nothing to judge.
func (s *Selection) hasWhole(d DeviceVerdict) bool {
	return s == nil || len(s.Rules) == 0 && s.hasDevice(d.Name) && s.hasOwner(ownerOf("", fabric.Kind(d.Kind)))
}

// narrowFindings drops the findings that are not selected.
func (a *audit) narrowFindings() {
	only, result := a.options.Only, &a.result
	if only == nil {
		return
	}
	result.Narrowed = &Narrowing{Selection: *only}
	result.Findings = slices.DeleteFunc(result.Findings, func(f Finding) bool {
		kept := only.has(f.Rule, f.Owner, f.Device, f.PeerDevice)
		if !kept && verdictOf(&f) != Ready {
			result.Narrowed.LeftOut++
		}
		return !kept
	})
	if result.Fit != nil && !slices.ContainsFunc(result.Findings, func(f Finding) bool { return slices.Contains(result.Fit.Rules, f.Rule) }) {
		result.Fit = nil
	}
}

// narrowDevices keeps the devices that are selected, and those that a selected finding holds up.
func (a *audit) narrowDevices() {
	only, result := a.options.Only, &a.result
	if only == nil {
		return
	}
	whole := map[string]bool{}
	result.Devices = slices.DeleteFunc(result.Devices, func(d DeviceVerdict) bool {
		whole[d.Name] = only.hasWhole(d)
		return !only.hasDevice(d.Name) && d.Verdict == Ready
	})
	result.GIDs = slices.DeleteFunc(result.GIDs, func(g GIDChoice) bool { return !only.has("roce/gid-index", OwnerHost, g.Device, "") })
	result.Coverage.OutOfScope = slices.DeleteFunc(result.Coverage.OutOfScope, func(p UnjudgedPort) bool { return !whole[p.Device] })
}
