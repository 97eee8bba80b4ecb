package fabric

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// MergeDevices joins the devices that have one name, fact by fact. A stated
// value wins over an implied one. Two stated values that differ are noted as a
// conflict, and the fact becomes unknown.
func (f *Fabric) MergeDevices() {
	type identity struct {
		name string
		kind Kind
	}
	first := make(map[identity]*Device, len(f.Devices))
	f.Devices = slices.DeleteFunc(f.Devices, func(d *Device) bool {
		id := identity{strings.ToLower(d.Name), d.Kind}
		if first[id] == nil {
			first[id] = d
			return false
		}
		(&merger{model: f}).device(first[id], d)
		return true
	})
}

// maxConflictNotes keeps two wholly different files from filling a report.
const maxConflictNotes = 20

type merger struct {
	model     *Fabric
	subject   string
	conflicts int
}

func (m *merger) conflict(what string, a, b Source) Gap {
	if m.conflicts++; m.conflicts <= maxConflictNotes {
		m.model.Notes = append(m.model.Notes, Note{
			NoteConflict, b.File, b.Line, fmt.Sprintf("%s: %s differs from %s", m.subject, what, a),
		})
	}
	return Gap{Unreliable, "two inputs for the device disagree", "leave out the input that is out of date"}
}

func mergeFact[T any](m *merger, what string, into *Fact[T], other Fact[T]) {
	switch stated, otherStated := into.source.Origin != Defaulted, other.source.Origin != Defaulted; {
	case !into.known && into.Gap().Reason == Unreliable: // a dispute stays one
	case into.known && !stated && !other.known && other.Gap().Reason == NotUnderstood:
		*into = other
	case !into.known && into.Gap().Reason == NotUnderstood && !otherStated:
	case !into.known || !other.known:
		*into = into.Or(other)
	case !stated && otherStated:
		*into = other
	case stated == otherStated && !reflect.DeepEqual(into.value, other.value):
		*into = Unknown[T](m.conflict(what, into.source, other.source))
	}
}

func (m *merger) device(into, other *Device) {
	m.subject = into.Name
	into.OS, into.Tables = cmp.Or(into.OS, other.OS), cmp.Or(into.Tables, other.Tables)
	into.Version, into.Platform = into.Version.Or(other.Version), into.Platform.Or(other.Platform)
	into.Modules = into.Modules.Or(other.Modules)
	mergeFact(m, "the role", &into.Role, other.Role)
	mergeFact(m, "the cell size", &into.CellSize, other.CellSize)
	mergeFact(m, "the list of RDMA devices", &into.RDMADevices, other.RDMADevices)
	for _, pool := range other.Pools {
		if !slices.ContainsFunc(into.Pools, func(p *Pool) bool { return p.Name == pool.Name }) {
			into.Pools = append(into.Pools, pool)
		}
	}
	for _, defect := range other.Defects {
		if !slices.ContainsFunc(into.Defects, func(d Defect) bool { d.Source = defect.Source; return d == defect }) {
			into.Defects = append(into.Defects, defect)
		}
	}
	for _, port := range other.Ports {
		if same := into.samePort(port); same != nil {
			m.subject = into.Name + " " + same.Name
			m.port(same, port)
		} else {
			into.Ports = append(into.Ports, port)
		}
	}
}

func (d *Device) samePort(port *Port) *Port {
	if same := d.Port(port.Name); same != nil {
		return same
	}
	for _, p := range d.Ports {
		if slices.Contains(p.Aliases, port.Name) || slices.Contains(port.Aliases, p.Name) {
			return p
		}
	}
	return nil
}

func (m *merger) port(into, other *Port) {
	for _, alias := range append([]string{other.Name}, other.Aliases...) {
		if alias != into.Name && !slices.Contains(into.Aliases, alias) {
			into.Aliases = append(slices.Clip(into.Aliases), alias)
		}
	}
	into.MAC, into.Aggregate = cmp.Or(into.MAC, other.MAC), cmp.Or(into.Aggregate, other.Aggregate)
	into.NIC, into.RDMA = cmp.Or(into.NIC, other.NIC), cmp.Or(into.RDMA, other.RDMA)
	mergeFact(m, "the administrative state", &into.Enabled, other.Enabled)
	mergeFact(m, "the link state", &into.Up, other.Up)
	mergeFact(m, "the speed", &into.Speed, other.Speed)
	mergeFact(m, "the MTU", &into.MTU, other.MTU)
	mergeFact(m, "the cable length", &into.Cable, other.Cable)
	m.qos(&into.QoS, &other.QoS)
	into.Neighbours = slices.Concat(into.Neighbours, other.Neighbours)
	into.Gateways = slices.Concat(into.Gateways, other.Gateways)
	into.Events = slices.Concat(into.Events, other.Events)
	into.Counters.merge(other.Counters)
}

func (m *merger) qos(into, other *QoS) {
	into.Configured = into.Configured || other.Configured
	into.Policies = cmp.Or(into.Policies, other.Policies)
	into.Overruled = cmp.Or(into.Overruled, other.Overruled)
	mergeFact(m, "the trust mode", &into.Trust, other.Trust)
	mergeFact(m, "PFC", &into.PFC, other.PFC)
	mergeFact(m, "PFC negotiation", &into.PFCNegotiated, other.PFCNegotiated)
	mergeFact(m, "802.3x pause", &into.GlobalPause, other.GlobalPause)
	mergeFact(m, "the DCBX owner", &into.DCBX, other.DCBX)
	mergeFact(m, "DCBX willingness", &into.Willing, other.Willing)
	mergeFact(m, "the RoCE priority", &into.RoCEPriority, other.RoCEPriority)
	// Two views of one watchdog may give different details.
	if into.Watchdog.known && other.Watchdog.known && into.Watchdog.value.Enabled == other.Watchdog.value.Enabled {
		other.Watchdog = into.Watchdog
	}
	mergeFact(m, "the watchdog", &into.Watchdog, other.Watchdog)
	into.DSCP = m.classifier("the DSCP map", into.DSCP, other.DSCP)
	into.PCP = m.classifier("the PCP map", into.PCP, other.PCP)
	if len(other.Classes) == 0 {
		return
	}
	// Classes may be shared with other ports, so they are copied, never changed.
	classes := map[ClassID]*Class{}
	maps.Copy(classes, into.Classes)
	for _, id := range slices.Sorted(maps.Keys(other.Classes)) {
		class := *into.Class(id)
		m.class(&class, other.Classes[id])
		classes[id] = &class
	}
	into.Classes = classes
}

func (m *merger) classifier(what string, a, b *Classifier) *Classifier {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	merged := &Classifier{Unlisted: cmp.Or(a.Unlisted, b.Unlisted)}
	for code := range uint8(DSCPCount) {
		class := a.Class(code)
		mergeFact(m, fmt.Sprintf("entry %d of %s", code, what), &class, b.Class(code))
		if class.known {
			merged.Set(code, class.value, class.source)
		} else if class.Gap().Reason == Unreliable {
			merged.Unlisted = class.Gap()
		}
	}
	return merged
}

func (m *merger) class(into, other *Class) {
	into.Name = cmp.Or(into.Name, other.Name)
	into.Unnumbered = into.Unnumbered || other.Unnumbered
	mergeFact(m, "a class's priority", &into.Priority, other.Priority)
	mergeFact(m, "a class's queue", &into.Queue, other.Queue)
	mergeFact(m, "a class's MTU", &into.MTU, other.MTU)
	mergeFact(m, "a class's remarking", &into.Remark, other.Remark)
	mergeFact(m, "a class's scheduler", &into.Scheduler, other.Scheduler)
	mergeFact(m, "a class's egress limit", &into.EgressLimit, other.EgressLimit)

	mergeFact(m, "ECN", &into.ECN.Enabled, other.ECN.Enabled)
	mergeFact(m, "Kmin", &into.ECN.Min, other.ECN.Min)
	mergeFact(m, "Kmax", &into.ECN.Max, other.ECN.Max)
	mergeFact(m, "Pmax", &into.ECN.Pmax, other.ECN.Pmax)
	mergeFact(m, "WRED dropping", &into.ECN.Drops, other.ECN.Drops)

	a, b := &into.Buffer, &other.Buffer
	a.Pool = cmp.Or(a.Pool, b.Pool)
	mergeFact(m, "whether a buffer is lossless", &a.Lossless, b.Lossless)
	mergeFact(m, "a buffer's size", &a.Size, b.Size)
	mergeFact(m, "the headroom", &a.Headroom, b.Headroom)
	mergeFact(m, "a buffer's least size", &a.MinimumSize, b.MinimumSize)
	mergeFact(m, "the pause threshold", &a.PauseAt, b.PauseAt)
	mergeFact(m, "a buffer's reserve", &a.Reserved, b.Reserved)
	mergeFact(m, "alpha", &a.Alpha, b.Alpha)
	mergeFact(m, "the resume threshold", &a.ResumeAt, b.ResumeAt)
	mergeFact(m, "the resume offset", &a.ResumeOffset, b.ResumeOffset)
}

// merge joins feeds with the same columns into one series of readings: by
// time where they are dated, and otherwise in the order of the inputs.
func (c *Counters) merge(other Counters) {
	c.Lacks |= other.Lacks
	c.Gap = cmp.Or(c.Gap, other.Gap)
	c.Feeds = slices.Clone(c.Feeds)
	for _, feed := range other.Feeds {
		at := slices.IndexFunc(c.Feeds, func(f *Feed) bool { return slices.Equal(f.Columns, feed.Columns) })
		if at < 0 {
			c.Feeds = append(c.Feeds, feed)
			continue
		}
		readings := slices.Concat(c.Feeds[at].Readings, feed.Readings)
		if !slices.ContainsFunc(readings, func(r Reading) bool { return r.At.IsZero() }) {
			slices.SortStableFunc(readings, func(a, b Reading) int { return a.At.Compare(b.At) })
		}
		// A file that is supplied twice is still one reading.
		readings = slices.CompactFunc(readings, func(a, b Reading) bool { return a.At.Equal(b.At) && slices.Equal(a.Values, b.Values) })
		c.Feeds[at] = &Feed{Columns: feed.Columns, Readings: readings}
	}
}
