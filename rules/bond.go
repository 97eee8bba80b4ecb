package rules

import (
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules:     bondRules,
		hostPorts: []check[port]{{"bond/symmetry", bondSymmetry}, {"bond/offload", bondOffload}},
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
