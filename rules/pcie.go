package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "pcie/errors", Class: ClassLink, Since: 2,
			Summary:    "The adapter had a fatal PCIe error between the readings; or it had one earlier, or other errors are growing (a warning).",
			Needs:      "two readings of `grep -H TOTAL_ERR /sys/class/net/NETDEV/device/aer_dev_*`, which exist where the kernel handles AER",
			Why:        "A corrected error costs a replay, and so bandwidth. A fatal one resets the adapter, which ends its connections.",
			FirstCheck: "Read the kernel's AER messages in `dmesg`, which name the kind of error.",
			Fix:        "Reseat the adapter and its riser, or try another slot. Then update the firmware of the adapter and of the board.",
		}},
		hostPorts: []check[port]{{"pcie/errors", pcieErrors}},
	})
}

// pcieErrors is silent without the counters: many boards keep AER to their firmware.
func pcieErrors(p port) outcome {
	keys := totals(fabric.PCIeFatal, fabric.PCIeNonFatal, fabric.PCIeCorrectable)
	if !slices.ContainsFunc(keys, func(key fabric.Key) bool { return p.Port.Counters.Feed(key) != nil }) {
		return outcome{}
	}
	const what = "the PCIe error counters"
	fatal, others := p.measure(what, keys[0]), p.measure(what, keys[1:]...)
	switch ever := p.Port.Counters.Latest(keys[0]); {
	case fatal.Count > 0:
		return fail("the adapter had a fatal PCIe error").want("none").got("%v", fatal).from(fatal.sources...)
	case ever.Value() > 0:
		return warn("the adapter has had a fatal PCIe error since the host started").want("none").got("%d", ever.Value()).from(ever.Source())
	case others.Count > 0:
		return warn("the adapter's PCIe errors are growing").want("none").got("%v", others).from(others.sources...)
	case !fatal.complete():
		return fatal.unseen()
	case !others.complete():
		return others.unseen()
	}
	return pass("there were no PCIe errors").got("none").from(fatal.sources...)
}
