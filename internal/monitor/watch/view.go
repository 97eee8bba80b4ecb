// Package watch shows an exporter's judgements to a person: the verdict, each
// port's rates, and the diagnosis.
package watch

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/monitor/exporter"
	"github.com/rocevet/rocevet/internal/render/quote"
	"github.com/rocevet/rocevet/reports"
	"github.com/rocevet/rocevet/rules"
)

// view is one judgement as lines of plain text.
type view struct {
	verdict   string
	table     []string
	diagnosis []string
	// causes changes when the diagnosis does, but not with its measured values.
	causes string
}

// newView shows a judgement, or the fault that left it without a result.
func newView(j *exporter.Judgement, fault error) view {
	if fault != nil {
		return view{verdict: "INCOMPLETE: " + quote.Terminal(fault.Error())}
	}
	v := view{table: table(j)}
	result := *j.Result
	result.Coverage.OutOfScope, result.Coverage.Notes, result.Findings = nil, nil, nil
	for _, f := range j.Result.Findings {
		if f.Status == rules.Fail || f.Status == rules.Warn || f.Required {
			result.Findings = append(result.Findings, f)
			v.causes += fmt.Sprintln(f.Rule, f.Status, f.Device, f.Port, f.Message)
		}
	}
	var text strings.Builder
	_ = reports.Report{Result: &result, Model: j.Model, Profile: j.Profile}.Write(&text, reports.Text) // a Builder takes any write
	// The report is its verdict, a line on its extent, and then paragraphs.
	v.verdict, _, _ = strings.Cut(text.String(), "\n")
	if _, paragraphs, found := strings.Cut(text.String(), "\n\n"); found {
		v.diagnosis = strings.Split(strings.TrimRight(paragraphs, "\n"), "\n")
	}
	return v
}

// Log writes judgements one after another, for a pipe or a file.
type Log struct {
	Out    io.Writer
	causes string
}

// Write writes a judgement. It repeats the diagnosis only when that has changed.
func (l *Log) Write(j *exporter.Judgement) error {
	v := newView(j, j.Err)
	lines := slices.Concat([]string{j.At.Format(time.RFC3339) + " " + v.verdict}, v.table)
	if v.causes != l.causes && len(v.diagnosis) > 0 {
		lines = slices.Concat(lines, []string{""}, v.diagnosis)
	}
	l.causes = v.causes
	_, err := io.WriteString(l.Out, strings.Join(lines, "\n")+"\n\n")
	return err
}
