package wire

const (
	portVXLAN      = 4789
	portLinuxVXLAN = 8472

	greBridging  = 0x6558
	greERSPAN    = 0x88be // types I and II
	greERSPANIII = 0x22eb

	greChecksum = 0x8000
	greKey      = 0x2000
	greSequence = 0x1000
)

// enter forgets the outer packet, but for the way that the inner one came.
func (p *Packet) enter(tunnel Flags) {
	p.Locate(uint32(p.From.Low))
	*p = Packet{Place: p.Place, Flags: p.Flags&(Mirrored|Tunnelled) | tunnel}
}

func (p *Packet) vxlan(udp []byte, depth int) []byte {
	const size, validVNI = udpSize + 8, 0x08
	if depth > maxTunnels || len(udp) < size || udp[udpSize]&validVNI == 0 {
		return nil
	}
	marked := p.Marked()
	p.enter(Tunnelled)
	p.Segment = be24(udp[udpSize+4:])
	body := p.ethernet(udp[size:], depth)
	// The underlay marks the outer header, and the tunnel's end copies the
	// mark to an inner packet that is ECN-capable (RFC 6040).
	if marked && p.ToS&3 != 0 {
		p.ToS |= 3
	}
	return body
}

func (p *Packet) gre(header []byte, depth int) []byte {
	flags, protocol, size := be16(header), be16(header[2:]), 4
	for _, field := range [...]uint16{greChecksum, greKey, greSequence} {
		if flags&field != 0 {
			size += 4
		}
	}
	if depth > maxTunnels || len(header) < size {
		return nil
	}
	data := header[size:]
	switch {
	case protocol == greERSPANIII:
		return p.erspanIII(data, depth)
	case protocol == greERSPAN && flags&greSequence != 0:
		const typeIISize = 8
		if len(data) < typeIISize {
			return nil
		}
		p.enter(Mirrored)
		p.Locate(be32(data[4:]))
		return p.ethernet(data[typeIISize:], depth)
	case protocol == greERSPAN, protocol == greBridging:
		p.enter(Mirrored)
		return p.ethernet(data, depth)
	}
	return nil
}

func (p *Packet) erspanIII(data []byte, depth int) []byte {
	const frameEthernet, frameIP, hardwareAndDirection = 0, 2, 0x3f8
	size := 12
	if len(data) >= size && data[11]&1 != 0 {
		size += 8
	}
	if len(data) < size {
		return nil
	}
	last := be16(data[10:])
	p.enter(Mirrored)
	p.Locate(uint32(last & hardwareAndDirection))
	switch last >> 10 & 31 {
	case frameEthernet:
		return p.ethernet(data[size:], depth)
	case frameIP:
		return p.ip(data[size:], depth)
	}
	return nil
}
