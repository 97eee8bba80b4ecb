package apply

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Hazards is what an operator should know before some steps are taken.
type Hazards struct {
	Warnings []string `json:"warnings"`
	// Obstacles stop the change unless it is forced.
	Obstacles []string `json:"obstacles"`
}

func noHazards() Hazards { return Hazards{Warnings: []string{}, Obstacles: []string{}} }

// dcbxAgent is the daemon that negotiates DCBX on the host and writes the result.
const dcbxAgent = "lldpad"

// Assess returns the hazards of taking the steps on a host.
func Assess(k Kernel, host *fabric.Device, steps []Step) Hazards {
	h := noHazards()
	for _, port := range host.Ports {
		touched := touchedSettings(port, steps)
		if len(touched) == 0 {
			continue
		}
		if family := driver.OfNIC(port); touched[namePFC] && family.PFCResetsLink {
			h.Warnings = append(h.Warnings, port.Name+": changing the PFC priorities takes an "+string(family.ID)+" link down and up")
		}
		if touched[nameMTU] {
			h.Warnings = append(h.Warnings, port.Name+": many drivers reset the port to change its MTU, and the switch must allow the new size")
		}
		h.checkQueuePairs(port.RDMA)
		if touched[namePFC] || touched[nameDSCP] || touched[nameBuffers] {
			h.checkDCBX(k, port)
		}
	}
	return h
}

// touchedSettings names what the steps change on a port, or on a netdev above it.
func touchedSettings(port *fabric.Port, steps []Step) map[string]bool {
	touched := map[string]bool{}
	for _, step := range steps {
		isUpper := func(upper fabric.Upper) bool { return upper.Name == step.Netdev }
		if step.Netdev == port.Name || (port.RDMA != nil && slices.ContainsFunc(port.RDMA.Uppers, isUpper)) {
			touched[step.Setting] = true
		}
	}
	return touched
}

func (h *Hazards) checkQueuePairs(rdma *fabric.RDMA) {
	if rdma == nil {
		return
	}
	if pairs, ok := rdma.QueuePairs.Get(); !ok {
		h.obstruct("%s: cannot tell whether queue pairs are in use: %v", rdma.Name(), rdma.QueuePairs.Gap())
	} else if pairs.Total > 0 {
		h.obstruct("%s: queue pairs are in use (%d); `rdma resource show qp` names their owners", rdma.Name(), pairs.Total)
	}
}

func (h *Hazards) checkDCBX(k Kernel, port *fabric.Port) {
	if port.QoS.DCBX.Value() == fabric.DCBXFirmware {
		h.obstruct("%s: the adapter's firmware owns DCBX, and may refuse or overwrite the change", port.Name)
	} else if k.Running(dcbxAgent) {
		h.obstruct("%s is running, and may overwrite the change with what it negotiates", dcbxAgent)
	}
}

// obstruct adds an obstacle once, although the members of a bond share it.
func (h *Hazards) obstruct(format string, arguments ...any) {
	if obstacle := fmt.Sprintf(format, arguments...); !slices.Contains(h.Obstacles, obstacle) {
		h.Obstacles = append(h.Obstacles, obstacle)
	}
}
