// Package collectors reads a fabric from the live host and from files:
// transcripts, snapshots, switch configurations and the like. What it returns
// is for package rules to judge.
package collectors

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

// Options adjusts Read.
type Options struct {
	// Stdin is what the input "-" stands for.
	Stdin io.Reader
	// Hypervisor names the snapshot of the machine that gave the hosts their
	// virtual functions. It supplies their QoS, and is not judged itself.
	Hypervisor string
	// Used, if set, is told the first line of each command's output that a
	// reader takes, or line 0 for a file that is not taken as text.
	Used func(file string, line int)
}

// Read returns the fabric that the inputs describe. An input is a file, a
// folder, a tar archive or "-", and its kind is told from its content. Read
// fails if an input that is named cannot be used; a file inside a folder or
// archive is then only noted.
func Read(inputs []string, options Options) (*fabric.Fabric, error) {
	c, err := collect(inputs, options)
	if err != nil {
		return nil, err
	}
	return c.finish(), nil
}

func collect(inputs []string, options Options) (*collection, error) {
	c := newCollection()
	if options.Used != nil {
		c.used = options.Used
	}
	if err := c.setHypervisor(options.Hypervisor); err != nil {
		return nil, err
	}
	for _, name := range inputs {
		if err := input.Walk(name, options.Stdin, bundle.Unwrap(c.readFile, len(inputs) == 1)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// ReadFS is Read for every file of a file system.
func ReadFS(files fs.FS) (*fabric.Fabric, error) {
	c := newCollection()
	if err := input.WalkFS(files, c.readFile); err != nil {
		return nil, err
	}
	return c.finish(), nil
}

// fileReader is an input.Reader that also wants files before they are read as
// text: binary ones, and symbolic links.
type fileReader interface {
	// ReadFile is like Reader.Read. It leaves Body unread if it reports false.
	ReadFile(file input.File) (bool, error)
}

// textReader is an input.Reader that also wants a text before it is cut at
// prompts, which the comments in its formats can resemble.
type textReader interface {
	// ReadText reports whether the whole text is in one of the reader's formats.
	ReadText(file input.File, text string) bool
}

// collection is the state of one call of Read.
type collection struct {
	readers []input.Reader
	cabling *topology.Cabling
	notes   []fabric.Note
	used    func(file string, line int)
}

func newCollection() *collection {
	cabling := &topology.Cabling{}
	return &collection{readers: append(newReaders(), cabling), cabling: cabling, used: func(string, int) {}}
}

func (c *collection) readFile(file input.File) error {
	used, err := c.offer(file)
	switch {
	case err != nil && file.Named:
		return fmt.Errorf("%s: %w", file.Path, err)
	case err != nil:
		c.note(fabric.NoteUnreadable, file.Path, 0, err.Error())
	case !used && file.Named && len(file.Head) == 0:
		return fmt.Errorf("%s: the file is empty", file.Path)
	case !used && file.Named:
		return fmt.Errorf("%s: not a transcript, snapshot, switch configuration, capture or other known input", file.Path)
	case !used && file.Link == "":
		c.note(fabric.NoteSkipped, file.Path, 0, "not a known kind of input")
	}
	return nil
}

func (c *collection) offer(file input.File) (bool, error) {
	if file.Err != nil {
		return false, file.Err
	}
	for _, reader := range c.readers {
		if files, ok := reader.(fileReader); ok {
			if used, err := files.ReadFile(file); err != nil {
				return false, err
			} else if used {
				c.used(file.Path, 0)
				return true, nil
			}
		}
	}
	if file.Link != "" {
		return false, nil
	}
	data, err := file.ReadAll()
	if err != nil {
		return false, err
	}
	text, ok := input.Text(data)
	if !ok {
		return false, nil
	}
	blocks := input.Split(file.Path, text)
	for _, reader := range c.readers {
		if texts, ok := reader.(textReader); ok && texts.ReadText(file, text) {
			for _, block := range blocks {
				c.used(block.File, block.Line)
			}
			return true, nil
		}
	}
	return c.offerBlocks(blocks)
}

// offerBlocks gives each block to the first reader that knows it. One damaged
// command does not spoil the rest of a transcript.
func (c *collection) offerBlocks(blocks []input.Block) (bool, error) {
	anyUsed := false
	for _, block := range blocks {
		for _, reader := range c.readers {
			used, err := reader.Read(block)
			if err != nil && len(blocks) == 1 {
				return false, err
			}
			if err != nil {
				c.note(fabric.NoteUnreadable, block.File, block.Line, err.Error())
			}
			if used || err != nil {
				anyUsed = true
				c.used(block.File, block.Line)
				break
			}
		}
	}
	return anyUsed, nil
}

func (c *collection) note(kind fabric.NoteKind, file string, line int, text string) {
	c.notes = append(c.notes, fabric.Note{Kind: kind, File: file, Line: line, Text: text})
}

func (c *collection) finish() *fabric.Fabric {
	model := &fabric.Fabric{}
	for _, reader := range c.readers {
		if reader == c.cabling { // it comes last, and needs whole devices
			model.MergeDevices()
		}
		reader.Finish(model)
	}
	model.Notes = append(model.Notes, c.notes...)
	model.Sort()
	topology.Join(model)
	return model
}
