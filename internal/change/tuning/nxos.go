package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// The policies that a plan makes where none is attached, or only a built-in one.
const (
	ownClassifier = "ROCEVET_CLASSIFY"
	ownPause      = "ROCEVET_PAUSE"
)

var nxosDialect = switchDialect{
	extension: ".cfg", language: "text", comment: "!",
	apply: frame{"checkpoint NAME\nconfigure terminal\n", "end\n",
		"Paste FILE into the switch's command line. It first saves a checkpoint, " +
			"to which `rollback running-config checkpoint NAME` returns. Then run `copy running-config startup-config`."},
	rollback: pastedFrame("copy running-config startup-config"),
	checked: commandForms(`
		interface W|system qos
		mtu N|no mtu
		flowcontrol (receive|send) (on|off)
		(no )?class-map type qos match-any W|match (dscp|cos) N
		(no )?policy-map type (qos|network-qos|queuing) W
		class (type (network-qos|queuing) )?W|set qos-group N
		(no )?service-policy type (qos input|network-qos|queuing output) W
		(no )?pause pfc-cos N|pause no-drop
		priority-flow-control mode (on|off|auto)( send-tlv)?|priority-flow-control override-interface mode off
		(no )?priority-flow-control watch-dog-interval on|priority-flow-control watch-dog-interval off
		priority level N|bandwidth (remaining )?percent N
		random-detect minimum-threshold N W maximum-threshold N W.*|random-detect threshold burst-optimized ecn`),
}

type nxosWriter struct {
	switchPlan
	script
}

func writeNXOS(p switchPlan) []File {
	w := nxosWriter{p, p.newScript()}
	// A queue gets its share and its buffers before traffic is sent to it, and classifying decides which queues do.
	classifier := nxosWriter{p, p.newScript()}
	classifier.classMaps()
	for _, c := range p.ports {
		classifier.classify(c)
	}
	p.planShares(nxosShares)
	for _, c := range p.ports {
		w.queuing(c)
		w.network(c)
	}
	for _, c := range p.ports {
		w.port(c)
		w.watchdog(c)
	}
	w.steps = append(w.steps, classifier.steps...)
	return p.files(&w.script, nxosDialect)
}

// editable returns the attached policy or, if that cannot be edited, makes one and reports that it must be attached.
func (w *nxosWriter) editable(kind, attached, own string) (mode string, isNew bool) {
	if attached != "" && !strings.HasPrefix(attached, "default-") {
		return "policy-map type " + kind + " " + attached, false
	}
	mode = "policy-map type " + kind + " " + own
	w.add(nil, nil, []string{"no " + mode})
	return mode, true
}

func (w *nxosWriter) classMapName(m *mapChange) string {
	return w.unusedName(strings.ToUpper(fmt.Sprintf("%s_%s%d_GROUP%d", ownPrefix, m.coS(), m.code, m.class)))
}

// classMaps come before every policy, so that a rollback removes them when no policy names them.
func (w *nxosWriter) classMaps() {
	for _, c := range w.ports {
		for _, m := range c.maps {
			classMap := "class-map type qos match-any " + w.classMapName(m)
			w.add(nil, nil, []string{"no " + classMap})
			w.add([]string{classMap}, []string{fmt.Sprint("match ", m.coS(), " ", m.code)}, nil)
		}
	}
}

// classify adds a class ahead of the policy's others, which stay as they are.
func (w *nxosWriter) classify(c *portChange) {
	if len(c.maps) == 0 {
		return
	}
	policies := c.Port.QoS.Policies()
	policy, isNew := w.editable("qos", policies.Classifier, w.unusedName(ownClassifier))
	for _, m := range c.maps {
		class := "class " + w.classMapName(m)
		if !isNew {
			w.add([]string{policy}, nil, []string{"no " + class})
		}
		if policies.FirstRule != "" {
			class += " insert-before " + policies.FirstRule
		}
		w.add([]string{policy, class}, []string{fmt.Sprint("set qos-group ", m.class)}, nil)
		c.scripted(m.setting)
	}
	if isNew {
		w.attach(interfaceMode(c.logical()), "service-policy type qos input", w.unusedName(ownClassifier), policies.Classifier)
	}
	if c.trust != nil && c.trust.Old != fabric.TrustDSCP {
		c.scripted(SettingTrust) // a policy trusts what it matches
	}
}

// hasBuiltInClasses is false on a model, such as the Nexus 3100, whose policies use classes of the user's own.
func hasBuiltInClasses(qos *fabric.QoS) bool {
	isOwn := func(name string) bool { return name != "" && !strings.HasPrefix(name, "c-") }
	return !slices.ContainsFunc(slices.Collect(maps.Values(qos.Classes)), func(class *fabric.Class) bool { return isOwn(class.Name) }) &&
		!slices.ContainsFunc(qos.Policies().Queues, func(lines fabric.QueueLines) bool { return isOwn(lines.Entry) })
}

// builtInClass names a qos-group's class on a Nexus 9000. It returns "" if the switch has none.
func builtInClass(qos *fabric.QoS, ofFour, ofEight string, group int) string {
	prefix := ofEight
	if qos.Policies().FourQueues {
		prefix = ofFour
	}
	switch {
	case !hasBuiltInClasses(qos) || group >= queueCount(qos):
		return ""
	case group == 0:
		return prefix + "-default"
	}
	return fmt.Sprint(prefix, group)
}

func (w *nxosWriter) network(c *portChange) {
	qos := &c.Port.QoS
	edit := func(priority fabric.Priority, apply, undo []string) bool {
		group := pausingClass(qos, priority)
		name := cmp.Or(qos.Class(group).Name, builtInClass(qos, "c-nq", "c-8q-nq", int(group)))
		if name == "" {
			return false
		}
		policy, isNew := w.editable("network-qos", qos.Policies().Pause, w.unusedName(ownPause))
		class := "class type network-qos " + name
		if qos.Class(group).Name == "" && !isNew {
			w.add([]string{policy}, nil, []string{"no " + class})
		}
		if qos.Class(group).Name == "" || isNew {
			undo = nil
		}
		w.add([]string{policy, class}, apply, undo)
		if isNew {
			w.attach([]string{"system qos"}, "service-policy type network-qos", w.unusedName(ownPause), qos.Policies().Pause)
		}
		return true
	}
	for _, l := range c.lanes {
		mtu := l.classMTU
		if mtu != nil && edit(l.profile.RoCE.Priority, []string{fmt.Sprint("mtu ", mtu.New)}, []string{fmt.Sprint("mtu ", mtu.Old)}) {
			c.scripted(SettingClassMTU)
		}
	}
	if c.pfc == nil {
		return
	}
	written := true
	for _, priority := range (c.pfc.Old ^ c.pfc.New).List() {
		class, pause := qos.ClassAt(priority), fmt.Sprint("pause pfc-cos ", priority)
		was := class.Priority.Source()
		switch old := restore(was, fabric.ClassPause, restore(was, fabric.ClassObeysPause, "")); {
		case c.pfc.Old.Has(priority):
			written = old != "" && edit(priority, []string{"no " + old}, []string{old}) && written
		case old == "" || was.Form == fabric.ClassObeysPause:
			apply := []string{pause}
			if !class.MTU.Known() { // a no-drop class is sized for 1500 bytes unless it says more
				apply = append(apply, fmt.Sprint("mtu ", onlyJumboMTU[fabric.NXOS]))
			}
			written = edit(priority, apply, []string{cmp.Or(old, "no "+pause)}) && written
		}
	}
	if written {
		c.scripted(SettingPFC)
	}
}

func (w *nxosWriter) port(c *portChange) {
	const command = "priority-flow-control mode "
	mode, qos := interfaceMode(c.logical()), &c.Port.QoS
	w.interfaceMTU(c, 0)
	w.flowControl(c, mode, "send")
	if override := restore(qos.PFC.Source(), fabric.PFCOffEverywhere, ""); override != "" && c.pfc != nil {
		w.swap(nil, "no "+override, override)
		w.remark(Caution, c.Port.Name, "PFC is overridden for the whole switch, which hides the port's own mode: tune again afterwards")
	} else if c.forcePFC || (c.pfc != nil && c.pfc.New != 0 && !qos.PFCNegotiated.Known()) {
		w.swap(mode, command+"on", restore(qos.PFC.Source(), fabric.PFCMode, command+"auto"))
		c.scripted(SettingPFCMode)
	}
}

// watchdog needs the line both for the switch and on the port.
func (w *nxosWriter) watchdog(c *portChange) {
	const on = "priority-flow-control watch-dog-interval on"
	if !c.watchdog {
		return
	}
	lines := c.Port.QoS.Policies().Watchdog
	if lines.Global != on {
		w.swap(nil, on, cmp.Or(lines.Global, "no "+on))
	}
	if !strings.HasPrefix(lines.Port, on) || strings.Contains(lines.Port, "disable-action") {
		w.swap(interfaceMode(c.logical()), on, cmp.Or(lines.Port, "no "+on))
	}
	c.scripted(SettingWatchdog)
}
