package fabric

import (
	"net/netip"
	"slices"
	"strconv"
)

// Driver names a family of Ethernet and RDMA drivers that share counter names
// and configuration commands. Package driver describes each.
type Driver string

// NIC is what only a host's port has.
type NIC struct {
	Driver        Driver       // empty when the family is not known
	DriverName    Fact[string] // as the kernel names it
	DriverVersion Fact[string]
	Firmware      Fact[string]
	BusAddress    Fact[string]
	PCIe          Fact[PCIeLink]
	Place         PCIPlace
	// Physical may be nil, and ports without a fact of it share one. Signal allows for nil.
	Physical *Signal
	// HadLink is true once the port has had a carrier since its driver was loaded.
	HadLink Fact[bool]
	// Virtual is true for an SR-IOV virtual function, or a subfunction.
	Virtual bool
	// HasVFs is true for a physical function that is known to have virtual ones.
	HasVFs bool
	// QoSFrom names the physical function that a VF's QoS was read from.
	QoSFrom string
	// QoSHost names the machine that has that function, unless it is this one.
	QoSHost string
	// VendorTools is true when the input shows that the vendor's QoS program is installed where the QoS is set.
	VendorTools bool
}

// Unnamed stands for the name of a netdev or RDMA device that the input never gives.
const Unnamed = "unnamed"

// Netdev returns the name of a host's port for use in a command, or a placeholder if it has none.
func (p *Port) Netdev() string {
	if p.Name == Unnamed || p.RDMA != nil && p.Name == p.RDMA.Name() {
		return "NETDEV"
	}
	return p.Name
}

// PCIeLink is the trained state of an adapter's slot, and the most it can do.
type PCIeLink struct {
	GigaTransfers, MaxGigaTransfers float64 // a second, per lane; the maximum may be zero
	Width, MaxWidth                 int     // lanes; the maximum may be zero
}

// Bandwidth returns the rate that the lanes carry after line coding.
func (l PCIeLink) Bandwidth() Speed {
	coding := 128.0 / 130
	if l.GigaTransfers < 8 {
		coding = 8.0 / 10
	}
	return Speed(l.GigaTransfers * coding * float64(l.Width) * float64(Gbps))
}

// Protocol is the RDMA transport of a port.
type Protocol string

// The RDMA transports.
const (
	RoCE       Protocol = "roce"
	InfiniBand Protocol = "infiniband"
	IWARP      Protocol = "iwarp"
)

// RDMA is one port of an RDMA device. The members of a bond share one.
type RDMA struct {
	Device   string
	Number   int
	Driver   Driver // empty when the family is not known
	Protocol Fact[Protocol]
	State    Fact[PortState]
	Rate     Fact[Speed] // per bond member; meaningless while down
	Firmware Fact[string]
	NodeGUID Fact[uint64]
	// Verbs is true when the device's node under /dev/infiniband exists.
	Verbs    Fact[bool]
	Provider Fact[Provider]

	// InPod is true when the port's netdev is in another network namespace.
	InPod bool
	// NoNetdev is true when the port is known to have neither a netdev nor a GID in the namespace that was read.
	NoNetdev bool
	// Representor is true when the port's netdev stands for a function in the adapter's own switch.
	Representor bool
	// Chosen is true when the node's agent has found the port to be in scope.
	Chosen bool

	GIDs Fact[[]GID]
	// AllGIDs is true when a slot that is not among them is known to be empty.
	AllGIDs bool
	// GIDSlots is the size of the GID table.
	GIDSlots Fact[int]
	// DefaultRoute is true when the host's preferred default route leaves through the port.
	DefaultRoute Fact[bool]
	// Addressed is true when an address other than a link-local one is
	// configured on the port, whether it is up or down.
	Addressed Fact[bool]
	// Uppers are the VLANs, bonds and the like, between an address and the
	// physical port. Each limits the MTU.
	Uppers    []Upper
	Bond      *Bond       `merge:"first"`
	ActiveMTU Fact[Bytes] // the RoCE MTU that the device reports

	// DefaultToS is what RDMA-CM connections get unless they set their own.
	DefaultToS Fact[ToS]
	// ForcedToS overrides every application's. It is known only when set.
	ForcedToS Fact[ToS]
	// DefaultV2 is true when RDMA-CM connections use RoCEv2.
	DefaultV2  Fact[bool]
	Congestion Congestion
	QueuePairs Fact[QueuePairs]
}

// Name gives "mlx5_0/1".
func (r *RDMA) Name() string { return r.Device + "/" + strconv.Itoa(r.Number) }

// Off reports whether the port is known to have no GID slots, and so no RoCE.
func (r *RDMA) Off() bool { return r.GIDSlots.known && r.GIDSlots.value == 0 }

// ToS returns the byte that a connection gets when it asks for none.
func (r *RDMA) ToS() Fact[ToS] {
	if r.ForcedToS.known {
		return r.ForcedToS
	}
	return r.DefaultToS
}

// RoCEOverhead is what Linux keeps free for the headers of a RoCE packet.
const RoCEOverhead Bytes = 96

// RoCEMTU returns the largest RoCE MTU that fits in an IP MTU, or zero.
func RoCEMTU(ipMTU, overhead Bytes) Bytes {
	for mtu := Bytes(4096); mtu >= 256; mtu /= 2 {
		if mtu+overhead <= ipMTU {
			return mtu
		}
	}
	return 0
}

// RoutableAddresses returns the address of each routable GID, once. It is nil for a port without RDMA.
func (p *Port) RoutableAddresses() (addresses []netip.Addr) {
	if p == nil || p.RDMA == nil {
		return nil
	}
	for _, gid := range p.RDMA.GIDs.Value() {
		if gid.Routable() && !slices.Contains(addresses, gid.Address) {
			addresses = append(addresses, gid.Address)
		}
	}
	return addresses
}

// SharesWithBond reports whether another member of the port's bond has the feed too.
func (p *Port) SharesWithBond(feed *Feed) bool {
	return p.RDMA != nil && p.RDMA.Bond != nil && slices.ContainsFunc(p.RDMA.Bond.Members, func(member *Port) bool {
		return member != p && slices.Contains(member.Counters.Feeds, feed)
	})
}

// StandardMTU is the IP MTU of Ethernet without jumbo frames.
const StandardMTU Bytes = 1500

// EthernetMTUFor returns the IP MTU to set for a RoCE MTU: 4200 for 4096. It is
// no larger, so that it fits any path that carries such packets at all.
func EthernetMTUFor(roceMTU Bytes) Bytes {
	const margin = 8
	return max(StandardMTU, roceMTU+RoCEOverhead+margin)
}

// PortState is the logical and physical state of an RDMA port.
type PortState struct {
	Active   bool
	Logical  string // upper case, such as "DOWN"
	Physical string // upper case, such as "POLLING"; may be empty
}

// GID is one filled slot of a GID table.
type GID struct {
	Index   int
	Address netip.Addr // IPv4 when the GID is IPv4-mapped
	Version int        // 1 or 2; zero when the input does not say
	Netdev  string
}

// Routable reports whether packets from the address can cross a router.
func (g GID) Routable() bool { return g.Address.IsGlobalUnicast() }

// Upper is a virtual netdev above a physical port.
type Upper struct {
	Name string
	Kind string // "vlan", "bond", "macvlan" and so on; may be empty
	// Lower is the netdev that it rests on, on the way to the port. It may be empty.
	Lower string
	MTU   Fact[Bytes]
}

// Bond is an aggregate of a host's ports.
type Bond struct {
	Name    string
	Mode    string
	Members []*Port
	// Unmerged is true when the members kept an RDMA device each, so that the
	// adapter does not offload the bond.
	Unmerged bool
	Source   Source
}

// Congestion is a NIC's side of DCQCN.
type Congestion struct {
	// Notify holds the priorities that answer ECN marks with CNPs, and React
	// those that slow down on a CNP.
	Notify, React *PrioritySwitches
	CNPDSCP       Fact[DSCP]
	CNPPriority   Fact[Priority]
	// Parameters holds the algorithm's settings under mlx5's OFED names, such
	// as "min_time_between_cnps", or under the driver's own.
	Parameters map[string]Fact[int64]
	// Gap says why settings are missing.
	Gap Gap
}

// PrioritySwitches says whether something is on for each priority.
type PrioritySwitches [PriorityCount]Fact[bool]

// At may be called on nil, which knows nothing.
func (s *PrioritySwitches) At(p Priority) Fact[bool] {
	if s == nil || p >= PriorityCount {
		return Fact[bool]{}
	}
	return s[p]
}

// QueuePairs counts the queue pairs of applications, not the kernel's own QP 1.
type QueuePairs struct{ Total, InError int }
