package host

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

const maxGIDIndex = 65535

// gidTables holds each input's view of a port's GID table.
type gidTables []*gidTable

type gidTable struct {
	input  *fabric.Collection
	source fabric.Source
	// whole is true when a slot that is not listed is known to be empty.
	whole bool
	// damaged is true when a slot could not be read.
	damaged bool
	slots   gidSlots
	// earlier is the table that this one replaced, which may name netdevs that it does not.
	earlier gidSlots
}

// gidSlots are in the order of their indexes. One may lack its address so far.
type gidSlots []fabric.GID

func (s gidSlots) find(index int) (at int, found bool) {
	return slices.BinarySearchFunc(s, index, func(g fabric.GID, index int) int { return g.Index - index })
}

// get returns zero for a slot that is not listed.
func (s gidSlots) get(index int) fabric.GID {
	if at, found := s.find(index); found {
		return s[at]
	}
	return fabric.GID{}
}

// edit adds the slot if it is not listed.
func (s *gidSlots) edit(index int) *fabric.GID {
	const usual = 4 // two versions of two addresses
	at, found := s.find(index)
	if !found {
		*s = slices.Insert(slices.Grow(*s, max(usual-len(*s), 1)), at, fabric.GID{Index: index})
	}
	return &(*s)[at]
}

func (s *gidSlots) remove(index int) {
	if at, found := s.find(index); found {
		*s = slices.Delete(*s, at, at+1)
	}
}

// begin returns the current input's table. A whole listing starts it afresh.
func (t *gidTables) begin(h *host, whole bool, source fabric.Source) *gidTable {
	at := slices.IndexFunc(*t, func(table *gidTable) bool { return table.input == h.input })
	if at < 0 {
		at, *t = len(*t), append(*t, &gidTable{input: h.input, source: source})
	}
	table := (*t)[at]
	if whole {
		for i, gid := range table.slots {
			table.slots[i] = completed(gid, table.earlier.get(gid.Index))
		}
		table.whole, table.damaged = true, false
		table.source, table.earlier, table.slots = source, table.slots, nil
	}
	return table
}

// IsEmptyGID recognises an unused slot: all zeros, or fe80:: on old kernels.
func IsEmptyGID(text string) bool {
	return text == zeroGID || text == "fe80:0000:0000:0000:0000:0000:0000:0000"
}

func (t *gidTable) setAddress(index int, text string) bool {
	if IsEmptyGID(text) {
		t.slots.remove(index)
		t.earlier.remove(index)
		return true
	}
	address, err := netip.ParseAddr(text)
	if err != nil || address.Zone() != "" {
		return false
	}
	t.slots.edit(index).Address = address.Unmap()
	return true
}

func (t *gidTable) setVersion(index int, text string) {
	t.slots.edit(index).Version = roceVersion(text)
}

func (t *gidTable) setNetdev(h *host, index int, name string) {
	if isName(name) {
		t.slots.edit(index).Netdev = h.netdev(name).name
	}
}

// roceVersion reads "RoCE v2", "IB/RoCE v1" and "v2". It gives zero for anything else.
func roceVersion(text string) int {
	switch text = strings.ToLower(text); {
	case strings.HasSuffix(text, "v2"):
		return 2
	case strings.HasSuffix(text, "v1"):
		return 1
	}
	return 0
}

// completed fills in gid from another observation of the same address.
func completed(gid, other fabric.GID) fabric.GID {
	if other.Address == gid.Address || !other.Address.IsValid() {
		if gid.Version == 0 {
			gid.Version = other.Version
		}
		if gid.Netdev == "" {
			gid.Netdev = other.Netdev
		}
	}
	return gid
}

// fact joins the tables. Part of a table is enough if it has a routable RoCEv2
// GID; without one, the rest of the table might have it.
func (t gidTables) fact(h *host, owner string) (gids []fabric.GID, fact fabric.Fact[[]fabric.GID]) {
	if len(t) == 0 {
		return nil, fabric.Unknown[[]fabric.GID](*noGIDs)
	}
	if only := t[0]; len(t) == 1 && len(only.slots) > 0 && only.whole && !only.damaged && only.earlier == nil &&
		!slices.ContainsFunc(only.slots, func(g fabric.GID) bool { return !g.Address.IsValid() }) {
		return only.slots, fabric.Known[[]fabric.GID](only.slots, only.source) // which spares most ports a copy
	}
	t = current(t, func(table *gidTable) *fabric.Collection { return table.input })
	var joined gidSlots
	for _, table := range t {
		for _, gid := range table.slots {
			if first := joined.edit(gid.Index); first.Address.IsValid() {
				*first = completed(*first, gid)
			} else {
				*first = completed(completed(gid, table.earlier.get(gid.Index)), *first)
			}
		}
	}
	gids = slices.DeleteFunc(joined, func(g fabric.GID) bool { return !g.Address.IsValid() })
	if len(gids) == 0 {
		gids = nil
	}
	usable := slices.ContainsFunc(gids, func(g fabric.GID) bool { return g.Routable() && g.Version == 2 })
	// Each table claims the joined one, less the entries that it contradicts.
	claims := make([]fabric.Claim[[]fabric.GID], len(t))
	for i, table := range t {
		own := gids
		if slices.ContainsFunc(gids, table.contradicts) {
			own = slices.DeleteFunc(slices.Clone(gids), table.contradicts)
		}
		claims[i] = fabric.Claim[[]fabric.GID]{Fact: fabric.Known(own, table.source), From: table.input}
		usable = usable || table.whole && !table.damaged
	}
	if fact = settle(h, subject{"the GID table", owner}, claims...); fact.Known() && !usable {
		return gids, fabric.Unknown[[]fabric.GID](*noGIDs)
	}
	for _, table := range t {
		gids = slices.DeleteFunc(gids, table.contradicts)
	}
	return gids, fact
}

// areWhole reports whether some input shows all of the table.
func (t gidTables) areWhole() bool {
	return slices.ContainsFunc(t, func(table *gidTable) bool { return table.whole && !table.damaged })
}

func (t *gidTable) contradicts(gid fabric.GID) bool {
	own := t.slots.get(gid.Index)
	if !own.Address.IsValid() {
		return t.whole && !t.damaged
	}
	return own.Address != gid.Address || own.Version != 0 && own.Version != gid.Version || own.Netdev != "" && own.Netdev != gid.Netdev
}

// parseShowGIDs reads "mlx5_0 1 3 GID [IPv4] v2 ens1".
func parseShowGIDs(o *output) {
	tables := map[*rdmaPort]*gidTable{}
	// Without its command, only the heading shows that nothing was filtered out.
	whole := !o.Filtered && (o.typed || strings.Contains(o.Text, "INDEX"))
	rows, cut, ended := 0, false, false
	for at, line := range o.lines() {
		words := o.split(line)
		if words[0] == "DEV" || strings.HasPrefix(line, "---") {
			continue
		}
		if total, ok := strings.CutPrefix(line, "n_gids_found="); ok {
			stated, _ := number(total, math.MaxInt32)
			cut, rows, ended = cut || rows < stated, 0, true
			continue
		}
		if ended && !isGIDRow(words) { // such as the words of whoever pasted it
			continue
		}
		rows++
		if len(words) < 4 || !isName(words[0]) {
			o.reject(at, line)
			continue
		}
		portIndex, portOK := portNumber(words[1])
		index, indexOK := number(words[2], maxGIDIndex)
		if !portOK || !indexOK {
			o.reject(at, line)
			continue
		}
		port := o.h.device(words[0], o.at(at)).port(portIndex)
		if tables[port] == nil {
			tables[port] = port.gids.begin(o.h, whole, o.at(at))
		}
		if !tables[port].setAddress(index, words[3]) {
			o.reject(at, line)
			continue
		}
		if v := slices.IndexFunc(words[4:], func(w string) bool { return len(w) == 2 && roceVersion(w) != 0 }); v >= 0 {
			tables[port].setVersion(index, words[4+v])
			tables[port].setNetdev(o.h, index, strings.Join(words[5+v:], " "))
		}
	}
	for _, table := range tables {
		table.damaged = cut || o.complaints > 0
	}
	if whole && !cut && o.complaints == 0 && len(o.Args) <= 1 && strings.Contains(o.Text, "n_gids_found=") {
		o.h.gidsListed = true
		o.h.workload.noGIDs.set(o.h, len(tables) == 0, o.at(o.Line))
	}
}

// hasGID reports whether any input shows the address in a GID table of the host.
func (h *host) hasGID(address netip.Addr) bool {
	for _, d := range h.devices {
		for _, p := range d.ports {
			for _, table := range p.gids {
				for _, gid := range table.slots {
					if gid.Address == address.Unmap() && address.IsValid() {
						return true
					}
				}
			}
		}
	}
	return false
}
