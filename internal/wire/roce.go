package wire

import (
	"encoding/binary"
	"hash/crc32"
)

// The sizes of the parts that every RoCE packet has.
const (
	BTHSize  = 12
	ICRCSize = 4
)

// ManagementQP is the queue pair that connection management talks to.
const ManagementQP = 1

// roce reads the transport headers. data starts at the IP header or GRH, the
// BTH is at start, and the packet claims to stop at end.
func (p *Packet) roce(data []byte, start, end int) []byte {
	p.Locate(uint32(p.TTL))
	if end < start+BTHSize+ICRCSize || end > int(p.IPLength) {
		p.Flags |= Malformed
		return nil
	}
	if len(data) < start+BTHSize {
		p.Flags |= HeadersCut
		return nil
	}
	bth := data[start:]
	p.Opcode = Opcode(bth[0])
	p.QP, p.PSN = be32(bth[4:])&PSNMask, be32(bth[8:])&PSNMask
	if bth[8]&0x80 != 0 {
		p.Flags |= AckRequested
	}
	if len(data) >= end {
		p.Flags |= ICRCChecked
		p.ICRC = binary.LittleEndian.Uint32(data[end-ICRCSize:])
		p.WantedICRC = ICRC(data[:end-ICRCSize], start, p.Kind)
	}

	layout := &layouts[p.Opcode]
	headers := BTHSize + int(layout.headers)
	payload := end - start - headers - int(bth[1]>>4&3) - ICRCSize
	if payload < 0 {
		p.Flags |= Malformed
		return nil
	}
	p.Payload = uint16(payload)
	switch {
	case layout.traits&hasAETH != 0:
		if len(bth) == BTHSize {
			p.Flags |= HeadersCut
			return nil
		}
		p.Syndrome = Syndrome(bth[BTHSize])
	case layout.traits&isRead != 0 && len(bth) >= headers:
		p.Flags |= HasLength
		p.ReadLength = be32(bth[headers-4:])
	case layout.role == Datagram && p.QP == ManagementQP && len(bth) > headers:
		return bth[headers:min(len(bth), headers+payload)]
	}
	return nil
}

// icrcSeed is the CRC of the eight 0xFF bytes that stand for InfiniBand's local
// route header.
var icrcSeed = crc32.ChecksumIEEE([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff})

// ICRC returns the invariant CRC of a packet that runs from its IP header or
// GRH to the end of its padding, with the BTH at offset bth. The fields that
// change on the way count as all ones. They are overwritten and then restored,
// so that the CRC takes one pass over memory.
func ICRC(packet []byte, bth int, kind Kind) uint32 {
	order := binary.BigEndian
	maskAt, first, second := 4, uint32(0x0fffffff), uint32(0xff) // class and flow label; hop limit
	if kind == RoCEv2 && packet[0]>>4 == 4 {
		maskAt, first, second = 8, 0x00ff0000, 0xff00ffff // ToS; TTL and checksum
	}
	head, hop, checksum := packet[:4], packet[maskAt:maskAt+4], packet[bth-2:bth]
	oldHead, oldHop, oldChecksum, oldBits := be32(head), be32(hop), be16(checksum), packet[bth+4]
	order.PutUint32(head, oldHead|first)
	order.PutUint32(hop, oldHop|second)
	if kind == RoCEv2 {
		order.PutUint16(checksum, 0xffff)
	}
	packet[bth+4] = 0xff

	sum := crc32.Update(icrcSeed, crc32.IEEETable, packet)

	order.PutUint32(head, oldHead)
	order.PutUint32(hop, oldHop)
	order.PutUint16(checksum, oldChecksum)
	packet[bth+4] = oldBits
	return sum
}
