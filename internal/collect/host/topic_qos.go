package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// qosTopic is DCB and pause. The live reader asks the kernel for them through netlink and ethtool's calls.
var qosTopic = topic{
	files: []KernelFile{
		{Scope: OnWire, Path: "qos/trust", When: Watched, read: func(f *file) { storeIfValid(f, &f.netdev.qos.trustTable, trustMode) }},
	},
	commands: []Command{
		{Scope: OnWire, Line: "ethtool -a {netdev}"},
		{Scope: OnWire, Line: "ethtool --get-tunable {netdev} " + stormTunable},
		{Scope: OnWire, Line: "dcb pfc show dev {netdev}"},
		{Scope: OnWire, Line: "dcb -N app show dev {netdev}"},
		{Scope: OnWire, Line: "dcb ets show dev {netdev}"},
		{Scope: OnWire, Line: "dcb buffer show dev {netdev}"},
		{Scope: OnWire, Line: "dcb dcbx show dev {netdev}"},
		{Scope: OnWire, Line: "mlnx_qos -i {netdev}", If: "! have dcb"},
	},
	formats: []*format{
		{
			name: "ethtool -a", command: ethtoolCommand("-a", "--show-pause"), parse: parsePause,
			content: content{
				headings: []string{"Pause parameters for "},
				json:     func(j jsonHead) bool { return j.isList && j.has("ifname") && j.has("autonegotiate") },
			},
			failed: func(o *output, gap fabric.Gap) { o.netdev().qos.pause.miss(gap) },
		},
		{
			name: "ethtool --get-tunable", needsSubject: true, parse: parseStormTimeout,
			command: ethtoolCommand("--get-tunable").onlyIf(hasArgument(stormTunable)),
			content: content{markers: []string{stormTunable + ":"}},
			failed:  func(o *output, gap fabric.Gap) { o.netdev().qos.watchdog.miss(gap) },
		},
		dcbFormat("pfc", content{markers: []string{"pfc-cap ", "prio-pfc "}, restarts: "pfc-cap ", json: hasKey("prio_pfc")},
			parseDCBPFC, func(q *qosSettings, gap fabric.Gap) { q.pfc.miss(gap) }),
		dcbFormat("app", content{markers: []string{"dscp-prio ", "dgram-port-prio "}, json: hasKey("dscp_prio", "dgram_port_prio")},
			parseDCBApp, func(q *qosSettings, gap fabric.Gap) { q.trust.miss(gap); q.dscp.miss(gap) }),
		dcbFormat("ets", content{markers: []string{"willing o", "prio-tc ", "tc-tsa ", "tc-bw "}, json: hasKey("tc_tsa", "tc_bw", "prio_tc")},
			parseDCBETS, func(q *qosSettings, gap fabric.Gap) { q.classOf.miss(gap) }),
		dcbFormat("buffer", content{markers: []string{"prio-buffer ", "buffer-size 0:"}, json: hasKey("prio_buffer")},
			parseDCBBuffer, func(q *qosSettings, gap fabric.Gap) { q.bufferOf.miss(gap) }),
		dcbFormat("dcbx", content{}, parseDCBX, func(q *qosSettings, gap fabric.Gap) { q.dcbx.miss(gap) }),
		dcbFormat("apptrust", content{}, parseDCBTrust, func(*qosSettings, fabric.Gap) {}),
		{
			name: "mlnx_qos", needsSubject: true, parse: parseMlnxQoS,
			command: command{programs: []input.Program{{Name: "mlnx_qos"}}, subjectAfter: []string{"-i", "--interface"}},
			content: content{
				markers: []string{"DCBX mode:", "Priority trust state:", "PFC configuration:", "dscp2prio mapping:"}, restarts: "DCBX mode:",
			},
			failed: func(o *output, gap fabric.Gap) {
				if gap.Reason != fabric.Absent {
					o.netdev().qos.missDCB(gap)
				}
			},
		},
		{
			// Its command does not say which output follows, so only the content tells.
			name: "niccli", needsSubject: true, parse: parseFirmwareTLVs,
			command: command{programs: []input.Program{{Name: "niccli"}}, takes: func([]string) bool { return false }},
			content: content{line: func(line, after string) bool { return strings.HasPrefix(line, dcbxTLV) && after != "lldptool" }},
		},
	},
}

const (
	stormTunable = "pfc-prevention-tout"
	dcbxTLV      = "IEEE 8021QAZ "
)

var (
	noPause     = notSupplied("802.3x pause", "ethtool -a NETDEV")
	noWatchdog  = notSupplied("the PFC storm timeout", "ethtool --get-tunable NETDEV pfc-prevention-tout")
	noTrust     = notSupplied("the trust mode", "dcb app show dev NETDEV")
	noDSCP      = notSupplied("the DSCP table", "dcb app show dev NETDEV")
	noPFC       = notSupplied("PFC", "dcb pfc show dev NETDEV")
	noCable     = notSupplied("the cable length that the NIC assumes", "dcb pfc show dev NETDEV")
	noETS       = notSupplied("the traffic classes", "dcb ets show dev NETDEV")
	noBuffers   = notSupplied("the receive buffers", "dcb buffer show dev NETDEV")
	noDCBX      = notSupplied("who runs DCBX", "dcb dcbx show dev NETDEV")
	vfWithoutPF = &fabric.Gap{
		Detail: "a virtual function takes its QoS from its physical function, which cannot be seen from here",
		Remedy: "run `rocevet collect -o FILE` on the hypervisor, and pass FILE with --hypervisor",
	}
	stackedOnUnseen = &fabric.Gap{
		Detail: "the physical port below this netdev is in another network namespace",
		Remedy: "run on the host, or in a pod with hostNetwork",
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
