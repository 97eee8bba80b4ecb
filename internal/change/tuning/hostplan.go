package tuning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/profiles"
)

// The settings that only hosts have.
const (
	SettingDSCPMap Setting = "dscp-map" // the entries other than those of RoCE and CNPs
	SettingETS     Setting = "ets"
)

// hostPortPlan is a HostChange with the settings that only a script makes.
type hostPortPlan struct {
	HostChange
	writer   driver.Writer
	watchdog bool
	// ecnSides are those that are off for the RoCE priority, and have a command.
	ecnSides []driver.ECNSide
	priority fabric.Priority
	// followsInBond is true when an earlier member of the port's bond has the commands for their RDMA device.
	followsInBond bool
	// later is true for commands that may run after a boot.
	later bool
}

var hostDialect = dialect{extension: ".sh", language: "sh", start: "#!/bin/sh\nset -e\n", use: "Run `sudo sh FILE`."}

func (t *tuner) planHost(plan *DevicePlan, ports []fabric.Endpoint) {
	profile := t.profile.For(ports[0].Device)
	var scripted []hostPortPlan
	for _, e := range ports {
		h := t.hostPortPlan(e, profile)
		h.followsInBond = slices.ContainsFunc(scripted, func(other hostPortPlan) bool { return other.RDMA == h.RDMA && other.ToS != nil })
		for _, text := range h.Unknown {
			plan.remark(NotKnown, h.Port, text)
		}
		for _, text := range h.Manual {
			plan.remark(Manual, h.Port, text)
		}
		safe := h.namesAreSafe()
		for _, difference := range h.differences(profile) {
			difference.Scripted = difference.Scripted && safe
			plan.addChange(h.Port, difference)
		}
		switch {
		case len(h.steps()) == 0:
		case !safe:
			plan.remark(Manual, h.Port, "no commands are written, since a name is not one that Linux gives a device")
		default:
			scripted = append(scripted, h)
			for _, text := range h.cautions(e) {
				plan.remark(Caution, h.Port, text)
			}
		}
	}
	if len(scripted) > 0 {
		plan.Files = t.hostFiles(t.fileStem(plan.Name), scripted)
	}
}

func (t *tuner) hostFiles(stem string, ports []hostPortPlan) []File {
	var shell script
	var commands, bounced []string
	var others []File
	for _, h := range ports {
		for _, s := range h.checkedSteps() {
			shell.add(nil, s.apply, s.undo)
			commands = slices.Concat(commands, s.apply, s.undo)
		}
		bounced, others = append(bounced, h.bounced()...), append(others, h.unit(stem))
	}
	if t.options.Ansible {
		others = append(others, ansibleTasks(stem, ports))
	}
	d := hostDialect
	d.start += preamble(commands, bounced)
	return append(shell.files(stem, d), others...)
}

// hostPortPlan takes the profile of the port's host.
func (t *tuner) hostPortPlan(e fabric.Endpoint, profile *profiles.Profile) hostPortPlan {
	port := e.Port
	h := hostPortPlan{HostChange: t.hostChange(e, profile), priority: profile.RoCE.Priority}
	h.writer = driver.NewWriter(port, t.options.HostTool)
	if pfc := port.QoS.PFC.Value(); h.takesDCBX() && h.PFC == nil && pfc != 0 {
		h.PFC = &Change[fabric.PrioritySet]{pfc, pfc} // what the firmware's agent negotiated goes with it
	}
	h.watchdog = isFault(t.finding(e, ruleid.PFCWatchdog))
	if h.writer.SetsECN() && port.RDMA != nil && isFault(t.finding(e, ruleid.ECNEnabled)) {
		isOff := func(on fabric.Fact[bool]) bool { return on.Known() && !on.Value() }
		if isOff(port.RDMA.Congestion.Notify.At(h.priority)) {
			h.ecnSides = append(h.ecnSides, driver.Notify)
		}
		if isOff(port.RDMA.Congestion.React.At(h.priority)) {
			h.ecnSides = append(h.ecnSides, driver.React)
		}
	}
	return h
}

// cautions returns the side effects of the commands.
func (h hostPortPlan) cautions(e fabric.Endpoint) (list []string) {
	family := driver.Of(h.Driver)
	if h.PFC != nil && family.PFCResetsLink {
		list = append(list, "changing PFC takes an "+string(h.Driver)+" link down and up, which can break its RDMA connections")
	}
	if h.bounced() != nil {
		list = append(list, h.writer.PortReset()+"; the commands put the routes and addresses back")
	}
	if family.FragileDSCPTable && h.Trust != nil && !h.SplitsClasses {
		if e.Port.QoS.ETS().Known() {
			list = append(list, "the driver overwrites ETS when the trust mode changes, so the commands set it again as it is now")
		} else {
			list = append(list, "the driver overwrites ETS when the trust mode changes, and the input does not show it: "+
				"add the output of `dcb ets show`, or set it again by hand")
		}
	}
	if h.Buffers != nil {
		list = append(list, driver.BuffersLeaveFirmware)
	}
	if len(h.MTU) > 0 {
		list = append(list, "raise the MTU on the switches first, and in the host's network configuration too, which may put the old one back")
	}
	if h.ToS != nil {
		list = append(list, driver.MustReconnect+storageToReconnect(e))
	}
	return list
}

// storageToReconnect names the storage that the input shows, and that takes the default ToS.
func storageToReconnect(e fabric.Endpoint) string {
	var names []string
	for role, name := range map[fabric.KernelRole]string{
		fabric.NVMeHost: "NVMe-oF controllers", fabric.ISERInitiator: "iSER sessions", fabric.NFSClient: "NFS mounts",
	} {
		if slices.ContainsFunc(e.Device.Storage.Sessions, func(s fabric.Session) bool {
			return s.Role == role && !s.ToS.Known() && (!s.Local.IsValid() || slices.Contains(e.Port.RoutableAddresses(), s.Local))
		}) {
			names = append(names, name)
		}
	}
	if e.Device.Modules.Value()["drbd_transport_rdma"] {
		names = append(names, "DRBD resources")
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "; here they include " + strings.Join(names, " and ")
}

func (h hostPortPlan) differences(profile *profiles.Profile) (list []Difference) {
	add := func(setting Setting, of, before, after, why string) {
		list = append(list, Difference{Setting: setting, Of: of, Before: before, After: after, Why: why, Scripted: true})
	}
	for _, c := range h.MTU {
		of := c.Netdev
		if of == h.Port {
			of = ""
		}
		add(SettingMTU, of, fmt.Sprint(c.Old), fmt.Sprint(c.New), h.whyMTU)
	}
	if h.takesDCBX() {
		add(SettingDCBX, "", string(fabric.DCBXFirmware), string(fabric.DCBXHost), "the driver refuses DCB settings while its firmware owns DCBX")
	}
	if c := h.Trust; c != nil {
		add(SettingTrust, "", string(c.Old), string(c.New), strings.ToUpper(string(c.New))+" is not trusted")
	}
	if h.SplitsClasses {
		add(SettingETS, "", "one class", "a class for each priority, and 100% for class 0", "the driver does this when it trusts DSCP")
	}
	others := 0
	for _, c := range h.DSCP {
		of, before, after := fmt.Sprint("DSCP ", c.DSCP), "priority "+c.Old.String(), "priority "+c.New.String()
		switch {
		case c.New == fabric.NoPriority: // that is what trusting PCP means
		case c.DSCP == profile.RoCE.DSCP:
			add(SettingRoCEMap, of, before, after, "it carries RoCE traffic")
		case c.DSCP == profile.CNP.DSCP && profile.ECN.Mode == profiles.Needed:
			add(SettingCNPMap, of, before, after, "it carries CNP traffic")
		default:
			others++
		}
	}
	if others > 0 {
		add(SettingDSCPMap, fmt.Sprint(others, " other DSCPs"), "no entry", "priority DSCP / 8",
			"a partial table hides what the adapter does with the rest")
	}
	if c := h.GlobalPause; c != nil {
		why := "802.3x pause stops every priority"
		if profile.PFC.Mode == profiles.GlobalPause {
			why = "the profile relies on 802.3x pause"
		}
		add(SettingGlobalPause, "", c.Old.String(), c.New.String(), why)
	}
	if c := h.PFC; c != nil && c.Old == c.New {
		add(SettingPFC, "", c.Old.String()+", as negotiated", c.New.String(), "the host must set it once it owns DCBX")
	} else if c != nil {
		add(SettingPFC, "", c.Old.String(), c.New.String(), "the profile makes "+profile.Lossless().String()+" lossless")
	}
	if c := h.Cable; c != nil {
		add(SettingCable, "", c.Old.String(), c.New.String(), "the driver sizes headroom from it")
	}
	if c := h.Buffers; c != nil {
		add(SettingBuffer, "", fmt.Sprint(c.Old.Size), fmt.Sprint(c.New.Size), "the cable setting takes effect only once a buffer is changed")
	}
	if c := h.Buffer; c != nil {
		add(SettingBuffer, "priority "+h.priority.String(), fmt.Sprint(c.Old), fmt.Sprint(c.New),
			"the driver's minimum at this speed, cable and MTU")
		list[len(list)-1].Scripted = false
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
