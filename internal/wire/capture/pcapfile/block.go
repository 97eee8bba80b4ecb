package pcapfile

import "errors"

// Block is a run of records with the buffer that holds their data. Each
// goroutine that decodes has its own.
type Block struct {
	Records []Record
	buffer  []byte
}

// errBlockEnd stops a block where going on would move the data of its records.
var errBlockEnd = errors.New("end of block")

// ReadBlock reads the next records into b, where they stay valid until b is
// used again, whatever other blocks are read. The error is that of Next, and
// may come with records.
func (r *Reader) ReadBlock(b *Block) error {
	if b.buffer == nil {
		b.buffer = make([]byte, bufferSize)
	}
	r.moveTo(b.buffer)
	defer func() { r.pinned = false }()
	for b.Records = b.Records[:0]; ; r.pinned = true {
		if r.pinned && !r.ng && !r.swapped {
			b.Records = r.appendPlain(b.Records)
		}
		b.Records = append(b.Records, Record{})
		last := len(b.Records) - 1
		if err := r.Next(&b.Records[last]); err != nil {
			if b.Records = b.Records[:last]; errors.Is(err, errBlockEnd) {
				r.readSize = readSizeFor(r.start / max(last, 1))
				return nil
			}
			return err
		}
	}
}

// readSizeFor keeps a block of small records, with what is decoded from it, in cache.
func readSizeFor(recordSize int) int {
	const records = 768
	return min(max(records*recordSize, blockSize/4), blockSize)
}
