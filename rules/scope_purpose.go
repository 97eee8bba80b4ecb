package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

// purpose is what a host's port is for, by the evidence of that host alone.
type purpose struct {
	standing standing
	reason   string // why it is not judged; empty if it is
}

type standing uint8

const (
	ruledOut standing = iota // it cannot carry RoCE, or is not the host's to judge
	otherUse                 // it is not used for RoCE, unless its twins show otherwise
	idle                     // as otherUse, and it is judged if the host has nothing better
	undecided
	forRoCE
)

var (
	meant  = purpose{standing: forRoCE}
	unsure = purpose{standing: undecided}
)

const noRDMADevice = "no RDMA device is known to use it"

// notRoCE returns why a host's port is not judged even if the profile names it, or "".
func notRoCE(d *fabric.Device, p *fabric.Port) string {
	if p.RDMA == nil {
		tied := slices.ContainsFunc(d.Ports, func(other *fabric.Port) bool { return other.RDMA != nil && other.Name != other.RDMA.Name() })
		if tied || d.RDMADevices.Known() && len(d.RDMADevices.Value()) == 0 {
			return noRDMADevice
		}
		return ""
	}
	switch rdma := p.RDMA; {
	case rdma.Protocol.Value() == fabric.InfiniBand:
		return "an InfiniBand port"
	case rdma.Protocol.Value() == fabric.IWARP:
		return "an iWARP port"
	case rdma.InPod:
		return "its netdev is in another network namespace, such as a pod's"
	case rdma.Representor || rdma.Off() && p.Name == rdma.Name():
		return "a representor, or another port without GID slots"
	}
	return ""
}

func (a *audit) purposeOf(d *fabric.Device, p *fabric.Port) purpose {
	reason := notRoCE(d, p)
	switch {
	case a.roles.parents[p], p.RDMA != nil && p.RDMA.Chosen:
		return meant
	case reason == noRDMADevice && p.QoS.Configured:
		return purpose{otherUse, reason}
	case reason != "":
		return purpose{ruledOut, reason}
	case p.RDMA != nil && p.RDMA.Off():
		return purpose{otherUse, "RoCE is turned off: the port has no GID slots"}
	case isPlannedForRoCE(d, p):
		return meant
	case p.RDMA != nil && p.RDMA.Addressed.Value():
		return purposeOfAddressed(d, p)
	case p.NIC != nil && p.NIC.QoSFrom != "" && p.NIC.QoSHost == "":
		// Its link and QoS are its parent's. One that a pod gave back has carried RDMA, and is shut down.
		if carriedRDMA(p).Value() && !isShutDown(p) {
			return meant
		}
		return purpose{idle, "a virtual function without an address"}
	case carriedRDMA(p).Value(), p.QoS.Configured && (!isDown(p) || hadLink(p).Value()):
		return meant
	case p.RDMA == nil || !p.RDMA.Addressed.Known():
		return unsure
	}
	return purposeOfUnaddressed(d, p)
}

// isPlannedForRoCE reports whether a cabling plan names the port. A plan of the whole site has the management cables too.
func isPlannedForRoCE(d *fabric.Device, p *fabric.Port) bool {
	return slices.ContainsFunc(p.Neighbours, func(n fabric.Neighbour) bool {
		return n.Intended && topology.FacingOf(fabric.ShortName(n.Device)) != fabric.FacesManagement
	}) && (p.RDMA == nil || !p.RDMA.DefaultRoute.Value() || managementSigns(d, p) < enoughSigns)
}

// purposeOfAddressed tells a management port from a rail that was never set up.
func purposeOfAddressed(d *fabric.Device, p *fabric.Port) purpose {
	switch signs := managementSigns(d, p); {
	case signs >= enoughSigns:
		return purpose{otherUse, "a management port, with factory settings beside ports that are set up for RoCE"}
	case signs > 0 && !p.RDMA.DefaultRoute.Known():
		return unsure
	}
	return meant
}

// purposeOfUnaddressed is for a port that has no address, and is not known to have carried RDMA or been up with RoCE QoS.
func purposeOfUnaddressed(d *fabric.Device, p *fabric.Port) purpose {
	switch linked := hadLink(p); {
	case isDown(p) && !linked.Value() && (linked.Known() || carriedRDMA(p).Known()):
		return purpose{idle, "a spare port, with no address and no sign that it ever had a link"}
	case isShutDown(p) && !p.QoS.Configured:
		return purpose{idle, "a spare port, shut down and without an address"}
	case managementSigns(d, p) >= enoughSigns:
		return purpose{otherUse, "it has no address, has factory settings, and is slower than the ports that are set up for RoCE"}
	}
	return unsure
}

const enoughSigns = 2

// managementSigns counts which of these a port has: the standard MTU, the default route, and less speed than the ports
// that are set up. It gives zero for a port with RoCE QoS or RDMA traffic, and where no other port is set up.
func managementSigns(d *fabric.Device, p *fabric.Port) (count int) {
	if p.QoS.Configured || carriedRDMA(p).Value() {
		return 0
	}
	setUp := matching(d.Ports, func(other *fabric.Port) bool {
		return other.RDMA != nil && other.RDMA != p.RDMA && isSetUp(other) && (other.QoS.Configured || !isSetUp(p)) &&
			other.RDMA.Protocol.Value() != fabric.InfiniBand && (p.Aggregate == "" || other.Aggregate != p.Aggregate)
	})
	if len(setUp) == 0 {
		return 0
	}
	timed := matching(setUp, func(other *fabric.Port) bool { return other.Speed.Known() })
	slower := p.Speed.Known() && len(timed) > 0 &&
		!slices.ContainsFunc(timed, func(other *fabric.Port) bool { return other.Speed.Value() <= p.Speed.Value() })
	for _, sign := range []bool{p.MTU.Known() && !isSetUp(p), p.RDMA.DefaultRoute.Value(), slower} {
		if sign {
			count++
		}
	}
	return count
}

// isSetUp reports whether a port has RoCE QoS or jumbo frames, which no adapter has from the factory.
func isSetUp(p *fabric.Port) bool { return p.QoS.Configured || p.MTU.Value() > fabric.StandardMTU }

func isShutDown(p *fabric.Port) bool { return p.Enabled.Known() && !p.Enabled.Value() }

func isDown(p *fabric.Port) bool {
	return isShutDown(p) || p.Up.Known() && !p.Up.Value() || p.RDMA != nil && p.RDMA.State.Known() && !p.RDMA.State.Value().Active
}

// showsNIC reports whether the input has a port's QoS or counters, and not just a line in a list of ports.
func showsNIC(p *fabric.Port) bool {
	return p.QoS.PFC.Known() || p.QoS.Trust.Known() || p.QoS.GlobalPause.Known() || len(p.Counters.Feeds) > 0 ||
		p.NIC != nil && (p.NIC.Signal().Module.Known() || p.NIC.Signal().Totals.Known())
}

// carriedRDMA tells whether the port has carried RDMA since its driver was loaded.
func carriedRDMA(p *fabric.Port) fabric.Fact[bool] {
	return everCounted(p, totals(fabric.RxRDMABytes, fabric.TxRDMABytes, fabric.RxRDMAPackets, fabric.TxRDMAPackets,
		fabric.CNPSent, fabric.CNPHandled))
}

// hadLink tells whether the port has had a link since its driver was loaded.
func hadLink(p *fabric.Port) fabric.Fact[bool] {
	if p.NIC != nil && p.NIC.HadLink.Known() {
		return p.NIC.HadLink
	}
	var keys []fabric.Key
	for priority := range fabric.Priority(fabric.PriorityCount) {
		keys = append(keys, fabric.RxPriorityPackets.At(priority), fabric.RxPriorityBytes.At(priority))
	}
	return everCounted(p, keys)
}

func everCounted(p *fabric.Port, keys []fabric.Key) (counted fabric.Fact[bool]) {
	for _, key := range keys {
		if total := p.Counters.Latest(key); total.Known() {
			if counted = fabric.Known(total.Value() > 0, total.Source()); counted.Value() {
				break
			}
		}
	}
	return counted
}
