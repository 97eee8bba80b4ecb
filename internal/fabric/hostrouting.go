package fabric

import "net/netip"

// HostRouting is how a host's network namespace chooses a netdev and a next hop.
type HostRouting struct {
	// Interfaces are the netdevs that have an address other than a link-local one.
	Interfaces []Interface
	// AllInterfaces is true when a netdev that is not among them has no such address.
	AllInterfaces bool
	// Tables holds the routing tables that were listed whole, by name. The usual one is MainTable.
	Tables map[string]Fact[[]HostRoute]
	// AllTables is true when a table that is not among them is empty.
	AllTables bool
	// Rules holds the IPv4 policy rules, and Rules6 those of IPv6, in the order in which they are tried.
	Rules, Rules6 Fact[[]RouteRule]
	// Unanswered holds the neighbours whose MAC address was asked for in vain.
	Unanswered Fact[[]SilentNeighbour]
	// Answers holds what the kernel said to `ip route get`.
	Answers []RouteAnswer
}

// MainTable is the routing table that is used unless a rule names another.
const MainTable = "main"

// Interface is a netdev with addresses.
type Interface struct {
	Name      string
	Addresses []netip.Prefix // each with the length of its subnet
	// Port names the physical port below it. It is empty for a netdev that no RDMA port sends through.
	Port string
	VRF  string
	// Idle is true for a netdev that is down, or that never answers ARP.
	Idle bool
	ARP  *ARPSettings // nil if the input shows none
	// Source is where the addresses were read.
	Source Source
}

// ARPSettings holds the sysctls that decide which netdev answers for an address.
type ARPSettings struct{ Ignore, Announce, Filter, ReversePath Sysctl }

// Sysctl is an IPv4 setting of which the kernel takes the larger of two values: that of "all", and the netdev's own.
// See IN_DEV_MAXCONF in include/linux/inetdevice.h, and IN_DEV_ORCONF for arp_filter, which comes to the same.
type Sysctl struct{ All, Own Fact[int] }

// Value returns the larger of the values that are known.
func (s Sysctl) Value() int { return max(s.All.value, s.Own.value) }

// Known reports whether both values are known.
func (s Sysctl) Known() bool { return s.All.known && s.Own.known }

// Seen reports whether either value is known.
func (s Sysctl) Seen() bool { return s.All.known || s.Own.known }

// HostRoute is one next hop of a route.
type HostRoute struct {
	Netdev  string // empty for a route that sends nothing
	To      netip.Prefix
	Gateway netip.Addr // unset for a destination on the link
	Metric  int
	// Throw is true when the search goes on with the next rule.
	Throw bool
}

// RouteRule is a policy rule that sends some lookups to a table.
type RouteRule struct {
	// Table is empty for a rule that refuses the packet.
	Table    string
	From, To netip.Prefix // unset for any address
	// Out is the netdev that the sender must be bound to, or empty.
	Out string
	// Opaque is true when the rule has a condition or an action that the other fields cannot hold.
	Opaque bool
}

// SilentNeighbour is a neighbour entry in the state FAILED or INCOMPLETE.
type SilentNeighbour struct {
	Netdev  string
	Address netip.Addr
}

// RouteAnswer is the route that the kernel chose for one destination.
type RouteAnswer struct {
	To netip.Addr
	// From and Out are the source address and the netdev that the question named. Either may be unset.
	From netip.Addr
	Out  string
	// Netdev is empty if there is no route, and Gateway is unset if the kernel takes the destination to be on the link.
	Netdev  string
	Gateway netip.Addr
	Source  Source
}
