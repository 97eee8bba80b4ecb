package bundle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"reflect"
	"slices"
	"sort"

	"github.com/klauspost/compress/gzip"

	"github.com/rocevet/rocevet/internal/wire"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
)

// FrameEditor changes a frame's headers. It may do so in place.
type FrameEditor func(link wire.LinkType, frame []byte) []byte

// WithoutPayloads rewrites a capture as compressed pcapng, which also drops its
// comments and decryption secrets. A damaged capture is kept up to the damage, and stays damaged.
// The editor may be nil.
func WithoutPayloads(capture io.Reader, edit FrameEditor) ([]byte, error) {
	reader, err := pcapfile.NewReader(capture)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	writer := pcapfile.NewNgWriter(packer)
	var record pcapfile.Record
	var blanked []byte
	for err = reader.Next(&record); err == nil; err = reader.Next(&record) {
		blanked = blankPayload(blanked, record.Link, record.Data, edit)
		record.Length += uint32(len(blanked) - len(record.Data))
		record.Data = blanked
		writer.Write(&record, "")
	}
	ending := damageLike(err)
	flushed := writer.Flush()
	_, err = packer.Write(ending)
	err = errors.Join(flushed, err, packer.Close())
	return out.Bytes(), err
}

// damageLike returns the bytes that end a pcapng file as another capture ended: cleanly, cut short or corrupt.
func damageLike(end error) []byte {
	var damage *pcapfile.DamageError
	impossibleBlock := []byte{6, 0, 0, 0, 3, 0, 0, 0, 3, 0, 0, 0} // a packet whose block is three bytes long
	switch {
	case !errors.As(end, &damage):
		return nil
	case damage.Cut:
		return impossibleBlock[:4]
	}
	return impossibleBlock
}

// meaning is all that the analysis reads of a frame, but for its ICRC.
type meaning struct {
	packet     wire.Packet
	management wire.CM
}

func meaningOf(link wire.LinkType, frame []byte) (m meaning, icrc, wantedICRC uint32) {
	m.management, _ = wire.ParseCM(wire.Decode(link, frame, &m.packet))
	icrc, wantedICRC, m.packet.ICRC, m.packet.WantedICRC = m.packet.ICRC, m.packet.WantedICRC, 0, 0
	return m, icrc, wantedICRC
}

// blankPayload copies a frame into scratch, with zeros after the last byte that
// the analysis reads. The ICRC is made as right, or as wrong, as it was.
func blankPayload(scratch []byte, link wire.LinkType, frame []byte, edit FrameEditor) []byte {
	blanked := slices.Replace(scratch, 0, len(scratch), frame...)
	original, icrc, wantedICRC := meaningOf(link, frame)
	kept := len(frame)
	switch original.packet.Kind {
	case wire.MACControl:
	case wire.LLDP:
		blankLLDP(wire.Decode(link, blanked, &wire.Packet{}))
	default:
		keep := func(count int) {
			copy(blanked, frame[:count])
			clear(blanked[count:])
		}
		kept = sort.Search(len(frame), func(count int) bool {
			keep(count)
			m, _, _ := meaningOf(link, blanked)
			return m == original
		})
		keep(kept)
	}
	if edit != nil {
		blanked = edit(link, blanked)
	}
	if !original.packet.Has(wire.ICRCChecked) {
		return blanked
	}
	_, _, wanted := meaningOf(link, blanked)
	wanted ^= icrc ^ wantedICRC
	// Padding or an FCS may follow the ICRC.
	for at := len(blanked) - wire.ICRCSize; at >= kept; at-- {
		binary.LittleEndian.PutUint32(blanked[at:], wanted)
		if _, written, _ := meaningOf(link, blanked); written == wanted {
			break
		}
		clear(blanked[at:])
	}
	return blanked
}

// blankLLDP zeroes each value of an LLDP frame that the analysis does not read, such as descriptions and addresses.
func blankLLDP(body []byte) {
	want, _ := wire.ParseLLDP(body)
	rest := body
	for len(rest) >= 2 {
		value := rest[2:min(len(rest), 2+int(binary.BigEndian.Uint16(rest)&0x1ff))]
		saved := bytes.Clone(value)
		clear(value)
		if got, _ := wire.ParseLLDP(body); !reflect.DeepEqual(got, want) {
			copy(value, saved)
		}
		rest = rest[2+len(value):]
	}
}
