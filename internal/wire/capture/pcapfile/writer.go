package pcapfile

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/rocevet/rocevet/internal/wire"
)

const writtenSnapLength = 262144

var little = binary.LittleEndian

// Writer writes records with nanosecond times. An error surfaces in Flush.
type Writer struct {
	out     *bufio.Writer
	scratch []byte
	// interfaces numbers the pcapng interfaces written so far. It is nil for pcap.
	interfaces map[[2]uint32]uint32
}

// NewWriter starts a pcap file, whose records all have one link type.
func NewWriter(out io.Writer, link wire.LinkType) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, blockSize)}
	const version = 2 | 4<<16
	w.words(magicNano, version, 0, 0, writtenSnapLength, uint32(link))
	return w
}

// NewNgWriter starts a pcapng file, which can mix link types and hold comments.
func NewNgWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, blockSize), interfaces: map[[2]uint32]uint32{}}
	const size, version, unknownLength = 28, 1, 0xffffffff
	w.words(blockSection, size, byteOrderMark, version, unknownLength, unknownLength, size)
	return w
}

// Write adds a record. A pcap file has no place for the comment.
func (w *Writer) Write(record *Record, comment string) {
	captured := uint32(len(record.Data))
	if w.interfaces == nil {
		w.words(uint32(record.Time/1e9), uint32(record.Time%1e9), captured, record.Length)
		_, _ = w.out.Write(record.Data)
		return
	}
	id := w.declare(record)
	comment = comment[:min(len(comment), 0xffff)]
	size := uint32(blockFrameSize + packetHeaderSize + padded(len(record.Data)))
	if comment != "" {
		size += uint32(4 + padded(len(comment)) + 4)
	}
	w.words(blockPacket, size, id, uint32(record.Time>>32), uint32(record.Time), captured, record.Length)
	w.padded(record.Data)
	if comment != "" {
		const optionComment = 1
		w.words(optionComment | uint32(len(comment))<<16)
		w.padded([]byte(comment))
		w.words(0)
	}
	w.words(size)
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) declare(record *Record) uint32 {
	key := [2]uint32{record.Interface, uint32(record.Link)}
	id, ok := w.interfaces[key]
	if !ok {
		id = uint32(len(w.interfaces))
		w.interfaces[key] = id
		const size, nanoseconds = 32, 9
		w.words(blockInterface, size, uint32(record.Link), writtenSnapLength, optionResolution|1<<16, nanoseconds, 0, size)
	}
	return id
}

func (w *Writer) words(words ...uint32) {
	w.scratch = w.scratch[:0]
	for _, word := range words {
		w.scratch = little.AppendUint32(w.scratch, word)
	}
	_, _ = w.out.Write(w.scratch)
}

func (w *Writer) padded(data []byte) {
	_, _ = w.out.Write(data)
	_, _ = w.out.WriteString("\x00\x00\x00"[:padded(len(data))-len(data)])
}
