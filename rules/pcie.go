package rules

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "pcie/errors", Class: ClassLink, Since: 2,
			Summary: "The adapter or a bridge above it had a fatal PCIe error between the readings. " +
				"An earlier uncorrected error, or others that grow, only warn.",
			Needs: "two readings of `grep -H TOTAL_ERR /sys/class/net/NETDEV/device/aer_dev_*`, " +
				"which exist where the kernel handles AER",
			Why:        "A corrected error costs a replay, and so bandwidth. A fatal one resets the adapter, which ends its connections.",
			FirstCheck: "Read the kernel's AER messages in `dmesg`, which name the kind of error.",
			Fix:        "Reseat the adapter and its riser, or try another slot. Then update the firmware of the adapter and of the board.",
		}, {
			ID: "pcie/acs", Class: ClassConfig, Since: 2,
			Summary: "ACS redirects the traffic between a GPU and its adapter to the CPU. " +
				"It only warns unless peer memory is known to use that path.",
			Needs:      "`sudo lspci -vvv`, or `rocevet collect` as root",
			Why:        "GPUDirect RDMA then runs at a fraction of its speed, or hangs, or fails with a protection error.",
			FirstCheck: "Look for ReqRedir+ in the ACSCtl lines of the PCIe switches. A virtual machine needs ACS, and should have ATS on.",
			Fix:        "On bare metal, turn ACS or the IOMMU off in the BIOS, or clear ACS on the PCIe switches at each boot.",
		}},
		hosts:     []check[device]{{"pcie/acs", pcieACS}},
		hostPorts: []check[port]{{"pcie/errors", pcieErrors}},
	})
}

// pcieErrors is silent without the counters: many boards keep AER to their firmware.
func pcieErrors(p port) outcome {
	o := aerOf(p, "the adapter")
	// Each end of a link counts what it receives.
	for _, bridge := range p.nic().Place.Upstream {
		above := p
		above.Port = &fabric.Port{Counters: bridge.Errors}
		if found := aerOf(above, "a bridge above the adapter"); found.status.Compare(Unknown) > 0 {
			o = gravest(o, found.got("%s at %s", found.found, bridge.Address))
		}
	}
	return o
}

func aerOf(p port, owner string) outcome {
	keys := totals(fabric.PCIeFatal, fabric.PCIeNonFatal, fabric.PCIeCorrectable)
	if !slices.ContainsFunc(keys, func(key fabric.Key) bool { return p.Port.Counters.Feed(key) != nil }) {
		return outcome{}
	}
	const what = "the PCIe error counters"
	fatal, others := p.measure(what, keys[0]), p.measure(what, keys[1:]...)
	switch ever, lost := p.Port.Counters.Latest(keys[0]), p.Port.Counters.Latest(keys[1]); {
	case fatal.Count > 0:
		return fail(owner+" had a fatal PCIe error").want("none").got("%v", fatal).measuredBy(fatal)
	case ever.Value() > 0:
		return warn(owner+" has had a fatal PCIe error since the host started").want("none").got("%d", ever.Value()).from(ever.Source())
	case others.Count > 0:
		return warn("the PCIe errors of "+owner+" are growing").want("none").got("%v", others).measuredBy(others)
	case lost.Value() > 0 && !others.complete():
		return warn(owner+" has lost PCIe transactions since the host started").want("none").got("%d", lost.Value()).from(lost.Source())
	case !fatal.complete():
		return fatal.unseen()
	case !others.complete():
		return others.unseen()
	}
	return p.pass("there were no PCIe errors").got("none").measuredBy(fatal)
}

// slowestAbove returns the bridge with the slowest link above an adapter, or nil.
func slowestAbove(place fabric.PCIPlace) (slowest *fabric.Bridge) {
	for _, bridge := range place.Upstream {
		link, known := bridge.Link.Get()
		isEmulated := link.Width == 1 && link.GigaTransfers == 2.5 // what a virtual machine's bridges claim
		if known && !isEmulated && (slowest == nil || link.Bandwidth() < slowest.Link.Value().Bandwidth()) {
			slowest = bridge
		}
	}
	return slowest
}

// gpuPaths returns the bridges between the GPUs and the adapters that share a switch with them. It reports
// whether the input shows where every GPU and adapter is, so that no other bridge can lie between them.
func (d device) gpuPaths() (bridges []*fabric.Bridge, whole bool) {
	placed, stated := 0, 0
	for _, gpu := range d.Hardware.GPUs {
		for _, p := range d.Ports {
			if !d.inScope[p] || p.RDMA == nil || p.NIC == nil {
				continue
			}
			place := p.NIC.Place
			between := place.Between(gpu.Place)
			switch distance := gpu.Distances[p.RDMA.Device]; {
			case gpu.Place.Root != "" && place.Root != "", distance.Value() > fabric.SameSwitch:
				placed++
			case distance.Known() && len(between) == 0 && len(place.Upstream) > 0 && !place.Upstream[0].IsRoot:
				between = place.Upstream[:1] // wherever the GPU is, the way to it starts there
				stated++
			default:
				stated++
			}
			for _, bridge := range between {
				if !slices.Contains(bridges, bridge) {
					bridges = append(bridges, bridge)
				}
			}
		}
	}
	return bridges, placed > 0 && (stated == 0 || d.listsGPUPlaces())
}

func (d device) listsGPUPlaces() bool {
	return slices.ContainsFunc(d.Hardware.GPUs, func(gpu *fabric.GPU) bool { return gpu.Place.Root != "" }) &&
		!slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool { return d.inScope[p] && p.NIC != nil && p.NIC.Place.Root == "" })
}

func pcieACS(d device) outcome {
	if d.lacksGPUs() {
		return skip(noGPUs)
	}
	redirects := func(b *fabric.Bridge) bool { return b.ACS.Value().Redirects() && !b.IsRoot }
	isUnread := func(b *fabric.Bridge) bool { return !b.ACS.Known() }
	between, whole := d.gpuPaths()
	onPath, anywhere := filter(between, redirects), filter(d.Hardware.Bridges, redirects)
	// With ATS, translated requests go straight to the peer. That is how virtual machines are meant to be set up.
	blocksATS := func(b *fabric.Bridge) bool { return b.ACS.Value()&fabric.ACSDirectTranslated == 0 }
	switch unread := filter(between, isUnread); {
	case slices.ContainsFunc(onPath, blocksATS) && d.Hardware.GPUDirect.Value() == fabric.ByPeerMemory:
		return acsFinding(Fail, "ACS redirects the traffic between a GPU and its adapter", onPath)
	case slices.ContainsFunc(onPath, blocksATS):
		return acsFinding(Warn, "ACS redirects the traffic between a GPU and its adapter", onPath)
	case len(onPath) > 0:
		return acsFinding(Warn, "ACS redirects the traffic between a GPU and its adapter, unless the adapter uses ATS", onPath)
	case !whole && len(anywhere) > 0:
		return acsFinding(Warn, "ACS redirects traffic at some bridges, which may lie between a GPU and its adapter", anywhere)
	case len(unread) > 0:
		return unknown("whether ACS is on", unread[0].ACS.Gap()).optional(aboutGPUs)
	case whole && len(between) == 0:
		return skip("no GPU shares a PCIe switch with a RoCE port")
	case whole:
		return pass("ACS lets GPUs and their adapters reach each other").from(between[0].ACS.Source())
	}
	return unknown("whether ACS is on between the GPUs and the adapters",
		fabric.Gap{Remedy: "add the output of `sudo lspci -vvv`"}).optional(aboutGPUs)
}

func acsFinding(status Status, message string, bridges []*fabric.Bridge) outcome {
	o := outcome{status: status, message: message}.want("no ReqRedir, CmpltRedir or EgressCtrl")
	var addresses []string
	for _, bridge := range bridges {
		if o = o.from(bridge.ACS.Source()); bridge.Address != "" {
			addresses = append(addresses, bridge.Address)
		}
	}
	const forGood = "# on bare metal only; this lasts until the next boot, so also turn ACS off in the BIOS"
	if len(addresses) == 0 {
		return o.got("on at %d bridges that the input does not name", len(bridges)).
			fixedBy("run `sudo rocevet audit` on the host, which finds the bridges that matter and gives the command that clears them")
	}
	list := strings.Join(addresses, " ")
	return o.got("on at %s", list).fixedBy(forGood, "for bridge in "+list+"; do setpci -s $bridge ECAP_ACS+0x6.w=0000; done").
		verifiedBy("lspci -vvv -s " + addresses[0] + " | grep ACSCtl")
}

// filter returns the items that pass a test.
func filter[T any](items []T, passes func(T) bool) (kept []T) {
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
