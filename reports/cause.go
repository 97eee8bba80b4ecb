package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/rules"
)

// cause is one mistake, with every subject that has it.
type cause struct {
	rule     string
	status   rules.Status
	required bool
	message  string
	findings []*rules.Finding // never empty
	// echoes are the failures of links that these findings explain.
	echoes []*rules.Finding
}

// explainedBy lists, for a rule about links, the rules about one end that give it the same cause.
var explainedBy = map[string][]string{"fabric/mtu": {"net/mtu"}, "fabric/pfc": {"pfc/priorities"}, "fabric/dscp": {"qos/trust", "qos/dscp-map"}}

// portFault is a rule's failure on a port.
type portFault struct {
	rule string
	portName
}

// explanation returns the cause, among those of ports, that explains a link's failure.
func explanation(link *rules.Finding, causeOf map[portFault]int) (int, bool) {
	for _, rule := range explainedBy[link.Rule] {
		for _, end := range []portName{{link.Device, link.Port}, {link.PeerDevice, link.PeerPort}} {
			if at, ok := causeOf[portFault{rule, end}]; ok && link.Status == rules.Fail {
				return at, true
			}
		}
	}
	return 0, false
}

// echo describes the first of the echoes, or is empty.
func (c cause) echo() string {
	if len(c.echoes) == 0 {
		return ""
	}
	first := c.echoes[0]
	text := fmt.Sprintf("%s fails on %s (%s)", first.Rule, subjectName(first), first.Found)
	if more := len(c.echoes) - 1; more > 0 {
		text += ", and on " + prose.Count(more, "more link")
	}
	return text
}

// groupCauses keeps the order of the findings, in which ports come before
// links. The failures that a misfitting profile explains become one cause.
func groupCauses(result *rules.Result) []cause {
	type key struct {
		rule, message string
		status        rules.Status
		required      bool
	}
	var causes []cause
	index, causeOf := map[key]int{}, map[portFault]int{}
	for i := range result.Findings {
		finding := &result.Findings[i]
		if at, ok := explanation(finding, causeOf); ok {
			causes[at].echoes = append(causes[at].echoes, finding)
			continue
		}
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
		if finding.Status == rules.Fail {
			causeOf[portFault{finding.Rule, portName{finding.Device, finding.Port}}] = at
		}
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
		list += fmt.Sprintf(" and %d more, on %s", more, prose.Count(len(devices), "device"))
	}
	return list
}
