package sonic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

const defaultMTU fabric.Bytes = 9100

// builder turns one database into a Device.
type builder struct {
	db     *database
	lookup *lookupTable // nil when no pg_profile_lookup.ini was supplied
	asic   asic
	// whole and statesQoS are the database's, worked out once.
	whole, statesQoS bool

	slots      map[tableRow]portEntries
	cables     map[string]*entry // the CABLE_LENGTH entry that lists each port
	channels   map[string]string // the port-channel of each member
	neighbours map[string]*entry
	gateways   map[string][]*fabric.Gateway // by port or port-channel

	classes        switches.ClassStore
	draftClasses   [switches.MaxClasses]fabric.Class
	maps           map[*entry]numberMap
	classifiers    map[*entry]*fabric.Classifier
	curves         map[*entry]fabric.ECN
	profiles       map[*entry]*fabric.Buffer
	unknownBuffers map[fabric.Fact[fabric.Bytes]]*fabric.Buffer
	pools          map[*entry]*fabric.Pool

	// pattern is the last port whose classes and buffers say nothing of the port itself, and had no fault.
	pattern portGroups

	// unwatched holds the ports whose entry in PFC_WD may watch no queue.
	unwatched map[string]bool

	notes   map[fabric.Note]bool
	defects map[fabric.Defect]bool
}

func newBuilder(db *database, lookup *lookupTable) *builder {
	metadata := db.metadata()
	return &builder{
		db: db, lookup: lookup, whole: db.isWhole(), statesQoS: db.statesQoS(),
		asic:   asicOf(metadata.text("hwsku"), metadata.text("platform")),
		cables: map[string]*entry{}, channels: map[string]string{}, neighbours: map[string]*entry{},
		unwatched: map[string]bool{}, unknownBuffers: map[fabric.Fact[fabric.Bytes]]*fabric.Buffer{},
		maps: map[*entry]numberMap{}, classifiers: map[*entry]*fabric.Classifier{},
		curves: map[*entry]fabric.ECN{}, profiles: map[*entry]*fabric.Buffer{}, pools: map[*entry]*fabric.Pool{},
		gateways: map[string][]*fabric.Gateway{}, notes: map[fabric.Note]bool{}, defects: map[fabric.Defect]bool{},
	}
}

func (b *builder) note(kind fabric.NoteKind, at fabric.Source, text string) {
	b.notes[switches.NoteAt(kind, at, text)] = true
}

func (b *builder) defect(defect fabric.Defect) { b.defects[defect] = true }

// covers reports whether what a table does not list is known not to be set.
func (b *builder) covers(table string) bool {
	return b.statesQoS || (!b.whole && !b.db.has(tablePort) && table != tableWatchdog && b.db.has(table))
}

func (b *builder) build(name string) (*fabric.Device, []fabric.Note) {
	b.indexPorts(name)
	b.indexLinks()
	b.indexGateways()
	b.noteStrayPorts()
	metadata := b.db.metadata()
	device := &fabric.Device{
		Name: name, Kind: fabric.Switch, OS: fabric.SONiC,
		Platform: read(b, metadata, "hwsku", asText),
		Role:     read(b, metadata, "type", asText),
		Pools:    b.readPools(),
		Tunnel:   b.readTunnel(),
	}
	if b.asic.cell > 0 {
		device.CellSize = fabric.Known(b.asic.cell, metadata.source().As(fabric.Computed))
	}
	uses, names := b.readUses(), b.portNames()
	groups := make([]portGroups, 0, len(names))
	ports := make([]fabric.Port, len(names))
	for i, name := range names {
		port := &ports[i]
		b.fillPort(port, name)
		port.Use = uses[cmp.Or(port.Aggregate, name)]
		device.Ports, groups = append(device.Ports, port), append(groups, b.setQoS(port))
	}
	b.sizePools(groups)
	b.findUnattached()
	device.Defects = switches.SortedDefects(b.defects)
	// A value that was not understood could be anything, a secret included.
	if b.whole && !slices.ContainsFunc(slices.Collect(maps.Keys(b.notes)), func(n fabric.Note) bool { return n.Kind == fabric.NoteNotUnderstood }) {
		device.Tables = b.db.pack()
	}
	return device, slices.SortedFunc(maps.Keys(b.notes), func(x, y fabric.Note) int {
		return cmp.Or(strings.Compare(x.File, y.File), x.Line-y.Line, strings.Compare(x.Text, y.Text))
	})
}

func (b *builder) indexLinks() {
	for _, e := range b.db.entries(tableCable) {
		for _, f := range e.fields {
			b.cables[f.name] = e
		}
	}
	for _, e := range b.db.entries(tableChannel) {
		for member := range strings.SplitSeq(e.text("members"), ",") {
			b.channels[member] = e.key
		}
	}
	for _, e := range b.db.entries(tableChannelMember) {
		if channel, member, ok := strings.Cut(e.key, "|"); ok {
			b.channels[member] = channel
		}
	}
	// Old releases key the table by the neighbour's name.
	for _, e := range b.db.entries(tableNeighbour) {
		b.neighbours[cmp.Or(e.text("local_port"), e.key)] = e
	}
}

func (b *builder) fillPort(port *fabric.Port, name string) {
	e := b.db.entry(tablePort, name)
	port.Name, port.Aggregate, port.Gateways = name, b.channels[name], b.gateways[cmp.Or(b.channels[name], name)]
	port.Enabled, port.Speed = read(b, e, "admin_status", asState), read(b, e, "speed", asSpeed)
	port.MTU, port.Cable = read(b, e, "mtu", asMTU), read(b, b.cables[name], name, asLength)
	if b.whole {
		port.Enabled = switches.OrDefault(port.Enabled, defaulted(b, false, "PORT admin_status"))
		port.MTU = switches.OrDefault(port.MTU, defaulted(b, defaultMTU, "PORT mtu"))
	}
	if alias := e.text("alias"); alias != "" && alias != name {
		port.Aliases = []string{alias}
	}
	channel := b.db.entry(tableChannel, port.Aggregate)
	if mtu := read(b, channel, "mtu", asMTU); channel.has("mtu") && (!e.has("mtu") || mtu.Value() < port.MTU.Value()) {
		port.MTU = mtu
	}
	if enabled := read(b, channel, "admin_status", asState); enabled.Known() && !enabled.Value() {
		port.Enabled = enabled
	}
	if neighbour := b.neighbours[name]; neighbour.has("name") || neighbour.has("local_port") {
		port.Neighbours = []fabric.Neighbour{{
			Device: cmp.Or(neighbour.text("name"), neighbour.key), Port: neighbour.text("port"),
			Intended: true, Source: neighbour.source(),
		}}
	}
}

// setQoS fills a port's QoS, and returns its ingress buffers.
func (b *builder) setQoS(port *fabric.Port) portGroups {
	qos, e := &port.QoS, b.at(tablePortQoS, port.Name, wholePort)
	qos.PFC = switches.OrDefault(read(b, e, "pfc_enable", asPriorities), off(b, tablePortQoS, fabric.PrioritySet(0), "no pfc_enable"))
	qos.Watchdog = b.watchdog(port.Name, e)
	if b.whole {
		qos.PFCNegotiated = defaulted(b, false, "SONiC does not negotiate PFC")
		qos.GlobalPause = defaulted(b, fabric.Pause{}, "SONiC has no 802.3x pause setting")
	}
	b.setClassifiers(port.Name, qos, e)
	groups := b.pattern
	if b.isLikePattern(port) {
		groups.port, qos.Classes = port, groups.port.QoS.Classes
	} else {
		findings := len(b.defects) + len(b.notes)
		groups = b.groups(port)
		qos.Classes = b.classes.Share(b.portClasses(port, e, &groups))
		if !groups.sizedForPort && findings == len(b.defects)+len(b.notes) {
			b.pattern = groups
		}
	}
	qos.Configured = e != nil || qos.Watchdog.Value().Enabled || (!b.covers(tablePortQoS) && groups.lossless != 0)
	return groups
}

// isLikePattern reports whether a port has the same classes and buffers as b.pattern, as most ports of a switch have.
func (b *builder) isLikePattern(port *fabric.Port) bool {
	pattern := b.pattern.port
	if pattern == nil || pattern.Enabled.Value() != port.Enabled.Value() {
		return false
	}
	return !slices.ContainsFunc([]string{tablePortQoS, tableQueue, tableQueueBuffer, tableGroupBuffer}, func(table string) bool {
		return !slices.EqualFunc(b.slots[tableRow{table, port.Name}], b.slots[tableRow{table, pattern.Name}], (*entry).isLike)
	})
}

// findUnattached reports a table that is defined and wholly unused. One spare
// entry among used ones is normal: tunnels and other roles have their own.
func (b *builder) findUnattached() {
	for _, use := range []struct{ table, user, field string }{
		{tableWRED, tableQueue, "wred_profile"},
		{tableDSCPToTC, tablePortQoS, "dscp_to_tc_map"},
	} {
		used := false
		for _, e := range b.db.tables[use.user] {
			if used = e.has(use.field) || e.strange != 0; used {
				break
			}
		}
		for _, e := range b.db.entries(use.table) {
			if b.whole && !used && e.key != unreadableKey {
				b.defect(fabric.Defect{Kind: fabric.Unattached, Object: e.table + " " + e.key, Source: e.source()})
			}
		}
	}
}
