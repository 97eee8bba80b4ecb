// Package wire decodes the frames of a RoCE fabric: link and tunnel headers,
// the InfiniBand transport, the ICRC, connection management, pause and DCBX.
// Decode allocates nothing, and accepts frames that a snap length has cut.
package wire

import (
	"encoding/binary"
	"net/netip"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Port is the UDP destination port of RoCEv2.
const Port = 4791

// Kind says what a frame carries, inside any tunnel.
type Kind uint8

// The kinds of frame.
const (
	Other       Kind = iota
	UnknownLink      // a link type that Decode does not know
	OtherIP
	RoCEv2
	RoCEv1
	InfiniBand
	MACControl // 802.3x pause or PFC
	LLDP
)

// Flags are the yes-or-no facts of a packet.
type Flags uint16

// The flags of a packet.
const (
	Tagged       Flags = 1 << iota // it has a VLAN tag, so PCP is valid
	Mirrored                       // it came inside ERSPAN
	Tunnelled                      // it came inside VXLAN, so Segment is a VNI
	AckRequested                   // the BTH's A bit
	HasLength                      // ReadLength is valid
	HeadersCut                     // the capture ends before the end of the BTH or AETH
	Malformed                      // the packet is shorter than its own headers
	ICRCChecked                    // the packet is whole, so ICRC and WantedICRC are valid
)

// Address is an IPv6 address or a mapped IPv4 one, as two words that compare
// and hash quickly.
type Address struct{ High, Low uint64 }

const mappedIPv4 = 0xffff << 32

func addressAt(b []byte) Address {
	return Address{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

// AddressOf converts an IP address.
func AddressOf(ip netip.Addr) Address {
	b := ip.As16()
	return addressAt(b[:])
}

// IP returns the address in its usual form.
func (a Address) IP() netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], a.High)
	binary.BigEndian.PutUint64(b[8:], a.Low)
	return netip.AddrFrom16(b).Unmap()
}

// Packet is what Decode finds in a frame. Addresses, ToS and IPLength are valid
// for OtherIP and RoCE; the transport's fields only for RoCE.
type Packet struct {
	From, To Address
	QP       uint32 // the destination queue pair
	Segment  uint32 // the VNI, or else the VLAN ID
	PSN      uint32
	// ReadLength is the RETH's length in a READ request.
	ReadLength uint32
	// Place is a hash of what differs between copies of one packet that were
	// taken at different points: interface, source MAC, tags, tunnel and TTL.
	Place            uint32
	ICRC, WantedICRC uint32
	IPLength         uint16
	Payload          uint16 // bytes of data, without headers and padding
	IPID             uint16
	SourcePort       uint16
	Flags            Flags
	Kind             Kind
	Opcode           Opcode
	Syndrome         Syndrome
	ToS              fabric.ToS
	PCP              fabric.Priority
	TTL              uint8
}

// Has reports whether any of the flags is set.
func (p *Packet) Has(flags Flags) bool { return p.Flags&flags != 0 }

// IsRoCE reports whether the packet is RoCE of either version.
func (p *Packet) IsRoCE() bool { return p.Kind == RoCEv2 || p.Kind == RoCEv1 }

// Marked reports whether the packet carries ECN's "congestion experienced".
func (p *Packet) Marked() bool { return p.ToS&3 == 3 }

// BadICRC reports whether the ICRC was checked and is wrong.
func (p *Packet) BadICRC() bool { return p.ICRC != p.WantedICRC }

// Locate mixes one more fact about the point of capture into Place.
func (p *Packet) Locate(fact uint32) { p.Place = (p.Place ^ fact) * 0x9e3779b1 }

// PSNMask keeps the 24 bits of a packet sequence number.
const PSNMask = 1<<24 - 1

// PSNDistance returns how far a is ahead of b, allowing for the wrap.
func PSNDistance(a, b uint32) int32 { return int32((a-b)<<8) >> 8 }

func be16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }
func be32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }
func be24(b []byte) uint32 { return uint32(b[2]) | uint32(b[1])<<8 | uint32(b[0])<<16 }
