package rules

import (
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/likeness"
	"github.com/rocevet/rocevet/internal/judge/vote"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: ruleSpeed, Class: ClassLink, Since: 2,
			Summary:    "A link is slower than the host's role says, than its other end is set to, or than the links like it (a warning).",
			Needs:      "`ethtool NETDEV`, and a role with `speed`, the other end, or three or more links of one kind",
			Why:        "A collective job runs at the pace of its slowest link, and the switch pauses the senders behind it.",
			FirstCheck: "Compare the speed and the lanes in `ethtool NETDEV` with the advertised modes, and with the switch port.",
			Fix:        "Set the same speed at both ends. If it is set already, reseat or replace the cable or optics.",
		}},
		across: []func(*audit){hostSpeeds, switchSpeeds},
	})
}

const ruleSpeed = "link/speed"

type speedBallots map[string]*vote.Ballot[fabric.Speed]

// hostSpeeds gives each port one finding, from the surest yardstick that it falls short of.
func hostSpeeds(a *audit) {
	peers := map[*fabric.Device]speedBallots{}
	for _, g := range a.hostGroups() {
		speeds := g.Speeds()
		for _, h := range g.Hosts {
			peers[h.Device] = speeds
		}
	}
	for _, d := range a.model.Devices {
		if d.Kind != fabric.Host {
			continue
		}
		rails := a.railsOf(d)
		for _, rail := range rails {
			if p := a.portAt(fabric.Endpoint{Device: d, Port: rail}); !isDown(rail) {
				o := gravest(p.speedOfRole(rails, peers[d]), p.speedOfOtherEnd(), p.speedOfPeers(rails, peers[d]))
				a.report(ruleSpeed, subjectOf(p.Endpoint), o.withoutNames(rail))
			}
		}
	}
}

func (p port) atSpeed(o outcome) outcome {
	if o.fired() && p.Device.Kind == fabric.Host {
		o = o.verifiedBy("ethtool " + p.netdev())
	}
	return o.got("%v", p.Port.Speed.Value()).from(p.Port.Speed.Source())
}

func (p port) speedOfRole(rails []*fabric.Port, peers speedBallots) outcome {
	role, speed := p.roleOn(p.Device), likeness.LinkSpeed(p.Port)
	if role.Speed == 0 {
		return outcome{}
	}
	if speed.Value() >= role.Speed {
		return p.atSpeed(p.pass("the link has the speed of its role")).want("%v, as the role %s says", role.Speed, role.Name)
	}
	// A host may have slower ports beside those that its role counts, as for storage.
	fast, usuallyFast := 0, 0
	if p.model.Way != nil { // the other rails are out of scope, and still count
		rails = p.Device.Ports
	}
	for _, rail := range rails {
		if likeness.LinkSpeed(rail).Value() >= role.Speed || isDown(rail) {
			fast++
		}
	}
	for name := range peers {
		if usual, _ := peers[name].Winner(); usual >= role.Speed {
			usuallyFast++
		}
	}
	if role.Ports > 0 && len(role.PortNames) == 0 {
		if own := peers[p.Port.Name]; fast >= role.Ports || own != nil && usuallyFast >= role.Ports && own.Carried(speed.Value()) {
			return outcome{}
		}
	}
	if !speed.Known() {
		return unknown("the link speed", speed.Gap()).needed()
	}
	return p.atSpeed(fail("the link is slower than its role says")).want("%v, as the role %s says", role.Speed, role.Name)
}

// statedSpeed leaves out a default, and the speed of a virtual function, which a hypervisor may limit.
func statedSpeed(p *fabric.Port) fabric.Speed {
	if p == nil || p.Speed.Source().Origin == fabric.Defaulted || p.NIC != nil && p.NIC.Virtual {
		return 0
	}
	return likeness.LinkSpeed(p).Value()
}

// speedOfOtherEnd compares two ends, which on a working link run alike. So one of the values is only what its port is set to.
func (p port) speedOfOtherEnd() outcome {
	far := p.peers[p.Port]
	own, other := statedSpeed(p.Port), statedSpeed(far.Port)
	if own == 0 || other == 0 {
		return outcome{}
	}
	o := p.pass("the link is as fast as its other end")
	if own < other {
		o = fail("the link is slower than its other end")
		// The switch may be set to the most that it negotiates, or its file may be older than the host's.
		role := p.roleOn(p.Device)
		if role.Speed > 0 && own >= role.Speed || p.Device.Kind == fabric.Switch && far.Device.Kind == fabric.Host {
			o.status = Warn
		}
	}
	return p.atSpeed(o).want("%v, as on %s", other, far).from(far.Port.Speed.Source())
}

// speedOfPeers compares a port with its namesakes on like hosts or, without those, with the host's other adapters of its model.
func (p port) speedOfPeers(rails []*fabric.Port, peers speedBallots) outcome {
	speed, known := likeness.LinkSpeed(p.Port).Get()
	if !known {
		return outcome{}
	}
	ballot, among := peers[p.Port.Name], "hosts"
	if ballot == nil || ballot.Voters() < likeness.LeastPeers {
		ballot, among = &vote.Ballot[fabric.Speed]{}, "ports of this host"
		for _, rail := range rails {
			other := likeness.LinkSpeed(rail)
			if other.Known() && rail.NIC != nil && rail.NIC.Firmware.Value() == p.nic().Firmware.Value() {
				ballot.Cast(1, other.Value())
			}
		}
		if p.roleOn(p.Device).Speed > 0 || !p.nic().Firmware.Known() || ballot.Voters() <= likeness.LeastPeers || ballot.Votes(speed) > 1 {
			return outcome{}
		}
	}
	usual, odd := ballot.Odd(speed)
	o := p.pass("the link is as fast as the links like it")
	if odd && speed < usual {
		o = warn("the link is slower than the links like it")
	}
	return p.atSpeed(o).want("%v, as on %d of %d %s", usual, ballot.Votes(usual), ballot.Voters(), among)
}

// switchSpeeds judges the switch ports. Links between switches are alike if they join the same two tiers.
func switchSpeeds(a *audit) {
	type toTier struct {
		from *fabric.Device
		tier string
	}
	var ports []port
	tiers, fastest := map[[2]string]*vote.Ballot[fabric.Speed]{}, map[toTier]fabric.Speed{}
	for _, l := range a.model.Links {
		for _, ends := range [][2]fabric.Endpoint{{l.A, l.B}, {l.B, l.A}} {
			near, far := ends[0], ends[1]
			if near.Device.Kind != fabric.Switch || !a.inScope[near.Port] || !a.inScope[far.Port] || statedSpeed(near.Port) == 0 {
				continue
			}
			if ports = append(ports, a.portAt(near)); far.Device.Kind == fabric.Switch {
				tier := likeness.Stem(far.Device.Name)
				way, key := [2]string{likeness.Stem(near.Device.Name), tier}, toTier{near.Device, tier}
				if tiers[way] == nil {
					tiers[way] = &vote.Ballot[fabric.Speed]{}
				}
				tiers[way].Cast(1, statedSpeed(near.Port))
				fastest[key] = max(fastest[key], statedSpeed(near.Port))
			}
		}
	}
	for _, p := range ports {
		far, speed, o := a.peers[p.Port], statedSpeed(p.Port), p.speedOfOtherEnd()
		own, other := likeness.Stem(p.Device.Name), likeness.Stem(far.Device.Name)
		// A switch whose uplinks are all slower is of another design.
		ballot := tiers[[2]string{own, other}]
		if !o.fired() && far.Device.Kind == fabric.Switch && ballot.Voters() >= likeness.LeastPeers &&
			speed < min(fastest[toTier{p.Device, other}], fastest[toTier{far.Device, own}]) {
			if usual, odd := ballot.Odd(speed); odd && speed < usual {
				o = p.atSpeed(warn("the link is slower than the links like it")).
					want("%v, as on %d of %d links", usual, ballot.Votes(usual), ballot.Voters())
			}
		}
		if far.Device.Kind == fabric.Switch || o.fired() {
			a.report(ruleSpeed, subjectOf(p.Endpoint), o)
		}
	}
}
