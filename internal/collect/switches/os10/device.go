package os10

import (
	"slices"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

type device struct {
	*cli.Builder
	root, system *cli.Section
	gateways     cli.Gateways
}

var attachmentKeys = []string{keyQoS, keyNetwork, keyQueuing, keyDSCP, keyDot1p, kindQueues}

func build(b *cli.Builder, root *cli.Section) {
	routing := cli.Routing{Overhead: fabric.OS10Overhead, TrunksStartEmpty: true}
	if fallback := root.Get("default mtu"); fallback != nil {
		routing.VLANMTU = fabric.Known(fabric.Bytes(fallback.Int(0))-fabric.OS10Overhead, fallback.Source)
	}
	d := device{b, root, root.Child("system qos", ""), b.ReadGateways(root, routing)}
	for _, section := range root.Children(cli.KindPort) {
		d.addPort(section)
	}
	b.Device.Tunnel = d.readTunnel()
	for i, kind := range []string{kindQoS, kindNetwork, kindQueuing, kindDSCP, kindDot1p, kindQueues} {
		b.ReportUnattached(root, kind, attachmentKeys[i])
	}
}

func (d device) addPort(section *cli.Section) {
	p := d.NewPort(section.Name, fabric.PriorityCount)
	layers := cli.Interfaces(d.root, section)
	d.ReadLink(p, layers, "port-channel")
	p.Doubt(cli.Layers{d.root, d.system}.Doubts()...)
	p.QoS.Configured = layers.DoubtsQoS() || layers.Has(attachmentKeys...) || layers.Get(keyPFC).Word(0) == "on"
	if len(layers) > 1 && layers[0].Get("mtu") == nil {
		p.MTU = fabric.Fact[fabric.Bytes]{} // a port-channel gives its members its MTU, even if that is the default
	}
	if fallback := d.root.Get("default mtu"); fallback != nil {
		p.MTU = p.MTU.Or(fabric.Known(fabric.Bytes(fallback.Int(0)), fallback.Source))
	}
	p.MTU = fabric.Map(p.MTU, func(frame fabric.Bytes) fabric.Bytes { return max(0, frame-fabric.OS10Overhead) }).
		Or(fabric.Unknown[fabric.Bytes](fabric.Gap{
			Detail: "the port or its port-channel has no `mtu`, and the default differs between releases",
		}))
	d.gateways.Place(p, layers)

	policies := append(slices.Clip(layers), d.system)
	d.readClassification(p, policies)
	d.readPFC(p, policies)
	d.readQueues(p, policies)
	p.QoS.Watchdog = d.NoWatchdog("OS10")
	// PFC cannot be turned on beside 802.3x pause, whose default differs between releases.
	if pause := &p.QoS.GlobalPause; pause.Source().Origin == fabric.Defaulted && layers.Get(keyPFC).Word(0) != "on" {
		*pause = fabric.Fact[fabric.Pause]{}
	}
	p.NumberClasses()
	d.Add(p)
}

// trusted returns the map that a trust-map line names. Values that it leaves out are in qos-group 0.
func (d device) trusted(p *cli.Port, kind string, line *cli.Statement, count uint8, byDefault func(uint8) uint8) *fabric.Classifier {
	switch {
	case line == nil:
		return nil
	case line.Name(0) == "default":
		return cli.NewClassifier(count, line.Source, byDefault)
	}
	lines := d.Follow(p, d.root, kind, line, cli.Classification).Table("qos-group", 1)
	return cli.Override(cli.NewClassifier(count, line.Source, cli.ToClassZero), lines, 0)
}

func (d device) readClassification(p *cli.Port, policies cli.Layers) {
	qos, byDSCP, byDot1p := &p.QoS, policies.Get(keyDSCP), policies.Get(keyDot1p)
	qos.DSCP = d.trusted(p, kindDSCP, byDSCP, fabric.DSCPCount, func(dscp uint8) uint8 { return dscp / 8 })
	qos.PCP = d.trusted(p, kindDot1p, byDot1p, fabric.PriorityCount, cli.ByIEEEPriority)
	policyMap := d.Follow(p, d.root, kindQoS, policies.Get(keyQoS), cli.Classification)
	policy := d.ReadPolicy(p, d.root, policyMap, kindQoSMap, "set qos-group", false)
	policy.Apply(qos)
	switch byPolicy := policy.Trust(); {
	case byDSCP != nil:
		qos.Trust = fabric.Known(fabric.TrustDSCP, byDSCP.Source)
	case byDot1p != nil && byPolicy.Value() != fabric.TrustDSCP:
		qos.Trust = fabric.Known(fabric.TrustPCP, byDot1p.Source)
	case byPolicy.Known():
		qos.Trust = byPolicy
	default:
		qos.Trust = fabric.Known(fabric.TrustPCP, d.Default("no `trust-map dscp`"))
	}
}

// readPFC needs both `pause` and `pfc-cos` in a class, and the mode on the port.
func (d device) readPFC(p *cli.Port, policies cli.Layers) {
	policyMap, doubts := d.Lookup(p, d.root, kindNetwork, policies.Get(keyNetwork), cli.PFC)
	mode := policies.Get(keyPFC)
	p.QoS.NamePolicies().Pause = policies.Get(keyNetwork).Name(0)
	for _, section := range policyMap.Children("class") {
		for group := range d.root.Child(kindNetworkMap, section.Name).Listed("match").All() {
			if section.Get("pause") != nil && section.Listed("pfc-cos") == 1<<group {
				p.Classes[group].Name = section.Name
			}
		}
	}
	if mode.Word(0) != "on" {
		p.QoS.PFC = fabric.Known[fabric.PrioritySet](0, d.Default("no `priority-flow-control mode on`").In(fabric.PFCMode))
		return
	}
	p.Doubt(doubts...)
	p.QoS.PFC = fabric.Known[fabric.PrioritySet](0, d.Default("no network-qos class pauses"))
	for _, section := range policyMap.Children("class") {
		p.Doubt(section.Doubts()...)
		groups := d.Follow(p, d.root, kindNetworkMap, section.Opener, cli.PFC).Listed("match")
		pause, priorities := section.Get("pause"), section.Listed("pfc-cos")
		if pause == nil || priorities == 0 {
			continue
		}
		at := section.Get("pfc-cos").Source
		p.QoS.PFC = fabric.Known(p.QoS.PFC.Value()|fabric.PrioritySet(priorities), at)
		for group := range groups.All() {
			p.Classes[group].Priority = fabric.Known(priorities.Priority(int(group)), at)
			if pause.Name(0) != "" {
				p.Classes[group].Buffer.Size = fabric.Known(fabric.Bytes(pause.Int(0))*cli.Kilobyte, pause.Source)
			}
		}
	}
}

func (d device) readQueues(p *cli.Port, policies cli.Layers) {
	mapped := d.Follow(p, d.root, kindQueues, policies.Get(kindQueues), cli.Queuing).Table("queue", 1)
	var byQueue [fabric.PriorityCount]*cli.Section
	for _, section := range d.Follow(p, d.root, kindQueuing, policies.Get(keyQueuing), cli.Queuing).Children("class") {
		for queue := range d.Follow(p, d.root, kindQueuingMap, section.Opener, cli.Queuing).Listed("match").All() {
			byQueue[queue] = section
		}
	}
	kept := p.QoS.NamePolicies()
	kept.Queuing = policies.Get(keyQueuing).Name(0)
	for queue, section := range byQueue {
		if section != nil {
			kept.Queues = append(kept.Queues, fabric.QueueLines{Queue: queue, Entry: section.Name, Curve: section.Get(keyCurve).Text()})
		}
	}
	for id := range p.Classes {
		class := &p.Classes[id]
		if line := mapped[id]; line != nil {
			class.Queue = fabric.Known(line.Int(0), line.Source)
		}
		section := byQueue[class.Queue.Value()]
		p.DoubtClass(id, section.Doubts()...)
		if class.Scheduler = cli.Weighted(section.Get("bandwidth").Percent(0)); section.Get("priority") != nil {
			class.Scheduler = cli.Strict(section.Get("priority").Source)
		}
		d.readCurve(p, id, append(cli.Layers{section}, policies...).Get(keyCurve))
	}
}

func (d device) readCurve(p *cli.Port, id int, reference *cli.Statement) {
	profile, doubts := d.Lookup(p, d.root, kindWRED, reference, cli.ECN)
	p.DoubtClass(id, doubts...)
	if line := profile.Get(keyCurve); line != nil {
		marks := cli.Layers{profile, d.system}.Has(keyECN)
		ecn := cli.Curve(cli.Threshold(line.Number(0), "kbytes"), cli.Threshold(line.Number(1), "kbytes"), marks, line.Source)
		ecn.Pmax = line.Percent(2)
		p.Classes[id].ECN = ecn
	}
}
