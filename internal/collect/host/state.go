package host

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/fabric"
)

// host gathers what the inputs say about one machine, by netdev and by RDMA
// device. Every string in it is a copy, so that no input text stays in memory.
type host struct {
	name string
	// named is false when the name is only that of the host's file or folder.
	named        bool
	fromSnapshot bool
	input        *fabric.Collection // the one that is being read
	notes        []fabric.Note
	// unaddressed holds output that does not name its netdev or RDMA device.
	unaddressed []*output

	kernel  stated[string]
	modules stated[map[string]bool]
	netdevs map[string]*netdev
	devices map[string]*rdmaDevice
	// listed is where a complete list of RDMA devices was read.
	listed fabric.Fact[bool]
	// linksListed is true once a complete list of netdevs was read.
	linksListed bool
	// gidsListed is true once the GIDs of every device were listed, so that a port which is left out has none.
	gidsListed bool
	// defaultRoute holds the netdevs of the preferred default route.
	defaultRoute stated[[]string]
	slots        map[string]*pciSlot // by PCI address
	verbsNodeOf  map[string]string   // a node's name, such as uverbs0, by RDMA device
	verbsNodes   stated[[]string]
	vendorTools  bool
	storage      storageFacts
	network      network
	workload     workload
	hardware     hardware
	// hypervisor is the machine whose physical functions carry this one's VFs.
	hypervisor *host

	pending []pendingCounters
	// spareValues is the empty list of a reading that was flushed, for the next to use.
	spareValues []counters.Value
}

// newHost returns the host that an input describes. Without a name of its own it is called fallback.
func newHost(name, fallback, input string) *host {
	h := &host{
		name: strings.Clone(name), named: isOwnName(name), input: &fabric.Collection{Name: input, InForce: true},
		netdevs: map[string]*netdev{}, devices: map[string]*rdmaDevice{},
	}
	if !h.named {
		h.name = strings.Clone(fallback)
	}
	return h
}

// absorb adds another view of the same machine, which is no older. Each claim
// keeps its collection, so nothing is settled yet.
func (h *host) absorb(other *host) {
	h.input, h.fromSnapshot, h.vendorTools = other.input, h.fromSnapshot || other.fromSnapshot, h.vendorTools || other.vendorTools
	h.hypervisor, h.listed = cmp.Or(other.hypervisor, h.hypervisor), other.listed.Or(h.listed)
	h.notes, h.unaddressed = append(h.notes, other.notes...), append(h.unaddressed, other.unaddressed...)
	h.linksListed, h.gidsListed = h.linksListed || other.linksListed, h.gidsListed || other.gidsListed
	h.network.absorb(&other.network)
	h.workload.absorb(&other.workload)
	h.defaultRoute.absorb(&other.defaultRoute)
	h.kernel.absorb(&other.kernel)
	h.modules.absorb(&other.modules)
	h.verbsNodes.absorb(&other.verbsNodes)
	h.storage.absorb(&other.storage)
	h.hardware.absorb(&other.hardware)
	for device, node := range other.verbsNodeOf {
		h.setVerbsNode(device, node)
	}
	for address, slot := range other.slots {
		h.slotAt(address, slot.address.Source()).absorb(slot)
	}
	for name, n := range other.netdevs {
		h.netdev(name).absorb(n)
		h.absorbPlace(&h.netdev(name).slot, n.slot)
	}
	for name, d := range other.devices {
		own := h.device(name, d.source)
		own.absorb(d)
		h.absorbPlace(&own.slot, d.slot)
	}
}

func (h *host) absorbPlace(own **pciSlot, other *pciSlot) {
	switch {
	case other == nil:
	case other.address.Known():
		h.place(own, other.address.Value(), other.address.Source())
	case *own == nil:
		*own = other
	default:
		(*own).absorb(other)
	}
}

func (h *host) setVerbsNode(device, node string) {
	if h.verbsNodeOf == nil {
		h.verbsNodeOf = map[string]string{}
	}
	h.verbsNodeOf[strings.Clone(device)] = strings.Clone(node)
}

// netdev is a network interface, physical or not.
type netdev struct {
	name     string
	mac      string
	kind     string // "vlan", "bond" and so on; empty for a physical one, or when not stated
	lower    string // the netdev that it is stacked on
	foreign  bool   // stacked on a netdev in another namespace
	missing  bool   // the kernel was asked, and does not have it in this namespace
	master   string
	enslaved bool // has the SLAVE flag, which a bridge's ports do not
	bondMode string
	bondSeen fabric.Source
	portName string // the switchdev name, such as p0 or pf0vf1
	devPort  int    // from zero, on an adapter with several ports in one PCI function
	vfMACs   []string
	slot     *pciSlot

	enabled, up, hadLink, addressed stated[bool]
	mtu                             stated[fabric.Bytes]
	speed                           stated[fabric.Speed]
	driver, driverVersion, firmware stated[string]
	// driverHint is the family that a vendor's tool implies.
	driverHint fabric.Driver

	qos        qosSettings
	congestion congestion
	neighbours stated[[]fabric.Neighbour]
	statistics counters.Series
	// listed is true once `ethtool -S` was read, even if no counter of it is used.
	listed bool
	// statisticsGap says why `ethtool -S` failed.
	statisticsGap *fabric.Gap
}

func (n *netdev) absorb(other *netdev) {
	for own, text := range map[*string]string{
		&n.mac: other.mac, &n.kind: other.kind, &n.lower: other.lower, &n.master: other.master,
		&n.bondMode: other.bondMode, &n.portName: other.portName,
	} {
		keep(own, text)
	}
	n.foreign, n.enslaved, n.listed = n.foreign || other.foreign, n.enslaved || other.enslaved, n.listed || other.listed
	n.bondSeen, n.devPort = cmp.Or(other.bondSeen, n.bondSeen), cmp.Or(other.devPort, n.devPort)
	n.driverHint, n.statisticsGap = cmp.Or(other.driverHint, n.driverHint), cmp.Or(other.statisticsGap, n.statisticsGap)
	n.missing, n.vfMACs = n.missing || other.missing, append(n.vfMACs, other.vfMACs...)
	n.enabled.absorb(&other.enabled)
	n.up.absorb(&other.up)
	n.hadLink.absorb(&other.hadLink)
	n.addressed.absorb(&other.addressed)
	n.mtu.absorb(&other.mtu)
	n.speed.absorb(&other.speed)
	n.driver.absorb(&other.driver)
	n.driverVersion.absorb(&other.driverVersion)
	n.firmware.absorb(&other.firmware)
	n.qos.absorb(&other.qos)
	n.congestion.absorb(&other.congestion)
	n.neighbours.absorb(&other.neighbours)
	n.statistics.Absorb(&other.statistics)
}

type rdmaDevice struct {
	name  string
	input *fabric.Collection // the last one that showed the device
	// removed is true when a later list in the same input leaves it out.
	removed  bool
	excluded bool // by the user, so it is listed and has no ports
	source   fabric.Source
	driver   fabric.Driver // when the device itself says so
	firmware stated[string]
	guid     stated[uint64]
	iwarp    stated[bool]
	slot     *pciSlot
	ports    []*rdmaPort
	// unread says why nothing is known about a listed device.
	unread *fabric.Gap
}

func (d *rdmaDevice) absorb(other *rdmaDevice) {
	d.removed, d.excluded, d.unread = other.removed, other.excluded, cmp.Or(other.unread, d.unread)
	d.driver = cmp.Or(other.driver, d.driver)
	d.firmware.absorb(&other.firmware)
	d.guid.absorb(&other.guid)
	d.iwarp.absorb(&other.iwarp)
	for _, p := range other.ports {
		d.port(p.number).absorb(p)
	}
}

type rdmaPort struct {
	device *rdmaDevice
	number int
	mac    string // as the port GUID implies
	// unbound is true when `rdma link` shows the port without a netdev.
	unbound bool

	netdev            stated[string]
	ethernet          stated[bool]
	logical, physical stated[string]
	rate              stated[fabric.Speed]
	activeMTU         stated[fabric.Bytes]
	gids              gidTables
	gidSlots          stated[int]

	defaultToS, forcedToS stated[fabric.ToS]
	defaultV2             stated[bool]
	congestion            congestion
	queuePairs            stated[fabric.QueuePairs]

	hardware, standard counters.Series
	countersGap        *fabric.Gap
}

func (p *rdmaPort) absorb(other *rdmaPort) {
	keep(&p.mac, other.mac)
	p.unbound = p.unbound || other.unbound
	p.gids, p.countersGap = append(p.gids, other.gids...), cmp.Or(other.countersGap, p.countersGap)
	p.gidSlots.absorb(&other.gidSlots)
	p.netdev.absorb(&other.netdev)
	p.ethernet.absorb(&other.ethernet)
	p.logical.absorb(&other.logical)
	p.physical.absorb(&other.physical)
	p.rate.absorb(&other.rate)
	p.activeMTU.absorb(&other.activeMTU)
	p.defaultToS.absorb(&other.defaultToS)
	p.forcedToS.absorb(&other.forcedToS)
	p.defaultV2.absorb(&other.defaultV2)
	p.congestion.absorb(&other.congestion)
	p.queuePairs.absorb(&other.queuePairs)
	p.hardware.Absorb(&other.hardware)
	p.standard.Absorb(&other.standard)
}

func (p *rdmaPort) name() string { return p.device.name + "/" + strconv.Itoa(p.number) }

func (h *host) netdev(name string) *netdev {
	n := h.netdevs[name]
	if n == nil {
		n = &netdev{name: shared(name)}
		h.netdevs[n.name] = n
	}
	return n
}

func (h *host) device(name string, source fabric.Source) *rdmaDevice {
	d := h.devices[name]
	if d == nil {
		source.What = "RDMA devices"
		d = &rdmaDevice{name: shared(name), source: source}
		h.devices[d.name] = d
	}
	d.input, d.removed = h.input, false
	return d
}

func (d *rdmaDevice) port(number int) *rdmaPort {
	at, found := slices.BinarySearchFunc(d.ports, number, func(p *rdmaPort, n int) int { return p.number - n })
	if !found {
		d.ports = slices.Insert(d.ports, at, &rdmaPort{device: d, number: number})
	}
	return d.ports[at]
}

// listDevices records a complete list of the host's RDMA devices.
func (h *host) listDevices(names []string, source fabric.Source) {
	h.listed = fabric.Known(true, source)
	for _, d := range h.devices {
		d.removed = d.removed || d.input == h.input
	}
	for _, name := range names {
		h.device(name, source)
	}
}

// slotAt returns the PCI function at an address.
func (h *host) slotAt(address string, source fabric.Source) *pciSlot {
	if h.slots[address] == nil {
		if h.slots == nil {
			h.slots = map[string]*pciSlot{}
		}
		address = shared(address)
		h.slots[address] = &pciSlot{address: fabric.Known(address, source)}
	}
	return h.slots[address]
}

// place puts a netdev or RDMA device at a PCI address, keeping what was read
// about its function before the address was known.
func (h *host) place(slot **pciSlot, address string, source fabric.Source) {
	if !isPCIAddress(address) {
		return
	}
	_, exists := h.slots[address]
	placed := h.slotAt(address, source)
	if early := *slot; early != nil && !early.address.Known() {
		if exists {
			return
		}
		placed.absorb(early)
	}
	*slot = placed
}

// isPCIAddress recognises "0000:3b:00.0".
func isPCIAddress(text string) bool {
	n := len(text)
	return n >= 12 && n <= 16 && text[n-2] == '.' && text[n-5] == ':' && text[n-8] == ':'
}

// maxNotes bounds the notes about one host, so that junk cannot flood a report.
const maxNotes = 100

func (h *host) note(kind fabric.NoteKind, source fabric.Source, text string) {
	note := fabric.Note{Kind: kind, File: source.File, Line: source.Line, Text: strings.Clone(text)}
	switch {
	case len(h.notes) > maxNotes || slices.Contains(h.notes, note):
		return
	case len(h.notes) == maxNotes:
		note.Text = "further problems with this host's input are not listed"
	}
	h.notes = append(h.notes, note)
}

// pendingCounters is a reading that the current block is still adding to.
type pendingCounters struct {
	series *counters.Series
	at     time.Time
	source fabric.Source
	values []counters.Value
	listed counters.IDSet // of values
}

// count adds one counter to the current block's reading of a series.
func (h *host) count(series *counters.Series, value counters.Value, at time.Time, source fabric.Source) {
	i := len(h.pending) - 1
	for i >= 0 && h.pending[i].series != series {
		i--
	}
	if i < 0 {
		if len(h.pending) == maxPending {
			h.flushCounters()
		}
		source.What = ""
		i, h.pending = len(h.pending), append(h.pending, pendingCounters{series: series, at: at, source: source, values: slices.Grow(h.spareValues, usualCounters)})
		h.spareValues = nil
	}
	p := &h.pending[i]
	if p.listed.Has(value.ID) {
		series.Add(h.input.Name, p.at, p.source, p.values)
		p.values, p.listed, p.source.Line = p.values[:0], counters.IDSet{}, source.Line
	}
	p.values = append(p.values, value)
	p.listed.Add(value.ID)
}

const maxPending, usualCounters = 64, 64

func (h *host) flushCounters() {
	for i := range h.pending {
		p := &h.pending[i]
		p.series.Add(h.input.Name, p.at, p.source, p.values)
		h.spareValues = p.values[:0]
	}
	h.pending = h.pending[:0]
}
