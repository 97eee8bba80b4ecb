// Package pcapfile reads pcap and pcapng files in large blocks, without copying
// or allocating for a packet, and writes them.
package pcapfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/rocevet/rocevet/internal/wire"
)

const (
	// MaxPacket is the most bytes that one record may hold.
	MaxPacket = 1 << 20
	// blockSize keeps what was just read in the core's own cache while it is decoded.
	blockSize = 256 << 10
	// bufferSize has room for the largest record with its header and options.
	bufferSize = MaxPacket + blockSize
)

// ErrNotCapture is returned for a file that is neither pcap nor pcapng.
var ErrNotCapture = errors.New("not a pcap or pcapng capture")

// DamageError says where a file stops being readable.
type DamageError struct {
	Offset int64 // of the record, after any decompression
	// Cut is true when the file merely ends in the middle of a record.
	Cut    bool
	Detail string
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s at offset %d", e.Detail, e.Offset) }

// Record is one captured frame.
type Record struct {
	Data      []byte // valid until the next call of Next
	Time      int64  // nanoseconds since 1970
	Length    uint32 // on the wire
	Interface uint32
	Link      wire.LinkType
}

// Reader reads the records of one file.
type Reader struct {
	source     io.Reader
	sourceErr  error
	buffer     []byte
	readSize   int
	start, end int   // the unread part of buffer
	base       int64 // the file offset of buffer[0]
	swapped    bool  // the file is big-endian
	pinned     bool  // records point into buffer, so it cannot be refilled

	// pcap
	headerSize int
	tick       int64 // nanoseconds in a unit of a timestamp's fraction
	link       wire.LinkType

	// pcapng
	ng         bool
	interfaces []iface
	lastTime   int64
	dropped    uint64 // in earlier sections
}

// IsCapture reports whether a file that starts with head is a capture.
func IsCapture(head []byte) bool {
	if len(head) < 4 {
		return false
	}
	magic := binary.LittleEndian.Uint32(head)
	if magic == blockSection {
		// These four bytes are also two blank lines of text.
		return len(head) >= 12 && isByteOrderMark(head[8:])
	}
	return isPcapMagic(magic) || isPcapMagic(bits.ReverseBytes32(magic))
}

// NewReader reads the file's header.
func NewReader(source io.Reader) (*Reader, error) {
	r := &Reader{source: source, buffer: make([]byte, bufferSize), readSize: blockSize}
	r.fill(12)
	if !IsCapture(r.buffer[:r.end]) {
		if r.sourceErr != nil && !errors.Is(r.sourceErr, io.EOF) {
			return nil, r.sourceErr
		}
		return nil, ErrNotCapture
	}
	if r.ng = binary.LittleEndian.Uint32(r.buffer) == blockSection; r.ng {
		return r, nil
	}
	return r, r.readPcapHeader()
}

// Next reads one record. The error is io.EOF at a clean end, and otherwise a *DamageError.
func (r *Reader) Next(record *Record) error {
	if r.ng {
		return r.nextBlock(record)
	}
	return r.nextPcap(record)
}

// has makes the next n bytes available, if the file holds them.
func (r *Reader) has(n int) bool { return r.end-r.start >= n || r.fill(n) }

// moveTo puts what is unread at the start of a buffer, which becomes the reader's.
func (r *Reader) moveTo(buffer []byte) {
	r.base += int64(r.start)
	r.start, r.end, r.buffer = 0, copy(buffer, r.buffer[r.start:r.end]), buffer
}

func (r *Reader) fill(n int) bool {
	if r.pinned {
		return false
	}
	r.moveTo(r.buffer)
	for r.end < n && r.sourceErr == nil {
		var count int
		count, r.sourceErr = r.source.Read(r.buffer[r.end:min(r.end+r.readSize, len(r.buffer))])
		r.end += count
	}
	return r.end >= n
}

// ended explains why has failed.
func (r *Reader) ended() error {
	clean := errors.Is(r.sourceErr, io.EOF)
	switch {
	case r.pinned:
		return errBlockEnd
	case clean && r.start == r.end:
		return io.EOF
	case clean || errors.Is(r.sourceErr, io.ErrUnexpectedEOF):
		return r.cut(r.offset())
	}
	return r.corrupt("%v", r.sourceErr)
}

func (r *Reader) offset() int64 { return r.base + int64(r.start) }

func (r *Reader) cut(offset int64) error {
	return &DamageError{Offset: offset, Cut: true, Detail: "the file is cut short in the record"}
}

func (r *Reader) corrupt(format string, args ...any) error {
	return &DamageError{Offset: r.offset(), Detail: fmt.Sprintf(format, args...)}
}

func (r *Reader) u32(b []byte) uint32 {
	if r.swapped {
		return binary.BigEndian.Uint32(b)
	}
	return binary.LittleEndian.Uint32(b)
}

func (r *Reader) u16(b []byte) uint16 {
	if r.swapped {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (r *Reader) u64(b []byte) uint64 {
	if r.swapped {
		return binary.BigEndian.Uint64(b)
	}
	return binary.LittleEndian.Uint64(b)
}
