package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// SwitchNeighbours reads lldpd's output from a switch that runs it, by local
// port. It returns nil for any other block, and for lldpd's output from a host.
func SwitchNeighbours(block input.Block) map[string][]fabric.Neighbour {
	head := strings.TrimSpace(block.Text[:min(len(block.Text), input.HeadSize)])
	isLLDPD := strings.Contains(head, "LLDP neighbors:") || strings.HasPrefix(head, "lldp.") ||
		(strings.HasPrefix(head, "{") && strings.HasPrefix(strings.TrimSpace(head[1:]), `"lldp"`))
	if !isLLDPD || !isSwitchLLDP(block.Text) {
		return nil
	}
	h := newHost("", "", block.File)
	parseLLDPD(&output{Block: block, format: lldpd, h: h})
	neighbours := map[string][]fabric.Neighbour{}
	for name, n := range h.netdevs {
		neighbours[name] = n.seenNeighbours()
	}
	return neighbours
}
