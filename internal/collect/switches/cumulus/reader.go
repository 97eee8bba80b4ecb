// Package cumulus reads NVIDIA Cumulus Linux: NVUE's configuration as YAML or
// as `nv set` commands, and the output of `nv show`.
package cumulus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns a reader of Cumulus Linux's files.
func NewReader() input.Reader { return &reader{} }

type reader struct {
	parts []*part
}

// part is what one file says about one switch.
type part struct {
	file, prompt   string
	script         script
	listings       []*listing
	version, model fabric.Fact[string]
}

func (r *reader) Read(block input.Block) (bool, error) {
	if typed, ok := statementOf(block.Args, block.Source(block.Line-1, "")); ok {
		if wasRefused(block.Text) {
			return true, nil
		}
		// The lines of a pasted script may follow without a prompt of their own.
		return true, r.partFor(block).script.add(append([]statement{typed}, readCommands(block)...), true)
	}
	if block, ok := findYAML(block); ok {
		file, err := readYAML(block)
		if err != nil {
			return true, err
		}
		if err := r.addConfiguration(block, file.statements, file.version.Known()); err != nil {
			return true, err
		}
		p := r.partFor(block)
		p.version, p.model = file.version.Or(p.version), file.model.Or(p.model)
		return true, nil
	}
	if statements := readCommands(block); len(statements) > 0 {
		return true, r.addConfiguration(block, statements, false)
	}
	l, err := readShow(block)
	if l != nil {
		p := r.partFor(block)
		p.listings, p.version = append(p.listings, l), p.version.Or(l.version)
	}
	return l != nil || err != nil, err
}

// wasRefused reports whether NVUE answered a command with an error.
func wasRefused(output string) bool {
	output = strings.TrimSpace(output)
	return strings.HasPrefix(output, "Error") || strings.HasPrefix(output, "Invalid") || strings.HasPrefix(output, "Unknown")
}

func (r *reader) partFor(block input.Block) *part {
	if n := len(r.parts); n == 0 || r.parts[n-1].file != block.File || r.parts[n-1].prompt != block.Device {
		r.parts = append(r.parts, &part{file: block.File, prompt: block.Device})
	}
	return r.parts[len(r.parts)-1]
}

func (r *reader) addConfiguration(block input.Block, statements []statement, hasHeader bool) error {
	partial := block.Filtered || slices.Contains(block.Args, "diff")
	added := script{whole: hasHeader && !partial}
	if err := added.add(statements, partial); err != nil {
		return err
	}
	s := &r.partFor(block).script
	// A session's last full listing holds all that was typed before it.
	if len(s.edits) == 0 || (added.whole && strings.HasPrefix(block.Command(), "nv config show")) {
		*s = added
		return nil
	}
	s.whole = s.whole || added.whole
	return s.add(statements, partial)
}

func (p *part) claim() switches.Claim {
	name := p.script.hostname
	for _, l := range p.listings {
		name = cmp.Or(name, l.hostname)
	}
	return switches.Claim{File: p.file, Name: cmp.Or(name, p.prompt), Whole: p.script.whole}
}

func (r *reader) Finish(model *fabric.Fabric) {
	claims := make([]switches.Claim, len(r.parts))
	for i, p := range r.parts {
		claims[i] = p.claim()
		model.Notes = append(model.Notes, p.script.notes()...)
	}
	names, owned := switches.Group(r.parts, switches.Owners(claims))
	r.parts = nil
	for _, name := range names {
		addSwitch(model, name, owned[name])
		delete(owned, name)
	}
}

// addSwitch adds one Device for each whole configuration, so that two which
// claim one name are compared when the model's devices are merged. Plans and
// excerpts are applied to each.
func addSwitch(model *fabric.Fabric, name string, parts []*part) {
	var reports []*switches.Report
	var shown []*shownPolicy
	var shownPorts []string
	var version, platform fabric.Fact[string]
	for _, p := range parts {
		version, platform = version.Or(p.version), platform.Or(p.model)
		for _, l := range p.listings {
			reports = append(reports, l.report)
			for _, port := range l.report.Ports {
				shownPorts = append(shownPorts, port.Name)
			}
			if l.shown != nil {
				// A later listing of the same thing replaces an earlier one.
				shown = append(slices.DeleteFunc(shown, func(s *shownPolicy) bool { return s.port == l.shown.port && s.command == l.shown.command }), l.shown)
			}
			if l.shown != nil && l.shown.port != "" {
				shownPorts = append(shownPorts, l.shown.port)
			}
		}
	}
	var devices []*fabric.Device
	for _, base := range basesOf(parts) {
		root := &node{}
		base.script.applyTo(root)
		for _, p := range parts {
			if !p.script.whole {
				p.script.applyTo(root)
			}
		}
		var defaults fabric.Fact[string]
		if base.file != "" {
			defaults = fabric.Known("", fabric.Source{File: base.file, What: "not set", Origin: fabric.Defaulted})
		}
		b := newBuilder(root, defaults, shown)
		device := b.build(name, shownPorts)
		device.Version, device.Platform = version, platform
		devices, model.Notes = append(devices, device), append(model.Notes, b.notes...)
	}
	model.Devices, model.Notes = append(model.Devices, devices...), append(model.Notes, switches.Apply(devices, reports)...)
}

// basesOf returns the whole configurations, or else one empty part. That has a
// file if one of the others can stand for the configuration.
func basesOf(parts []*part) []*part {
	if whole := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.script.whole }); len(whole) > 0 {
		return whole
	}
	if at := slices.IndexFunc(parts, func(p *part) bool { return p.script.standsAlone }); at >= 0 {
		return []*part{{file: parts[at].file}}
	}
	return []*part{{}}
}
