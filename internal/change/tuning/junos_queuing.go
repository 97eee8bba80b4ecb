package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
	"github.com/rocevet/rocevet/profiles"
)

// junosClasses are the forwarding classes that the default scheduler serves, by queue.
var junosClasses = map[int]string{0: "best-effort", 3: "fcoe", 4: "no-loss", junosControlQueue: "network-control"}

const junosControlQueue = 7

func hasSchedulers(c *portChange) bool {
	return c.queuingPolicy() != "" || len(c.Port.QoS.Policies().Queues) > 0
}

var junosShares = shareRules{
	now: func(c *portChange) map[int]int {
		if hasSchedulers(c) {
			return statedShares(c)
		}
		// A new map replaces the default one, so it keeps a share for what that serves and the port uses.
		shares := map[int]int{0: 100}
		for queue := range junosClasses {
			class := c.Port.QoS.Class(fabric.ClassID(queue))
			carriesRoCE := slices.ContainsFunc(c.lanes, func(l *lane) bool { return int(l.class) == queue })
			pauses := c.lossless().Has(c.Port.QoS.PriorityOfClass(fabric.Known(fabric.ClassID(queue), fabric.Source{})).Value())
			if queue != 0 && !carriesRoCE && (queue == junosControlQueue || class.Name != "" || pauses) {
				shares[queue], shares[0] = smallShare, shares[0]-smallShare
			}
		}
		return shares
	},
	// A scheduler without a transmit rate gets what the others leave.
	unserved: func(c *portChange, queue, percent int) bool {
		if hasSchedulers(c) {
			return c.Port.QoS.Policies().Queue(queue).Entry == ""
		}
		return percent == 0
	},
}

// forwardingClassOf returns the name of a queue's class once the plan has run, or "".
func forwardingClassOf(c *portChange, queue int) string {
	id := fabric.ClassID(queue)
	name := c.Port.QoS.Class(id).Name
	if name == "" && slices.ContainsFunc(c.maps, func(m *mapChange) bool { return m.class == id && c.isScripted(m.setting) }) {
		return ownForwardingClass(id)
	}
	return cmp.Or(name, junosClasses[queue])
}

// object makes an object of class-of-service from its statements, and returns its name.
func (w *junosWriter) object(kind string, statements ...string) string {
	name := w.nameFor(statements)
	path := junosCoS + kind + " " + name
	commands := make([]string, len(statements))
	for i, statement := range statements {
		commands[i] = "set " + path + " " + statement
	}
	w.add(nil, commands, []string{"delete " + path})
	return name
}

func (w *junosWriter) schedule(c *portChange) {
	curves := c.curves()
	switch {
	case len(curves)+len(c.shares) == 0:
	case hasSchedulers(c):
		w.editSchedulers(c, curves)
	default:
		w.bindSchedulers(c, curves)
	}
}

const (
	junosMarks   = "explicit-congestion-notification"
	junosStrict  = "priority strict-high"
	junosDropMap = "drop-profile-map loss-priority any"
)

// bindSchedulers gives the port a scheduler map of its own.
func (w *junosWriter) bindSchedulers(c *portChange, curves map[int]physics.Curve) {
	shares, strict := junosShares.now(c), map[int]bool{}
	for _, change := range c.shares {
		shares[change.queue], strict[change.queue] = change.percent, change.forCNPs
		c.listShare(change, "the default", "", true)
	}
	var entries []string
	for _, queue := range sortedKeys(shares) {
		statements := []string{fmt.Sprint("transmit-rate percent ", shares[queue])}
		if strict[queue] {
			statements = append(statements, junosStrict)
		}
		if curve, marks := curves[queue]; marks {
			statements = append(statements, junosMarks, junosDropMap+" protocol any drop-profile "+w.dropProfile(c, queue, curve))
			c.scripted(SettingECN)
		}
		if class := forwardingClassOf(c, queue); class != "" {
			entries = append(entries, "forwarding-class "+class+" scheduler "+w.object("schedulers", statements...))
		}
	}
	w.replace(junosCoS+"interfaces "+c.logical()+" scheduler-map", w.object("scheduler-maps", entries...), "")
	w.remark(Caution, c.Port.Name, "the new scheduler map replaces the default one, so multicast gets only the bandwidth that is left over")
}

func (w *junosWriter) editSchedulers(c *portChange, curves map[int]physics.Curve) {
	w.keepSharesIf(c, func(queue int) bool { return canSchedule(c, queue) })
	maps.DeleteFunc(curves, func(queue int, _ physics.Curve) bool { return !canSchedule(c, queue) })
	for _, change := range c.shares {
		path, lines := w.scheduler(c, change.queue)
		if _, old := cutLastWord(lines.Share); old != "" {
			w.replace(path+" transmit-rate percent", fmt.Sprint(change.percent), old)
		} else {
			w.swap(nil, fmt.Sprint("set ", path, " transmit-rate percent ", change.percent), "delete "+path+" transmit-rate")
		}
		if change.forCNPs {
			w.create(path + " " + junosStrict)
		}
		c.listShare(change, "", "", true)
	}
	for _, queue := range sortedKeys(curves) {
		profile := w.dropProfile(c, queue, curves[queue])
		path, lines := w.scheduler(c, queue)
		if statement, old := cutLastWord(lines.Curve); old != "" {
			w.replace(statement, profile, old)
		} else {
			w.swap(nil, "set "+path+" "+junosDropMap+" protocol any drop-profile "+profile, "delete "+path+" "+junosDropMap)
		}
		if !lines.Marks {
			w.create(path + " " + junosMarks)
		}
		c.scripted(SettingECN)
	}
}

// hasOwnScheduler reports whether a queue has a scheduler that no other queue of the port has.
func hasOwnScheduler(policies *fabric.Policies, queue int) bool {
	own := policies.Queue(queue).Entry
	return own != "" && !slices.ContainsFunc(policies.Queues, func(other fabric.QueueLines) bool {
		return other.Entry == own && other.Queue != queue
	})
}

// canSchedule is false for a queue that would need a new entry in a traffic-control profile's map.
func canSchedule(c *portChange, queue int) bool {
	return hasOwnScheduler(c.Port.QoS.Policies(), queue) || (c.queuingPolicy() != "" && forwardingClassOf(c, queue) != "")
}

// scheduler returns the path and lines of a scheduler that serves only this queue, and makes one if there is none.
func (w *junosWriter) scheduler(c *portChange, queue int) (path string, lines fabric.QueueLines) {
	policies := c.Port.QoS.Policies()
	lines = policies.Queue(queue)
	oldPath := junosCoS + "schedulers " + lines.Entry
	if hasOwnScheduler(policies, queue) {
		return oldPath, lines
	}
	name := w.nameFor([]string{policies.Queuing, fmt.Sprint(queue)})
	path = junosCoS + "schedulers " + name
	w.add(nil, nil, []string{"delete " + path})
	entry := junosCoS + "scheduler-maps " + policies.Queuing + " forwarding-class " + forwardingClassOf(c, queue)
	if lines.Entry == "" {
		w.swap(nil, "set "+entry+" scheduler "+name, "delete "+entry)
		return path, lines
	}
	lines.Share, lines.Curve = strings.Replace(lines.Share, oldPath, path, 1), strings.Replace(lines.Curve, oldPath, path, 1)
	copied := map[string]bool{
		lines.Share: true, lines.Curve: true, path + " " + junosMarks: lines.Marks,
		path + " " + junosStrict: c.Port.QoS.Class(fabric.ClassID(queue)).Scheduler.Value().Discipline == fabric.Strict,
	}
	for _, statement := range slices.Sorted(maps.Keys(copied)) {
		if copied[statement] && statement != "" {
			w.add(nil, []string{"set " + statement}, nil)
		}
	}
	w.replace(entry+" scheduler", name, lines.Entry)
	w.remark(Caution, c.Port.Name, fmt.Sprintf("queue %d gets a copy of the scheduler %s, which other queues keep; "+
		"its buffer sizes and shaping are not copied", queue, lines.Entry))
	return path, lines
}

// assumedQueueSize is generous, since a queue that is smaller than assumed marks sooner, which keeps the order of mark and pause.
const assumedQueueSize fabric.Bytes = 32 << 20

// junosQueueSize returns the depth that a fill level of 100% stands for.
func (l *lane) junosQueueSize() fabric.Fact[fabric.Bytes] {
	if full := l.port.Port.QoS.Policies().FullQueue; full > 0 && l.profile.PFC.Mode == profiles.Needed {
		return fabric.Known(full, fabric.Source{})
	}
	return l.port.classAfter(l.profile.RoCE.Priority).EgressLimit
}

// dropProfile makes a drop profile, whose fill levels are whole percents of the queue. They are rounded down.
func (w *junosWriter) dropProfile(c *portChange, queue int, curve physics.Curve) string {
	l := c.lanes[slices.IndexFunc(c.lanes, func(l *lane) bool { return l.queue() == queue })]
	size, known := l.junosQueueSize().Get()
	if !known {
		size = assumedQueueSize
	}
	percent := max(1, size/100)
	low := min(max(1, curve.Kmin/percent), 99)
	high := min(max(low+1, curve.Kmax/percent), 100)
	text := fmt.Sprintf("Junos counts thresholds in percent of the queue, so the curve is written as %d%% to %d%%", low, high)
	if !known {
		text += fmt.Sprintf(" of an assumed %d bytes; the output of `show version` can give the size", size)
	}
	if limit, known := l.limit.Get(); known {
		text += fmt.Sprintf(". Kmax is below %s if the queue holds at most %d bytes", l.limitName, (limit-1)*100/high)
	}
	w.remark(Caution, c.Port.Name, text)
	return w.object("drop-profiles", fmt.Sprintf("interpolate fill-level [ %d %d ]", low, high),
		"interpolate drop-probability [ 0 "+percentOf(curve.Pmax)+" ]")
}
