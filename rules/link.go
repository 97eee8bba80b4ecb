package rules

import (
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules:       linkRules,
		hostPorts:   []check[port]{{"link/state", hostLinkState}, {"link/errors", linkErrors}, {"link/pcie", pcieBandwidth}},
		switchPorts: []check[port]{{"link/state", switchLinkState}, {"link/errors", ifCounted(linkErrors)}},
	})
}

var linkRules = []Rule{
	{
		ID: "link/state", Class: ClassLink,
		Summary:    "The port is down.",
		Needs:      "`rdma link`, `ibstat` or `ip link`",
		Why:        "Nothing is sent or received through the port.",
		FirstCheck: "See whether the port is shut down at either end, then check the cable, the speed and FEC.",
		Fix:        "Bring the port up at both ends.",
	},
	{
		ID: "link/errors", Class: ClassLink,
		Summary:    "FCS, symbol or ICRC errors are growing.",
		Needs:      "two readings of `ethtool -S` and the RDMA counters, or a capture",
		Why:        "Each damaged frame is a lost packet that PFC cannot prevent.",
		FirstCheck: "Read the optics' power (`ethtool -m`) and FEC mode at both ends. ICRC errors alone point to a device that alters packets.",
		Fix:        "Clean or replace the cable or optics, and set the same FEC mode at both ends.",
	},
	{
		ID: "link/pcie", Class: ClassLink,
		Summary:    "The adapter's PCIe link, or one above it, is slower than its Ethernet link (a warning).",
		Needs:      "the adapter's PCIe speed and width, from sysfs or `lspci -vv`, and the link speed",
		Why:        "The NIC cannot empty its buffer at line rate, so it pauses the switch under load.",
		FirstCheck: "Compare LnkSta with LnkCap in `lspci -vv`.",
		Fix:        "Reseat the adapter, or move it to a slot with enough lanes and speed.",
	},
}

// hostLinkState trusts the RDMA port's own state, except in a bond, which
// stays active while one member is down.
func hostLinkState(p port) outcome {
	state, up, enabled := p.rdma().State, p.Port.Up, p.Port.Enabled
	down := func(message, found string, source fabric.Source) outcome {
		return fail(message).want("ACTIVE").got("%s", found).from(source).verifiedBy("rdma link")
	}
	switch {
	case enabled.Known() && !enabled.Value():
		return down("the port is shut down", "administratively down", enabled.Source()).
			fixedBy("ip link set dev " + p.netdev() + " up").undoneBy("ip link set dev " + p.netdev() + " down")
	case state.Known() && !state.Value().Active:
		return down("the port is down", strings.TrimSuffix(state.Value().Logical+", "+state.Value().Physical, ", "), state.Source()).
			fixedBy("ip link set dev "+p.netdev()+" up", "# if it stays down, check the cable, the switch port, the speed and FEC")
	case up.Known() && !up.Value():
		return down("the port has no link", "no carrier", up.Source())
	case p.rdma().Bond != nil && !up.Known():
		return unknown("the bond member's state", up.Gap())
	case p.rdma().Bond != nil:
		return p.pass("the port is up").from(up.Source())
	case !state.Known():
		return unknown("the RDMA port's state", state.Gap())
	}
	return p.pass("the port is up").got("%s", state.Value().Logical).from(state.Source())
}

// switchLinkState speaks only of linked ports: a spare one may well be down.
func switchLinkState(p port) outcome {
	if _, linked := p.peers[p.Port]; !linked {
		return outcome{}
	}
	switch up, enabled := p.Port.Up, p.Port.Enabled; {
	case enabled.Known() && !enabled.Value() && enabled.Source().Origin != fabric.Defaulted:
		return fail("the switch port is shut down").want("up").got("administratively down").from(enabled.Source())
	case up.Known() && !up.Value():
		return fail("the switch port has no link").want("up").got("down").from(up.Source())
	case up.Known():
		return p.pass("the port is up").from(up.Source())
	case up.Gap().Reason == fabric.Unreliable:
		return unknown("whether the switch port has a link", up.Gap()).needed()
	}
	return outcome{}
}

func linkErrors(p port) outcome {
	keys := totals(fabric.FCSErrors, fabric.SymbolErrors, fabric.ICRCErrors)
	if p.Device.Kind == fabric.Switch {
		keys = append(keys[:1:1], p.everyPriority(fabric.SymbolErrors)...) // few switches print symbol errors
	}
	errors := p.measure("the error counters", keys...)
	return errors.rate(p.profile.Thresholds.LinkErrors, "damaged frames are arriving", "no damaged frames arrived")
}

func pcieBandwidth(p port) outcome {
	pcie, speed, above := p.nic().PCIe, p.Port.Speed, slowestAbove(p.nic().Place)
	switch {
	case p.nic().Virtual || driver.OfRDMA(p.Port).Software != nil:
		return skip("the port has no PCIe link of its own")
	case above != nil && above.Link.Value().Bandwidth() < speed.Value() &&
		(!pcie.Known() || above.Link.Value().Bandwidth() < pcie.Value().Bandwidth()):
		link := above.Link.Value()
		return warn("a PCIe link above the adapter is slower than the port").want("at least %v", speed.Value()).
			got("%g GT/s x%d at %s carries %.0fG", link.GigaTransfers, link.Width, above.Address, link.Bandwidth().InGbps()).
			from(above.Link.Source(), speed.Source()).
			fixedBy("Reseat the riser or the cable of the PCIe switch, and check its lanes and speed in the BIOS.")
	case !pcie.Known():
		return unknown("the PCIe link", pcie.Gap())
	case !speed.Known() && p.Port.Name == fabric.Unnamed && pcie.Value().IsDegraded():
		link := pcie.Value()
		return warn("PCIe trained below the adapter's best").want("%g GT/s x%d", link.MaxGigaTransfers, link.MaxWidth).
			got("%g GT/s x%d carries %.0fG", link.GigaTransfers, link.Width, link.Bandwidth().InGbps()).from(pcie.Source())
	case !speed.Known():
		return unknown("the link speed", speed.Gap())
	}
	slot := pcie.Value()
	o := p.pass("PCIe carries the link's rate")
	if slot.Bandwidth() < speed.Value() {
		o = warn("PCIe is slower than the link")
		if slot.IsDegraded() {
			o = warn("PCIe trained below the adapter's best, and is slower than the link")
		} else if slot.MaxWidth > 0 && slot.MaxGigaTransfers > 0 {
			o = warn("PCIe is at the adapter's best, and is slower than the link").
				fixedBy("The slot is not at fault. If the port has a second PCIe function, as on a socket-direct adapter, use both.",
					"Otherwise expect no more than this rate, or lower the link's speed to it.")
		}
	}
	return o.want("at least %v", speed.Value()).
		got("%g GT/s x%d carries %.0fG", slot.GigaTransfers, slot.Width, slot.Bandwidth().InGbps()).
		from(pcie.Source(), speed.Source())
}
