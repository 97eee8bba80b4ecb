package rules

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

var longhornVolumeRules = []Rule{
	{
		ID: "longhorn/transport", Class: ClassStorage,
		Summary:    "An engine reaches a replica over another transport than the labels select; or over TCP from an rdma node (a warning).",
		Needs:      clusterSource + "Nodes, Volumes, Engines and Replicas",
		Why:        "A write waits for every replica, so one that is reached over TCP sets the latency of the whole volume.",
		FirstCheck: "Search the log of the engine's instance manager for a failed RDMA attach.",
		Fix:        "Repair RDMA between the two nodes, then detach and reattach the volume.",
	},
	{
		ID: "longhorn/reattach", Class: ClassStorage,
		Summary:    "An attached volume runs in an instance manager that predates its node's label (a warning).",
		Needs:      clusterSource + "Nodes, Volumes, Replicas, and InstanceManagers or their pods",
		Why:        "The label takes effect only when the pod is created, and a live connection never changes transport.",
		FirstCheck: "Compare the node's label with hostNetwork in its instance manager's pod.",
		Fix:        "Detach the volumes that use the node, delete its V2 instance manager's pod, and reattach them.",
	},
}

// nodesOf returns the nodes of a volume's engine and replicas.
func nodesOf(v *fabric.LonghornVolume) []*fabric.LonghornNode {
	var nodes []*fabric.LonghornNode
	if v.Engine != nil {
		nodes = append(nodes, v.Engine)
	}
	for _, replica := range v.Replicas {
		if !slices.Contains(nodes, replica.Node) {
			nodes = append(nodes, replica.Node)
		}
	}
	return nodes
}

func (l *longhornAudit) judgeVolumes() {
	if !l.Volumes.Known() {
		l.notSeen("Longhorn's volumes")
	}
	for _, v := range l.Volumes.Value() {
		about := subject{device: v.Name}
		switch {
		case !v.Attached:
			l.report("longhorn/transport", about, skip("the volume is not attached"))
			continue
		case v.Engine == nil || len(v.Replicas) == 0:
			l.report("longhorn/transport", about, unknown("where the volume's engine and replicas are", fabric.Gap{}).from(v.Source))
		default:
			for _, replica := range v.Replicas {
				l.report("longhorn/transport", subject{device: v.Name, port: replica.Name}, l.replicaTransport(v, replica))
			}
		}
		l.report("longhorn/reattach", about, l.reattach(v))
	}
}

// expected returns the transport by which an engine should reach a replica.
func (l *longhornAudit) expected(v *fabric.LonghornVolume, replica *fabric.LonghornReplica) fabric.Fact[fabric.Transport] {
	if v.Transport.Known() {
		return v.Transport
	}
	if engine := l.labelOf(v.Engine); engine.Value() != fabric.OverRDMA {
		return engine
	}
	return l.labelOf(replica.Node)
}

func (l *longhornAudit) replicaTransport(v *fabric.LonghornVolume, replica *fabric.LonghornReplica) outcome {
	expected, reported := l.expected(v, replica), replica.Reported
	if !expected.Known() {
		return unknown("the node's labels", expected.Gap())
	}
	wanted := fmt.Sprintf("%s from %s to %s", expected.Value(), v.Engine.Name, replica.Node.Name)
	mixed := !v.Transport.Known() && expected.Value() == fabric.OverTCP && l.labelOf(v.Engine).Value() == fabric.OverRDMA
	var o outcome
	switch {
	case reported.Value() == fabric.OverTCP && expected.Value() == fabric.OverRDMA:
		o = fail("the engine reaches a replica over TCP, where RDMA is expected").got("tcp")
	case reported.Value() == fabric.OverRDMA && expected.Value() == fabric.OverTCP:
		o = fail("the engine reaches a replica over RDMA, where TCP is expected").got("rdma").
			causing("The volume still depends on RDMA that a node is no longer trusted with.").fixedBy("Detach and reattach the volume.")
	case mixed:
		o = warn("an engine on an rdma node has a replica on a tcp node").got("%s is not labelled rdma", replica.Node.Name).
			fixedBy("Promote the replica's node, or keep the volume on rdma nodes with a node selector.")
		if l.profile.Storage.Fallback == profiles.FallbackNone {
			o.status, o.effect, wanted = Fail, "The next attach fails, because the engine dials every replica over RDMA.", "rdma on both nodes"
		}
	case reported.Known():
		o = pass("the replica is reached over the expected transport").got("%s", reported.Value())
	case expected.Value() == fabric.OverTCP:
		o = skip("the replica is expected over TCP, and the engine does not report its transport")
	default:
		o = unknown("whether the replica is reached over RDMA, as expected", reported.Gap())
	}
	return o.want("%s", wanted).from(reported.Source(), expected.Source())
}

func (l *longhornAudit) reattach(v *fabric.LonghornVolume) outcome {
	if v.Transport.Known() {
		return skip("the volume names its own transport")
	}
	o := pass("the volume's instance managers follow their nodes' labels")
	for _, node := range nodesOf(v) {
		label, onHost := l.labelOf(node), node.Manager.HostNetwork
		switch {
		case !label.Known():
			o = unknown("the node's labels", label.Gap())
		case !onHost.Known():
			o = unknown("which network an instance manager is on", onHost.Gap())
		case onHost.Value() != (label.Value() == fabric.OverRDMA):
			network := map[bool]string{true: "the host's", false: "the pod"}
			return warn("the volume needs detaching and reattaching to follow a label").from(label.Source(), onHost.Source()).
				want("the instance manager of %s on %s network, for %s", node.Name, network[!onHost.Value()], label.Value()).
				got("it is on %s network, and serves %s", network[onHost.Value()], listOf(l.attached[node]))
		}
	}
	for _, replica := range v.Replicas {
		if v.Engine == nil || !replica.Reported.Known() {
			continue
		}
		if expected := l.expected(v, replica); expected.Known() && expected.Value() != replica.Reported.Value() {
			return warn("the volume needs detaching and reattaching to follow a label").from(replica.Reported.Source(), expected.Source()).
				want("%s to %s", expected.Value(), replica.Node.Name).got("%s", replica.Reported.Value()).fixedBy("Detach and reattach the volume.")
		}
	}
	return o
}
