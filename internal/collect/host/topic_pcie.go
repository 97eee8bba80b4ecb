package host

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// pcieTopic is the PCI functions of adapters, with their links and the errors that AER reports.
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
		{Scope: OnFunction, Path: "aer_dev_*", When: WithCounters, Only: "TOTAL_ERR", read: readAERTotal},
	},
	formats: []*format{{
		name: "lspci", command: bareCommand("lspci"), parse: parseLspci,
		succeeds: "LnkCap:", // beside it stands "ASPM not supported"
	}},
	describePort: func(h *host, port *fabric.Port, slot *pciSlot) {
		port.NIC.PCIe = slot.link(h)
		if slot != nil {
			port.Counters.Feeds = append(port.Counters.Feeds, aerTotals.Feeds("", &slot.errors)...)
		}
	},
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

var noPCIe = notSupplied("the PCIe link", "grep . /sys/class/net/NETDEV/device/*_link_*")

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
}

func (s *pciSlot) absorb(other *pciSlot) {
	keep(&s.driver, other.driver)
	keep(&s.parentAddress, other.parentAddress)
	s.virtual, s.hasVFs, s.netdevsListed = s.virtual || other.virtual, s.hasVFs || other.hasVFs, s.netdevsListed || other.netdevsListed
	s.parentNetdevs, s.netdevs = append(s.parentNetdevs, other.parentNetdevs...), append(s.netdevs, other.netdevs...)
	s.speed.absorb(&other.speed)
	s.maxSpeed.absorb(&other.maxSpeed)
	s.width.absorb(&other.width)
	s.maxWidth.absorb(&other.maxWidth)
	s.congestion.absorb(other.congestion)
	s.errors.Absorb(&other.errors)
}

func readFunctionIDs(f *file) {
	words := strings.Fields(f.text)
	keep(&f.slot.driver, flagValue(words, "DRIVER"))
	f.slot.virtual = f.slot.virtual || driver.IsVF(flagValue(words, "PCI_ID"))
}

// parseLspci reads the link and the kind of each network function from `lspci -vv`.
func parseLspci(o *output) {
	var slot *pciSlot
	for number, line := range o.lines() {
		address := firstWord(line)
		if len(address) == len("3b:00.0") {
			address = "0000:" + address
		}
		if isPCIAddress(address) {
			if slot = nil; strings.Contains(line, "Ethernet controller") || strings.Contains(line, "Infiniband controller") {
				slot = o.h.slotAt(address, o.at(number))
				slot.virtual = slot.virtual || strings.Contains(line, "Virtual Function")
			}
			continue
		}
		key, value := field(line)
		if slot == nil || slot.virtual || (key != "LnkCap" && key != "LnkSta") {
			continue
		}
		speed, width := &slot.speed, &slot.width
		if key == "LnkCap" {
			speed, width = &slot.maxSpeed, &slot.maxWidth
		}
		words := strings.Fields(strings.ReplaceAll(value, ",", " "))
		if rate, ok := gigaTransfers(flagValue(words, "Speed")); ok {
			speed.set(o.h, rate, o.at(number))
		}
		if count, ok := lanes(flagValue(words, "Width")); ok {
			width.set(o.h, count, o.at(number))
		}
	}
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
		return fabric.PCIeLink{GigaTransfers: speed.Value(), Width: lanes, MaxGigaTransfers: s.maxSpeed.value(), MaxWidth: s.maxWidth.value()}
	})
}
