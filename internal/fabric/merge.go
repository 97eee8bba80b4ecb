package fabric

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// maxConflictNotes keeps two wholly different files from filling a report.
const maxConflictNotes = 20

// Merge joins several views of one device, and changes none of them. It follows
// the model's types, so a new field needs no code here:
//
//   - a Fact is decided by Settle, and a `what` tag names it in notes;
//   - structs and maps are merged part by part, and lists are joined;
//   - of any other value, or one tagged `merge:"first"`, the first that is set holds.
func Merge(views ...*Device) (*Device, []Note) {
	m := merger{owner: views[0].Name, pools: map[string]*Pool{}}
	device := mergeValues(&m, "", views)
	return device, m.notes
}

// MergeListings is Merge for views that each show all of a configuration. A default
// is then as good as a stated value, so a line that only one of them has is disputed.
func MergeListings(views ...*Device) (*Device, []Note) {
	m := merger{owner: views[0].Name, pools: map[string]*Pool{}, defaultsCount: true}
	device := mergeValues(&m, "", views)
	return device, m.notes
}

type merger struct {
	defaultsCount bool

	owner string // the device or port that is being merged
	notes []Note
	// pools holds the device's merged pools by name, for its buffers to share.
	pools map[string]*Pool
}

func (m *merger) note(note *Note) {
	if note != nil && len(m.notes) < maxConflictNotes && !slices.Contains(m.notes, *note) {
		m.notes = append(m.notes, *note)
	}
}

// selfMerging is a part of the model that is not merged field by field.
type selfMerging interface {
	// mergeFrom sets the receiver from views of its own type.
	mergeFrom(m *merger, what string, views []reflect.Value)
}

func mergeValues[T any](m *merger, what string, views []T) (merged T) {
	m.merge(reflect.ValueOf(&merged).Elem(), what, valuesOf(views))
	return merged
}

func valuesOf[T any](views []T) []reflect.Value {
	values := make([]reflect.Value, len(views))
	for i := range views {
		values[i] = reflect.ValueOf(views[i])
	}
	return values
}

func typed[T any](values []reflect.Value) []T {
	views := make([]T, len(values))
	for i, value := range values {
		views[i], _ = reflect.TypeAssert[T](value)
	}
	return views
}

func each(views []reflect.Value, part func(reflect.Value) reflect.Value) []reflect.Value {
	parts := make([]reflect.Value, len(views))
	for i, view := range views {
		parts[i] = part(view)
	}
	return parts
}

func (m *merger) merge(into reflect.Value, what string, views []reflect.Value) {
	views = slices.DeleteFunc(views, func(view reflect.Value) bool { return !view.IsValid() || view.IsZero() })
	if len(views) == 0 {
		return
	}
	own, mergesItself := reflect.TypeAssert[selfMerging](into.Addr())
	switch kind := into.Kind(); {
	case len(views) == 1:
		into.Set(views[0])
	case mergesItself:
		own.mergeFrom(m, what, views)
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		m.merge(into.Elem(), what, each(views, reflect.Value.Elem))
	case kind == reflect.Struct:
		m.mergeFields(into, views)
	case kind == reflect.Map:
		m.mergeEntries(into, what, views)
	case kind == reflect.Slice:
		m.mergeLists(into, views)
	default:
		into.Set(views[0])
	}
}

func (m *merger) mergeFields(into reflect.Value, views []reflect.Value) {
	for i := range into.NumField() {
		field := into.Type().Field(i)
		parts := each(views, func(view reflect.Value) reflect.Value { return view.Field(i) })
		if first := slices.IndexFunc(parts, func(part reflect.Value) bool { return !part.IsZero() }); field.Tag.Get("merge") == "first" {
			parts = parts[max(first, 0):][:1]
		}
		name, tagged := field.Tag.Lookup("what")
		if !tagged {
			name = field.Name
		}
		m.merge(into.Field(i), name, parts)
	}
}

func (m *merger) mergeEntries(into reflect.Value, what string, views []reflect.Value) {
	keys := map[string]reflect.Value{}
	for _, view := range views {
		for _, key := range view.MapKeys() {
			keys[fmt.Sprint(key)] = key
		}
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(keys)))
	for _, name := range slices.SortedFunc(maps.Keys(keys), CompareNames) {
		entry := reflect.New(into.Type().Elem()).Elem()
		m.merge(entry, what, each(views, func(view reflect.Value) reflect.Value { return view.MapIndex(keys[name]) }))
		into.SetMapIndex(keys[name], entry)
	}
}

// mergeLists merges the ports and pools that several views have, and joins any other list without repeats.
func (m *merger) mergeLists(into reflect.Value, views []reflect.Value) {
	switch list := into.Addr().Interface().(type) {
	case *[]*Port:
		*list = m.mergePorts(slices.Concat(typed[[]*Port](views)...))
	case *[]*Pool:
		for _, same := range GroupBy(slices.Concat(typed[[]*Pool](views)...), func(p *Pool) string { return p.Name }) {
			m.pools[same[0].Name] = mergeValues(m, "", same)
			*list = append(*list, m.pools[same[0].Name])
		}
	case *[]Defect:
		sameDefect := func(a, b Defect) bool { a.Source = b.Source; return a == b }
		for _, same := range groupAlike(slices.Concat(typed[[]Defect](views)...), sameDefect) {
			*list = append(*list, same[0])
		}
	default:
		var items []reflect.Value
		for _, view := range views {
			for _, item := range view.Seq2() {
				items = append(items, item)
			}
		}
		for _, same := range groupAlike(items, func(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }) {
			into.Set(reflect.Append(into, same[0]))
		}
	}
}

func groupAlike[T any](items []T, same func(a, b T) bool) (groups [][]T) {
	for _, item := range items {
		at := slices.IndexFunc(groups, func(group []T) bool { return same(group[0], item) })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// mergePorts joins ports by name. A port whose name is another's alias is that port.
func (m *merger) mergePorts(ports []*Port) (merged []*Port) {
	groups := map[string][]*Port{}
	for _, port := range ports {
		groups[port.Name] = append(groups[port.Name], port)
	}
	hasAlias := func(port *Port) bool { return len(port.Aliases) > 0 }
	for _, port := range ports {
		for _, alias := range port.Aliases {
			// An alias may be the name of another port, which then has an alias of its own.
			if others := groups[alias]; alias != port.Name && groups[port.Name] != nil && !slices.ContainsFunc(others, hasAlias) {
				groups[port.Name] = append(groups[port.Name], others...)
				delete(groups, alias)
			}
		}
	}
	device := m.owner
	for _, port := range ports {
		if same := groups[port.Name]; same != nil {
			m.owner = device + " " + port.Name
			merged = append(merged, mergeValues(m, "", same))
			delete(groups, port.Name)
		}
	}
	m.owner = device
	return merged
}

// mergeFrom hides T from Settle. Otherwise every package that imports the model would
// compile Settle again for each type of fact, which doubles the time of a build.
func (f *Fact[T]) mergeFrom(m *merger, what string, views []reflect.Value) {
	claims := make([]Claim[any], len(views))
	for i, view := range views {
		fact, _ := view.Interface().(Fact[T])
		claims[i].Fact = withValue(fact, any(fact.value))
	}
	settled := m.settle(what, claims, func(a, b any) bool { return agrees(a.(T), b.(T)) })
	value, _ := settled.value.(T)
	*f = withValue(settled, value)
}

func (m *merger) settle(what string, claims []Claim[any], agree func(a, b any) bool) Fact[any] {
	about := Subject{what, m.owner}
	fact, note := SettleFunc(about, agree, claims...)
	for _, claim := range claims {
		if m.defaultsCount && fact.known && claim.known && !agree(fact.value, claim.value) {
			fact, note = disputed(about, Claim[any]{Fact: fact}, claim)
		}
	}
	m.note(note)
	return fact
}

func (c *Classifier) mergeFrom(m *merger, what string, views []reflect.Value) {
	tables := typed[Classifier](views)
	for _, table := range slices.Backward(tables) {
		if table.Unlisted != (Gap{}) {
			c.Unlisted = table.Unlisted
		}
	}
	classes := make([]Fact[ClassID], len(tables))
	for code := range uint8(DSCPCount) {
		for i := range tables {
			classes[i] = tables[i].Class(code)
		}
		if class := mergeValues(m, what, classes); class.known {
			c.Set(code, class.value, class.Source())
		} else if class.Gap().Reason == Unreliable {
			c.Unlisted = class.Gap()
		}
	}
}

func (b *Buffer) mergeFrom(m *merger, _ string, views []reflect.Value) {
	m.mergeFields(reflect.ValueOf(b).Elem(), views)
	if b.Pool != nil && m.pools[b.Pool.Name] != nil {
		b.Pool = m.pools[b.Pool.Name]
	}
}

func (g *Gap) mergeFrom(_ *merger, _ string, views []reflect.Value) { *g = typed[Gap](views)[0] }

// mergeFrom joins the feeds that have the same columns into one series of readings.
func (c *Counters) mergeFrom(m *merger, _ string, views []reflect.Value) {
	m.mergeFields(reflect.ValueOf(c).Elem(), views)
	feeds := c.Feeds
	c.Feeds = nil
	for _, same := range groupAlike(feeds, func(a, b *Feed) bool { return slices.Equal(a.Columns, b.Columns) }) {
		feed := &Feed{Columns: same[0].Columns}
		for _, part := range same {
			feed.Readings = append(feed.Readings, part.Readings...)
		}
		feed.Order()
		c.Feeds = append(c.Feeds, feed)
	}
}

func (s *CounterSet) mergeFrom(_ *merger, _ string, views []reflect.Value) {
	for _, other := range typed[CounterSet](views) {
		*s = s.Union(other)
	}
}
