package tuning

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

// On NX-OS, OS10 and Junos, curves and shares are in a policy that many ports use. A plan edits that
// policy in place, since a copy would lose the lines that rocevet does not read.

// queuingPolicy returns the policy to edit, or "" if the port has none or a built-in one.
func (c *portChange) queuingPolicy() string {
	if name := c.Port.QoS.Policies().Queuing; c.Device.OS != fabric.NXOS || !strings.HasPrefix(name, "default-") {
		return name
	}
	return ""
}

func (l *lane) queue() int { return l.classNow().Queue.Value() }

// curveHolder names the object that holds the lane's curve for other ports too, or is empty.
func (l *lane) curveHolder() string {
	policy := l.port.queuingPolicy()
	switch entry := l.port.Port.QoS.Policies().Queue(l.queue()).Entry; {
	case l.port.Device.OS == fabric.Junos && entry != "":
		return "the scheduler " + entry
	case policy != "":
		return fmt.Sprintf("queue %d of %s", l.queue(), policy)
	}
	return ""
}

// shareCurves gives the lanes of one holder one curve: that which is stable on most of them.
func (t *tuner) shareCurves(s switchPlan, lanes []*lane) {
	for _, group := range fabric.GroupBy(lanes, (*lane).curveHolder) {
		if group[0].curveHolder() == "" {
			continue
		}
		var wanted []physics.Curve
		mayStay := true
		for _, l := range group {
			if l.curve != nil && !slices.Contains(wanted, *l.curve) {
				wanted = append(wanted, *l.curve)
			}
			mayStay = mayStay && (l.curve == nil || !l.unsafe)
		}
		if len(wanted) == 0 {
			continue
		}
		slices.SortFunc(wanted, func(a, b physics.Curve) int { return cmp.Compare(a.Kmax, b.Kmax) })
		best := t.improve(group, slices.MaxFunc(wanted, func(a, b physics.Curve) int { return stableOn(group, a) - stableOn(group, b) }))
		stays := mayStay && stableOn(group, group[0].question.today) >= stableOn(group, best)
		for _, l := range group {
			if l.curve != nil && (stays || (*l.curve != best && l.question.predict(best).Loop != Stable)) {
				s.remark(Manual, l.port.Port.Name, fmt.Sprintf("%s also serves ports that need another curve: a policy of their own with %s "+
					"would suit these ports better", l.curveHolder(), describeCurve(*l.curve)))
			}
			if l.curve = nil; !stays {
				l.curve, l.why = &best, cmp.Or(l.why, l.curveHolder()+" also serves ports that need the change")
			}
		}
	}
}

// improve tries the curves that a second plan would propose for the lanes that best does not suit.
func (t *tuner) improve(lanes []*lane, best physics.Curve) physics.Curve {
	for _, l := range lanes {
		q := l.question
		if q.speed == 0 || l.vague || l.limit.Known() || q.predict(best).Loop == Stable {
			continue
		}
		q.today, q.ceiling = best, best.Kmax
		if a := t.answer(q); a.after.Loop == Stable && stableOn(lanes, a.curve) > stableOn(lanes, best) {
			return t.improve(lanes, a.curve)
		}
	}
	return best
}

// stableOn counts the lanes on which a curve is stable. It returns -1 if a new curve would mark too late on one.
func stableOn(lanes []*lane, curve physics.Curve) (count int) {
	stable := map[curveQuestion]bool{}
	for _, l := range lanes {
		switch q := l.question; {
		case q.ceiling > 0 && curve.Kmax > q.ceiling && curve != q.today:
			return -1
		case q.speed > 0 && !l.vague:
			if _, asked := stable[q]; !asked {
				stable[q] = q.predict(curve).Loop == Stable
			}
			if stable[q] {
				count++
			}
		}
	}
	return count
}

// curves returns the new curves by queue. It leaves out a queue that RoCE will not reach, as its map has no command.
func (c *portChange) curves() map[int]physics.Curve {
	curves := map[int]physics.Curve{}
	for _, l := range c.lanes {
		if l.curve != nil && l.classNow().Queue.Known() && (l.roceMap == nil || c.isScripted(SettingRoCEMap)) {
			curves[l.queue()] = *l.curve
		}
	}
	return curves
}

func sortedKeys[V any](byQueue map[int]V) []int { return slices.Sorted(maps.Keys(byQueue)) }

func percentOf(share fabric.Fraction) string { return fmt.Sprint(math.Round(100 * float64(share))) }

// remarkOnKbytes says how a curve was rounded.
func (s switchPlan) remarkOnKbytes(c *portChange) {
	s.remark(Caution, c.Port.Name, "a kbyte may be 1000 or 1024 bytes here. The thresholds count 1024, so under the other reading "+
		"the queue marks 2% sooner, and the order of mark and pause still holds")
}

// shareChange is a queue's new percentage of the link.
type shareChange struct {
	queue, old, percent int
	// forCNPs is true for a queue that should go first, where the system can do that.
	forCNPs bool
}

const (
	roceShare  = 50 // as in the vendors' RoCE designs
	smallShare = 5
)

// shareRules is what planShares must know of a system.
type shareRules struct {
	// now returns the percentages that a port's queues have, or start from in a new policy.
	now func(c *portChange) map[int]int
	// unserved reports whether a queue gets no bandwidth, given the percentages.
	unserved func(c *portChange, queue int, percent int) bool
}

// planShares gives a share to each queue that the plan moves RoCE or CNPs into, and to a RoCE queue
// that the audit finds starved. The classifying commands must have been written.
func (s switchPlan) planShares(rules shareRules) {
	key := func(c *portChange) string { return cmp.Or(c.queuingPolicy(), "of "+c.Port.Name) }
	for _, group := range fabric.GroupBy(s.ports, key) {
		before := rules.now(group[0])
		wants := map[int]shareWant{}
		for _, c := range group {
			c.addWants(wants, before, rules)
		}
		if len(wants) == 0 {
			continue
		}
		changes := divide(before, wants, group[0])
		for _, c := range group {
			c.shares = changes
		}
	}
}

// shareWant is a queue that needs a share: at least least, and up to most.
type shareWant struct {
	least, most int
	forCNPs     bool
}

func (c *portChange) addWants(wants map[int]shareWant, before map[int]int, rules shareRules) {
	qos := &c.Port.QoS
	needs := func(id fabric.ClassID) bool {
		return qos.Class(id).Scheduler.Gap().Detail == "" && int(id) < queueCount(qos) && rules.unserved(c, int(id), before[int(id)])
	}
	// A policy that the plan makes replaces the default one, so it must serve every queue that RoCE uses.
	isNew := c.queuingPolicy() == "" && len(qos.Policies().Queues) == 0 && len(c.curves()) > 0
	for _, l := range c.lanes {
		arrives := func(m *mapChange, setting Setting) bool {
			return isNew || (m != nil && c.isScripted(setting)) || (m == nil && c.isScripted(SettingTrust))
		}
		least := max(1, int(math.Ceil(100*float64(l.profile.Thresholds.MinETSShare)-1e-9)))
		tooSmall := l.classNow().Scheduler.Value().Discipline == fabric.Weighted && before[int(l.class)] < least
		if ((l.starved && tooSmall) || (arrives(l.roceMap, SettingRoCEMap) && (tooSmall || needs(l.class)))) && (isNew || !l.keepsShare) {
			wants[int(l.class)] = shareWant{least: least, most: max(least, roceShare)}
		}
		cnp, known := l.mapping(SettingCNPMap).old.Get()
		if l.cnpMap != nil && c.isScripted(SettingCNPMap) {
			cnp, known = l.cnpMap.class, true
		}
		if _, wanted := wants[int(cnp)]; known && cnp != 0 && cnp != l.class && !wanted && arrives(l.cnpMap, SettingCNPMap) && needs(cnp) {
			wants[int(cnp)] = shareWant{least: 1, most: smallShare, forCNPs: true}
		}
	}
}

// divide serves the wants from the share that no queue has, and then from the queue with the largest one, which keeps half.
func divide(before map[int]int, wants map[int]shareWant, c *portChange) []shareChange {
	after, free := maps.Clone(before), 100
	for _, percent := range before {
		free -= percent
	}
	free = max(0, free)
	order := sortedKeys(wants)
	slices.SortStableFunc(order, func(a, b int) int { return wants[b].most - wants[a].most })
	for _, queue := range order {
		want := wants[queue]
		taken := min(free, want.most-after[queue])
		after[queue], free = after[queue]+taken, free-taken
		for first := true; after[queue] < want.least || (first && after[queue] < want.most); first = false {
			donor, found := largestDonor(after, wants, c)
			if !found {
				break
			}
			taken = min(after[donor]/2, want.most-after[queue])
			after[queue], after[donor] = after[queue]+taken, after[donor]-taken
		}
	}
	var donors, gainers []shareChange
	for _, queue := range sortedKeys(after) {
		switch change := (shareChange{queue, before[queue], after[queue], wants[queue].forCNPs}); {
		case change.percent < change.old:
			donors = append(donors, change)
		case change.percent > change.old:
			gainers = append(gainers, change)
		}
	}
	return append(donors, gainers...)
}

// largestDonor spares the queues of RoCE, and those with strict priority.
func largestDonor(shares map[int]int, wants map[int]shareWant, c *portChange) (donor int, found bool) {
	for _, queue := range sortedKeys(shares) {
		_, wanted := wants[queue]
		spared := wanted || slices.ContainsFunc(c.lanes, func(l *lane) bool { return int(l.class) == queue }) ||
			c.Port.QoS.Class(fabric.ClassID(queue)).Scheduler.Value().Discipline == fabric.Strict
		if !spared && shares[queue] >= 2 && (!found || shares[queue] > shares[donor]) {
			donor, found = queue, true
		}
	}
	return donor, found
}

// statedShares returns the percentages in the lines of the port's policy.
func statedShares(c *portChange) map[int]int {
	shares := map[int]int{}
	for _, lines := range slices.Backward(c.Port.QoS.Policies().Queues) {
		if lines.Share != "" {
			_, percent := cutLastWord(lines.Share)
			shares[lines.Queue] = int(math.Ceil(decimal(percent)))
		}
	}
	return shares
}

func cutLastWord(line string) (before, word string) {
	at := strings.LastIndex(line, " ")
	return line[:max(0, at)], line[at+1:]
}

func decimal(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64) // the reader has matched it
	return n
}

// listShare adds a share's change to the port's differences. after is empty for the new percentage.
func (c *portChange) listShare(change shareChange, before, after string, scripted bool) {
	why := "RoCE needs a share of the link in its queue"
	switch {
	case change.percent < change.old:
		why = "the shares of a port may not add up to more than 100%"
	case change.forCNPs:
		why = "CNPs need a share of the link in their queue"
	}
	c.differences = append(c.differences, Difference{
		Setting: SettingShare, Of: fmt.Sprint("queue ", change.queue), Why: why, Scripted: scripted,
		Before: cmp.Or(before, fmt.Sprint(change.old, "%")), After: cmp.Or(after, fmt.Sprint(change.percent, "%")),
	})
}

// keepSharesIf leaves all of a port's shares to be set by hand unless each of their queues can be written.
func (s switchPlan) keepSharesIf(c *portChange, writable func(queue int) bool) {
	if !slices.ContainsFunc(c.shares, func(change shareChange) bool { return !writable(change.queue) }) {
		return
	}
	for _, change := range c.shares {
		c.listShare(change, "", "", false)
	}
	c.shares = nil
	s.remark(Manual, c.Port.Name, "the policy has no entry for a queue that needs a share: add one, then tune again")
}
