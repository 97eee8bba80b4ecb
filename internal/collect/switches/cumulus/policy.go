package cumulus

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
)

// policy is the QoS that a set of profiles gives a port, or that `nv show` reports.
type policy struct {
	trust fabric.Fact[fabric.Trust]
	dscp  [fabric.DSCPCount]fabric.Fact[int]
	pcp   [fabric.PriorityCount]fabric.Fact[int]

	pfc       fabric.Fact[fabric.PrioritySet]
	cable     fabric.Fact[fabric.Metres]
	buffer    fabric.Buffer // of each lossless priority
	linkPause fabric.Fact[fabric.Pause]

	queues     [fabric.PriorityCount]fabric.Fact[int]
	remarks    [fabric.PriorityCount]fabric.Fact[fabric.DSCP]
	schedulers [queueCount]fabric.Fact[fabric.Scheduler]
	curves     [queueCount]fabric.ECN
}

// What `qos roce` implies.
const (
	roceQueue        = 3 // and its priority
	cnpQueue         = 6
	roceCable        = 100
	defaultKmin      = 150_000
	defaultKmax      = 1_500_000
	dscpsPerPriority = fabric.DSCPCount / fabric.PriorityCount
)

// profile is one feature's settings on a port.
type profile struct {
	*node
	// base is where the values that the profile does not set come from: the
	// RoCE mode, or "" for the plain defaults.
	base fabric.Fact[string]
}

// profileSet holds a port's profiles in the order of portFeatures.
type profileSet [len(portFeatures)]profile

func (s *profileSet) of(feature string) profile { return s[slices.Index(portFeatures[:], feature)] }

func (p profile) isRoCE() bool { return p.base.Value() != "" }

func (p profile) isLossless() bool {
	return p.base.Value() == modeLossless || p.base.Value() == modeSinglePool
}

func (p *policy) setMapping(mapping profile) {
	usual := "l2"
	if mapping.isRoCE() {
		usual = "both"
	}
	p.trust = fabric.Map(readOr(mapping.find("trust"), asTrust, mapping.base, usual), func(trust string) fabric.Trust {
		return map[string]fabric.Trust{"l2": fabric.TrustPCP, "l3": fabric.TrustDSCP, "both": fabric.TrustDSCP, "port": fabric.TrustNone}[trust]
	})
	for code := range p.dscp {
		p.dscp[code] = readOr(mapping.find("dscp", strconv.Itoa(code), "switch-priority"), asPriority, mapping.base, code/dscpsPerPriority)
	}
	for code := range p.pcp {
		p.pcp[code] = readOr(mapping.find("pcp", strconv.Itoa(code), "switch-priority"), asPriority, mapping.base, code)
	}
}

func (p *policy) setPFC(pfc profile, roce *node) {
	var usual fabric.PrioritySet
	p.cable = read(pfc.find("cable-length"), asCable)
	if pfc.isLossless() {
		usual = fabric.Priorities(roceQueue)
		p.cable = switches.OrDefault(p.cable, readOr(roce.find("cable-length"), asCable, pfc.base, roceCable))
	}
	p.pfc = switches.OrDefault(readPriorities(pfc.find("switch-priority")), implied(pfc.base, usual))
	p.pfc = bothWays(p.pfc, read(pfc.find("rx"), asSwitch), read(pfc.find("tx"), asSwitch))

	// The thresholds lie within the port's own buffer, which fills only after
	// its share of the pool: xoff-threshold is not the depth at which it pauses.
	size, xoff, xon := readBytes(pfc.find("port-buffer")), readBytes(pfc.find("xoff-threshold")), readBytes(pfc.find("xon-threshold"))
	p.buffer.Size, p.buffer.Reserved = size, xoff
	p.buffer.Headroom, p.buffer.ResumeAt = difference(size, xoff), difference(xoff, xon)
}

// bothWays leaves no lossless priority where pause is not both sent and obeyed.
func bothWays(pfc fabric.Fact[fabric.PrioritySet], directions ...fabric.Fact[bool]) fabric.Fact[fabric.PrioritySet] {
	for _, on := range directions {
		if !switches.IsUnstated(on) && !on.Value() {
			return fabric.Map(on, func(bool) fabric.PrioritySet { return 0 })
		}
	}
	return pfc
}

func readBytes(n *node) fabric.Fact[fabric.Bytes] {
	return fabric.Map(read(n, asBytes), func(size int) fabric.Bytes { return fabric.Bytes(size) })
}

var sizedBySwitch = fabric.Unknown[fabric.Bytes](fabric.Gap{Detail: "Cumulus sizes the lossless buffer itself, from the speed and `cable-length`"})

func difference(whole, part fabric.Fact[fabric.Bytes]) fabric.Fact[fabric.Bytes] {
	if !whole.Known() || !part.Known() {
		return switches.OrDefault(switches.Lacking[fabric.Bytes](whole).Or(switches.Lacking[fabric.Bytes](part)), sizedBySwitch)
	}
	return fabric.Known(max(0, whole.Value()-part.Value()), part.Source().As(fabric.Computed))
}

func (p *policy) setLinkPause(pause profile) {
	if pause.node == nil {
		p.linkPause = implied(pause.base, fabric.Pause{})
		return
	}
	present := fabric.Known(true, pause.at)
	rx, tx := readOr(pause.find("rx"), asSwitch, present, true), readOr(pause.find("tx"), asSwitch, present, true)
	p.linkPause = fabric.Known(fabric.Pause{Receive: rx.Value(), Transmit: tx.Value()}, pause.at)
	if !rx.Known() || !tx.Known() {
		p.linkPause = switches.Lacking[fabric.Pause](rx).Or(switches.Lacking[fabric.Pause](tx))
	}
}

func (p *policy) setQueues(queueMap, remark profile) {
	rewrite := read(remark.find("rewrite"), asRewrite)
	for priority := range p.queues {
		usual, key := priority, strconv.Itoa(priority)
		if queueMap.isRoCE() && priority != roceQueue && priority != cnpQueue {
			usual = 0
		}
		p.queues[priority] = readOr(queueMap.find("switch-priority", key, "traffic-class"), asQueue, queueMap.base, usual)
		p.remarks[priority] = switches.Lacking[fabric.DSCP](rewrite)
		if rewrite.Known() && rewrite.Value() != "l2" {
			p.remarks[priority] = read(remark.find("switch-priority", key, "dscp"), asDSCP)
		}
	}
}

func (p *policy) setSchedulers(scheduler profile, isGlobal bool) {
	for queue := range p.schedulers {
		usualMode, usualShare := "dwrr", 0
		switch {
		case scheduler.isRoCE() && queue == cnpQueue:
			usualMode = "strict"
		case scheduler.isRoCE() && (queue == 0 || queue == roceQueue):
			usualShare = 50
		case !scheduler.isRoCE() && isGlobal:
			usualShare = 12 + queue%2
		}
		set := scheduler.find("traffic-class", strconv.Itoa(queue))
		mode := readOr(set.find("mode"), asDiscipline, scheduler.base, usualMode)
		share := readOr(set.find("bw-percent"), asPercent, scheduler.base, usualShare)
		if mode.Value() != "dwrr" {
			p.schedulers[queue] = fabric.Map(mode, func(string) fabric.Scheduler { return fabric.Scheduler{Discipline: fabric.Strict} })
			continue
		}
		if share.Known() && share.Source().Origin == fabric.Defaulted {
			share = fabric.Known(share.Value(), mode.Source())
		}
		p.schedulers[queue] = fabric.Map(share, func(percent int) fabric.Scheduler {
			return fabric.Scheduler{Discipline: fabric.Weighted, Share: fractionOf(percent)}
		})
	}
}

func (p *policy) setCurves(ecn profile, isGlobal bool) {
	threshold := func(size int) fabric.Threshold { return fabric.ThresholdOf(fabric.Bytes(size)) }
	for queue := range p.curves {
		set := ecn.find("traffic-class", strconv.Itoa(queue))
		marks := implied(ecn.base, isGlobal && (queue == 0 || (queue == roceQueue && ecn.isRoCE())))
		if set != nil {
			marks = fabric.Known(true, set.at)
		}
		curve := &p.curves[queue]
		curve.Enabled = readOr(set.find("ecn"), asSwitch, marks, marks.Value())
		curve.Drops = dropsInstead(readOr(set.find("red"), asSwitch, marks, false), curve.Enabled)
		if curve.Enabled.Known() && !curve.Enabled.Value() {
			continue
		}
		curve.Min = fabric.Map(readOr(set.find("min-threshold"), asBytes, marks, defaultKmin), threshold)
		curve.Max = fabric.Map(readOr(set.find("max-threshold"), asBytes, marks, defaultKmax), threshold)
		curve.Pmax = fabric.Map(readOr(set.find("probability"), asPercent, marks, 100), fractionOf)
	}
}

// dropsInstead is false with both on: RED then drops only what cannot be marked.
func dropsInstead(red, marks fabric.Fact[bool]) fabric.Fact[bool] {
	return fabric.Map(red, func(red bool) bool { return red && marks.Known() && !marks.Value() })
}

// classes returns one class for each switch priority.
func (p *policy) classes() []fabric.Class {
	classes := make([]fabric.Class, fabric.PriorityCount)
	for priority := range classes {
		class, queue := &classes[priority], p.queues[priority]
		class.Queue, class.Remark = queue, p.remarks[priority]
		if queue.Known() {
			class.Scheduler, class.ECN = p.schedulers[queue.Value()], p.curves[queue.Value()]
		} else {
			class.Scheduler, class.ECN.Enabled = switches.Lacking[fabric.Scheduler](queue), switches.Lacking[bool](queue)
		}
		if p.pfc.Value().Has(fabric.Priority(priority)) {
			class.Buffer = p.buffer
			class.Buffer.Lossless = implied(p.pfc, true)
		}
	}
	return classes
}

// classifier returns nil when nothing is said of any code point.
func classifier(entries []fabric.Fact[int]) *fabric.Classifier {
	if !slices.ContainsFunc(entries, func(entry fabric.Fact[int]) bool { return !switches.IsUnstated(entry) }) {
		return nil
	}
	c := &fabric.Classifier{}
	for code, entry := range entries {
		if entry.Known() {
			c.Set(uint8(code), fabric.ClassID(entry.Value()), entry.Source())
		}
		c.Unlisted = cmp.Or(c.Unlisted, entry.Gap())
	}
	return c
}
