package input

import (
	"fmt"
	"io"
	"sync/atomic"
)

// expansion counts the bytes that went into a decompressor, and that came out.
type expansion struct {
	packed   atomic.Int64 // zstd reads ahead on a goroutine of its own
	unpacked int64
}

type countingReader struct {
	source io.Reader
	count  *atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.count.Add(int64(n))
	return n, err
}

var errArchiveSize = fmt.Errorf("%w of %d GiB for an unpacked archive", ErrLimit, MaxArchive>>30)

// archiveGuard fails once an archive unpacks to too much.
type archiveGuard struct {
	source io.Reader
	*expansion
}

func (e *expansion) check() error {
	switch {
	case e.unpacked > MaxArchive:
		return errArchiveSize
	case e.unpacked > MaxText && e.unpacked/maxExpansion > e.packed.Load():
		return fmt.Errorf("%w of %d times its own size for an unpacked archive", ErrLimit, maxExpansion)
	}
	return nil
}

func (g *archiveGuard) Read(p []byte) (int, error) {
	if err := g.check(); err != nil {
		return 0, err
	}
	n, err := g.source.Read(p)
	g.unpacked += int64(n)
	return n, err
}
