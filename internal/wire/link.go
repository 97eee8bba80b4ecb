package wire

import "github.com/rocevet/rocevet/internal/fabric"

// LinkType is a capture file's LINKTYPE_ number.
type LinkType uint16

// The link types that Decode knows.
const (
	LinkNull       LinkType = 0
	LinkEthernet   LinkType = 1
	LinkRaw        LinkType = 101
	LinkLoop       LinkType = 108
	LinkSLL        LinkType = 113
	LinkERF        LinkType = 197
	LinkIPv4       LinkType = 228
	LinkIPv6       LinkType = 229
	LinkInfiniBand LinkType = 247
	LinkSLL2       LinkType = 276

	// Some writers store their system's DLT_RAW in place of LinkRaw.
	linkRawLinux   LinkType = 12
	linkRawOpenBSD LinkType = 14
)

const (
	etherIPv4       = 0x0800
	etherIPv6       = 0x86dd
	etherVLAN       = 0x8100
	etherQinQ       = 0x88a8
	etherOldQinQ    = 0x9100
	etherMACControl = 0x8808
	etherLLDP       = 0x88cc
	etherRoCEv1     = 0x8915

	ethernetSize = 14
	// maxTunnels bounds the nesting of tunnels, and so the recursion.
	maxTunnels = 4
)

// Decode fills p from a frame. For pause, LLDP and management datagrams it
// returns the body, for ParsePause, ParseLLDP or ParseCM; the sender's MAC
// address of the first two is in p.From.Low. Decode writes to the frame while
// it checks the ICRC, and restores it.
func Decode(link LinkType, frame []byte, p *Packet) (body []byte) {
	*p = Packet{}
	switch link {
	case LinkEthernet:
		if isPlainRoCE(frame) {
			return p.plainRoCE(frame)
		}
		return p.ethernet(frame, 0)
	case LinkSLL:
		if len(frame) >= 16 {
			p.Locate(be32(frame))
			return p.network(be16(frame[14:]), frame[6:12], frame[16:], 0)
		}
	case LinkSLL2:
		if len(frame) >= 20 {
			p.Locate(be32(frame[4:]) ^ uint32(frame[10])<<24)
			return p.network(be16(frame), frame[12:18], frame[20:], 0)
		}
	case LinkRaw, LinkIPv4, LinkIPv6, linkRawLinux, linkRawOpenBSD:
		return p.ip(frame, 0)
	case LinkNull, LinkLoop:
		if len(frame) >= 4 {
			return p.ip(frame[4:], 0)
		}
	case LinkERF:
		return p.erf(frame)
	case LinkInfiniBand:
		p.Kind = InfiniBand
	default:
		p.Kind = UnknownLink
	}
	return nil
}

func (p *Packet) ethernet(frame []byte, depth int) []byte {
	if len(frame) < ethernetSize {
		return nil
	}
	return p.network(be16(frame[12:]), frame[6:12], frame[ethernetSize:], depth)
}

func (p *Packet) network(etherType uint16, sender, data []byte, depth int) []byte {
	p.Locate(be32(sender[2:]))
	for {
		switch etherType {
		case etherIPv4:
			return p.ipv4(data, depth)
		case etherIPv6:
			return p.ipv6(data, depth)
		case etherVLAN, etherQinQ, etherOldQinQ:
			if len(data) < 4 {
				return nil
			}
			p.tag(be16(data))
			etherType, data = be16(data[2:]), data[4:]
			continue
		case etherRoCEv1:
			return p.grh(data)
		case etherMACControl:
			p.Kind = MACControl
		case etherLLDP:
			p.Kind = LLDP
		default:
			return nil
		}
		p.From = Address{Low: uint64(be16(sender))<<32 | uint64(be32(sender[2:]))}
		return data
	}
}

// tag keeps the priority of the outermost tag, which is the one that switches
// act on, and the ID of the innermost.
func (p *Packet) tag(control uint16) {
	p.Locate(uint32(control) + 1)
	if !p.Has(Tagged) {
		p.Flags |= Tagged
		p.PCP = fabric.Priority(control >> 13)
	}
	if !p.Has(Tunnelled) {
		p.Segment = uint32(control & 0xfff)
	}
}

// erf reads Endace's record format, which ibdump also writes.
func (p *Packet) erf(record []byte) []byte {
	const headerSize, extensionSize, more = 16, 8, 0x80
	if len(record) < headerSize {
		return nil
	}
	p.Locate(uint32(record[9] & 3))
	data := record[headerSize:]
	for extended := record[8]&more != 0; extended; data = data[extensionSize:] {
		if len(data) < extensionSize {
			return nil
		}
		extended = data[0]&more != 0
	}
	switch record[8] &^ more {
	case 2, 11, 16, 20: // Ethernet, plain or coloured, after two bytes of padding
		if len(data) >= 2 {
			return p.ethernet(data[2:], 0)
		}
	case 21, 25:
		p.Kind = InfiniBand
	case 22, 23:
		return p.ip(data, 0)
	}
	return nil
}
