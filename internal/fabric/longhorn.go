package fabric

import (
	"net/netip"
	"time"
)

// Longhorn is a Longhorn cluster, as its Kubernetes objects describe it.
type Longhorn struct {
	Namespace string
	Nodes     []*LonghornNode
	// Volumes holds those of the V2 engine. It is known when any kind of volume was supplied.
	Volumes Fact[[]*LonghornVolume]
	Shares  []ShareLease

	V2Enabled, FastFailover Fact[bool]
	// StorageNetwork is empty when replicas use their pods' own addresses.
	StorageNetwork Fact[string]
	// Unapplied names the settings of the V2 reactors that Longhorn has yet to apply.
	Unapplied Fact[[]string]
	Unread    []Unread
}

// Millicores is thousandths of a processor.
type Millicores int64

// LonghornNode is one node, with each setting as it applies there.
type LonghornNode struct {
	Name   string
	Labels Fact[map[string]string]
	// Address is the node's primary one, which a pod on the host's network has.
	Address Fact[netip.Addr]
	// RunsV2 is false for a node on which the V2 engine is known not to run.
	RunsV2 bool

	// NVMeDisks names the disks that SPDK drives with its own nvme driver.
	NVMeDisks Fact[[]string]
	// InterruptMode is what the settings ask for, before the transport label has its say.
	InterruptMode Fact[bool]
	Cores         Fact[int]
	CPURequest    Fact[Millicores]

	Manager InstanceManager
	Agent   Fact[*AgentReport]
}

// InstanceManager is the pod that runs a node's SPDK, as it is now.
type InstanceManager struct {
	HostNetwork, InterruptMode Fact[bool]
	// ToS is known when the pod overrides SPDK's.
	ToS Fact[ToS]
}

// AgentReport is what a node's agent last said of its host.
type AgentReport struct {
	// Host has only the ports in the agent's scope.
	Host     *Device
	Problems []AgentProblem
}

// AgentProblem is a failure, or a required unknown.
type AgentProblem struct {
	Rule, Class, Status, Port, Message string
}

// TransportLabel is the key of the node label that selects a Transport, unless a profile or flag names another.
const TransportLabel = "node.longhorn.io/nvmf-transport"

// ToSVariable overrides SPDK's ToS when an instance manager's environment has it.
const ToSVariable = "LONGHORN_V2_REPLICA_TRANSPORT_TOS"

// Transport is how NVMe over Fabrics reaches a replica.
type Transport string

// The transports.
const (
	OverTCP  Transport = "tcp"
	OverRDMA Transport = "rdma"
)

// LonghornVolume is a volume of the V2 engine.
type LonghornVolume struct {
	Name     string
	Attached bool
	// Engine is the node that dials the replicas, or nil.
	Engine *LonghornNode
	// Transport is known when the volume names its own, in place of the nodes' labels.
	Transport Fact[Transport]
	Replicas  []*LonghornReplica
	Source    Source
}

// LonghornReplica is a replica that has a node, and has not failed.
type LonghornReplica struct {
	Name    string
	Node    *LonghornNode
	Address Fact[netip.Addr]
	// Reported is the transport that the engine says it uses.
	Reported Fact[Transport]
}

// ShareLease is the Lease by which an RWX volume's NFS server shows that it lives.
type ShareLease struct {
	Volume, Namespace, Holder string
	// Acquired and Renewed are zero when unset.
	Acquired, Renewed time.Time
	Duration          time.Duration
	// Seen is a time at, or shortly before, which the Lease was read.
	Seen   Fact[time.Time]
	Source Source
}
