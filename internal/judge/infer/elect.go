package infer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/vote"
	"github.com/rocevet/rocevet/profiles"
)

// choice is a value of the draft, with what supports it.
type choice[T any] struct {
	value   T
	support string
}

// convention holds the keys that a draft sets.
type convention struct {
	dscp, cnpDSCP         choice[fabric.DSCP]
	priority, cnpPriority choice[fabric.Priority]
	mtu                   choice[fabric.Bytes]
	trust                 choice[profiles.Trust]
	pfc, ecn              choice[profiles.Mode]
	also                  fabric.PrioritySet
}

const notSeen = "not seen: the default"

// choose takes the winner or, without votes, the first of preferred.
func choose[T cmp.Ordered](b vote.Ballot[T], what string, preferred ...T) choice[T] {
	value, ok := b.Winner(preferred...)
	if !ok {
		return choice[T]{preferred[0], notSeen}
	}
	return choice[T]{value, support(b, value, what)}
}

func support[T cmp.Ordered](b vote.Ballot[T], value T, what string) string {
	return fmt.Sprintf("%s %d of %d ports", what, b.Votes(value), b.Voters())
}

func elect(voters []voter, defaults *profiles.Profile) convention {
	var c convention
	paused := poll(voters, func(v voter) ([]fabric.Priority, bool) { return v.Port.QoS.PFC.Value().List(), v.Port.QoS.PFC.Known() })
	c.electRoCE(voters, paused, defaults.RoCE)
	c.electCNP(voters, defaults.CNP)
	c.mtu = choose(poll(voters, roceMTU), "fits", defaults.RoCE.MTU)

	c.pfc = mode(paused, c.priority.value, profiles.Unused)
	for priority := range fabric.Priority(fabric.PriorityCount) {
		if priority != c.priority.value && paused.Carried(priority) {
			c.also |= fabric.Priorities(priority)
		}
	}
	c.ecn = mode(poll(voters, marking), c.priority.value, profiles.Ignored)
	if c.pfc.value != profiles.Needed || paused.Voters() == 0 {
		c.electGlobalPause(voters)
	}

	c.trust = choose(pollFact(voters, func(v voter) fabric.Fact[profiles.Trust] {
		return fabric.Map(v.Port.QoS.Trust, func(trust fabric.Trust) profiles.Trust { return profiles.Trust(trust) })
	}), "trusted by", defaults.Trust)
	// A NIC that nobody has set up trusts PCP, which is a class only if it has PFC.
	switch {
	case c.trust.value != profiles.TrustDSCP && c.pfc.value != profiles.Needed:
		c.trust = choice[profiles.Trust]{profiles.TrustAny, "most ports give RoCE no class of its own"}
	case c.trust.value == profiles.Trust(fabric.TrustNone):
		c.trust = choice[profiles.Trust]{defaults.Trust, "most ports trust nothing, and PFC needs a marking"}
	}
	return c
}

// electGlobalPause recognises a fabric without PFC in which most ports have 802.3x pause.
func (c *convention) electGlobalPause(voters []voter) {
	b := poll(voters, func(v voter) ([]profiles.Mode, bool) {
		pause, known := v.Port.QoS.GlobalPause.Get()
		if pause.Receive && pause.Transmit {
			return []profiles.Mode{profiles.GlobalPause}, known
		}
		return nil, known
	})
	if c.also != 0 || b.Voters() == 0 || !b.Carried(profiles.GlobalPause) {
		return
	}
	c.pfc = choice[profiles.Mode]{profiles.GlobalPause, support(b, profiles.GlobalPause, "802.3x pause is on for")}
	if c.ecn.support == notSeen {
		c.ecn = choice[profiles.Mode]{profiles.Ignored, "not seen, and 802.3x pause does not need it"}
	}
}

// electRoCE follows the hosts' ToS if they set one. Otherwise it starts from
// the priority that has PFC or, failing that, ECN.
func (c *convention) electRoCE(voters []voter, paused vote.Ballot[fabric.Priority], defaults profiles.RoCE) {
	sent := poll(voters, func(v voter) ([]fabric.DSCP, bool) {
		if v.Port.RDMA == nil {
			return nil, false
		}
		dscp := v.Port.RDMA.ToS().Value().DSCP()
		return []fabric.DSCP{dscp}, dscp != 0
	})
	special := choose(paused, "has PFC on", defaults.Priority)
	if !paused.Carried(special.value) {
		special = choose(poll(voters, marking), "has ECN on", defaults.Priority)
	}
	if sent.Voters() > 0 {
		c.dscp = choose(sent, "the default ToS of", defaults.DSCP)
		if c.priority = mappedPriority(voters, c.dscp.value, special.value); c.priority.support == notSeen {
			c.priority = special
		}
		return
	}
	c.priority = special
	mapped := poll(voters, func(v voter) (codes []fabric.DSCP, known bool) {
		for dscp := range fabric.DSCP(fabric.DSCPCount) {
			priority := v.Port.QoS.PriorityOf(dscp)
			if known = known || priority.Known(); priority.Known() && priority.Value() == special.value {
				codes = append(codes, dscp)
			}
		}
		return codes, known
	})
	c.dscp = choose(mapped, "maps to the priority on", defaults.DSCP, fabric.DSCP(special.value))
}

func (c *convention) electCNP(voters []voter, defaults profiles.CNP) {
	c.cnpDSCP = choose(pollFact(voters, func(v voter) fabric.Fact[fabric.DSCP] {
		if v.Port.RDMA == nil {
			return fabric.Fact[fabric.DSCP]{}
		}
		return v.Port.RDMA.Congestion.CNPDSCP
	}), "sent by", defaults.DSCP)
	if c.cnpPriority = mappedPriority(voters, c.cnpDSCP.value, defaults.Priority); c.cnpDSCP.value == c.dscp.value {
		c.cnpPriority = c.priority
	}
}

func mappedPriority(voters []voter, dscp fabric.DSCP, preferred fabric.Priority) choice[fabric.Priority] {
	return choose(poll(voters, func(v voter) ([]fabric.Priority, bool) {
		priority, known := v.Port.QoS.PriorityOf(dscp).Get()
		return []fabric.Priority{priority}, known && priority != fabric.NoPriority
	}), "where the DSCP lands on", preferred)
}

// mode makes a mechanism required unless most ports are known to lack it.
func mode(b vote.Ballot[fabric.Priority], priority fabric.Priority, otherwise profiles.Mode) choice[profiles.Mode] {
	switch {
	case b.Voters() == 0:
		return choice[profiles.Mode]{profiles.Needed, notSeen}
	case b.Carried(priority):
		return choice[profiles.Mode]{profiles.Needed, support(b, priority, "on for")}
	}
	return choice[profiles.Mode]{otherwise, support(b, priority, "on for only")}
}

// marking lists the priorities in which a switch marks, or a NIC reacts.
func marking(v voter) (priorities []fabric.Priority, known bool) {
	for priority := range fabric.Priority(fabric.PriorityCount) {
		on := v.Port.QoS.ClassAt(priority).ECN.Enabled
		if v.Port.RDMA != nil {
			on = v.Port.RDMA.Congestion.React.At(priority)
		}
		if known = known || on.Known(); on.Value() {
			priorities = append(priorities, priority)
		}
	}
	return priorities, known
}

func roceMTU(v voter) ([]fabric.Bytes, bool) {
	mtu := fabric.RoCEMTU(v.Port.MTU.Value(), driver.MTUOverhead(v.Port))
	return []fabric.Bytes{mtu}, mtu > 0
}

// yaml returns the convention's keys. With replacesAlso it gives pfc.also even when that is empty.
func (c convention) yaml(replacesAlso bool) string {
	var text strings.Builder
	text.WriteString("roce:\n" + line("  dscp", c.dscp) + line("  priority", c.priority) + line("  mtu", c.mtu))
	text.WriteString("cnp:\n" + line("  dscp", c.cnpDSCP) + line("  priority", c.cnpPriority))
	text.WriteString(line("trust", c.trust) + "pfc:\n" + line("  mode", c.pfc))
	if c.also != 0 {
		fmt.Fprintf(&text, "  also: [%v]\n", c.also)
	} else if replacesAlso {
		text.WriteString("  also: []\n")
	}
	text.WriteString("ecn:\n" + line("  mode", c.ecn))
	return text.String()
}

func line[T any](key string, c choice[T]) string {
	return fmt.Sprintf("%-18s # %s\n", fmt.Sprintf("%s: %v", key, c.value), c.support)
}
