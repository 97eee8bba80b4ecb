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

var junosDialect = dialect{extension: ".set", language: "text",
	use: "In configuration mode, run `load set terminal`, paste FILE, and `commit confirmed`."}

// junosWriter finds what to edit in the facts' sources, each of which is the path of a statement.
type junosWriter struct {
	switchPlan
	script
}

func writeJunos(p switchPlan) []File {
	w := junosWriter{switchPlan: p}
	for _, c := range p.ports {
		w.mtu(c)
		roce := w.classify(c)
		w.pause(c, roce)
	}
	return w.files(p.stem, junosDialect)
}

// statement splits the path that gave a value from the value. Both are empty unless the statement has the form.
func statement(source fabric.Source, form fabric.Form) (path, value string) {
	whole := restore(source, form, "")
	at := strings.LastIndex(whole, " ")
	return whole[:max(0, at)], whole[at+1:]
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
	if path, old := statement(c.Port.QoS.ClassAt(w.profile.RoCE.Priority).MTU.Source(), fabric.ClassMTU); c.classMTU != nil && path != "" {
		w.replace(path, fmt.Sprint(c.classMTU.New+fabric.JunosOverhead), old)
		c.scripted(SettingClassMTU)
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

// forwardingClass returns the class for a marking, and defines it if its queue has none.
// CNPs take a strict-priority class where there is one. It reports false if the queue serves something else.
func (w *junosWriter) forwardingClass(qos *fabric.QoS, m mapChange) (name string, queue fabric.ClassID, ok bool) {
	for id := range fabric.ClassID(maxClasses) {
		class := qos.Class(id)
		if m.setting == SettingCNPMap && class.Name != "" && class.Unnumbered && class.Scheduler.Value().Discipline == fabric.Strict {
			return class.Name, id, true
		}
	}
	if class := qos.Class(m.class); class.Name != "" {
		return class.Name, m.class, class.Buffer.Lossless.Value() == m.lossless
	}
	name = fmt.Sprint("ROCEVET-Q", m.class)
	path := junosCoS + "forwarding-classes class " + name
	commands := []string{fmt.Sprint("set ", path, " queue-num ", m.class)}
	if m.lossless {
		commands = append(commands, "set "+path+" no-loss", fmt.Sprint("set ", path, " pfc-priority ", m.priority))
	}
	w.add(nil, commands, []string{"delete " + path})
	return name, m.class, true
}

// classify binds a classifier that imports the old one, which stays as it is.
// It returns the queue that RoCE then travels in.
func (w *junosWriter) classify(c *portChange) (roce fabric.Fact[fabric.ClassID]) {
	qos := &c.Port.QoS
	roce = qos.DSCP.Class(uint8(w.profile.RoCE.DSCP))
	if fabric.Trust(w.profile.Trust) == fabric.TrustPCP {
		roce = qos.PCP.Class(uint8(w.profile.RoCE.Priority))
	}
	// A fixed class, a filter or a DSCP classifier would take precedence over the new one.
	if overruled := qos.Trust.Value() == fabric.TrustNone || qos.Trust.Source().Form == fabric.PolicyAction ||
		(c.trust != nil && c.trust.Old == fabric.TrustDSCP); overruled || len(c.maps) == 0 {
		return roce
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
	name := strings.TrimPrefix(old+"-rocevet", "-")
	path := junosCoS + "classifiers " + marking + " " + name
	var entries []string
	for _, m := range c.maps {
		if class, queue, ok := w.forwardingClass(qos, m); ok {
			_, bits := m.junosMarking()
			entries = append(entries, "set "+path+" forwarding-class "+class+" loss-priority low code-points "+bits)
			c.scripted(m.setting, SettingTrust)
			if m.setting == SettingRoCEMap {
				roce = fabric.Known(queue, fabric.Source{})
			}
		}
	}
	if len(entries) == 0 {
		return roce
	}
	w.swap(nil, "set "+path+" import "+cmp.Or(old, "default"), "delete "+path)
	for _, entry := range entries {
		w.add(nil, []string{entry}, nil)
	}
	w.replace(binding, name, old)
	return roce
}

func (w *junosWriter) pause(c *portChange, roce fabric.Fact[fabric.ClassID]) {
	qos, priority := &c.Port.QoS, w.profile.RoCE.Priority
	name, last := qos.Policies.Pause, qos.PFC.Source().Form
	path := junosProfiles + cmp.Or(name, "rocevet")
	adds := c.pfc != nil && c.pfc.New&^c.pfc.Old != 0
	if name == "" && (!adds || !roce.Known()) {
		return
	}
	if name == "" {
		w.add(nil, nil, []string{"delete " + path})
	}
	written := c.pfc != nil && (!adds || roce.Known())
	// A profile that pauses by DSCP must list the one that becomes lossless.
	joins := last == fabric.PFCByDSCP && slices.ContainsFunc(c.maps, func(m mapChange) bool {
		return m.lossless && !m.pcp && roce.Value() != m.old.Value() && !qos.Class(m.old.Value()).Buffer.Lossless.Value()
	})
	if (adds || joins) && roce.Known() && !w.waitsForMap(name) {
		// A profile takes DSCPs or priorities, and not both.
		point := mapChange{code: uint8(w.profile.RoCE.DSCP)}
		if fabric.Trust(w.profile.Trust) == fabric.TrustPCP || last == fabric.PFCByPCP {
			point = mapChange{pcp: true, code: uint8(priority)}
		}
		marking, bits := point.junosMarking()
		input := path + " input " + marking + " code-point " + bits
		// The default mru of 2500 is too small for RoCE.
		w.add(nil, []string{"set " + input + " pfc",
			fmt.Sprint("set ", input, " mru ", fabric.EthernetMTUFor(w.profile.RoCE.MTU)+fabric.JunosOverhead)}, []string{"delete " + input})
		if name == "" {
			w.create(fmt.Sprintf("%s output ieee-802.1 code-point %03b flow-control-queue %d", path, priority, roce.Value()))
		}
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
		w.replace(junosCoS+"interfaces "+c.logical()+" congestion-notification-profile", "rocevet", "")
	}
	if written {
		c.scripted(SettingPFC)
	}
}

// waitsForMap reports whether a profile has PFC on the RoCE DSCP already, which lands in a lossy class.
func (w *junosWriter) waitsForMap(profile string) bool {
	return slices.ContainsFunc(w.device.Defects, func(d fabric.Defect) bool {
		return profile != "" && d.Ineffective == fabric.PausedDSCP{Profile: profile, DSCP: w.profile.RoCE.DSCP}
	})
}
