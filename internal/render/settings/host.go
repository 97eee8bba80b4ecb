package settings

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// NIC is a host port's adapter.
type NIC struct {
	Driver        *string `json:"driver,omitempty"`
	DriverVersion *string `json:"driver_version,omitempty"`
	Firmware      *string `json:"firmware,omitempty"`
	BusAddress    *string `json:"bus_address,omitempty" diff:"own"`
	PCIe          *string `json:"pcie,omitempty"`
	Virtual       bool    `json:"virtual,omitempty"`
	QoSFrom       string  `json:"qos_from,omitempty" diff:"own"`
	Signal        *Signal `json:"signal,omitempty"`
}

// RDMA is the RDMA port that sends through a host port.
type RDMA struct {
	Device    string           `json:"device"`
	Port      int              `json:"port"`
	Protocol  *fabric.Protocol `json:"protocol,omitempty"`
	State     *string          `json:"state,omitempty"`
	Rate      *float64         `json:"rate_gbps,omitempty"`
	Firmware  *string          `json:"firmware,omitempty"`
	NodeGUID  *string          `json:"node_guid,omitempty" diff:"own"`
	ActiveMTU *fabric.Bytes    `json:"active_mtu,omitempty"`
	GIDs      map[int]GID      `json:"gids,omitempty"`
	// Uppers gives the MTU of each VLAN or bond above the port.
	Uppers   map[string]*fabric.Bytes `json:"upper_mtu,omitempty"`
	BondMode string                   `json:"bond_mode,omitempty"`

	DefaultToS  *fabric.ToS      `json:"default_tos,omitempty"`
	ForcedToS   *fabric.ToS      `json:"forced_tos,omitempty"`
	DefaultV2   *bool            `json:"default_roce_v2,omitempty"`
	Notify      map[int]bool     `json:"ecn_notify,omitempty"`
	React       map[int]bool     `json:"ecn_react,omitempty"`
	CNPDSCP     *fabric.DSCP     `json:"cnp_dscp,omitempty"`
	CNPPriority *fabric.Priority `json:"cnp_priority,omitempty"`
	DCQCN       map[string]int64 `json:"dcqcn,omitempty"`
}

// GID is a filled slot of the GID table.
type GID struct {
	Address string `json:"address" diff:"own"`
	Version int    `json:"roce_version,omitempty"`
	Netdev  string `json:"netdev,omitempty" diff:"own"`
}

func nicOf(nic *fabric.NIC) *NIC {
	if nic == nil {
		return nil
	}
	pcie := pointer(nic.PCIe, func(l fabric.PCIeLink) string { return fmt.Sprintf("%g GT/s x%d", l.GigaTransfers, l.Width) })
	return &NIC{nic.DriverName.Pointer(), nic.DriverVersion.Pointer(), nic.Firmware.Pointer(), nic.BusAddress.Pointer(), pcie, nic.Virtual,
		strings.TrimSpace(nic.QoSHost + " " + nic.QoSFrom), signalOf(nic.Signal())}
}

func rdmaOf(r *fabric.RDMA) *RDMA {
	if r == nil {
		return nil
	}
	congestion := &r.Congestion
	rdma := &RDMA{
		Device: r.Device, Port: r.Number, Protocol: r.Protocol.Pointer(), Firmware: r.Firmware.Pointer(), ActiveMTU: r.ActiveMTU.Pointer(),
		State:    pointer(r.State, func(s fabric.PortState) string { return s.Logical }),
		Rate:     pointer(r.Rate, fabric.Speed.InGbps),
		NodeGUID: pointer(r.NodeGUID, func(guid uint64) string { return fmt.Sprintf("%016x", guid) }),
		GIDs:     map[int]GID{}, Uppers: map[string]*fabric.Bytes{},

		DefaultToS: r.DefaultToS.Pointer(), ForcedToS: r.ForcedToS.Pointer(), DefaultV2: r.DefaultV2.Pointer(),
		Notify: byPriority(congestion.Notify), React: byPriority(congestion.React),
		CNPDSCP: congestion.CNPDSCP.Pointer(), CNPPriority: congestion.CNPPriority.Pointer(), DCQCN: map[string]int64{},
	}
	for _, gid := range r.GIDs.Value() {
		rdma.GIDs[gid.Index] = GID{gid.Address.String(), gid.Version, gid.Netdev}
	}
	for _, upper := range r.Uppers {
		rdma.Uppers[upper.Name] = upper.MTU.Pointer()
	}
	if r.Bond != nil {
		rdma.BondMode = r.Bond.Mode
	}
	for name, value := range congestion.Parameters {
		if value.Known() {
			rdma.DCQCN[name] = value.Value()
		}
	}
	return rdma
}

func byPriority(switches *fabric.PrioritySwitches) map[int]bool {
	known := map[int]bool{}
	for priority := range fabric.Priority(fabric.PriorityCount) {
		on := switches.At(priority)
		if on.Known() {
			known[int(priority)] = on.Value()
		}
	}
	return known
}
