package driver

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/fabric"
)

// dcb is the syntax of iproute2.
type dcb struct{}

func (dcb) show(netdev string, object Object) string {
	return "dcb " + string(object) + " show dev " + netdev
}
func (dcb) takeDCBX(netdev string) string { return "dcb dcbx set dev " + netdev + " host ieee" }
func (dcb) cable(netdev string, metres int) string {
	return fmt.Sprintf("dcb pfc set dev %s delay %d", netdev, metres)
}

func (dcb) pfc(netdev string, set fabric.PrioritySet) string {
	command := "dcb pfc set dev " + netdev + " prio-pfc all:off"
	for _, priority := range set.List() {
		command += " " + priority.String() + ":on"
	}
	return command
}

// marking relies on Linux drivers trusting DSCP while the table has an entry.
func (dcb) marking(netdev string, trust fabric.Trust, entries []DSCPEntry) (commands []string) {
	if trust != "" && trust != fabric.TrustDSCP {
		return []string{"dcb app flush dev " + netdev + " dscp-prio"}
	}
	var set, deleted string
	for _, e := range entries {
		if e.New != fabric.NoPriority {
			set += fmt.Sprintf(" %d:%v", e.DSCP, e.New)
		} else {
			deleted += fmt.Sprintf(" %d:%v", e.DSCP, e.Old)
		}
	}
	if set != "" {
		commands = append(commands, "dcb app replace dev "+netdev+" dscp-prio"+set)
	}
	if deleted != "" {
		commands = append(commands, "dcb app del dev "+netdev+" dscp-prio"+deleted)
	}
	return commands
}

func (dcb) defaultToS(rdma *fabric.RDMA, tos fabric.ToS) []string {
	return append([]string{"modprobe -q rdma_cm || true"}, setCMDefault(rdma, "default_roce_tos", fmt.Sprint(tos))...)
}
