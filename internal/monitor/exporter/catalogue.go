package exporter

import (
	"slices"
	"strings"
)

// Group is a kind of metric.
type Group string

// The groups. Counters and Settings also have the labels of their port.
const (
	Verdicts Group = "Verdicts and the exporter"
	Counters Group = "Counters"
	Settings Group = "Settings"
)

// Declaration describes a metric for the manual.
type Declaration struct {
	Group      Group
	Name, Help string
	Labels     []string
}

var declarations = map[string]Declaration{}

func declare(group Group, name, help string, labels ...string) metric {
	declarations[name] = Declaration{group, name, help, labels}
	return metric{name, help}
}

// Declarations returns the metrics of a group, by name.
func Declarations(group Group) (all []Declaration) {
	for _, d := range declarations {
		if d.Group == group {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b Declaration) int { return strings.Compare(a.Name, b.Name) })
	return all
}
