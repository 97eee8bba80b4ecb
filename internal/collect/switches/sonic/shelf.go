package sonic

import (
	"path"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// lookupShelf holds the lookup tables, which belong to a model of switch
// rather than to one switch.
type lookupShelf struct {
	tables []*lookupTable
	owners map[*lookupTable]string
	used   map[*lookupTable]bool
	// skus lists the hardware SKUs that are configured in each folder.
	skus map[string][]string
}

func (s *lookupShelf) index(parts []*part) {
	s.skus = map[string][]string{}
	for _, p := range parts {
		if folder := path.Dir(p.claim.File); p.config != nil && !slices.Contains(s.skus[folder], p.config.metadata().text("hwsku")) {
			s.skus[folder] = append(s.skus[folder], p.config.metadata().text("hwsku"))
		}
	}
}

// find returns the one table whose path names the switch's SKU; or else the
// one that is filed with the switch, or with switches that are all of one SKU.
func (s *lookupShelf) find(name string, db *database) *lookupTable {
	hwsku, folder := db.metadata().text("hwsku"), path.Dir(db.file)
	for _, fits := range []func(t *lookupTable) bool{
		func(t *lookupTable) bool { return t.isFor(hwsku) && s.owners[t] == name },
		func(t *lookupTable) bool { return t.isFor(hwsku) },
		func(t *lookupTable) bool { return s.owners[t] == name },
		func(t *lookupTable) bool { return path.Dir(t.file) == folder && len(s.skus[folder]) == 1 },
	} {
		var fitting []*lookupTable
		for _, t := range s.tables {
			if fits(t) {
				fitting = append(fitting, t)
			}
		}
		if len(fitting) == 1 {
			s.used[fitting[0]] = true
			return fitting[0]
		}
	}
	return nil
}

func (s *lookupShelf) notes() []fabric.Note {
	var notes []fabric.Note
	for _, t := range s.tables {
		notes = append(notes, t.notes...)
		if !s.used[t] {
			text := "a pg_profile_lookup.ini that belongs to no one switch: put it in a folder with the config_db.json"
			notes = append(notes, fabric.Note{Kind: fabric.NoteSkipped, File: t.file, Text: text})
		}
	}
	return notes
}
