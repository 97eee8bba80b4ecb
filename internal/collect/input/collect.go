package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/progress"
)

// Collector passes the files of some sources through readers into one model.
type Collector struct {
	// Readers are offered each block in turn, until one takes it. They assemble in the same order.
	Readers []Reader
	// Used, if set, is told the first line of each block that a reader takes, or
	// line 0 for a file that is not taken as text.
	Used func(file string, line int)
	// Decoded, if set, is then told the text of each such file that has one, as Text gave it.
	Decoded func(file, text string)
	// Assembling, if set, is called when every file has been read, before the model is built.
	Assembling func()
}

// Collect fails if a source does, or if a file that was named cannot be used.
// Any other such file is noted, as unread if it is evidence.
func (c Collector) Collect(ctx context.Context, sources ...Source) (*fabric.Fabric, error) {
	files, err := c.readAll(ctx, sources)
	for _, f := range files {
		if f.failure != nil {
			return nil, f.failure
		}
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(files, func(a, b *fileReading) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range files {
		for _, reader := range f.readers {
			if reader.took {
				reader.keep()
			}
		}
		for _, line := range f.usedLines {
			if c.Used != nil {
				c.Used(f.Path, line)
			}
		}
		if f.text != "" && f.usedLines != nil {
			c.Decoded(f.Path, f.text)
		}
		f.readers, f.text = nil, ""
	}
	if c.Assembling != nil {
		c.Assembling()
	}
	model := &fabric.Fabric{}
	for _, reader := range c.Readers {
		reader.assemble(model)
	}
	model.Notes = append(model.Notes, account(files, model)...)
	return model, nil
}

// readAll fetches one file at a time, since archives are streamed, and reads their texts side by side.
func (c Collector) readAll(ctx context.Context, sources []Source) (files []*fileReading, err error) {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	buffers := sync.Pool{New: func() any { return &bytes.Buffer{} }} // Text copies what it is given
	splitters := sync.Pool{New: func() any { return &splitter{} }}
	visit := func(file File) error {
		f := newFileReading(file, c.Readers)
		f.keepsText, files = c.Decoded != nil, append(files, f)
		buffer := buffers.Get().(*bytes.Buffer)
		buffer.Reset()
		data, isText := f.fetch(buffer)
		if !isText {
			buffers.Put(buffer)
			progress.Count(ctx)
			return cmp.Or(f.failure, ctx.Err())
		}
		workers.Go(func() error {
			s := splitters.Get().(*splitter)
			f.conclude(f.readText(data, s))
			splitters.Put(s)
			buffers.Put(buffer)
			progress.Count(ctx)
			return f.failure
		})
		return ctx.Err()
	}
	for _, source := range sources {
		if err = source(ctx, visit); err != nil {
			break
		}
	}
	return files, cmp.Or(workers.Wait(), err)
}

// fileReading is what became of one file.
type fileReading struct {
	File
	empty     bool
	own       bool // rocevet wrote it
	readers   []openReader
	usedLines []int
	keepsText bool
	text      string // only if keepsText
	notes     []fabric.Note
	left      leftover
	failure   error // only a file that was named has one
}

type openReader struct {
	Claims
	keep func()
	took bool
}

func newFileReading(file File, readers []Reader) *fileReading {
	f := &fileReading{File: file, empty: len(file.Head) == 0, readers: make([]openReader, len(readers))}
	for i, reader := range readers {
		f.readers[i].Claims, f.readers[i].keep = reader.open()
	}
	return f
}

// fetch does all that needs the file's body. It returns the content if that is still to be read.
func (f *fileReading) fetch(buffer *bytes.Buffer) (data []byte, isText bool) {
	defer func() { f.Head, f.Body = nil, nil }()
	switch {
	case f.Err == nil && f.Link != "":
		return nil, false
	case f.Err != nil, f.isStray() && isDocument(f.Path):
		f.conclude(nil)
		return nil, false
	}
	err := f.offer(0, func(claims Claims) (bool, error) { return claims.ReadFile(f.File) })
	if err == nil && f.usedLines == nil {
		if data, f.Err = f.readInto(buffer); f.Err == nil {
			return data, true
		}
	}
	f.conclude(err)
	return nil, false
}

// isStray reports whether the file is among the inputs only because of where it lies.
func (f *fileReading) isStray() bool { return !f.Named && !f.Chosen }

// offer asks each reader in turn, until one takes what starts on a line.
func (f *fileReading) offer(line int, read func(Claims) (bool, error)) error {
	for i := range f.readers {
		if took, err := read(f.readers[i].Claims); err != nil {
			return err
		} else if took {
			f.readers[i].took, f.usedLines = true, append(f.usedLines, line)
			break
		}
	}
	return nil
}

// readText lets one damaged command leave the rest of a transcript whole.
func (f *fileReading) readText(data []byte, s *splitter) error {
	text, ok := Text(data)
	if !ok {
		if hasExtension(f.Path, evidenceExtensions) {
			f.left.why = "the file is damaged, or is packed in a way that rocevet does not read"
		}
		return nil
	}
	if f.isStray() && isOwnOutput(f.Path, text) {
		f.own = true
		return nil
	}
	if f.empty = strings.TrimSpace(text) == ""; f.keepsText {
		f.text = text
	}
	blocks := s.split(f.Path, text)
	if at := slices.IndexFunc(f.readers, func(r openReader) bool { return r.ReadText(f.File, text) }); at >= 0 {
		f.readers[at].took = true
		for _, block := range blocks {
			f.usedLines = append(f.usedLines, block.Line)
		}
		return nil
	}
	if err := f.readBlocks(blocks); err != nil {
		return err
	}
	if f.usedLines == nil {
		f.left.why = whyUnread(text, blocks)
	} else if why := whyCut(text, blocks); why != "" {
		f.note(fabric.NoteUnread, strings.Count(strings.TrimRight(text, "\n"), "\n")+1, why)
	}
	return nil
}

func (f *fileReading) readBlocks(blocks []Block) error {
	for _, block := range blocks {
		if block.At.IsZero() {
			block.At = f.At
		}
		if f.isStray() && runsRocevet(block) {
			continue
		}
		taken := len(f.usedLines)
		err := block.Err
		if err == nil {
			err = f.offer(block.Line, func(claims Claims) (bool, error) { return claims.Read(block) })
		}
		switch {
		case err != nil && len(blocks) == 1:
			return err
		case err != nil:
			f.note(fabric.NoteUnread, block.Line, err.Error())
			f.usedLines = append(f.usedLines, block.Line)
		case len(f.usedLines) > taken:
		case len(blocks) > 1 && !isAside(f.Path) && isSwitchConfiguration(block.Text):
			f.note(fabric.NoteUnread, block.Line, unknownSystem)
		default:
			f.left.addCommand(block)
			f.left.device = cmp.Or(f.left.device, strings.Clone(block.Device))
		}
	}
	return nil
}

// conclude accounts for a file that gave nothing. The error is that of a reader which knew the file's format.
func (f *fileReading) conclude(err error) {
	switch used := f.usedLines != nil; {
	case f.Named && cmp.Or(err, f.Err) != nil:
		f.failure = fmt.Errorf("%s: %w", f.Path, cmp.Or(err, f.Err))
	case err != nil && !isAside(f.Path):
		f.note(fabric.NoteUnread, 0, err.Error())
	case err != nil:
		f.note(fabric.NoteUnreadable, 0, err.Error())
	case used:
	case f.Named && f.empty:
		f.failure = fmt.Errorf("%s: the file is empty", f.Path)
	case f.Named:
		f.failure = fmt.Errorf("%s: %s", f.Path, cmp.Or(f.left.why, "not a transcript, snapshot, switch configuration, "+
			"capture or other known input; for a host, give the output of `rocevet collect --script | sh`, run on it"))
	case f.own:
		f.note(fabric.NoteSkipped, 0, "rocevet's own report or plan, which is read only when it is named")
	default:
		f.leaveWhole()
	}
}

func (f *fileReading) leaveWhole() {
	f.left.whole, f.notes = true, nil
	var failed *fs.PathError
	switch {
	case errors.As(f.Err, &failed):
		f.left.why = failed.Err.Error()
	case errors.Is(f.Err, io.ErrUnexpectedEOF):
		f.left.why = "the file is cut short"
	case f.Err != nil:
		f.left.why = f.Err.Error()
	case f.empty && !outputName.MatchString(path.Base(f.Path)):
		f.left.why = "the file is empty"
	}
}

func (f *fileReading) note(kind fabric.NoteKind, line int, text string) {
	f.notes = append(f.notes, fabric.Note{Kind: kind, File: f.Path, Line: line, Text: text})
}
