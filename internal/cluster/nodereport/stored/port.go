package stored

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Port holds the settings of a host's end of a cable. What is unknown is absent.
type Port struct {
	Name      string `json:"name"`
	MAC       string `json:"mac,omitempty"`
	Aggregate string `json:"aggregate,omitempty"`
	Driver    string `json:"driver,omitempty"`

	RDMADevice string `json:"rdma_device,omitempty"`
	RDMAPort   int    `json:"rdma_port,omitempty"`

	Up        *bool          `json:"up,omitempty"`
	Speed     *fabric.Speed  `json:"speed_mbps,omitempty"`
	MTU       *fabric.Bytes  `json:"mtu,omitempty"`
	ActiveMTU *fabric.Bytes  `json:"roce_mtu,omitempty"`
	Cable     *fabric.Metres `json:"cable_metres,omitempty"`

	Trust *fabric.Trust `json:"trust,omitempty"`
	// DSCP and PCP have a character for each code point: the digit of its
	// priority, or '?'.
	DSCP string `json:"dscp_to_priority,omitempty"`
	PCP  string `json:"pcp_to_priority,omitempty"`
	// PFC has bit N set for priority N.
	PFC     *fabric.PrioritySet `json:"pfc,omitempty"`
	Pause   *Pause              `json:"global_pause,omitempty"`
	Willing *bool               `json:"willing,omitempty"`
	DCBX    *fabric.DCBXOwner   `json:"dcbx,omitempty"`
	// UpperMTUs holds the MTU of each VLAN or bond above the port, by name.
	UpperMTUs map[string]fabric.Bytes `json:"upper_mtus,omitempty"`

	// Addresses are those of the routable GIDs. With ForcedToS they serve the storage rules.
	Addresses []netip.Addr `json:"addresses,omitempty"`
	ForcedToS *fabric.ToS  `json:"forced_tos,omitempty"`

	Neighbours []Neighbour `json:"neighbours,omitempty"`
}

// Pause is the state of 802.3x pause.
type Pause struct {
	Receive  bool `json:"rx"`
	Transmit bool `json:"tx"`
}

// Neighbour is what LLDP saw at the other end.
type Neighbour struct {
	Device          string `json:"device,omitempty"`
	Chassis         string `json:"chassis,omitempty"`
	Port            string `json:"port,omitempty"`
	PortDescription string `json:"port_description,omitempty"`
}

// Check says what is wrong with a port that was decoded.
func (p Port) Check() error {
	switch {
	case p.Name == "":
		return errors.New("has no name")
	case len(p.DSCP) > fabric.DSCPCount || len(p.PCP) > fabric.PriorityCount || strings.Trim(p.DSCP+p.PCP, "01234567?") != "":
		return errors.New("has a malformed priority map")
	case negative(p.Speed) || negative(p.MTU) || negative(p.ActiveMTU) || negative(p.Cable):
		return errors.New("has a negative speed or size")
	}
	return nil
}

func negative[T ~int64 | ~float64](value *T) bool { return value != nil && *value < 0 }

// PortOf returns what is stored of a port.
func PortOf(p *fabric.Port) Port {
	qos := &p.QoS
	port := Port{
		Name: p.Name, MAC: p.MAC, Aggregate: p.Aggregate,
		Up: p.Up.Pointer(), Speed: p.Speed.Pointer(), MTU: p.MTU.Pointer(), Cable: p.Cable.Pointer(),
		Trust: qos.Trust.Pointer(), PFC: qos.PFC.Pointer(), Willing: qos.Willing.Pointer(), DCBX: qos.DCBX.Pointer(),
		DSCP: priorityDigits(qos, qos.DSCP, fabric.DSCPCount), PCP: priorityDigits(qos, qos.PCP, fabric.PriorityCount),
		Pause: fabric.Map(qos.GlobalPause, func(pause fabric.Pause) Pause { return Pause(pause) }).Pointer(),
	}
	if p.NIC != nil {
		port.Driver = string(p.NIC.Driver)
	}
	if rdma := p.RDMA; rdma != nil {
		port.RDMADevice, port.RDMAPort, port.ActiveMTU = rdma.Device, rdma.Number, rdma.ActiveMTU.Pointer()
		port.Addresses, port.ForcedToS = addressesOf(p), rdma.ForcedToS.Pointer()
		if rdma.Driver != "" {
			port.Driver = string(rdma.Driver)
		}
		for _, upper := range rdma.Uppers {
			if mtu, known := upper.MTU.Get(); known {
				if port.UpperMTUs == nil {
					port.UpperMTUs = map[string]fabric.Bytes{}
				}
				port.UpperMTUs[upper.Name] = mtu
			}
		}
	}
	for _, n := range p.Neighbours {
		port.Neighbours = append(port.Neighbours, Neighbour{Clip(n.Device), Clip(n.Chassis), Clip(n.Port), Clip(n.PortDescription)})
	}
	return port
}

// addressesOf returns none of a long list, since a part of it would pass for the whole.
func addressesOf(p *fabric.Port) []netip.Addr {
	const most = 8
	addresses := p.RoutableAddresses()
	if len(addresses) > most {
		return nil
	}
	return addresses
}

func priorityDigits(qos *fabric.QoS, table *fabric.Classifier, codes uint8) string {
	if table == nil {
		return ""
	}
	digits := make([]byte, codes)
	for code := range codes {
		digits[code] = '?'
		if priority, known := qos.PriorityOfClass(table.Class(code)).Get(); known && priority < fabric.PriorityCount {
			digits[code] = '0' + byte(priority)
		}
	}
	return string(digits)
}

// Model returns the port as the rules read it, with source as the origin of
// every fact.
func (p Port) Model(source fabric.Source) *fabric.Port {
	driver := fabric.Driver(p.Driver)
	port := &fabric.Port{
		Name: p.Name, MAC: p.MAC, Aggregate: p.Aggregate,
		Up: fact(p.Up, source), Speed: fact(p.Speed, source), MTU: fact(p.MTU, source), Cable: fact(p.Cable, source),
		QoS: fabric.QoS{
			Trust: fact(p.Trust, source), PFC: fact(p.PFC, source), Willing: fact(p.Willing, source), DCBX: fact(p.DCBX, source),
			DSCP: classifier(p.DSCP, source), PCP: classifier(p.PCP, source),
			GlobalPause: fabric.Map(fact(p.Pause, source), func(pause Pause) fabric.Pause { return fabric.Pause(pause) }),
		},
		NIC: &fabric.NIC{Driver: driver},
		RDMA: &fabric.RDMA{
			Device: p.RDMADevice, Number: p.RDMAPort, Driver: driver, Chosen: true,
			Protocol: fabric.Known(fabric.RoCE, source), ActiveMTU: fact(p.ActiveMTU, source),
		},
	}
	for _, name := range slices.Sorted(maps.Keys(p.UpperMTUs)) {
		port.RDMA.Uppers = append(port.RDMA.Uppers, fabric.Upper{Name: name, MTU: fabric.Known(p.UpperMTUs[name], source)})
	}
	for _, n := range p.Neighbours {
		port.Neighbours = append(port.Neighbours, fabric.Neighbour{
			Device: n.Device, Chassis: n.Chassis, Port: n.Port, PortDescription: n.PortDescription, Source: source,
		})
	}
	return port
}

// StorageModel is Model with the port's addresses, as GIDs without an index or version.
func (p Port) StorageModel(source fabric.Source) *fabric.Port {
	port := p.Model(source)
	port.RDMA.ForcedToS, port.RDMA.GIDs = fact(p.ForcedToS, source), fact[[]fabric.GID](nil, source)
	for _, address := range p.Addresses {
		port.RDMA.GIDs = fabric.Known(append(port.RDMA.GIDs.Value(), fabric.GID{Address: address}), source)
	}
	return port
}

func fact[T any](value *T, source fabric.Source) fabric.Fact[T] {
	if value == nil {
		return fabric.Unknown[T](fabric.Gap{Detail: "the node's agent does not report it"})
	}
	return fabric.Known(*value, source)
}

func classifier(digits string, source fabric.Source) *fabric.Classifier {
	if digits == "" {
		return nil
	}
	table := &fabric.Classifier{}
	for code, digit := range []byte(digits) {
		if digit != '?' {
			table.Set(uint8(code), fabric.ClassID(digit-'0'), source)
		}
	}
	return table
}
