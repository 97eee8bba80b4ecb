package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/internal/render/runbook"
)

// Runbook lays the plan out for HTML and Markdown.
func (p Plan) Runbook() *runbook.Document {
	const shownSteps, shownDevices, unfolded = 6, 200, 4
	d := &runbook.Document{
		Title: "RoCEv2 tuning plan", Verdict: runbook.Badge{Text: "NOTHING TO CHANGE", Tone: runbook.Good}, Headline: p.Summary(),
		Extent: fmt.Sprintf("Curves are chosen for 2 to %d flows. What they will do is a prediction of the fluid model. Nothing has been changed.", p.Flows),
	}
	section := runbook.Section{Title: "Devices"}
	devices := slices.DeleteFunc(slices.Clone(p.Devices), func(d DevicePlan) bool { return len(d.Changes)+len(d.Remarks)+len(d.Classes) == 0 })
	for i, device := range devices[:min(len(devices), shownDevices)] {
		card := device.Card(fmt.Sprint("device-", i+1), p.WhatIf != "")
		card.Folded = i >= unfolded
		section.Cards = append(section.Cards, card)
		if len(device.Changes) > 0 && len(d.Steps) < shownSteps {
			var settings []string
			for _, c := range device.Changes {
				settings = append(settings, string(c.Setting))
			}
			slices.Sort(settings)
			d.Steps = append(d.Steps, runbook.Step{
				Badge: card.Badge, Summary: device.Name, Detail: strings.Join(slices.Compact(settings), ", "), Card: card.ID,
			})
		}
		for _, r := range device.Remarks {
			if r.Kind == NotKnown && len(d.Unseen) < shownSteps && !slices.Contains(d.Unseen, r.Text) {
				d.Unseen = append(d.Unseen, r.Text)
			}
		}
	}
	if more := len(devices) - shownDevices; more > 0 {
		section.Blocks = []runbook.Block{{Text: fmt.Sprintf("%d more devices are not shown. `--device` chooses some, and `--dir` saves the commands of all.", more)}}
	}
	if len(devices) > 0 {
		d.Sections = []runbook.Section{section}
	}
	switch {
	case len(p.Devices) == 0:
		d.Verdict = runbook.Badge{Text: "NOTHING TO TUNE", Tone: runbook.Unsure}
	case !p.Fits():
		d.Verdict = runbook.Badge{Text: "NOTHING FITS", Tone: runbook.Bad}
	case slices.ContainsFunc(p.Devices, func(d DevicePlan) bool { return len(d.Changes) > 0 }):
		d.Verdict = runbook.Badge{Text: "CHANGES PLANNED", Tone: runbook.Caution}
	}
	if p.WhatIf != "" {
		d.Notice = "What if " + p.WhatIf + ": this is not today's fabric, so there are no commands."
	}
	return d
}

// Card describes one device's changes, thresholds and commands.
func (d DevicePlan) Card(id string, whatIf bool) runbook.Card {
	card := runbook.Card{ID: id, Title: fmt.Sprintf("%s (%s)", d.Name, cmp.Or(string(d.OS), string(d.Kind)))}
	if len(d.Changes) > 0 {
		card.Badge = runbook.Badge{Text: prose.Count(len(d.Changes), "change"), Tone: runbook.Caution}
		table := &runbook.Table{Headings: []string{"Ports", "Setting", "Before", "After", "Why"}}
		for _, c := range d.Changes {
			table.Rows = append(table.Rows,
				runbook.Row(listPorts(c.Ports), strings.TrimSpace(string(c.Setting)+" "+c.Of), c.Before, c.After+c.mark(whatIf), c.Why))
		}
		card.Blocks = append(card.Blocks, runbook.Block{Table: table})
	}
	for _, c := range d.Classes {
		draw := func(when string, t Thresholds) {
			caption := listPorts(c.Ports) + when
			if t.Outlook.Loop != "" {
				caption += "; predicted: " + t.Outlook.String()
			}
			buffer := runbook.Buffer{Kmin: t.Kmin, Kmax: t.Kmax, PauseAt: t.PauseAt, Headroom: t.Headroom, Need: c.HeadroomNeed}
			card.Blocks = append(card.Blocks, runbook.Block{Figure: buffer.Figure(caption, runbook.Badge{})})
		}
		if c.Before == c.After {
			draw(", kept", c.After)
		} else {
			draw(", before", c.Before)
			draw(", after", c.After)
		}
	}
	for _, r := range d.Remarks {
		text := r.Text
		if len(r.Ports) > 0 {
			text = listPorts(r.Ports) + ": " + text
		}
		card.Blocks = append(card.Blocks, runbook.Block{Label: remarkHeadings[r.Kind], Text: text})
	}
	for _, file := range d.Files {
		card.Blocks = append(card.Blocks, runbook.Block{Label: fileHeadings[file.Role], Text: file.Use, Code: file.Text})
	}
	return card
}
