package live

import (
	"strconv"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host"
)

// gidTable reads a port's GIDs. A table has hundreds of slots, nearly all empty,
// and the kernel fills the lowest free one: so between whole scans it is enough
// to read a little past the last that was filled.
type gidTable struct {
	folder  string // of the port
	slots   []string
	end     int // one past the last filled slot
	scanned time.Time
}

const (
	wholeScanEvery = 15 * time.Minute
	slotsPastEnd   = 4
)

// read records the filled slots, and returns the netdevs that they name.
func (g *gidTable) read(record *recorder, whole bool) (netdevs []string) {
	if whole = whole || g.slots == nil || record.at.Sub(g.scanned) >= wholeScanEvery; whole {
		slots, err := record.tree.list(g.folder + "/gids")
		if g.slots, g.scanned, g.end = slots, record.at, 0; err != nil {
			record.keep(g.folder+"/gids", "", err)
			return nil
		}
	}
	record.keep(g.folder+"/gids", strconv.Itoa(len(g.slots)), nil)
	read, done := record.tree.readerOf(g.folder+"/gids", record.at)
	defer done()
	for i, slot := range g.slots {
		if !whole && i >= g.end+slotsPastEnd {
			break
		}
		text, err := read(slot)
		if host.IsEmptyGID(text) {
			continue
		}
		if record.keep(g.folder+"/gids/"+slot, text, err); err != nil {
			continue
		}
		g.end = max(g.end, i+1)
		record.optional(g.folder + "/gid_attrs/types/" + slot)
		if netdev := record.optional(g.folder + "/gid_attrs/ndevs/" + slot); netdev != "" {
			netdevs = append(netdevs, netdev)
		}
	}
	return netdevs
}

// readEnd returns the last filled slot and the next, where most changes show.
// The kernel updates the table a moment after the address that caused it.
func (g *gidTable) readEnd(record *recorder) (texts []string) {
	for _, slot := range g.slots[max(0, g.end-1):min(len(g.slots), g.end+1)] {
		text, _ := record.tree.read(g.folder+"/gids/"+slot, record.at)
		texts = append(texts, text)
	}
	return texts
}
