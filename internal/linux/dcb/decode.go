package dcb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"
)

// Decode reads a reply from Read, which may come from a machine of either byte
// order. It skips the attributes that it does not know.
func Decode(reply []byte) (Settings, error) {
	d := decoder{order: byteOrder(reply)}
	if err := d.message(reply); err != nil {
		return Settings{}, fmt.Errorf("malformed DCB reply: %w", err)
	}
	return d.settings, nil
}

// byteOrder tells the sender's order from the first attribute, whose kind is
// always below 256.
func byteOrder(reply []byte) binary.ByteOrder {
	const kindAt = headerSize + 2
	if len(reply) > kindAt+1 && reply[kindAt] == 0 && reply[kindAt+1] != 0 {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

type decoder struct {
	order    binary.ByteOrder
	settings Settings
}

func (d *decoder) message(reply []byte) error {
	if len(reply) < headerSize || Command(reply[1]) != CommandGet {
		return errors.New("it does not answer a request for the IEEE settings")
	}
	hasIEEE := false
	err := walk(d.order, reply[headerSize:], func(kind uint16, value []byte) (err error) {
		switch kind {
		case attrNetdev:
			name, _, _ := bytes.Cut(value, []byte{0})
			d.settings.Netdev = string(name)
		case attrIEEE:
			hasIEEE = true
			err = walk(d.order, value, d.part)
		case attrDCBX:
			d.settings.DCBX, err = decodeStruct[Mode](d.order, "DCBX mode", value)
		}
		return err
	})
	if err == nil && !hasIEEE {
		return errors.New("it holds no IEEE settings")
	}
	return err
}

func (d *decoder) part(kind uint16, value []byte) (err error) {
	s := &d.settings
	switch kind {
	case attrETS:
		s.ETS, err = decodeStruct[ETS](d.order, "ETS", value)
	case attrPFC:
		s.PFC, err = decodeStruct[PFC](d.order, "PFC", value)
	case attrPeerETS:
		s.PeerETS, err = decodeStruct[ETS](d.order, "peer's ETS", value)
	case attrPeerPFC:
		s.PeerPFC, err = decodeStruct[PFC](d.order, "peer's PFC", value)
	case attrBuffer:
		s.Buffer, err = decodeStruct[Buffer](d.order, "buffer", value)
	case attrAppTable:
		s.Apps, err = decodeTable[App](d.order, "APP entry", value)
	case attrTrustTable:
		s.Trust, err = decodeTable[Selector](d.order, "trust entry", value)
	}
	return err
}

// decodeStruct accepts a longer value, because a later kernel may add fields.
func decodeStruct[T any](order binary.ByteOrder, name string, value []byte) (*T, error) {
	decoded := new(T)
	if _, err := binary.Decode(value, order, decoded); err != nil {
		return nil, fmt.Errorf("the %s has %d bytes, not %d", name, len(value), binary.Size(decoded))
	}
	return decoded, nil
}

func decodeTable[T any](order binary.ByteOrder, name string, value []byte) ([]T, error) {
	table := []T{}
	err := walk(order, value, func(kind uint16, value []byte) error {
		if kind != attrStandardApp && kind != attrPCPApp {
			return nil
		}
		entry, err := decodeStruct[T](order, name, value)
		if err == nil {
			table = append(table, *entry)
		}
		return err
	})
	return table, err
}

// DecodeStatus returns the driver's error from the reply to CommandSet or
// CommandDelete. Netlink itself reports success even when the driver refuses.
func DecodeStatus(reply []byte) error {
	status := errors.New("malformed DCB reply: it holds no status")
	err := walk(byteOrder(reply), reply[min(headerSize, len(reply)):], func(kind uint16, value []byte) error {
		if kind != attrIEEE || len(value) != 1 {
			return nil
		}
		status = nil
		if value[0] != 0 {
			status = syscall.Errno(-value[0]) // the low byte of a negative errno
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("malformed DCB reply: %w", err)
	}
	return status
}
