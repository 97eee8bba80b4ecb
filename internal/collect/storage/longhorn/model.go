package longhorn

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

func (r *inventory) addTo(model *fabric.Fabric) {
	model.Notes = append(model.Notes, r.notes...)
	if r.objects == nil && r.unread == nil {
		return
	}
	cluster := &fabric.Longhorn{
		Namespace: r.namespace(), Shares: r.shares(), Unapplied: r.unapplied(), Unread: r.unread,
		V2Enabled: setting(r, "v2-data-engine", boolean), FastFailover: setting(r, "rwx-volume-fast-failover", boolean),
	}
	if o := r.objects[settings]["storage-network"]; o != nil {
		cluster.StorageNetwork = fabric.Known(string(o.Value), o.at("value"))
	}
	nodes := map[string]*fabric.LonghornNode{}
	for name, objects := range r.objectsByNode() {
		nodes[name] = r.node(name, objects)
	}
	cluster.Volumes = r.volumes(nodes)
	cluster.Nodes = slices.SortedFunc(maps.Values(nodes), func(a, b *fabric.LonghornNode) int { return fabric.CompareNames(a.Name, b.Name) })
	model.Storage.Longhorn = cluster
}

func (r *inventory) volumes(nodes map[string]*fabric.LonghornNode) fabric.Fact[[]*fabric.LonghornVolume] {
	if r.objects[volumes] == nil {
		return notSupplied[[]*fabric.LonghornVolume](volumes)
	}
	node := func(name string) *fabric.LonghornNode {
		if name != "" && nodes[name] == nil {
			nodes[name] = r.node(name, &nodeObjects{})
		}
		return nodes[name]
	}
	engineOf, replicasOf := map[string]*object{}, map[string][]*object{}
	for _, o := range r.sorted(engines) {
		if engineOf[o.Spec.VolumeName] == nil || o.Spec.Active {
			engineOf[o.Spec.VolumeName] = o
		}
	}
	for _, o := range r.sorted(replicas) {
		if o.Spec.NodeID != "" && o.Spec.FailedAt == "" {
			replicasOf[o.Spec.VolumeName] = append(replicasOf[o.Spec.VolumeName], o)
		}
	}
	var all []*fabric.LonghornVolume
	for _, o := range r.sorted(volumes) {
		if o.Spec.DataEngine != "v2" {
			continue
		}
		engine := cmp.Or(engineOf[o.Metadata.Name], &object{})
		volume := &fabric.LonghornVolume{
			Name: o.Metadata.Name, Attached: o.Status.State == "attached", Source: o.source,
			Engine:    node(cmp.Or(engine.Spec.NodeID, o.Status.CurrentEngineNodeID, o.Status.CurrentNodeID)),
			Transport: parsed(o, "dataEngineTransport", o.Spec.DataEngineTransport, transport),
		}
		for _, replica := range replicasOf[volume.Name] {
			volume.Replicas = append(volume.Replicas, &fabric.LonghornReplica{
				Name: replica.Metadata.Name, Node: node(replica.Spec.NodeID), Reported: reportedTransport(engine, replica.Metadata.Name),
				Address: parsed(replica, "storageIP", replica.Status.StorageIP, address),
			})
		}
		all = append(all, volume)
	}
	return fabric.Known(all, fabric.Source{What: string(volumes)})
}

// reportedTransport also reads the addresses on offer: without an RDMA one, TCP is certain.
func reportedTransport(engine *object, replica string) fabric.Fact[fabric.Transport] {
	if stated := engine.Status.ReplicaStatusMap[replica].Transport; stated != "" {
		return parsed(engine, "replicaStatusMap", stated, transport)
	}
	if offered := engine.Status.CurrentReplicaTransportAddressMap[replica]; offered.TCPAddress != "" && offered.RDMAAddress == "" {
		return fabric.Known(fabric.OverTCP, engine.at("currentReplicaTransportAddressMap"))
	}
	return fabric.Unknown[fabric.Transport](fabric.Gap{
		Reason: fabric.Unsupported, Detail: "the engine does not report it",
		Remedy: "ask SPDK in the engine's instance manager for bdev_nvme_get_controllers, and read trtype",
	})
}

func (o *object) ownedByShare() bool {
	return slices.ContainsFunc(o.Metadata.OwnerReferences, func(owner struct{ Kind string }) bool { return owner.Kind == "ShareManager" })
}

func (r *inventory) shares() []fabric.ShareLease {
	unlessZeroed := func(t time.Time) time.Time {
		if t.Unix() <= 0 {
			return time.Time{}
		}
		return t
	}
	var shares []fabric.ShareLease
	for _, o := range r.sorted(leases) {
		name := o.Metadata.Name
		owner := cmp.Or(r.objects[shareManagers][name], r.objects[volumes][name])
		if !o.ownedByShare() && (owner == nil || owner.Metadata.Namespace != o.Metadata.Namespace) {
			continue
		}
		seen := o.seen
		if seen.Source() == o.at("renewTime") { // a Lease cannot vouch for its own freshness
			seen = fabric.Fact[time.Time]{}
		}
		shares = append(shares, fabric.ShareLease{
			Volume: name, Namespace: cmp.Or(o.Metadata.Namespace, DefaultNamespace), Holder: o.Spec.HolderIdentity,
			Acquired: unlessZeroed(o.Spec.AcquireTime), Renewed: unlessZeroed(o.Spec.RenewTime),
			Duration: time.Duration(o.Spec.LeaseDurationSeconds) * time.Second, Seen: seen, Source: o.source,
		})
	}
	return shares
}
