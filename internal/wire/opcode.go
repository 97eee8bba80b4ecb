package wire

import "fmt"

// Opcode is the BTH's first byte: a transport plus an operation.
type Opcode uint8

// The bases of the transports.
const (
	RC  Opcode = 0x00
	UC  Opcode = 0x20
	UD  Opcode = 0x60
	XRC Opcode = 0xa0

	transportMask Opcode = 0xe0
)

// The opcodes that code names. Those of RC are also the operations that add to
// another transport's base.
const (
	SendFirst          Opcode = 0x00
	SendMiddle         Opcode = 0x01
	SendLast           Opcode = 0x02
	SendOnly           Opcode = 0x04
	WriteFirst         Opcode = 0x06
	WriteMiddle        Opcode = 0x07
	WriteLast          Opcode = 0x08
	WriteOnly          Opcode = 0x0a
	ReadRequest        Opcode = 0x0c
	ReadResponseFirst  Opcode = 0x0d
	ReadResponseMiddle Opcode = 0x0e
	ReadResponseLast   Opcode = 0x0f
	ReadResponseOnly   Opcode = 0x10
	Acknowledge        Opcode = 0x11
	CNP                Opcode = 0x81
)

// Role says which sequence a packet's PSN belongs to.
type Role uint8

// The roles of a packet.
const (
	Opaque       Role = iota // reserved, RD or a vendor's own
	Request                  // the sender's own sequence
	Response                 // the sequence of the requests that it answers
	Datagram                 // none
	Notification             // none: a CNP
)

type traits uint8

const (
	hasAETH traits = 1 << iota
	isRead
	isReadResponse
	isFull // a First or Middle packet
	isLast
)

// The sizes of the extension headers.
const (
	reth, aeth, deth, xrceth, feth = 16, 4, 8, 4, 4
	immediate, ieth                = 4, 4
	atomicETH, atomicAckETH        = 28, 8
	cnpReserved                    = 16
)

type layout struct {
	role    Role
	headers uint8 // bytes between the BTH and the data
	traits  traits
}

var operations = [32]struct {
	name string
	layout
}{
	0x00: {"SEND First", layout{Request, 0, isFull}},
	0x01: {"SEND Middle", layout{Request, 0, isFull}},
	0x02: {"SEND Last", layout{Request, 0, isLast}},
	0x03: {"SEND Last with Immediate", layout{Request, immediate, isLast}},
	0x04: {"SEND Only", layout{Request, 0, 0}},
	0x05: {"SEND Only with Immediate", layout{Request, immediate, 0}},
	0x06: {"WRITE First", layout{Request, reth, isFull}},
	0x07: {"WRITE Middle", layout{Request, 0, isFull}},
	0x08: {"WRITE Last", layout{Request, 0, isLast}},
	0x09: {"WRITE Last with Immediate", layout{Request, immediate, isLast}},
	0x0a: {"WRITE Only", layout{Request, reth, 0}},
	0x0b: {"WRITE Only with Immediate", layout{Request, reth + immediate, 0}},
	0x0c: {"READ Request", layout{Request, reth, isRead}},
	0x0d: {"READ Response First", layout{Response, aeth, hasAETH | isReadResponse | isFull}},
	0x0e: {"READ Response Middle", layout{Response, 0, isReadResponse | isFull}},
	0x0f: {"READ Response Last", layout{Response, aeth, hasAETH | isReadResponse | isLast}},
	0x10: {"READ Response Only", layout{Response, aeth, hasAETH | isReadResponse}},
	0x11: {"Acknowledge", layout{Response, aeth, hasAETH}},
	0x12: {"Atomic Acknowledge", layout{Response, aeth + atomicAckETH, hasAETH}},
	0x13: {"Compare and Swap", layout{Request, atomicETH, 0}},
	0x14: {"Fetch and Add", layout{Request, atomicETH, 0}},
	0x16: {"SEND Last with Invalidate", layout{Request, ieth, isLast}},
	0x17: {"SEND Only with Invalidate", layout{Request, ieth, 0}},
	0x1c: {"FLUSH", layout{Request, feth + reth, 0}},
	0x1d: {"ATOMIC WRITE", layout{Request, reth, 0}},
}

var layouts = func() (table [256]layout) {
	for i, operation := range operations {
		op, plain := Opcode(i), operation.layout
		table[RC|op], table[XRC|op] = plain, plain
		if plain.role == Request {
			table[XRC|op].headers += xrceth
		}
		if op < ReadRequest {
			table[UC|op] = plain
		}
	}
	table[UD|SendOnly] = layout{Datagram, deth, 0}
	table[UD|SendOnly+1] = layout{Datagram, deth + immediate, 0}
	table[CNP] = layout{Notification, cnpReserved, 0}
	return table
}()

// Role returns the opcode's role.
func (o Opcode) Role() Role { return layouts[o].role }

// HeaderSize returns the number of bytes between the BTH and the data.
func (o Opcode) HeaderSize() int { return int(layouts[o].headers) }

// IsRead reports whether the packet asks for data, and so takes a PSN for each
// packet of the answer.
func (o Opcode) IsRead() bool { return layouts[o].traits&isRead != 0 }

// IsReadResponse reports whether the packet answers a READ.
func (o Opcode) IsReadResponse() bool { return layouts[o].traits&isReadResponse != 0 }

// IsFull reports whether the packet's data is exactly one path MTU.
func (o Opcode) IsFull() bool { return layouts[o].traits&isFull != 0 }

// IsLast reports whether the packet ends a message of several.
func (o Opcode) IsLast() bool { return layouts[o].traits&isLast != 0 }

// Transport returns the base of the opcode's transport.
func (o Opcode) Transport() Opcode { return o & transportMask }

// TransportName returns "RC", "UC", "UD" or "XRC", and otherwise "".
func (o Opcode) TransportName() string {
	return [8]string{RC >> 5: "RC", UC >> 5: "UC", UD >> 5: "UD", XRC >> 5: "XRC"}[o>>5]
}

func (o Opcode) String() string {
	switch o.Role() {
	case Opaque:
		return fmt.Sprintf("opcode 0x%02x", uint8(o))
	case Notification:
		return "CNP"
	}
	return o.TransportName() + " " + operations[o&^transportMask].name
}

// Syndrome is the AETH's first byte.
type Syndrome uint8

// The syndromes that code names.
const (
	SyndromeACK      Syndrome = 0x1f // with no credit count
	SyndromeRNR      Syndrome = 0x20 // plus a timer code
	SyndromeSequence Syndrome = 0x60
)

// IsACK reports whether the request was accepted.
func (s Syndrome) IsACK() bool { return s&0x60 == 0 }

// IsRNR reports whether the receiver had no buffer posted.
func (s Syndrome) IsRNR() bool { return s&0xe0 == SyndromeRNR }

// IsFatal reports whether the NAK puts the queue pair in the error state.
func (s Syndrome) IsFatal() bool { return s > SyndromeSequence && s <= SyndromeSequence+4 }

func (s Syndrome) String() string {
	switch {
	case s.IsACK():
		return "ACK"
	case s.IsRNR():
		return "receiver not ready"
	case s == SyndromeSequence || s.IsFatal():
		return [...]string{
			"PSN sequence error", "invalid request", "remote access error",
			"remote operational error", "invalid RD request",
		}[s-SyndromeSequence]
	}
	return fmt.Sprintf("syndrome 0x%02x", uint8(s))
}
