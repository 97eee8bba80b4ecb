package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/rules"
)

// cause is one mistake, with every subject that has it.
type cause struct {
	rule     string
	status   rules.Status
	required bool
	message  string
	findings []*rules.Finding // never empty
}

// groupCauses keeps the order of the findings. The failures that a misfitting
// profile explains become one cause.
func groupCauses(result *rules.Result) []cause {
	type key struct {
		rule, message string
		status        rules.Status
		required      bool
	}
	var causes []cause
	index := map[key]int{}
	for i := range result.Findings {
		finding := &result.Findings[i]
		k := key{finding.Rule, finding.Message, finding.Status, finding.Required}
		if fit := result.Fit; fit != nil && slices.Contains(fit.Rules, finding.Rule) && finding.Status == rules.Fail {
			k.rule, k.message = strings.Join(fit.Rules, ", "), fit.Message
		}
		at, seen := index[k]
		if !seen {
			at, index[k] = len(causes), len(causes)
			causes = append(causes, cause{rule: k.rule, status: k.status, required: k.required, message: k.message})
		}
		causes[at].findings = append(causes[at].findings, finding)
	}
	return causes
}

// subjectName gives "node1 eth0", or "node1 eth0 <-> leaf1 Ethernet0".
func subjectName(finding *rules.Finding) string {
	name := strings.TrimSpace(finding.Device + " " + finding.Port)
	if finding.PeerDevice != "" {
		name += " <-> " + strings.TrimSpace(finding.PeerDevice+" "+finding.PeerPort)
	}
	return name
}

// where names the first few subjects, and counts the rest.
func (c cause) where(most int) string {
	var names []string
	subjects, devices := map[string]bool{}, map[string]bool{}
	for _, finding := range c.findings {
		name := subjectName(finding)
		if !subjects[name] && len(names) < most {
			names = append(names, name)
		}
		subjects[name], devices[finding.Device] = true, true
	}
	list := strings.Join(names, ", ")
	if more := len(subjects) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more, on %s", more, plural(len(devices), "device", "devices"))
	}
	return list
}
