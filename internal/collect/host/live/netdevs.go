package live

import (
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
)

// netdev is a network interface that matters to an RDMA device. It does not
// change after the survey that found it.
type netdev struct {
	name           string
	index, address string // as the tree shows them
	role           role
	driver         map[string]string
}

type role uint8

const (
	stacked role = iota // a VLAN, bond or the like
	wire                // at the bottom of the stack: it has the QoS and the counters
	parent              // a VF's physical function: it has the QoS
)

func (n *netdev) folder() string { return netdevFolder + "/" + n.name }

func (n *netdev) subject() subject { return subject{folder: n.folder()} }

// maxNetdevs bounds the stack of one device. Each pod's macvlan can be in it.
const maxNetdevs = 1024

// findNetdevs records the netdevs that a device names, those above and below
// them, and the physical function of a VF.
func findNetdevs(record *recorder, r *round, starts, parents []string) []*netdev {
	var found []*netdev
	seen := map[string]bool{}
	for queue := slices.Concat(starts, parents); len(queue) > 0 && len(found) < maxNetdevs; queue = queue[1:] {
		n := &netdev{name: queue[0]}
		if seen[n.name] || !isFileName(n.name) {
			continue
		}
		seen[n.name] = true
		// A representor's port name is like pf0vf1, and the uplink's like p0.
		if strings.Contains(record.optional(n.folder()+"/phys_port_name"), "pf") {
			continue
		}
		neighbours := n.survey(record, r)
		if found = append(found, n); slices.Contains(parents, n.name) {
			n.role = parent
		} else {
			queue = append(queue, neighbours...)
		}
	}
	return found
}

func isFileName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// survey reads a netdev's slow facts, and returns the netdevs next to it in the stack.
func (n *netdev) survey(record *recorder, r *round) (neighbours []string) {
	folder := n.folder()
	record.fetch(host.OnNetdev, host.Rarely, n.subject())
	n.index, n.address = record.Files[folder+"/ifindex"], record.Files[folder+"/address"]
	isBridge := strings.Contains(record.Files[folder+"/uevent"], "DEVTYPE=bridge")
	entries, _ := record.tree.list(folder)
	below := strings.Fields(record.Files[folder+"/bonding/slaves"])
	isBond := len(below) > 0
	for _, entry := range entries {
		if upper, ok := strings.CutPrefix(entry, "upper_"); ok {
			neighbours = append(neighbours, upper)
		}
		// A bridge's other ports have nothing to do with the device.
		if lower, ok := strings.CutPrefix(entry, "lower_"); ok && !isBridge && !isBond {
			record.Files[folder+"/"+entry] = lower
			below = append(below, lower)
		}
	}
	if master := record.Files[folder+"/master"]; master != "" {
		neighbours = append(neighbours, path.Base(master))
	}
	link, err := r.link(n)
	if len(below) == 0 && !isBridge && link.Kind != "openvswitch" {
		n.role = wire
		readPCIFunction(record, folder)
		record.fetch(host.OnWire, host.Rarely, n.subject())
		if err == nil {
			n.driver, _ = r.options.Kernel.Driver(n.name)
		}
	}
	return append(neighbours, below...)
}

// query returns what the kernel says about the netdev in this round.
func (n *netdev) query(r *round) snapshot.Netdev {
	link, err := r.link(n)
	answer := snapshot.Netdev{Link: link}
	switch {
	case !succeeded(&answer, snapshot.QueryAddresses, err) && n.role != stacked:
		for _, query := range []snapshot.Query{snapshot.QueryDCB, snapshot.QueryPause, snapshot.QueryStormTimeout} {
			answer.Errors[query] = err.Error()
		}
	case n.role != stacked:
		answer = r.queryQoS(link)
		answer.Driver = n.driver
	}
	return answer
}
