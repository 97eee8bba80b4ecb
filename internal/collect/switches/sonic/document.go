package sonic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// maxFields bounds one entry. The longest real ones list a cable for each port.
const maxFields = 4096

// document is one JSON value, as the changes that it makes to a database.
type document struct {
	file           string
	changes        []change
	isPatch        bool // an RFC 6902 patch, which is meant to replace values
	hasOtherTables bool
	notes          []fabric.Note
	// lastFields are those of the entry before, and spareFields is the room in which those of the next are gathered.
	lastFields, spareFields []field
}

// change adds an entry, or else removes what table, key and field name.
type change struct {
	add               *entry
	table, key, field string
}

var (
	tableLike = lazyregexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
	namespace = lazyregexp.MustCompile(`^(?:localhost|asic\d+)$`)
)

// mayBeConfig is a quick test that passes every config_db and few other files.
func mayBeConfig(text string) bool {
	return strings.Contains(text, "{") && slices.ContainsFunc(configMarks, func(mark string) bool { return strings.Contains(text, mark) })
}

var configMarks = []string{
	`PORT"`, `PORT|`, `/PORT/`, `"DEVICE_METADATA`, `"DEVICE_NEIGHBOR`, `PORT_QOS_MAP`, `_TO_TC_MAP`, `TC_TO_`, `WRED_PROFILE`,
	`"QUEUE`, `/QUEUE`, `"SCHEDULER`, `/SCHEDULER`, `BUFFER_P`, `BUFFER_QUEUE`, `PFC_WD`, `CABLE_LENGTH`, `"/VLAN/`,
}

// documentsOf reads a JSON value in any of config_db's layouts. A switch with
// several ASICs has one document for each.
func documentsOf(file string, root node) []*document {
	if root.kind == arrayNode {
		d := &document{file: file, isPatch: true}
		for _, operation := range root.children {
			d.addOperation(operation)
		}
		return []*document{d}
	}
	d := &document{file: file}
	documents, entries := []*document{d}, 0
	for _, child := range root.children {
		entries += len(child.children)
	}
	d.changes = make([]change, 0, entries)
	for _, child := range root.children {
		table, key, flat := strings.Cut(child.key, "|")
		switch {
		case namespace.MatchString(child.key):
			documents = append(documents, documentsOf(file, child)...)
		case flat:
			d.addEntry(table, key, child)
		default:
			d.addTable(table, child)
		}
	}
	return documents
}

// isRelevant is false for the files, such as init_cfg.json, that have no
// ports, QoS or buffers.
func (d *document) isRelevant() bool {
	return (d.isPatch && len(d.notes) > 0) || slices.ContainsFunc(d.changes, func(c change) bool {
		return c.table != tableMetadata && c.table != tableVersions && (c.add == nil || c.add.key != unreadableKey)
	})
}

func (d *document) keeps(table string) bool {
	_, kept := schemas[table]
	isOther := !kept || strings.HasPrefix(table, tableVLAN) || strings.HasSuffix(table, tableInterface)
	if isOther && tableLike.MatchString(table) && !strings.HasPrefix(table, "BUFFER_") {
		d.hasOtherTables = true
	}
	return kept
}

func (d *document) addTable(table string, n node) {
	switch table = tableName(table); {
	case !d.keeps(table):
	case n.kind == nullNode:
		d.changes = append(d.changes, change{table: table})
	case n.kind != objectNode:
		d.notUnderstood(n.line, table+" is not an object of keys")
		d.changes = append(d.changes, change{table: table,
			add: &entry{table: table, key: unreadableKey, file: d.file, line: n.line, strange: n.line}})
	default:
		for _, child := range n.children {
			d.addKept(table, child.key, child)
		}
	}
}

// unreadableKey stands for all the keys of a table that could not be read.
const unreadableKey = "*"

func (d *document) addEntry(table, key string, n node) {
	if table = tableName(table); d.keeps(table) {
		d.addKept(table, key, n)
	}
}

func (d *document) addKept(table, key string, n node) {
	if key == "" {
		return
	}
	if n.kind == nullNode {
		d.changes = append(d.changes, change{table: table, key: key})
		return
	}
	// sonic-db-dump wraps each entry as {"type": "hash", "value": {...}}.
	if wrapped, ok := n.child("value"); ok && wrapped.kind == objectNode {
		n = wrapped
	}
	e := &entry{table: table, key: key, file: d.file, line: n.line}
	d.changes = append(d.changes, change{table: table, add: e})
	if n.kind != objectNode || len(n.children) > maxFields {
		e.strange = n.line
		d.notUnderstood(n.line, fmt.Sprintf("%s is not an object of at most %d fields", e, maxFields))
		return
	}
	e.fields = d.spareFields[:0]
	schema := schemas[table]
	for _, child := range n.children {
		d.addField(e, &schema, child)
	}
	if d.spareFields = e.fields; !slices.Equal(e.fields, d.lastFields) {
		d.lastFields = slices.Clip(slices.Clone(e.fields))
	}
	e.fields = d.lastFields
}

func (d *document) addField(e *entry, schema *tableSchema, n node) {
	name := strings.TrimSuffix(n.key, "@")
	switch {
	case name == "NULL":
	case n.kind == nullNode:
		d.changes = append(d.changes, change{table: e.table, key: e.key, field: name})
	case schema.fields == nil || slices.Contains(schema.fields, name):
		if e.has(name) {
			e.fields = slices.DeleteFunc(e.fields, func(f field) bool { return f.name == name })
		}
		value := strings.TrimSpace(n.value())
		if n.kind == objectNode {
			value = "{}"
		}
		e.fields = append(e.fields, field{name: name, value: value, line: n.line - e.line})
	case schema.harmless != nil && !slices.Contains(schema.harmless, name):
		e.strange = n.line
		d.notUnderstood(n.line, fmt.Sprintf("%s has an unknown field %.40q", e, name))
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// addOperation reads one step of a patch for `config apply-patch`.
func (d *document) addOperation(n node) {
	op, _ := n.child("op")
	pointer, _ := n.child("path")
	value, hasValue := n.child("value")
	steps := strings.Split(strings.TrimPrefix(pointer.text, "/"), "/")
	if namespace.MatchString(steps[0]) {
		steps = steps[1:]
	}
	var path [3]string // table, key and field
	for i, step := range steps[:min(len(steps), len(path))] {
		path[i] = pointerEscapes.Replace(step)
	}
	if _, kept := schemas[path[0]]; !kept || op.text == "test" {
		return
	}
	writes := hasValue && (op.text == "add" || op.text == "replace")
	if len(steps) > len(path) || (!writes && op.text != "remove") {
		d.notUnderstood(n.line, "only add, replace and remove of a table, key or field are read in a patch of "+path[0])
		return
	}
	d.changes = append(d.changes, change{table: path[0], key: path[1], field: path[2]})
	if !writes {
		return
	}
	for i := len(steps) - 1; i > 0; i-- {
		value.key = path[i]
		value = node{kind: objectNode, line: value.line, children: []node{value}}
	}
	d.addTable(path[0], value)
}

func (d *document) notUnderstood(line int, text string) {
	d.notes = append(d.notes, switches.NoteAt(fabric.NoteNotUnderstood, fabric.Source{File: d.file, Line: line}, text))
}

// applyTo returns how many of the database's values it replaced.
func (d *document) applyTo(db *database) (changed int) {
	db.hasOtherTables = db.hasOtherTables || d.hasOtherTables
	for i, c := range d.changes {
		if c.add != nil && db.tables[c.table] == nil {
			next := slices.IndexFunc(d.changes[i:], func(other change) bool { return other.table != c.table })
			db.tables[c.table] = make(map[string]*entry, max(next, 0))
		}
		if c.add != nil {
			changed += db.merge(c.add)
		} else {
			db.remove(c.table, c.key, c.field)
		}
	}
	return changed
}
