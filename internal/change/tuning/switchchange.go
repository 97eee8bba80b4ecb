package tuning

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/internal/judge/vote"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// portChange is what must change on one switch port, in no vendor's terms.
// A nil or empty field stays as it is.
type portChange struct {
	fabric.Endpoint

	mtu, classMTU *Change[fabric.Bytes]
	trust         *Change[fabric.Trust]
	maps          []mapChange
	globalPause   *Change[fabric.Pause]
	pfc           *Change[fabric.PrioritySet]
	forcePFC      bool // PFC is left to negotiation now
	watchdog      bool // none guards RoCE now

	cable   *Change[fabric.Metres]
	buffers []*bufferChange
	curve   *physics.Curve
	// startMarking is set when the queue does not mark, whether or not a curve could be chosen.
	startMarking bool

	differences []Difference
	sizing      ClassSizing
}

// mapChange sends one DSCP, or one PCP if the profile trusts that, to a priority.
type mapChange struct {
	setting  Setting
	code     uint8
	pcp      bool
	priority fabric.Priority
	lossless bool
	// old is the code's class now, and class the one that has the priority.
	old   fabric.Fact[fabric.ClassID]
	class fabric.ClassID
}

func (c *portChange) differs(setting Setting, of, before, after, why string) {
	c.differences = append(c.differences, Difference{Setting: setting, Of: of, Before: before, After: after, Why: why})
}

// scripted records that a writer has commands for the settings.
func (c *portChange) scripted(settings ...Setting) {
	for _, setting := range settings {
		for i := range c.differences {
			if c.differences[i].Setting == setting {
				c.differences[i].Scripted = true
			}
		}
	}
}

// lossless returns the priorities that have PFC after the change.
func (c *portChange) lossless() fabric.PrioritySet {
	if c.pfc != nil {
		return c.pfc.New
	}
	return c.Port.QoS.PFC.Value()
}

// switchPlan is a switch's changes on their way to a writer.
type switchPlan struct {
	*DevicePlan
	device  *fabric.Device
	profile *profiles.Profile
	ports   []*portChange
	stem    string // of its files' names
}

// switchWriters turn the changes that they can into files, and mark them as scripted.
var switchWriters = map[fabric.OS]func(switchPlan) []File{
	fabric.SONiC: writeSONiC, fabric.Cumulus: writeCumulus, fabric.EOS: writeEOS, fabric.NXOS: writeNXOS,
	fabric.Junos: writeJunos, fabric.OS10: writeOS10, fabric.SONiCCLI: writeSONiCCLI,
}

func (t *tuner) planSwitch(plan *DevicePlan, ports []fabric.Endpoint) {
	s := switchPlan{DevicePlan: plan, device: ports[0].Device, profile: t.profile, stem: t.fileStem(plan.Name)}
	for _, e := range ports {
		c := &portChange{Endpoint: e}
		t.compareMTU(s, c)
		t.compareMarking(s, c)
		t.comparePause(s, c)
		s.ports = append(s.ports, c)
	}
	t.deriveThresholds(s)
	if write := switchWriters[s.device.OS]; write != nil {
		plan.Files = write(s.withPlainNames())
	}
	for _, c := range s.ports {
		for _, difference := range c.differences {
			plan.addChange(c.Port.Name, difference)
		}
		if c.sizing.HeadroomNeed > 0 || c.sizing.Before != (Thresholds{}) || c.sizing.After != (Thresholds{}) {
			plan.addClass(c.Port.Name, c.sizing)
		}
	}
}

// plainName matches the names that a switch's command line, which has no quoting, takes as one word.
var plainName = regexp.MustCompile(`^(?:\w[\w./:-]*)?$`)

// withPlainNames leaves out the ports for which a name could become a command.
// A SONiC patch is JSON, in which any name is safe.
func (s switchPlan) withPlainNames() switchPlan {
	s.ports = slices.DeleteFunc(slices.Clone(s.ports), func(c *portChange) bool {
		policies := c.Port.QoS.Policies
		names := []string{c.Port.Name, c.Port.Aggregate, policies.Classifier, policies.FirstRule, policies.Pause, policies.LinkPause,
			policies.Marking}
		for _, class := range c.Port.QoS.Classes {
			names = append(names, class.Name)
		}
		if s.device.OS == fabric.Cumulus && c.Port.Name == everyCumulusPort {
			names = nil
		}
		odd := s.device.OS != fabric.SONiC && slices.ContainsFunc(names, func(name string) bool { return !plainName.MatchString(name) })
		if odd && len(c.differences) > 0 {
			s.remark(Manual, c.Port.Name, "no commands are written, since the name of the port or of one of its policies is not a plain word")
		}
		return odd
	})
	return s
}

// logical returns the interface that a port takes its settings from.
func (c *portChange) logical() string { return cmp.Or(c.Port.Aggregate, c.Port.Name) }

// fault returns the audit's message if a rule fired on the port, and remarks on an unknown.
func (t *tuner) fault(plan *DevicePlan, e fabric.Endpoint, rule ruleid.ID) (why string, fired bool) {
	f := t.finding(e, rule)
	if f.Status == rules.Unknown {
		plan.remark(NotKnown, e.Port.Name, f.Rule+": "+f.Message)
	}
	return f.Message, isFault(f)
}

func (t *tuner) compareMTU(s switchPlan, c *portChange) {
	t.fault(s.DevicePlan, c.Endpoint, ruleid.NetMTU)
	if t.accepted(c.Endpoint, ruleid.NetMTU) {
		return
	}
	roceMTU, peer := t.profile.RoCE.MTU, t.peers[c.Port]
	overhead := fabric.RoCEOverhead
	if peer.Port != nil && peer.Device.Kind == fabric.Host && isFault(t.finding(peer, ruleid.FabricMTU)) {
		roceMTU = max(roceMTU, fabric.RoCEMTU(peer.Port.MTU.Value(), driver.MTUOverhead(peer.Port)))
	}
	why := fmt.Sprintf("RoCE MTU %d needs %d", roceMTU, roceMTU+overhead)
	if mtu, known := c.Port.MTU.Get(); known && mtu < roceMTU+overhead {
		target := cmp.Or(usualMTU(s.device, peer, roceMTU+overhead), onlyJumboMTU[s.device.OS], fabric.EthernetMTUFor(roceMTU))
		c.mtu = &Change[fabric.Bytes]{mtu, target}
		c.differs(SettingMTU, "", fmt.Sprint(mtu), fmt.Sprint(target), why)
	}
	if mtu, known := c.Port.QoS.ClassAt(t.profile.RoCE.Priority).MTU.Get(); known && mtu < roceMTU+overhead {
		c.classMTU = &Change[fabric.Bytes]{mtu, fabric.EthernetMTUFor(roceMTU)}
		c.differs(SettingClassMTU, "", fmt.Sprint(mtu), fmt.Sprint(c.classMTU.New), why)
	}
}

// onlyJumboMTU holds the one MTU above 1500 that every switched port of a system takes.
var onlyJumboMTU = map[fabric.OS]fabric.Bytes{fabric.NXOS: 9216}

// usualMTU returns an MTU in use that is large enough, or zero: that of the switch
// at the other end, since routing protocols want the two equal, or else this switch's commonest.
func usualMTU(d *fabric.Device, peer fabric.Endpoint, least fabric.Bytes) fabric.Bytes {
	if peer.Port != nil && peer.Device.Kind == fabric.Switch && peer.Port.MTU.Value() >= least {
		return peer.Port.MTU.Value()
	}
	var usable []fabric.Bytes
	for _, p := range d.Ports {
		if p.MTU.Value() >= least {
			usable = append(usable, p.MTU.Value())
		}
	}
	usual, _ := vote.Of(usable...).Winner(usable...)
	return usual
}

func (t *tuner) compareMarking(s switchPlan, c *portChange) {
	qos, profile := &c.Port.QoS, t.profile
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.QoSTrust); fired {
		c.trust = change(qos.Trust, fabric.Trust(profile.Trust))
		c.differs(SettingTrust, "", string(c.trust.Old), string(c.trust.New), why)
	}
	t.compareMap(s, c, ruleid.QoSDSCPMap, profile.RoCE.DSCP,
		mapChange{setting: SettingRoCEMap, priority: profile.RoCE.Priority, lossless: profile.PFC.Mode == profiles.Needed})
	if profile.ECN.Mode == profiles.Needed {
		t.compareMap(s, c, ruleid.QoSCNPMap, profile.CNP.DSCP, mapChange{setting: SettingCNPMap, priority: profile.CNP.Priority})
	}
}

func (t *tuner) compareMap(s switchPlan, c *portChange, rule ruleid.ID, dscp fabric.DSCP, m mapChange) {
	qos, marking := &c.Port.QoS, "DSCP"
	m.code, m.old, m.class = uint8(dscp), qos.DSCP.Class(uint8(dscp)), classWith(qos, m.priority)
	if t.profile.Trust == profiles.TrustPCP {
		marking, m.pcp, m.code, m.old = "PCP", true, uint8(m.priority), qos.PCP.Class(uint8(m.priority))
	}
	before := "no map"
	why, fired := t.fault(s.DevicePlan, c.Endpoint, rule)
	isStrict := func(id fabric.ClassID) bool { return qos.Class(id).Scheduler.Value().Discipline == fabric.Strict }
	switch {
	case fired && m.setting == SettingCNPMap && isStrict(m.old.Value()) && !isStrict(m.class):
		s.remark(Manual, c.Port.Name, fmt.Sprintf(
			"CNPs stay in their strict-priority queue, as that of priority %v is not one: change the scheduler first, or `cnp.priority` in the profile", m.priority))
		return
	case fired:
		before = "priority " + qos.PriorityOfClass(m.old).Value().String()
	case c.trust != nil && !m.old.Known() && m.old.Gap().Reason == fabric.Absent && !t.accepted(c.Endpoint, rule):
		why = "the marking that becomes trusted needs a map"
	default:
		return
	}
	c.maps = append(c.maps, m)
	c.differs(m.setting, fmt.Sprint(marking, " ", m.code), before, "priority "+m.priority.String(), why)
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

const maxClasses = 16

func (t *tuner) comparePause(s switchPlan, c *portChange) {
	qos := &c.Port.QoS
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCGlobalPause); fired {
		wanted := t.profile.Pause()
		c.differs(SettingGlobalPause, "", qos.GlobalPause.Value().String(), wanted.String(), why)
		if wanted == (fabric.Pause{}) { // the writers only turn it off
			c.globalPause = change(qos.GlobalPause, wanted)
		} else {
			s.remark(Caution, c.Port.Name, "without PFC, the port drops under load until 802.3x pause has been turned on by hand")
		}
	}
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCPriorities); fired {
		if c.pfc = change(qos.PFC, wantedPFC(qos.PFC.Value(), t.profile)); c.pfc != nil {
			c.differs(SettingPFC, "", c.pfc.Old.String(), c.pfc.New.String(), why)
		}
	}
	if f := t.finding(c.Endpoint, ruleid.QoSDCBX); isFault(f) {
		c.forcePFC = true
		c.differs(SettingPFCMode, "", "negotiated", "on", f.Message)
	}
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCWatchdog); fired {
		c.watchdog = true
		c.differs(SettingWatchdog, "", "off", "on", why)
	}
}

func (m mapChange) marking() string {
	if m.pcp {
		return "pcp"
	}
	return "dscp"
}
