package pcapfile

import (
	"encoding/binary"

	"github.com/rocevet/rocevet/internal/wire"
)

const (
	magicMicro    = 0xa1b2c3d4
	magicNano     = 0xa1b23c4d
	magicModified = 0xa1b2cd34 // Kuznetzov's, with eight more bytes in a record's header

	fileHeaderSize   = 24
	recordHeaderSize = 16
	// pseudoHeaderRoom is how far a record may exceed its length on the wire,
	// as it does when a writer leaves its own header out of that length.
	pseudoHeaderRoom = 256
)

func isPcapMagic(magic uint32) bool {
	return magic == magicMicro || magic == magicNano || magic == magicModified
}

func (r *Reader) readPcapHeader() error {
	if !r.has(fileHeaderSize) {
		return r.ended()
	}
	r.swapped = !isPcapMagic(binary.LittleEndian.Uint32(r.buffer))
	r.tick, r.headerSize = 1000, recordHeaderSize
	switch r.u32(r.buffer) {
	case magicNano:
		r.tick = 1
	case magicModified:
		r.headerSize += 8
	}
	// The upper half describes an FCS, which lengths in the packet make harmless.
	r.link = wire.LinkType(r.u32(r.buffer[20:]))
	r.start = fileHeaderSize
	return nil
}

func (r *Reader) nextPcap(record *Record) error {
	if !r.has(r.headerSize) {
		return r.ended()
	}
	header := r.buffer[r.start : r.start+recordHeaderSize]
	captured, length := r.u32(header[8:]), r.u32(header[12:])
	if captured > MaxPacket || captured|length == 0 || (length != 0 && int64(captured) > int64(length)+pseudoHeaderRoom) {
		return r.corrupt("corrupt packet length %d", captured)
	}
	record.Time = int64(r.u32(header))*1e9 + int64(r.u32(header[4:]))*r.tick
	size := r.headerSize + int(captured)
	if !r.has(size) {
		return r.ended()
	}
	record.Data = r.buffer[r.start+r.headerSize : r.start+size]
	record.Length, record.Link, record.Interface = length, r.link, 0
	r.start += size
	return nil
}

// appendPlain is the fast path of nextPcap for a little-endian file. It stops at
// the first record that is not whole in the buffer, or has unusual lengths.
func (r *Reader) appendPlain(records []Record) []Record {
	rest, headerSize := r.buffer[r.start:r.end], r.headerSize
	for len(rest) >= recordHeaderSize {
		captured, length := little.Uint32(rest[8:]), little.Uint32(rest[12:])
		size := headerSize + int(captured)
		if captured-1 >= min(length, MaxPacket) || size > len(rest) || len(records) == cap(records) {
			break
		}
		records = records[:len(records)+1]
		record := &records[len(records)-1]
		record.Time = int64(little.Uint32(rest))*1e9 + int64(little.Uint32(rest[4:]))*r.tick
		record.Data, record.Length, record.Link, record.Interface = rest[headerSize:size], length, r.link, 0
		rest = rest[size:]
	}
	r.start = r.end - len(rest)
	return records
}
