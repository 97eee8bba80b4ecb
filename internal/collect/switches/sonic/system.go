// Package sonic reads community SONiC: config_db.json in its layouts, patches to
// it, pg_profile_lookup.ini, `show` output and the watchdog's log lines.
package sonic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// System returns the description of community SONiC.
func System() switches.System {
	return printouts.AddTo(switches.System{OS: fabric.SONiC, IsOwn: isConfigDB, Recognise: recognise, Show: show, Build: build})
}

func isConfigDB(block input.Block) bool {
	text := strings.TrimSpace(block.Text)
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && strings.Contains(text, `"DEVICE_METADATA"`)
}

func recognise(block input.Block) (parts []switches.Part, _ error) {
	if mayBeConfig(block.Text) {
		parser, text := parsers.Get().(*jsonParser), switches.WithoutConsole(block.Text)
		defer parsers.Put(parser)
		values, err := parser.parseJSON(text, block.Line)
		if err != nil {
			return nil, fmt.Errorf("a SONiC config_db that cannot be read: %w", err)
		}
		if parts = configParts(block.File, values); len(parts) == 1 && parts[0].Role == switches.Whole {
			parts[0].FillsBlock = len(values) == 1 && !parser.passedOver && len(text) == len(block.Text)
		}
	}
	if isLookup(block) {
		table := parseLookup(block)
		parts = append(parts, switches.Part{
			Role: switches.PlatformTable, Fits: table.isFor, Notes: table.notes, Parsed: table,
			IfUnused: "a pg_profile_lookup.ini that belongs to no one switch: put it in a folder with the config_db.json",
		})
	}
	return parts, nil
}

func configParts(file string, values []node) (parts []switches.Part) {
	hostname := ""
	for _, value := range values {
		for _, d := range documentsOf(file, value) {
			db := newDatabase(file)
			d.applyTo(db)
			// A name holds for the ASICs and patches that follow it in the file.
			hostname = cmp.Or(db.metadata().text("hostname"), hostname)
			part := switches.Part{Role: switches.Change, Hostname: hostname, Notes: d.notes, Parsed: d}
			if hwsku := db.metadata().text("hwsku"); hwsku != "" {
				part.Platform = fabric.Known(hwsku, db.metadata().source())
			}
			if !d.isPatch && db.isWhole() {
				part.Role, part.Parsed = switches.Whole, db
				part.Unit = db.metadata().text("asic_name") + " " + db.first(tablePort).key
			}
			if part.Role == switches.Whole || d.isRelevant() {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// shownBuffers is the entries that `show buffer information` lists.
type shownBuffers []*entry

func show(block input.Block) ([]switches.Part, error) {
	isPort := func(name string) bool { return strings.HasPrefix(name, "Ethernet") }
	parts := append(switches.Reported(readShow(block)), switches.Reported(switches.ReadLLDPD(block, isPort))...)
	if buffers := readBufferListing(block); buffers != nil {
		parts = append(parts, switches.Part{Parsed: shownBuffers(buffers)})
	}
	if version := readVersion(block); version.Known() {
		parts = append(parts, switches.Part{Version: version})
	}
	for _, log := range readLog(block) {
		parts = append(parts, switches.Part{Hostname: log.host, Report: log.report})
	}
	return parts, nil
}

func build(draft switches.Draft) (built switches.Built) {
	db := switches.Parsed[*database](draft.Base)
	if db == nil {
		db = newDatabase(slices.Concat(draft.Changes, draft.Shown)[0].Block.File)
	}
	for _, change := range draft.Changes {
		d := switches.Parsed[*document](change)
		if changed := d.applyTo(db); changed > 0 && !d.isPatch {
			text := fmt.Sprintf("replaces %d of the values in %s, as `config load` would", changed, db.file)
			built.Notes = append(built.Notes, fabric.Note{Kind: fabric.NoteConflict, File: d.file, Text: text})
		}
	}
	// The buffers that the switch computed fill in what the configuration leaves out.
	for _, part := range draft.Shown {
		for _, shown := range switches.Parsed[shownBuffers](part) {
			configured := db.entry(shown.table, shown.key)
			if db.merge(shown); configured != nil {
				db.merge(configured)
			}
		}
	}
	b := newBuilder(db, switches.Parsed[*lookupTable](draft.Table))
	device, notes := b.build(draft.Name)
	b.dropIdleWatchdogs(draft.Shown)
	return switches.Built{Device: device, Notes: append(built.Notes, notes...), Descriptions: descriptionsOf(db)}
}
