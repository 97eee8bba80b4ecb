package rules

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// netdev returns the port's name as a word of a shell command.
func (p port) netdev() string { return quote.Shell(p.Port.Name) }

// qosNetdev is netdev for QoS settings, which a VF takes from its PF.
func (p port) qosNetdev() string {
	if from := p.nic().QoSFrom; from != "" {
		return quote.Shell(from)
	}
	return p.netdev()
}

// onHost gives a fault of a host's port its commands. A switch keeps the
// rule's advice.
func (p port) onHost(o outcome, fix, verify, undo string) outcome {
	if p.Device.Kind != fabric.Host {
		return o
	}
	if p.nic().Virtual {
		fix = "# on the host that owns the physical function:\n" + fix
	}
	if p.nic().Driver == fabric.Ice && p.Port.QoS.DCBX.Value() == fabric.DCBXFirmware {
		fix = p.takeDCBXCommand() + "\n" + fix
	}
	return o.fixedBy(fix).verifiedBy(verify).undoneBy(undo)
}

func (p port) takeDCBXCommand() string {
	switch {
	case p.nic().Driver == fabric.Ice:
		return "ethtool --set-priv-flags " + p.qosNetdev() + " fw-lldp-agent off"
	case p.nic().VendorTools:
		return "mlnx_qos -i " + p.qosNetdev() + " --dcbx os"
	}
	return "dcb dcbx set dev " + p.qosNetdev() + " host ieee"
}

func (p port) pfcCommand(set fabric.PrioritySet) string {
	if p.nic().VendorTools {
		flags := make([]string, fabric.PriorityCount)
		for priority := range flags {
			flags[priority] = fmt.Sprint(uint8(set) >> priority & 1)
		}
		return "mlnx_qos -i " + p.qosNetdev() + " --pfc " + strings.Join(flags, ",")
	}
	command := "dcb pfc set dev " + p.qosNetdev() + " prio-pfc all:off"
	for _, priority := range set.List() {
		command += fmt.Sprintf(" %v:on", priority)
	}
	return command
}

func (p port) mapCommand(dscp fabric.DSCP, priority fabric.Priority) string {
	if p.nic().VendorTools {
		return fmt.Sprintf("mlnx_qos -i %s --dscp2prio set,%d,%v", p.qosNetdev(), dscp, priority)
	}
	return fmt.Sprintf("dcb app replace dev %s dscp-prio %d:%v", p.qosNetdev(), dscp, priority)
}

// trustCommand relies on Linux drivers trusting DSCP while the table has an entry.
func (p port) trustCommand(trust fabric.Trust) string {
	switch {
	case p.nic().VendorTools:
		return "mlnx_qos -i " + p.qosNetdev() + " --trust " + string(trust)
	case trust == fabric.TrustDSCP:
		return fmt.Sprintf("%s %d:%v", p.mapCommand(p.profile.RoCE.DSCP, p.profile.RoCE.Priority), p.profile.CNP.DSCP, p.profile.CNP.Priority)
	}
	return "dcb app flush dev " + p.qosNetdev() + " dscp-prio"
}

// showCommand prints one of dcb's objects, such as "pfc".
func (p port) showCommand(object string) string {
	if p.nic().VendorTools {
		return "mlnx_qos -i " + p.qosNetdev()
	}
	return "dcb " + object + " show dev " + p.qosNetdev()
}
