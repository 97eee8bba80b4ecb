package tuning

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/profiles"
)

func (t *tuner) compareMarking(s switchPlan, c *portChange) {
	qos := &c.Port.QoS
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.QoSTrust); fired {
		if c.trust = change(qos.Trust, fabric.Trust(c.profile().Trust)); c.trust != nil {
			c.differs(SettingTrust, "", string(c.trust.Old), string(c.trust.New), why)
		}
	}
	for _, l := range c.lanes {
		roce := l.mapping(SettingRoCEMap)
		l.roceMap, l.class = t.compareMap(s, c, ruleid.QoSDSCPMap, roce), roce.class
		// Without PFC, a class that has no priority of its own will do.
		if now, known := roce.old.Get(); known && l.roceMap == nil && !roce.lossless && qos.Class(now).Unnumbered && now != 0 {
			l.class = now
		}
		if l.profile.ECN.Mode == profiles.Needed {
			l.cnpMap = t.compareMap(s, c, ruleid.QoSCNPMap, l.mapping(SettingCNPMap))
		}
	}
}

// mapping returns where the lane's RoCE or CNPs go today, and where they should.
func (l *lane) mapping(setting Setting) *mapChange {
	qos, profile := &l.port.Port.QoS, l.profile
	m := &mapChange{setting: setting, code: uint8(profile.RoCE.DSCP), priority: profile.RoCE.Priority,
		lossless: profile.PFC.Mode == profiles.Needed}
	if setting == SettingCNPMap {
		m.code, m.priority, m.lossless = uint8(profile.CNP.DSCP), profile.CNP.Priority, false
	}
	m.old, m.class = qos.DSCP.Class(m.code), classWith(qos, m.priority)
	if m.lossless {
		m.class = pausingClass(qos, m.priority)
	}
	if profile.Trust == profiles.TrustPCP {
		m.pcp, m.code, m.old = true, uint8(m.priority), qos.PCP.Class(uint8(m.priority))
	}
	return m
}

// compareMap returns nil if the marking stays in its class.
func (t *tuner) compareMap(s switchPlan, c *portChange, rule ruleid.ID, m *mapChange) *mapChange {
	qos, marking, before := &c.Port.QoS, "DSCP", "no map"
	if m.pcp {
		marking = "PCP"
	}
	if at := slices.IndexFunc(c.maps, func(planned *mapChange) bool { return planned.code == m.code }); at >= 0 {
		return c.maps[at]
	}
	why, fired := t.fault(s.DevicePlan, c.Endpoint, rule)
	isStrict := func(id fabric.ClassID) bool { return qos.Class(id).Scheduler.Value().Discipline == fabric.Strict }
	switch {
	case fired && len(c.lanes) > 1 && m.old.Known() && m.old.Value() == m.class:
		return nil // the fault is another lane's
	case fired && m.setting == SettingCNPMap && isStrict(m.old.Value()) && !isStrict(m.class):
		s.remark(Manual, c.Port.Name, fmt.Sprintf("CNPs stay in their strict-priority queue, as that of priority %v is not one: "+
			"change the scheduler first, or `cnp.priority` in the profile", m.priority))
		return nil
	case fired:
		before = "priority " + qos.PriorityOfClass(m.old).Value().String()
	case c.trust != nil && !m.old.Known() && m.old.Gap().Reason == fabric.Absent && !t.accepted(c.Endpoint, rule):
		why = "the marking that becomes trusted needs a map"
	default:
		return nil
	}
	if int(m.class) >= queueCount(qos) && qos.Policies().FourQueues {
		s.remark(Manual, c.Port.Name, fmt.Sprintf("the switch has four queues, and none of them is free for priority %v: "+
			"give %s %d a priority from 1 to 3 in the profile", m.priority, marking, m.code))
		return nil
	}
	c.maps = append(c.maps, m)
	c.differs(m.setting, fmt.Sprint(marking, " ", m.code), before, "priority "+m.priority.String(), why)
	return m
}

const maxClasses = 16

func queueCount(qos *fabric.QoS) int {
	if qos.Policies().FourQueues {
		return 4
	}
	return fabric.PriorityCount
}

// classWith returns the class that has a priority or, if none does, the one of its number.
func classWith(qos *fabric.QoS, priority fabric.Priority) fabric.ClassID {
	found, best := qos.ClassAt(priority), fabric.ClassID(priority)
	if qos.Classes[best] == found {
		return best
	}
	for id := range fabric.ClassID(maxClasses) {
		if qos.Classes[id] == found {
			return id
		}
	}
	return best
}

// pausingClass is classWith for a priority that has PFC. On a switch with four queues,
// a higher priority takes the highest class that pauses no other.
func pausingClass(qos *fabric.QoS, priority fabric.Priority) fabric.ClassID {
	class := classWith(qos, priority)
	if qos.Policies().FourQueues && int(class) >= queueCount(qos) {
		for id := fabric.ClassID(queueCount(qos) - 1); id > 0; id-- {
			if !qos.Class(id).Priority.Known() {
				return id
			}
		}
	}
	return class
}

func (m mapChange) marking() string {
	if m.pcp {
		return "pcp"
	}
	return "dscp"
}
