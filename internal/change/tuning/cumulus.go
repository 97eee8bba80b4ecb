package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

const (
	globalProfile = "default-global"
	// everyCumulusPort stands for all ports where the input names none.
	everyCumulusPort = "swp*"
)

var cumulusDialect = switchDialect{
	extension: ".sh", language: "sh", comment: "#",
	apply: frame{"#!/bin/sh\nset -e\n", "nv config apply --confirm\n",
		"Run `sh FILE` on the switch. The switch undoes it after 10 minutes, " +
			"unless you run `nv config apply --confirm-yes`. Then run `nv config save`."},
	rollback: frame{"#!/bin/sh\nset -e\n", "nv config apply\n", "Run `sh FILE` on the switch, then `nv config save`."},
	// `nv unset` takes any path that `nv set` does.
	checked: commandForms(`
		nv (un)?set interface W (link mtu( N)?|qos pfc-watchdog|qos (link-pause|congestion-control)( profile( W)?)?)
		nv (un)?set qos roce mode( lossless| lossy)?
		nv (un)?set qos mapping W (trust( W)?|(dscp|pcp) N( switch-priority N)?)
		nv (un)?set qos (pfc|link-pause) W (rx|tx) (enable|disable)
		nv (un)?set qos pfc W (switch-priority|cable-length|port-buffer)( N)?
		nv (un)?set qos traffic-pool default-loss(y|less)( memory-percent( N)?)?
		nv (un)?set qos congestion-control W( traffic-class N( ecn( enable| disable)?| (min-threshold|max-threshold|probability)( N)?)?)?`),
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
		w.curves(c)
	}
	return s.files(&w.script, cumulusDialect)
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
	qos := &c.Port.QoS
	// Link pause and PFC may not share a port, and other ports may need the profile.
	if bound := qos.Policies().LinkPause; bound != "" && c.Port.Aggregate == "" && (c.globalPause != nil || c.gained() != 0) {
		path := "interface " + c.Port.Name + " qos link-pause"
		w.swap(nil, "nv unset "+path, "nv set "+path+" profile "+bound)
		if c.globalPause != nil {
			c.scripted(SettingGlobalPause)
		}
	} else if c.globalPause != nil && qos.GlobalPause.Source().Form == fabric.LinkPause {
		for i, on := range []bool{c.globalPause.Old.Receive, c.globalPause.Old.Transmit} {
			if on {
				w.set(profilePath("link-pause", qos.Policies().LinkPause)+[]string{" rx", " tx"}[i], "disable", fabric.Source{}, "enable")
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
	path := profilePath("mapping", qos.Policies().Classifier)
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
	roce := c.profile().RoCE.Priority
	if own, bulk := qos.ClassAt(roce).Queue, qos.ClassAt(0).Queue; roce != 0 && own.Known() && own.Value() == bulk.Value() &&
		len(c.differences) > 0 {
		w.remark(Manual, c.Port.Name, fmt.Sprintf(
			"priority %v shares its queue with unmarked traffic: give it one with "+
				"`nv set qos egress-queue-mapping %s switch-priority %[1]v traffic-class 3`, then tune again", roce, globalProfile))
	}
}

var statedRoCEMode = map[fabric.Form]string{fabric.RoCELossless: "lossless", fabric.RoCELossy: "lossy"}

func (w *cumulusWriter) pfc(c *portChange) {
	const roceModePriority = 3
	path, was := profilePath("pfc", c.Port.QoS.Policies().Pause), c.Port.QoS.PFC.Source()
	implied, set := was.Origin == fabric.Defaulted, path+" switch-priority"
	// The lossless RoCE mode brings its own pool.
	byMode := c.pfc != nil && implied && was.Form == fabric.RoCELossy && c.pfc.New == fabric.Priorities(roceModePriority)
	pauses := c.lossless() != 0 || (c.globalPause == nil && c.Port.QoS.GlobalPause.Value().Transmit)
	if !byMode && (c.gained() != 0 || (w.lacksPool && pauses)) {
		w.pool(c)
	}
	if c.pfc == nil {
		return
	}
	switch statement := restore(was, fabric.PFCDirection, ""); {
	case statement != "":
		w.add(nil, []string{"nv set " + path + " rx enable", "nv set " + path + " tx enable"}, []string{"nv set " + statement})
		w.remark(Caution, c.Port.Name, "PFC is disabled in one direction, which hides its priorities: tune again afterwards")
	case byMode:
		w.set("qos roce mode", "lossless", fabric.Source{}, "lossy")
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

// pool halves the buffer, as the manual does, if the lossless pool has none of it. That is the default.
func (w *cumulusWriter) pool(c *portChange) {
	const lossy, lossless = "default-lossy", "default-lossless"
	shares := map[string]fabric.Fact[string]{}
	for _, pool := range w.device.Pools {
		shares[pool.Name] = fabric.Map(pool.Share, percentOf)
	}
	if len(shares) == 0 && c.Port.QoS.PFC.Value() == 0 {
		w.remark(Manual, "", "PFC needs a lossless pool, and the configuration does not show one: check `nv show qos traffic-pool` first")
	}
	if shares[lossless].Value() != "0" {
		return
	}
	for _, name := range []string{lossy, lossless} {
		path := "qos traffic-pool " + name
		if was := shares[name]; was.Source().Origin == fabric.Defaulted {
			w.swap(nil, "nv set "+path+" memory-percent 50", "nv unset "+path)
		} else {
			w.set(path+" memory-percent", "50", was.Source(), was.Value())
		}
	}
	c.differs(SettingPool, "", "none", "50% of the buffer", "PFC needs a lossless pool")
	c.scripted(SettingPool)
	w.remark(Caution, "", "the pools belong to the whole switch: lossy traffic on every port keeps half of the buffer")
}

// buffers sizes a pfc profile for the neediest of the ports that it serves.
func (w *cumulusWriter) buffers(c *portChange) {
	var cable fabric.Metres
	var headroom fabric.Bytes
	for _, other := range w.ports {
		if other.Port.QoS.Policies().Pause != c.Port.QoS.Policies().Pause {
			continue
		}
		if other.cable != nil {
			cable = max(cable, other.cable.New)
		}
		for _, b := range other.buffers {
			headroom = max(headroom, b.headroom)
		}
	}
	path := profilePath("pfc", c.Port.QoS.Policies().Pause)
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

func (w *cumulusWriter) curves(c *portChange) {
	curves := c.curves()
	if len(curves) == 0 {
		return
	}
	c.scripted(SettingECN)
	// The port's profile is edited only if every port that has it needs the same curves.
	if slices.ContainsFunc(w.ports, func(other *portChange) bool {
		return other.Port.QoS.Policies().Marking == c.Port.QoS.Policies().Marking && !maps.Equal(other.curves(), curves)
	}) {
		w.bindCurves(c, curves)
		return
	}
	for _, l := range c.lanes {
		if curve, changes := curves[l.queue()]; changes {
			w.editCurve(l, curve)
		}
	}
}

func (w *cumulusWriter) editCurve(l *lane, curve physics.Curve) {
	path := fmt.Sprint(profilePath("congestion-control", l.port.Port.QoS.Policies().Marking), " traffic-class ", l.queue())
	ecn := l.classNow().ECN
	if !ecn.Enabled.Value() {
		if ecn.Enabled.Source().Origin == fabric.Defaulted {
			w.add(nil, nil, []string{"nv unset " + path}) // naming a class turns its marking on
		}
		w.set(path+" ecn", "enable", ecn.Enabled.Source(), "disable")
	}
	bytes := func(t fabric.Threshold) string { return fmt.Sprint(int64(t.Amount)) }
	for _, value := range []struct {
		field, text string
		old         fabric.Fact[string]
	}{
		{"min-threshold", fmt.Sprint(curve.Kmin), fabric.Map(ecn.Min, bytes)},
		{"max-threshold", fmt.Sprint(curve.Kmax), fabric.Map(ecn.Max, bytes)},
		{"probability", percentOf(curve.Pmax), fabric.Map(ecn.Pmax, percentOf)},
	} {
		if value.text != value.old.Value() {
			w.set(path+" "+value.field, value.text, value.old.Source(), value.old.Value())
		}
	}
}

// bindCurves copies the other queues' marking, as a named profile replaces the global one whole.
func (w *cumulusWriter) bindCurves(c *portChange, changed map[int]physics.Curve) {
	old, name := c.Port.QoS.Policies().Marking, "roce"
	for _, queue := range sortedKeys(changed) {
		name += fmt.Sprintf("-q%d-%dk-%dk-%s", queue, changed[queue].Kmin/1000, changed[queue].Kmax/1000, percentOf(changed[queue].Pmax))
	}
	if old != "" && old != globalProfile {
		name = old + "-" + name
	}
	curves := map[int]physics.Curve{}
	for _, class := range c.Port.QoS.Classes {
		if ecn := class.ECN; ecn.Enabled.Value() && ecn.Min.Known() && ecn.Max.Known() {
			curves[class.Queue.Value()] = physics.Curve{
				Kmin: fabric.Bytes(ecn.Min.Value().Amount), Kmax: fabric.Bytes(ecn.Max.Value().Amount), Pmax: ecn.Pmax.Value(),
			}
		}
	}
	maps.Copy(curves, changed)
	var commands []string
	for _, queue := range sortedKeys(curves) {
		set, curve := fmt.Sprint("nv set ", profilePath("congestion-control", name), " traffic-class ", queue), curves[queue]
		commands = append(commands, set+" ecn enable", fmt.Sprint(set, " min-threshold ", curve.Kmin),
			fmt.Sprint(set, " max-threshold ", curve.Kmax), set+" probability "+percentOf(curve.Pmax))
	}
	w.add(nil, commands, []string{"nv unset " + profilePath("congestion-control", name)})
	w.set("interface "+c.Port.Name+" qos congestion-control profile", name, fabric.Source{}, old)
}
