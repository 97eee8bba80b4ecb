package tuning

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/fabric"
)

// writeEOS sets values on the interface, where they override its qos profile.
func writeEOS(p switchPlan) []File {
	var s script
	for _, c := range p.ports {
		for _, m := range c.maps {
			if m.old.Source().Form == fabric.PolicyAction {
				continue // a policy-map classifies ahead of the map
			}
			entry := fmt.Sprintf("qos map %s %d", m.coS(), m.code)
			s.swap(nil, fmt.Sprint(entry, " to traffic-class ", m.class), eosUndoMap(entry, m.old))
			c.scripted(m.setting)
		}
		if c.pfc != nil && c.Port.QoS.PFC.Source().Form == fabric.PFCOffEverywhere {
			s.swap(nil, "no priority-flow-control all off", "priority-flow-control all off")
			p.remark(Caution, c.Port.Name, "PFC is off for the whole switch, which hides the port's own priorities: tune again afterwards")
		}
	}
	for _, c := range p.ports {
		mode, qos := interfaceMode(c.logical()), &c.Port.QoS
		if old := restore(c.Port.MTU.Source(), fabric.L2MTU, ""); c.mtu != nil && old != "" {
			s.swap(mode, fmt.Sprint("l2 mtu ", c.mtu.New+fabric.EOSL2Overhead), old)
			c.scripted(SettingMTU)
		} else {
			s.interfaceMTU(c, 0)
		}
		if c.trust != nil {
			undo := restore(qos.Trust.Source(), fabric.TrustMode, "default qos trust")
			s.swap(mode, "qos trust "+mapChange{pcp: c.trust.New == fabric.TrustPCP}.coS(), undo)
			c.scripted(SettingTrust)
		}
		s.flowControl(c, mode, "send")
		eosPFC(&s, c, mode)
	}
	return s.files(p.stem, pastedDialect("write memory"))
}

func eosUndoMap(entry string, old fabric.Fact[fabric.ClassID]) string {
	if old.Known() && old.Source().Origin == fabric.Read {
		return fmt.Sprint(entry, " to traffic-class ", old.Value())
	}
	return "no " + entry
}

func eosPFC(s *script, c *portChange, mode []string) {
	const command = "priority-flow-control "
	qos := &c.Port.QoS
	if c.forcePFC {
		s.swap(mode, command+"on", restore(qos.PFCNegotiated.Source(), fabric.PFCMode, command+"auto"))
		c.scripted(SettingPFCMode)
	}
	if c.pfc == nil {
		return
	}
	c.scripted(SettingPFC)
	// Where PFC is off as a whole, no-drop priorities may lie hidden, so a rollback takes none away.
	was := qos.PFC.Source()
	wasOn := c.pfc.Old != 0 || was.Form == fabric.PFCModeOn
	switch {
	case was.Form == fabric.PFCOffEverywhere:
		s.add(mode, []string{command + "on"}, nil)
	case !wasOn:
		s.swap(mode, command+"on", restore(was, fabric.PFCMode, "default priority-flow-control"))
	}
	for _, priority := range (c.pfc.Old ^ c.pfc.New).List() {
		line := fmt.Sprint(command, "priority ", priority)
		switch {
		case c.pfc.Old.Has(priority):
			s.swap(mode, line+" drop", line+" no-drop")
		case wasOn:
			s.swap(mode, line+" no-drop", line+" drop")
		default:
			s.add(mode, []string{line + " no-drop"}, nil)
		}
	}
}
