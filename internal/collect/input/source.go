package input

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"time"
)

// Source fetches raw evidence, and interprets none of it. What it yields could
// be stored, and goes through the same readers whether it was or not.
type Source func(ctx context.Context, yield func(File) error) error

// Stored is the source of a file, a folder, an archive, or "-" for stdin.
func Stored(name string, stdin io.Reader) Source {
	return func(_ context.Context, yield func(File) error) error { return Walk(name, stdin, yield) }
}

// FileSystem is the source of every file of a file system, such as an embedded one.
func FileSystem(files fs.FS) Source {
	return func(_ context.Context, yield func(File) error) error { return WalkFS(files, yield) }
}

// Reading returns what a live source has fetched as a file that must be understood.
func Reading(name string, at time.Time, data []byte) File {
	head := data[:min(len(data), HeadSize)]
	return File{Path: name, Named: true, At: at, Head: head, Body: bytes.NewReader(data), fetched: data}
}
