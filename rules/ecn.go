package rules

import (
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "ecn/enabled", Class: ClassConfig,
			Summary:    "The switch's RoCE queue does not mark, or the NIC does not answer marks and CNPs.",
			Needs:      "the NIC's DCQCN settings (/sys/class/net/DEV/ecn), or the switch's configuration",
			Why:        "Senders never slow down, so congestion ends in pause or in drops.",
			FirstCheck: "On a switch, follow the RoCE queue to its WRED profile: some platform templates have none.",
			Fix:        "Attach a WRED profile with ECN marking to the RoCE queue; `rocevet tune` derives its thresholds.",
		}},
		hostPorts:   []check[port]{{"ecn/enabled", nicReacts}},
		switchPorts: []check[port]{{"ecn/enabled", queueMarks}},
	})
}

func nicReacts(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	congestion, priority := &p.rdma().Congestion, p.profile.RoCE.Priority
	judge := func(on fabric.Fact[bool], side driver.ECNSide, fault string) outcome {
		switch {
		case !on.Known():
			return unknown("whether the NIC uses ECN", on.Or(fabric.Unknown[bool](congestion.Gap)).Gap())
		case on.Value():
			return p.pass("the NIC answers marks and CNPs").from(on.Source())
		}
		o := fail(fault).want("enabled on priority %v", priority).got("disabled").from(on.Source())
		w := p.commands()
		if !w.SetsECN() {
			return o.fixedBy("Turn DCQCN on in the driver: " + strings.Join(driver.ECNSwitches(), ", ") + ".")
		}
		return o.fixedBy(w.ECN(side, priority, true)).verifiedBy(w.ShowECN(side, priority)).undoneBy(w.ECN(side, priority, false))
	}
	return gravest(
		judge(congestion.React.At(priority), driver.React, "the NIC does not slow down on CNPs"),
		judge(congestion.Notify.At(priority), driver.Notify, "the NIC does not answer ECN marks with CNPs"),
	)
}

func queueMarks(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	ecn := p.roceClass().ECN
	low, high := ecn.Min.Value(), ecn.Max.Value()
	switch {
	case ecn.Drops.Value() && !ecn.Enabled.Value():
		return fail("the RoCE queue drops in place of marking").want("ECN marking").got("WRED without ECN").from(ecn.Drops.Source())
	case !ecn.Enabled.Known():
		return unknown("whether the RoCE queue marks", ecn.Enabled.Gap())
	case !ecn.Enabled.Value():
		return fail("the RoCE queue does not mark").want("ECN marking").got("off").from(ecn.Enabled.Source())
	case ecn.Pmax.Known() && ecn.Pmax.Value() == 0 && ecn.Max.Known():
		return warn("the RoCE queue marks nothing below Kmax").want("a marking probability above zero").got("Pmax 0").from(ecn.Pmax.Source())
	case ecn.Min.Known() && ecn.Max.Known() && low.Unit == high.Unit && low.Amount > high.Amount:
		return warn("the RoCE queue's Kmin is above its Kmax").want("Kmin at or below Kmax").got("%v and %v", low, high).from(ecn.Min.Source())
	}
	return p.pass("the RoCE queue marks").from(ecn.Enabled.Source())
}
