package rules

func init() { register(topic{rules: linkRules}) }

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
		Summary:    "The adapter's PCIe link is slower than its Ethernet link (a warning).",
		Needs:      "the adapter's PCIe speed and width, from sysfs or `lspci -vv`, and the link speed",
		Why:        "The NIC cannot empty its buffer at line rate, so it pauses the switch under load.",
		FirstCheck: "Compare LnkSta with LnkCap in `lspci -vv`.",
		Fix:        "Reseat the adapter, or move it to a slot with enough lanes and speed.",
	},
}
