package fabric

import "net/netip"

// Storage is what the inputs say about the consumers of the fabric.
type Storage struct {
	DRBD []*DRBDConfig
	// Included names the files that DRBD's includes brought in from the disk, beside the inputs.
	Included []string
	Longhorn *Longhorn // nil unless Kubernetes objects were supplied
}

// HostStorage is what a host shows of its storage software.
type HostStorage struct {
	// DRBDVersion is the kernel module's, such as "9.2.12".
	DRBDVersion Fact[string]
	// Installed says, by name, whether a kernel module can be loaded.
	Installed map[string]Fact[bool]
	RDMACore  Fact[bool]
	IOMMU     Fact[bool]
	Sessions  []Session
}

// KernelRole is a part that a host's kernel plays in storage over RDMA.
type KernelRole string

// The roles of a kernel.
const (
	NVMeHost      KernelRole = "nvme-host"
	NVMeTarget    KernelRole = "nvme-target"
	ISERInitiator KernelRole = "iser-initiator"
	ISERTarget    KernelRole = "iser-target"
)

// Session is an RDMA connection or listener of the kernel, open or configured.
type Session struct {
	Role KernelRole
	// Local is the host's own address, and Remote the target's. Either may be unset.
	Local, Remote netip.Addr
	// ToS is known when the input shows that the connection asks for one.
	ToS    Fact[ToS]
	Source Source
}

// DRBDConfig is one DRBD configuration, with the files that it includes.
type DRBDConfig struct {
	Source      Source
	Connections []*DRBDConnection
	Mistakes    []DRBDMistake
	// Unread holds the includes that could not be followed.
	Unread []Unread
}

// Unread is a part of a storage input that could not be read.
type Unread struct {
	What   string // such as "the included file"
	Gap    Gap
	Source Source
}

// DRBDMistake is a statement that DRBD refuses.
type DRBDMistake struct {
	Message, Wanted, Found string
	Source                 Source
}

// DRBDConnection joins two hosts of a resource. Its options are those in force
// after inheritance.
type DRBDConnection struct {
	Resource  string
	Transport Fact[string]
	// ReceiveBuffer is rcvbuf-size; zero leaves the size to the transport.
	ReceiveBuffer Fact[Bytes]
	MaxBuffers    Fact[int64]
	// Alone is true when no common section was supplied, so a default may not be what is in force.
	Alone  bool
	Paths  [][2]DRBDEnd
	Source Source
}

// DRBDEnd is one end of a path.
type DRBDEnd struct {
	Host    string // empty for an address that floats between hosts
	Address Fact[netip.AddrPort]
}

// Name gives the host or, for a floating end, the address.
func (e DRBDEnd) Name() string {
	if e.Host == "" && e.Address.known {
		return e.Address.value.Addr().String()
	}
	return e.Host
}
