package pcapfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/rocevet/rocevet/internal/wire"
)

type order struct{ binary.AppendByteOrder }

var orders = []order{{binary.LittleEndian}, {binary.BigEndian}}

func (o order) words(words ...uint32) (out []byte) {
	for _, word := range words {
		out = o.AppendUint32(out, word)
	}
	return out
}

func (o order) halves(x, y uint16) []byte { return o.AppendUint16(o.AppendUint16(nil, x), y) }

func pad(data []byte) []byte { return append(bytes.Clone(data), make([]byte, -len(data)&3)...) }

func (o order) option(code uint16, value ...byte) []byte {
	return append(o.halves(code, uint16(len(value))), pad(value)...)
}

func (o order) block(kind uint32, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	size := uint32(len(body) + blockFrameSize)
	return slices.Concat(o.words(kind, size), body, o.words(size))
}

func (o order) section() []byte {
	return o.block(blockSection, o.words(byteOrderMark), o.halves(1, 0), o.words(0, 0))
}

func (o order) iface(link wire.LinkType, options ...[]byte) []byte {
	return o.block(blockInterface, o.halves(uint16(link), 0), o.words(0), slices.Concat(options...))
}

func (o order) packet(id uint32, time uint64, data string, options ...[]byte) []byte {
	return o.block(blockPacket, o.words(id, uint32(time>>32), uint32(time), uint32(len(data)), 99), pad([]byte(data)), slices.Concat(options...))
}

func (o order) pcap(magic uint32) []byte {
	return slices.Concat(o.words(magic), o.halves(2, 4), o.words(0, 0, 2, 276), o.words(5, 7, 3, 99), []byte("abc"))
}

// readAll reads a file through two blocks in turn, as the decoders do.
func readAll(source io.Reader) (records []Record, dropped int64, err error) {
	r, err := NewReader(source)
	if err != nil {
		return nil, 0, err
	}
	var blocks [2]Block
	keep := func(b *Block) {
		for _, record := range b.Records {
			record.Data = bytes.Clone(record.Data)
			records = append(records, record)
		}
	}
	turn := 0
	for ; err == nil; turn ^= 1 {
		err = r.ReadBlock(&blocks[turn])
		keep(&blocks[turn^1])
	}
	keep(&blocks[turn^1])
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, r.Dropped(), err
}

func expect(t *testing.T, file []byte, want []Record, wantDropped int64) {
	t.Helper()
	for _, source := range []io.Reader{bytes.NewReader(file), iotest.HalfReader(bytes.NewReader(file)), iotest.DataErrReader(bytes.NewReader(file))} {
		got, dropped, err := readAll(source)
		if err != nil || dropped != wantDropped || !slices.EqualFunc(want, got, sameRecord) {
			t.Fatalf("error %v, %d dropped, records:\n%s", err, dropped, cmp.Diff(want, got))
		}
	}
}

func sameRecord(x, y Record) bool {
	return bytes.Equal(x.Data, y.Data) && x.Time == y.Time && x.Length == y.Length && x.Interface == y.Interface && x.Link == y.Link
}

func TestPcapByteOrdersAndUnits(t *testing.T) {
	for _, o := range orders {
		for magic, time := range map[uint32]int64{magicMicro: 5_000_007_000, magicNano: 5_000_000_007} {
			expect(t, o.pcap(magic), []Record{{Data: []byte("abc"), Time: time, Length: 99, Link: wire.LinkSLL2}}, 0)
		}
	}
}

func mixedPcapng() []byte {
	l, b := orders[0], orders[1]
	return slices.Concat(
		l.section(), l.iface(wire.LinkEthernet), l.iface(wire.LinkSLL2, l.option(optionResolution, 0x80|20)),
		l.packet(0, 5, "a", l.option(optionDropCount, l.AppendUint64(nil, 2)...)), l.block(0xbad, l.words(1)), l.packet(1, 11<<19, "bb"),
		b.section(), b.iface(wire.LinkRaw, b.option(optionResolution, 12), b.option(optionTimeOffset, b.AppendUint64(nil, 1)...)),
		b.packet(0, 7000, "ccc"), b.block(blockSimple, b.words(4), []byte("dddd")),
		b.block(blockStatistics, b.words(0, 0, 0), b.option(optionInterfaceDrop, b.AppendUint64(nil, 40)...)),
	)
}

func TestPcapngSectionsLinksUnitsAndDrops(t *testing.T) {
	expect(t, mixedPcapng(), []Record{
		{Data: []byte("a"), Time: 5000, Length: 99, Link: wire.LinkEthernet},
		{Data: []byte("bb"), Time: 5_500_000_000, Length: 99, Link: wire.LinkSLL2, Interface: 1},
		{Data: []byte("ccc"), Time: 1_000_000_007, Length: 99, Link: wire.LinkRaw},
		{Data: []byte("dddd"), Time: 1_000_000_007, Length: 4, Link: wire.LinkRaw},
	}, 42)
}

func TestRecordsAcrossManyBlocks(t *testing.T) {
	var records []Record
	for i := range 2000 {
		size := 1 + i*7%1500
		if i == 1000 {
			size = MaxPacket
		}
		records = append(records, Record{Data: bytes.Repeat([]byte{byte(i)}, size), Time: int64(i), Length: uint32(size), Link: wire.LinkEthernet})
	}
	var pcap, pcapng bytes.Buffer
	for _, w := range []*Writer{NewWriter(&pcap, wire.LinkEthernet), NewNgWriter(&pcapng)} {
		for i := range records {
			w.Write(&records[i], "a comment")
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, pcap.Bytes(), records, 0)
	expect(t, append(pcapng.Bytes(), orders[0].block(0xbad, make([]byte, 2*bufferSize))...), records, 0)
}

func TestDamageIsNamedWithItsOffset(t *testing.T) {
	o := orders[0]
	pcap, pcapng := o.pcap(magicMicro), slices.Concat(o.section(), o.iface(wire.LinkEthernet), o.packet(0, 0, "abc"))
	for want, file := range map[string][]byte{
		"cut short in the record at offset 43":          slices.Concat(pcap, o.words(0, 0, 50, 50, 0)),
		"corrupt packet length 4294967295 at offset 43": slices.Concat(pcap, o.words(0, 0, 1<<32-1, 1<<32-1)),
		"corrupt packet length 0 at offset 43":          slices.Concat(pcap, make([]byte, 64)),
		"cut short in the record at offset 84":          slices.Concat(pcapng, o.packet(0, 0, "abc")[:20]),
		"corrupt block length 2147483648 at offset 84":  slices.Concat(pcapng, o.words(blockPacket, 1<<31, 0)),
		"of the undeclared interface 3 at offset 84":    slices.Concat(pcapng, o.packet(3, 0, "abc")),
		"corrupt packet length 1000000000 at offset 84": slices.Concat(pcapng, o.block(blockPacket, o.words(0, 0, 0, 1e9, 1e9))),
	} {
		records, _, err := readAll(bytes.NewReader(file))
		damage, ok := errors.AsType[*DamageError](err)
		if !ok || len(records) != 1 || !strings.HasSuffix(err.Error(), want) || damage.Cut != strings.HasPrefix(want, "cut") {
			t.Errorf("%d records and %v, want one and %q", len(records), err, want)
		}
	}
	if _, err := NewReader(strings.NewReader("\n\r\r\nsome text, and no capture")); !errors.Is(err, ErrNotCapture) {
		t.Errorf("text gave %v", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(mixedPcapng())
	f.Add(slices.Concat(orders[0].pcap(magicNano), orders[0].words(5, 8, 4, 4, 0)))
	f.Add(orders[1].pcap(magicModified))
	f.Fuzz(func(t *testing.T, file []byte) {
		inBlocks, _, _ := readAll(bytes.NewReader(file))
		var oneByOne []Record
		r, err := NewReader(iotest.OneByteReader(bytes.NewReader(file)))
		for record := (Record{}); err == nil && r.Next(&record) == nil; {
			record.Data = bytes.Clone(record.Data)
			oneByOne = append(oneByOne, record)
		}
		if !slices.EqualFunc(inBlocks, oneByOne, sameRecord) {
			t.Fatal(cmp.Diff(inBlocks, oneByOne))
		}
	})
}
