package capture

import (
	"bytes"

	"github.com/rocevet/rocevet/internal/capture/pcapfile"
	"github.com/rocevet/rocevet/internal/wire"
)

// batchSize makes the hand-over between cores rare, and keeps a batch in cache.
const batchSize = 2048

// packet is a decoded frame. It holds no pointer into the file's buffer.
type packet struct {
	wire.Packet
	time int64 // nanoseconds
	// body indexes the batch's bodies from 1, or is zero.
	body int32
}

// batch is a run of packets on its way from the decoder to the tracker.
type batch struct {
	packets []packet
	// bodies holds copies of the rare payloads that are parsed: pause, LLDP and CM.
	bodies [][]byte
	// err ends the file: io.EOF, or the damage.
	err error
}

func newBatch() *batch { return &batch{packets: make([]packet, 0, batchSize)} }

// maxBody is more than any LLDP frame or management datagram needs.
const maxBody = 1500

// fill decodes the next packets of a file.
func (b *batch) fill(file *pcapfile.Reader) {
	b.packets, b.bodies = b.packets[:batchSize], b.bodies[:0]
	var record pcapfile.Record
	for i := range b.packets {
		if b.err = file.Next(&record); b.err != nil {
			b.packets = b.packets[:i]
			return
		}
		p := &b.packets[i]
		body := wire.Decode(record.Link, record.Data, &p.Packet)
		p.Locate(record.Interface)
		p.time, p.body = record.Time, 0
		if body != nil {
			b.bodies = append(b.bodies, bytes.Clone(body[:min(len(body), maxBody)]))
			p.body = int32(len(b.bodies))
		}
	}
}

func (b *batch) bodyOf(p *packet) []byte {
	if p.body == 0 {
		return nil
	}
	return b.bodies[p.body-1]
}

// scan reads and decodes a file on another core while visit takes the batches
// in order. It returns the error that ended the file.
func scan(file *pcapfile.Reader, visit func(*batch)) error {
	const inFlight = 8
	empty, full := make(chan *batch, inFlight), make(chan *batch, inFlight)
	go func() {
		defer close(full)
		for made := 0; ; made++ {
			var b *batch
			if made < inFlight {
				b = newBatch()
			} else {
				b = <-empty
			}
			b.fill(file)
			last := b.err != nil
			if full <- b; last {
				return
			}
		}
	}()
	var err error
	for b := range full {
		visit(b)
		err = b.err
		empty <- b
	}
	return err
}
