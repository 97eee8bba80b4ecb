package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

// In the default policy, and in a new one, the highest queue is strict and queue 0 has all the rest.
var nxosShares = shareRules{
	now: func(c *portChange) map[int]int {
		if c.queuingPolicy() == "" {
			return map[int]int{0: 100}
		}
		shares, left := statedShares(c), 100
		for _, percent := range shares {
			left -= percent
		}
		if _, stated := shares[0]; !stated {
			shares[0] = max(0, left)
		}
		return shares
	},
	unserved: func(c *portChange, queue, percent int) bool {
		qos := &c.Port.QoS
		strict := qos.Class(fabric.ClassID(queue)).Scheduler.Value().Discipline == fabric.Strict
		if c.queuingPolicy() == "" || qos.Policies().Queue(queue).Entry == "" {
			strict = queue == queueCount(qos)-1
		}
		return percent == 0 && !strict
	},
}

func nxosCurve(curve physics.Curve) string {
	return fmt.Sprintf("random-detect minimum-threshold %d kbytes maximum-threshold %d kbytes drop-probability %s weight 0 ecn",
		curve.Kmin/kbyte, curve.Kmax/kbyte, percentOf(curve.Pmax))
}

// queuingClass returns the line that opens a queue's class, or "" if the class has no known name.
func queuingClass(qos *fabric.QoS, queue int) string {
	if name := cmp.Or(qos.Policies().Queue(queue).Entry, builtInClass(qos, "c-out-q", "c-out-8q-q", queue)); name != "" {
		return "class type queuing " + name
	}
	return ""
}

func (w *nxosWriter) queuing(c *portChange) {
	qos, curves := &c.Port.QoS, c.curves()
	named := func(queue int) bool { return queuingClass(qos, queue) != "" }
	w.keepSharesIf(c, named)
	maps.DeleteFunc(curves, func(queue int, _ physics.Curve) bool { return !named(queue) })
	switch {
	case len(curves)+len(c.shares) == 0:
		return
	case c.queuingPolicy() == "":
		w.attachQueuing(c, curves)
	default:
		w.editQueuing(c, curves)
	}
	if len(curves) > 0 {
		c.scripted(SettingECN)
		w.remarkOnKbytes(c)
	}
}

// attachQueuing gives the port a policy of its own, with every class spelt out.
func (w *nxosWriter) attachQueuing(c *portChange, curves map[int]physics.Curve) {
	qos := &c.Port.QoS
	highest := queueCount(qos) - 1
	lines, shares := map[int][]string{highest: {"priority level 1"}}, map[int]int{0: 100}
	for _, change := range c.shares {
		shares[change.queue] = change.percent
	}
	for _, change := range c.shares {
		if change.forCNPs && change.queue == highest-1 { // strict levels must follow the queues down from the highest
			lines[change.queue], shares[0] = []string{"priority level 2"}, shares[0]+change.percent
		}
	}
	for _, change := range c.shares {
		if change.percent = shares[change.queue]; lines[change.queue] != nil {
			c.listShare(change, "", "strict priority", true)
		} else if change.percent != change.old {
			c.listShare(change, "", "", true)
		}
	}
	// A new policy starts with the default shares, so queue 0 comes before the queues that gain.
	order := []int{highest, 0}
	for queue := highest - 1; queue > 0; queue-- {
		order = append(order, queue)
	}
	var all []string
	for _, queue := range order {
		if lines[queue] == nil {
			lines[queue] = []string{fmt.Sprint("bandwidth remaining percent ", shares[queue])}
		}
		if curve, marks := curves[queue]; marks {
			lines[queue] = append(lines[queue], nxosCurve(curve))
		}
		all = append(all, lines[queue]...)
	}
	name := w.nameFor(all)
	policy := "policy-map type queuing " + name
	w.add(nil, nil, []string{"no " + policy})
	for _, queue := range order {
		w.add([]string{policy, queuingClass(qos, queue)}, lines[queue], nil)
	}
	// A built-in policy is attached to the system, so taking the port's own away brings it back.
	w.attach(interfaceMode(c.logical()), "service-policy type queuing output", name, "")
	if !qos.Policies().FourQueues && len(qos.Policies().Queues) == 0 && qos.Policies().Pause == "" {
		w.remark(NotKnown, "", "the configuration does not show how many queues the switch has, so the commands are for eight; "+
			"`show running-config all` would show it")
	}
}

func (w *nxosWriter) editQueuing(c *portChange, curves map[int]physics.Curve) {
	qos := &c.Port.QoS
	mode := func(queue int) []string {
		return []string{"policy-map type queuing " + c.queuingPolicy(), queuingClass(qos, queue)}
	}
	usual, _ := cutLastWord(cmp.Or(qos.Policies().Queue(0).Share, "bandwidth remaining percent 0"))
	for _, change := range c.shares {
		old := qos.Policies().Queue(change.queue).Share
		words, _ := cutLastWord(cmp.Or(old, usual+" 0"))
		line := fmt.Sprint(words, " ", change.percent)
		if old == "" && change.old > 0 {
			old = fmt.Sprint(words, " ", change.old)
		}
		w.swap(mode(change.queue), line, cmp.Or(old, "no "+line))
		c.listShare(change, "", "", true)
	}
	for _, queue := range sortedKeys(curves) {
		line, old := nxosCurve(curves[queue]), qos.Policies().Queue(queue).Curve
		if strings.HasPrefix(old, "afd") { // a class has either that or WRED
			w.swap(mode(queue), "no "+old, old)
			old = ""
		}
		w.swap(mode(queue), line, cmp.Or(old, "no "+line))
	}
}
