package driver

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// remap is Marking for a family with FragileDSCPTable. The table stays in use unless the
// trust mode is meant to change, and then what the driver overwrites is written again.
func (w Writer) remap(trust fabric.Trust, entries []DSCPEntry) []string {
	switch trust {
	case "":
	case fabric.TrustDSCP:
		commands := w.syntax.marking(w.netdev, trust, entries)
		if w.SplitsClasses() {
			return commands
		}
		return append(commands, w.sameETS())
	default:
		commands := append(w.syntax.marking(w.netdev, trust, entries), w.sameETS())
		if pfc := w.port.QoS.PFC.Value(); pfc != 0 {
			commands = append(commands, w.PFC(pfc))
		}
		return commands
	}
	add := func(dscp fabric.DSCP, priority fabric.Priority) []string {
		return w.syntax.marking(w.netdev, "", []DSCPEntry{{dscp, fabric.NoPriority, priority}})
	}
	remove := func(dscp fabric.DSCP, priority fabric.Priority) []string {
		commands := w.syntax.marking(w.netdev, "", []DSCPEntry{{dscp, priority, fabric.NoPriority}})
		if w.repeatable {
			commands[0] += " || true" // the entry may be gone; if it stays, the command after this one fails
		}
		return commands
	}
	var first, moves, last []string
	for _, e := range entries {
		switch {
		case e.Old == fabric.NoPriority:
			first = append(first, add(e.DSCP, e.New)...)
		case e.New == fabric.NoPriority:
			last = append(last, remove(e.DSCP, e.Old)...)
		default:
			moves = slices.Concat(moves, remove(e.DSCP, e.Old), add(e.DSCP, e.New))
		}
	}
	if len(entries) == 1 && moves != nil && !w.mapsOtherThan(entries[0].DSCP) {
		// The driver gives these two the same priority before they are added and after they are deleted.
		dscp, priority := fabric.DSCP(0), fabric.Priority(0)
		if entries[0].DSCP == dscp {
			dscp, priority = 9, 1
		}
		first = append([]string{"# a spare entry keeps the table from being empty, which would clear PFC and ETS"}, add(dscp, priority)...)
		last = remove(dscp, priority)
	}
	return slices.Concat(first, moves, last)
}

func (w Writer) mapsOtherThan(dscp fabric.DSCP) bool {
	for other := range fabric.DSCP(fabric.DSCPCount) {
		if other != dscp && w.port.QoS.PriorityOf(other).Known() {
			return true
		}
	}
	return false
}

// SplitsClasses reports whether the ETS table that the driver writes with the first DSCP
// entry must stay. It must where all priorities share one class, since RoCE needs its own.
func (w Writer) SplitsClasses() bool {
	ets, known := w.port.QoS.ETS().Get()
	return w.family.FragileDSCPTable && w.port.QoS.Trust.Value() != fabric.TrustDSCP && known && ets.ClassOf == [fabric.PriorityCount]uint8{}
}

// sameETS writes the port's present ETS table.
func (w Writer) sameETS() string {
	ets, known := w.port.QoS.ETS().Get()
	if !known {
		return "# this overwrites ETS, which the input does not show: note `" + w.Show("ets") + "` first, and set it again"
	}
	willing := ""
	if on, known := w.port.QoS.Willing.Get(); known {
		willing = " willing " + onOff(on)
	}
	return fmt.Sprintf("dcb ets set dev %s%s tc-tsa%s tc-bw%s prio-tc%s",
		w.netdev, willing, indexed(ets.Discipline), indexed(ets.Share), indexed(ets.ClassOf))
}
