package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/likeness"
	"github.com/rocevet/rocevet/internal/judge/vote"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "fabric/outlier", Class: ClassConfig,
			Summary: "A device differs from most others of its kind in firmware, driver, kernel or OS, MTU, DCQCN settings, " +
				"thresholds or alpha (a warning).",
			Needs:      "three or more devices of one kind",
			Why:        "A device that is valid but different behaves differently under load, and defaults change between releases.",
			FirstCheck: "Ask whether the difference is meant, or whether the device missed a rollout.",
			Fix:        "Give the device the value that its peers have. If a host is meant to differ, give it a role of its own.",
		}},
		across: []func(*audit){hostOutliers, switchOutliers},
	})
}

// trait is one setting, among the devices that should share its value.
type trait struct{ group, name, advice string }

// setting is one value of a trait, on a port or on a whole device.
type setting struct {
	about  subject
	value  string
	source fabric.Source
	// also names the other ports of a switch that have the value, since they usually share a profile.
	also []string
	// fix takes the usual value, and replaces the trait's advice. It may be nil.
	fix func(usual string) string
}

// poll holds each trait's values. Those of one device follow each other.
type poll struct {
	settings map[trait][]*setting
	order    []trait
}

// cast returns the setting that now stands for the subject, or nil if the fact is unknown.
func cast[T any](p *poll, s setting, t trait, fact fabric.Fact[T]) *setting {
	if !fact.Known() {
		return nil
	}
	s.value, s.source = fmt.Sprint(fact.Value()), fact.Source()
	earlier := p.settings[t]
	if earlier == nil {
		p.order = append(p.order, t)
	}
	for i := len(earlier) - 1; i >= 0 && earlier[i].about.device == s.about.device; i-- {
		switch same := earlier[i]; {
		case same.value != s.value:
		case same.about == s.about:
			return same
		case s.about.kind == fabric.Switch:
			same.also = append(same.also, s.about.port)
			return same
		}
	}
	added := new(s)
	p.settings[t] = append(earlier, added)
	return added
}

func hostOutliers(a *audit) {
	for _, g := range a.hostGroups() {
		if len(g.Hosts) < likeness.LeastPeers {
			continue
		}
		votes := &poll{settings: map[trait][]*setting{}}
		for _, h := range g.Hosts {
			for _, p := range h.Rails {
				a.portAt(fabric.Endpoint{Device: h.Device, Port: p}).castHostTraits(votes)
			}
		}
		a.reportOutliers(votes, "hosts")
	}
}

func (p port) castHostTraits(votes *poll) {
	host, own := setting{about: subject{device: p.Device.Name, kind: fabric.Host}}, setting{about: subjectOf(p.Endpoint)}
	role, adapter := p.roleOn(p.Device), likeness.Adapter(p.Port)
	cast(votes, host, trait{"", "the kernel", "Boot the kernel that the other hosts run."}, p.Device.Version)
	// Where the role lists versions, cluster/versions judges them.
	if len(role.Driver) == 0 {
		cast(votes, host, trait{adapter, "the driver", "Install the driver that the other hosts have, and reboot."}, p.driverVersion())
	}
	if len(role.Firmware) == 0 {
		advice := "Install the firmware that the other hosts have, and reset the adapter or power the host off and on."
		cast(votes, own, trait{adapter, "the firmware", advice}, likeness.Firmware(p.Port))
	}
	parameters := p.rdma().Congestion.Parameters
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		advice := "Set the parameter as on the other hosts, and in whatever sets it at boot."
		cast(votes, own, trait{adapter + " " + p.Port.Speed.Value().String(), "DCQCN's " + name, advice}, parameters[name])
	}
	own.fix = func(usual string) string {
		mtu, _ := fabric.ParseBytes(usual) // cast wrote it
		return driver.SetMTU(cmp.Or(p.Port.Aggregate, p.netdev()), mtu)
	}
	cast(votes, own, trait{group: p.Port.Name, name: "the MTU"}, p.Port.MTU)
}

// driverVersion has one value for all the drivers that came with their kernel, whose release they give as their version.
func (p port) driverVersion() fabric.Fact[string] {
	return fabric.Map(p.nic().DriverVersion, func(version string) string {
		const longest = 31 // of what ethtool gives
		if kernel := p.Device.Version.Value(); version == kernel[:min(len(kernel), longest)] {
			return "the kernel's own"
		}
		return version
	})
}

// portKind is all that the traits of a switch's port depend on.
type portKind struct {
	class *fabric.Class
	role  *profiles.Role
	speed fabric.Speed
	cable fabric.Metres
}

func switchOutliers(a *audit) {
	votes := &poll{settings: map[trait][]*setting{}}
	for _, d := range a.model.Devices {
		if d.Kind != fabric.Switch || len(a.model.Devices) < likeness.LeastPeers {
			continue
		}
		tier := a.tierOf(d)
		// The ports of a switch mostly share their class, so only the first of a kind is polled.
		chosen, unlisted := map[portKind][]*setting{}, &fabric.Class{}
		for _, own := range d.Ports {
			if !a.inScope[own] {
				continue
			}
			p := a.portAt(fabric.Endpoint{Device: d, Port: own})
			kind := portKind{p.roceClassIn(unlisted), p.roleOn(p.peers[own].Device), own.Speed.Value(), own.Cable.Value()}
			settings, polled := chosen[kind]
			if !polled {
				chosen[kind] = p.castSwitchTraits(votes, tier)
			}
			for _, s := range settings {
				s.also = append(s.also, own.Name)
			}
		}
	}
	a.reportOutliers(votes, "switches")
}

// tierOf names what like switches share: their system, their place in the fabric, and the roles of their hosts.
func (a *view) tierOf(d *fabric.Device) string {
	var roles []string
	for _, p := range d.Ports {
		if peer := a.peers[p]; a.inScope[peer.Port] && peer.Device.Kind == fabric.Host {
			roles = append(roles, a.roleOn(peer.Device).Name)
		}
	}
	place := d.Role.Value()
	if place == "" && roles != nil {
		place = "edge"
	}
	slices.Sort(roles)
	return string(d.OS) + " " + place + " " + strings.Join(slices.Compact(roles), " ")
}

// castSwitchTraits returns the settings that stand for the port.
func (p port) castSwitchTraits(votes *poll, tier string) []*setting {
	cast(votes, setting{about: subject{device: p.Device.Name, kind: fabric.Switch}},
		trait{tier, "the OS version", "Install the release that the other switches run."}, p.Device.Version)
	const ecn = "Give the port the ECN profile that the other switches use."
	const buffer = "Give the port the buffer profile that the other switches use."
	own, class := setting{about: subjectOf(p.Endpoint)}, p.roceClass()
	group := tier + " " + p.roleOn(p.peers[p.Port].Device).Name + " " + p.Port.Speed.Value().String()
	alpha := fabric.Map(class.Buffer.Alpha, func(alpha float64) string {
		if alpha > 0 && alpha < 1 {
			return "1/" + strconv.FormatFloat(1/alpha, 'g', 4, 64)
		}
		return strconv.FormatFloat(alpha, 'g', 4, 64)
	})
	sized := group + " " + p.Port.Cable.Value().String() + " " + p.Device.Platform.Value()
	return slices.DeleteFunc([]*setting{
		cast(votes, own, trait{group, "Kmin", ecn}, class.ECN.Min),
		cast(votes, own, trait{group, "Kmax", ecn}, class.ECN.Max),
		cast(votes, own, trait{group, "Pmax", ecn}, class.ECN.Pmax),
		cast(votes, own, trait{group, "the pause threshold", buffer}, class.Buffer.PauseAt),
		cast(votes, own, trait{group, "alpha", buffer}, alpha),
		cast(votes, own, trait{sized, "the headroom", buffer}, class.Buffer.Headroom),
	}, func(s *setting) bool { return s == nil })
}

func (a *audit) reportOutliers(votes *poll, devices string) {
	for _, t := range votes.order {
		ballot, valuesOn := countDevices(votes.settings[t])
		if ballot.Voters() < likeness.LeastPeers {
			continue
		}
		var odd []*setting
		usual, _ := ballot.Winner()
		agreeing := ballot.Votes(usual)
		for _, s := range votes.settings[t] {
			if s.value == usual {
				continue
			}
			if _, isOdd := ballot.Odd(s.value); isOdd {
				if odd = append(odd, s); slices.Contains(valuesOn[s.about.device], usual) {
					agreeing-- // a device with both values is not among those that agree
					delete(valuesOn, s.about.device)
				}
			}
		}
		for _, s := range odd {
			o := warn(t.name+" differs from that of most devices of the same kind").fixedBy(t.advice).
				want("%s, as on %d of %d %s", usual, agreeing, ballot.Voters(), devices).got("%s", s.value).from(s.source)
			if s.also != nil {
				o.found += ", as on its ports " + strings.Join(s.also, ", ")
			}
			if s.fix != nil {
				o = o.fixedBy(s.fix(usual))
			}
			a.report("fabric/outlier", s.about, o)
		}
	}
}

// countDevices gives each device one vote, for all the values that it has.
func countDevices(settings []*setting) (ballot vote.Ballot[string], valuesOn map[string][]string) {
	valuesOn = map[string][]string{}
	for i, s := range settings {
		device := s.about.device
		if !slices.Contains(valuesOn[device], s.value) {
			valuesOn[device] = append(valuesOn[device], s.value)
		}
		if i+1 == len(settings) || settings[i+1].about.device != device {
			ballot.Cast(1, valuesOn[device]...)
		}
	}
	return ballot, valuesOn
}
