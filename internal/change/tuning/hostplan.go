package tuning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// hostPortPlan is a HostChange with the settings that only a script makes.
type hostPortPlan struct {
	HostChange
	writer   driver.Writer
	watchdog bool
	// ecnSides are those that are off for the RoCE priority, and have a command.
	ecnSides []driver.ECNSide
	priority fabric.Priority
}

var hostDialect = dialect{extension: ".sh", language: "sh", start: "#!/bin/sh\nset -e\n", use: "Run `sudo sh FILE`."}

// repeatDCB works round iproute2 6.1, whose dcb takes the acknowledgement of its
// read for the answer to its write if the clock's second changes in between. It
// then complains and stops, and `app replace` exits with 0 all the same.
const repeatDCB = `# dcb 6.1 now and then stops with "Protocol error". A second run finishes the change.
dcb() { [ -z "$(command dcb "$@" 2>&1)" ] || command dcb "$@"; }
`

func isDCB(command string) bool { return strings.HasPrefix(command, "dcb ") }

func (t *tuner) planHost(plan *DevicePlan, ports []fabric.Endpoint) {
	var commands script
	var units []File
	stem := t.fileStem(plan.Name)
	for _, e := range ports {
		h := t.hostPortPlan(plan, e)
		steps := h.steps()
		safe := h.namesAreSafe()
		for _, difference := range h.differences(e.Port, t.profile) {
			difference.Scripted = safe && difference.Setting != SettingBuffer
			plan.addChange(e.Port.Name, difference)
		}
		if len(steps) == 0 {
			continue
		}
		if !safe {
			plan.remark(Manual, e.Port.Name, "no commands are written, since a name is not one that Linux gives a device")
			continue
		}
		for _, s := range steps {
			commands.add(nil, s.apply, s.undo)
		}
		units = append(units, h.settled(e.Port, t.profile).unit(stem))
		if h.PFC != nil && driver.Of(h.Driver).PFCResetsLink {
			plan.remark(Caution, e.Port.Name, "changing PFC takes an "+string(h.Driver)+" link down and up, which can break its RDMA connections")
		}
		if h.Cable != nil {
			plan.remark(Caution, e.Port.Name,
				"the cable setting takes effect only once the buffers have been set with "+driver.Of(h.Driver).Buffers.Resize)
		}
		if len(h.MTU) > 0 {
			plan.remark(Caution, e.Port.Name,
				"raise the MTU on the switches first, and in the host's network configuration too, which may put the old one back")
		}
	}
	shell := hostDialect
	if slices.ContainsFunc(commands.steps, func(s step) bool { return slices.ContainsFunc(s.apply, isDCB) }) {
		shell.start += repeatDCB
	}
	plan.Files = append(commands.files(stem, shell), units...)
}

func (t *tuner) hostPortPlan(plan *DevicePlan, e fabric.Endpoint) hostPortPlan {
	port := e.Port
	h := hostPortPlan{HostChange: HostChangeAt(e, t.profile), priority: t.profile.RoCE.Priority}
	h.writer = driver.NewWriter(port, t.options.HostTool)
	h.leaveAccepted(func(rule ruleid.ID) bool { return t.accepted(e, rule) })
	if t.profile.Trust == profiles.TrustPCP && h.Trust != nil && t.finding(e, ruleid.QoSDSCPMap).Status == rules.Fail {
		h.Trust, h.DSCP = nil, nil
		h.Manual = append(h.Manual, "DSCP stays trusted, since untagged RoCE would fall to priority 0: move the address to a VLAN, then tune again")
	}
	for _, text := range h.Unknown {
		plan.remark(NotKnown, port.Name, text)
	}
	for _, text := range h.Manual {
		plan.remark(Manual, port.Name, text)
	}
	h.watchdog = isFault(t.finding(e, ruleid.PFCWatchdog))
	if h.writer.SetsECN() && port.RDMA != nil && isFault(t.finding(e, ruleid.ECNEnabled)) {
		isOff := func(on fabric.Fact[bool]) bool { return on.Known() && !on.Value() }
		if isOff(port.RDMA.Congestion.Notify[h.priority]) {
			h.ecnSides = append(h.ecnSides, driver.Notify)
		}
		if isOff(port.RDMA.Congestion.React[h.priority]) {
			h.ecnSides = append(h.ecnSides, driver.React)
		}
	}
	return h
}

// leaveAccepted drops the changes for rules that the profile waives or turns off.
func (c *HostChange) leaveAccepted(accepted func(rule ruleid.ID) bool) {
	if accepted(ruleid.NetMTU) {
		c.MTU = nil
	}
	if accepted(ruleid.QoSTrust) || accepted(ruleid.QoSDSCPMap) {
		c.Trust, c.DSCP = nil, nil
	}
	if accepted(ruleid.PFCGlobalPause) {
		c.GlobalPause = nil
	}
	if accepted(ruleid.PFCPriorities) {
		c.PFC = nil
	}
	if accepted(ruleid.PFCHeadroom) {
		c.Cable, c.Buffer = nil, nil
	}
	if accepted(ruleid.RoCEToS) {
		c.ToS = nil
	}
}

func (h hostPortPlan) differences(port *fabric.Port, profile *profiles.Profile) (list []Difference) {
	add := func(setting Setting, of, before, after, why string) {
		list = append(list, Difference{Setting: setting, Of: of, Before: before, After: after, Why: why})
	}
	for _, c := range h.MTU {
		of := c.Netdev
		if of == h.Port {
			of = ""
		}
		add(SettingMTU, of, fmt.Sprint(c.Old), fmt.Sprint(c.New),
			fmt.Sprintf("RoCE MTU %d needs %d", profile.RoCE.MTU, profile.RoCE.MTU+driver.MTUOverhead(port)))
	}
	if h.takesDCBX() {
		add(SettingDCBX, "", string(fabric.DCBXFirmware), string(fabric.DCBXHost), "the driver refuses DCB settings while its firmware owns DCBX")
	}
	if c := h.Trust; c != nil {
		add(SettingTrust, "", string(c.Old), string(c.New), strings.ToUpper(string(c.New))+" is not trusted")
	}
	for _, c := range h.DSCP {
		setting, traffic := SettingRoCEMap, "RoCE"
		if c.DSCP != profile.RoCE.DSCP {
			setting, traffic = SettingCNPMap, "CNP"
		}
		if c.New != fabric.NoPriority && (c.DSCP == profile.RoCE.DSCP || (c.DSCP == profile.CNP.DSCP && profile.ECN.Mode == profiles.Needed)) {
			add(setting, fmt.Sprint("DSCP ", c.DSCP), "priority "+c.Old.String(), "priority "+c.New.String(), "it carries "+traffic+" traffic")
		}
	}
	if c := h.GlobalPause; c != nil {
		why := "802.3x pause stops every priority"
		if profile.PFC.Mode == profiles.GlobalPause {
			why = "the profile relies on 802.3x pause"
		}
		add(SettingGlobalPause, "", c.Old.String(), c.New.String(), why)
	}
	if c := h.PFC; c != nil {
		add(SettingPFC, "", c.Old.String(), c.New.String(), "the profile makes "+profile.Lossless().String()+" lossless")
	}
	if c := h.Cable; c != nil {
		add(SettingCable, "", c.Old.String(), c.New.String(), "the driver sizes headroom from it")
	}
	if c := h.Buffer; c != nil {
		add(SettingBuffer, "priority "+h.priority.String(), fmt.Sprint(c.Old), fmt.Sprint(c.New), "the driver's minimum at this speed, cable and MTU")
	}
	if c := h.ToS; c != nil {
		add(SettingToS, "", fmt.Sprint(c.Old), fmt.Sprint(c.New), fmt.Sprintf("RDMA-CM connections must carry DSCP %d", profile.RoCE.DSCP))
	}
	if h.watchdog {
		add(SettingWatchdog, "", "off", "on", "a stalled NIC must stop sending pause")
	}
	for _, side := range h.ecnSides {
		add(SettingECN, string(side), "off", "on", "DCQCN needs it")
	}
	return list
}

// settled returns every known setting of the port as it is after the change.
// A reboot loses those that are right today as well, and a later plan's unit
// replaces this one's, so a unit holds them all.
func (h hostPortPlan) settled(port *fabric.Port, profile *profiles.Profile) hostPortPlan {
	all, qos := h, &port.QoS
	if port.NIC != nil && port.NIC.Virtual {
		qos = &fabric.QoS{}
	}
	if len(h.MTU) == 0 && port.MTU.Known() && (port.RDMA == nil || port.RDMA.Bond == nil) {
		all.MTU = []MTUChange{{h.Port, *keep(nil, port.MTU)}}
	}
	all.Trust, all.DSCP = nil, nil
	if trust := keep(h.Trust, qos.Trust); trust != nil && trust.New == fabric.TrustDSCP {
		all.Trust = &Change[fabric.Trust]{fabric.TrustPCP, fabric.TrustDSCP}
		table := dscpTable(qos)
		for _, c := range h.DSCP {
			table[c.DSCP] = c.New
		}
		for d, priority := range table {
			if priority != fabric.NoPriority {
				all.DSCP = append(all.DSCP, DSCPChange{fabric.DSCP(d), Change[fabric.Priority]{fabric.NoPriority, priority}})
			}
		}
	}
	if profile.PFC.Mode != profiles.Ignored {
		all.GlobalPause, all.PFC = keep(h.GlobalPause, qos.GlobalPause), keep(h.PFC, qos.PFC)
		all.watchdog = h.watchdog || qos.Watchdog.Value().Enabled
	}
	if driver.Of(h.Driver).AmbiguousPause != nil {
		all.GlobalPause = h.GlobalPause
	}
	if h.writer.Lock() != "" {
		all.Trust, all.DSCP, all.PFC = nil, nil, nil
	}
	if driver.Of(h.Driver).Buffers != nil && qos.PFC.Known() {
		all.Cable = keep(h.Cable, port.Cable)
	}
	if port.RDMA != nil && (h.ToS != nil || port.RDMA.DefaultToS.Value() != 0) {
		all.ToS = keep(h.ToS, port.RDMA.DefaultToS)
	}
	return all
}

// keep returns the planned change, or else one that writes a known value again.
func keep[T comparable](planned *Change[T], now fabric.Fact[T]) *Change[T] {
	if planned != nil || !now.Known() {
		return planned
	}
	return &Change[T]{now.Value(), now.Value()}
}
