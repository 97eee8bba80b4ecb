// Package tuning derives the settings that a fabric should have, and writes the
// commands that make the change and undo it. It changes nothing itself.
package tuning

import (
	"fmt"
	"math"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/mtuchoice"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/internal/physics/lossless"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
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

	MTU    []mtuchoice.Raise
	whyMTU string
	// MTUIsLeast is true when nothing shows the MTU of the subnet.
	MTUIsLeast bool
	// Trust follows from DSCP on Linux: a port trusts DSCP while its table has an entry.
	Trust *Change[fabric.Trust]
	DSCP  []DSCPChange
	// SplitsClasses is true when the ETS table that the driver writes along with the trust mode stays.
	SplitsClasses bool
	// GlobalPause comes before PFC, because turning it on clears PFC on mlx5.
	GlobalPause *Change[fabric.Pause]
	PFC         *Change[fabric.PrioritySet]
	// Buffers is set together with Cable, a length in whole metres that takes effect only with them.
	Buffers *Change[fabric.ReceiveBuffers]
	Cable   *Change[fabric.Metres]
	ToS     *Change[fabric.ToS] // the default of RDMA-CM connections

	// Buffer is the receive buffer that RoCE needs, where no command can give it. Manual tells of it.
	Buffer *Change[fabric.Bytes]
	// Unknown names the settings that could not be compared, each with its reason.
	Unknown []string
	// Manual names what is wrong and has no command.
	Manual []string
}

func (c *HostChange) writesDCB() bool { return len(c.DSCP) > 0 || c.PFC != nil }

// hostChange compares a host's port with its profile. A setting whose value
// is unknown is left alone, since it could not be put back.
func (t *tuner) hostChange(e fabric.Endpoint, profile *profiles.Profile) HostChange {
	port := e.Port
	c := HostChange{Port: port.Name, RDMA: port.RDMA}
	if port.NIC != nil {
		c.Driver = port.NIC.Driver
	}
	if !t.leaves(e, ruleid.NetMTU) {
		c.takeMTUs(t.subnets.Choose(e, t.peers[port].Port, profile))
	}
	if !t.leaves(e, ruleid.RoCEToS) {
		c.compareToS(port, profile)
	}
	if port.NIC != nil && port.NIC.Virtual {
		c.Manual = append(c.Manual, "this is a virtual function: trust, the DSCP map and PFC are set on its physical function")
		return c
	}
	c.compareMarking(&port.QoS, profile, mappings{
		roce: !t.leaves(e, ruleid.QoSTrust, ruleid.QoSDSCPMap), cnp: !t.leaves(e, ruleid.QoSTrust, ruleid.QoSCNPMap),
		rest: !t.options.FaultsOnly,
	})
	if profile.Trust == profiles.TrustPCP && c.Trust != nil && t.finding(e, ruleid.QoSDSCPMap).Status == rules.Fail {
		c.Trust, c.DSCP = nil, nil
		c.Manual = append(c.Manual, "DSCP stays trusted, since untagged RoCE would fall to priority 0: move the address to a VLAN, then tune again")
	}
	if profile.PFC.Mode != profiles.Ignored && !t.leaves(e, ruleid.PFCGlobalPause) {
		c.comparePause(port, profile)
	}
	if profile.PFC.Mode != profiles.Ignored && !t.leaves(e, ruleid.PFCPriorities) {
		c.comparePFC(&port.QoS, profile)
	}
	if !t.leaves(e, ruleid.PFCHeadroom) {
		c.compareCable(e, profile)
	}
	w := driver.NewWriter(port, "")
	if lock := w.Lock(); lock != "" && c.writesDCB() {
		c.Trust, c.DSCP, c.PFC = nil, nil, nil
		c.Manual = append(c.Manual, lock+", then tune again")
	}
	c.SplitsClasses = c.Trust != nil && w.SplitsClasses()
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

func (c *HostChange) takeMTUs(choice mtuchoice.Choice) {
	c.MTU, c.whyMTU, c.MTUIsLeast = choice.Raises, choice.Why, choice.IsLeast
	for _, netdev := range choice.Unknown {
		c.unknown("MTU of "+netdev.Name, netdev.MTU.Gap())
	}
	for _, netdev := range choice.Left {
		c.Manual = append(c.Manual, netdev+" keeps its small MTU, since nothing shows that it carries RoCE: "+
			"if it does, name it under scope.include in the profile")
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

// mappings says which entries of the DSCP table a plan may change.
type mappings struct{ roce, cnp, rest bool }

func (c *HostChange) compareMarking(qos *fabric.QoS, profile *profiles.Profile, may mappings) {
	if profile.Trust == profiles.TrustAny || (!may.roce && !may.cnp) {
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
	if trust != fabric.Trust(profile.Trust) {
		if !may.roce {
			return
		}
		c.Trust, may.rest = &Change[fabric.Trust]{trust, fabric.Trust(profile.Trust)}, true
	}
	may.rest = may.rest && driver.Of(c.Driver).NeedsWholeDSCPTable
	old := dscpTable(qos)
	for d, wanted := range wantedTable(old, profile, may) {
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

func wantedTable(old [fabric.DSCPCount]fabric.Priority, profile *profiles.Profile, may mappings) [fabric.DSCPCount]fabric.Priority {
	table := old
	if profile.Trust == profiles.TrustPCP {
		for d := range table {
			table[d] = fabric.NoPriority
		}
		return table
	}
	if may.cnp && profile.ECN.Mode == profiles.Needed {
		table[profile.CNP.DSCP] = profile.CNP.Priority
	}
	if may.roce {
		table[profile.RoCE.DSCP] = profile.RoCE.Priority
	}
	if may.rest && table != old {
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

func (c *HostChange) comparePause(port *fabric.Port, profile *profiles.Profile) {
	pause := port.QoS.GlobalPause
	if !pause.Known() {
		c.unknown("802.3x pause", pause.Gap())
	}
	c.GlobalPause = change(pause, profile.Pause())
	if lock := driver.NewWriter(port, "").PauseLock(); lock != "" && c.GlobalPause != nil {
		c.GlobalPause, c.Manual = nil, append(c.Manual, lock)
	}
}

func (c *HostChange) comparePFC(qos *fabric.QoS, profile *profiles.Profile) {
	if !qos.PFC.Known() {
		c.unknown("PFC", qos.PFC.Gap())
	}
	c.PFC = change(qos.PFC, wantedPFC(qos.PFC.Value(), profile))
}

// compareCable raises the cable length of a port whose driver derives headroom
// from it, with the buffers that make it take effect, or says why it cannot.
func (c *HostChange) compareCable(e fabric.Endpoint, profile *profiles.Profile) {
	sizing, class := driver.Of(c.Driver).Buffers, lossless.ClassAt(e, profile.RoCE.Priority, profile)
	setting, known := class.CableSetting.Get()
	if sizing == nil || profile.PFC.Mode != profiles.Needed || !known {
		return
	}
	cable := max(setting, fabric.Metres(math.Ceil(float64(class.Cable.Value()))))
	link := physics.Link{Speed: class.Speed.Value(), Cable: cable, MTU: class.PortMTU.Value()}
	for _, mtu := range c.MTU {
		link.MTU = max(link.MTU, mtu.New)
	}
	stays := fmt.Sprintf("the cable setting stays at %v, although the cable is %v: ", setting, cable)
	switch {
	case cable == setting:
	case c.PFC != nil || c.GlobalPause != nil:
		c.Manual = append(c.Manual, stays+"it needs a change of the buffers, "+
			"which the firmware divides anew for PFC, so plan again after this change")
		return
	default:
		buffers, err := sizing.Refit(&e.Port.QoS, link, setting)
		if err == nil {
			c.Buffers, c.Cable = change(e.Port.QoS.Buffers(), buffers), change(class.CableSetting, cable)
			return
		}
		c.Manual = append(c.Manual, stays+err.Error())
	}
	if size, ok := class.Buffer.Size.Get(); ok && size < sizing.Minimum(link) && cable <= sizing.MaxCable {
		c.Buffer = &Change[fabric.Bytes]{size, physics.RoundUp(sizing.Minimum(link), sizing.Cell)}
		c.Manual = append(c.Manual, fmt.Sprintf(
			"the receive buffer of priority %v has %d bytes, and %v over %v needs %d: enlarge it with %s, then tune again",
			profile.RoCE.Priority, size, link.Speed, cable, c.Buffer.New, sizing.Resize))
	}
}
