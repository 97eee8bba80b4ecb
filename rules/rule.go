// Package rules judges a fabric against a profile. Rules are pure functions of
// the two, so the audit, the exporter and the gate cannot disagree.
package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/profiles"
)

// Class says what kind of evidence a rule judges.
type Class string

// The classes of rule.
const (
	ClassConfig  Class = "config"
	ClassLink    Class = "link"
	ClassTraffic Class = "traffic"
	ClassStorage Class = "storage"
)

// Rule is the one declaration that the command line, the manual, the runbook
// and the alerts take their text from.
type Rule struct {
	ID         string `json:"id"`
	Class      Class  `json:"class"`
	Summary    string `json:"summary"`     // when it fires
	Needs      string `json:"needs"`       // the inputs that it reads
	Why        string `json:"why"`         // the effect of the fault
	FirstCheck string `json:"first_check"` // what to look at first
	Fix        string `json:"fix"`         // in general; a finding has the command
	// Since is the profile revision that added the rule; zero stands for 1.
	Since int `json:"since,omitempty"`
}

// fixOrder lists the prefixes of rule IDs in the order in which faults are
// best fixed: each can cause symptoms in those after it.
var fixOrder = []string{
	"input", "cluster", "device", "host", "pcie", "gpu", "link", "net", "roce", "bond", "qos", "pfc", "ecn", "buffer", "fabric", "path", "traffic",
}

var catalogue = sync.OnceValue(func() []Rule {
	var all []Rule
	for _, t := range topics {
		all = append(all, t.rules...)
	}
	rank := func(r Rule) int {
		prefix, _, _ := strings.Cut(r.ID, "/")
		if at := slices.Index(fixOrder, prefix); at >= 0 {
			return at
		}
		return len(fixOrder)
	}
	slices.SortStableFunc(all, func(a, b Rule) int { return rank(a) - rank(b) })
	return all
})

// position gives each rule's index in the catalogue.
var position = sync.OnceValue(func() map[string]int {
	index := map[string]int{}
	for i, rule := range catalogue() {
		index[rule.ID] = i
	}
	return index
})

// Catalogue returns every rule, in the order in which faults are best fixed.
func Catalogue() []Rule { return slices.Clone(catalogue()) }

// Lookup returns the rule with that ID.
func Lookup(id string) (Rule, bool) {
	at, ok := position()[id]
	if !ok {
		return Rule{}, false
	}
	return catalogue()[at], true
}

// CheckProfile fails, with file and line, if the profile names a rule that
// does not exist.
func CheckProfile(profile *profiles.Profile) error {
	ids := make([]string, len(catalogue()))
	for i, rule := range catalogue() {
		ids[i] = rule.ID
	}
	return profile.CheckRuleIDs(ids)
}
