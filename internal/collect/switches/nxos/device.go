package nxos

import (
	"slices"
	"strings"
	"time"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	defaultMTU  = 1500
	peerLinkMTU = 9216
)

type device struct {
	*cli.Builder
	root, system *cli.Section
	// unclassified is the map of a port without a policy: all goes to qos-group 0.
	unclassified *fabric.Classifier
	// byVLAN is true when a VLAN or subinterface classifies, which a port may inherit.
	byVLAN     bool
	gateways   cli.Gateways
	fourQueues bool
}

func build(b *cli.Builder, root *cli.Section) {
	inheritable := slices.DeleteFunc(root.Children(cli.KindInterface), func(s *cli.Section) bool { return strings.HasPrefix(s.Name, "nve") })
	d := device{
		Builder: b, root: root, system: root.Child("system qos", ""),
		unclassified: cli.NewClassifier(fabric.DSCPCount, b.Default("unmatched traffic is in qos-group 0"), cli.ToClassZero),
		byVLAN:       cli.Layers(slices.Concat(root.Children("vlan configuration"), inheritable)).Has(keyQoS),
		gateways:     b.ReadGateways(root, cli.Routing{VLANMTU: fabric.Known[fabric.Bytes](defaultMTU, b.Default("mtu"))}),
		fourQueues:   hasFourQueues(root),
	}
	for _, section := range root.Children(cli.KindPort) {
		d.addPort(section)
	}
	for _, vlan := range cli.RoutedVLANs(root) {
		arp := cli.Layers{vlan, root}.Get("ip arp timeout")
		b.ReportFlooding(b.LifetimeOf(root.Get("mac address-table aging-time"), 30*time.Minute), b.LifetimeOf(arp, 25*time.Minute))
	}
	b.Device.Tunnel = d.readTunnel()
	b.ReportUnattached(root, kindQoS, keyQoS, keyMarking)
	b.ReportUnattached(root, kindNetwork, keyNetwork)
	b.ReportUnattached(root, kindQueuing, keyIngress, keyEgress)
}

func (d device) addPort(section *cli.Section) {
	p := d.NewPort(section.Name, fabric.PriorityCount)
	var layers cli.Layers
	for _, own := range cli.Interfaces(d.root, section) {
		layers = append(layers, own, d.root.Child(kindProfile, own.Get("inherit port-profile").Name(0)))
	}
	d.ReadLink(p, layers, "port-channel")
	p.Doubt(cli.Layers{d.root, d.system}.Doubts()...)
	mode := layers.Get(keyPFC)
	p.QoS.Configured = layers.DoubtsQoS() || layers.Has(keyQoS, keyIngress, keyEgress) || (mode != nil && mode.Word(0) != "off")

	policies := append(slices.Clip(layers), d.system)
	d.readClassification(p, policies)
	network := d.readNetworkQoS(p)
	d.readPFC(p, mode, network.noDrop)
	d.readMTU(p, layers, network.switchedMTU)
	d.gateways.Place(p, layers)
	d.readQueuing(p, policies)
	d.readDefaultQueuing(p, policies.Get(keyEgress))
	d.readDefaultCable(p)
	p.QoS.Watchdog = d.watchdog(layers.Get(keyWatchdog))
	d.keepSpelling(p, policies, layers)
	p.NumberClasses()
	d.Add(p)
}

// policy returns an attached policy-map. The system's own are in no configuration,
// and but for FCoE's they neither pause nor mark.
func (d device) policy(p *cli.Port, kind string, attached *cli.Statement, topics cli.Topic) *cli.Section {
	switch name := attached.Name(0); {
	case d.root.Child(kind, name) != nil:
	case strings.Contains(name, "fcoe") || strings.HasPrefix(name, "default-nq-") && name != "default-nq-policy":
		p.Doubt(cli.Doubt{Topics: topics, Gap: fabric.Gap{Detail: "the policy " + name + " is built in, and its content is not in the input"}})
		return nil
	case strings.HasPrefix(name, "default-"):
		return nil
	}
	return d.Follow(p, d.root, kind, attached, topics)
}

func (d device) readClassification(p *cli.Port, policies cli.Layers) {
	qos, attached := &p.QoS, policies.Get(keyQoS)
	policyMap := d.policy(p, kindQoS, attached, cli.Classification)
	policy := d.ReadPolicy(p, d.root, policyMap, kindQoSMap, "set qos-group", true)
	qos.DSCP, qos.PCP = d.unclassified, d.unclassified
	policy.Apply(qos)
	qos.Trust = policy.Trust().Or(fabric.Known(fabric.TrustNone, d.Default("no input policy sets a qos-group")))
	if attached == nil && d.byVLAN {
		p.Doubt(cli.Doubt{Topics: cli.Classification, Gap: fabric.Gap{Detail: "a policy on a VLAN or subinterface may classify the port's traffic"}})
	}
	qos.NamePolicies().Classifier, qos.NamePolicies().Pause = attached.Name(0), d.system.Get(keyNetwork).Name(0)
	for _, class := range cli.OrderedClasses(policyMap) {
		if qos.NamePolicies().FirstRule == "" && !cli.IsDefaultClass(class) {
			qos.NamePolicies().FirstRule = class.Name
		}
		if dscp, group := class.Get("set dscp"), class.Get("set qos-group"); dscp != nil && group != nil {
			p.Classes[group.Int(0)].Remark = fabric.Known(fabric.DSCP(dscp.Codes(0).Priority(0)), dscp.Source)
		}
	}
}

// readPFC leaves PFC unknown in mode auto, which a configuration does not print.
func (d device) readPFC(p *cli.Port, mode *cli.Statement, noDrop fabric.Fact[fabric.PrioritySet]) {
	qos := &p.QoS
	switch override := d.root.Get("priority-flow-control override-interface mode off"); {
	case override != nil:
		qos.PFC = fabric.Known[fabric.PrioritySet](0, override.Source)
	case mode.Word(0) == "off":
		qos.PFC = fabric.Known[fabric.PrioritySet](0, mode.Source)
	case mode.Word(0) == "on":
		qos.PFC, qos.PFCNegotiated = noDrop, fabric.Known(false, mode.Source)
	case noDrop.Value() == 0:
		qos.PFC = noDrop
	default:
		gap := cli.LeftToDCBX
		gap.Remedy += ", or supply `show interface priority-flow-control`"
		qos.PFC, qos.PFCNegotiated = fabric.Unknown[fabric.PrioritySet](gap), fabric.Known(true, d.Default("priority-flow-control mode auto"))
		if mode != nil {
			qos.PFCNegotiated = fabric.Known(true, mode.Source)
		}
	}
}

func (d device) readMTU(p *cli.Port, layers cli.Layers, switched fabric.Fact[fabric.Bytes]) {
	switchport := layers.Get("switchport")
	if layers.Has("vpc peer-link") {
		p.MTU = p.MTU.Or(fabric.Known[fabric.Bytes](peerLinkMTU, d.Default("MTU of a vPC peer link")))
	}
	if !layers.Has("ip address") && (switchport == nil || !switchport.No) {
		p.MTU = p.MTU.Or(switched)
	}
	p.MTU = p.MTU.Or(fabric.Known[fabric.Bytes](defaultMTU, d.Default("mtu")))
}

func (d device) watchdog(own *cli.Statement) fabric.Fact[fabric.Watchdog] {
	switch global := d.root.Get(keyWatchdog); {
	case global.Word(0) == "off":
		return fabric.Known(fabric.Watchdog{}, global.Source)
	case own != nil && own.Word(0) == "on" && !strings.Contains(own.Source.What, "disable-action"):
		interval := d.root.Get("priority-flow-control watch-dog interval").Int(0)
		return fabric.Known(fabric.Watchdog{Enabled: true, Detect: time.Duration(interval) * time.Millisecond}, own.Source)
	case own != nil:
		return fabric.Known(fabric.Watchdog{}, own.Source)
	case global != nil:
		return fabric.Unknown[fabric.Watchdog](fabric.Gap{
			Detail: "the watchdog is on globally, and not on the interface", Remedy: "add `" + keyWatchdog + " on` to the interface",
		})
	}
	return fabric.Known(fabric.Watchdog{}, d.Default("watch-dog-interval off"))
}
