package host

import "path"

// gidTopic is the GID tables. The live reader scans a table itself, since nearly all of its slots are empty.
var gidTopic = topic{
	files: []KernelFile{
		{Scope: OnPort, Path: "ports/{port}/gids", Kind: Folder, Not: Live, OnlyIfEmpty: true, read: readGIDFolder},
		{Scope: OnPort, Path: "ports/{port}/gids/*", Kind: Text, Not: Live, Without: zeroGID, read: readGIDAddress},
		{Scope: OnPort, Path: "ports/{port}/gid_attrs/types/*", Not: Live, read: ifText(func(f *file) {
			f.withGIDSlot(func(table *gidTable, index int) { table.setVersion(index, f.text) })
		})},
		{Scope: OnPort, Path: "ports/{port}/gid_attrs/ndevs/*", Not: Live, read: ifText(func(f *file) {
			f.withGIDSlot(func(table *gidTable, index int) { table.setNetdev(f.h, index, f.text) })
		})},
	},
	formats: []*format{{name: "show_gids", command: bareCommand("show_gids"), parse: parseShowGIDs, content: content{words: isGIDRow}}},
}

var noGIDs = notSupplied("the whole GID table", "ibv_devinfo -v")

const zeroGID = "0000:0000:0000:0000:0000:0000:0000:0000"

func isGIDRow(w []string) bool {
	return len(w) >= 4 && w[0] == "DEV" && w[2] == "INDEX" || len(w) >= 5 && isDigits(w[1]) && isDigits(w[2]) && len(w[3]) == len(zeroGID)
}

// readGIDFolder reads the table's size, which a snapshot notes in place of the empty slots. Elsewhere the slots are listed.
func readGIDFolder(f *file) {
	size, stated := number(f.text, maxGIDIndex+1)
	switch {
	case f.failed:
		f.gap()
	case stated && f.h.fromSnapshot, f.text == "" && f.siblings:
		f.port.gids.begin(f.h, false, f.from()).whole = true
		f.port.gidSlots.set(f.h, size, f.from())
	}
}

func readGIDAddress(f *file) {
	f.withGIDSlot(func(table *gidTable, index int) {
		if f.failed || !table.setAddress(index, f.text) {
			table.damaged = true
			f.gap()
		}
		table.whole = table.whole || f.siblings
	})
}

// withGIDSlot calls set with the slot that the file is named after.
func (f *file) withGIDSlot(set func(table *gidTable, index int)) {
	if index, ok := number(path.Base(f.path), maxGIDIndex); ok && f.text != "" {
		source := f.source
		source.What = "GID table"
		set(f.port.gids.begin(f.h, false, source), index)
	}
}
