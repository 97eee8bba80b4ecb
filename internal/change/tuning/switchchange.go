package tuning

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/internal/judge/vote"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// portChange is what must change on one switch port, in no vendor's terms.
// A nil or empty field stays as it is.
type portChange struct {
	fabric.Endpoint
	// lanes has one entry, unless roles with several QoS conventions cross the port.
	lanes []*lane

	mtu         *Change[fabric.Bytes]
	trust       *Change[fabric.Trust]
	maps        []*mapChange
	globalPause *Change[fabric.Pause]
	pfc         *Change[fabric.PrioritySet]
	forcePFC    bool // PFC is left to negotiation now
	watchdog    bool // none guards RoCE now

	cable   *Change[fabric.Metres]
	buffers []*bufferChange
	// shares lists the queues that give up bandwidth before those that gain it.
	shares []shareChange

	differences []Difference
}

// lane is the RoCE traffic of one QoS convention on a port.
type lane struct {
	port    *portChange
	profile *profiles.Profile
	// class is the one that RoCE travels in after the change.
	class           fabric.ClassID
	roceMap, cnpMap *mapChange
	classMTU        *Change[fabric.Bytes]
	// starved is true if the audit finds the class's share too small, and keepsShare if the profile accepts that.
	starved, keepsShare bool

	marking
	sizing ClassSizing
}

// of tells apart the changes of a port's lanes.
func (l *lane) of() string {
	if len(l.port.lanes) == 1 {
		return ""
	}
	return "priority " + l.profile.RoCE.Priority.String()
}

func (l *lane) classNow() *fabric.Class { return l.port.Port.QoS.Class(l.class) }

// profile returns the profile for the settings that a port has only once.
func (c *portChange) profile() *profiles.Profile { return c.lanes[0].profile }

// laneAt returns the lane whose RoCE has the priority, or nil.
func (c *portChange) laneAt(priority fabric.Priority) *lane {
	for _, l := range c.lanes {
		if l.profile.RoCE.Priority == priority {
			return l
		}
	}
	return nil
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

func (c *portChange) isScripted(setting Setting) bool {
	return slices.ContainsFunc(c.differences, func(d Difference) bool { return d.Setting == setting && d.Scripted })
}

// gained returns the priorities that the change turns PFC on for.
func (c *portChange) gained() fabric.PrioritySet {
	return c.lossless() &^ c.Port.QoS.PFC.Value()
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
	device *fabric.Device
	ports  []*portChange
	stem   string // of its files' names
	// lacksPool is true if the audit finds that the lossless class has no pool.
	lacksPool bool
}

// switchWriters turn the changes that they can into files, and mark them as scripted.
var switchWriters = map[fabric.OS]func(switchPlan) []File{
	fabric.SONiC: writeSONiC, fabric.Cumulus: writeCumulus, fabric.EOS: writeEOS, fabric.NXOS: writeNXOS,
	fabric.Junos: writeJunos, fabric.OS10: writeOS10, fabric.SONiCCLI: writeSONiCCLI,
}

func (t *tuner) planSwitch(plan *DevicePlan, ports []fabric.Endpoint) {
	s := switchPlan{DevicePlan: plan, device: ports[0].Device, stem: t.fileStem(plan.Name)}
	s.lacksPool = slices.ContainsFunc(t.findings[place{device: plan.Name}], func(f rules.Finding) bool {
		return isFault(f) && ruleid.Among(f.Rule, ruleid.BufferPool)
	})
	for _, e := range ports {
		c := &portChange{Endpoint: e}
		for _, profile := range t.profilesAt(e) {
			c.lanes = append(c.lanes, &lane{
				port: c, profile: profile, starved: isFault(t.finding(e, ruleid.QoSETS)), keepsShare: t.accepted(e, ruleid.QoSETS),
			})
		}
		t.compareMTU(s, c)
		t.compareMarking(s, c)
		t.comparePause(s, c)
		s.ports = append(s.ports, c)
	}
	t.deriveThresholds(s)
	if write := switchWriters[s.device.OS]; write != nil {
		plan.Files = write(s.withPlainNames())
	} else if slices.ContainsFunc(s.ports, func(c *portChange) bool { return len(c.differences) > 0 }) {
		s.remark(Manual, "", "rocevet has no commands for this system: make these changes by hand")
	}
	for _, c := range s.ports {
		for _, difference := range c.differences {
			plan.addChange(c.Port.Name, difference)
		}
		for _, l := range c.lanes {
			if l.sizing.HeadroomNeed > 0 || l.sizing.Before != (Thresholds{}) || l.sizing.After != (Thresholds{}) {
				plan.addClass(c.Port.Name, l.sizing)
			}
		}
	}
}

// plainName matches the names that a switch's command line, which has no quoting, takes as one word.
var plainName = regexp.MustCompile(`^(?:\w[\w./:-]*)?$`)

// withPlainNames leaves out the ports for which a name could become a command.
// A SONiC patch is JSON, in which any name is safe.
func (s switchPlan) withPlainNames() switchPlan {
	s.ports = slices.DeleteFunc(slices.Clone(s.ports), func(c *portChange) bool {
		policies := *c.Port.QoS.Policies()
		names := []string{c.Port.Name, c.Port.Aggregate, policies.Classifier, policies.FirstRule, policies.Pause, policies.LinkPause,
			policies.Marking, policies.Queuing}
		for _, lines := range policies.Queues {
			names = slices.Concat(names, []string{lines.Entry}, strings.Fields(lines.Share), strings.Fields(lines.Curve))
		}
		for _, class := range c.Port.QoS.Classes {
			names = append(names, class.Name)
		}
		if s.device.OS == fabric.Cumulus && c.Port.Name == everyCumulusPort {
			names = nil
		}
		odd := s.device.OS != fabric.SONiC && slices.ContainsFunc(names, func(name string) bool { return !plainName.MatchString(name) })
		if odd && len(c.differences) > 0 {
			s.remark(Manual, c.Port.Name, "no commands are written, "+
				"since the name of the port or of one of its policies is not a plain word")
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
	if t.leaves(c.Endpoint, ruleid.NetMTU) {
		return
	}
	var roceMTU fabric.Bytes
	for _, l := range c.lanes {
		roceMTU = max(roceMTU, l.profile.RoCE.MTU)
	}
	peer := t.peers[c.Port]
	if peer.Port != nil && peer.Device.Kind == fabric.Host && isFault(t.finding(peer, ruleid.FabricMTU)) {
		roceMTU = max(roceMTU, fabric.RoCEMTU(peer.Port.MTU.Value(), driver.MTUOverhead(peer.Port)))
	}
	least := roceMTU + fabric.RoCEOverhead
	why := fmt.Sprintf("RoCE MTU %d needs %d", roceMTU, least)
	if mtu, known := c.Port.MTU.Get(); known && mtu < least {
		target := cmp.Or(usualMTU(s.device, peer, least), onlyJumboMTU[s.device.OS], fabric.EthernetMTUFor(roceMTU))
		target = max(target, t.hostMTU(peer, c.Port))
		c.mtu = &Change[fabric.Bytes]{mtu, target}
		c.differs(SettingMTU, "", fmt.Sprint(mtu), fmt.Sprint(target), why)
	}
	for _, l := range c.lanes {
		if mtu, known := c.Port.QoS.ClassAt(l.profile.RoCE.Priority).MTU.Get(); known && mtu < least {
			l.classMTU = &Change[fabric.Bytes]{mtu, fabric.EthernetMTUFor(roceMTU)}
			c.differs(SettingClassMTU, l.of(), fmt.Sprint(mtu), fmt.Sprint(l.classMTU.New), why)
		}
	}
}

// hostMTU returns the MTU that a host at the other end has after its plan, up to a size that every switch takes. It is zero without one.
func (t *tuner) hostMTU(peer fabric.Endpoint, port *fabric.Port) fabric.Bytes {
	const everySwitchTakes = 9000
	if peer.Port == nil || peer.Device.Kind != fabric.Host {
		return 0
	}
	mtu := peer.Port.MTU.Value()
	for _, raise := range t.subnets.Choose(peer, port, t.profile.For(peer.Device)).Raises {
		mtu = max(mtu, raise.New)
	}
	return min(mtu, everySwitchTakes)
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

func (t *tuner) comparePause(s switchPlan, c *portChange) {
	qos := &c.Port.QoS
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCGlobalPause); fired {
		wanted := c.profile().Pause()
		c.differs(SettingGlobalPause, "", qos.GlobalPause.Value().String(), wanted.String(), why)
		if wanted == (fabric.Pause{}) { // the writers only turn it off
			c.globalPause = change(qos.GlobalPause, wanted)
		} else {
			s.remark(Caution, c.Port.Name, "without PFC, the port drops under load until 802.3x pause has been turned on by hand")
		}
	}
	if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCPriorities); fired {
		var wanted fabric.PrioritySet
		for _, l := range c.lanes {
			wanted |= wantedPFC(qos.PFC.Value(), l.profile)
		}
		if c.pfc = change(qos.PFC, wanted); c.pfc != nil {
			c.differs(SettingPFC, "", c.pfc.Old.String(), c.pfc.New.String(), why)
		}
	}
	if f := t.finding(c.Endpoint, ruleid.QoSDCBX); isFault(f) {
		c.forcePFC = true
		c.differs(SettingPFCMode, "", "negotiated", "on", f.Message)
	}
	if gap := qos.Watchdog.Gap(); gap.Reason == fabric.Unsupported && t.finding(c.Endpoint, ruleid.PFCWatchdog).Status == rules.Unknown {
		s.remark(Caution, c.Port.Name, "the port gets no PFC watchdog: "+gap.Detail+". "+strings.TrimSuffix(gap.Remedy, "."))
	} else if why, fired := t.fault(s.DevicePlan, c.Endpoint, ruleid.PFCWatchdog); fired {
		c.watchdog = true
		c.differs(SettingWatchdog, "", "off", "on", why)
	}
}
