package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	junosCoS      = "class-of-service "
	junosProfiles = junosCoS + "congestion-notification-profile "
)

var junosDialect = switchDialect{
	extension: ".set", language: "text", comment: "#",
	apply: frame{"configure exclusive\n", "commit confirmed 10\n",
		"Paste FILE into the switch's command line. The switch undoes it after 10 minutes, unless you run `commit`."},
	rollback: frame{"configure exclusive\n", "commit\n", "Paste FILE into the switch's command line."},
	checked: commandForms(`
		(set|delete) interfaces W (unit N family inet )?mtu( N)?
		(set|delete) interfaces W W-options flow-control
		delete class-of-service (forwarding-classes class|classifiers W|congestion-notification-profile) W
		delete class-of-service (drop-profiles|schedulers|scheduler-maps) W
		set class-of-service forwarding-classes class W (queue-num N|no-loss|pfc-priority N)
		set class-of-service classifiers W W (import W|forwarding-class W loss-priority low code-points N)
		(set|delete) class-of-service interfaces W (unit W classifiers W|congestion-notification-profile|scheduler-map)( W)?
		(set|delete) class-of-service congestion-notification-profile W pfc-watchdog
		(set|delete) class-of-service congestion-notification-profile W (in|out)put W code-point N( pfc| mru( N)?| flow-control-queue N)?
		set class-of-service drop-profiles W interpolate (fill-level|drop-probability) \[ N N \]
		(set|delete) class-of-service schedulers W (transmit-rate( percent N)?|priority strict-high|explicit-congestion-notification)
		(set|delete) class-of-service schedulers W drop-profile-map loss-priority W( protocol any drop-profile W)?
		(set|delete) class-of-service scheduler-maps W forwarding-class W( scheduler W)?`),
}

// junosWriter finds what to edit in the facts' sources, each of which is the path of a statement.
type junosWriter struct {
	switchPlan
	script
}

func writeJunos(p switchPlan) []File {
	w := junosWriter{p, p.newScript()}
	for _, c := range p.ports {
		w.mtu(c)
		w.classify(c)
		w.pause(c)
		w.cable(c)
	}
	p.planShares(junosShares)
	for _, c := range p.ports {
		w.schedule(c)
	}
	return p.files(&w.script, junosDialect)
}

// statement splits the path that gave a value from the value. Both are empty unless the statement has the form.
func statement(source fabric.Source, form fabric.Form) (path, value string) {
	return cutLastWord(restore(source, form, ""))
}

// replace gives a path a value, and puts the old one back or, if there was none, deletes it.
func (w *junosWriter) replace(path, value, old string) {
	undo := "set " + path + " " + old
	if old == "" {
		undo = "delete " + path
	}
	w.swap(nil, "set "+path+" "+value, undo)
}

func (w *junosWriter) create(path string) { w.swap(nil, "set "+path, "delete "+path) }

func (w *junosWriter) mtu(c *portChange) {
	if c.mtu != nil {
		own := "interfaces " + c.logical() + " mtu"
		was := c.Port.MTU.Source()
		path, old := statement(was, was.Form)
		// The statement counts a header, with any VLAN tags, or none under `family inet`.
		value := fmt.Sprint(c.mtu.New + cmp.Or(number(old), c.mtu.Old+fabric.JunosOverhead) - c.mtu.Old)
		if path == own || was.Form == fabric.ProtocolMTU {
			w.replace(path, value, old)
		} else {
			w.replace(own, value, "")
		}
		c.scripted(SettingMTU)
	}
	for _, l := range c.lanes {
		path, old := statement(c.Port.QoS.ClassAt(l.profile.RoCE.Priority).MTU.Source(), fabric.ClassMTU)
		if l.classMTU != nil && path != "" {
			w.replace(path, fmt.Sprint(l.classMTU.New+fabric.JunosOverhead), old)
			c.scripted(SettingClassMTU)
		}
	}
	if path := restore(c.Port.QoS.GlobalPause.Source(), fabric.LinkPause, ""); c.globalPause != nil && path != "" {
		w.swap(nil, "delete "+path, "set "+path)
		c.scripted(SettingGlobalPause)
	}
}

func (m mapChange) junosMarking() (marking, bits string) {
	if m.pcp {
		return "ieee-802.1", fmt.Sprintf("%03b", m.code)
	}
	return "dscp", fmt.Sprintf("%06b", m.code)
}

func ownForwardingClass(queue fabric.ClassID) string { return fmt.Sprint(ownPrefix, "-Q", queue) }

// forwardingClass returns the class for a marking, and defines it if its queue has none.
// CNPs take a strict-priority class where there is one. It reports false if the queue serves something else.
func (w *junosWriter) forwardingClass(qos *fabric.QoS, m *mapChange) (name string, queue fabric.ClassID, ok bool) {
	for id := range fabric.ClassID(maxClasses) {
		class := qos.Class(id)
		if m.setting == SettingCNPMap && class.Name != "" && class.Unnumbered && class.Scheduler.Value().Discipline == fabric.Strict {
			return class.Name, id, true
		}
	}
	if class := qos.Class(m.class); class.Name != "" {
		return class.Name, m.class, class.Buffer.Lossless.Value() == m.lossless
	}
	name = ownForwardingClass(m.class)
	path := junosCoS + "forwarding-classes class " + name
	commands := []string{fmt.Sprint("set ", path, " queue-num ", m.class)}
	if m.lossless {
		commands = append(commands, "set "+path+" no-loss", fmt.Sprint("set ", path, " pfc-priority ", m.priority))
	}
	w.add(nil, commands, []string{"delete " + path})
	return name, m.class, true
}

// classify binds a classifier that imports the old one, which stays as it is.
func (w *junosWriter) classify(c *portChange) {
	qos := &c.Port.QoS
	// A fixed class, a filter or a DSCP classifier would take precedence over the new one.
	if overruled := qos.Trust.Value() == fabric.TrustNone || qos.Trust.Source().Form == fabric.PolicyAction ||
		(c.trust != nil && c.trust.Old == fabric.TrustDSCP); overruled || len(c.maps) == 0 {
		return
	}
	marking, _ := c.maps[0].junosMarking()
	form := fabric.DSCPMapUse
	if c.maps[0].pcp {
		form = fabric.PCPMapUse
	}
	binding, old := statement(qos.Trust.Source(), form)
	if binding == "" {
		binding, old = junosCoS+"interfaces "+c.logical()+" unit * classifiers "+marking, ""
	}
	name := w.unusedName(strings.TrimPrefix(old+"-rocevet", "-"))
	path := junosCoS + "classifiers " + marking + " " + name
	var entries []string
	for _, m := range c.maps {
		if class, queue, ok := w.forwardingClass(qos, m); ok {
			_, bits := m.junosMarking()
			entries = append(entries, "set "+path+" forwarding-class "+class+" loss-priority low code-points "+bits)
			c.scripted(m.setting, SettingTrust)
			m.class = queue
		}
	}
	if len(entries) == 0 {
		return
	}
	w.swap(nil, "set "+path+" import "+cmp.Or(old, "default"), "delete "+path)
	for _, entry := range entries {
		w.add(nil, []string{entry}, nil)
	}
	w.replace(binding, name, old)
}

// travelsIn returns the queue that the lane's RoCE has once the commands so far have run.
func (l *lane) travelsIn() fabric.Fact[fabric.ClassID] {
	if l.roceMap != nil && l.port.isScripted(SettingRoCEMap) {
		return fabric.Known(l.roceMap.class, fabric.Source{})
	}
	return l.mapping(SettingRoCEMap).old
}

func (w *junosWriter) pause(c *portChange) {
	qos := &c.Port.QoS
	name, last := qos.Policies().Pause, qos.PFC.Source().Form
	path := junosProfiles + cmp.Or(name, w.unusedName("rocevet"))
	placed := !slices.ContainsFunc(c.lanes, func(l *lane) bool { return !l.travelsIn().Known() })
	if name == "" && (c.gained() == 0 || !placed) {
		return
	}
	if name == "" {
		w.add(nil, nil, []string{"delete " + path})
	}
	written := c.pfc != nil && (c.gained() == 0 || placed)
	for _, l := range c.lanes {
		w.pauseLane(l, path)
	}
	if c.pfc != nil {
		for _, extra := range (c.pfc.Old &^ c.pfc.New).List() {
			if point := fmt.Sprintf("%s input ieee-802.1 code-point %03b pfc", path, extra); last == fabric.PFCByPCP {
				w.swap(nil, "delete "+point, "set "+point)
			} else {
				written = false
			}
		}
	}
	if c.watchdog {
		w.create(path + " pfc-watchdog")
		c.scripted(SettingWatchdog)
	}
	if name == "" {
		w.replace(junosCoS+"interfaces "+c.logical()+" congestion-notification-profile", w.unusedName("rocevet"), "")
	}
	if written {
		c.scripted(SettingPFC)
	}
}

// pauseLane adds the lane's RoCE to the profile at path, unless that pauses it already.
func (w *junosWriter) pauseLane(l *lane, path string) {
	qos, roce, queue := &l.port.Port.QoS, l.profile.RoCE, l.travelsIn()
	name, last, m := qos.Policies().Pause, qos.PFC.Source().Form, l.roceMap
	// A profile that pauses by DSCP must list the one that becomes lossless.
	joins := last == fabric.PFCByDSCP && m != nil && m.lossless && !m.pcp && queue.Value() != m.old.Value() &&
		!qos.Class(m.old.Value()).Buffer.Lossless.Value()
	// It may have PFC on the DSCP already, which lands in a lossy class today.
	listed := name != "" && slices.ContainsFunc(w.device.Defects, func(d fabric.Defect) bool {
		return d.Ineffective == fabric.PausedDSCP{Profile: name, DSCP: roce.DSCP}
	})
	if listed && m != nil {
		w.remark(Caution, l.port.Port.Name, "the profile's entry for this DSCP has no effect today, which hides its `mru`: "+
			"tune again afterwards")
	}
	if (!l.port.gained().Has(roce.Priority) && !joins) || !queue.Known() || listed {
		return
	}
	// A profile takes DSCPs or priorities, and not both.
	point := mapChange{code: uint8(roce.DSCP)}
	if fabric.Trust(l.profile.Trust) == fabric.TrustPCP || last == fabric.PFCByPCP {
		point = mapChange{pcp: true, code: uint8(roce.Priority)}
	}
	marking, bits := point.junosMarking()
	input := path + " input " + marking + " code-point " + bits
	// The default mru of 2500 is too small for RoCE.
	w.add(nil, []string{"set " + input + " pfc", fmt.Sprint("set ", input, " mru ", fabric.EthernetMTUFor(roce.MTU)+fabric.JunosOverhead)},
		[]string{"delete " + input})
	if name == "" {
		w.create(fmt.Sprintf("%s output ieee-802.1 code-point %03b flow-control-queue %d", path, roce.Priority, queue.Value()))
	}
}

// cable gives the port's profile the longest cable of the ports that it serves. The switch sizes the headroom from it.
func (w *junosWriter) cable(c *portChange) {
	name := c.Port.QoS.Policies().Pause
	if c.cable == nil || name == "" {
		return
	}
	longest, old := c.cable.New, ""
	for _, other := range w.ports {
		if other.cable != nil && other.Port.QoS.Policies().Pause == name {
			longest = max(longest, other.cable.New)
		}
	}
	if c.Port.Cable.Source().Origin == fabric.Read {
		old = fmt.Sprint(int(c.cable.Old))
	}
	w.replace(junosProfiles+name+" input cable-length", fmt.Sprint(int(longest)), old)
	c.scripted(SettingCable)
}
