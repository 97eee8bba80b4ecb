package settings

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Other sums up something that was read and is no device.
type Other struct {
	Kind    string `json:"kind"` // "capture", "probe", "drbd", "longhorn-node" or "longhorn-volume"
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func othersOf(model *fabric.Fabric) []Other {
	var others []Other
	add := func(kind, name, format string, args ...any) {
		others = append(others, Other{kind, name, fmt.Sprintf(format, args...)})
	}
	for _, c := range model.Captures {
		add("capture", c.Name(), "%d packets, %d of them RoCE, in %d connections", c.Counts.Packets, c.Counts.RoCE, len(c.Connections))
	}
	for _, path := range model.Paths {
		add("probe", path.Node, "to %s, from %d source ports", path.PeerName(), len(path.Ports))
	}
	for _, config := range model.Storage.DRBD {
		for _, c := range config.Connections {
			var paths []string
			for _, ends := range c.Paths {
				paths = append(paths, fmt.Sprintf("%s %s to %s %s", ends[0].Host, stated(ends[0].Address), ends[1].Host, stated(ends[1].Address)))
			}
			add("drbd", c.Resource, "transport %s, rcvbuf-size %s, max-buffers %s; %s",
				stated(c.Transport), stated(c.ReceiveBuffer), stated(c.MaxBuffers), strings.Join(paths, ", "))
		}
	}
	if longhorn := model.Storage.Longhorn; longhorn != nil {
		for _, node := range longhorn.Nodes {
			add("longhorn-node", node.Name, "V2 engine %v, address %s, interrupt mode %s, cores %s", node.RunsV2, stated(node.Address),
				stated(node.InterruptMode), stated(node.Cores))
		}
		for _, volume := range longhorn.Volumes.Value() {
			add("longhorn-volume", volume.Name, "attached %v, transport %s, %d replicas", volume.Attached, stated(volume.Transport),
				len(volume.Replicas))
		}
	}
	return others
}

func stated[T any](fact fabric.Fact[T]) string {
	if !fact.Known() {
		return "unknown"
	}
	return fmt.Sprint(fact.Value())
}
