// Package cliconfig holds what the readers of command-line switch configurations
// share: telling the system from the content, a parser for indented sections
// that is driven by a grammar, classification policies, and building ports.
package cliconfig

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// System is one switch OS.
type System struct {
	OS        fabric.OS
	Recognise func(input.Block) Sighting
	// Build reads a configuration, and then the changes to it, into ports.
	Build func(*Builder, []input.Block)
	// Show reads the output of a `show` command, or returns nil. It may be nil itself.
	Show func(input.Block) *switches.Report
}

// Sighting is what a glance at a block shows of one system.
type Sighting struct {
	Evidence int // zero if the block is not this system's configuration
	Hostname string
	HasPorts bool
}

// NewReader returns a reader that gives each switch to the system with the most evidence.
func NewReader(systems ...System) input.Reader { return &reader{systems: systems} }

type reader struct {
	systems []System
	parts   []*part
}

// part is one input about a switch: a configuration, a piece of one, or a report.
type part struct {
	Sighting       // of the likeliest system
	evidence []int // for each system
	block    input.Block
	report   *switches.Report
}

// printing are the commands after which a transcript may hold what we read.
var printing = strings.Fields(`sh sho show do run cat more less type ssh enable configure conf exit end set delete deactivate activate edit top up`)

func (r *reader) Read(block input.Block) (bool, error) {
	if len(block.Args) > 0 && !slices.Contains(printing, block.Args[0]) {
		return false, nil
	}
	before := len(r.parts)
	for piece := range splitSwitches(block) {
		config := &part{block: piece, evidence: make([]int, len(r.systems))}
		var reports []*part
		for i, system := range r.systems {
			sighting := system.Recognise(piece)
			if config.evidence[i] = sighting.Evidence; sighting.Evidence > config.Evidence {
				config.Sighting = sighting
			}
			if system.Show == nil {
				continue
			}
			if report := system.Show(piece); report != nil {
				shown := &part{block: piece, report: report, evidence: make([]int, len(r.systems))}
				shown.evidence[i], shown.Evidence, shown.block.Text = MarkerEvidence, MarkerEvidence, ""
				reports = append(reports, shown)
			}
		}
		if config.Evidence > 0 {
			r.parts = append(r.parts, config)
		}
		for _, shown := range reports {
			shown.Hostname = config.Hostname
		}
		r.parts = append(r.parts, reports...)
	}
	return len(r.parts) > before, nil
}

// changeFile matches the name of a file that holds changes to a configuration.
var changeFile = regexp.MustCompile(`(?i)(?:^|[-_. ])(?:plan|patch|changes?|fix|rollback|undo)\d*(?:[-_. ]|$)`)

func (p *part) claim() switches.Claim {
	whole := p.report == nil && (p.Hostname != "" || (p.HasPorts && !changeFile.MatchString(input.Stem(p.block.File))))
	return switches.Claim{File: p.block.File, Name: cmp.Or(p.Hostname, p.block.Device), Whole: whole}
}

// isExcerpt reports whether the command asked for only a part of the configuration.
func (p *part) isExcerpt() bool {
	args := p.block.Args
	return p.block.Filtered || (len(args) > 2 && Abbreviates(args[0], "show") && args[2] != "all" && args[2] != "sanitized") ||
		(len(args) == 2 && args[0] == "show" && (args[1] == "class-of-service" || args[1] == "interfaces"))
}

func (r *reader) Finish(model *fabric.Fabric) {
	claims := make([]switches.Claim, len(r.parts))
	for i, p := range r.parts {
		claims[i] = p.claim()
	}
	var names []string
	owned := map[string][]*part{}
	for i, name := range switches.Owners(claims) {
		if owned[name] == nil {
			names = append(names, name)
		}
		owned[name] = append(owned[name], r.parts[i])
	}
	r.parts = nil
	described := descriptions{}
	first := len(model.Devices)
	for _, name := range names {
		r.addSwitch(model, name, owned[name], described)
		delete(owned, name)
	}
	described.resolve(model.Devices[first:])
}

// systemOf lets configurations outweigh reports, and a named one outweigh all else.
func (r *reader) systemOf(parts []*part) int {
	totals := make([]int, len(r.systems))
	for _, p := range parts {
		weight := 1
		if p.report == nil && p.Hostname != "" && p.Evidence >= MarkerEvidence {
			weight = 100
		}
		for i, evidence := range p.evidence {
			totals[i] += weight * evidence
		}
	}
	return slices.Index(totals, slices.Max(totals))
}

// addSwitch adds one Device for each configuration that names itself, so that
// two which claim one name are compared when the model's devices are merged.
// Those without a name are applied on top.
func (r *reader) addSwitch(model *fabric.Fabric, name string, parts []*part, described descriptions) {
	system := r.systemOf(parts)
	var bases, changes []*part
	var reports []*switches.Report
	for _, p := range parts {
		switch {
		case p.Evidence >= MarkerEvidence && p.evidence[system] < MarkerEvidence:
			text := "is for another system than the rest of " + name + ", and was left out"
			model.Notes = append(model.Notes, fabric.Note{Kind: fabric.NoteConflict, File: p.block.File, Line: p.block.Line, Text: text})
		case p.report != nil:
			reports = append(reports, p.report)
		case p.Hostname != "" && !p.isExcerpt():
			bases = append(bases, p)
		default:
			changes = append(changes, p)
		}
	}
	slices.SortStableFunc(changes, func(a, b *part) int { return rank(a) - rank(b) })
	var devices []*fabric.Device
	for i := range max(1, len(bases)) {
		b := newBuilder(name, r.systems[system].OS, slices.Concat(bases[i:min(i+1, len(bases))], changes))
		if len(b.blocks) > 0 {
			r.systems[system].Build(b, b.blocks)
		}
		b.Device.Defects = switches.SortedDefects(b.defects)
		devices, model.Notes = append(devices, b.Device), append(model.Notes, b.notes...)
		described.add(name, b.Descriptions)
	}
	model.Devices, model.Notes = append(model.Devices, devices...), append(model.Notes, switches.Apply(devices, reports)...)
}

// rank puts a file of changes after the configuration that it changes.
func rank(p *part) int {
	if changeFile.MatchString(input.Stem(p.block.File)) {
		return 1
	}
	return 0
}
