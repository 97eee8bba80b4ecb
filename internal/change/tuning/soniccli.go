package tuning

import "fmt"

var sonicCLIDialect = switchDialect{
	extension: ".cfg", language: "text", comment: "!", apply: pastedFrame("write memory"), rollback: pastedFrame("write memory"),
	checked: commandForms(`
		interface W
		mtu N|no mtu
		(no )?qos map (dscp-tc|dot1p-tc) W|(dscp|dot1p) N traffic-class N|qos-map (dscp-tc|dot1p-tc) W|no qos-map dscp-tc
		(no )?priority-flow-control priority N
		priority-flow-control watchdog (on detect-time N|off)
		(no )?qos wred-policy W|green minimum-threshold N maximum-threshold N drop-probability N|ecn green
		queue N wred-policy W|no queue N wred-policy`),
}

func writeSONiCCLI(p switchPlan) []File {
	s := p.newScript()
	for _, c := range p.ports {
		s.replaceMap(c,
			mapSyntax{kind: "qos map dscp-tc", bind: "qos-map dscp-tc", entry: "dscp %s traffic-class %d"},
			mapSyntax{kind: "qos map dot1p-tc", bind: "qos-map dot1p-tc", entry: "dot1p %s traffic-class %d"})
		s.interfaceMTU(c, 0)
		if c.pfc != nil {
			sonicCLIPFC(&s, p, c)
		}
		if c.watchdog {
			s.swap(interfaceMode(c.Port.Name), "priority-flow-control watchdog on detect-time 200", "priority-flow-control watchdog off")
			c.scripted(SettingWatchdog)
		}
		sonicCLICurves(&s, p, c)
	}
	return p.files(&s, sonicCLIDialect)
}

func sonicCLIPFC(s *script, p switchPlan, c *portChange) {
	if c.gained() != 0 {
		p.remark(Manual, c.Port.Name, "check that the port's tc-pg map, which is not read, "+
			"gives the lossless class a priority group of its own")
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

func sonicCLICurves(s *script, p switchPlan, c *portChange) {
	curves := c.curves()
	for _, queue := range sortedKeys(curves) {
		curve, bind := curves[queue], fmt.Sprint("queue ", queue, " wred-policy")
		name := s.define("qos wred-policy", []string{
			fmt.Sprintf("green minimum-threshold %d maximum-threshold %d drop-probability %s",
				curve.Kmin/kbyte, curve.Kmax/kbyte, percentOf(curve.Pmax)),
			"ecn green",
		})
		undo := "no " + bind
		if old := c.Port.QoS.Policies().Queue(queue).Entry; old != "" {
			undo = bind + " " + old
		}
		s.swap(interfaceMode(c.Port.Name), bind+" "+name, undo)
		c.scripted(SettingECN)
		p.remarkOnKbytes(c)
	}
}
