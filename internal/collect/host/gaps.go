package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

func notSupplied(what, command string) *fabric.Gap {
	return &fabric.Gap{Detail: "the input does not show " + what, Remedy: "add the output of `" + command + "`"}
}

// What to say about each fact that no input states.
var (
	noKernel     = notSupplied("the kernel version", "uname -r")
	noModules    = notSupplied("the loaded modules", "lsmod")
	noDevices    = notSupplied("the list of RDMA devices", "rdma link")
	noLink       = notSupplied("the state of the link", "ip link")
	noMTU        = notSupplied("the MTU", "ip link")
	noAddresses  = notSupplied("the addresses", "ip addr")
	noSpeed      = notSupplied("the link speed", "ethtool NETDEV")
	noDriver     = notSupplied("the driver and firmware", "ethtool -i NETDEV")
	noPCIe       = notSupplied("the PCIe link", "grep . /sys/class/net/NETDEV/device/*_link_*")
	noPause      = notSupplied("802.3x pause", "ethtool -a NETDEV")
	noWatchdog   = notSupplied("the PFC storm timeout", "ethtool --get-tunable NETDEV pfc-prevention-tout")
	noTrust      = notSupplied("the trust mode", "dcb app show dev NETDEV")
	noDSCP       = notSupplied("the DSCP table", "dcb app show dev NETDEV")
	noPFC        = notSupplied("PFC", "dcb pfc show dev NETDEV")
	noCable      = notSupplied("the cable length that the NIC assumes", "dcb pfc show dev NETDEV")
	noETS        = notSupplied("the traffic classes", "dcb ets show dev NETDEV")
	noBuffers    = notSupplied("the receive buffers", "dcb buffer show dev NETDEV")
	noDCBX       = notSupplied("who runs DCBX", "dcb dcbx show dev NETDEV")
	noProtocol   = notSupplied("whether the port runs RoCE", "ibv_devinfo")
	noState      = notSupplied("the state of the RDMA port", "rdma link")
	noRate       = notSupplied("the RDMA port's rate", "ibstat")
	noIdentity   = notSupplied("the RDMA device's GUID and firmware", "ibv_devinfo")
	noActiveMTU  = notSupplied("the active RoCE MTU", "ibv_devinfo")
	noVerbs      = notSupplied("the device's node under /dev/infiniband", "ls /dev/infiniband; grep . /sys/class/infiniband_verbs/*/ibdev")
	noGIDs       = notSupplied("the whole GID table", "ibv_devinfo -v")
	noQueuePairs = notSupplied("the queue pairs", "rdma resource show qp")
	noForcedToS  = notSupplied("a forced traffic class", "cat /sys/class/infiniband/DEVICE/tc/1/traffic_class")
	noToS        = &fabric.Gap{
		Detail: "the RDMA-CM default ToS was not read",
		Remedy: "run as root with --read-tos, or add the output of `cma_roce_tos -d DEVICE`",
	}
	noMode = &fabric.Gap{
		Detail: "the RDMA-CM default RoCE version was not read",
		Remedy: "run as root with --read-tos, or add the output of `cma_roce_mode -d DEVICE`",
	}
	noCongestion = &fabric.Gap{
		Detail: "the input does not show the NIC's ECN and DCQCN settings",
		Remedy: "run as root with debugfs mounted, or add the output of `grep -r . /sys/class/net/NETDEV/ecn`",
	}
	noCounters = &fabric.Gap{
		Detail: "the input does not have this counter",
		Remedy: "add two readings of `ethtool -S NETDEV` and `rdma statistic show`, each after `date +%s`",
	}
	noNetdev = &fabric.Gap{
		Detail: "the input does not say which netdev the RDMA port uses",
		Remedy: "add the output of `rdma link`",
	}
	otherNamespace = &fabric.Gap{
		Detail: "the RDMA port shows no counters, as happens outside its own network namespace",
		Remedy: "run on the host, or in a pod with hostNetwork",
	}
	vfWithoutPF = &fabric.Gap{
		Detail: "a virtual function takes its QoS from its physical function, which cannot be seen from here",
		Remedy: "run `rocevet collect -o FILE` on the hypervisor, and pass FILE with --hypervisor",
	}
	stackedOnUnseen = &fabric.Gap{
		Detail: "the physical port below this netdev is in another network namespace",
		Remedy: "run on the host, or in a pod with hostNetwork",
	}
	bnxtUnset = &fabric.Gap{
		Reason: fabric.Unreliable,
		Detail: "bnxt_en reports no PFC and no DSCP table until they are set through the driver, whatever the firmware does",
		Remedy: "add the output of `niccli -i INDEX getqos`, or set them with `dcb`",
	}
	noStormGuard = &fabric.Gap{
		Reason: fabric.Unsupported,
		Detail: "the driver has no PFC storm timeout",
		Remedy: "rely on the switch's PFC watchdog",
	}
	unlistedDSCP = fabric.Gap{
		Reason: fabric.Unreliable,
		Detail: "the DSCP table has no single entry for this value, and the NIC does not show what it does with others",
		Remedy: "set it with `dcb app replace dev NETDEV dscp-prio DSCP:PRIORITY`",
	}
)

// failures are the endings of error messages, from tools and from the kernel.
var failures = []struct {
	phrase string
	reason fabric.Reason
}{
	{"not supported", fabric.Unsupported},
	{"no stats available", fabric.Unsupported},
	{"permission denied", fabric.Denied},
	{"not permitted", fabric.Denied},
	{"must be root", fabric.Denied},
	{"password is required", fabric.Denied},
	{"not found", fabric.Absent},
	{"no such", fabric.Absent},
	{"does not exist", fabric.Absent},
	{"not implemented", fabric.Absent},
	{"invalid argument", fabric.Absent},
	{"input/output error", fabric.Absent},
	{"no data available", fabric.Absent},
	{"failed to", fabric.Absent},
	{"unable to", fabric.Absent},
	{"cannot ", fabric.Absent},
	{"error: ", fabric.Absent},
	{"usage:", fabric.Absent},
}

// failure reports whether message is an error, and what it leaves unknown.
func failure(what, message string) (fabric.Gap, bool) {
	lower := strings.ToLower(message)
	gap := fabric.Gap{Detail: what + ": " + excerpt(message)}
	for _, f := range failures {
		if !strings.Contains(lower, f.phrase) {
			continue
		}
		switch gap.Reason = f.reason; f.reason {
		case fabric.Denied:
			gap.Remedy = "run as root"
		case fabric.Unsupported:
			gap.Remedy = "check this setting with the NIC vendor's tool"
		}
		return gap, true
	}
	return gap, false
}

func notUnderstood(what, text string) fabric.Gap {
	return fabric.Gap{Reason: fabric.NotUnderstood, Detail: what + ": cannot understand \"" + excerpt(text) + "\""}
}

// excerpt shortens a piece of input for a message.
func excerpt(text string) string {
	const limit = 100
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}
