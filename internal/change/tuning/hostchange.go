// Package tuning derives the settings that a fabric should have, and writes the
// commands that make the change and undo it. It changes nothing itself.
package tuning

import (
	"fmt"
	"math"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
	"github.com/rocevet/rocevet/profiles"
)

// Change is a setting's value now and the value that it should have.
type Change[T comparable] struct{ Old, New T }

// change returns nil when the value is unknown or already right.
func change[T comparable](now fabric.Fact[T], wanted T) *Change[T] {
	if old, ok := now.Get(); ok && old != wanted {
		return &Change[T]{old, wanted}
	}
	return nil
}

// MTUChange is a new MTU for a port or for a netdev above it.
type MTUChange struct {
	Netdev string
	Change[fabric.Bytes]
}

// DSCPChange is one entry of the DSCP table. NoPriority stands for no entry.
type DSCPChange struct {
	DSCP fabric.DSCP
	Change[fabric.Priority]
}

// HostChange is what must change on one host port. A nil or empty field stays
// as it is. The fields are in the order in which they are written.
type HostChange struct {
	Port   string // the physical netdev
	Driver fabric.Driver
	// RDMA names the device and port that ToS belongs to; it may be nil.
	RDMA *fabric.RDMA

	MTU []MTUChange // bonds first, then the port, then what stands on them
	// Trust follows from DSCP on Linux: a port trusts DSCP while its table has an entry.
	Trust *Change[fabric.Trust]
	DSCP  []DSCPChange
	// GlobalPause comes before PFC, because turning it on clears PFC on mlx5.
	GlobalPause *Change[fabric.Pause]
	PFC         *Change[fabric.PrioritySet]
	Cable       *Change[fabric.Metres] // mlx5's PFC delay, in whole metres
	ToS         *Change[fabric.ToS]    // the default of RDMA-CM connections

	// Buffer is the receive buffer that RoCE needs. It is not written: Manual tells of it.
	Buffer *Change[fabric.Bytes]
	// Unknown names the settings that could not be compared, each with its reason.
	Unknown []string
	// Manual names what is wrong and has no command.
	Manual []string
}

// HostChangeAt compares a host's port with the profile. A setting whose value
// is unknown is left alone, since it could not be put back.
func HostChangeAt(e fabric.Endpoint, profile *profiles.Profile) HostChange {
	port := e.Port
	c := HostChange{Port: port.Name, RDMA: port.RDMA}
	if port.NIC != nil {
		c.Driver = port.NIC.Driver
	}
	c.compareMTU(port, profile)
	c.compareToS(port, profile)
	if port.NIC != nil && port.NIC.Virtual {
		c.Manual = append(c.Manual, "this is a virtual function: trust, the DSCP map and PFC are set on its physical function")
		return c
	}
	c.compareMarking(&port.QoS, profile)
	c.comparePause(&port.QoS, profile)
	c.compareBuffer(lossless.ClassAt(e, profile.RoCE.Priority, profile), profile)
	if lock := driver.NewWriter(port, "").Lock(); lock != "" && (len(c.DSCP) > 0 || c.PFC != nil) {
		c.Trust, c.DSCP, c.PFC = nil, nil, nil
		c.Manual = append(c.Manual, "the driver refuses DCB settings while its firmware owns DCBX: "+lock+", then tune again")
	}
	return c
}

func (c *HostChange) unknown(setting string, gap fabric.Gap) {
	c.Unknown = append(c.Unknown, describeGap(setting, gap))
}

func describeGap(setting string, gap fabric.Gap) string {
	if gap.Remedy != "" {
		return fmt.Sprintf("%s: %v (%s)", setting, gap, gap.Remedy)
	}
	return fmt.Sprintf("%s: %v", setting, gap)
}

func (c *HostChange) compareMTU(port *fabric.Port, profile *profiles.Profile) {
	compare := func(netdev string, mtu fabric.Fact[fabric.Bytes]) {
		switch old, ok := mtu.Get(); {
		case !ok:
			c.unknown("MTU of "+netdev, mtu.Gap())
		case old < profile.RoCE.MTU+driver.MTUOverhead(port):
			c.MTU = append(c.MTU, MTUChange{netdev, Change[fabric.Bytes]{old, fabric.EthernetMTUFor(profile.RoCE.MTU)}})
		}
	}
	var uppers []fabric.Upper
	if port.RDMA != nil {
		uppers = port.RDMA.Uppers
	}
	// A bond passes its MTU down to its members, and a VLAN cannot exceed its parent.
	for _, upper := range uppers {
		if upper.Kind == "bond" {
			compare(upper.Name, upper.MTU)
		}
	}
	compare(port.Name, port.MTU)
	for _, upper := range uppers {
		if upper.Kind != "bond" {
			compare(upper.Name, upper.MTU)
		}
	}
}

func (c *HostChange) compareToS(port *fabric.Port, profile *profiles.Profile) {
	if port.RDMA == nil || profile.Trust != profiles.TrustDSCP {
		return
	}
	wanted := profile.RoCE.DSCP
	if forced, ok := port.RDMA.ForcedToS.Get(); ok {
		if forced.DSCP() != wanted {
			c.Manual = append(c.Manual, fmt.Sprintf("traffic_class forces ToS %d on every connection: write %d to it", forced, wanted.ToS()))
		}
	} else if tos, ok := port.RDMA.DefaultToS.Get(); !ok {
		c.unknown("default ToS", port.RDMA.DefaultToS.Gap())
	} else if tos.DSCP() != wanted {
		c.ToS = &Change[fabric.ToS]{tos, wanted.ToS()}
	}
}

func (c *HostChange) compareMarking(qos *fabric.QoS, profile *profiles.Profile) {
	if profile.Trust == profiles.TrustAny {
		return
	}
	trust, ok := qos.Trust.Get()
	switch {
	case !ok:
		c.unknown("trust", qos.Trust.Gap())
		return
	case trust == fabric.TrustDSCP && qos.DSCP == nil:
		c.unknown("DSCP map", fabric.Gap{})
		return
	}
	c.Trust = change(qos.Trust, fabric.Trust(profile.Trust))
	old := dscpTable(qos)
	for d, wanted := range wantedTable(old, driver.Of(c.Driver), profile) {
		if wanted != old[d] {
			c.DSCP = append(c.DSCP, DSCPChange{fabric.DSCP(d), Change[fabric.Priority]{old[d], wanted}})
		}
	}
}

// dscpTable has NoPriority where the kernel has no entry.
func dscpTable(qos *fabric.QoS) (table [fabric.DSCPCount]fabric.Priority) {
	for d := range table {
		table[d] = fabric.NoPriority
		if priority, ok := qos.PriorityOf(fabric.DSCP(d)).Get(); ok && qos.Trust.Value() == fabric.TrustDSCP {
			table[d] = priority
		}
	}
	return table
}

func wantedTable(old [fabric.DSCPCount]fabric.Priority, family *driver.Family, profile *profiles.Profile) [fabric.DSCPCount]fabric.Priority {
	table := old
	if profile.Trust == profiles.TrustPCP {
		for d := range table {
			table[d] = fabric.NoPriority
		}
		return table
	}
	if profile.ECN.Mode == profiles.Needed {
		table[profile.CNP.DSCP] = profile.CNP.Priority
	}
	table[profile.RoCE.DSCP] = profile.RoCE.Priority
	if family.NeedsWholeDSCPTable && table != old {
		for d := range table {
			if table[d] == fabric.NoPriority {
				table[d] = fabric.Priority(d >> 3)
			}
		}
	}
	return table
}

// wantedPFC keeps the priorities that the profile allows, and adds RoCE's.
func wantedPFC(now fabric.PrioritySet, profile *profiles.Profile) fabric.PrioritySet {
	wanted := now & profile.Lossless()
	if profile.PFC.Mode == profiles.Needed {
		wanted |= fabric.Priorities(profile.RoCE.Priority)
	}
	return wanted
}

func (c *HostChange) comparePause(qos *fabric.QoS, profile *profiles.Profile) {
	if profile.PFC.Mode == profiles.Ignored {
		return
	}
	if !qos.GlobalPause.Known() {
		c.unknown("802.3x pause", qos.GlobalPause.Gap())
	}
	if !qos.PFC.Known() {
		c.unknown("PFC", qos.PFC.Gap())
	}
	c.GlobalPause = change(qos.GlobalPause, profile.Pause())
	c.PFC = change(qos.PFC, wantedPFC(qos.PFC.Value(), profile))
}

// compareBuffer raises the cable length of a port whose driver derives
// headroom from it, where the buffer has room for the result.
func (c *HostChange) compareBuffer(class lossless.Class, profile *profiles.Profile) {
	sizing := driver.Of(c.Driver).Buffers
	if sizing == nil || profile.PFC.Mode != profiles.Needed || !class.CableSetting.Known() {
		return
	}
	cable := max(class.CableSetting.Value(), fabric.Metres(math.Ceil(float64(class.Cable.Value()))))
	if cable > sizing.MaxCable {
		c.Manual = append(c.Manual, fmt.Sprintf("the driver takes a cable length of at most %v, and the cable is %v", sizing.MaxCable, cable))
		return
	}
	link := physics.Link{Speed: class.Speed.Value(), Cable: cable, MTU: class.PortMTU.Value()}
	for _, mtu := range c.MTU {
		link.MTU = max(link.MTU, mtu.New)
	}
	size, ok := class.Buffer.Size.Get()
	if least := sizing.Minimum(link); ok && size < least {
		c.Buffer = &Change[fabric.Bytes]{size, physics.RoundUp(least, sizing.Cell)}
		c.Manual = append(c.Manual, fmt.Sprintf(
			"the receive buffer of priority %v has %d bytes, and %v over %v needs %d: enlarge it with %s, then tune again",
			profile.RoCE.Priority, size, link.Speed, cable, c.Buffer.New, sizing.Resize))
		return
	}
	c.Cable = change(class.CableSetting, cable)
}
