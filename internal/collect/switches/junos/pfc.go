package junos

import (
	"fmt"
	"strconv"
	"time"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// codedStanza is a `code-point` of a congestion notification profile.
type codedStanza struct {
	*node
	code uint8
}

func (d *device) codePoints(p *cli.Port, profile *node, direction, marking string) []codedStanza {
	var points []codedStanza
	for _, point := range profile.at(direction, marking, "code-point").all() {
		if code, ok := d.codePoint(marking, point.word); !ok {
			p.Doubt(d.NotUnderstood(cli.PFC, point.source(), []string{"code-point", point.word}))
		} else if direction == "output" || point.at("pfc") != nil {
			points = append(points, codedStanza{point, code})
		}
	}
	return points
}

func (d *device) readPFC(p *cli.Port, bound layers) {
	profile, doubts := d.follow(p, bound.value("congestion-notification-profile"), cli.PFC|cli.Watchdog, "congestion-notification-profile")
	p.Doubt(doubts...)
	byPCP, outputs := d.codePoints(p, profile, "input", markingPCP), d.codePoints(p, profile, "output", markingPCP)
	d.numberQueues(p, byPCP, outputs)

	qos := &p.QoS
	qos.PFC, qos.Watchdog = fabric.Known[fabric.PrioritySet](0, d.Default("no congestion-notification-profile")), d.watchdog(profile)
	if profile != nil {
		qos.PFC, qos.NamePolicies().Pause = fabric.Known[fabric.PrioritySet](0, profile.source()), profile.word
	}
	enable := func(point codedStanza, priority fabric.Priority, class fabric.Fact[fabric.ClassID]) {
		qos.PFC = fabric.Known(qos.PFC.Value()|fabric.Priorities(priority), point.source())
		if mru := point.value("mru"); mru != nil && class.Known() {
			p.Classes[class.Value()].MTU = fabric.Known(max(0, fabric.Bytes(mru.number())-fabric.JunosOverhead), mru.source())
		}
	}
	for _, point := range byPCP {
		enable(point, fabric.Priority(point.code), queueAt(p, fabric.Priority(point.code)))
	}
	for _, point := range d.codePoints(p, profile, "input", markingDSCP) {
		switch class := qos.DSCP.Class(point.code); {
		case !class.Known():
			p.Doubt(cli.Doubt{Topics: cli.PFC, Gap: fabric.Gap{Detail: "PFC is on for a DSCP whose forwarding class is not known"}})
		case d.queues[class.Value()].lossless.Value():
			enable(point, priorityOf(p, class.Value()), class)
		default:
			defect := misapplied(profile, point.node, fmt.Sprintf("DSCP %d is not classified into a no-loss forwarding class", point.code))
			defect.Ineffective = fabric.PausedDSCP{Profile: profile.word, DSCP: fabric.DSCP(point.code)}
			d.Defect(defect)
		}
	}
	for _, point := range outputs {
		id, ok := queueAt(p, fabric.Priority(point.code)).Get()
		if paused := point.at("flow-control-queue"); ok && paused != nil && qos.PFC.Value().Has(fabric.Priority(point.code)) &&
			paused.at(strconv.Itoa(int(id))) == nil {
			d.Defect(misapplied(profile, paused, fmt.Sprintf("pause for priority %d does not stop queue %d, which carries it", point.code, id)))
		}
	}
	if cable := profile.value("input", "cable-length"); cable != nil {
		p.Cable = fabric.Known(fabric.Metres(cable.number()), cable.source())
	} else if qos.PFC.Value() != 0 {
		p.Cable = d.defaultCableOf()
	}
}

func misapplied(profile, at *node, detail string) fabric.Defect {
	return fabric.Defect{Kind: fabric.Misapplied, Object: "congestion-notification-profile " + profile.word, Detail: detail, Source: at.source()}
}

// numberQueues gives a queue its `pfc-priority`; or, if it is lossless, the
// priority that pauses it, or the one with PFC that is classified into it.
func (d *device) numberQueues(p *cli.Port, byPCP, outputs []codedStanza) {
	taken := fabric.PrioritySet(0)
	for id, q := range d.queues {
		if p.Classes[id].Priority = q.priority; q.priority.Known() {
			taken |= fabric.Priorities(q.priority.Value())
		}
	}
	assign := func(id int, point codedStanza) {
		if priority := fabric.Priority(point.code); d.queues[id].lossless.Value() && !p.Classes[id].Priority.Known() && !taken.Has(priority) {
			p.Classes[id].Priority, taken = fabric.Known(priority, point.source()), taken|fabric.Priorities(priority)
		}
	}
	for _, point := range outputs {
		for _, paused := range point.at("flow-control-queue").all() {
			assign(int(paused.number()), point)
		}
	}
	for _, point := range byPCP {
		if class, ok := p.QoS.PCP.Class(point.code).Get(); ok {
			assign(int(class), point)
		}
	}
	p.NumberClasses()
	for id, q := range d.queues {
		p.Classes[id].Unnumbered = !q.lossless.Value() && !p.Classes[id].Priority.Known()
	}
}

func priorityOf(p *cli.Port, id fabric.ClassID) fabric.Priority {
	if priority, ok := p.Classes[id].Priority.Get(); ok {
		return priority
	}
	return fabric.Priority(id)
}

func queueAt(p *cli.Port, priority fabric.Priority) fabric.Fact[fabric.ClassID] {
	for id := range fabric.ClassID(fabric.PriorityCount) {
		if priorityOf(p, id) == priority {
			return fabric.Known(id, fabric.Source{})
		}
	}
	return fabric.Fact[fabric.ClassID]{}
}

func (d *device) watchdog(profile *node) fabric.Fact[fabric.Watchdog] {
	stanza := profile.at("pfc-watchdog")
	if stanza == nil {
		return fabric.Known(fabric.Watchdog{}, d.Default("no pfc-watchdog"))
	}
	return fabric.Known(fabric.Watchdog{
		Enabled: true, Action: stanza.value("watchdog-action").text(),
		Detect:  time.Duration(stanza.value("poll-interval").number()*stanza.value("detection").number()) * time.Millisecond,
		Restore: time.Duration(stanza.value("recovery").number()) * time.Millisecond,
	}, stanza.source())
}

// readLinkPause leaves the default unknown, because it differs between models.
func (d *device) readLinkPause(p *cli.Port, link layers) {
	options := layers{link.at("aggregated-ether-options"), link.at("ether-options"), link.at("gigether-options")}
	on, off, each := options.at("flow-control"), options.at("no-flow-control"), options.at("configured-flow-control")
	switch qos := &p.QoS; {
	case qos.PFC.Value() != 0:
		qos.GlobalPause = fabric.Known(fabric.Pause{}, qos.PFC.Source().As(fabric.Computed)) // PFC takes its place
	case each != nil:
		pause := fabric.Pause{Transmit: each.value("rx-buffers").text() == "on", Receive: each.value("tx-buffers").text() == "on"}
		qos.GlobalPause = fabric.Known(pause, each.source())
	case off != nil && (on == nil || on.written < off.written):
		qos.GlobalPause = fabric.Known(fabric.Pause{}, off.source())
	case on != nil:
		qos.GlobalPause = fabric.Known(fabric.Pause{Receive: true, Transmit: true}, on.source())
	}
}
