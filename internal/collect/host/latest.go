package host

import (
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// view is one collection of a host.
type view struct {
	*host
	// device is what a transcript calls the machine, or empty.
	device string
	taker  taker
	// listing is the command that listed the RDMA devices in a transcript, or empty.
	listing []string
	// borrowed is true once earlier collections have added their readings of the counters.
	borrowed bool
}

// taker says what made a collection. Any but a person reads all that it can.
type taker uint8

const (
	byHand taker = iota
	byScript
	bySnapshot
)

// sitting is the time within which two collections may have been meant to complete each other.
const sitting = time.Hour

// follow is told each block of a transcript once that has been read.
func (v *view) follow(block input.Block, scripted bool) {
	if len(v.listing) > 0 || !v.listed.Known() {
		return
	}
	if v.listing = block.Args; block.Command() == "ls /sys/class/infiniband" && scripted {
		v.taker = byScript
		v.listBlockSessions()
	}
}

// startsOver reports whether a block begins another collection that was added to the same file.
func (v *view) startsOver(block input.Block) bool {
	return v.named && len(v.listing) > 0 && slices.Equal(v.listing, block.Args) && v.hasWindow()
}

// latest returns a host's views, oldest first, without those that a later one replaces.
func latest(views []*view) []*view {
	slices.SortStableFunc(views, func(a, b *view) int { return a.input.At.Compare(b.input.At) })
	var kept []*view
	for _, v := range slices.Backward(views) {
		at := slices.IndexFunc(views, func(later *view) bool { return later.replaces(v) && !slices.ContainsFunc(views, later.isReplacedBy) })
		if at < 0 {
			kept = append(kept, v)
			continue
		}
		views[at].succeed(v)
	}
	slices.Reverse(kept)
	for _, v := range kept {
		// Feed.Order lets dated readings win, although the undated ones may be the later.
		isDatedWindow := func(other *view) bool { return !other.input.At.IsZero() && other.hasWindow() }
		if len(kept) > 1 && v.input.At.IsZero() && v.hasWindow() && slices.ContainsFunc(kept, isDatedWindow) {
			v.note(fabric.NoteUnread, fabric.Source{File: v.input.Name},
				"its counters have no dates, so it cannot be told whether they are later than the other collection of "+v.name)
		}
	}
	return kept
}

func (v *view) isReplacedBy(later *view) bool { return later.replaces(v) }

// replaces reports whether v is a later collection of all that an earlier one describes.
func (v *view) replaces(earlier *view) bool {
	if !v.input.Supersedes(earlier.input) || !v.isWhole() || !earlier.isWhole() {
		return false
	}
	if v.input.At.Sub(earlier.input.At) > sitting && v.listed.Known() {
		return true
	}
	return v.taker == earlier.taker && (v.taker != byHand || v.covers(earlier.host))
}

// isWhole tells a look at the whole host from a second reading of counters, or of one tool.
func (v *view) isWhole() bool {
	if v.taker != byHand || len(v.devices) == 0 {
		return v.taker != byHand || v.listed.Known()
	}
	for _, n := range v.netdevs {
		if n.mtu.seen() || n.qos.hasDCB() {
			return true
		}
	}
	return false
}

// covers reports whether h has read again the settings of each port that an earlier collection read, unless the port is gone.
func (h *host) covers(earlier *host) bool {
	inUse := map[string]bool{}
	for _, d := range h.devices {
		for _, p := range d.ports {
			inUse[p.netdev.value()] = true
		}
	}
	for name, old := range earlier.netdevs {
		n := h.netdevs[name]
		switch {
		case n == nil && h.listed.Known() && !inUse[name]:
		case old.qos.hasDCB() && (n == nil || !n.qos.hasDCB()), old.mtu.seen() && (n == nil || !n.mtu.seen()):
			return false
		}
	}
	for name, old := range earlier.devices {
		d := h.devices[name]
		if (d == nil && !h.listed.Known()) || (d != nil && old.statesToS() && !d.statesToS()) {
			return false
		}
	}
	return true
}

func (d *rdmaDevice) statesToS() bool {
	return slices.ContainsFunc(d.ports, func(p *rdmaPort) bool { return p.defaultToS.seen() || p.forcedToS.seen() })
}

// succeed takes the place of an earlier collection. If neither has a window of
// its own, the two readings of the counters make one.
func (v *view) succeed(earlier *view) {
	if (v.hasWindow() && !v.borrowed) || earlier.hasWindow() {
		v.note(fabric.NoteSkipped, fabric.Source{File: earlier.input.Name},
			"holds an earlier collection of "+v.name+"; the latest, in "+v.input.Name+", is judged")
		return
	}
	v.borrowed = true
	own := v.series()
	for key, series := range earlier.series() {
		if own[key] != nil && own[key].Len() > 0 {
			readings := *series
			readings.Absorb(own[key])
			*own[key] = readings
		}
	}
}

// join adds a view that is no older. The devices that its list leaves out are gone.
func (v *view) join(later *view) {
	if later.listed.Known() && (later.input.Supersedes(v.input) || later.input.Name == v.input.Name) {
		for name, d := range v.devices {
			d.removed = d.removed || later.devices[name] == nil
		}
	}
	v.absorb(later.host)
}

// series returns each series of counters, by a name that two views of a host share.
func (h *host) series() map[string]*counters.Series {
	all := map[string]*counters.Series{}
	for name, n := range h.netdevs {
		all["netdev "+name] = &n.statistics
		if n.slot != nil {
			all["function "+name] = &n.slot.errors
		}
	}
	for name, s := range h.hardware.signals {
		all["signal "+name] = &s.counts
	}
	for _, d := range h.devices {
		for _, p := range d.ports {
			all["hardware "+p.name()], all["standard "+p.name()] = &p.hardware, &p.standard
		}
	}
	return all
}

// hasWindow reports whether some counters were read twice.
func (h *host) hasWindow() bool {
	for _, series := range h.series() {
		if series.Len() > 1 {
			return true
		}
	}
	return false
}
