package rules

import (
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "net/mtu", Class: ClassConfig,
			Summary:    "The port cannot carry the profile's RoCE MTU.",
			Needs:      "`ip link`, or the switch's configuration",
			Why:        "Connections fall back to smaller packets, or, where the application fixes the size, large packets are dropped until retries run out.",
			FirstCheck: "Read the MTU of the port and of any bond or VLAN above it; on a switch, also that of the no-drop class.",
			Fix:        "Raise the MTU to the RoCE MTU plus 96 bytes or more, on the switches first; `rocevet tune` writes the commands.",
		}},
		hostPorts:   []check[port]{{"net/mtu", hostMTU}},
		switchPorts: []check[port]{{"net/mtu", switchMTU}},
	})
}

func (p port) leastMTU() fabric.Bytes { return p.profile.RoCE.MTU + driver.MTUOverhead(p.Port) }

// judgeMTU compares one IP MTU with what the profile's RoCE MTU needs.
func (p port) judgeMTU(of string, mtu fabric.Fact[fabric.Bytes]) outcome {
	if !mtu.Known() {
		return unknown("the MTU of "+of, mtu.Gap())
	}
	o := p.pass("the MTU carries the RoCE MTU")
	if mtu.Value() < p.leastMTU() {
		o = fail(fmt.Sprintf("the MTU of %s is too small for RoCE MTU %d", of, p.profile.RoCE.MTU))
	}
	return o.want("at least %d", p.leastMTU()).from(mtu.Source()).
		got("%d, which gives RoCE MTU %d", mtu.Value(), fabric.RoCEMTU(mtu.Value(), driver.MTUOverhead(p.Port)))
}

func (p port) judgeNetdevMTU(of, netdev string, mtu fabric.Fact[fabric.Bytes]) outcome {
	o := p.judgeMTU(of, mtu)
	if o.status != Fail {
		return o
	}
	return p.withMTUFix(o, netdev)
}

func hostMTU(p port) outcome {
	rdma := p.rdma()
	outcomes := []outcome{p.judgeNetdevMTU("the port", netdevOrBond(p.Port), p.Port.MTU)}
	if active, ok := rdma.ActiveMTU.Get(); ok && !p.Port.MTU.Known() {
		if active < p.profile.RoCE.MTU {
			outcomes[0] = fail(fmt.Sprintf("the MTU of the port is too small for RoCE MTU %d", p.profile.RoCE.MTU)).
				want("at least %d", p.leastMTU()).got("active RoCE MTU %d", active).from(rdma.ActiveMTU.Source())
		} else if !driver.OfRDMA(p.Port).OverstatesActiveMTU {
			outcomes[0] = p.pass("the MTU carries the RoCE MTU").got("active RoCE MTU %d", active).from(rdma.ActiveMTU.Source())
		}
	}
	for _, upper := range rdma.Uppers {
		o := p.judgeNetdevMTU("a netdev above the port", upper.Name, upper.MTU)
		if o.status == Fail {
			o.found = upper.Name + ": " + o.found
			if upper.Kind != "bond" {
				o = p.excuseOtherNetwork(o)
			}
		}
		outcomes = append(outcomes, o)
	}
	return gravest(outcomes...)
}

// excuseOtherNetwork softens the failure of one VLAN while an address on
// another has room: the small one may be for management.
func (p port) excuseOtherNetwork(o outcome) outcome {
	rdma := p.rdma()
	if !rdma.GIDs.Known() {
		return unknown("which of the port's netdevs carries RoCE", rdma.GIDs.Gap())
	}
	for _, gid := range rdma.GIDs.Value() {
		mtu := p.Port.MTU
		if at := slices.IndexFunc(rdma.Uppers, func(u fabric.Upper) bool { return u.Name == gid.Netdev }); at >= 0 {
			mtu = rdma.Uppers[at].MTU
		} else if gid.Netdev != p.Port.Name {
			continue
		}
		if gid.Routable() && !mtu.Known() {
			return unknown("the MTU of the port's other netdevs", mtu.Gap())
		}
		if gid.Routable() && mtu.Value() >= p.leastMTU() {
			o.status, o.message = Warn, "one of the port's addresses is on a netdev with too small an MTU"
			return o
		}
	}
	return o
}

func switchMTU(p port) outcome {
	outcomes := []outcome{p.judgeMTU("the switch port", p.Port.MTU)}
	if own := p.roceClass().MTU; own.Known() || own.Gap().Reason != fabric.Absent {
		o := p.judgeMTU("the RoCE class", own)
		if o.status == Fail && own.Source().Origin == fabric.Defaulted {
			o.status, o.message = Warn, fmt.Sprintf("the RoCE class states no MTU, and the default is too small for RoCE MTU %d", p.profile.RoCE.MTU)
		}
		outcomes = append(outcomes, o)
	}
	outcomes = append(outcomes, p.judgeGateways()...)
	o := gravest(outcomes...)
	if at := slices.IndexFunc(outcomes, func(o outcome) bool { return o.status == Unknown }); at >= 0 && o.status == Warn {
		return outcomes[at] // a warning must not hide what may be a failure
	}
	return o
}
