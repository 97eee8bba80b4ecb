package rules

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

var agreements = []check[link]{{"fabric/mtu", mtuAgreement}, {"fabric/pfc", pfcAgreement}, {"fabric/dscp", markingAgreement}}

func init() {
	register(topic{rules: agreementRules, links: agreements, whole: []func(*audit){unlinkedHosts}})
}

const bothEnds = "the settings of both ends, and LLDP output or a cabling file that joins them"

var agreementRules = []Rule{
	{
		ID: "fabric/mtu", Class: ClassConfig,
		Summary:    "One end of a link sends RoCE packets that the other is too small for.",
		Needs:      bothEnds,
		Why:        "Small messages and ping work, while full-sized packets are dropped without a word.",
		FirstCheck: "Read the MTU at both ends; on NX-OS also that of the no-drop class.",
		Fix:        "Raise the smaller MTU; `rocevet tune` writes the commands.",
	},
	{
		ID: "fabric/pfc", Class: ClassConfig,
		Summary:    "One end of a link has PFC on the RoCE priority, and the other has not.",
		Needs:      bothEnds,
		Why:        "Pause frames are ignored or never sent, so the class that looks lossless drops.",
		FirstCheck: "Compare the PFC priorities at both ends, as operating and not only as configured.",
		Fix:        "Turn PFC on for the same priority at both ends; `rocevet tune` writes the commands.",
	},
	{
		ID: "fabric/dscp", Class: ClassConfig,
		Summary:    "The two ends of a link put RoCE in different priorities.",
		Needs:      bothEnds,
		Why:        "A pause frame then stops the wrong traffic, while RoCE keeps coming and is dropped.",
		FirstCheck: "Compare the trust mode and the priority of the RoCE DSCP at both ends.",
		Fix:        "Use one trust mode and one map at both ends; `rocevet tune` writes the commands.",
	},
}

// unlinkedHosts speaks for each host port whose other end was not supplied. It
// uses what that end advertises by DCBX, and otherwise says what is missing.
func unlinkedHosts(a *audit) {
	anySwitch := slices.ContainsFunc(a.model.Devices, func(d *fabric.Device) bool { return d.Kind == fabric.Switch })
	for _, d := range a.model.Devices {
		for _, p := range d.Ports {
			if _, linked := a.peers[p]; d.Kind == fabric.Host && a.inScope[p] && !linked {
				a.notSeen("the switch")
				a.judgeUnlinked(a.portAt(fabric.Endpoint{Device: d, Port: p}), anySwitch)
			}
		}
	}
}

func (a *audit) judgeUnlinked(p port, anySwitch bool) {
	var missing outcome
	required := p.profile.Required.SwitchSide
	switch neighbours := p.Port.Neighbours; {
	case slices.ContainsFunc(neighbours, func(n fabric.Neighbour) bool { return n.Supplied }):
		missing = unknown("the other end", fabric.Gap{
			Detail: "its device was supplied, but not that port", Remedy: "supply the whole configuration, or correct the cabling file",
		})
		required = true
	case len(neighbours) == 0 && (anySwitch || required):
		missing = unknown("the other end", fabric.Gap{
			Detail: "nothing says where the cable goes", Remedy: "add `lldpctl` to the host's transcript, or supply a cabling file",
		})
	case required:
		missing = unknown("the other end", fabric.Gap{Detail: "the switch was not supplied", Remedy: "supply the switch's configuration"})
	}
	missing.required = required
	about := subjectOf(p.Endpoint)
	advertiser := slices.IndexFunc(p.Port.Neighbours, func(n fabric.Neighbour) bool { return n.Advertised != nil })
	for _, c := range agreements {
		o := missing
		if advertiser >= 0 {
			n := p.Port.Neighbours[advertiser]
			about.peerDevice, about.peerPort = n.Device, n.Port
			far := fabric.Endpoint{Device: &fabric.Device{Name: n.Device, Kind: fabric.Switch}, Port: &fabric.Port{Name: n.Port, QoS: *n.Advertised}}
			if advertised := c.judge(link{p, port{far, p.view}, n.Source, p.profile}); advertised.status != Unknown {
				o = advertised
			}
		}
		a.report(c.rule, about, o)
	}
}

// disagree builds the outcome of a link whose ends differ. It is the host's to
// fix when the host is the end that departs from the profile.
func (l link) disagree(message string, nearIsWrong bool, setting check[port]) outcome {
	owner, wrong := OwnerNetwork, map[bool]port{true: l.near, false: l.far}[nearIsWrong]
	if wrong.Device.Kind == fabric.Host {
		owner = OwnerHost
	}
	return fail(message).ownedBy(owner).following(wrong, setting)
}

// unknown builds the outcome of a link where the setting of an end is not known.
func (l link) unknown(what string, gap fabric.Gap, setting check[port]) outcome {
	return unknown(what, gap).following(l.near, setting).following(l.far, setting)
}

// compared states a setting of both ends, each value after the prefix.
func compared[T any](o outcome, l link, prefix string, near, far fabric.Fact[T]) outcome {
	if o.onlyCounted {
		return o
	}
	return o.got("%s%v on %s, %s%v on %s", prefix, near.Value(), l.near.Device.Name, prefix, far.Value(), l.far.Device.Name).
		from(near.Source(), far.Source())
}

// roceLimit returns the largest IP packet of the RoCE class that the port takes.
func (p port) roceLimit() fabric.Fact[fabric.Bytes] {
	own := p.roceClass().MTU
	if own.Source().Origin == fabric.Defaulted {
		return p.Port.MTU // net/mtu warns of it
	}
	if own.Gap().Reason == fabric.NotUnderstood || (own.Known() && p.Port.MTU.Known() && own.Value() < p.Port.MTU.Value()) {
		return own
	}
	return p.Port.MTU
}

// mtuAgreement ignores a difference above what RoCE sends: 9000 against 9216 is fine.
func mtuAgreement(l link) outcome {
	near, far := l.near.roceLimit(), l.far.roceLimit()
	if !near.Known() {
		return l.unknown("the MTU at both ends", near.Gap(), mtuCheck)
	}
	if !far.Known() {
		return l.unknown("the MTU at both ends", far.Gap(), mtuCheck)
	}
	overhead := min(driver.MTUOverhead(l.near.Port), driver.MTUOverhead(l.far.Port))
	sends := func(p port, mtu fabric.Bytes) fabric.Bytes {
		if p.Device.Kind == fabric.Host {
			return fabric.RoCEMTU(mtu, driver.MTUOverhead(p.Port))
		}
		return min(fabric.RoCEMTU(mtu, overhead), l.profile.RoCE.MTU)
	}
	o := l.near.pass("each end takes what the other sends")
	largest := max(sends(l.near, near.Value()), sends(l.far, far.Value()))
	if l.far.Device.Kind == fabric.Host { // two hosts agree on the smaller MTU when they connect
		largest = min(largest, l.profile.RoCE.MTU)
	}
	if largest > fabric.RoCEMTU(min(near.Value(), far.Value()), overhead) {
		o = l.disagree("one end's MTU is too small for the RoCE packets that the other sends", near.Value() < far.Value(), mtuCheck)
	}
	o = o.want("at least %d at both ends", largest+overhead)
	return compared(o, l, "", near, far)
}

// mappedPriority returns the priority that the port gives to RoCE.
func (p port) mappedPriority() fabric.Fact[fabric.Priority] {
	class := p.classOf(p.profile.RoCE.DSCP, p.profile.RoCE.Priority)
	return p.priorityOf(class, p.profile.PFC.Mode == profiles.Needed).Or(p.Port.QoS.RoCEPriority)
}

// pfcAgreement ignores a difference on a priority that RoCE does not use.
func pfcAgreement(l link) outcome {
	if l.profile.PFC.Mode == profiles.Ignored {
		return skip("the profile ignores pause")
	}
	near, far := l.near.Port.QoS.PFC, l.far.Port.QoS.PFC
	if !near.Known() {
		return l.unknown("PFC at both ends", near.Gap(), pfcCheck)
	}
	if !far.Known() {
		return l.unknown("PFC at both ends", far.Gap(), pfcCheck)
	}
	differing := near.Value() ^ far.Value()
	o := l.near.pass("both ends agree on PFC for RoCE")
	for _, priority := range []fabric.Fact[fabric.Priority]{fabric.Known(l.profile.RoCE.Priority, fabric.Source{}), l.near.mappedPriority(),
		l.far.mappedPriority()} {
		if !priority.Known() && differing != 0 {
			o = l.unknown("whether RoCE uses a priority on which PFC differs", priority.Gap(), mapCheck)
		}
		if priority.Known() && differing.Has(priority.Value()) {
			nearIsWrong := near.Value().Has(priority.Value()) != l.profile.Lossless().Has(priority.Value())
			o = l.disagree(fmt.Sprintf("only one end has PFC on priority %v", priority.Value()), nearIsWrong, pfcCheck)
			if _, supplied := l.near.peers[l.near.Port]; !supplied && far.Value().Has(priority.Value()) {
				o.message = fmt.Sprintf("the switch advertises PFC on priority %v, and the port has not adopted it", priority.Value())
			}
			break
		}
	}
	o = o.want("the same PFC for RoCE at both ends")
	return compared(o, l, "PFC ", near, far)
}

func markingAgreement(l link) outcome {
	if l.profile.Trust == profiles.TrustAny {
		return skip(noOwnClass)
	}
	wanted := fabric.Trust(l.profile.Trust)
	nearTrust, farTrust := l.near.Port.QoS.Trust, l.far.Port.QoS.Trust
	if nearTrust.Known() && farTrust.Known() {
		if nearTrust.Value() != farTrust.Value() {
			o := l.disagree("the two ends trust different markings", nearTrust.Value() != wanted, trustCheck).
				want("trust %s at both ends", wanted)
			return compared(o, l, "trust ", nearTrust, farTrust)
		}
		if nearTrust.Value() != wanted {
			return skip("neither end trusts the profile's marking")
		}
	}
	near, far := l.near.mappedPriority(), l.far.mappedPriority()
	if !near.Known() {
		return l.unknown("the RoCE priority at both ends", near.Gap(), mapCheck)
	}
	if !far.Known() {
		return l.unknown("the RoCE priority at both ends", far.Gap(), mapCheck)
	}
	unnumbered := l.profile.PFC.Mode != profiles.Needed && (near.Value() == fabric.NoPriority || far.Value() == fabric.NoPriority)
	_, supplied := l.near.peers[l.near.Port] // DCBX does not advertise trust
	o := gravest(l.remarking(l.near, l.far), l.remarking(l.far, l.near), l.near.pass("both ends put RoCE in one priority"))
	switch {
	case near.Value() != far.Value() && !unnumbered:
		o = l.disagree("the two ends put RoCE in different priorities", near.Value() != l.profile.RoCE.Priority, mapCheck)
	case o.status != Pass:
		return o
	case !nearTrust.Known():
		return l.unknown("the trust mode at both ends", nearTrust.Gap(), trustCheck)
	case !farTrust.Known() && supplied:
		return l.unknown("the trust mode at both ends", farTrust.Gap(), trustCheck)
	}
	o = o.want("one priority at both ends")
	return compared(o, l, "priority ", near, far)
}

// remarking follows RoCE whose DSCP the sender rewrites into the receiver's map.
func (l link) remarking(sender, receiver port) outcome {
	remark, ok := sender.roceClass().Remark.Get()
	if !ok || remark == l.profile.RoCE.DSCP || l.profile.Trust != profiles.TrustDSCP {
		return outcome{}
	}
	landed := receiver.Port.QoS.PriorityOf(remark)
	switch {
	case !landed.Known():
		return unknown("where the rewritten DSCP lands", landed.Gap())
	case landed.Value() == receiver.mappedPriority().Value():
		return outcome{}
	}
	return fail("one end rewrites RoCE to a DSCP that the other puts in another priority").ownedBy(OwnerNetwork).
		want("DSCP %d kept", l.profile.RoCE.DSCP).
		got("%s sends DSCP %d, which is priority %v on %s", sender.Device.Name, remark, landed.Value(), receiver.Device.Name).
		from(sender.roceClass().Remark.Source(), landed.Source())
}
