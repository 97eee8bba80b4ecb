package tuning

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/fabric"
)

func writeOS10(p switchPlan) []File {
	var s script
	for _, c := range p.ports {
		s.replaceMap(c,
			mapSyntax{kind: "trust dscp-map", bind: "trust-map dscp", entry: "qos-group %[2]d dscp %[1]s"},
			mapSyntax{kind: "trust dot1p-map", bind: "trust-map dot1p", entry: "qos-group %[2]d dot1p %[1]s"})
		s.interfaceMTU(c, fabric.OS10Overhead)
		s.flowControl(c, interfaceMode(c.logical()), "transmit") // PFC is refused while it is on
		if c.pfc != nil {
			os10PFC(&s, p, c)
		}
	}
	return s.files(p.stem, pastedDialect("write memory"))
}

// os10PFC attaches a policy of its own, unless the port's is right and only its mode is off.
func os10PFC(s *script, p switchPlan, c *portChange) {
	const command, on, off = "service-policy input type network-qos", "priority-flow-control mode on", "no priority-flow-control mode"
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
		policy := "policy-map type network-qos " + name
		for _, priority := range c.pfc.New.List() {
			class := s.define("class-map type network-qos", []string{fmt.Sprint("match qos-group ", classWith(qos, priority))})
			s.add([]string{policy, "class " + class}, []string{"pause", fmt.Sprint("pfc-cos ", priority)}, nil)
		}
		s.add(nil, nil, []string{"no " + policy})
		s.attach(mode, command, name, qos.Policies.Pause)
		if qos.Policies.Pause != "" {
			p.remark(Caution, c.Port.Name, "buffer sizes in the policy "+qos.Policies.Pause+" are not copied to the one that replaces it")
		}
	}
	if isOff {
		s.swap(mode, on, off)
	}
}
