package tuning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// OS10 has no timer. Its transaction makes all of the change at once.
var os10Frame = frame{"start transaction\nconfigure terminal\n", "end\ncommit\n",
	"Paste FILE into the switch's command line, where it takes effect as one transaction. Then run `write memory`."}

var os10Dialect = switchDialect{
	extension: ".cfg", language: "text", comment: "!", apply: os10Frame, rollback: os10Frame,
	checked: commandForms(`
		interface W
		mtu N|no mtu
		flowcontrol (receive|transmit) (on|off)
		(no )?trust dot1p-map W|qos-group N dot1p N
		trust-map (dscp|dot1p) W|no trust-map dot1p
		(no )?(class-map|policy-map) type (network-qos|queuing) W|match (qos-group|queue) N|class W
		pause|pfc-cos N
		(no )?service-policy (input type network-qos|output type queuing) W
		priority-flow-control mode on|no priority-flow-control
		wred W|random-detect W|random-detect color green minimum-threshold N maximum-threshold N drop-probability N`),
}

func writeOS10(p switchPlan) []File {
	s := p.newScript()
	for _, c := range p.ports {
		s.replaceMap(c,
			mapSyntax{kind: "trust dscp-map", bind: "trust-map dscp", entry: "qos-group %[2]d dscp %[1]s"},
			mapSyntax{kind: "trust dot1p-map", bind: "trust-map dot1p", entry: "qos-group %[2]d dot1p %[1]s"})
		s.interfaceMTU(c, fabric.OS10Overhead)
		s.flowControl(c, interfaceMode(c.logical()), "transmit") // PFC is refused while it is on
		if c.pfc != nil {
			os10PFC(&s, p, c)
		}
		os10Curves(&s, p, c)
	}
	return p.files(&s, os10Dialect)
}

// os10Curves gives each queue a new WRED profile, in the attached queuing policy or else in a new one.
func os10Curves(s *script, p switchPlan, c *portChange) {
	curves, policies := c.curves(), c.Port.QoS.Policies()
	if len(curves) == 0 {
		return
	}
	var classes, lines []string
	for _, queue := range sortedKeys(curves) {
		curve := curves[queue]
		lines = append(lines, "random-detect "+s.define("wred", []string{
			fmt.Sprintf("random-detect color green minimum-threshold %d maximum-threshold %d drop-probability %s",
				curve.Kmin/kbyte, curve.Kmax/kbyte, percentOf(curve.Pmax)),
			"random-detect ecn",
		}))
		class := policies.Queue(queue).Entry
		if class == "" {
			class = s.define("class-map type queuing", []string{fmt.Sprint("match queue ", queue)})
		}
		classes = append(classes, "class "+class)
	}
	name := cmp.Or(policies.Queuing, s.nameFor(slices.Concat(classes, lines)))
	policy := "policy-map type queuing " + name
	if policies.Queuing == "" {
		s.add(nil, nil, []string{"no " + policy})
	}
	for i, queue := range sortedKeys(curves) {
		var undo []string
		if old := policies.Queue(queue); old.Entry != "" {
			undo = []string{cmp.Or(old.Curve, "no "+lines[i])}
		} else if policies.Queuing != "" {
			s.add([]string{policy}, nil, []string{"no " + classes[i]})
		}
		s.add([]string{policy, classes[i]}, lines[i:i+1], undo)
	}
	if policies.Queuing == "" {
		s.attach(interfaceMode(c.logical()), "service-policy output type queuing", name, "")
	} else {
		p.remark(Unchecked, "", "no source confirms that OS10 lets a queuing policy change while it is attached: "+
			"if it refuses, detach "+name+" first")
	}
	c.scripted(SettingECN)
	p.remarkOnKbytes(c)
}

// os10PFC attaches a policy of its own, unless the port's is right and only its mode is off.
func os10PFC(s *script, p switchPlan, c *portChange) {
	const command, on, off = "service-policy input type network-qos", "priority-flow-control mode on", "no priority-flow-control"
	mode, qos := interfaceMode(c.logical()), &c.Port.QoS
	c.scripted(SettingPFC)
	if c.pfc.New == 0 {
		s.swap(mode, off, on)
		return
	}
	var inPolicy fabric.PrioritySet
	for priority := range fabric.Priority(fabric.PriorityCount) {
		if qos.Class(fabric.ClassID(priority)).Name != "" {
			inPolicy |= fabric.Priorities(priority)
		}
	}
	isOff := qos.PFC.Source().Form == fabric.PFCMode
	if !isOff || inPolicy != c.pfc.New {
		name := ownPause
		for _, priority := range c.pfc.New.List() {
			name += fmt.Sprintf("_%v%d", priority, classWith(qos, priority))
		}
		name = s.unusedName(name)
		policy := "policy-map type network-qos " + name
		for _, priority := range c.pfc.New.List() {
			class := s.define("class-map type network-qos", []string{fmt.Sprint("match qos-group ", classWith(qos, priority))})
			s.add([]string{policy, "class " + class}, []string{"pause", fmt.Sprint("pfc-cos ", priority)}, nil)
		}
		s.add(nil, nil, []string{"no " + policy})
		s.attach(mode, command, name, qos.Policies().Pause)
		if qos.Policies().Pause != "" {
			p.remark(Caution, c.Port.Name, "buffer sizes in the policy "+qos.Policies().Pause+" are not copied to the one that replaces it")
		}
	}
	if isOff {
		s.swap(mode, on, off)
	}
}
