package rules

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

const reactorNeeds = clusterSource + "Nodes, and Longhorn's Settings, Nodes and InstanceManagers"

var longhornReactorRules = []Rule{
	{
		ID: "longhorn/iommu", Class: ClassStorage,
		Summary:    "Interrupt mode is on, a disk uses the nvme driver, and the node has no IOMMU.",
		Needs:      reactorNeeds + "; `ls /sys/class/iommu`, or the agent's Lease",
		Why:        "SPDK takes a disk's interrupts through vfio-pci, which needs an IOMMU, so the disk does not come up.",
		FirstCheck: "See whether /sys/class/iommu is empty.",
		Fix:        "Enable the IOMMU in the firmware and the kernel (intel_iommu=on iommu=pt), or give the disk the aio driver.",
	},
	{
		ID: "longhorn/cpu-mask", Class: ClassStorage,
		Summary:    "SPDK has fewer than two cores (a warning).",
		Needs:      reactorNeeds,
		Why:        "One reactor serves both I/O and management, so requests time out under load.",
		FirstCheck: "Read the setting data-engine-cpu-mask, and cpuMask in the node's InstanceManager.",
		Fix:        "Set data-engine-cpu-mask to two cores or more, such as 0x3.",
	},
	{
		ID: "longhorn/cpu-request", Class: ClassStorage,
		Summary:    "The instance manager's CPU request does not cover its mask (a warning).",
		Needs:      reactorNeeds,
		Why:        "The scheduler gives away processor time that the reactors need, and they stall when the node is busy.",
		FirstCheck: "Compare requests.cpu in the instance manager's pod with the cores in the mask.",
		Fix:        "Raise guaranteed-instance-manager-cpu, or the node's instanceManagerCPURequest.",
	},
	{
		ID: "longhorn/pending", Class: ClassStorage,
		Summary:    "A change of interrupt mode or CPU mask waits for attached volumes (a warning).",
		Needs:      reactorNeeds + ", and its Volumes",
		Why:        "Longhorn restarts an instance manager only when it serves no volume, so the old setting stays in force.",
		FirstCheck: "Read APPLIED in `kubectl -n longhorn-system get settings.longhorn.io`.",
		Fix:        "Detach the volumes, wait for the instance manager to restart, and reattach them.",
	},
	{
		ID: "longhorn/promotion", Class: ClassStorage,
		Summary:    "Interrupt mode is asked for on a node that is labelled rdma, or is ready to be (a warning).",
		Needs:      reactorNeeds,
		Why:        "The label rdma turns interrupt mode off, so every core in the mask polls at 100%.",
		FirstCheck: "Read interruptModeEnabled in the status of the node's InstanceManager.",
		Fix:        "Budget whole cores for SPDK on rdma nodes, or pin the node to tcp.",
	},
}

var reactorChecks = []struct {
	rule  string
	judge func(longhornNode) outcome
}{
	{"longhorn/iommu", longhornNode.iommu}, {"longhorn/cpu-mask", longhornNode.cpuMask}, {"longhorn/cpu-request", longhornNode.cpuRequest},
	{"longhorn/pending", longhornNode.pendingChange}, {"longhorn/promotion", longhornNode.promotion},
}

func (n longhornNode) iommu() outcome {
	mode, disks := n.InterruptMode, n.NVMeDisks
	switch {
	case mode.Known() && !mode.Value():
		return skip("interrupt mode is off")
	case disks.Known() && len(disks.Value()) == 0:
		return skip("no disk uses the nvme driver")
	case !mode.Known():
		return unknown("whether interrupt mode is on", mode.Gap())
	case !disks.Known():
		return unknown("the disks' drivers", disks.Gap())
	case n.host == nil:
		return n.hostUnknown()
	}
	present := n.host.Storage.IOMMU
	if agent, known := n.Agent.Get(); known {
		present = present.Or(agent.Host.Storage.IOMMU)
	}
	o := fail("interrupt mode needs an IOMMU for the nvme driver, and there is none")
	switch {
	case !present.Known():
		return unknown("whether there is an IOMMU", present.Gap()).settledBy("ls /sys/class/iommu")
	case present.Value():
		return pass("the nvme driver has an IOMMU").from(present.Source())
	case n.labelledRDMA():
		o = warn("there is no IOMMU for the nvme driver, which a demotion to tcp would need").
			causing("The label rdma keeps interrupt mode off. Without it the mode comes on, and the disk does not come up.")
	}
	return o.want("an IOMMU").got("none, for %s", listOf(disks.Value())).from(present.Source(), disks.Source(), mode.Source())
}

func (n longhornNode) cpuMask() outcome {
	cores, known := n.Cores.Get()
	if !known {
		return unknown("the CPU mask", n.Cores.Gap())
	}
	o := pass("SPDK has two cores or more")
	if cores < 2 {
		o = warn("SPDK has fewer than two cores")
	}
	return o.want("2 cores or more").got("%d", cores).from(n.Cores.Source())
}

func (n longhornNode) cpuRequest() outcome {
	switch {
	case !n.Cores.Known():
		return unknown("the CPU mask", n.Cores.Gap())
	case !n.CPURequest.Known():
		return unknown("the CPU request", n.CPURequest.Gap())
	}
	wanted := fabric.Millicores(1000 * n.Cores.Value())
	o := pass("the CPU request covers the mask")
	if n.CPURequest.Value() < wanted {
		o = warn("the CPU request does not cover the mask").fixedBy(fmt.Sprintf(
			`kubectl -n %s patch nodes.longhorn.io %s --type merge -p '{"spec":{"instanceManagerCPURequest":%d}}'`,
			quote.Shell(n.cluster.Namespace), quote.Shell(n.Name), wanted))
	}
	return o.want("%dm", wanted).got("%dm", n.CPURequest.Value()).from(n.CPURequest.Source(), n.Cores.Source())
}

func (n longhornNode) pendingChange() outcome {
	l := n.cluster
	running, wanted := n.Manager.InterruptMode, n.InterruptMode.Value() && !n.labelledRDMA()
	observed := running.Known() && n.InterruptMode.Known() && n.Labels.Known()
	var o outcome
	switch {
	case observed && running.Value() != wanted:
		o = outcome{wanted: fmt.Sprintf("interrupt mode %t", wanted), found: fmt.Sprint(running.Value())}.from(running.Source(),
			n.InterruptMode.Source())
	case len(l.Unapplied.Value()) > 0:
		o = outcome{wanted: strings.Join(l.Unapplied.Value(), " and ") + " applied", found: "not applied"}.from(l.Unapplied.Source())
	case observed || l.Unapplied.Known():
		return pass("no change to the reactors is pending")
	default:
		return unknown("whether a change is pending", l.Unapplied.Gap())
	}
	blocking := l.attached[n.LonghornNode]
	switch {
	case !l.Volumes.Known():
		return unknown("which volumes hold up a pending change", l.Volumes.Gap())
	case len(blocking) == 0:
		return pass("no volume on the node holds up the pending change")
	}
	o.status, o.message = Warn, "a change to the reactors waits for attached volumes"
	return o.got("%s; attached: %s", o.found, listOf(blocking))
}

func (n longhornNode) promotion() outcome {
	mode := n.InterruptMode
	var o outcome
	switch _, gated := n.Labels.Value()[n.cluster.labelKey()]; {
	case !mode.Known():
		return unknown("whether interrupt mode is on", mode.Gap())
	case !mode.Value():
		return pass("the reactors poll already, so the label does not change their mode").from(mode.Source())
	case !n.Labels.Known():
		return unknown("the node's labels", n.Labels.Gap())
	case n.labelledRDMA():
		o = warn("the label rdma turns interrupt mode off").got("polling")
	case gated && n.hardware().status != Fail:
		o = warn("promotion to rdma would turn interrupt mode off").got("interrupts now, and polling once promoted")
	default:
		return skip("the node is not a candidate for rdma")
	}
	if cores, known := n.Cores.Get(); known {
		o.found += fmt.Sprintf(", on %d cores", cores)
	}
	return o.want("interrupt mode").from(mode.Source(), n.Labels.Source())
}
