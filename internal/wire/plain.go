package wire

import "github.com/rocevet/rocevet/internal/fabric"

// plainSize is the Ethernet, IPv4 and UDP headers of a frame with no tag and no options.
const plainSize = ethernetSize + ipv4Size + udpSize

func isPlainRoCE(frame []byte) bool {
	const ipv4WithNoOptions, fragmentOffsetAndProtocol = etherIPv4<<8 | 0x45, 0x1fff00ff
	return len(frame) >= plainSize && be32(frame[12:])>>8 == ipv4WithNoOptions &&
		be32(frame[20:])&fragmentOffsetAndProtocol == protocolUDP && be16(frame[36:]) == Port
}

// plainRoCE is the fast path for the commonest frame. It gives what ethernet would.
func (p *Packet) plainRoCE(frame []byte) []byte {
	h := (*[plainSize]byte)(frame)
	p.Locate(be32(h[8:]))
	p.Kind, p.ToS, p.TTL = RoCEv2, fabric.ToS(h[15]), h[22]
	p.IPLength, p.IPID, p.SourcePort = be16(h[16:]), be16(h[18:]), be16(h[34:])
	p.From.Low, p.To.Low = mappedIPv4|uint64(be32(h[26:])), mappedIPv4|uint64(be32(h[30:]))
	return p.roce(frame[ethernetSize:], ipv4Size+udpSize, ipv4Size+int(be16(h[38:])))
}
