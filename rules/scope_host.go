package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// notRoCE returns why a host's port cannot carry RoCE, or "" if it may. Where
// the input does not say which ports have RDMA, those with QoS settings may.
func notRoCE(d *fabric.Device, p *fabric.Port) string {
	if p.RDMA == nil {
		tied := slices.ContainsFunc(d.Ports, func(other *fabric.Port) bool { return other.RDMA != nil && other.Name != other.RDMA.Name() })
		none := d.RDMADevices.Known() && len(d.RDMADevices.Value()) == 0
		showsRoCE := p.QoS.PFC.Known() || p.QoS.Trust.Known() || p.QoS.DSCP != nil || len(p.Counters.Feeds) > 0
		if tied || none || !showsRoCE {
			return "no RDMA device is known to use it"
		}
		return ""
	}
	switch p.RDMA.Protocol.Value() {
	case fabric.InfiniBand:
		return "an InfiniBand port"
	case fabric.IWARP:
		return "an iWARP port"
	}
	return ""
}

func hostScope(d *fabric.Device) exclusion {
	anyAddressed := slices.ContainsFunc(d.Ports, func(p *fabric.Port) bool {
		return p.RDMA != nil && notRoCE(d, p) == "" && p.RDMA.Addressed.Value()
	})
	return func(p *fabric.Port) string {
		if reason := notRoCE(d, p); reason != "" || p.RDMA == nil {
			return reason
		}
		if addressed, known := p.RDMA.Addressed.Get(); anyAddressed && known && !addressed {
			return "it has no address"
		}
		return ""
	}
}
