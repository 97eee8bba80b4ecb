package host

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// formatOfTyped returns the format that a transcript's command decides, or nil, with the netdev or device that it names.
func formatOfTyped(block input.Block) (*format, string) {
	if block.Group == block.File {
		if f, subject := formatOfCommand(block.Args, false); f != nil && !f.rejects(block.Text) {
			return f, subject
		}
	}
	return nil, ""
}

// recognise returns the parts of any other block that are in a host's formats. A file's name is only a hint, so content comes first.
func recognise(block input.Block, bare bool) []*output {
	if !bare {
		if len(block.Args) > 0 && slices.Contains(foreignPrograms, block.Args[0]) {
			return nil
		}
		return byContent(block)
	}
	_, original := input.SystemPath(block.File)
	inReport := strings.HasPrefix(original, "/sos_commands/")
	if original != "" && !inReport {
		if !isUsedFile(original) {
			return nil
		}
		return []*output{{Block: block, format: treeFile, subject: original}}
	}
	f, subject := formatOfCommand(block.Args, true)
	if inReport {
		if f == nil {
			return nil
		}
		return []*output{{Block: block, format: f, subject: subject, typed: true}}
	}
	outputs := byContent(block)
	switch {
	case len(outputs) == 1 && outputs[0].format == f:
		outputs[0].subject = subject
	case len(outputs) == 0 && f != nil && f.namedByFile:
		return []*output{{Block: block, format: f, subject: subject, typed: true}}
	}
	return outputs
}

// Owns reports whether a block's command shows that it is a host's, which spares asking each switch system about it.
// A brace leaves that open, since a switch's JSON may have been pasted below the output.
func Owns(block input.Block) bool {
	f, _ := formatOfTyped(block)
	return f != nil && !slices.Contains(foreignPrograms, block.Args[0]) && !strings.Contains(block.Text, "{")
}

// asides returns what a block of any format, or of none, says in passing.
func asides(block input.Block, recognised []*output) (outputs []*output) {
	if setsVariables(block) {
		outputs = append(outputs, &output{Block: block, format: typedSettings})
	}
	// Most of a transcript is counters and the kernel's files, which no program of libibverbs prints.
	isListing := len(recognised) == 1 && recognised[0].typed && (recognised[0].format == fileContents || recognised[0].format.name == ethernetListing)
	if !isListing && (len(block.Args) == 0 || !slices.Contains(foreignPrograms, block.Args[0])) && hasVerbsMessages(block) {
		outputs = append(outputs, &output{Block: block, format: verbsMessages})
	}
	return outputs
}

// foreignPrograms print a switch's state, or another machine's.
var foreignPrograms = []string{"show", "sho", "sh", "nv", "net", "vtysh", "sonic-cfggen", "ssh", "drbdadm", "dmesg", "journalctl", "man", "history"}

// formatOfCommand also returns the netdev or device that the command names.
// Arguments that come from a file's name were split at every underscore.
func formatOfCommand(args []string, fromFileName bool) (*format, string) {
	if len(args) == 0 {
		return nil, ""
	}
	candidates := formatsOfProgram[args[0]]
	first := slices.IndexFunc(candidates, func(f *format) bool { return f.takes == nil || f.takes(args) })
	if first < 0 {
		return nil, ""
	}
	f := candidates[first]
	name := flagValue(args, f.subjectAfter...)
	if at := slices.Index(args, name); fromFileName && at > 0 {
		for _, more := range args[at+1:] {
			if !isName(more) || more == stormTunable {
				break
			}
			name += "_" + more
		}
	}
	if !isName(name) {
		return f, ""
	}
	return f, name
}

func findFormat(fits func(*format) bool) *format {
	if at := slices.IndexFunc(formats, fits); at >= 0 {
		return formats[at]
	}
	return nil
}

// sniffedLines is how far into a text its first known line must come.
const sniffedLines = 12

// byContent cuts text wherever a line starts another format, so that several
// outputs pasted one after the other are all read.
func byContent(block input.Block) []*output {
	block.Args = nil
	if f := formatOfJSON(block.Text); f != nil {
		if f.rejects(block.Text) {
			return nil
		}
		return []*output{{Block: block, format: f}}
	}
	var outputs []*output
	var current *format
	offset, start, number, unknown := 0, 0, block.Line, 0
	for raw := range strings.Lines(block.Text) {
		line := strings.TrimSpace(raw)
		if f := formatOfLine(line, current); f != nil && (f != current || f.startsOver(line)) {
			part := &output{Block: block, format: f}
			if n := len(outputs); n > 0 {
				outputs[n-1].Text = block.Text[start:offset]
			}
			part.Text, part.Line = block.Text[offset:], number
			outputs, current, start = append(outputs, part), f, offset
		} else if current == nil && line != "" {
			if unknown++; unknown == sniffedLines {
				return nil
			}
		}
		offset, number = offset+len(raw), number+1
	}
	if len(outputs) > 0 && outputs[0].format.rejects(block.Text) {
		return nil
	}
	assignSubjects(outputs, block.Text)
	return outputs
}

// assignSubjects handles parts that do not name their port. A wrapper script's
// banner may; and repeats may be of different ports, so they are not used.
func assignSubjects(outputs []*output, text string) {
	var netdev, device string
	if _, banner, found := strings.Cut(text[:min(len(text), 200)], "configuration for device "); found &&
		strings.Count(text, "configuration for device ") == 1 {
		banner, _, _ = strings.Cut(banner, "\n")
		netdev, device, _ = strings.Cut(strings.Trim(banner, "= "), " / ")
	}
	repeats := map[*format]int{}
	for _, o := range outputs {
		repeats[o.format]++
	}
	for _, o := range outputs {
		switch {
		case !o.format.needsSubject:
		case o.format.aboutDevice && isName(device):
			o.subject = device
		case !o.format.aboutDevice && isName(netdev):
			o.subject = netdev
		case repeats[o.format] > 1:
			o.format = ambiguous
		}
	}
}

var ambiguous = &format{name: "repeated output", parse: func(o *output) {
	o.h.note(fabric.NoteNotUnderstood, o.at(o.Line), "the output is repeated without its commands, so the ports cannot be told apart")
}}

func (f *format) startsOver(line string) bool {
	return hasAnyPrefix(line, f.headings) || (f.restarts != "" && strings.HasPrefix(line, f.restarts))
}

// formatOfLine recognises a line that starts or continues a format, or returns nil.
func formatOfLine(line string, current *format) *format {
	if f := findFormat(func(f *format) bool { return hasAnyPrefix(line, f.markers) || hasAnyPrefix(line, f.headings) }); f != nil {
		return f
	}
	after := ""
	if current != nil {
		after = current.name
	}
	if f := findFormat(func(f *format) bool { return f.line != nil && f.line(line, after) }); f != nil {
		return f
	}
	words := strings.Fields(line[:min(len(line), 200)])
	return findFormat(func(f *format) bool { return f.words != nil && f.words(words) })
}

func formatOfJSON(text string) *format {
	head := strings.TrimLeft(text[:min(len(text), 600)], " \t\n")
	body := strings.TrimLeft(head, "[ \t\n")
	if !strings.HasPrefix(body, "{") {
		return nil
	}
	return findFormat(func(f *format) bool { return f.json != nil && f.json(jsonHead{body, head[0] == '['}) })
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
