package switches

import (
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// ReadLLDPD reads the output of lldpctl, which both systems run. It returns nil
// unless the block is that, and lists one of the system's ports.
func ReadLLDPD(block input.Block, isPort func(string) bool) *Report {
	neighbours := host.SwitchNeighbours(block)
	report := &Report{At: block.At}
	for _, name := range slices.SortedFunc(maps.Keys(neighbours), fabric.CompareNames) {
		if isPort(name) {
			report.Port(name).Neighbours = neighbours[name]
		}
	}
	if len(report.Ports) == 0 {
		return nil
	}
	return report
}
