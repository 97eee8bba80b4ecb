package input

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"golang.org/x/sync/errgroup"
)

// Collector passes the files of some sources through readers into one model.
type Collector struct {
	// Readers are offered each block in turn, until one takes it. They assemble in the same order.
	Readers []Reader
	// Used, if set, is told the first line of each block that a reader takes, or
	// line 0 for a file that is not taken as text.
	Used func(file string, line int)
}

// Collect fails if a source does, or if a file that was named cannot be used.
// Any other such file is only noted.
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
	var notes []fabric.Note
	for i, f := range files {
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
		notes, files[i] = append(notes, f.notes...), nil
	}
	model := &fabric.Fabric{}
	for _, reader := range c.Readers {
		reader.assemble(model)
	}
	model.Notes = append(model.Notes, notes...)
	return model, nil
}

// readAll fetches one file at a time, since archives are streamed, and reads their texts side by side.
func (c Collector) readAll(ctx context.Context, sources []Source) (files []*fileReading, err error) {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	visit := func(file File) error {
		f := newFileReading(file, c.Readers)
		files = append(files, f)
		if data, isText := f.fetch(); isText {
			workers.Go(func() error {
				f.conclude(f.readText(data))
				return f.failure
			})
		} else if f.failure != nil {
			return f.failure
		}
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
	readers   []openReader
	usedLines []int
	notes     []fabric.Note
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
func (f *fileReading) fetch() (data []byte, isText bool) {
	defer func() { f.Head, f.Body = nil, nil }()
	err := f.Err
	if err == nil {
		err = f.offer(0, func(claims Claims) (bool, error) { return claims.ReadFile(f.File) })
	}
	if err == nil && f.usedLines == nil && f.Link == "" {
		if data, err = f.ReadAll(); err == nil {
			return data, true
		}
	}
	f.conclude(err)
	return nil, false
}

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
func (f *fileReading) readText(data []byte) error {
	text, ok := Text(data)
	if !ok {
		return nil
	}
	blocks := Split(f.Path, text)
	if at := slices.IndexFunc(f.readers, func(r openReader) bool { return r.ReadText(f.File, text) }); at >= 0 {
		f.readers[at].took = true
		for _, block := range blocks {
			f.usedLines = append(f.usedLines, block.Line)
		}
		return nil
	}
	for _, block := range blocks {
		if block.At.IsZero() {
			block.At = f.At
		}
		err := f.offer(block.Line, func(claims Claims) (bool, error) { return claims.Read(block) })
		if err != nil && len(blocks) == 1 {
			return err
		}
		if err != nil {
			f.note(fabric.NoteUnreadable, block.Line, err.Error())
			f.usedLines = append(f.usedLines, block.Line)
		}
	}
	return nil
}

// conclude accounts for a file that gave nothing.
func (f *fileReading) conclude(err error) {
	switch used := f.usedLines != nil; {
	case err != nil && f.Named:
		f.failure = fmt.Errorf("%s: %w", f.Path, err)
	case err != nil:
		f.note(fabric.NoteUnreadable, 0, err.Error())
	case !used && f.Named && f.empty:
		f.failure = fmt.Errorf("%s: the file is empty", f.Path)
	case !used && f.Named:
		f.failure = fmt.Errorf("%s: not a transcript, snapshot, switch configuration, capture or other known input", f.Path)
	case !used && f.Link == "":
		f.note(fabric.NoteSkipped, 0, "not a known kind of input")
	}
}

func (f *fileReading) note(kind fabric.NoteKind, line int, text string) {
	f.notes = append(f.notes, fabric.Note{Kind: kind, File: f.Path, Line: line, Text: text})
}
