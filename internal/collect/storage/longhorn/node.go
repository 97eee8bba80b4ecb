package longhorn

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	labelPrefix     = "node.longhorn.io/"
	componentLabel  = "longhorn.io/component"
	managerSelector = componentLabel + "=instance-manager"
)

// nodeObjects is the objects that describe one node. Any may be nil.
type nodeObjects struct {
	kube, longhorn, manager, pod, lease *object
}

// objectsByNode also has the nodes that only an engine or a replica names.
func (r *inventory) objectsByNode() map[string]*nodeObjects {
	nodes := map[string]*nodeObjects{}
	of := func(name string) *nodeObjects {
		if nodes[name] == nil {
			nodes[name] = &nodeObjects{}
		}
		return nodes[name]
	}
	for name, o := range r.objects[kubeNodes] {
		of(name).kube = o
	}
	for name, o := range r.objects[longhornNodes] {
		of(name).longhorn = o
	}
	for _, k := range []kind{volumes, engines, replicas} {
		for _, o := range r.objects[k] {
			if o.Spec.DataEngine == "v2" {
				of(o.Spec.NodeID)
			}
		}
	}
	for _, o := range r.sorted(instanceManagers) {
		if o.Spec.DataEngine != "v2" {
			continue
		}
		if n := of(o.Spec.NodeID); n.manager == nil || n.manager.Status.CurrentState != "running" {
			n.manager, n.pod = o, r.objects[pods][o.Metadata.Name]
		}
	}
	for _, o := range r.sorted(pods) {
		if labels := o.Metadata.Labels; labels[componentLabel] == "instance-manager" && labels["longhorn.io/data-engine"] == "v2" {
			of(o.Spec.NodeName).pod = cmp.Or(of(o.Spec.NodeName).pod, o)
		}
	}
	for _, o := range r.sorted(leases) {
		if name, ok := agentNode(o); ok && nodes[name] != nil {
			nodes[name].lease = o
		}
	}
	delete(nodes, "")
	return nodes
}

// label returns a per-node override.
func label[T any](node *object, name string, parse func(string) (T, bool)) fabric.Fact[T] {
	if node == nil {
		return fabric.Fact[T]{}
	}
	return parsed(node, labelPrefix+name, node.Metadata.Labels[labelPrefix+name], parse)
}

func (r *inventory) node(name string, from *nodeObjects) *fabric.LonghornNode {
	n := &fabric.LonghornNode{
		Name: name, Labels: notSupplied[map[string]string](kubeNodes), Address: notSupplied[netip.Addr](kubeNodes),
		RunsV2:        !label(from.kube, "disable-v2-data-engine", boolean).Value() && (from.longhorn != nil || len(r.objects[longhornNodes]) == 0),
		InterruptMode: firstStated(label(from.kube, "spdk-interrupt-mode", boolean), setting(r, interruptModeSetting, boolean)),
		NVMeDisks:     nvmeDisks(from.longhorn), Cores: r.cores(from), CPURequest: r.cpuRequest(from), Agent: agentReport(name, from.lease),
	}
	var addresses []string
	if node := from.kube; node != nil {
		labels := make(map[string]string, len(node.Metadata.Labels))
		for key, value := range node.Metadata.Labels {
			labels[key] = string(value)
		}
		n.Labels, n.Address = fabric.Known(labels, node.at("labels")), fabric.Fact[netip.Addr]{}
		for _, entry := range node.Status.Addresses {
			if entry.Type == "InternalIP" {
				n.Address, addresses = n.Address.Or(parsed(node, "InternalIP", entry.Address, address)), append(addresses, entry.Address)
			}
		}
	}
	n.Manager = instanceManager(from, addresses)
	return n
}

func instanceManager(from *nodeObjects, nodeAddresses []string) fabric.InstanceManager {
	m := fabric.InstanceManager{HostNetwork: notSupplied[bool](instanceManagers), InterruptMode: notSupplied[bool](instanceManagers)}
	if o := from.manager; o != nil {
		m.InterruptMode = parsed(o, "interruptModeEnabled", o.Status.DataEngineStatus.V2.InterruptModeEnabled, boolean)
		if o.Status.IP != "" && len(nodeAddresses) > 0 {
			m.HostNetwork = fabric.Known(slices.Contains(nodeAddresses, o.Status.IP), o.at("status.ip").As(fabric.Computed))
		}
	}
	if pod := from.pod; pod != nil {
		m.HostNetwork = fabric.Known(pod.Spec.HostNetwork, pod.at("hostNetwork"))
		for _, container := range pod.Spec.Containers {
			for _, variable := range container.Env {
				if variable.Name == fabric.ToSVariable {
					m.ToS = parsed(pod, fabric.ToSVariable, variable.Value, tos)
				}
			}
		}
	}
	return m
}

func nvmeDisks(node *object) fabric.Fact[[]string] {
	if node == nil {
		return notSupplied[[]string](longhornNodes)
	}
	var names []string
	unresolved := false
	for _, name := range slices.Sorted(maps.Keys(node.Spec.Disks)) {
		switch cmp.Or(node.Status.DiskStatus[name].DiskDriver, node.Spec.Disks[name].DiskDriver) {
		case "nvme":
			names = append(names, name)
		case "auto":
			unresolved = true
		}
	}
	if unresolved && len(names) == 0 {
		return fabric.Unknown[[]string](fabric.Gap{Detail: "Longhorn has not yet chosen a disk's driver", Remedy: "wait until the disk is ready"})
	}
	return fabric.Known(names, node.at("disks"))
}

func (r *inventory) cores(from *nodeObjects) fabric.Fact[int] {
	if stated := setting(r, coreCountSetting, count); stated.Value() > 0 {
		return stated
	}
	var own fabric.Fact[int]
	if o := from.manager; o != nil {
		own = parsed(o, "cpuMask", o.Spec.DataEngineSpec.V2.CPUMask, coresIn)
	}
	return firstStated(own, label(from.kube, "spdk-cpu-mask", coresIn), setting(r, cpuMaskSetting, coresIn), setting(r, oldCPUMaskSetting, coresIn))
}

// cpuRequest prefers what the pod has to what the settings would give it.
func (r *inventory) cpuRequest(from *nodeObjects) fabric.Fact[fabric.Millicores] {
	if pod := from.pod; pod != nil && len(pod.Spec.Containers) > 0 {
		return parsed(pod, "requests.cpu", cmp.Or(pod.Spec.Containers[0].Resources.Requests.CPU, "0"), cpuQuantity)
	}
	var own fabric.Fact[fabric.Millicores]
	switch node := from.longhorn; {
	case setting(r, coreCountSetting, count).Value() > 0:
		return notSupplied[fabric.Millicores](pods)
	case node != nil && node.Spec.InstanceManagerCPURequest > 0:
		own = fabric.Known(node.Spec.InstanceManagerCPURequest, node.at("instanceManagerCPURequest"))
	}
	allocatable := notSupplied[fabric.Millicores](kubeNodes)
	if node := from.kube; node != nil {
		allocatable = parsed(node, "allocatable", node.Status.Allocatable.CPU, cpuQuantity)
	}
	share := allocatable
	if allocatable.Known() {
		share = fabric.Map(setting(r, cpuShareSetting, percent),
			func(percent float64) fabric.Millicores { return shareOf(allocatable.Value(), percent) })
	}
	return firstStated(label(from.kube, "v2-im-cpu-request", cpuRequest), own, setting(r, oldCPURequestSetting, cpuRequest), share)
}
