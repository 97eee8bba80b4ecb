package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Cabling reads cabling files, in CSV or YAML. Its Finish needs every device
// to be in the model, merged.
type Cabling struct {
	cables []cable
	notes  []fabric.Note
}

type cable struct {
	ends   [2]struct{ device, port string }
	length fabric.Fact[fabric.Metres]
	source fabric.Source
}

// headSize is how far into a file its header is looked for.
const headSize = 4096

// Read implements input.Reader.
func (c *Cabling) Read(block input.Block) (bool, error) {
	if len(block.Args) > 0 && block.Args[0] != "cat" {
		return false, nil
	}
	if used, err := c.readYAML(block); used || err != nil {
		return used, err
	}
	return c.readCSV(block)
}

func (c *Cabling) add(places layout, row []string, source fabric.Source) {
	cell := func(col column) string {
		if at := places[col]; at >= 0 && at < len(row) {
			return strings.TrimSpace(row[at])
		}
		return ""
	}
	entry := cable{source: source}
	entry.ends[0].device, entry.ends[0].port = cell(nearDevice), cell(nearPort)
	entry.ends[1].device, entry.ends[1].port = cell(farDevice), cell(farPort)
	cells := []string{cell(nearDevice), cell(nearPort), cell(farDevice), cell(farPort)}
	if strings.Trim(strings.Join(cells, ""), "-:=") == "" { // an empty row, or a ruled line
		return
	}
	if slices.Contains(cells, "") {
		c.note(source, "a cable needs a device and a port at each end")
		return
	}
	if text := cell(cableLength); text != "" {
		// Spreadsheets in many languages write 2,5 for 2.5.
		length, err := fabric.ParseMetres(strings.Replace(text, ",", ".", 1))
		if err != nil {
			c.note(source, err.Error())
		} else {
			entry.length = fabric.Known(length, source)
		}
	}
	c.cables = append(c.cables, entry)
}

func (c *Cabling) note(at fabric.Source, text string) {
	c.notes = append(c.notes, fabric.Note{Kind: fabric.NoteNotUnderstood, File: at.File, Line: at.Line, Text: text})
}

// Finish gives each cable to the ports at its ends, as an intended neighbour.
func (c *Cabling) Finish(model *fabric.Fabric) {
	if len(c.cables) > 0 {
		dir := newDirectory(model)
		for _, entry := range c.cables {
			for i, end := range entry.ends {
				c.attach(dir, entry, end.device, end.port, 1-i)
			}
		}
	}
	model.Notes = append(model.Notes, c.notes...)
}

func (c *Cabling) attach(dir *directory, entry cable, device, port string, far int) {
	d := dir.device(device)
	if d == nil {
		return
	}
	p := findPort(d, port, false)
	if p == nil {
		if d.Kind == fabric.Switch && dir.device(entry.ends[far].device) == nil {
			c.note(entry.source, fmt.Sprintf("%s has no port %q", d.Name, port))
		}
		return
	}
	p.Neighbours = append(slices.Clip(p.Neighbours), fabric.Neighbour{
		Device: entry.ends[far].device, Port: entry.ends[far].port, Intended: true, Source: entry.source,
	})
	p.Laid = p.Laid.Or(entry.length)
}
