package support

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/support/excerpt"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
)

func (c Case) sources() []input.Source { return collect.Stored(c.Inputs, bytes.NewReader(c.Stdin)) }

// gathered is the files that a model was made from.
type gathered struct {
	inputs []bundle.Input
	// decoded holds the text of an input whose Data was not read again, by its index.
	decoded map[int]string
}

// gather returns the model of the inputs, and the files that it was made from. Nothing is cut from their texts yet.
func (c Case) gather(ctx context.Context) (*fabric.Fabric, gathered, error) {
	used, unread, texts := map[string]bool{}, map[string]string{}, map[string][]string{}
	model, err := collect.Read(ctx, collect.Options{
		Used:    func(file string, _ int) { used[file] = true },
		Decoded: func(file, text string) { texts[file] = append(texts[file], text) },
	}, c.sources()...)
	if err != nil {
		return nil, gathered{}, err
	}
	for _, note := range model.Notes {
		if note.Kind == fabric.NoteUnread {
			unread[note.File] = excerpt.WithoutQuotations(note.Text)
		}
	}
	sources := c.sources()
	for _, name := range model.Storage.Included {
		used[name], sources = true, append(sources, input.Stored(name, nil))
	}
	var inputs []bundle.Input
	size, decoded := 0, map[int]string{}
	add := func(file input.File) error {
		if !used[file.Path] {
			if why := unread[file.Path]; why != "" {
				inputs = append(inputs, bundle.Input{Path: file.Path, Unread: why})
			}
			return nil
		}
		in, err := describe(file), error(nil)
		if own := texts[file.Path]; len(own) == 1 {
			decoded[len(inputs)], size = own[0], size+len(own[0])
			delete(texts, file.Path) // an archive may have the path again
		} else {
			in.Data, err = load(in, file)
		}
		if size += len(in.Data); err == nil && size > input.MaxArchive {
			err = errTooLarge
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		inputs = append(inputs, in)
		return nil
	}
	for _, source := range sources {
		if err := source(ctx, add); err != nil {
			return nil, gathered{}, err
		}
	}
	return model, gathered{inputs, decoded}, nil
}

func describe(file input.File) bundle.Input {
	return bundle.Input{Path: file.Path, Link: file.Link, Chosen: file.Named || file.Chosen, IsCapture: pcapfile.IsCapture(file.Head)}
}

func load(in bundle.Input, file input.File) ([]byte, error) {
	switch {
	case in.Link != "":
		return nil, nil
	case in.IsCapture:
		return bundle.WithoutPayloads(file.Body, nil)
	}
	return file.ReadAll()
}

// cutDown leaves of each text only what the readers use.
// Accept, which may be nil, is called once inputs hold a first cut, and reports whether that lost nothing.
func (c Case) cutDown(ctx context.Context, all gathered, accept func() bool) error {
	var texts []*bundle.Input
	var files []excerpt.File
	for i := range all.inputs {
		if in := &all.inputs[i]; !in.IsCapture && in.Unread == "" {
			text, isDecoded := all.decoded[i]
			if !isDecoded {
				text, _ = input.Text(in.Data)
			}
			in.Data, texts, files = nil, append(texts, in), append(files, excerpt.File{Path: in.Path, Text: text})
		}
	}
	clear(all.decoded)
	read := func(ctx context.Context, chosen []int, data [][]byte) (*fabric.Fabric, error) {
		trial := make([]bundle.Input, len(chosen))
		for i, index := range chosen {
			trial[i] = *texts[index]
			trial[i].Data = data[i]
		}
		model, err := readTexts(ctx, trial)
		if err == nil {
			c.forgetUnjudged(model)
		}
		return model, err
	}
	keep := func(left [][]byte) {
		for i, data := range left {
			texts[i].Data = data
		}
	}
	left, err := excerpt.Cut(ctx, files, read, func(left [][]byte) bool {
		keep(left)
		return accept != nil && accept()
	})
	keep(left)
	return err
}

// ofTexts returns a model without what comes from captures and skipped files. It also calls forgetUnjudged, which changes the original.
func (c Case) ofTexts(model *fabric.Fabric, inputs []bundle.Input) *fabric.Fabric {
	isText := map[string]bool{}
	for _, in := range inputs {
		isText[in.Path] = !in.IsCapture && in.Unread == ""
	}
	part := *model
	part.Captures, part.Notes = nil, slices.DeleteFunc(slices.Clone(model.Notes), func(n fabric.Note) bool {
		return !isText[n.File] && (n.Kind == fabric.NoteSkipped || n.Kind == fabric.NoteUnreadable)
	})
	c.forgetUnjudged(&part)
	return &part
}

// readTexts reads files as if they were in a bundle, but for its captures.
func readTexts(ctx context.Context, inputs []bundle.Input) (*fabric.Fabric, error) {
	return collect.Read(ctx, collect.Options{}, func(_ context.Context, yield func(input.File) error) error {
		for _, in := range inputs {
			if in.IsCapture || in.Unread != "" {
				continue
			}
			file := input.Reading(in.Path, time.Time{}, in.Data)
			file.Named, file.Chosen, file.Link = false, in.Chosen, in.Link
			if err := yield(file); err != nil {
				return err
			}
		}
		return nil
	})
}

// forgetUnjudged removes the free text that a model holds and no rule looks at, so that it does not count as used.
func (c Case) forgetUnjudged(model *fabric.Fabric) {
	model.Notes = slices.DeleteFunc(model.Notes, func(n fabric.Note) bool { return n.Kind == fabric.NoteSkipped && n.Line > 0 })
	for _, device := range model.Devices {
		for _, port := range device.Ports {
			for i := range port.Neighbours {
				port.Neighbours[i].PortDescription = "" // if it names the port, the link shows that
			}
		}
	}
	if cluster := model.Storage.Longhorn; cluster != nil {
		for _, node := range cluster.Nodes {
			maps.DeleteFunc(node.Labels.Value(), func(key, _ string) bool { return key != fabric.TransportLabel && key != c.Profile.Storage.Label })
		}
	}
}
