package host

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
)

// LoadHypervisor reads the snapshot of a machine whose VFs are given to others.
func LoadHypervisor(name string) (*snapshot.Snapshot, error) {
	var loaded *snapshot.Snapshot
	err := input.Walk(name, strings.NewReader(""), func(file input.File) error {
		data, err := file.ReadAll()
		if err != nil {
			return err
		}
		if text, _ := input.Text(data); loaded == nil && isSnapshot(text) {
			loaded, err = snapshot.Decode([]byte(text))
			return err
		}
		return fmt.Errorf("%s is not one snapshot; make one there with `rocevet collect -o FILE`", name)
	})
	if err == nil && loaded == nil {
		err = errors.New(name + " holds no snapshot")
	}
	if err != nil {
		return nil, fmt.Errorf("read the hypervisor: %w", err)
	}
	return loaded, nil
}

func hypervisorOf(s snapshot.Snapshot) *host {
	s.Hypervisor = nil
	return hostOfSnapshot(&s, "hypervisor")
}

// findHypervisors ties each virtual machine to the supplied hypervisor, or else to the one
// host that has a VF with its MAC address.
func findHypervisors(hosts []*host, supplied *snapshot.Snapshot) {
	var hypervisor *host
	if supplied != nil {
		hypervisor = hypervisorOf(*supplied)
	}
	owners := map[string]*host{} // nil where several hosts claim an address
	for _, h := range hosts {
		for _, n := range h.netdevs {
			for _, mac := range n.vfMACs {
				if other, claimed := owners[mac]; !claimed {
					owners[mac] = h
				} else if other != h {
					owners[mac] = nil
				}
			}
		}
	}
	for _, h := range hosts {
		h.hypervisor = cmp.Or(hypervisor, h.hypervisor)
		for _, n := range h.netdevs {
			if owner := owners[n.mac]; owner != nil && owner != h && h.hypervisor == nil && n.mac != noMAC {
				h.hypervisor = owner
			}
		}
	}
}

// noMAC is the address of a VF that was given none.
const noMAC = "00:00:00:00:00:00"
