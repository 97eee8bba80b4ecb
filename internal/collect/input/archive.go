package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

var (
	errCutArchive = errors.New("the archive is cut short")
	errNesting    = fmt.Errorf("%w of %d archives within one another", ErrLimit, MaxNesting)
)

// archiveWalk is one archive. Its links wait for its end, when it is known whether it holds their targets.
type archiveWalk struct {
	*walker
	File
	depth int
	held  map[string]bool // each member, and each folder above one
	links map[string]string
	order []string // of the links
}

func (w *walker) newArchive(file File, depth int) *archiveWalk {
	return &archiveWalk{walker: w, File: file, depth: depth, held: map[string]bool{"/": true}, links: map[string]string{}}
}

// member returns the file for a member's name, and whether it is worth reading.
func (a *archiveWalk) member(name string, size int64) (File, bool) {
	name = path.Clean("/" + name)
	for held := name; !a.held[held]; held = path.Dir(held) {
		a.held[held] = true
	}
	isTools := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(toolFolders, part) })
	return File{Path: a.Path + name, size: size}, !isTools
}

func (a *archiveWalk) addLink(member File, target string) {
	name := strings.TrimPrefix(member.Path, a.Path)
	a.links[name], a.order = target, append(a.order, name)
}

func (a *archiveWalk) visitLinks() error {
	for _, name := range a.order {
		link := File{Path: a.Path + name, Link: a.links[name]}
		if !a.holds(path.Dir(name), link.Link) {
			link.Err = errors.New("the link leads out of the archive")
		}
		if err := a.visit(link); err != nil {
			return err
		}
	}
	return nil
}

// holds takes a target behind another link as held, since that link is checked itself.
func (a *archiveWalk) holds(folder, target string) bool {
	inner := path.Join(folder[1:], target)
	if path.IsAbs(target) || !fs.ValidPath(inner) {
		return false
	}
	target = path.Clean("/" + inner)
	for above := target; above != "/"; above = path.Dir(above) {
		if a.links[above] != "" {
			return true
		}
	}
	return a.held[target]
}

func isTar(head []byte) bool { return len(head) > 262 && string(head[257:262]) == "ustar" }

func (a *archiveWalk) tar(content *archiveGuard) error {
	if a.depth > MaxNesting {
		return a.failed(a.File, errNesting)
	}
	members := tar.NewReader(content)
	for {
		header, err := nextMember(members, content)
		if errors.Is(err, io.EOF) {
			return a.visitLinks()
		}
		if err != nil {
			return a.failed(a.File, err)
		}
		if err := a.count(a.Path); err != nil {
			return err
		}
		switch member, wanted := a.member(header.Name, header.Size); {
		case wanted && header.Typeflag == tar.TypeReg:
			if err := a.stream(member, members, a.depth); err != nil {
				return err
			}
		case wanted && header.Typeflag == tar.TypeSymlink:
			a.addLink(member, header.Linkname)
		}
	}
}

// nextMember returns io.EOF only at an archive's true end. Package tar returns it for a cut between two members too.
func nextMember(members *tar.Reader, content *archiveGuard) (header *tar.Header, err error) {
	const blockSize = 512
	_, err = io.Copy(io.Discard, members)
	before := content.unpacked
	if err == nil {
		header, err = members.Next()
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF) && content.unpacked-before < blockSize:
		return nil, errCutArchive
	case errors.Is(err, io.EOF):
		if _, err := io.Copy(io.Discard, content); errors.Is(err, gzip.ErrChecksum) {
			return nil, err
		}
	case err == nil && header.Size > MaxArchive:
		return nil, errArchiveSize
	}
	return header, err
}

// isZip leaves out the documents that are zip files inside.
func isZip(file File, head []byte) bool {
	return (bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))) && !isDocument(file.Path)
}

// openZip reads a zip into memory unless it is a plain file, because its index is at its end.
func openZip(stored *os.File, size int64, content io.Reader) (*zip.Reader, int64, error) {
	var at io.ReaderAt = stored
	if stored == nil || size == 0 {
		data, err := io.ReadAll(io.LimitReader(content, maxStreamedZip+1))
		if err != nil {
			return nil, 0, err
		}
		if len(data) > maxStreamedZip {
			return nil, 0, fmt.Errorf("%w of %d MiB for a zip file that is piped or packed", ErrLimit, maxStreamedZip>>20)
		}
		at, size = bytes.NewReader(data), int64(len(data))
	}
	members, err := zip.NewReader(at, size)
	if errors.Is(err, zip.ErrFormat) {
		err = errors.New("the zip file is cut short or damaged")
	}
	return members, size, err
}

func (a *archiveWalk) zip(stored *os.File, content io.Reader) error {
	if a.depth > MaxNesting {
		return a.failed(a.File, errNesting)
	}
	members, size, err := openZip(stored, a.size, content)
	if err != nil {
		return a.failed(a.File, err)
	}
	if err := a.admitZip(members, size); err != nil {
		return a.failed(a.File, err)
	}
	for _, entry := range members.File {
		if err := a.count(a.Path); err != nil {
			return err
		}
		// Older tools on Windows write backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if member, wanted := a.member(name, int64(entry.UncompressedSize64)); wanted && !strings.HasSuffix(name, "/") {
			if err := a.zipMember(member, entry); err != nil {
				return err
			}
		}
	}
	return a.visitLinks()
}

// admitZip goes by the sizes in the index, to which package zip holds each member.
func (a *archiveWalk) admitZip(members *zip.Reader, size int64) error {
	const encrypted = 1
	total := &expansion{}
	if a.depth > 1 {
		total = &a.members
	}
	total.packed.Add(size)
	for _, entry := range members.File {
		if entry.Flags&encrypted != 0 {
			return errors.New("the zip file is encrypted: unpack it first")
		}
		total.unpacked += int64(min(entry.UncompressedSize64, MaxArchive+1))
	}
	return total.check()
}

func (a *archiveWalk) zipMember(member File, entry *zip.File) error {
	const longestPath = 4096
	body, err := entry.Open()
	if err != nil {
		return a.failed(member, err)
	}
	defer body.Close()
	if entry.Mode()&fs.ModeSymlink == 0 {
		return a.stream(member, body, a.depth)
	}
	target, err := io.ReadAll(io.LimitReader(body, longestPath))
	if err != nil {
		return a.failed(member, err)
	}
	a.addLink(member, string(target))
	return nil
}
