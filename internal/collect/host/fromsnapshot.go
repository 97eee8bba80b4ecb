package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/storage/drbd"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// Model builds the model of a snapshot's host. Evidence names the kernel's
// files and calls, so it is the same whether the snapshot was saved or not.
func Model(s *snapshot.Snapshot) *fabric.Fabric {
	h := hostOfSnapshot(s, "host")
	device := h.build()
	model := &fabric.Fabric{Devices: []*fabric.Device{device}, Notes: h.notes}
	if addDRBD := h.drbdAdder(); addDRBD != nil {
		addDRBD(model)
	}
	drbd.Join(model)
	return model
}

// isSnapshot finds the schema at the start, or at the end if the keys were sorted.
func isSnapshot(text string) bool {
	const margin = 400
	head, tail := text[:min(len(text), margin)], text[max(0, len(text)-margin):]
	return strings.HasPrefix(strings.TrimSpace(head), "{") &&
		(strings.Contains(head, `"`+snapshot.SchemaPrefix) || strings.Contains(tail, `"`+snapshot.SchemaPrefix))
}

func hostOfSnapshot(s *snapshot.Snapshot, file string) *host {
	h := newHost(s.Hostname, cmp.Or(s.Hostname, input.Stem(file)), file)
	h.fromSnapshot, h.input.At = true, s.Taken
	h.readSnapshot(s)
	return h
}

func (h *host) readSnapshot(s *snapshot.Snapshot) {
	if s.Kernel != "" {
		h.kernel.set(h, s.Kernel, fabric.Source{What: "uname"})
	}
	h.readSettings(&s.Settings)
	h.readHardware(s.Hardware)
	h.readStorage(s)
	for _, name := range s.Excluded {
		if d := h.devices[name]; d != nil {
			d.excluded = true
		}
		h.note(fabric.NoteSkipped, fabric.Source{File: "/sys/class/infiniband/" + name}, "excluded, and never opened")
	}
	for i := range s.Devices {
		h.readDevice(&s.Devices[i])
	}
	if s.Routing != nil {
		h.readRouting(s.Routing)
	}
	if s.Process != nil {
		h.readProcess(s.Process)
	}
	if s.LLDP != "" {
		parseLLDPD(&output{Block: input.Block{Text: s.LLDP, File: "lldpctl", Line: 1}, format: lldpd, h: h})
	}
	if s.LLDPError != "" {
		h.note(fabric.NoteUnreadable, fabric.Source{File: "lldpctl"}, excerpt(s.LLDPError))
	}
	if s.Hypervisor != nil {
		h.hypervisor = hypervisorOf(*s.Hypervisor)
	}
}

func (h *host) readSettings(s *snapshot.Settings) {
	// In sorted order a device's link to its PCI function comes before the files behind it.
	var f file // one for all, since its readers keep it only while they run
	for _, name := range sortedKeys(s.Files) {
		f = file{h: h, path: name, text: s.Files[name], siblings: true}
		f.read()
	}
	for _, name := range sortedKeys(s.Errors) {
		f = file{h: h, path: name, text: s.Errors[name], failed: true}
		f.read()
	}
	h.flushCounters()
	for i := range s.Netdevs {
		h.readNetdev(&s.Netdevs[i])
	}
}

func (h *host) readNetdev(s *snapshot.Netdev) {
	if !isName(s.Name) {
		return
	}
	n := h.netdev(s.Name)
	from := func(call string) fabric.Source { return fabric.Source{What: call + " " + s.Name} }
	h.readLink(&s.Link, s.Errors[snapshot.QueryAddresses] == "", from("netlink"))
	n.missing = s.Errors[snapshot.QueryAddresses] == snapshot.OtherNamespace
	if s.DefaultRoute != nil {
		netdevs := append([]string{}, h.defaultRoute.own(h).Value()...)
		if *s.DefaultRoute && !slices.Contains(netdevs, n.name) {
			netdevs = append(netdevs, n.name)
		}
		h.defaultRoute.set(h, netdevs, fabric.Source{What: "netlink routes"})
	}
	for key, value := range s.Driver {
		n.driverInfo(h, key, value, from("ethtool -i"))
	}
	h.readAdapter(s.Name, s.Adapter)
	if s.Pause != nil {
		n.qos.readPause(h, fabric.Pause{Receive: s.Pause.Receive, Transmit: s.Pause.Transmit}, s.Pause.Autonegotiate,
			negotiatedPause(s.Pause.Advertised, s.Pause.PartnerAdvertised), from("ethtool -a"))
	}
	if s.StormTimeout != nil {
		n.qos.watchdog.set(h, stormGuard(*s.StormTimeout), from("pfc-prevention-tout of"))
	}
	if s.DCB != nil {
		if settings, err := dcb.Decode(s.DCB); err == nil {
			n.qos.readReply(h, settings, from("DCB netlink"))
		} else {
			gap := fabric.Gap{Reason: fabric.NotUnderstood, Detail: "cannot understand the kernel's DCB reply: " + err.Error()}
			h.note(fabric.NoteNotUnderstood, fabric.Source{}, "DCB of "+s.Name+": "+err.Error())
			n.qos.missDCB(gap)
		}
	}
	for query, miss := range map[snapshot.Query]func(fabric.Gap){
		snapshot.QueryDCB: n.qos.missDCB, snapshot.QueryPause: n.qos.pause.miss, snapshot.QueryStormTimeout: n.qos.watchdog.miss,
	} {
		if message := s.Errors[query]; message != "" {
			miss(queryFailure(query, message))
		}
	}
}

var queryNames = map[snapshot.Query]string{
	snapshot.QueryDCB: "DCB", snapshot.QueryPause: "802.3x pause", snapshot.QueryStormTimeout: "the PFC storm timeout",
}

func queryFailure(query snapshot.Query, message string) fabric.Gap {
	gap, _ := failure("cannot read "+queryNames[query], message)
	if message == dcb.ErrUnsupported.Error() {
		gap, _ = failure("", "not supported")
	}
	if message == snapshot.OtherNamespace {
		gap.Remedy = otherNamespace.Remedy
	}
	if gap.Reason == fabric.Unsupported {
		gap.Detail = "the driver does not support " + queryNames[query]
	}
	return gap
}

func (h *host) readDevice(s *snapshot.Device) {
	if !isName(s.Name) {
		return
	}
	d := h.device(s.Name, fabric.Source{})
	if s.Error != "" {
		d.unread = &fabric.Gap{Detail: "the RDMA device could not be read: " + s.Error}
		h.note(fabric.NoteUnreadable, fabric.Source{File: "/sys/class/infiniband/" + s.Name}, s.Error)
	}
	h.readSettings(&s.Settings)
	for _, p := range d.ports {
		if s.QueuePairs == nil {
			break
		}
		var total fabric.QueuePairs
		for _, q := range s.QueuePairs {
			if one := withQueuePair(fabric.QueuePairs{}, q.Type, q.State, q.Module); q.Port == p.number {
				total.Total, total.InError = total.Total+one.Total*q.Count, total.InError+one.InError*q.Count
			}
		}
		p.queuePairs.set(h, total, fabric.Source{What: "RDMA netlink queue pairs of " + s.Name})
	}
	for i := range s.Samples {
		h.readSample(d, &s.Samples[i])
	}
}

func (h *host) readSample(d *rdmaDevice, s *snapshot.Sample) {
	for _, name := range sortedKeys(s.Files) {
		f := file{h: h, path: name, text: s.Files[name], at: s.At, source: fabric.Source{File: path.Dir(name)}, siblings: true}
		f.read()
	}
	h.flushCounters()
	source := fabric.Source{File: s.Folder}
	var listing *counters.Listing
	var series *counters.Series
	folder, kind := path.Split(s.Folder)
	number, inPort := portNumber(path.Base(folder))
	switch {
	case isName(s.Netdev):
		n := h.netdev(s.Netdev)
		listing, series, source.File = counters.Ethernet, &n.statistics, "ethtool -S "+s.Netdev
		if s.Error != "" {
			gap, _ := failure(ethernetListing, s.Error)
			n.statisticsGap = &gap
		}
	case inPort && kind == "hw_counters":
		p := d.port(number)
		listing, series = counters.Hardware, &p.hardware
		if f := (file{h: h, path: s.Folder, text: s.Error, failed: true, port: p}); s.Error != "" && f.isMissing() {
			p.countersGap = otherNamespace
		} else if s.Error != "" {
			readCounterFolder(&f)
		}
	case inPort && kind == "counters":
		listing, series = counters.Port, &d.port(number).standard
	default:
		return
	}
	values := make([]counters.Value, 0, 128)
	for name, count := range s.Values {
		if id, used := listing.Lookup(name); used {
			values = append(values, counters.Value{ID: id, Count: count})
		}
	}
	for _, name := range sortedKeys(s.Unread) {
		if _, read := s.Values[name]; !read && listing.Uses(name) {
			id, _ := listing.Lookup(name)
			values = append(values, counters.Value{ID: id, Count: fabric.Missing})
			h.note(fabric.NoteUnreadable, fabric.Source{File: source.File + "/" + name}, excerpt(s.Unread[name]))
		}
	}
	series.Add(h.input.Name, s.At, source, values)
	if s.Error == "" {
		series.SetWhole()
	}
}
