package traffic

import (
	"encoding/binary"
	"net/netip"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire"
)

var big = binary.BigEndian

// Packet describes one RoCEv2 packet.
type Packet struct {
	From, To   netip.Addr
	ToS        fabric.ToS
	TTL        uint8 // zero stands for 64
	IPID       uint16
	SourcePort uint16
	// VLAN is the tag's ID, or zero for no tag.
	VLAN uint16
	PCP  fabric.Priority

	Opcode       wire.Opcode
	QP, PSN      uint32
	AckRequested bool
	Syndrome     wire.Syndrome
	// Length is the whole message's, for the RETH.
	Length uint32
	// Size is the bytes of data. They are those of Data, and then zeros.
	Size int
	Data []byte
}

// AppendFrame appends the packet as an Ethernet frame, with a right ICRC.
func (p *Packet) AppendFrame(frame []byte) []byte { return p.appendFrame(frame, 0) }

// appendFrame leaves the ICRC out of a frame that will be cut to snap bytes anyway.
func (p *Packet) appendFrame(frame []byte, snap int) []byte {
	start := len(frame)
	frame = appendMAC(appendMAC(frame, p.To), p.From)
	if p.VLAN != 0 {
		frame = big.AppendUint32(frame, 0x8100<<16|uint32(p.PCP)<<13|uint32(p.VLAN))
	}
	pad := -p.Size & 3
	udpLength := 8 + wire.BTHSize + p.Opcode.HeaderSize() + p.Size + pad + wire.ICRCSize
	ip := len(frame) + 2
	frame = p.appendIP(frame, udpLength)
	frame = big.AppendUint64(frame, uint64(p.SourcePort)<<48|wire.Port<<32|uint64(udpLength)<<16)

	bth := len(frame)
	psn, qp := p.PSN&wire.PSNMask, p.QP
	if p.AckRequested {
		psn |= 1 << 31
	}
	if p.Opcode == wire.CNP {
		qp |= 1 << 30 // BECN
	}
	frame = append(frame, byte(p.Opcode), byte(pad<<4), 0xff, 0xff)
	frame = big.AppendUint32(big.AppendUint32(frame, qp), psn)
	frame = append(frame, make([]byte, p.Opcode.HeaderSize()+p.Size+pad)...)
	p.fillHeaders(frame[bth+wire.BTHSize:])
	if snap > 0 && len(frame)-start >= snap {
		return append(frame, 0, 0, 0, 0)
	}
	return binary.LittleEndian.AppendUint32(frame, wire.ICRC(frame[ip:], bth-ip, wire.RoCEv2))
}

func (p *Packet) fillHeaders(headers []byte) {
	size := p.Opcode.HeaderSize()
	copy(headers[size:], p.Data)
	switch operation := p.Opcode - p.Opcode.Transport(); {
	case size == 0:
	case p.Opcode.Role() == wire.Response:
		headers[0] = byte(p.Syndrome)
	case p.Opcode.Role() == wire.Datagram:
		const managementKey = 0x80010000
		big.PutUint64(headers, managementKey<<32|uint64(p.QP))
	case operation == wire.WriteFirst || operation == wire.WriteOnly || operation == wire.ReadRequest:
		big.PutUint32(headers[size-4:], p.Length)
	}
}

func (p *Packet) appendIP(frame []byte, udpLength int) []byte {
	const udp, dontFragment = 17, 0x4000
	ttl := p.TTL
	if ttl == 0 {
		ttl = 64
	}
	if !p.From.Is4() {
		from, to := p.From.As16(), p.To.As16()
		frame = big.AppendUint32(big.AppendUint16(frame, 0x86dd), 6<<28|uint32(p.ToS)<<20)
		frame = append(big.AppendUint16(frame, uint16(udpLength)), udp, ttl)
		return append(append(frame, from[:]...), to[:]...)
	}
	from, to := p.From.As4(), p.To.As4()
	frame = append(frame, 0x08, 0x00, 0x45, byte(p.ToS))
	frame = big.AppendUint16(big.AppendUint16(big.AppendUint16(frame, uint16(20+udpLength)), p.IPID), dontFragment)
	frame = append(append(append(frame, ttl, udp, 0, 0), from[:]...), to[:]...)
	header := frame[len(frame)-20:]
	var sum uint32
	for i := 0; i < len(header); i += 2 {
		sum += uint32(big.Uint16(header[i:]))
	}
	sum = sum&0xffff + sum>>16
	big.PutUint16(header[10:], ^uint16(sum+sum>>16))
	return frame
}

// appendMAC appends a locally administered address that ends like the host's.
func appendMAC(frame []byte, host netip.Addr) []byte {
	address := host.As16()
	return append(append(frame, 2, 0), address[12:]...)
}

// PFCFrame returns the frame with which a host pauses a priority, or resumes it
// if quanta is zero.
func PFCFrame(from netip.Addr, priority fabric.Priority, quanta uint16) []byte {
	frame := appendMAC([]byte{0x01, 0x80, 0xc2, 0, 0, 1}, from)
	frame = append(frame, 0x88, 0x08, 1, 1, 0, 1<<priority)
	times := len(frame)
	frame = append(frame, make([]byte, 60-times)...)
	big.PutUint16(frame[times+2*int(priority):], quanta)
	return frame
}

// Management returns a connection management message as a packet.
func Management(from, to netip.Addr, psn uint32, m wire.CM) Packet {
	mad := make([]byte, 256)
	copy(mad, []byte{1, 0x07, 2, 3}) // version, class, class version, send
	big.PutUint16(mad[16:], uint16(m.Type))
	body := mad[24:]
	big.PutUint32(body, m.LocalID)
	big.PutUint32(body[4:], m.RemoteID)
	switch m.Type {
	case wire.CMRequest:
		big.PutUint64(body[8:], 0x0106<<16|uint64(m.Port))
		big.PutUint32(body[32:], m.QP<<8)
		big.PutUint32(body[44:], m.PSN<<8|uint32(m.RetryCount))
		for mtu := m.PathMTU; mtu >= 256; mtu /= 2 {
			body[50] += 1 << 4
		}
	case wire.CMReply:
		big.PutUint32(body[12:], m.QP<<8)
		big.PutUint32(body[20:], m.PSN<<8)
	case wire.CMReject:
		big.PutUint16(body[10:], uint16(m.Reason))
	}
	return Packet{From: from, To: to, Opcode: wire.UD | wire.SendOnly, QP: wire.ManagementQP, PSN: psn, Size: len(mad), Data: mad}
}
