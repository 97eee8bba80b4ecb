package soniccli

import (
	"time"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

const defaultMTU = 9100

type device struct {
	*cli.Builder
	root     *cli.Section
	gateways cli.Gateways
}

func build(b *cli.Builder, root *cli.Section) {
	d := device{b, root, b.ReadGateways(root, cli.Routing{TrunksStartEmpty: true})}
	for _, section := range root.Children(cli.KindPort) {
		d.addPort(section)
	}
	b.Device.Tunnel = d.readTunnel()
	b.ReportUnattached(root, kindWRED)
	b.ReportUnattached(root, "qos map "+mapDSCP, "qos-map "+mapDSCP)
}

func (d device) addPort(section *cli.Section) {
	p := d.NewPort(section.Name, fabric.PriorityCount)
	layers := cli.Interfaces(d.root, section)
	d.ReadLink(p, layers, "PortChannel")
	p.Doubt(d.root.Doubts()...)
	p.MTU = p.MTU.Or(fabric.Known[fabric.Bytes](defaultMTU, d.Default("mtu")))
	d.gateways.Place(p, layers)
	if cable := section.Get("cable-length"); cable != nil {
		p.Cable = fabric.Known(fabric.Metres(cable.Number(0)), cable.Source)
	}
	qos := &p.QoS
	qos.Configured = layers.DoubtsQoS() || layers.Has(keyPFC, "queue", "qos-map "+mapDSCP, "qos-map "+mapDot1p)
	if !qos.Configured && d.root.Get("roce enable") != nil {
		qos.Configured = true
		p.Doubt(cli.Doubt{Topics: cli.AllQoS, Gap: fabric.Gap{
			Detail: "`roce enable` generates settings that are not in the input", Remedy: "supply the running configuration",
		}})
	}
	qos.PFC = fabric.Known[fabric.PrioritySet](0, d.Default("no PFC priority"))
	if last := section.Get(keyPFC); last != nil {
		qos.PFC = fabric.Known(fabric.PrioritySet(section.Listed(keyPFC)), last.Source)
	}
	qos.Watchdog = d.watchdog(section)
	d.readClassification(p, layers)
	d.readQueues(p, layers, section)
	d.Add(p)
}

func (d device) watchdog(port *cli.Section) fabric.Fact[fabric.Watchdog] {
	on := port.Get(keyWatchdog)
	if on.Name(0) == "" {
		return fabric.Known(fabric.Watchdog{}, d.Default("no watchdog"))
	}
	return fabric.Known(fabric.Watchdog{
		Enabled: true, Action: port.Get(keyWatchdog + " action").Word(0),
		Detect:  time.Duration(on.Int(0)) * time.Millisecond,
		Restore: time.Duration(port.Get(keyWatchdog+" restore-time").Int(0)) * time.Millisecond,
	}, on.Source)
}

// entries returns the lines of the map of that type which the port binds, by their key.
func (d device) entries(p *cli.Port, layers cli.Layers, mapType string, topics cli.Topic) [fabric.DSCPCount]*cli.Statement {
	return d.Follow(p, d.root, "qos map "+mapType, layers.Get("qos-map "+mapType), topics).Table("entry", 0)
}

func (d device) readClassification(p *cli.Port, layers cli.Layers) {
	qos := &p.QoS
	table := func(mapType string, count uint8, trust fabric.Trust) *fabric.Classifier {
		bound := layers.Get("qos-map " + mapType)
		if bound == nil {
			return nil
		}
		qos.Trust = qos.Trust.Or(fabric.Known(trust, bound.Source))
		return cli.Override(cli.NewClassifier(count, bound.Source, cli.ToClassZero), d.entries(p, layers, mapType, cli.Classification), 1)
	}
	qos.DSCP = table(mapDSCP, fabric.DSCPCount, fabric.TrustDSCP)
	qos.PCP = table(mapDot1p, fabric.PriorityCount, fabric.TrustPCP)
	if layers.Has("service-policy type qos in") {
		qos.Overruled = cli.DependsOnMore
	}
}

func (d device) readQueues(p *cli.Port, layers cli.Layers, port *cli.Section) {
	queues, curves := d.entries(p, layers, mapQueue, cli.Queuing), port.Table("queue", 0)
	var pausedBy [fabric.PriorityCount]cli.Codes
	pauses := d.entries(p, layers, mapPriority, cli.PFC)
	for priority, line := range pauses[:fabric.PriorityCount] {
		if line != nil {
			pausedBy[line.Int(1)] |= 1 << priority
		}
	}
	for queue, line := range curves {
		if line != nil {
			p.QoS.NamePolicies().Queues = append(p.QoS.NamePolicies().Queues, fabric.QueueLines{Queue: queue, Entry: line.Name(1)})
		}
	}
	schedulers := d.schedulers(p, layers)
	for id := range p.Classes {
		class := &p.Classes[id]
		if line := queues[id]; line != nil {
			class.Queue = fabric.Known(line.Int(1), line.Source)
		}
		queue := class.Queue.Value()
		if priority := pausedBy[queue].Priority(id); pausedBy[queue] != 0 {
			class.Priority = fabric.Known(priority, pauses[priority].Source)
		}
		class.Scheduler = schedulers[queue]
		profile, doubts := d.Lookup(p, d.root, kindWRED, curves[queue], cli.ECN)
		p.DoubtClass(id, doubts...)
		if line := profile.Get("green"); line != nil {
			colour := profile.Get("ecn").Word(0)
			class.ECN = cli.Curve(cli.Threshold(line.Number(0), "kbytes"), cli.Threshold(line.Number(1), "kbytes"), colour == "green" ||
				colour == "all", line.Source)
			class.ECN.Pmax = line.Percent(2)
		}
	}
	p.NumberClasses()
}

// schedulers turns the weights of the queues into shares of the link.
func (d device) schedulers(p *cli.Port, layers cli.Layers) map[int]fabric.Fact[fabric.Scheduler] {
	queues := d.Follow(p, d.root, kindScheduler, layers.Get("scheduler-policy"), cli.Scheduling).Children("queue")
	total := 0.0
	for _, queue := range queues {
		if p.Doubt(queue.Doubts()...); queue.Get("type").Word(0) != "strict" {
			total += queue.Get("weight").Number(0)
		}
	}
	schedulers := map[int]fabric.Fact[fabric.Scheduler]{}
	for _, queue := range queues {
		if discipline, weight := queue.Get("type"), queue.Get("weight"); discipline.Word(0) == "strict" {
			schedulers[queue.Opener.Int(0)] = cli.Strict(discipline.Source)
		} else if weight != nil && total > 0 {
			schedulers[queue.Opener.Int(0)] = cli.Weighted(fabric.Known(fabric.Fraction(weight.Number(0)/total), weight.Source))
		}
	}
	return schedulers
}
