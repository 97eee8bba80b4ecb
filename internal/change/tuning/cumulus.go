package tuning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

const (
	globalProfile = "default-global"
	// everyCumulusPort stands for all ports where the input names none.
	everyCumulusPort = "swp*"
)

var cumulusDialect = dialect{
	extension: ".sh", language: "sh", start: "#!/bin/sh\nset -e\n", end: "nv config apply\n",
	use: "Run `sh FILE` on the switch, then `nv config save`.",
}

// cumulusWriter writes NVUE commands. It edits the profiles that ports are bound to.
type cumulusWriter struct {
	switchPlan
	script
}

func writeCumulus(s switchPlan) []File {
	w := cumulusWriter{switchPlan: s}
	for _, c := range s.ports {
		w.link(c)
		w.marking(c)
		w.pfc(c)
		w.buffers(c)
		w.curve(c)
	}
	return w.files(s.stem, cumulusDialect)
}

// set changes one value. One that was only implied is unset again.
func (w *cumulusWriter) set(path, value string, was fabric.Source, old string) {
	undo := "nv set " + path + " " + old
	if was.Origin == fabric.Defaulted || old == "" {
		undo = "nv unset " + path
	}
	w.swap(nil, "nv set "+path+" "+value, undo)
}

func profilePath(feature, name string) string {
	return "qos " + feature + " " + cmp.Or(name, globalProfile)
}

func (w *cumulusWriter) link(c *portChange) {
	if qos := &c.Port.QoS; c.globalPause != nil && qos.GlobalPause.Source().Form == fabric.LinkPause {
		for i, on := range []bool{c.globalPause.Old.Receive, c.globalPause.Old.Transmit} {
			if on {
				w.set(profilePath("link-pause", qos.Policies.LinkPause)+[]string{" rx", " tx"}[i], "disable", fabric.Source{}, "enable")
			}
		}
		c.scripted(SettingGlobalPause)
	}
	if c.Port.Name == everyCumulusPort {
		return
	}
	if c.mtu != nil {
		w.set("interface "+c.logical()+" link mtu", fmt.Sprint(c.mtu.New), c.Port.MTU.Source(), fmt.Sprint(c.mtu.Old))
		c.scripted(SettingMTU)
	}
	if c.watchdog {
		// Releases spell the state differently, and all take the bare command.
		path := "interface " + c.Port.Name + " qos pfc-watchdog"
		w.swap(nil, "nv set "+path, "nv unset "+path)
		c.scripted(SettingWatchdog)
	}
}

var cumulusTrust = map[fabric.Trust]string{fabric.TrustDSCP: "both", fabric.TrustPCP: "l2", fabric.TrustNone: "port"}

func (w *cumulusWriter) marking(c *portChange) {
	qos := &c.Port.QoS
	path := profilePath("mapping", qos.Policies.Classifier)
	if c.trust != nil {
		old := cumulusTrust[c.trust.Old]
		if qos.Trust.Source().Form == fabric.TrustOnlyL3 {
			old = "l3"
		}
		w.set(path+" trust", cumulusTrust[c.trust.New], qos.Trust.Source(), old)
		c.scripted(SettingTrust)
	}
	for _, m := range c.maps {
		entry := fmt.Sprintf("%s %s %d", path, m.marking(), m.code)
		undo := "nv unset " + entry
		if m.old.Known() && m.old.Source().Origin != fabric.Defaulted {
			undo = fmt.Sprintf("nv set %s switch-priority %d", entry, m.old.Value())
		}
		w.swap(nil, fmt.Sprintf("nv set %s switch-priority %v", entry, m.priority), undo)
		c.scripted(m.setting)
	}
	roce := w.profile.RoCE.Priority
	if own, bulk := qos.ClassAt(roce).Queue, qos.ClassAt(0).Queue; roce != 0 && own.Known() && own.Value() == bulk.Value() && len(c.differences) > 0 {
		w.remark(Manual, c.Port.Name, fmt.Sprintf(
			"priority %v shares its queue with unmarked traffic: give it one with `nv set qos egress-queue-mapping %s switch-priority %[1]v traffic-class 3`, then tune again", roce, globalProfile))
	}
}

var statedRoCEMode = map[fabric.Form]string{fabric.RoCELossless: "lossless", fabric.RoCELossy: "lossy"}

func (w *cumulusWriter) pfc(c *portChange) {
	if c.pfc == nil {
		return
	}
	const roceModePriority = 3
	path, was := profilePath("pfc", c.Port.QoS.Policies.Pause), c.Port.QoS.PFC.Source()
	implied, set := was.Origin == fabric.Defaulted, path+" switch-priority"
	switch statement := restore(was, fabric.PFCDirection, ""); {
	case statement != "":
		w.add(nil, []string{"nv set " + path + " rx enable", "nv set " + path + " tx enable"}, []string{"nv set " + statement})
		w.remark(Caution, c.Port.Name, "PFC is disabled in one direction, which hides its priorities: tune again afterwards")
	case implied && was.Form == fabric.RoCELossy && c.pfc.New == fabric.Priorities(roceModePriority):
		w.set("qos roce mode", "lossless", fabric.Source{}, "lossy") // it brings the lossless pool too
	case implied && c.pfc.New == 0:
		w.set("qos roce mode", "lossy", fabric.Source{}, statedRoCEMode[was.Form])
	case implied:
		w.set(set, c.pfc.New.String(), was, "")
	default:
		if added := c.pfc.New &^ c.pfc.Old; added != 0 {
			w.swap(nil, fmt.Sprint("nv set ", set, " ", added), fmt.Sprint("nv unset ", set, " ", added))
		}
		if removed := c.pfc.Old &^ c.pfc.New; removed != 0 {
			w.swap(nil, fmt.Sprint("nv unset ", set, " ", removed), fmt.Sprint("nv set ", set, " ", removed))
		}
	}
	c.scripted(SettingPFC)
}

// buffers sizes a pfc profile for the neediest of the ports that it serves.
func (w *cumulusWriter) buffers(c *portChange) {
	var cable fabric.Metres
	var headroom fabric.Bytes
	for _, other := range w.ports {
		if other.Port.QoS.Policies.Pause != c.Port.QoS.Policies.Pause {
			continue
		}
		if other.cable != nil {
			cable = max(cable, other.cable.New)
		}
		for _, b := range other.buffers {
			headroom = max(headroom, b.headroom)
		}
	}
	path := profilePath("pfc", c.Port.QoS.Policies.Pause)
	if c.cable != nil {
		old := fmt.Sprint(float64(c.cable.Old))
		if form := c.Port.Cable.Source().Form; form == fabric.RoCEMode || statedRoCEMode[form] != "" {
			old = ""
		}
		w.set(path+" cable-length", fmt.Sprint(int(cable)), c.Port.Cable.Source(), old)
		c.scripted(SettingCable)
	}
	for _, b := range c.buffers {
		if buffer := b.class.Buffer; b.headroom > 0 && buffer.Size.Known() && buffer.Reserved.Known() {
			w.set(path+" port-buffer", fmt.Sprint(buffer.Reserved.Value()+headroom), buffer.Size.Source(), fmt.Sprint(buffer.Size.Value()))
			c.scripted(SettingHeadroom)
		}
	}
}

func percentOf(share fabric.Fraction) string { return fmt.Sprint(math.Round(100 * float64(share))) }

// curve edits the port's profile if every port that has it needs the same curve, and otherwise binds a new one.
func (w *cumulusWriter) curve(c *portChange) {
	class, name := c.Port.QoS.ClassAt(w.profile.RoCE.Priority), c.Port.QoS.Policies.Marking
	queue, known := class.Queue.Get()
	if !known || (c.curve == nil && !c.startMarking) {
		return
	}
	c.scripted(SettingECN)
	if c.curve != nil && slices.ContainsFunc(w.ports, func(other *portChange) bool {
		return other.Port.QoS.Policies.Marking == name && (other.curve == nil || *other.curve != *c.curve) && !other.takesAnyCurve()
	}) {
		w.bindCurve(c, queue)
		return
	}
	path, ecn := fmt.Sprint(profilePath("congestion-control", name), " traffic-class ", queue), class.ECN
	if ecn.Enabled.Source().Origin == fabric.Defaulted && c.startMarking {
		w.add(nil, nil, []string{"nv unset " + path}) // naming a class turns its marking on
	}
	if c.startMarking {
		w.set(path+" ecn", "enable", ecn.Enabled.Source(), "disable")
	}
	if c.curve == nil {
		return
	}
	bytes := func(t fabric.Threshold) string { return fmt.Sprint(int64(t.Amount)) }
	for _, value := range []struct {
		field, text string
		old         fabric.Fact[string]
	}{
		{"min-threshold", fmt.Sprint(c.curve.Kmin), fabric.Map(ecn.Min, bytes)},
		{"max-threshold", fmt.Sprint(c.curve.Kmax), fabric.Map(ecn.Max, bytes)},
		{"probability", percentOf(c.curve.Pmax), fabric.Map(ecn.Pmax, percentOf)},
	} {
		if value.text != value.old.Value() {
			w.set(path+" "+value.field, value.text, value.old.Source(), value.old.Value())
		}
	}
}

// takesAnyCurve is true for a port whose queue does not mark, and for which no curve could be chosen.
func (c *portChange) takesAnyCurve() bool { return c.startMarking && c.curve == nil }

// bindCurve copies the other queues' marking, as a named profile replaces the global one whole.
func (w *cumulusWriter) bindCurve(c *portChange, roceQueue int) {
	old := c.Port.QoS.Policies.Marking
	name := fmt.Sprintf("roce-%dk-%dk-%s", c.curve.Kmin/1000, c.curve.Kmax/1000, percentOf(c.curve.Pmax))
	if old != "" && old != globalProfile {
		name = old + "-" + name
	}
	var curves [fabric.PriorityCount]*physics.Curve
	for _, class := range c.Port.QoS.Classes {
		if ecn, queue := class.ECN, class.Queue.Value(); ecn.Enabled.Value() && ecn.Min.Known() && ecn.Max.Known() && queue < len(curves) {
			curves[queue] = &physics.Curve{
				Kmin: fabric.Bytes(ecn.Min.Value().Amount), Kmax: fabric.Bytes(ecn.Max.Value().Amount), Pmax: ecn.Pmax.Value(),
			}
		}
	}
	curves[roceQueue] = c.curve
	var commands []string
	for queue, curve := range curves {
		if set := fmt.Sprint("nv set ", profilePath("congestion-control", name), " traffic-class ", queue); curve != nil {
			commands = append(commands, set+" ecn enable", fmt.Sprint(set, " min-threshold ", curve.Kmin),
				fmt.Sprint(set, " max-threshold ", curve.Kmax), set+" probability "+percentOf(curve.Pmax))
		}
	}
	w.add(nil, commands, []string{"nv unset " + profilePath("congestion-control", name)})
	w.set("interface "+c.Port.Name+" qos congestion-control profile", name, fabric.Source{}, old)
}
