package tuning

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// The policies that a plan makes where none is attached, or only a built-in one.
const (
	ownClassifier = "ROCEVET_CLASSIFY"
	ownPause      = "ROCEVET_PAUSE"
)

type nxosWriter struct {
	switchPlan
	script
}

func writeNXOS(p switchPlan) []File {
	w := nxosWriter{switchPlan: p}
	for _, c := range p.ports {
		w.classify(c)
		w.network(c)
	}
	for _, c := range p.ports {
		w.port(c)
	}
	return w.files(p.stem, pastedDialect("copy running-config startup-config"))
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

// classify adds a class ahead of the policy's others, which stay as they are.
func (w *nxosWriter) classify(c *portChange) {
	if len(c.maps) == 0 {
		return
	}
	policies := c.Port.QoS.Policies
	policy, isNew := w.editable("qos", policies.Classifier, ownClassifier)
	for _, m := range c.maps {
		name := strings.ToUpper(fmt.Sprintf("ROCEVET_%s%d_GROUP%d", m.coS(), m.code, m.class))
		classMap, class := "class-map type qos match-any "+name, "class "+name
		w.add(nil, nil, []string{"no " + classMap})
		w.add([]string{classMap}, []string{fmt.Sprint("match ", m.coS(), " ", m.code)}, nil)
		w.add([]string{policy}, nil, []string{"no " + class})
		if policies.FirstRule != "" {
			class += " insert-before " + policies.FirstRule
		}
		w.add([]string{policy, class}, []string{fmt.Sprint("set qos-group ", m.class)}, nil)
		c.scripted(m.setting)
	}
	if isNew {
		w.attach(interfaceMode(c.logical()), "service-policy type qos input", ownClassifier, policies.Classifier)
	}
	if c.trust != nil && c.trust.Old != fabric.TrustDSCP {
		c.scripted(SettingTrust) // a policy trusts what it matches
	}
}

// networkClass names a qos-group's class in the network-qos policy, or returns
// "" on a model whose classes are not the Nexus 9000's built-in ones.
func networkClass(qos *fabric.QoS, group fabric.ClassID) string {
	prefix := "c-8q-nq"
	for _, class := range qos.Classes {
		switch {
		case strings.HasPrefix(class.Name, "c-nq"):
			prefix = "c-nq"
		case class.Name != "" && !strings.HasPrefix(class.Name, "c-"):
			return qos.Class(group).Name
		}
	}
	if group == 0 {
		return prefix + "-default"
	}
	return cmp.Or(qos.Class(group).Name, fmt.Sprint(prefix, group))
}

func (w *nxosWriter) network(c *portChange) {
	qos := &c.Port.QoS
	edit := func(priority fabric.Priority, apply, undo []string) bool {
		group := classWith(qos, priority)
		name := networkClass(qos, group)
		if name == "" {
			return false
		}
		policy, isNew := w.editable("network-qos", qos.Policies.Pause, ownPause)
		class := "class type network-qos " + name
		if qos.Class(group).Name == "" {
			w.add([]string{policy}, nil, []string{"no " + class})
			undo = nil
		}
		w.add([]string{policy, class}, apply, undo)
		if isNew {
			w.attach([]string{"system qos"}, "service-policy type network-qos", ownPause, qos.Policies.Pause)
		}
		return true
	}
	if c.classMTU != nil && edit(w.profile.RoCE.Priority, []string{fmt.Sprint("mtu ", c.classMTU.New)},
		[]string{fmt.Sprint("mtu ", c.classMTU.Old)}) {
		c.scripted(SettingClassMTU)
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
