package sonic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// maxQueues covers the unicast and multicast queues of a port and of the CPU.
const maxQueues = 64

// tableRow is a port in one table.
type tableRow struct{ table, port string }

// portEntries holds the entry of the whole port, and then that of each queue or priority group.
type portEntries []*entry

func (p portEntries) own(index int) *entry {
	if 1+index >= len(p) {
		return nil
	}
	return p[1+index]
}

// wholePort is the index of an entry that is not about one queue or group.
const wholePort = -1

// indexPorts expands the keys of the per-port tables, which may hold lists of
// ports and ranges of queues. Where keys overlap, a patch wins, then the later line.
func (b *builder) indexPorts(name string) {
	const usualTables = 4
	b.slots = make(map[tableRow]portEntries, usualTables*len(b.db.tables[tablePort]))
	for table, schema := range schemas {
		if !schema.perPort {
			continue
		}
		entries := slices.AppendSeq(make([]*entry, 0, len(b.db.tables[table])), maps.Values(b.db.tables[table]))
		slices.SortFunc(entries, func(x, y *entry) int {
			if order := cmp.Or(cmp.Compare(b.patchRank(x), b.patchRank(y)), cmp.Compare(x.line, y.line)); order != 0 {
				return order
			}
			return fabric.CompareNames(x.key, y.key)
		})
		card := b.ownCard(name, entries)
		for _, e := range entries {
			b.indexEntry(e, card)
		}
	}
}

func (b *builder) patchRank(e *entry) int {
	if e.file == b.db.file {
		return 0
	}
	return 1
}

// chassisKeyParts is the length of "card|asic|port|queue", by which a chassis keys its virtual output queues.
const chassisKeyParts = 4

// ownCard returns the line card among a table's keys that the configuration is for, or "" if that cannot be told.
func (b *builder) ownCard(name string, entries []*entry) string {
	hostname := b.db.metadata().text("hostname")
	cards := map[string]bool{}
	card := ""
	for _, e := range entries {
		if strings.Count(e.key, "|") == chassisKeyParts-1 {
			if card, _, _ = strings.Cut(e.key, "|"); fabric.IdentityOf(card).Matches(fabric.IdentityOf(cmp.Or(hostname, name))) {
				return card
			}
			cards[card] = true
		}
	}
	if hostname == "" && len(cards) == 1 {
		return card
	}
	return ""
}

func (b *builder) indexEntry(e *entry, card string) {
	key := e.key
	if strings.Count(key, "|") == chassisKeyParts-1 {
		parts := strings.SplitN(key, "|", 3)
		if card == "" {
			// The queue may be this card's or another's.
			e = &entry{table: e.table, key: e.key, file: e.file, line: e.line, strange: e.line}
		} else if !strings.EqualFold(parts[0], card) {
			return
		}
		key = parts[2]
	}
	ports, numbers, hasNumbers := strings.Cut(key, "|")
	indexes, ok := []int{wholePort}, !hasNumbers
	if e.table != tablePortQoS && e.table != tableWatchdog {
		indexes, ok = switches.ParseNumbers(numbers, maxQueues)
	}
	if !ok && e.key != unreadableKey {
		b.note(fabric.NoteNotUnderstood, e.source(), fmt.Sprintf("the key of %s does not name a port, or its queues or groups", e))
		e, indexes = &entry{table: e.table, key: e.key, strange: e.line}, []int{wholePort}
	}
	for port := range strings.SplitSeq(ports, ",") {
		for _, index := range indexes {
			if index >= switches.MaxClasses {
				continue
			}
			row := tableRow{e.table, strings.TrimSpace(port)}
			entries := b.slots[row]
			if lacking := 2 + index - len(entries); lacking > 0 {
				entries = append(entries, make(portEntries, lacking)...)
				b.slots[row] = entries
			}
			entries[1+index], _ = entries[1+index].with(e)
		}
	}
}

// entriesOf returns a function that gives the entry for a port or for one of its queues or groups, one that may have been meant for it, or nil.
func (b *builder) entriesOf(table, port string) func(index int) *entry {
	entries, unreadable := b.slots[tableRow{table, port}], b.db.entry(table, unreadableKey)
	return func(index int) *entry { return cmp.Or(entries.own(index), entries.own(wholePort), unreadable) }
}

func (b *builder) at(table, port string, index int) *entry { return b.entriesOf(table, port)(index) }

// portNames lists the PORT table or, in an excerpt, the ports that are mentioned.
func (b *builder) portNames() []string {
	var names []string
	for name := range b.db.tables[tablePort] {
		names = append(names, name)
	}
	if !b.whole {
		for at := range b.slots {
			names = append(names, at.port)
		}
		for name := range b.cables {
			names = append(names, name)
		}
		for name := range b.neighbours {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"", unreadableKey, "global", "GLOBAL", "CPU"}, name) || (!b.whole && !isPortName(name))
	})
	slices.SortFunc(names, fabric.CompareNames)
	return slices.Compact(names)
}

// noteStrayPorts lists QoS that is set on a port which the switch does not have.
func (b *builder) noteStrayPorts() {
	for at, entries := range b.slots {
		if e := entries.own(wholePort); e != nil && b.whole && at.table == tablePortQoS && at.port != "global" && b.db.entry(tablePort, at.port) == nil &&
			b.db.entry(tableChannel, at.port) == nil {
			b.note(fabric.NoteSkipped, e.source(), fmt.Sprintf("%s names %s, which is not in PORT", tablePortQoS, at.port))
		}
	}
}
