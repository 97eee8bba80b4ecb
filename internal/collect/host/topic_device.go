package host

import (
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// deviceTopic is RDMA devices, their ports, and the queue pairs on them.
var deviceTopic = topic{
	files: []KernelFile{
		// The list of devices, and of each one's ports, is where every walk starts.
		{Path: "/sys/class/infiniband", Kind: Folder, Not: Live | Script, read: readDeviceList},
		{Scope: OnDevice, Path: "ports", Kind: Folder, Not: Live | Script, read: readDeviceFolder},
		{Scope: OnDevice, Path: "", Kind: Link, read: readDeviceFolder},
		{Path: "/dev/infiniband", Kind: Folder, read: readVerbsNodes},
		{
			Scope: OnRDMAHost, Path: "/sys/class/infiniband_verbs/uverbs*/ibdev", Kind: Text,
			alike: func(file string) bool {
				return strings.Contains(file, "/infiniband_verbs/") && path.Base(file) == "ibdev"
			},
			read: ifText(func(f *file) { f.h.setVerbsNode(f.text, path.Base(path.Dir(f.path))) }),
		},
		{Scope: OnDevice, Path: "node_type", Kind: Text, read: func(f *file) { store(f, &f.device.iwarp, isRNIC) }},
		{Scope: OnDevice, Path: "node_guid", Kind: Text, read: func(f *file) { store(f, &f.device.guid, parseGUID) }},
		{Scope: OnDevice, Path: "node_desc", Kind: Text, read: readNodeDescription},
		{Scope: OnDevice, Path: "fw_ver", read: func(f *file) { storeIfValid(f, &f.device.firmware, firmwareVersion) }},
		{Scope: OnDevice, Path: "parent", read: func(f *file) { storeIfValid(f, &f.device.port(1).netdev, netdevName) }},
		{Scope: OnPort, Path: "ports/{port}/link_layer", Kind: Text, read: func(f *file) { store(f, &f.port.ethernet, isEthernet) }},
		{Scope: OnPort, Path: "ports/{port}/state", Kind: Text, When: Watched, read: func(f *file) { store(f, &f.port.logical, logicalState) }},
		{
			Scope: OnPort, Path: "ports/{port}/phys_state", Kind: Text, When: Watched,
			read: func(f *file) { store(f, &f.port.physical, physicalState) },
		},
		{Scope: OnPort, Path: "ports/{port}/rate", read: func(f *file) { storeIfValid(f, &f.port.rate, portRate) }},
	},
	commands: []Command{{Scope: OnRDMAHost, Line: "rdma resource show qp"}},
	formats: []*format{
		{
			name: "rdma", parse: parseRDMATool,
			command: command{
				programs: []input.Program{{Name: "rdma"}},
				takes:    func(args []string) bool { object, _ := rdmaObject(args); return object != "" },
			},
			content: content{
				words: isRDMALink,
				json:  func(j jsonHead) bool { return j.isList && j.has("ifname") && j.has("port", "node_guid") },
			},
		},
		{
			name: "ibv_devices", parse: parseDeviceNames,
			command: command{
				programs: bareCommand("ibv_devices", "ibv_devinfo", "ibstat").programs,
				takes:    func(args []string) bool { return args[0] == "ibv_devices" || hasArgument("-l", "--list")(args) },
			},
			content: content{words: func(w []string) bool { return len(w) == 3 && w[0] == "device" && w[2] == "GUID" }},
		},
		{
			name: "ibv_devinfo", parse: parseDeviceReport, content: content{markers: []string{"hca_id:", "GID["}},
			command: command{programs: bareCommand("ibv_devinfo").programs, subjectAfter: []string{"-d", "--ib-dev"}},
		},
		{
			name: "ibstat", parse: parseDeviceReport, content: content{markers: []string{"CA '", "CA: '"}},
			command: command{programs: bareCommand("ibstat").programs, takes: func(args []string) bool { return !slices.Contains(args, "-p") }},
		},
		{name: "ibstatus", parse: parseDeviceReport, content: content{markers: []string{"Infiniband device '"}}},
		{name: "ibdev2netdev", command: bareCommand("ibdev2netdev"), parse: parseIbdev2netdev, content: content{words: isNetdevMapping}},
	},
}

var (
	noDevices    = notSupplied("the list of RDMA devices", "rdma link")
	noProtocol   = notSupplied("whether the port runs RoCE", "ibv_devinfo")
	noState      = notSupplied("the state of the RDMA port", "rdma link")
	noRate       = notSupplied("the RDMA port's rate", "ibstat")
	noIdentity   = notSupplied("the RDMA device's GUID and firmware", "ibv_devinfo")
	noActiveMTU  = notSupplied("the active RoCE MTU", "ibv_devinfo")
	noVerbs      = notSupplied("the device's node under /dev/infiniband", "ls /dev/infiniband; grep . /sys/class/infiniband_verbs/*/ibdev")
	noQueuePairs = notSupplied("the queue pairs", "rdma resource show qp")
)

func readDeviceList(f *file) {
	names := slices.DeleteFunc(strings.Fields(f.text), func(name string) bool { return !isName(name) })
	switch {
	case f.isMissing():
		f.h.listDevices(nil, f.from())
	case f.failed:
		gap := f.gap()
		gap.Remedy = "check that sysfs is mounted and readable"
		f.h.listed = f.h.listed.Or(fabric.Unknown[bool](gap))
	case f.siblings:
		f.h.listDevices(names, f.from())
	default:
		for _, name := range names {
			f.h.device(name, f.source)
		}
	}
}

// readDeviceFolder keeps why a listed device could not be opened.
func readDeviceFolder(f *file) {
	if f.failed {
		f.device.unread = new(f.gap())
	}
}

func readVerbsNodes(f *file) {
	if f.isMissing() {
		f.h.verbsNodes.set(f.h, []string{}, f.from())
	} else if f.siblings && !f.failed {
		f.h.verbsNodes.set(f.h, strings.Fields(strings.Clone(f.text)), f.from())
	}
}

func readNodeDescription(f *file) {
	f.device.markSoftware(func(s *driver.Software) bool { return s.NodeDescription == f.text })
}

func isRNIC(nodeType string) (iwarp, ok bool) { return strings.HasSuffix(nodeType, "RNIC"), true }

func netdevName(text string) (string, bool) { return strings.Clone(text), isName(text) }

func isRDMALink(words []string) bool {
	if len(words) < 2 || len(words) == 3 || words[0] != "link" {
		return false
	}
	_, _, ok := splitLinkName(words[1])
	return ok
}

func isNetdevMapping(words []string) bool {
	return (len(words) >= 5 && words[1] == "port" || len(words) > 8 && isPCIAddress(words[0])) && slices.Contains(words, "==>")
}
