package rules

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules:     deviceRules,
		hosts:     []check[device]{{"device/present", devicePresent}, {"device/roce-v2", deviceRoCEv2}},
		hostPorts: []check[port]{{"device/verbs", verbsNode}, {"device/guid", nodeGUID}},
	})
}

var deviceRules = []Rule{
	{
		ID: "device/present", Class: ClassConfig,
		Summary:    "There is no RDMA device, or there are fewer ports than scope.min_ready.",
		Needs:      "`rdma link`, `ibv_devinfo` or /sys/class/infiniband",
		Why:        "No program can open an RDMA connection through a device that is not there.",
		FirstCheck: "See whether the adapter's RDMA driver is loaded (`lsmod`), and what `dmesg` says about it.",
		Fix:        "Load the adapter's RDMA driver, and enable RoCE in its firmware.",
	},
	{
		ID: "device/roce-v2", Class: ClassConfig,
		Summary:    "The host has only InfiniBand, iWARP or RoCEv1.",
		Needs:      "each port's link layer and GID table (`show_gids` or `ibv_devinfo -v`)",
		Why:        "RoCEv2 peers cannot talk to it.",
		FirstCheck: "Read the link layer in `ibstat`, and the GID types in `show_gids`.",
		Fix:        "Switch the port to Ethernet and RoCEv2, or use an adapter that has it.",
	},
	{
		ID: "device/verbs", Class: ClassConfig,
		Summary:    "The device has no node under /dev/infiniband (a warning).",
		Needs:      "`ls /dev/infiniband`",
		Why:        "Programs such as SPDK and MPI cannot open the device, although the kernel's own users can.",
		FirstCheck: "See whether ib_uverbs is loaded, and whether a container was given the device.",
		Fix:        "modprobe -a ib_uverbs rdma_ucm",
	},
	{
		ID: "device/guid", Class: ClassConfig,
		Summary:    "The node GUID is zero (a warning).",
		Needs:      "`ibv_devinfo` or `ibstat`",
		Why:        "Programs that use rdma_cm may fail, although plain verbs tests pass.",
		FirstCheck: "See whether this is a virtual function that was bound before it had a MAC address.",
		Fix:        "Give the function a MAC address (`ip link set PF vf N mac ADDRESS`), then unbind and bind its driver.",
	},
}

func devicePresent(d device) outcome {
	names, listed := d.RDMADevices.Get()
	least := d.profile.Scope.MinReady
	switch ports := d.portsInScope(d.Device); {
	case listed && len(names) == 0:
		o := fail("there is no RDMA device").want("an RDMA device").got("none").from(d.RDMADevices.Source())
		for _, p := range d.Ports {
			if module := driver.OfNIC(p).RDMAModule; module != "" {
				return o.fixedBy("modprobe " + module).verifiedBy("rdma link")
			}
		}
		return o
	case listed && ports < least:
		return fail("there are fewer RoCE ports than the profile needs").want("%d ports", least).got("%d", ports).from(d.RDMADevices.Source())
	case listed:
		return pass("there is an RDMA device").got("%s", strings.Join(names, ", ")).from(d.RDMADevices.Source())
	case ports >= least && slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return p.RDMA != nil }):
		return pass("there is an RDMA device")
	}
	return unknown("whether there is an RDMA device", d.RDMADevices.Gap())
}

func deviceRoCEv2(d device) outcome {
	names, listed := d.RDMADevices.Get()
	if listed && len(names) == 0 {
		return skip("there is no RDMA device")
	}
	var others []string
	var sources []fabric.Source
	unsure, gap := !listed, d.RDMADevices.Gap()
	seen := map[string]bool{}
	for _, p := range d.Ports {
		if p.RDMA == nil {
			continue
		}
		seen[p.RDMA.Device] = true
		switch transport := transportOf(p.RDMA); {
		case !transport.Known():
			unsure, gap = true, transport.Gap()
		case transport.Value() == "RoCEv2":
			return pass("a port speaks RoCEv2").got("%s", p.RDMA.Name()).from(transport.Source())
		default:
			others, sources = append(others, transport.Value()), append(sources, transport.Source())
		}
	}
	if unsure || slices.ContainsFunc(names, func(name string) bool { return !seen[name] }) {
		return unknown("whether a port speaks RoCEv2", gap)
	}
	slices.Sort(others)
	only := strings.Join(slices.Compact(others), " and ")
	return fail("the host has only "+only).want("a RoCEv2 port").got("%s", only).from(sources...)
}

// transportOf names the newest transport that a port is known to have.
func transportOf(rdma *fabric.RDMA) fabric.Fact[string] {
	switch rdma.Protocol.Value() {
	case fabric.InfiniBand:
		return fabric.Known("InfiniBand", rdma.Protocol.Source())
	case fabric.IWARP:
		return fabric.Known("iWARP", rdma.Protocol.Source())
	}
	gids := rdma.GIDs.Value()
	has := func(version int) bool {
		return slices.ContainsFunc(gids, func(g fabric.GID) bool { return g.Version == version })
	}
	switch {
	case has(2):
		return fabric.Known("RoCEv2", rdma.GIDs.Source())
	case has(1) && !has(0) && rdma.Protocol.Known():
		return fabric.Known("RoCEv1", rdma.GIDs.Source())
	case rdma.GIDs.Known():
		return fabric.Unknown[string](untypedGIDs)
	}
	return fabric.Unknown[string](rdma.GIDs.Gap())
}

var untypedGIDs = fabric.Gap{Detail: "the input has no GID with its RoCE version", Remedy: "show_gids"}

// rdma returns the port's RDMA side, of which every fact is unknown if the
// input does not tie one to it.
func (p port) rdma() *fabric.RDMA {
	if p.Port.RDMA == nil {
		return &fabric.RDMA{}
	}
	return p.Port.RDMA
}

func (p port) nic() *fabric.NIC {
	if p.Port.NIC == nil {
		return &fabric.NIC{}
	}
	return p.Port.NIC
}

func verbsNode(p port) outcome {
	verbs := p.rdma().Verbs
	switch {
	case !verbs.Known():
		return unknown("whether /dev/infiniband has the device", verbs.Gap())
	case !verbs.Value():
		return warn("the device has no node under /dev/infiniband").want("a uverbs node").got("none").from(verbs.Source())
	}
	return p.pass("the device has a node under /dev/infiniband").from(verbs.Source())
}

func nodeGUID(p port) outcome {
	guid := p.rdma().NodeGUID
	switch {
	case !guid.Known():
		return unknown("the node GUID", guid.Gap())
	case guid.Value() == 0:
		return warn("the node GUID is zero").want("a GUID other than zero").got("0").from(guid.Source())
	}
	return p.pass("the node GUID is set").got("%016x", guid.Value()).from(guid.Source())
}
