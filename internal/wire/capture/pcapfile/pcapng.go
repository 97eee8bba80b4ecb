package pcapfile

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"

	"github.com/rocevet/rocevet/internal/wire"
)

const (
	blockSection    = 0x0a0d0d0a
	blockInterface  = 1
	blockOldPacket  = 2
	blockSimple     = 3
	blockStatistics = 5
	blockPacket     = 6
	byteOrderMark   = 0x1a2b3c4d

	optionDropCount     = 4 // of a packet
	optionInterfaceDrop = 5 // of statistics
	optionSystemDrop    = 7
	optionResolution    = 9 // of an interface
	optionTimeOffset    = 14

	blockFrameSize   = 12 // the type, and the length at both ends
	packetHeaderSize = 20
	maxInterfaces    = 1 << 16
	// maxSkipped bounds a block that is passed over, such as one of decryption secrets.
	maxSkipped = 1 << 28
)

type iface struct {
	link    wire.LinkType
	snap    uint32
	perSec  uint64 // timestamp units in a second
	tick    uint64 // nanoseconds in a unit, or zero if that is not whole
	offset  int64  // nanoseconds
	between uint64 // drops that packets report
	total   uint64 // drops that the last statistics report
}

func (i *iface) nanoseconds(units uint64) int64 {
	ns := units * i.tick
	if i.tick == 0 {
		high, low := bits.Mul64(units%i.perSec, 1e9)
		fraction, _ := bits.Div64(high, low, i.perSec)
		ns = units/i.perSec*1e9 + fraction
	}
	// Times stay in a range whose differences cannot overflow.
	return (int64(ns) + i.offset) & (math.MaxInt64 >> 1)
}

func isByteOrderMark(b []byte) bool {
	return binary.LittleEndian.Uint32(b) == byteOrderMark || binary.BigEndian.Uint32(b) == byteOrderMark
}

// Dropped returns how many packets the file so far says that the capture lost.
func (r *Reader) Dropped() int64 {
	sum := r.dropped
	for _, i := range r.interfaces {
		sum += max(i.between, i.total)
	}
	return int64(min(sum, math.MaxInt64>>16))
}

func (r *Reader) nextBlock(record *Record) error {
	for {
		if !r.has(blockFrameSize) {
			return r.ended()
		}
		head := r.buffer[r.start : r.start+blockFrameSize]
		kind := r.u32(head)
		if kind == blockSection {
			if !isByteOrderMark(head[8:]) {
				return r.corrupt("corrupt section header")
			}
			r.swapped = binary.BigEndian.Uint32(head[8:]) == byteOrderMark
			r.dropped, r.interfaces = uint64(r.Dropped()), r.interfaces[:0]
		}
		size := r.u32(head[4:])
		wanted := kind <= blockPacket
		if size < blockFrameSize || size%4 != 0 || size > maxSkipped || (wanted && size > bufferSize) {
			return r.corrupt("corrupt block length %d", size)
		}
		if size > bufferSize {
			if err := r.skip(int(size)); err != nil {
				return err
			}
			continue
		}
		if !r.has(int(size)) {
			return r.ended()
		}
		block := r.buffer[r.start : r.start+int(size)]
		if r.u32(block[size-4:]) != size {
			return r.corrupt("corrupt block length %d", size)
		}
		isPacket, err := r.readBlock(kind, block[8:size-4], record)
		if err != nil {
			return err
		}
		r.start += int(size)
		if isPacket {
			return nil
		}
	}
}

func (r *Reader) skip(size int) error {
	if r.pinned {
		return errBlockEnd
	}
	offset := r.offset()
	for size > 0 {
		if !r.has(1) {
			return r.cut(offset)
		}
		step := min(size, r.end-r.start)
		r.start, size = r.start+step, size-step
	}
	return nil
}

func (r *Reader) readBlock(kind uint32, body []byte, record *Record) (isPacket bool, err error) {
	switch kind {
	case blockPacket, blockOldPacket:
		return true, r.readPacket(kind, body, record)
	case blockSimple:
		return true, r.readSimplePacket(body, record)
	case blockInterface:
		return false, r.readInterface(body)
	case blockStatistics:
		r.readStatistics(body)
	}
	return false, nil
}

func (r *Reader) readPacket(kind uint32, body []byte, record *Record) error {
	if len(body) < packetHeaderSize {
		return r.corrupt("corrupt block length %d", len(body)+blockFrameSize)
	}
	id, captured := r.u32(body), r.u32(body[12:])
	if kind == blockOldPacket {
		id = uint32(r.u16(body))
	}
	if id >= uint32(len(r.interfaces)) {
		return r.corrupt("a packet of the undeclared interface %d", id)
	}
	if captured > uint32(len(body)-packetHeaderSize) {
		return r.corrupt("corrupt packet length %d", captured)
	}
	source := &r.interfaces[id]
	r.lastTime = source.nanoseconds(uint64(r.u32(body[4:]))<<32 | uint64(r.u32(body[8:])))
	record.Data = body[packetHeaderSize : packetHeaderSize+captured]
	record.Time, record.Length, record.Interface, record.Link = r.lastTime, r.u32(body[16:]), id, source.link
	if options := body[packetHeaderSize+padded(int(captured)):]; len(options) > 0 {
		for code, value := range r.options(options) {
			if code == optionDropCount && len(value) == 8 {
				source.between += r.u64(value)
			}
		}
	}
	return nil
}

// readSimplePacket reads a packet that has no time. It takes that of the one before.
func (r *Reader) readSimplePacket(body []byte, record *Record) error {
	if len(body) < 4 || len(r.interfaces) == 0 {
		return r.corrupt("corrupt simple packet block")
	}
	source, length := r.interfaces[0], r.u32(body)
	captured := min(length, uint32(len(body)-4))
	if source.snap > 0 {
		captured = min(captured, source.snap)
	}
	*record = Record{Data: body[4 : 4+captured], Time: r.lastTime, Length: length, Link: source.link}
	return nil
}

func (r *Reader) readInterface(body []byte) error {
	if len(body) < 8 {
		return r.corrupt("corrupt interface block")
	}
	if len(r.interfaces) == maxInterfaces {
		return r.corrupt("more than %d interfaces", maxInterfaces)
	}
	added := iface{link: wire.LinkType(r.u16(body)), snap: r.u32(body[4:]), perSec: 1e6}
	for code, value := range r.options(body[8:]) {
		switch {
		case code == optionResolution && len(value) == 1:
			if added.perSec = unitsPerSecond(value[0]); added.perSec == 0 {
				return r.corrupt("corrupt time unit 0x%02x", value[0])
			}
		case code == optionTimeOffset && len(value) == 8:
			added.offset = int64(r.u64(value)) * 1e9
		}
	}
	if 1e9%added.perSec == 0 {
		added.tick = 1e9 / added.perSec
	}
	r.interfaces = append(r.interfaces, added)
	return nil
}

// unitsPerSecond reads a negative power of ten, or of two if the top bit is
// set. It returns zero for one that 64 bits cannot hold.
func unitsPerSecond(resolution uint8) uint64 {
	if resolution&0x80 != 0 {
		return 1 << (resolution &^ 0x80)
	}
	if resolution > 19 {
		return 0
	}
	return uint64(math.Pow10(int(resolution)))
}

func (r *Reader) readStatistics(body []byte) {
	if len(body) < 12 || r.u32(body) >= uint32(len(r.interfaces)) {
		return
	}
	var total uint64
	for code, value := range r.options(body[12:]) {
		// All ones stands for "not known".
		if (code == optionInterfaceDrop || code == optionSystemDrop) && len(value) == 8 && r.u64(value) != math.MaxUint64 {
			total += r.u64(value)
		}
	}
	r.interfaces[r.u32(body)].total = total
}

func (r *Reader) options(list []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(list) >= 4 {
			code, size := r.u16(list), int(r.u16(list[2:]))
			if code == 0 || 4+padded(size) > len(list) || !yield(code, list[4:4+size]) {
				return
			}
			list = list[4+padded(size):]
		}
	}
}

func padded(size int) int { return (size + 3) &^ 3 }
