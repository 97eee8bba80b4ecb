package fabric

import (
	"encoding/binary"
	"maps"
)

// Tables holds a configuration database by table, key and field.
type Tables map[string]map[string]map[string]string

// PackedTables is Tables in one string. Every switch of an audit carries one
// and only a plan opens it, so it is kept small. It is never stored.
type PackedTables string

// TablePacker makes PackedTables.
type TablePacker struct{ data []byte }

// NewTablePacker returns one that has room for so many bytes at first.
func NewTablePacker(room int) *TablePacker { return &TablePacker{make([]byte, 0, room)} }

// Table starts a table, which so many entries must follow.
func (p *TablePacker) Table(name string, entries int) {
	p.text(name)
	p.number(entries)
}

// Entry starts an entry, which so many calls of Field must follow.
func (p *TablePacker) Entry(key string, fields int) {
	p.text(key)
	p.number(fields + 1)
}

// Repeat adds an entry that has the fields of the one before.
func (p *TablePacker) Repeat(key string) {
	p.text(key)
	p.number(0)
}

// Field adds a field to the entry.
func (p *TablePacker) Field(name, value string) {
	p.text(name)
	p.text(value)
}

func (p *TablePacker) number(n int) { p.data = binary.AppendUvarint(p.data, uint64(n)) }

func (p *TablePacker) text(s string) {
	p.number(len(s))
	p.data = append(p.data, s...)
}

// Packed returns what was added.
func (p *TablePacker) Packed() PackedTables { return PackedTables(p.data) }

// Unpack returns a copy that the caller may change.
func (p PackedTables) Unpack() Tables {
	data, tables := []byte(p), Tables{}
	number := func() uint64 {
		n, size := binary.Uvarint(data)
		data = data[size:]
		return n
	}
	text := func() string {
		size := number()
		s := string(data[:size])
		data = data[size:]
		return s
	}
	for len(data) > 0 {
		table, entries := text(), map[string]map[string]string{}
		var fields map[string]string
		for range number() {
			key := text()
			if count := number(); count == 0 {
				fields = maps.Clone(fields)
			} else {
				fields = map[string]string{}
				for range count - 1 {
					name := text()
					fields[name] = text()
				}
			}
			entries[key] = fields
		}
		if len(entries) > 0 {
			tables[table] = entries
		}
	}
	return tables
}

// PredatesWatchdogMask reports whether a config_db of that version watches the priorities in pfc_enable.
// From 3_0_5 on, only those in pfcwd_sw_enable are watched (sonic-utilities, db_migrator.py).
func PredatesWatchdogMask(version string) bool {
	return version != "" && CompareNames(version, "version_3_0_5") < 0
}
