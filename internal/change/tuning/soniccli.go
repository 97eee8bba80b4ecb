package tuning

import "fmt"

func writeSONiCCLI(p switchPlan) []File {
	var s script
	for _, c := range p.ports {
		s.replaceMap(c,
			mapSyntax{kind: "qos map dscp-tc", bind: "qos-map dscp-tc", entry: "dscp %s traffic-class %d"},
			mapSyntax{kind: "qos map dot1p-tc", bind: "qos-map dot1p-tc", entry: "dot1p %s traffic-class %d"})
		s.interfaceMTU(c, 0)
		if c.pfc == nil {
			continue
		}
		if c.pfc.New&^c.pfc.Old != 0 {
			p.remark(Manual, c.Port.Name, "check that the port's tc-pg map, which is not read, gives the lossless class a priority group of its own")
		}
		for _, priority := range (c.pfc.Old ^ c.pfc.New).List() {
			apply, undo := fmt.Sprint("priority-flow-control priority ", priority), fmt.Sprint("no priority-flow-control priority ", priority)
			if c.pfc.Old.Has(priority) {
				apply, undo = undo, apply
			}
			s.swap(interfaceMode(c.Port.Name), apply, undo)
		}
		c.scripted(SettingPFC)
	}
	return s.files(p.stem, pastedDialect("write memory"))
}
