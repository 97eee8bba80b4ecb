package wire

import "github.com/rocevet/rocevet/internal/fabric"

const (
	ipv4Size = 20
	ipv6Size = 40
	udpSize  = 8

	protocolUDP = 17
	protocolGRE = 47
)

func (p *Packet) ip(data []byte, depth int) []byte {
	if len(data) > 0 && data[0]>>4 == 6 {
		return p.ipv6(data, depth)
	}
	return p.ipv4(data, depth)
}

func (p *Packet) ipv4(data []byte, depth int) []byte {
	if len(data) < ipv4Size || data[0]>>4 != 4 {
		return nil
	}
	p.Kind = OtherIP
	p.ToS = fabric.ToS(data[1])
	p.IPLength, p.IPID, p.TTL = be16(data[2:]), be16(data[4:]), data[8]
	p.From = Address{Low: mappedIPv4 | uint64(be32(data[12:]))}
	p.To = Address{Low: mappedIPv4 | uint64(be32(data[16:]))}
	size := int(data[0]&15) * 4
	if laterFragment := be16(data[6:])&0x1fff != 0; laterFragment || size < ipv4Size {
		return nil
	}
	return p.transport(data[9], data, size, depth)
}

func (p *Packet) ipv6(data []byte, depth int) []byte {
	if len(data) < ipv6Size || data[0]>>4 != 6 {
		return nil
	}
	p.Kind = OtherIP
	p.ipv6Fields(data)
	next, size := data[6], ipv6Size
	const hopByHop, routing, destination = 0, 43, 60
	for (next == hopByHop || next == routing || next == destination) && len(data) >= size+2 {
		next, size = data[size], size+8+8*int(data[size+1])
	}
	return p.transport(next, data, size, depth)
}

func (p *Packet) ipv6Fields(header []byte) {
	p.ToS = fabric.ToS(be16(header) >> 4)
	p.IPLength = uint16(min(int(be16(header[4:]))+ipv6Size, 0xffff))
	p.IPID, p.TTL = 0, header[7]
	p.From, p.To = addressAt(header[8:]), addressAt(header[24:])
}

// grh reads RoCEv1's global route header, which has IPv6's layout.
func (p *Packet) grh(data []byte) []byte {
	p.Kind = RoCEv1
	if len(data) < ipv6Size {
		p.Flags |= HeadersCut
		return nil
	}
	p.ipv6Fields(data)
	return p.roce(data, ipv6Size, int(p.IPLength))
}

// transport reads what starts at offset in an IP packet.
func (p *Packet) transport(protocol uint8, data []byte, offset, depth int) []byte {
	if len(data) < offset+4 {
		return nil
	}
	header := data[offset:]
	switch protocol {
	case protocolGRE:
		return p.gre(header, depth+1)
	case protocolUDP:
		switch be16(header[2:]) {
		case Port:
			p.Kind, p.SourcePort = RoCEv2, be16(header)
			if len(header) < udpSize {
				p.Flags |= HeadersCut
				return nil
			}
			return p.roce(data, offset+udpSize, offset+int(be16(header[4:])))
		case portVXLAN, portLinuxVXLAN:
			return p.vxlan(header, depth+1)
		}
	}
	return nil
}
