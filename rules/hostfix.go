package rules

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// netdev returns the port's name as a word of a shell command.
func (p port) netdev() string { return quote.Shell(p.Port.Netdev()) }

// commands spells the commands for a host's port.
func (p port) commands() driver.Writer { return driver.NewWriter(p.Port, "") }

// onHost gives a fault of a host's QoS its commands. A switch keeps the rule's advice.
func (p port) onHost(o outcome, fix []string, verify string, undo ...string) outcome {
	if p.Device.Kind != fabric.Host {
		return o
	}
	if p.nic().Virtual {
		fix = slices.Insert(fix, 0, "# on the host that owns the physical function:")
	}
	return o.fixedBy(fix...).verifiedBy(verify).undoneBy(undo...)
}

// throughDCB is onHost for a setting that the driver may refuse while its firmware owns DCBX.
func (p port) throughDCB(o outcome, fix []string, object driver.Object, undo ...string) outcome {
	if unlock, relock := p.commands().Unlock(); unlock != "" {
		fix, undo = slices.Insert(fix, 0, unlock), append(undo, relock)
	}
	if reset := p.commands().PortReset(); reset != "" {
		fix = slices.Insert(fix, 0, "# "+reset+"; `rocevet apply` puts those back")
	}
	if lock := p.commands().Lock(); lock != "" {
		fix = slices.Insert(fix, 0, "# "+lock)
	}
	return p.onHost(o, fix, p.commands().Show(object), undo...)
}

// trustCommands make a host trust a marking. DSCP comes with the profile's two entries.
func (p port) trustCommands(trust fabric.Trust) []string {
	return p.commands().Marking(trust,
		driver.DSCPEntry{DSCP: p.profile.RoCE.DSCP, Old: fabric.NoPriority, New: p.profile.RoCE.Priority},
		driver.DSCPEntry{DSCP: p.profile.CNP.DSCP, Old: fabric.NoPriority, New: p.profile.CNP.Priority})
}

// withCableFix gives a fault the commands that make the driver size its headroom for the link's cable, or says why there are none.
func (p port) withCableFix(o outcome, class lossless.Class, link physics.Link) outcome {
	w, setting := p.commands(), class.CableSetting.Value()
	buffers, err := class.Sizing.Refit(&p.Port.QoS, link, setting)
	if err != nil {
		return o.fixedBy(fmt.Sprintf("The driver's cable setting should be %v, but %v.", link.Cable, err))
	}
	return p.onHost(o, []string{"# " + driver.BuffersLeaveFirmware, w.SetBuffers(buffers), w.Cable(link.Cable)},
		w.Show(driver.PFC), w.Cable(setting), w.SetBuffers(p.Port.QoS.Buffers().Value()))
}

// withMTUFix gives the fault of a netdev that is too small the commands that raise those which carry RoCE.
func (p port) withMTUFix(o outcome, netdev string) outcome {
	choice := p.subnets.Choose(p.Endpoint, p.peers[p.Port].Port, p.profile)
	var fix, undo []string
	if slices.Contains(choice.Left, netdev) {
		fix = []string{"# nothing shows that " + quote.Shell(netdev) + " carries RoCE: raise its MTU only if it does"}
	}
	for _, raise := range choice.Raises {
		if raise.Netdev == p.Port.Name {
			raise.Netdev = netdevOrBond(p.Port)
		}
		if command := driver.SetMTU(raise.Netdev, raise.New); !slices.Contains(fix, command) {
			fix, undo = append(fix, command), slices.Insert(undo, 0, driver.SetMTU(raise.Netdev, raise.Old))
		}
	}
	return o.fixedBy(fix...).verifiedBy("ip link show dev " + quote.Shell(netdev)).undoneBy(undo...)
}

// netdevOrBond names the netdev that sets a port's MTU: a bond passes its own down.
func netdevOrBond(p *fabric.Port) string {
	if p.RDMA != nil && p.RDMA.Bond != nil {
		return p.RDMA.Bond.Name
	}
	return p.Netdev()
}
