package dcb

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Command is the operation that a message asks for or answers.
type Command uint8

// The commands.
const (
	CommandSet    Command = 20
	CommandGet    Command = 21
	CommandDelete Command = 27
)

// Attributes of a message.
const (
	attrNetdev = 1
	attrIEEE   = 13
	attrDCBX   = 14
)

// Attributes inside attrIEEE.
const (
	attrETS        = 1
	attrPFC        = 2
	attrAppTable   = 3
	attrPeerETS    = 4
	attrPeerPFC    = 5
	attrBuffer     = 10
	attrTrustTable = 11
)

// Attributes inside the APP and trust tables.
const (
	attrStandardApp = 1
	attrPCPApp      = 2
)

const (
	headerSize          = 4 // struct dcbmsg
	attributeHeaderSize = 4
	attributeKindMask   = 0x3fff // drops NLA_F_NESTED, which only some nests carry
)

// walk calls visit for each netlink attribute in data.
func walk(order binary.ByteOrder, data []byte, visit func(kind uint16, value []byte) error) error {
	for len(data) > 0 {
		if len(data) < attributeHeaderSize {
			return errors.New("it ends inside an attribute header")
		}
		size, kind := int(order.Uint16(data)), order.Uint16(data[2:])&attributeKindMask
		if size < attributeHeaderSize || size > len(data) {
			return fmt.Errorf("attribute %d claims %d bytes where %d remain", kind, size, len(data))
		}
		if err := visit(kind, data[attributeHeaderSize:size]); err != nil {
			return err
		}
		data = data[min(size+padding(size), len(data)):]
	}
	return nil
}

func appendAttribute(order binary.ByteOrder, data []byte, kind uint16, value []byte) []byte {
	var header [attributeHeaderSize]byte
	order.PutUint16(header[:], uint16(attributeHeaderSize+len(value)))
	order.PutUint16(header[2:], kind)
	data = append(append(data, header[:]...), value...)
	return append(data, make([]byte, padding(len(value)))...)
}

func padding(size int) int { return -size & 3 }
