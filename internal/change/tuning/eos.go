package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

var eosDialect = switchDialect{
	extension: ".cfg", language: "text", comment: "!",
	apply: frame{"configure session NAME\n", "commit timer 00:10:00\n", "Paste FILE into the switch's command line. The switch undoes it " +
		"after 10 minutes, unless you run `configure session NAME commit`. Then run `write memory`."},
	rollback: frame{"configure session\n", "commit\n", "Paste FILE into the switch's command line, then run `write memory`."},
	checked: commandForms(`
		interface W
		(l2 )?mtu N|no mtu
		qos map (dscp|cos) N to traffic-class N
		qos trust (dscp|cos)|(no|default) qos trust
		flowcontrol (receive|send) (on|off)
		priority-flow-control on|no priority-flow-control|priority-flow-control all off
		priority-flow-control priority N (no-drop|drop)
		priority-flow-control pause watchdog( default (timeout|recovery-time) N| action drop)?
		(uc-)?tx-queue N
		random-detect ecn minimum-threshold N W maximum-threshold N W( max-mark-probability N)?( weight N)?
		random-detect drop .*
		no random-detect ecn minimum-threshold`),
}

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
		if c.Port.Aggregate != "" && (c.pfc != nil || c.forcePFC) {
			p.remark(Unchecked, c.Port.Name, "PFC is set on the Port-Channel, and published configurations set it on the members: "+
				"if the switch refuses the lines, enter them there")
		}
		eosWatchdog(&s, p, c, mode)
		eosCurves(&s, p, c, mode)
	}
	return p.files(&s, eosDialect)
}

func eosWatchdog(s *script, p switchPlan, c *portChange, mode []string) {
	const command = "priority-flow-control pause watchdog"
	if !c.watchdog {
		return
	}
	c.scripted(SettingWatchdog)
	lines := c.Port.QoS.Policies().Watchdog
	if c.Port.QoS.Watchdog.Source().Origin == fabric.Read { // the port or its profile opts out
		s.swap(mode, command, cmp.Or(lines.Port, "default "+command))
	}
	if _, timeout := cutLastWord(lines.Global); decimal(timeout) > 0 {
		return
	}
	// Without an action, the watchdog disables the port.
	if lines.Action == "" {
		s.swap(nil, command+" action drop", "no "+command+" action")
	}
	if lines.Recovery == "" {
		s.swap(nil, command+" default recovery-time 0.20", "no "+command+" default recovery-time")
	}
	s.swap(nil, command+" default timeout 0.20", cmp.Or(lines.Global, "no "+command+" default timeout"))
	p.remark(Caution, "", "the watchdog's timeout is a setting of the whole switch, so every port with PFC gets the watchdog")
}

// eosCurves writes bytes, the one unit of EOS whose size is sure.
func eosCurves(s *script, p switchPlan, c *portChange, mode []string) {
	curves := c.curves()
	for _, queue := range sortedKeys(curves) {
		curve, old := curves[queue], c.Port.QoS.Policies().Queue(queue).Curve
		inQueue := append(slices.Clip(mode), fmt.Sprint(eosQueueWord(p, c), " ", queue))
		if strings.HasPrefix(old, "random-detect drop") { // a queue either drops or marks
			s.swap(inQueue, "no random-detect drop", old)
			old = ""
		}
		s.swap(inQueue, fmt.Sprintf("random-detect ecn minimum-threshold %d bytes maximum-threshold %d bytes max-mark-probability %s",
			curve.Kmin, curve.Kmax, percentOf(curve.Pmax)), cmp.Or(old, "no random-detect ecn minimum-threshold"))
		c.scripted(SettingECN)
	}
}

// eosQueueWord returns the word that opens a unicast queue, which differs between models.
func eosQueueWord(p switchPlan, c *portChange) string {
	for _, port := range p.device.Ports {
		if queues := port.QoS.Policies().Queues; len(queues) > 0 {
			return queues[0].Entry
		}
	}
	p.remark(Unchecked, c.Port.Name, "the configuration does not show whether this model calls its queues `uc-tx-queue` or `tx-queue`: "+
		"if the switch refuses the first, enter the second")
	return "uc-tx-queue"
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
