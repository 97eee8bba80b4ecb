package rules

import (
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules:     bondRules,
		hostPorts: []check[port]{{"bond/symmetry", bondSymmetry}, {"bond/offload", bondOffload}, {"bond/balance", bondBalance}},
	})
}

var bondRules = []Rule{
	{
		ID: "bond/symmetry", Class: ClassConfig,
		Summary:    "The members of a bond differ in MTU, trust, RoCE priority or PFC; or in speed (a warning).",
		Needs:      "`ip link`, and the DCB settings of every member",
		Why:        "Each queue pair uses one member, so some connections work and others lose packets.",
		FirstCheck: "See whether QoS was set on the bond or on one member only: each member needs it.",
		Fix:        "Give every member the same settings.",
	},
	{
		ID: "bond/offload", Class: ClassConfig,
		Summary:    "The members of a bond kept an RDMA device each (a warning).",
		Needs:      "`ip link` and `rdma link`",
		Why:        "The bond is not offloaded, so RDMA neither fails over nor spreads across its members.",
		FirstCheck: "See whether the members are on different adapters.",
		Fix:        "Bond two ports of one adapter, in a mode that its driver offloads.",
	},
	{
		ID: "bond/balance", Class: ClassTraffic, Since: 2,
		Summary:    "One member of a busy bond carries nearly everything (a warning).",
		Needs:      "two dated readings of `ethtool -S` for every member",
		Why:        "Each queue pair stays on one member, so the traffic gets the bandwidth of one link.",
		FirstCheck: "Count the application's queue pairs to each peer: a single one can never use more than one member.",
		Fix: "Open more queue pairs to each peer, as with NCCL_IB_QPS_PER_CONNECTION=4, " +
			"and set the bond's xmit_hash_policy to layer3+4.",
	},
}

// bondPartners returns the other members of the port's bond.
func (p port) bondPartners() []port {
	var partners []port
	if bond := p.rdma().Bond; bond != nil {
		for _, member := range bond.Members {
			if member != p.Port {
				partners = append(partners, port{fabric.Endpoint{Device: p.Device, Port: member}, p.view})
			}
		}
	}
	return partners
}

func sameOnMembers[T comparable](status Status, what string, own, other fabric.Fact[T], partner port) outcome {
	switch {
	case !own.Known():
		return unknown("every member's "+what, own.Gap())
	case !other.Known():
		return unknown("every member's "+what, other.Gap())
	case own.Value() == other.Value():
		return pass("the bond's members agree")
	}
	return outcome{status: status, message: "the bond's members differ in " + what}.want("the same on every member").
		got("%v here, %v on %s", own.Value(), other.Value(), partner.Port.Name).from(own.Source(), other.Source())
}

func bondSymmetry(p port) outcome {
	partners := p.bondPartners()
	if len(partners) == 0 {
		return skip("the port has no partner in a bond")
	}
	dscp := p.profile.RoCE.DSCP
	var outcomes []outcome
	for _, partner := range partners {
		own, other := p.Port, partner.Port
		due := func(o outcome, setting check[port]) outcome {
			return o.following(p, setting).following(partner, setting)
		}
		outcomes = append(outcomes,
			due(sameOnMembers(Fail, "MTU", own.MTU, other.MTU, partner), mtuCheck),
			due(sameOnMembers(Fail, "trust", own.QoS.Trust, other.QoS.Trust, partner), trustCheck),
			due(sameOnMembers(Fail, "PFC", own.QoS.PFC, other.QoS.PFC, partner), pfcCheck),
			sameOnMembers(Warn, "speed", own.Speed, other.Speed, partner))
		if own.QoS.Trust.Value() != fabric.TrustPCP {
			o := sameOnMembers(Fail, "RoCE priority", own.QoS.PriorityOf(dscp), other.QoS.PriorityOf(dscp), partner)
			outcomes = append(outcomes, due(o, mapCheck))
		}
	}
	o := gravest(outcomes...)
	if speed := p.Port.Speed.Value(); o.status == Pass {
		o = o.got("%d x %v; one queue pair is limited to %v", len(partners)+1, speed, speed)
	}
	return o
}

func bondOffload(p port) outcome {
	switch bond := p.rdma().Bond; {
	case bond == nil:
		return skip("the port is in no bond")
	case driver.OfRDMA(p.Port).Software != nil:
		return skip("Soft-RoCE sends through the bond itself")
	case bond.Unmerged:
		return warn("the bond is not offloaded: its members have an RDMA device each").want("one RDMA device for the bond").
			got("%s in %s", p.rdma().Device, bond.Name).from(bond.Source)
	default:
		return pass("the bond has one RDMA device").from(bond.Source)
	}
}

// A bond is lopsided when one member runs at this share of its own rate, and carries this share of the bond's bytes.
const busyMember, lopsided = 0.5, 0.95

func bondBalance(p port) outcome {
	partners := filter(p.bondPartners(), func(other port) bool { return !isDown(other.Port) })
	if len(partners) == 0 || p.rdma().Bond.Unmerged || p.rdma().Bond.Mode == "active-backup" {
		return skip("the port shares its traffic with no other")
	}
	sent := shareOfBond(p, partners, "sends", fabric.TxPriorityBytes, fabric.TxRDMABytes)
	received := shareOfBond(p, partners, "receives", fabric.RxPriorityBytes, fabric.RxRDMABytes)
	if received.status == Warn {
		received = received.fixedBy("Have the senders open more queue pairs, and have the switch hash its port-channel on UDP ports too.")
	}
	return gravest(sent, received)
}

// wireBytes prefers the counters of the wire, because an offloaded bond may count all its RDMA on one member.
func (p port) wireBytes(byPriority, ofRDMA fabric.Counter) measurement {
	const what = "a count of each member's bytes"
	m := p.measure(what, p.listed(p.everyPriority(byPriority))...)
	if m.read > 0 || p.Port.SharesWithBond(p.Port.Counters.Feed(ofRDMA.Total())) {
		return m
	}
	return p.measure(what, ofRDMA.Total())
}

func shareOfBond(p port, partners []port, verb string, byPriority, ofRDMA fabric.Counter) outcome {
	var rates []float64
	var sources []fabric.Source
	total := 0.0
	for _, member := range append([]port{p}, partners...) {
		m := member.wireBytes(byPriority, ofRDMA)
		rate, dated := m.PerSecond()
		if !m.complete() {
			return m.unseen().optional("bonds")
		} else if !dated {
			return unknown("a rate", p.undated()).optional("bonds")
		}
		rates, total, sources = append(rates, rate), total+rate, append(sources, m.sources()[0])
	}
	switch speed := p.Port.Speed; {
	case !speed.Known():
		return unknown("the link speed", speed.Gap()).optional("bonds")
	case total < busyMember*speed.Value().BytesPerSecond():
		return skip("the bond is not busy")
	case rates[0] < lopsided*total:
		return pass("the member leaves traffic to the others").from(sources...)
	}
	return warn("one member "+verb+" nearly all of the bond's traffic").want("a share on each member").
		got("%.0f of %.0f Gb/s", rates[0]*8/1e9, total*8/1e9).from(sources...)
}
