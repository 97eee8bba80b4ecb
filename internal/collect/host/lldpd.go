package host

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// isSwitchLLDP recognises lldpd's output from Cumulus Linux or SONiC by its local ports.
func isSwitchLLDP(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		name, found := strings.CutPrefix(line, "Interface:")
		if !found {
			name, found = strings.CutPrefix(line, "lldp.")
		}
		if !found && strings.HasSuffix(line, `": {`) {
			name, found = strings.TrimPrefix(line, `"`), true
		}
		if name = strings.TrimSpace(name); found && (strings.HasPrefix(name, "swp") || strings.HasPrefix(name, "Ethernet")) {
			return true
		}
	}
	return false
}

// neighbourList collects neighbours field by field.
type neighbourList struct {
	o          *output
	listed     map[*netdev][]fabric.Neighbour
	netdev     *netdev
	neighbour  fabric.Neighbour
	advertised qosSettings
}

func (l *neighbourList) start(name string, line int) {
	l.finish()
	if isName(name) {
		l.netdev, l.neighbour, l.advertised = l.o.h.netdev(name), fabric.Neighbour{Source: l.o.at(line)}, qosSettings{}
	}
}

func (l *neighbourList) finish() {
	if l.netdev == nil {
		return
	}
	l.neighbour.Advertised = l.advertised.advertised(l.o.h)
	l.listed[l.netdev] = append(l.listed[l.netdev], l.neighbour)
	l.netdev.neighbours.set(l.o.h, l.listed[l.netdev], l.neighbour.Source)
	l.netdev = nil
}

// seenNeighbours lists, once, each neighbour that a current input shows.
func (n *netdev) seenNeighbours() (all []fabric.Neighbour) {
	for _, list := range n.neighbours.current() {
		for _, neighbour := range list.Value() {
			if at := slices.IndexFunc(all, neighbour.Same); at < 0 {
				all = append(all, neighbour)
			} else if all[at].Advertised == nil {
				all[at].Advertised = neighbour.Advertised
			}
		}
	}
	return all
}

func parseLLDPD(o *output) {
	list := &neighbourList{o: o, listed: map[*netdev][]fabric.Neighbour{}}
	defer list.finish()
	if text, ok := o.json(); ok {
		list.readJSON(text)
		return
	}
	var oui, subtype string
	for number, line := range o.lines() {
		if strings.HasPrefix(line, "lldp.") {
			key, value, _ := strings.Cut(line[len("lldp."):], "=")
			switch {
			case strings.HasSuffix(key, ".unknown-tlv.oui"):
				oui = value
			case strings.HasSuffix(key, ".unknown-tlv.subtype"):
				subtype = value
			case strings.HasSuffix(key, ".unknown-tlv"):
				list.readTLV(oui, subtype, value, number)
			default:
				list.readKeyValue(key, value, number)
			}
			continue
		}
		list.readPlain(line, number)
	}
}

func (l *neighbourList) readPlain(line string, number int) {
	key, value := field(line)
	identifier := strings.TrimSpace(value[len(firstWord(value)):]) // after the subtype, such as "mac"
	switch key {
	case "Interface":
		name, _, _ := strings.Cut(value, ",")
		l.start(name, number)
	case "ChassisID":
		keep(&l.neighbour.Chassis, identifier)
	case "SysName":
		keep(&l.neighbour.Device, value)
	case "PortID":
		keep(&l.neighbour.Port, identifier)
	case "PortDescr":
		keep(&l.neighbour.PortDescription, value)
	case "TLV":
		if words := strings.Fields(value); len(words) == 7 {
			l.readTLV(strings.TrimSuffix(words[1], ","), strings.TrimSuffix(words[3], ","), words[6], number)
		}
	}
}

func (l *neighbourList) readKeyValue(key, value string, number int) {
	if name, ok := strings.CutSuffix(key, ".via"); ok {
		l.start(name, number)
	}
	if l.netdev == nil {
		return
	}
	switch strings.TrimPrefix(key, l.netdev.name+".") {
	case "chassis.mac", "chassis.local", "chassis.ip":
		keep(&l.neighbour.Chassis, value)
	case "chassis.name":
		keep(&l.neighbour.Device, value)
	case "port.ifname", "port.local", "port.mac", "port.ifalias":
		keep(&l.neighbour.Port, value)
	case "port.descr":
		keep(&l.neighbour.PortDescription, value)
	}
}

// jsonObjects undoes lldpd's habit of writing a list of one as the bare item.
func jsonObjects(value any) []map[string]any {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var objects []map[string]any
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// jsonPath returns the objects that a path of keys leads to.
func jsonPath(value any, keys ...string) []map[string]any {
	objects := jsonObjects(value)
	if len(keys) == 0 {
		return objects
	}
	var found []map[string]any
	for _, object := range objects {
		found = append(found, jsonPath(object[keys[0]], keys[1:]...)...)
	}
	return found
}

// jsonText returns a string, which the json0 format wraps as [{"value": ...}].
func jsonText(value any) string {
	for _, object := range jsonObjects(value) {
		value = object["value"]
	}
	text, _ := value.(string)
	return text
}

// named undoes the plain json format's use of an object's name as its key.
func named(object map[string]any, marker string) (string, map[string]any) {
	if object[marker] == nil {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if inner, ok := object[name].(map[string]any); ok {
				return name, inner
			}
		}
	}
	return jsonText(object["name"]), object
}

func (l *neighbourList) readJSON(text []byte) {
	document, err := decodeJSON[any](text)
	if err != nil {
		l.o.rejectJSON(err)
		return
	}
	for _, entry := range jsonPath(document, "lldp", "interface") {
		name, entry := named(entry, "via")
		l.start(name, l.o.Line)
		for _, chassis := range jsonPath(entry, "chassis") {
			name, chassis := named(chassis, "id")
			l.neighbour.Device, l.neighbour.Chassis = name, jsonText(chassis["id"])
		}
		for _, port := range jsonPath(entry, "port") {
			l.neighbour.Port, l.neighbour.PortDescription = jsonText(port["id"]), jsonText(port["descr"])
		}
		for _, tlv := range jsonPath(entry, "unknown-tlvs", "unknown-tlv") {
			l.readTLV(jsonText(tlv["oui"]), jsonText(tlv["subtype"]), jsonText(tlv["value"]), l.o.Line)
		}
	}
}

// readTLV decodes the DCBX TLVs of IEEE 802.1Q annex D, which lldpd shows as bytes.
func (l *neighbourList) readTLV(oui, subtype, text string, line int) {
	if !strings.EqualFold(oui, "00,80,C2") {
		return
	}
	h, q, source := l.o.h, &l.advertised, l.o.at(line)
	body, err := hex.DecodeString(strings.ReplaceAll(text, ",", ""))
	switch {
	case subtype != "9" && subtype != "11" && subtype != "12":
	case err == nil && subtype == "11" && len(body) >= 2:
		q.willing.set(h, body[0]&0x80 != 0, source)
		q.pfc.set(h, fabric.PrioritySet(body[1]), source)
	case err == nil && subtype == "9" && len(body) >= 21:
		var classOf [8]uint8
		var algorithms [8]dcb.Algorithm
		for i := range 8 {
			classOf[i] = body[1+i/2] >> (4 * (1 - i%2)) & 0xf
			algorithms[i] = dcb.Algorithm(body[13+i])
		}
		q.classOf.set(h, classOf, source)
		q.algorithms.set(h, algorithms, source)
		q.setShares(h, [8]uint8(body[5:13]), algorithms, source)
	case err == nil && subtype == "12" && len(body)%3 == 1:
		var apps []dcb.App
		for entry := range slices.Chunk(body[1:], 3) {
			apps = append(apps, dcb.App{
				Priority: fabric.Priority(entry[0] >> 5), Selector: dcb.Selector(entry[0] & 7), Protocol: binary.BigEndian.Uint16(entry[1:]),
			})
		}
		q.readApps(h, apps, false, source)
	default:
		l.o.reject(line, "DCBX TLV "+subtype+": "+text)
	}
}
