package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/cluster/gate/policy"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/rules"
)

// The reasons of the Node condition.
const (
	reasonPassed         = "Passed"
	reasonPassedHostOnly = "PassedHostOnly"
	reasonRuleFailed     = "RuleFailed"
	reasonDelayed        = "PromotionDelayed"
	reasonIncomplete     = "Incomplete"
	reasonNeverPassed    = "NeverPassed"
	reasonNoAgent        = "NoAgent"
	reasonAgentSilent    = "AgentSilent"
	reasonBadReport      = "BadReport"
)

const (
	// maxNamed is how many problems a condition spells out.
	maxNamed = 3
	maxCause = 400 // bytes in each
)

// SwitchJudge judges the switch side of a node's links, from one reading of
// the switch files. Judges are compared with ==, and equal ones answer alike.
type SwitchJudge interface {
	Judge(nodereport.Report) []nodereport.Problem
}

// assessment is the verdict on a node, with its cause in words.
type assessment struct {
	verdict       policy.Verdict
	reason, cause string
}

// basis is all that an assessment depends on.
type basis struct {
	reading  *reading
	liveness liveness
	switches SwitchJudge // nil with --host-only
}

func (g basis) assess(demoteOn []rules.Class) assessment {
	switch {
	case g.liveness == noLease:
		return assessment{policy.Silent, reasonNoAgent, "No agent has reported for this node."}
	case g.reading.fault != nil:
		return assessment{policy.Silent, reasonBadReport, "The agent's Lease cannot be used: " + plain(g.reading.fault.Error()) + "."}
	case g.liveness == silent:
		return assessment{policy.Silent, reasonAgentSilent, "The agent has stopped reporting."}
	case g.liveness == unconfirmed:
		return assessment{verdict: policy.Unconfirmed}
	}

	report := g.reading.report
	problems := report.Problems
	if report.Verdict != rules.Ready && len(problems) == 0 {
		problems = []nodereport.Problem{nodereport.Unknown("the agent says " + string(report.Verdict) + ", and names no rule")}
	}
	if g.switches != nil {
		problems = slices.Concat(problems, g.switches.Judge(report))
	}
	byVerdict := map[policy.Verdict][]nodereport.Problem{}
	for _, problem := range problems {
		verdict := weigh(problem, demoteOn)
		byVerdict[verdict] = append(byVerdict[verdict], problem)
	}
	switch {
	case byVerdict[policy.Fail] != nil:
		return assessment{policy.Fail, reasonRuleFailed, "Failed: " + name(byVerdict[policy.Fail])}
	case byVerdict[policy.Delay] != nil:
		return assessment{policy.Delay, reasonDelayed, "Failed, which delays a promotion and does not demote: " + name(byVerdict[policy.Delay])}
	case byVerdict[policy.Incomplete] != nil:
		return assessment{policy.Incomplete, reasonIncomplete, "Not known: " + name(byVerdict[policy.Incomplete])}
	case g.switches == nil:
		return assessment{policy.Pass, reasonPassedHostOnly, "The host passes."}
	}
	return assessment{policy.Pass, reasonPassed, "The host and its switch ports pass."}
}

// weigh says what one problem does to the label. A path has two ends and many
// hops, so its failure is never taken for this node's fault.
func weigh(problem nodereport.Problem, demoteOn []rules.Class) policy.Verdict {
	switch {
	case problem.Class == rules.ClassStorage:
		return policy.Pass
	case problem.Status != rules.Fail:
		return policy.Incomplete
	case slices.Contains(demoteOn, problem.Class) && !strings.HasPrefix(problem.Rule, "path/"):
		return policy.Fail
	}
	return policy.Delay
}

func name(problems []nodereport.Problem) string {
	var named []string
	for _, problem := range problems[:min(len(problems), maxNamed)] {
		named = append(named, plain(problem.String()))
	}
	if more := len(problems) - maxNamed; more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(named, "; ") + "."
}

// plain makes text from a Lease or an annotation short, and safe for kubectl to print.
func plain(text string) string {
	if len(text) > maxCause {
		text = strings.ToValidUTF8(text[:maxCause], "") + "..."
	}
	return quote.Terminal(text)
}
