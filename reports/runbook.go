package reports

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/hostrange"
	"github.com/rocevet/rocevet/internal/judge/cause"
	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/internal/render/runbook"
	"github.com/rocevet/rocevet/rules"
)

// How much of a long list a runbook shows. Its table of findings has all of them.
const (
	shownSteps = 6
	shownCards = 200
)

var toneOf = map[rules.Status]runbook.Tone{
	rules.Fail: runbook.Bad, rules.Warn: runbook.Caution, rules.Unknown: runbook.Unsure, rules.Pass: runbook.Good,
}

var statusOfVerdict = map[rules.Verdict]rules.Status{rules.Ready: rules.Pass, rules.NotReady: rules.Fail, rules.Incomplete: rules.Unknown}

func badgeOf(status rules.Status) runbook.Badge {
	return runbook.Badge{Text: strings.ToUpper(string(status)), Tone: toneOf[status]}
}

func (r Report) runbook() *runbook.Document {
	causes := cause.Group(r.Result)
	scope := r.scopeView(causes)
	summary, _, _ := strings.Cut(headline(r.Result, causes), " Not seen:")
	d := &runbook.Document{
		Title: "RoCEv2 " + r.subject(), Headline: capitalised(summary), Notice: r.Notice,
		Extent:  strings.TrimSpace(extent(r.Result) + " " + gidLine(r.Result)),
		Verdict: runbook.Badge{Text: verdictLabel(r.Result.Verdict), Tone: toneOf[statusOfVerdict[r.Result.Verdict]]},
		Steps:   stepsOf(causes, scope.names), Unseen: unseenLines(r.Result, causes),
	}
	commands := r.commandsFor(causes, &d.Index)
	d.Index.Devices = hostrange.Ranges(convert(r.Model.Devices, func(d *fabric.Device) string { return quote.Terminal(d.Name) }))
	// These only read, so they are made while the causes fill the index.
	var views []runbook.Section
	var making sync.WaitGroup
	making.Go(func() {
		views = []runbook.Section{
			r.routeSection(), r.meshSection(), r.topologySection(scope), r.markingSection(scope), r.bufferSection(scope),
			r.trafficSection(), r.measuredSection(), coverageSection(r.Result.Coverage),
		}
	})
	d.Sections = []runbook.Section{causeSection(causes, commands, &d.Index), commands.changes.Section, commands.settings.Section}
	making.Wait()
	d.Sections = slices.DeleteFunc(append(d.Sections, views...), func(s runbook.Section) bool { return len(s.Blocks)+len(s.Cards) == 0 })
	return d
}

func stepsOf(causes []cause.Cause, names shortNames) (steps []runbook.Step) {
	for i, c := range causes {
		if c.NeedsAction() {
			where := names.abridge(convert(c.Findings, func(f *rules.Finding) string { return f.Device }))
			if len(c.Findings) == 1 {
				where += withArrows(strings.TrimPrefix(cause.Subject(c.Findings[0]), c.Findings[0].Device))
			}
			detail := fmt.Sprintf("%s · %s team · %s", c.Rule, c.Findings[0].Owner, where)
			steps = append(steps, runbook.Step{Badge: badgeOf(c.Status), Summary: c.Message, Detail: detail, Card: causeAnchor(i)})
		}
	}
	if more := len(steps) - shownSteps; more > 1 {
		return append(steps[:shownSteps], runbook.Step{
			Summary: fmt.Sprintf("%d more causes", more), Detail: "listed below", Card: steps[shownSteps].Card,
		})
	}
	return steps
}

func (r Report) subject() string {
	switch {
	case r.Model.Mesh != nil && len(r.Model.Devices) == 0:
		return "mesh test"
	case len(r.Result.Devices) == 1:
		return "audit of " + r.Result.Devices[0].Name
	case len(r.Result.Devices) == 0 && len(r.Model.Captures) > 0:
		return "capture analysis of " + r.Model.Captures[0].Name()
	case len(r.Result.Devices) == 0 && len(r.Model.Paths) > 0:
		return "path probe"
	}
	return "fabric audit"
}

// capitalised is only for the page's own words. A finding's text may start with a command or a name, which must keep its case.
func capitalised(text string) string {
	return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
}

func withArrows(subjects string) string { return strings.ReplaceAll(subjects, " <-> ", " ↔ ") }

func unseenLines(result *rules.Result, causes []cause.Cause) []string {
	var unknownRules []string
	lines := slices.Clone(result.Coverage.NotSeen)
	for _, c := range causes {
		if c.Status == rules.Unknown && !c.Required && !slices.Contains(unknownRules, c.Rule) {
			unknownRules = append(unknownRules, c.Rule)
		}
	}
	if len(unknownRules) > 0 {
		lines = append(lines, "Unknown, and not required: "+prose.Abridge(unknownRules, 3))
	}
	if line := notCheckedLine(result); line != "" {
		lines = append(lines, line)
	}
	if count := len(result.Coverage.OutOfScope); count > 0 {
		lines = append(lines, prose.Count(count, "port")+" out of scope")
	}
	if count := len(result.Coverage.Notes); count > 0 {
		lines = append(lines, prose.Plural(count, "file or line", "files or lines")+" not used")
	}
	return lines
}

func (r Report) routeSection() runbook.Section {
	section := runbook.Section{Title: "Between the two hosts"}
	table := &runbook.Table{Headings: []string{"From", "To", "Hop", "Status", "Cause"}}
	for _, hop := range r.Result.Route {
		row := runbook.Row(hop.From, hop.To, fmt.Sprint(hop.Number), "", hop.Message)
		row[3] = runbook.Cell{Text: badgeOf(hop.Status).Text, Tone: toneOf[hop.Status]}
		table.Rows = append(table.Rows, row)
	}
	if len(table.Rows) > 0 {
		section.Blocks = []runbook.Block{{Table: table}}
	}
	return section
}

// measuredSection holds what captures and probes measured, as text shows it.
func (r Report) measuredSection() runbook.Section {
	return textSection("Measurements", func(p page) {
		r.measurements(p)
		p.captures(r.Model.Captures, r.Result)
	})
}

func coverageSection(coverage rules.Coverage) runbook.Section {
	return textSection("Left out", func(p page) {
		p.outOfScope(coverage.OutOfScope)
		p.notes(coverage.Notes)
	})
}

// textSection shows what write writes as code, and its tables as tables, whose columns stay apart at any width.
func textSection(title string, write func(page)) runbook.Section {
	section := runbook.Section{Title: title}
	var text strings.Builder
	p := newPage(&text, false)
	endCode := func() {
		_ = p.out.Flush() // it is in memory
		if code := strings.TrimSpace(text.String()); code != "" {
			section.Blocks = append(section.Blocks, runbook.Block{Code: code})
		}
		text.Reset()
	}
	p.takeTable = func(headings []string, rows [][]string) {
		endCode()
		table := &runbook.Table{Headings: headings, Rows: convert(rows, func(row []string) []runbook.Cell { return runbook.Row(row...) })}
		section.Blocks = append(section.Blocks, runbook.Block{Table: table})
	}
	write(p)
	endCode()
	return section
}
