package prose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric/hostrange"
)

// Place is a device, or something on it such as a port.
type Place struct{ Device, Part string }

// Places writes "gpu[001-003] eth0, eth1". It names the first few parts and counts the rest, but never leaves a device out.
func Places(places []Place, most int) string {
	var parts []string
	all, devicesOf, seen := make([]string, 0, len(places)), map[string][]string{}, make(map[Place]bool, len(places))
	for _, place := range places {
		if seen[place] {
			continue
		}
		if devicesOf[place.Part] == nil {
			parts = append(parts, place.Part)
		}
		seen[place], devicesOf[place.Part], all = true, append(devicesOf[place.Part], place.Device), append(all, place.Device)
	}
	var items, named []string
	previous := ""
	for _, part := range parts[:min(len(parts), most)] {
		item, devices := part, hostrange.Fold(devicesOf[part])
		if devices != previous || part == "" {
			item = strings.TrimSpace(devices + " " + part)
		}
		items, named, previous = append(items, item), append(named, devicesOf[part]...), devices
	}
	text := strings.Join(items, ", ")
	if more := len(all) - len(named); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
		if devices := distinct(all); len(devices) > len(distinct(named)) {
			text += ", on " + hostrange.Fold(devices)
		}
	}
	return text
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
