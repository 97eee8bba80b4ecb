// Package sonic reads community SONiC: config_db.json in its layouts, patches to
// it, pg_profile_lookup.ini, `show` output and the watchdog's log lines.
package sonic

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns a reader of SONiC's files.
func NewReader() input.Reader { return &reader{} }

type reader struct {
	parts []*part
	notes []fabric.Note
}

// part is one input about a switch. Besides the claim, one field is set.
type part struct {
	claim   switches.Claim
	config  *database // a whole configuration
	overlay *document // a patch, or some of the tables
	lookup  *lookupTable
	buffers []*entry // as `show buffer information` lists them
	report  *switches.Report
	version fabric.Fact[string]
}

func (r *reader) Read(block input.Block) (bool, error) {
	before := len(r.parts)
	add := func(p part) {
		p.claim.File, p.claim.Name = block.File, cmp.Or(p.claim.Name, block.Device)
		r.parts = append(r.parts, &p)
	}
	if mayBeConfig(block.Text) {
		values, err := parseJSON(block.Text, block.Line)
		if err != nil {
			return true, fmt.Errorf("a SONiC config_db that cannot be read: %w", err)
		}
		for _, p := range r.configParts(block.File, values) {
			add(p)
		}
	}
	if isLookup(block) {
		add(part{lookup: parseLookup(block)})
	}
	if report := readShow(block); report != nil {
		add(part{report: report})
	}
	if report := switches.ReadLLDPD(block, func(name string) bool { return strings.HasPrefix(name, "Ethernet") }); report != nil {
		add(part{report: report})
	}
	if buffers := readBufferListing(block); buffers != nil {
		add(part{buffers: buffers})
	}
	if version := readVersion(block); version.Known() {
		add(part{version: version})
	}
	for _, log := range readLog(block) {
		add(part{claim: switches.Claim{Name: log.host}, report: log.report})
	}
	return len(r.parts) > before, nil
}

func (r *reader) configParts(file string, values []node) []part {
	var parts []part
	hostname := ""
	for _, value := range values {
		for _, d := range documentsOf(file, value) {
			db := newDatabase(file)
			d.applyTo(db)
			// A name holds for the ASICs and patches that follow it in the file.
			hostname = cmp.Or(db.metadata().text("hostname"), hostname)
			switch {
			case !d.isPatch && db.isWhole():
				parts = append(parts, part{claim: switches.Claim{Name: hostname, Whole: true}, config: db})
			case d.isRelevant():
				parts = append(parts, part{claim: switches.Claim{Name: hostname}, overlay: d})
			default:
				continue
			}
			r.notes = append(r.notes, d.notes...)
		}
	}
	return parts
}

func (r *reader) Finish(model *fabric.Fabric) {
	model.Notes = append(model.Notes, r.notes...)
	claims := make([]switches.Claim, len(r.parts))
	for i, p := range r.parts {
		claims[i] = p.claim
	}
	var names []string
	owned := map[string][]*part{}
	lookups := lookupShelf{owners: map[*lookupTable]string{}, used: map[*lookupTable]bool{}}
	for i, name := range switches.Owners(claims) {
		p := r.parts[i]
		if p.lookup != nil {
			lookups.tables, lookups.owners[p.lookup] = append(lookups.tables, p.lookup), name
			continue
		}
		if owned[name] == nil {
			names = append(names, name)
		}
		owned[name] = append(owned[name], p)
	}
	lookups.index(r.parts)
	r.parts = nil
	for _, name := range names {
		addSwitch(model, name, owned[name], &lookups)
		delete(owned, name)
	}
	model.Notes = append(model.Notes, lookups.notes()...)
}

// addSwitch adds one Device for each whole configuration, so that two which
// claim one name are compared when the model's devices are merged.
func addSwitch(model *fabric.Fabric, name string, parts []*part, lookups *lookupShelf) {
	var databases []*database
	var reports []*switches.Report
	var version fabric.Fact[string]
	for _, p := range parts {
		if p.config != nil {
			databases = append(databases, p.config)
		}
		if p.report != nil {
			reports = append(reports, p.report)
		}
		version = version.Or(p.version)
	}
	if len(databases) == 0 {
		databases = []*database{newDatabase(parts[0].claim.File)}
	}
	var devices []*fabric.Device
	for _, db := range databases {
		for _, p := range parts {
			model.Notes = append(model.Notes, p.layOver(db)...)
		}
		device, notes := newBuilder(db, lookups.find(name, db)).build(name)
		device.Version = version
		devices, model.Notes = append(devices, device), append(model.Notes, notes...)
	}
	model.Devices, model.Notes = append(model.Devices, devices...), append(model.Notes, switches.Apply(devices, reports)...)
}

// layOver applies a patch, or fills in the buffers that the switch computed.
func (p *part) layOver(db *database) []fabric.Note {
	for _, shown := range p.buffers {
		configured := db.entry(shown.table, shown.key)
		db.merge(shown)
		if configured != nil {
			db.merge(configured)
		}
	}
	if p.overlay == nil {
		return nil
	}
	if changed := p.overlay.applyTo(db); changed > 0 && !p.overlay.isPatch {
		text := fmt.Sprintf("replaces %d of the values in %s, as `config load` would", changed, db.file)
		return []fabric.Note{{Kind: fabric.NoteConflict, File: p.claim.File, Text: text}}
	}
	return nil
}
