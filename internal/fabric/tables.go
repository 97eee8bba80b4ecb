package fabric

import "encoding/binary"

// Tables holds a configuration database by table, key and field.
type Tables map[string]map[string]map[string]string

// PackedTables is Tables in one string. Every switch of an audit carries one
// and only a plan opens it, so it is kept small. It is never stored.
type PackedTables string

// TablePacker makes PackedTables. The zero value is ready for use.
type TablePacker struct{ data []byte }

// Entry starts an entry, which so many calls of Field must follow.
func (p *TablePacker) Entry(table, key string, fields int) {
	p.Field(table, key)
	p.data = binary.AppendUvarint(p.data, uint64(fields))
}

// Field adds a field to the entry.
func (p *TablePacker) Field(name, value string) {
	p.data = append(binary.AppendUvarint(p.data, uint64(len(name))), name...)
	p.data = append(binary.AppendUvarint(p.data, uint64(len(value))), value...)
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
		table, key, fields := text(), text(), map[string]string{}
		for range number() {
			name := text()
			fields[name] = text()
		}
		if tables[table] == nil {
			tables[table] = map[string]map[string]string{}
		}
		tables[table][key] = fields
	}
	return tables
}

// PredatesWatchdogMask reports whether a config_db of that version watches the priorities in pfc_enable.
// From 3_0_5 on, only those in pfcwd_sw_enable are watched (sonic-utilities, db_migrator.py).
func PredatesWatchdogMask(version string) bool {
	return version != "" && CompareNames(version, "version_3_0_5") < 0
}
