package input

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// The limits on input. Captures are streamed, so MaxText does not apply to them.
const (
	MaxText    = 64 << 20 // bytes in one text file
	MaxArchive = 2 << 30  // bytes in one archive, unpacked
	MaxFiles   = 500_000  // files in one folder or archive
	MaxNesting = 2        // archives within archives
	// maxExpansion refuses a compression bomb early: past MaxText, an archive
	// may grow to this many times the bytes read from it.
	maxExpansion = 500
	// HeadSize is how much of a file is offered for telling its kind.
	HeadSize = 512
)

// ErrLimit marks input that is past a stated limit.
var ErrLimit = errors.New("over the limit")

// File is one file of the input, already decompressed.
type File struct {
	Path string // as shown to the user; a member of an archive follows the archive's path
	// Named is true for a file that the user named, and false for one that was
	// found in a folder or archive.
	Named bool
	// Link is the target, for a symbolic link that is not followed.
	Link string
	// Err is set for a file that cannot be opened.
	Err error
	// At is when a live source took the reading. It is zero for a stored file.
	At   time.Time
	Head []byte    // the first HeadSize bytes
	Body io.Reader // all of the content; valid until the visitor returns
	size int64     // zero when not known ahead
	// fetched is the content that a live source holds already, to which MaxText does not apply.
	fetched []byte
}

// ReadAll returns the content, or an error that wraps ErrLimit.
func (f File) ReadAll() ([]byte, error) {
	if f.fetched != nil {
		return f.fetched, nil
	}
	tooLarge := func() error { return fmt.Errorf("%w of %d MiB for a text file", ErrLimit, MaxText>>20) }
	if f.size > MaxText {
		return nil, tooLarge()
	}
	buffer := bytes.NewBuffer(make([]byte, 0, f.size+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(f.Body, MaxText+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > MaxText {
		return nil, tooLarge()
	}
	return buffer.Bytes(), nil
}

// Walk visits each file of one input: a file, a folder, an archive, or "-" for
// stdin. Archives are streamed and never unpacked to disk. It stops at the
// visitor's first error, and fails if the input itself cannot be read.
func Walk(name string, stdin io.Reader, visit func(File) error) error {
	w := walker{visit: visit}
	if name == "-" {
		return w.stream(File{Path: "stdin", Named: true}, stdin, 0)
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return w.folder(name)
	}
	return w.file(name, true)
}

// WalkReader is Walk for a file that the caller has opened.
func WalkReader(name string, content io.Reader, visit func(File) error) error {
	w := walker{visit: visit}
	return w.stream(File{Path: filepath.ToSlash(name), Named: true}, content, 0)
}

// WalkFS visits each file of a file system, such as an embedded one.
func WalkFS(files fs.FS, visit func(File) error) error {
	w := walker{visit: visit}
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return w.stream(File{Path: name}, bytes.NewReader(data), 0)
	})
}

type walker struct {
	visit func(File) error
	files int
	// members totals the compressed files inside archives, so that many small
	// bombs count as one large one.
	members expansion
}

func (w *walker) count(where string) error {
	if w.files++; w.files > MaxFiles {
		return fmt.Errorf("%s: %w of %d files", where, ErrLimit, MaxFiles)
	}
	return nil
}

func (w *walker) folder(root string) error {
	// The separator makes WalkDir follow a root that is a link.
	start := filepath.Clean(root) + string(filepath.Separator)
	return filepath.WalkDir(start, func(name string, entry fs.DirEntry, err error) error {
		shown := filepath.ToSlash(name)
		switch {
		case err != nil && name == start:
			return err
		case err != nil:
			return w.visit(File{Path: shown, Err: err})
		case name != start && entry.IsDir() && isHousekeeping(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		if err := w.count(root); err != nil {
			return err
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			return w.link(name)
		}
		if !entry.Type().IsRegular() {
			return w.visit(File{Path: shown, Err: errors.New("not a regular file")})
		}
		return w.file(name, false)
	})
}

// isHousekeeping recognises folders that hold copies of the files beside them:
// version control, a ConfigMap's "..data", and macOS's archive metadata.
func isHousekeeping(name string) bool {
	return name == ".git" || name == "__MACOSX" || strings.HasPrefix(name, "..")
}

// link follows a link to a file, and only reports any other.
func (w *walker) link(name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return w.file(name, false)
	}
	target, err := os.Readlink(name)
	return w.visit(File{Path: filepath.ToSlash(name), Link: filepath.ToSlash(target), Err: err})
}

func (w *walker) file(name string, named bool) error {
	file := File{Path: filepath.ToSlash(name), Named: named}
	handle, err := os.Open(name)
	if err != nil {
		return w.failed(file, err)
	}
	defer handle.Close()
	if info, err := handle.Stat(); err == nil && info.Mode().IsRegular() {
		file.size = info.Size()
	}
	return w.stream(file, handle, 0)
}

// failed is fatal for a named file, and is left to the visitor for another.
func (w *walker) failed(file File, err error) error {
	if file.Named {
		if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
			return err
		}
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	file.Err = err
	return w.visit(file)
}

func (w *walker) stream(file File, content io.Reader, depth int) error {
	own := &expansion{}
	packed := &countingReader{source: content, count: &own.packed}
	body, head, err := peek(packed)
	if err != nil {
		return w.failed(file, err)
	}
	if unpack := decompressor(head); unpack != nil {
		if depth > 0 {
			body = &countingReader{source: body, count: &w.members.packed}
		}
		unpacked, err := unpack(body)
		if err != nil {
			return w.failed(file, err)
		}
		defer unpacked.Close()
		file.size = 0
		if body = unpacked; depth > 0 {
			body = &archiveGuard{unpacked, &w.members}
		}
		if body, head, err = peek(body); err != nil {
			return w.failed(file, err)
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" {
		return w.archive(file, &archiveGuard{body, own}, depth+1)
	}
	file.Head, file.Body = head, body
	return w.visit(file)
}

func (w *walker) archive(file File, content io.Reader, depth int) error {
	if depth > MaxNesting {
		return w.failed(file, fmt.Errorf("%w of %d archives within one another", ErrLimit, MaxNesting))
	}
	members := tar.NewReader(content)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Size > MaxArchive {
			err = errArchiveSize
		}
		if err != nil {
			return w.failed(file, err)
		}
		if err := w.count(file.Path); err != nil {
			return err
		}
		member := File{Path: file.Path + path.Clean("/"+header.Name), size: header.Size}
		switch header.Typeflag {
		case tar.TypeReg:
			err = w.stream(member, members, depth)
		case tar.TypeSymlink:
			member.Link = header.Linkname
			err = w.visit(member)
		}
		if err != nil {
			return err
		}
	}
}

func peek(content io.Reader) (io.Reader, []byte, error) {
	body := bufio.NewReaderSize(content, HeadSize)
	head, err := body.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) && len(head) == 0 {
		return nil, nil, err
	}
	return body, bytes.Clone(head), nil
}

func decompressor(head []byte) func(io.Reader) (io.ReadCloser, error) {
	switch {
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return func(r io.Reader) (io.ReadCloser, error) {
			unpacked, err := xz.NewReader(bufio.NewReader(r))
			return io.NopCloser(unpacked), err
		}
	case bytes.HasPrefix(head, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(1<<27))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		}
	}
	return nil
}
