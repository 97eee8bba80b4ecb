package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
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
	if lock := p.commands().Lock(); lock != "" {
		fix = slices.Insert(fix, 0, "# first "+lock)
	}
	return p.onHost(o, fix, p.commands().Show(object), undo...)
}

// trustCommands make a host trust a marking. DSCP comes with the profile's two entries.
func (p port) trustCommands(trust fabric.Trust) []string {
	return p.commands().Marking(trust,
		driver.DSCPEntry{DSCP: p.profile.RoCE.DSCP, New: p.profile.RoCE.Priority},
		driver.DSCPEntry{DSCP: p.profile.CNP.DSCP, New: p.profile.CNP.Priority})
}
