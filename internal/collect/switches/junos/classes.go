package junos

import (
	"cmp"
	"slices"
	"strings"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// queueCount includes the multicast queues. In the model, a class has the number of its queue.
const queueCount = 12

const (
	fcoeQueue    = 3
	noLossQueue  = 4
	controlQueue = 7
)

// queue is what the forwarding classes that use one queue say of it.
type queue struct {
	name     string // of one of them; empty if the configuration defines none
	lossless fabric.Fact[bool]
	priority fabric.Fact[fabric.Priority]
}

func (d *device) readClasses() {
	d.classes = map[string]uint8{
		"best-effort": 0, "fcoe": fcoeQueue, "no-loss": noLossQueue, "network-control": controlQueue, "mcast": 8,
	}
	for number := range d.queues {
		d.queues[number].lossless = fabric.Known(number == fcoeQueue || number == noLossQueue, d.Default("forwarding-classes"))
	}
	for _, numbered := range d.service.at("forwarding-classes", "queue").all() {
		if number := numbered.number(); number >= 0 && number < queueCount {
			d.classes[numbered.value().text()] = uint8(number)
		}
	}
	for _, class := range d.service.at("forwarding-classes", "class").all() {
		if number := class.value("queue-num"); number != nil {
			d.classes[class.word] = uint8(number.number())
		}
		inQueue, ok := d.classes[class.word]
		if !ok {
			continue
		}
		q := &d.queues[inQueue]
		q.name = strings.Clone(class.word)
		if q.lossless.Source().Origin == fabric.Defaulted || !q.lossless.Value() {
			q.lossless = fabric.Known(class.at("no-loss") != nil, class.source())
		}
		if priority := class.value("pfc-priority"); priority != nil {
			q.priority = fabric.Known(fabric.Priority(priority.number()), priority.source())
		}
	}
}

// schedulerMaps returns the port's own, and those of its traffic-control profiles.
func (d *device) schedulerMaps(p *cli.Port, bound layers) layers {
	references := layers{bound.value("scheduler-map")}
	for _, holder := range slices.Concat(bound, bound.all("forwarding-class-set")) {
		profile, doubts := d.follow(p, holder.value("output-traffic-control-profile"), cli.Queuing, "traffic-control-profiles")
		p.Doubt(doubts...)
		references = append(references, profile.value("scheduler-map"))
	}
	var found layers
	for _, reference := range references {
		schedulerMap, doubts := d.follow(p, reference, cli.ECN|cli.Scheduling, "scheduler-maps")
		p.Doubt(doubts...)
		found = append(found, schedulerMap)
	}
	return found
}

func (d *device) readQueues(p *cli.Port, bound layers) {
	for id, q := range d.queues {
		p.Classes[id].Name, p.Classes[id].Buffer = q.name, d.buffer(q)
	}
	kept := p.QoS.NamePolicies()
	kept.Queuing, kept.FullQueue = strings.Clone(bound.value("scheduler-map").text()), d.fullQueue
	for _, entry := range slices.Backward(d.schedulerMaps(p, bound).all("forwarding-class")) {
		inQueue, ok := d.classes[entry.word]
		if !ok {
			continue
		}
		id := int(inQueue)
		scheduler, doubts := d.follow(p, entry.value("scheduler"), cli.ECN|cli.Scheduling, "schedulers")
		p.DoubtClass(id, doubts...)
		p.Classes[id].Scheduler = cli.Weighted(scheduler.value("transmit-rate", "percent").fraction())
		if priority := scheduler.value("priority"); priority.text() == "strict-high" || priority.text() == "high" {
			p.Classes[id].Scheduler = cli.Strict(priority.source())
		}
		d.readCurve(p, id, scheduler)
		kept.Queues = append(kept.Queues, spellingOf(id, scheduler))
	}
	slices.Reverse(kept.Queues) // the one in force comes first
	rules, _ := d.follow(p, boundTo(bound, "rewrite-rules", markingDSCP), 0, "rewrite-rules", markingDSCP)
	for _, class := range rules.at("forwarding-class").all() {
		point := class.value("loss-priority", "low", "code-point")
		inQueue, isKnown := d.classes[class.word]
		if code, ok := d.codePoint(markingDSCP, point.text()); ok && isKnown {
			p.Classes[inQueue].Remark = fabric.Known(fabric.DSCP(code), point.source())
		}
	}
}

// readCurve takes the drop profile of packets with low loss priority. A lossless
// queue ignores one that does not mark.
func (d *device) readCurve(p *cli.Port, id int, scheduler *node) {
	profile, doubts := d.follow(p, dropProfileOf(scheduler), cli.ECN, "drop-profiles")
	p.DoubtClass(id, doubts...)
	marks := scheduler.at("explicit-congestion-notification")
	levels, probabilities := profile.at("interpolate", "fill-level").all(), profile.at("interpolate", "drop-probability").all()
	for _, level := range profile.at("fill-level").all() {
		if probability := level.value("drop-probability"); !percent.value.MatchString(level.word) {
			p.DoubtClass(id, d.NotUnderstood(cli.ECN, level.source(), level.path()))
		} else if probability != nil {
			levels, probabilities = append(levels, level), append(probabilities, probability)
		}
	}
	if len(levels) == 0 || len(probabilities) == 0 || (marks == nil && d.queues[id].lossless.Value()) {
		if scheduler != nil {
			p.Classes[id].ECN = fabric.ECN{Enabled: fabric.Known(false, scheduler.source())}
		}
		return
	}
	byNumber := func(a, b *node) int { return cmp.Compare(a.number(), b.number()) }
	low, high := slices.MinFunc(levels, byNumber), slices.MaxFunc(levels, byNumber)
	fill := func(level *node) fabric.Threshold {
		threshold := fabric.Threshold{Amount: level.number(), Unit: fabric.InPercent}
		if d.queues[id].lossless.Value() {
			threshold.Full = d.fullQueue
		}
		return threshold
	}
	ecn := cli.Curve(fill(low), fill(high), marks != nil, low.source())
	ecn.Pmax = slices.MaxFunc(probabilities, byNumber).fraction()
	p.Classes[id].ECN = ecn
}
