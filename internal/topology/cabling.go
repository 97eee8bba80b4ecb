package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewCablingReader returns the reader of cabling files, in CSV, YAML or Graphviz. It must
// come after the readers of devices.
func NewCablingReader() input.Reader { return input.NewReader(cabling{}, layCables) }

// cabling is what one file says.
type cabling struct {
	input.BlocksOnly
	cables []cable
	notes  []fabric.Note
	// partial holds the rows that lack a device or a port.
	partial []fabric.Source
}

type cableEnd struct{ device, port string }

// planSource is what the source of each cable in a cabling file is called.
const planSource = "cabling"

type cable struct {
	ends   [2]cableEnd
	kinds  [2]string // of the ends, as NetBox calls them; may be empty
	length fabric.Fact[fabric.Metres]
	source fabric.Source
}

// headSize is how far into a file its header is looked for.
const headSize = 4096

func (c *cabling) Read(block input.Block) (bool, error) {
	if len(block.Args) > 0 && block.Args[0] != "cat" {
		return false, nil
	}
	if isGraph(block.Text) {
		return c.readGraph(block)
	}
	if used, err := c.readYAML(block); used || err != nil {
		return used, err
	}
	return c.readCSV(block)
}

func (c *cabling) add(places layout, row []string, source fabric.Source) {
	cell := func(col column) string {
		if at := places[col]; at >= 0 && at < len(row) {
			return strings.TrimSpace(row[at])
		}
		return ""
	}
	entry := cable{source: source, kinds: [2]string{cell(nearKind), cell(farKind)}, ends: [2]cableEnd{
		{withoutLabel(cell(nearDevice)), withoutLabel(cell(nearPort))}, {withoutLabel(cell(farDevice)), withoutLabel(cell(farPort))},
	}}
	cells := []string{cell(nearDevice), cell(nearPort), cell(farDevice), cell(farPort)}
	if strings.Trim(strings.Join(cells, ""), "-:=") == "" { // an empty row, or a ruled line
		return
	}
	switch {
	case strings.EqualFold(cell(cableStatus), "decommissioning") || carriesNoFrames(cell(cableKind)+cell(nearKind)+cell(farKind)):
		return
	case slices.Contains(cells, ""):
		c.partial = append(c.partial, source)
		return
	}
	if text := strings.Trim(cell(cableLength), "—"); text != "" {
		length, err := parseLength(text, cell(lengthUnit))
		if err != nil {
			c.note(source, err.Error())
		} else {
			entry.length = fabric.Known(length, source)
		}
	}
	c.cables = append(c.cables, entry)
}

func (c *cabling) note(at fabric.Source, text string) {
	c.notes = append(c.notes, fabric.Note{Kind: fabric.NoteNotUnderstood, File: at.File, Line: at.Line, Text: text})
}

// unread holds the verdict up.
func (c *cabling) unread(at fabric.Source, text string) {
	c.notes = append(c.notes, fabric.Note{Kind: fabric.NoteUnread, File: at.File, Line: at.Line, Text: text})
}

// notePartial lets a few cables be connected at only one end. If most are, a column was emptied, and the plan cannot be checked.
func (c *cabling) notePartial() {
	const text = "a cable needs a device and a port at each end"
	if len(c.partial) <= len(c.cables) {
		for _, at := range c.partial {
			c.note(at, text)
		}
		return
	}
	c.unread(c.partial[0], text+", and most rows of the cabling file lack one")
}

// layCables gives each cable to the ports at its ends, as an intended neighbour.
func layCables(files []*cabling, model *fabric.Fabric) {
	if len(files) == 0 {
		return
	}
	dir := newDirectory(model)
	for _, c := range files {
		c.notePartial()
		c.dropIndirect(dir)
		for _, entry := range c.cables {
			for i, end := range entry.ends {
				c.attach(dir, entry, end.device, end.port, 1-i)
			}
		}
		c.noteAbsent(dir, model)
		model.Notes = append(model.Notes, c.notes...)
	}
}

// noteAbsent lists the devices that the file names and the inputs lack. A plan for the whole site may
// well have many, so only one that is spelt like a supplied device which the file leaves out is a conflict.
func (c *cabling) noteAbsent(dir *directory, model *fabric.Fabric) {
	var absent []string
	firstAt, cabled := map[string]fabric.Source{}, map[*fabric.Device]bool{}
	for _, entry := range c.cables {
		for _, end := range entry.ends {
			if d := dir.devices.Get(end.device); d != nil {
				cabled[d] = true
			} else if _, seen := firstAt[end.device]; !seen {
				absent, firstAt[end.device] = append(absent, end.device), entry.source
			}
		}
	}
	uncabled := map[string]string{}
	for _, d := range model.Devices {
		if !cabled[d] {
			uncabled[looseSpelling(d.Name)] = d.Name
		}
	}
	var others []string
	for _, name := range absent {
		if meant, at := uncabled[looseSpelling(name)], firstAt[name]; meant != "" {
			text := fmt.Sprintf("%s is not among the inputs, so its cables were not checked (did you mean %q?)", name, meant)
			c.notes = append(c.notes, fabric.Note{Kind: fabric.NoteConflict, File: at.File, Line: at.Line, Text: text})
		} else {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		at, text := firstAt[others[0]], "names devices that are not among the inputs: "+strings.Join(others, ", ")
		c.notes = append(c.notes, fabric.Note{Kind: fabric.NoteSkipped, File: at.File, Line: at.Line, Text: text})
	}
}

var leadingZeros = regexp.MustCompile(`(\D)0+(\d)`)

// looseSpelling is the same for node3, Node-03 and node003.example.com.
func looseSpelling(name string) string {
	name = strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(fabric.ShortName(name)))
	return leadingZeros.ReplaceAllString(name, "$1$2")
}

func (c *cabling) attach(dir *directory, entry cable, device, port string, far int) {
	d := dir.devices.Get(device)
	if d == nil {
		return
	}
	p := dir.findPort(d, port, false)
	if p == nil {
		if d.Kind == fabric.Switch && dir.devices.Get(entry.ends[far].device) == nil {
			c.note(entry.source, fmt.Sprintf("%s has no port %q", d.Name, port))
		}
		return
	}
	p.Neighbours = append(slices.Clip(p.Neighbours), fabric.Neighbour{
		Device: entry.ends[far].device, Port: entry.ends[far].port, Intended: true, Source: entry.source,
	})
	if p.Laid == (fabric.Fact[fabric.Metres]{}) {
		p.Laid = entry.length
		return
	}
	var conflict *fabric.Note
	p.Laid, conflict = fabric.Settle(fabric.Subject{Setting: "the cable length", Owner: d.Name + " " + p.Name},
		fabric.Claim[fabric.Metres]{Fact: p.Laid}, fabric.Claim[fabric.Metres]{Fact: entry.length})
	if conflict != nil {
		c.notes = append(c.notes, *conflict)
	}
}
