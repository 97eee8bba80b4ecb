package host

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/host/optic"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

// signalTopic is the physical layer: flaps, FEC and the module in each port.
var signalTopic = topic{
	files: []KernelFile{
		{Scope: OnWire, Path: "carrier_down_count", When: WithCounters, read: func(f *file) { f.readCarrierLosses(1) }},
		{Scope: OnWire, Path: "carrier_changes", Not: Live | Script, read: func(f *file) { f.readCarrierLosses(2) }},
	},
	commands: []Command{{Scope: OnWire, Line: "ethtool --show-fec {netdev}"}, {Scope: OnWire, Line: "ethtool -m {netdev}"}},
	formats: []*format{
		{
			name: "ethtool --show-fec", command: ethtoolCommand("--show-fec"), parse: parseFEC,
			content: content{headings: []string{"FEC parameters for "}},
			quiet:   true,
		},
		{
			name: "ethtool -m", needsSubject: true, parse: parseModule,
			command: ethtoolCommand("-m", "--module-info", "--dump-module-eeprom").onlyIf(func(args []string) bool {
				return !hasArgument("hex", "raw", "--json")(args)
			}),
			content: content{line: func(line, after string) bool { return after != mlxlink && isModuleLine(line) }},
			failed:  func(o *output, gap fabric.Gap) { o.signal().module = fabric.Unknown[fabric.Module](gap) }, quiet: true,
		},
		{
			name: mlxlink, needsSubject: true, parse: parseMlxlink,
			command: command{programs: []input.Program{{Name: mlxlink}, {Name: "mstlink"}}},
			content: content{
				markers: []string{
					"Operational Info", "Module Info", "Physical Counters and BER Info", "Troubleshooting Info", "Raw Physical BER",
				},
				restarts: "Operational Info",
			},
		},
	},
	describeHost: describeSignals,
}

var noModule = notSupplied("the optics", "sudo ethtool -m NETDEV")

// signal holds measurements, so a later input's replace an earlier one's.
type signal struct {
	fec           fabric.Fact[fabric.FEC]
	module        fabric.Fact[fabric.Module]
	carrierLosses fabric.Fact[uint64]
	totals        fabric.Fact[fabric.LinkTotals]
	diagnosis     fabric.Fact[string]
	downReason    fabric.Fact[string] // holds only while the link is down
	up            fabric.Fact[bool]
	speed         fabric.Fact[fabric.Speed]
	counts        counters.Series
}

func (s *signal) absorb(other *signal) {
	s.fec, s.module, s.totals = other.fec.Or(s.fec), other.module.Or(s.module), other.totals.Or(s.totals)
	s.carrierLosses, s.diagnosis = other.carrierLosses.Or(s.carrierLosses), other.diagnosis.Or(s.diagnosis)
	s.downReason = other.downReason.Or(s.downReason)
	s.up, s.speed = other.up.Or(s.up), other.speed.Or(s.speed)
	s.counts.Absorb(&other.counts)
}

func (w *hardware) signal(name string) *signal {
	if w.signals[name] == nil {
		w.signals = merged(w.signals, map[string]*signal{strings.Clone(name): {}})
	}
	return w.signals[name]
}

// showsSignal reports whether a netdev is worth listing for what is known of its signal.
func (w *hardware) showsSignal(netdev string) bool {
	s := w.signals[netdev]
	return s != nil && (s.module.Known() || s.fec.Known() || s.totals.Known() || s.up.Known() || s.carrierLosses.Known() ||
		s.downReason.Known()) ||
		w.linkDowns[netdev].Value().Downs >= repeatedDowns
}

func (o *output) signal() *signal { return o.h.hardware.signal(o.netdev().name) }

// linkCounts holds the counters of a link that the kernel keeps for every driver.
var linkCounts = counters.NewListing(fabric.CounterSet{}, func(family *driver.Family) ([]driver.Counter, bool) {
	return []driver.Counter{
		{Name: "carrier_down_count", Counts: fabric.LinkDowns},
		{Name: "corrected_bits", Counts: fabric.CorrectedBits},
		{Name: "uncorrectable_blocks", Counts: fabric.UncorrectedErrors},
	}, family == driver.Other
})

// readCarrierLosses reads a file that counts so many changes for each loss.
func (f *file) readCarrierLosses(perLoss uint64) {
	count, err := strconv.ParseUint(f.text, 10, 64)
	if err != nil || f.failed {
		return
	}
	s := f.h.hardware.signal(f.netdev.name)
	s.carrierLosses = fabric.Known(count/perLoss, f.from())
	id, _ := linkCounts.Lookup("carrier_down_count")
	f.h.count(&s.counts, counters.Value{ID: id, Count: count / perLoss}, f.at, f.source)
}

// fecOf reads the words of ethtool and of mlxlink. It reports false for "None", which is also what a port without a link shows.
func fecOf(text string) (fabric.FEC, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	for _, kind := range []struct {
		word string
		fec  fabric.FEC
	}{
		{"544,514", fabric.RS544}, {"528,514", fabric.RS528},
		{"llrs", fabric.LowLatency}, {"272,", fabric.LowLatency}, {"271,", fabric.LowLatency},
		{"baser", fabric.BaseR}, {"firecode", fabric.BaseR}, {"rs", fabric.ReedSolomon}, {"off", fabric.NoFEC}, {"nofec", fabric.NoFEC},
	} {
		if strings.Contains(text, kind.word) {
			return kind.fec, true
		}
	}
	return "", false
}

func parseFEC(o *output) {
	for number, line := range o.lines() {
		o.heading(line, "FEC parameters for ")
		key, value := field(line)
		if fec, ok := fecOf(value); ok && strings.HasPrefix(key, "Active FEC encoding") {
			o.signal().fec = fabric.Known(fec, o.at(number))
		} else if id, used := linkCounts.Lookup(key); used {
			o.h.count(&o.signal().counts, counters.Value{ID: id, Count: o.counterValue(number, line, firstWord(value))}, o.At, o.at(number))
		}
	}
}

// readAdapter takes in a snapshot's part, which may be nil.
func (h *host) readAdapter(netdev string, a *snapshot.Adapter) {
	if a == nil {
		return
	}
	s := h.hardware.signal(netdev)
	if fec, ok := fecOf(a.FEC); ok {
		s.fec = fabric.Known(fec, fabric.Source{What: "ethtool --show-fec " + netdev})
	}
	if module, ok := optic.Decode(a.Module); ok {
		s.module = fabric.Known(module, fabric.Source{What: "ethtool -m " + netdev})
	} else if a.ModuleError != "" {
		gap, _ := failure("cannot read the module", a.ModuleError)
		s.module = fabric.Unknown[fabric.Module](gap)
	}
	if address := h.addressOf(netdev); a.Devlink != nil && address != "" {
		h.readDevlink("pci/"+address, a.Devlink, fabric.Source{What: "devlink pci/" + address})
	}
}

var unseenSignal = &fabric.Signal{Module: fabric.Unknown[fabric.Module](*noModule)}

// describeSignals waits for the whole host, since a tool's name for a port may need its bond and its PCI address.
func describeSignals(h *host, device *fabric.Device) {
	names := slices.Sorted(maps.Keys(h.hardware.signals))
	used := map[string]bool{}
	for _, port := range device.Ports {
		var s signal
		isSeen := false
		for _, name := range names {
			if name == port.Name || h.netdevs[name] == nil && h.isNamed(port, name) {
				used[name], isSeen = true, true
				s.absorb(h.hardware.signals[name])
			}
		}
		module := s.module
		if !module.Known() {
			gap := h.withoutNames(cmp.Or(module.Gap(), *noModule))
			gap.Remedy = noModule.Remedy
			module = fabric.Unknown[fabric.Module](gap)
		}
		physical := fabric.Signal{
			FEC: s.fec, Module: module, CarrierLosses: s.carrierLosses, Diagnosis: s.diagnosis,
			Totals: s.totals.Or(h.hardware.linkDowns[port.Name]),
		}
		if port.Up, port.Speed = port.Up.Or(s.up), port.Speed.Or(s.speed); !port.Up.Value() {
			physical.Diagnosis = s.diagnosis.Or(s.downReason)
		}
		if port.NIC.Physical = unseenSignal; isSeen || physical.Totals.Known() {
			port.NIC.Physical = new(physical)
		}
		// The adapter's own count comes first: the carrier also drops while a driver changes its rings.
		port.Counters.Feeds = append(port.Counters.Feeds, linkCounts.Feeds("", &s.counts)...)
	}
	for _, name := range names {
		if s := h.hardware.signals[name]; !used[name] && h.netdevs[name] == nil {
			h.note(fabric.NoteNotUnderstood, cmp.Or(s.up.Source(), s.totals.Source(), s.module.Source()),
				"the input does not say which port "+name+" is; add the output of `mst status -v` and `ethtool -i NETDEV`")
		}
	}
}
