package wire

import "encoding/binary"

// AddressEditor changes addresses in place. Each function gets exactly one address.
type AddressEditor struct{ MAC, IPv4, IPv6 func(address []byte) }

// EditAddresses passes each address in the headers that Decode reads, a tunnel's
// too, to the editor. It corrects IPv4's checksum and clears UDP's, but not the
// ICRC. IP options and routing headers, which may hold more addresses, are zeroed.
func EditAddresses(link LinkType, frame []byte, e AddressEditor) {
	switch link {
	case LinkEthernet:
		e.ethernet(frame, 0)
	case LinkSLL:
		if editAt(frame, 6, 6, e.MAC); len(frame) >= 16 {
			e.network(be16(frame[14:]), frame[16:], 0)
		}
	case LinkSLL2:
		if editAt(frame, 12, 6, e.MAC); len(frame) >= 20 {
			e.network(be16(frame), frame[20:], 0)
		}
	case LinkRaw, LinkIPv4, LinkIPv6, linkRawLinux, linkRawOpenBSD:
		e.ip(frame, 0)
	case LinkNull, LinkLoop:
		e.ip(from(frame, 4), 0)
	case LinkERF:
		e.erf(frame)
	}
}

func from(data []byte, offset int) []byte { return data[min(offset, len(data)):] }

// editAt zeroes an address that the capture cut short.
func editAt(data []byte, offset, size int, edit func([]byte)) {
	if address := from(data, offset); len(address) >= size {
		edit(address[:size])
	} else {
		clear(address)
	}
}

func (e AddressEditor) erf(record []byte) {
	const more = 0x80
	if len(record) < 16 {
		return
	}
	data := record[16:]
	for extended := record[8]&more != 0; extended && len(data) > 0; data = from(data, 8) {
		extended = data[0]&more != 0
	}
	switch record[8] &^ more {
	case 2, 11, 16, 20:
		e.ethernet(from(data, 2), 0)
	case 22, 23:
		e.ip(data, 0)
	}
}

func (e AddressEditor) ethernet(frame []byte, depth int) {
	editAt(frame, 0, 6, e.MAC)
	if editAt(frame, 6, 6, e.MAC); len(frame) >= ethernetSize {
		e.network(be16(frame[12:]), frame[ethernetSize:], depth)
	}
}

func (e AddressEditor) network(etherType uint16, data []byte, depth int) {
	for (etherType == etherVLAN || etherType == etherQinQ || etherType == etherOldQinQ) && len(data) >= 4 {
		etherType, data = be16(data[2:]), data[4:]
	}
	switch etherType {
	case etherIPv4:
		e.ipv4(data, depth)
	case etherIPv6, etherRoCEv1:
		e.ipv6(data, depth)
	}
}

func (e AddressEditor) ip(data []byte, depth int) {
	if len(data) > 0 && data[0]>>4 == 6 {
		e.ipv6(data, depth)
	} else {
		e.ipv4(data, depth)
	}
}

func (e AddressEditor) ipv4(data []byte, depth int) {
	editAt(data, 12, 4, e.IPv4)
	if editAt(data, 16, 4, e.IPv4); len(data) < ipv4Size {
		return
	}
	size := min(max(int(data[0]&15)*4, ipv4Size), len(data))
	clear(data[ipv4Size:size])
	clear(data[10:12])
	sum := uint32(0)
	for at := 0; at < ipv4Size; at += 2 {
		sum += uint32(be16(data[at:]))
	}
	sum = sum&0xffff + sum>>16
	binary.BigEndian.PutUint16(data[10:], ^uint16(sum+sum>>16))
	e.transport(data[9], data[size:], depth)
}

func (e AddressEditor) ipv6(data []byte, depth int) {
	editAt(data, 8, 16, e.IPv6)
	if editAt(data, 24, 16, e.IPv6); len(data) < ipv6Size {
		return
	}
	const hopByHop, routing, destination = 0, 43, 60
	next, rest := data[6], data[ipv6Size:]
	for (next == hopByHop || next == routing || next == destination) && len(rest) >= 2 {
		size := min(8+8*int(rest[1]), len(rest))
		clear(rest[2:size])
		next, rest = rest[0], rest[size:]
	}
	e.transport(next, rest, depth)
}

func (e AddressEditor) transport(protocol uint8, header []byte, depth int) {
	switch {
	case len(header) < udpSize || depth > maxTunnels:
	case protocol == protocolUDP:
		clear(header[6:udpSize])
		if port := be16(header[2:]); port == portVXLAN || port == portLinuxVXLAN {
			e.ethernet(from(header, udpSize+8), depth+1)
		}
	case protocol == protocolGRE:
		e.gre(header, depth+1)
	}
}

func (e AddressEditor) gre(header []byte, depth int) {
	flags, protocol, data := be16(header), be16(header[2:]), header[4:]
	for _, field := range [...]uint16{greChecksum, greKey, greSequence} {
		if flags&field != 0 {
			data = from(data, 4)
		}
	}
	switch {
	case protocol == greERSPANIII && len(data) >= 12:
		const frameIP = 2
		if inner := from(data, 12+8*int(data[11]&1)); be16(data[10:])>>10&31 == frameIP {
			e.ip(inner, depth)
		} else {
			e.ethernet(inner, depth)
		}
	case protocol == greERSPAN && flags&greSequence != 0:
		e.ethernet(from(data, 8), depth)
	case protocol == greERSPAN, protocol == greBridging:
		e.ethernet(data, depth)
	}
}
