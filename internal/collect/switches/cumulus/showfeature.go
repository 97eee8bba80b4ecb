package cumulus

import (
	"slices"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// The listings of one feature look the same for a port and for any profile.

// isInForce reports whether the listing is known to be about a port or the global profile.
func (l *listing) isInForce() bool {
	return l.port != "" || slices.Contains(l.block.Args, globalProfileName)
}

// readFeature reports whether the properties are those of a mapping or PFC profile.
func (l *listing) readFeature(values properties) bool {
	switch {
	case !l.isInForce():
		return false
	case values.has("port-default-sp") && values.has("trust"):
		l.policy().trust = property(l, values, "trust", asShownTrust)
	case slices.Contains(l.block.Args, featurePFC) && values.has("rx"):
		p := l.policy()
		p.cable = property(l, values, "cable-length", asCable)
		p.pfc = bothWays(property(l, values, "[switch-priority]", asShownSet), property(l, values, "rx", asSwitch),
			property(l, values, "tx", asSwitch))
	default:
		return false
	}
	return true
}

func (l *listing) readCodeRow(table switches.Table, row switches.Row) {
	l.mapCodes(table, row, "switch-priority", "802.1p")
}

func (l *listing) readQueueMapRow(table switches.Table, row switches.Row) {
	for _, priority := range cell(l, table, row, "switch-priority", asShownSet).Value().List() {
		l.policy().queues[priority] = cell(l, table, row, "traffic-class", asQueue)
	}
}

func (l *listing) readSchedulerRow(table switches.Table, row switches.Row) {
	for _, queue := range cell(l, table, row, "traffic-class", asShownSet).Value().List() {
		text := table.Cell(row, "mode")
		if text != "strict" {
			text += "-" + table.Cell(row, "bw-percent")
		}
		l.policy().schedulers[queue] = parseShown(l, shownValue{text, row.Line}, "mode", asShownScheduler)
	}
}

func (l *listing) readCurveRow(table switches.Table, row switches.Row) {
	for _, queue := range cell(l, table, row, "traffic-class", asShownSet).Value().List() {
		marks := cell(l, table, row, "ecn", asSwitch)
		l.policy().curves[queue] = fabric.ECN{
			Enabled: marks, Drops: dropsInstead(cell(l, table, row, "red", asSwitch), marks),
			Min: cell(l, table, row, "min th", asShownThreshold), Max: cell(l, table, row, "max th", asShownThreshold),
			Pmax: cell(l, table, row, "probability", asPercentage),
		}
	}
}
