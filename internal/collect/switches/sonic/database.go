package sonic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/memo"
	"github.com/rocevet/rocevet/internal/fabric"
)

// database is the part of a config_db that bears on RoCE, in one layout.
type database struct {
	file   string
	tables map[string]map[string]*entry
	// hasOtherTables is true when the file goes beyond ports, QoS and buffers.
	hasOtherTables bool
}

// entry is one key of a table. It is never changed in place, so databases may
// share it.
type entry struct {
	table, key string
	file       string
	line       int
	fields     []field
	// strange is the line of a part that was not understood, or zero. A field
	// that such an entry lacks is unknown: it may be there, misspelt.
	strange int
}

// field has no file if it is where its entry is. Its line then counts from the entry's, so that like entries can share their fields.
type field struct {
	name, value string
	file        string
	line        int
}

// placed returns one of the entry's fields with its own file and line.
func (e *entry) placed(f field) field {
	if f.file == "" {
		f.file, f.line = e.file, e.line+f.line
	}
	return f
}

func (e *entry) String() string { return e.table + "|" + e.key }

func (e *entry) source() fabric.Source {
	return fabric.Source{File: e.file, Line: e.line, What: spelt(place{e.table, e.key, ""})}
}

func (e *entry) sourceOf(f field) fabric.Source {
	f = e.placed(f)
	return fabric.Source{File: f.file, Line: f.line, What: spelt(place{e.table, e.key, f.name})}
}

// place is an entry, or one of its fields.
type place struct{ table, key, field string }

// spelt lets the switches of a fleet share the text of their sources.
var spelt = memo.Of(func(p place) string { return strings.TrimSuffix(p.table+"|"+p.key+" "+p.field, " ") })

// field may be called on a nil entry, which has none.
func (e *entry) field(name string) (field, bool) {
	if e != nil {
		for _, f := range e.fields {
			if f.name == name {
				return f, true
			}
		}
	}
	return field{}, false
}

func (e *entry) text(name string) string {
	f, _ := e.field(name)
	return f.value
}

func (e *entry) has(name string) bool {
	_, ok := e.field(name)
	return ok
}

// isLike reports whether two entries, which may be nil, say the same and were understood.
func (e *entry) isLike(other *entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.strange == 0 && other.strange == 0 &&
		slices.EqualFunc(e.fields, other.fields, func(a, b field) bool { return a.name == b.name && a.value == b.value })
}

func newDatabase(file string) *database {
	return &database{file: file, tables: map[string]map[string]*entry{}}
}

func (db *database) has(table string) bool { return len(db.tables[table]) > 0 }

func (db *database) entry(table, key string) *entry { return db.tables[table][key] }

// entries returns a table's entries in natural order.
func (db *database) entries(table string) []*entry {
	return slices.SortedFunc(maps.Values(db.tables[table]), func(a, b *entry) int { return fabric.CompareNames(a.key, b.key) })
}

// first returns the entry of a table that has one, under whatever name.
func (db *database) first(table string) (first *entry) {
	for _, e := range db.tables[table] {
		if first == nil || fabric.CompareNames(e.key, first.key) < 0 {
			first = e
		}
	}
	return first
}

func (db *database) metadata() *entry { return db.entry(tableMetadata, "localhost") }

// isWhole tells a switch's configuration from a template's output or a patch:
// only it says what the ports are.
func (db *database) isWhole() bool {
	for _, port := range db.tables[tablePort] {
		if port.has("lanes") || port.has("speed") || port.has("alias") {
			return true
		}
	}
	return false
}

// statesQoS reports whether a QoS setting that is missing is known to be off.
// A file with nothing but ports and buffers is an excerpt.
func (db *database) statesQoS() bool {
	if !db.isWhole() {
		return false
	}
	for name, schema := range schemas {
		if schema.classifies && db.has(name) {
			return true
		}
	}
	return db.hasOtherTables
}

// merge adds an entry's fields as `config load` does, and returns how many
// values that changed.
func (db *database) merge(added *entry) (changed int) {
	if db.tables[added.table] == nil {
		db.tables[added.table] = map[string]*entry{}
	}
	table := db.tables[added.table]
	table[added.key], changed = table[added.key].with(added)
	return changed
}

// with returns the entry, which may be nil, with another's fields laid over it.
func (e *entry) with(added *entry) (result *entry, changed int) {
	if e == nil {
		return added, 0
	}
	merged := *e
	merged.fields = slices.Clone(e.fields)
	merged.strange = cmp.Or(added.strange, e.strange)
	for _, f := range added.fields {
		f = added.placed(f)
		switch i := slices.IndexFunc(merged.fields, func(g field) bool { return g.name == f.name }); {
		case i < 0:
			merged.fields = append(merged.fields, f)
		case referredName(merged.fields[i].value) != referredName(f.value):
			merged.fields[i] = f
			changed++
		}
	}
	return &merged, changed
}

// remove takes away a field, an entry if name is empty, or a table if key is too.
func (db *database) remove(table, key, name string) {
	switch old := db.entry(table, key); {
	case key == "":
		delete(db.tables, table)
	case name == "":
		delete(db.tables[table], key)
	case old != nil:
		shorter := *old
		shorter.fields = slices.DeleteFunc(slices.Clone(old.fields), func(f field) bool { return f.name == name })
		db.tables[table][key] = &shorter
	}
}

// pack returns the tables that a plan reads or edits.
func (db *database) pack() fabric.PackedTables {
	var keys []string
	const usualPerPort = 256 // bytes
	packer := fabric.NewTablePacker(usualPerPort * len(db.tables[tablePort]))
	for _, table := range []string{
		tableMetadata, tablePort, tableChannel, tableCable, tablePortQoS, tableDSCPToTC, tablePCPToTC, tableTCToGroup,
		tablePFCToGroup, tableQueue, tableWRED, tableWatchdog, tableProfile, tableGroupBuffer, tableLossless, tableVersions,
	} {
		packer.Table(table, len(db.tables[table]))
		var previous *entry
		keys = slices.AppendSeq(keys[:0], maps.Keys(db.tables[table]))
		slices.Sort(keys)
		for _, key := range keys {
			e := db.tables[table][key]
			if e.isLike(previous) {
				packer.Repeat(key)
				continue
			}
			fields := e.fields
			if previous = e; table == tablePort && e.has(fieldDescription) {
				fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.name == fieldDescription })
			}
			packer.Entry(key, len(fields))
			for _, f := range fields {
				packer.Field(f.name, f.value)
			}
		}
	}
	return packer.Packed()
}

// referredName reads "name", "[TABLE|name]" and "[TABLE:name]".
func referredName(reference string) string {
	inner, ok := strings.CutPrefix(reference, "[")
	if !ok {
		return reference
	}
	inner = strings.TrimSuffix(inner, "]")
	return inner[strings.IndexAny(inner, "|:")+1:]
}
