package host

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// PCIFolder holds a link to each PCI function.
const PCIFolder = "/sys/bus/pci/devices"

// pcieTopic is the PCI functions of adapters and the bridges above them, with their links, ACS and the errors that AER reports.
var pcieTopic = topic{
	files: []KernelFile{
		{Scope: OnFunction, Path: "", Kind: Link},
		{Scope: OnFunction, Path: "driver", Kind: Link, read: func(f *file) { keep(&f.slot.driver, path.Base(f.text)) }},
		{Scope: OnFunction, Path: "uevent", read: readFunctionIDs},
		{Scope: OnFunction, Path: "physfn", Kind: Link, read: func(f *file) {
			f.slot.virtual, f.slot.parentAddress = true, strings.Clone(path.Base(f.text))
		}},
		{Scope: OnFunction, Path: "physfn/net", Kind: Folder, read: func(f *file) {
			f.slot.virtual, f.slot.parentNetdevs = true, strings.Fields(strings.Clone(f.text))
		}},
		// The walk lists an RDMA device's netdevs.
		{Scope: OnFunction, Path: "net", Kind: Folder, Not: Live | Script, read: func(f *file) {
			f.slot.netdevs, f.slot.netdevsListed = strings.Fields(strings.Clone(f.text)), f.siblings
		}},
		{Scope: OnFunction, Path: "sriov_numvfs", read: func(f *file) { f.slot.hasVFs = isDigits(f.text) && f.text != "0" }},
		{Scope: OnFunction, Path: "current_link_speed", read: func(f *file) { storeIfValid(f, &f.slot.speed, gigaTransfers) }},
		{Scope: OnFunction, Path: "current_link_width", read: func(f *file) { storeIfValid(f, &f.slot.width, lanes) }},
		{Scope: OnFunction, Path: "max_link_speed", read: func(f *file) { storeIfValid(f, &f.slot.maxSpeed, gigaTransfers) }},
		{Scope: OnFunction, Path: "max_link_width", read: func(f *file) { storeIfValid(f, &f.slot.maxWidth, lanes) }},
		{Scope: OnFunction, Path: "numa_node", read: readNUMANode},
		{Scope: OnFunction, Path: "aer_dev_*", When: WithCounters, Only: "TOTAL_ERR", read: readAERTotal},

		// The link to an RDMA device or a GPU names the bridges above it.
		{Scope: OnBridge, Path: PCIFolder + "/{address}/current_link_*"},
		{Scope: OnBridge, Path: PCIFolder + "/{address}/aer_dev_*", When: WithCounters, Only: "TOTAL_ERR"},
		{Path: PCIFolder + "/{address}", Kind: Link, Not: Live | Script, read: ifText(func(f *file) { f.h.readPCIPath(f.text, f.from()) })},
	},
	commands: []Command{
		{Scope: OnBridge, Line: "setpci -s {address} ECAP_ACS+0x6.w", If: onOwnSysfs + ` && [ "$(id -u)" = 0 ] && $has_gpus`},
	},
	formats: []*format{
		pciTree,
		{
			name: "lspci", command: bareCommand("lspci"), parse: parseLspci,
			content:  content{markers: []string{"ACSCtl:", "LnkCap:", "LnkSta:"}, words: isPCIHeading},
			succeeds: "LnkCap:", // beside it stands "ASPM not supported"
		},
		{
			name: "setpci", parse: parseSetpci, answersNo: true,
			command: command{programs: []input.Program{{Name: "setpci"}}, takes: readsACS},
		},
	},
	describePort: func(h *host, port *fabric.Port, slot *pciSlot) {
		port.NIC.PCIe, port.NIC.Place = slot.link(h), h.placeOf(slot)
		if slot != nil {
			port.Counters.Feeds = append(port.Counters.Feeds, aerTotals.Feeds("", &slot.errors)...)
		}
	},
	describeHost: func(h *host, device *fabric.Device) {
		if len(device.Ports) == 0 && !device.RDMADevices.Known() {
			device.Ports = h.portOfLoneLink()
		}
		for _, slot := range h.bridges() {
			device.Hardware.Bridges = append(device.Hardware.Bridges, h.bridge(slot))
		}
		for _, acs := range h.hardware.looseACS {
			device.Hardware.Bridges = append(device.Hardware.Bridges, &fabric.Bridge{ACS: acs})
		}
	},
}

// portOfLoneLink lets `lspci` be judged on its own. It returns a port for the first adapter, or function
// without a name, whose link trained below its best.
func (h *host) portOfLoneLink() []*fabric.Port {
	slots := []*pciSlot{h.hardware.looseLink}
	for _, address := range slices.Sorted(maps.Keys(h.slots)) {
		slots = append(slots, h.slots[address])
	}
	for _, slot := range slots {
		if slot != nil && (slot.class == "" || slot.class == networkClass) && slot.link(h).Value().IsDegraded() {
			return []*fabric.Port{h.stack().port(&netdev{name: unnamed, slot: slot}, nil)}
		}
	}
	return nil
}

// aerTotals holds the last line of each of the kernel's three aer_dev files.
var aerTotals = counters.NewListing(fabric.CounterSet{}, func(family *driver.Family) ([]driver.Counter, bool) {
	return []driver.Counter{
		{Name: "TOTAL_ERR_COR", Counts: fabric.PCIeCorrectable},
		{Name: "TOTAL_ERR_NONFATAL", Counts: fabric.PCIeNonFatal},
		{Name: "TOTAL_ERR_FATAL", Counts: fabric.PCIeFatal},
	}, family == driver.Other
})

func readAERTotal(f *file) {
	for line := range strings.Lines(f.text) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id, used := aerTotals.Lookup(name); used {
			f.countAs(&f.slot.errors, id, text)
		}
	}
}

var (
	noPCIe = notSupplied("the PCIe link", "grep . /sys/class/net/NETDEV/device/*_link_*")
	noACS  = notSupplied("ACS on the PCIe switches", "sudo lspci -vvv")
)

// pciSlot is a PCI function, which a netdev and an RDMA device may share.
type pciSlot struct {
	address         fabric.Fact[string]
	driver          string
	virtual         bool
	parentAddress   string   // of a VF's physical function
	parentNetdevs   []string // of a VF's physical function
	hasVFs          bool
	netdevs         []string
	netdevsListed   bool // netdevs has all that are in this network namespace
	speed, maxSpeed stated[float64]
	width, maxWidth stated[int]
	congestion      congestion
	errors          counters.Series

	class, vendor string // in hexadecimal, as "0302" and "10de"
	numa          fabric.Fact[int]
	// above is the address of a bridge above it, and root is the host bridge of a function that has none.
	above, root string
	// buses are the first and the last below a bridge, and zero if the input does not say.
	buses  [2]int
	acs    stated[fabric.ACS]
	bridge *fabric.Bridge // once it is built
}

const bridgeClass = "0604"

func (s *pciSlot) absorb(other *pciSlot) {
	for own, text := range map[*string]string{
		&s.driver: other.driver, &s.parentAddress: other.parentAddress, &s.class: other.class, &s.vendor: other.vendor,
		&s.above: other.above, &s.root: other.root,
	} {
		keep(own, text)
	}
	s.virtual, s.hasVFs, s.netdevsListed = s.virtual || other.virtual, s.hasVFs || other.hasVFs, s.netdevsListed || other.netdevsListed
	s.parentNetdevs, s.netdevs = append(s.parentNetdevs, other.parentNetdevs...), append(s.netdevs, other.netdevs...)
	s.numa, s.buses = other.numa.Or(s.numa), cmp.Or(other.buses, s.buses)
	s.speed.absorb(&other.speed)
	s.maxSpeed.absorb(&other.maxSpeed)
	s.width.absorb(&other.width)
	s.maxWidth.absorb(&other.maxWidth)
	s.acs.absorb(&other.acs)
	s.congestion.absorb(&other.congestion)
	s.errors.Absorb(&other.errors)
}

func readFunctionIDs(f *file) {
	words := strings.Fields(f.text)
	keep(&f.slot.driver, flagValue(words, "DRIVER"))
	f.slot.virtual = f.slot.virtual || driver.IsVF(flagValue(words, "PCI_ID"))
}

// readNUMANode keeps the -1 of a host that has only one node.
func readNUMANode(f *file) {
	if node, err := strconv.Atoi(f.text); err == nil {
		f.slot.numa = fabric.Known(node, f.from())
	}
}

// PCIPath returns the host bridge and the PCI addresses in a path such as
// /sys/devices/pci0000:00/0000:00:01.0/0000:01:00.0/net/eth0, from the top down.
func PCIPath(target string) (root string, addresses []string) {
	for folder := range strings.SplitSeq(target, "/") {
		switch {
		case strings.HasPrefix(folder, "pci") && strings.Contains(folder, ":"):
			root, addresses = folder, nil
		case root != "" && isPCIAddress(folder):
			addresses = append(addresses, folder)
		}
	}
	return root, addresses
}

// readPCIPath takes in which bridges lie above a function, from the target of a link to it.
func (h *host) readPCIPath(target string, source fabric.Source) {
	root, addresses := PCIPath(target)
	for i, address := range addresses {
		if slot := h.slotAt(address, source); i == 0 {
			keep(&slot.root, root)
		} else {
			h.slots[addresses[i-1]].class = bridgeClass
			keep(&slot.above, addresses[i-1])
		}
	}
}

// wholePCIAddress adds the domain that tools leave out. It returns "" for what is no address.
func wholePCIAddress(text string) string {
	if len(text) == len("3b:00.0") {
		text = "0000:" + text
	}
	if !isPCIAddress(text) {
		return ""
	}
	return strings.ToLower(text)
}

// busOf splits an address into its domain and the number of its bus.
func busOf(address string) (domain string, bus int) {
	domain, rest, _ := strings.Cut(address, ":")
	number, _ := strconv.ParseUint(rest[:min(len(rest), 2)], 16, 8)
	return domain, int(number)
}

// bridges returns the host's bridges, in the order of their addresses.
func (h *host) bridges() []*pciSlot {
	bridges := slices.DeleteFunc(slices.Collect(maps.Values(h.slots)), func(s *pciSlot) bool { return s.class != bridgeClass })
	slices.SortFunc(bridges, func(a, b *pciSlot) int { return strings.Compare(a.address.Value(), b.address.Value()) })
	return bridges
}

// bridgeAbove returns the nearest bridge that is known to lie above a function, or nil.
func (h *host) bridgeAbove(slot *pciSlot) (nearest *pciSlot) {
	if h.hardware.hasBusRanges && slot.address.Known() {
		domain, bus := busOf(slot.address.Value())
		for _, bridge := range h.bridges() {
			own, _ := busOf(bridge.address.Value())
			first, last := bridge.buses[0], bridge.buses[1]
			if own == domain && bridge != slot && first > 0 && first <= bus && bus <= last &&
				(nearest == nil || first > nearest.buses[0]) {
				nearest = bridge
			}
		}
	}
	return cmp.Or(h.slots[slot.above], nearest)
}

// placeOf returns where a function, which may be nil, sits.
func (h *host) placeOf(slot *pciSlot) (place fabric.PCIPlace) {
	const deepest = 16 // damaged input can make a circle
	if slot == nil {
		return place
	}
	place.NUMA = slot.numa
	for above := h.bridgeAbove(slot); above != nil && len(place.Upstream) < deepest; above = h.bridgeAbove(slot) {
		place.Upstream, slot = append(place.Upstream, h.bridge(above)), above
	}
	place.Root = slot.root
	return place
}

func (h *host) bridge(slot *pciSlot) *fabric.Bridge {
	if slot.bridge == nil {
		address := slot.address.Value()
		slot.bridge = &fabric.Bridge{
			Address: address, IsRoot: slot.root != "", Link: slot.link(h),
			ACS:    slot.acs.fact(h, subject{"ACS", address}, cmp.Or(h.hardware.acsGap, noACS)),
			Errors: fabric.Counters{Feeds: aerTotals.Feeds("", &slot.errors)},
		}
	}
	return slot.bridge
}

// gigaTransfers reads "16GT/s" and "16.0 GT/s PCIe".
func gigaTransfers(text string) (float64, bool) {
	rate, err := strconv.ParseFloat(strings.TrimSuffix(firstWord(text), "GT/s"), 64)
	return rate, err == nil && rate >= 2.5 && rate <= 1024
}

func lanes(text string) (int, bool) {
	count, _ := number(strings.TrimPrefix(text, "x"), 32)
	return count, slices.Contains([]int{1, 2, 4, 8, 12, 16, 32}, count)
}

func (s *pciSlot) link(h *host) fabric.Fact[fabric.PCIeLink] {
	if s == nil {
		return fabric.Unknown[fabric.PCIeLink](*noPCIe)
	}
	what := subject{"the PCIe link", s.address.Value()}
	speed, width := s.speed.fact(h, what, noPCIe), s.width.fact(h, what, noPCIe)
	if !speed.Known() {
		return fabric.Unknown[fabric.PCIeLink](speed.Gap())
	}
	return fabric.Map(width, func(lanes int) fabric.PCIeLink {
		return fabric.PCIeLink{
			GigaTransfers: speed.Value(), Width: lanes, MaxGigaTransfers: s.maxSpeed.value(), MaxWidth: s.maxWidth.value(),
		}
	})
}
