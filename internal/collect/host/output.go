package host

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// output is a piece of input in one format.
type output struct {
	input.Block
	format *format
	h      *host
	from   *fabric.Collection
	// subject is the netdev or RDMA device that the command named.
	subject string
	// typed is true when Args is the command that printed the text.
	typed      bool
	complaints int
	spareWords []string
}

// unnamed stands for a netdev or device that the input never names.
const unnamed = fabric.Unnamed

func (o *output) parse(h *host) {
	o.h, h.input = h, o.from
	if line, gap, failed := o.failure(); failed {
		// A driver without a feature is a fact about the host, not a flaw of the input.
		if !o.format.quiet && (gap.Reason != fabric.Unsupported || o.format.failed == nil) {
			o.h.note(fabric.NoteUnreadable, o.at(line), gap.Detail)
		}
		if o.format.failed != nil {
			o.format.failed(o, gap)
		}
		return
	}
	o.format.parse(o)
	o.h.flushCounters()
}

// failure recognises a short output that is only an error message.
func (o *output) failure() (int, fabric.Gap, bool) {
	const longestMessage = 400
	if !o.typed || len(o.Text) > longestMessage || o.format.answersNo || (o.format.succeeds != "" && strings.Contains(o.Text, o.format.succeeds)) {
		return 0, fabric.Gap{}, false
	}
	if !holdsFailure(o.Text) {
		return 0, fabric.Gap{}, false
	}
	for number, line := range o.lines() {
		if f := formatOfLine(line, nil); f != nil && !hasAnyPrefix(line, f.headings) {
			break
		}
		if gap, failed := failure(o.format.name, line); failed && !strings.Contains(o.Text, "Link detected") {
			return number, gap, true
		}
	}
	return 0, fabric.Gap{}, false
}

// detached returns a copy, so that the rest of the file can be freed.
func (o *output) detached() *output {
	kept := *o
	kept.Text, kept.Device, kept.spareWords = strings.Clone(o.Text), "", nil
	return &kept
}

// lines yields the lines that hold output, without the space around them.
func (o *output) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range o.Lines() {
			if line = trimStart(line, ' '); !isChatter(line) && !yield(number, line) {
				return
			}
		}
	}
}

// isChatter recognises what a terminal log holds besides a command's output.
func isChatter(line string) bool {
	switch line[0] {
	case '[':
		return strings.HasPrefix(line, "[exit ") || strings.HasPrefix(line, "[sudo]")
	case '#', '`':
		return true
	case '.', 'e', 'l', 'S', 's':
		return line == "..." || line == "exit" || line == "logout" || strings.HasPrefix(line, "Script done") ||
			strings.HasPrefix(line, "libibverbs: Warning") || strings.HasPrefix(line, "sudo: unable to resolve host")
	}
	return false
}

func (o *output) at(line int) fabric.Source { return o.Source(line, o.format.name) }

// maxComplaints bounds the notes about one output.
const maxComplaints = 5

// reject names a line that gave no facts, and returns the gap that it leaves.
func (o *output) reject(number int, line string) fabric.Gap {
	gap := notUnderstood(o.format.name, line)
	if o.complaints++; o.complaints <= maxComplaints {
		o.h.note(fabric.NoteNotUnderstood, o.at(number), gap.Detail)
	}
	return gap
}

// whole reports whether a missing line proves that there is nothing to print.
func (o *output) whole() bool { return !o.Filtered && o.complaints == 0 }

// netdev returns the netdev that the output is about: the one that the command
// or the file's name gives, or else the only one that it can be.
func (o *output) netdev() *netdev {
	if o.subject == "" {
		o.subject = o.guess(slices.Collect(maps.Keys(o.h.netdevs)), o.h.likelyNetdevs())
	}
	return o.h.netdev(o.subject)
}

// rdmaPort is the counterpart of netdev for RDMA devices.
func (o *output) rdmaPort(line int) *rdmaPort {
	if o.subject == "" {
		names := slices.Collect(maps.Keys(o.h.devices))
		o.subject = o.guess(names, names)
	}
	number, ok := portNumber(flagValue(o.Args, "-p", "--port"))
	if !ok {
		number = 1
	}
	return o.h.device(o.subject, o.at(line)).port(number)
}

func (o *output) guess(all, likely []string) string {
	best := ""
	slices.Sort(all)
	for _, name := range all {
		if len(name) > len(best) && o.Group != o.File && containsWord(input.Stem(o.File), name) {
			best = name
		}
	}
	switch {
	case best != "":
		return best
	case len(likely) == 1:
		return likely[0]
	case len(likely) > 1:
		o.h.note(fabric.NoteNotUnderstood, o.at(o.Line), o.format.name+
			": the output does not say which port it is about; keep the command above it, or put the port in the file's name")
	}
	return unnamed
}

func containsWord(text, word string) bool {
	before, after, found := strings.Cut(text, word)
	const separators = "_-. "
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], separators)) &&
		(after == "" || strings.ContainsAny(after[:1], separators))
}

// flagValue returns the word after the first of the flags, or after "flag=".
func flagValue(args []string, flags ...string) string {
	for i, arg := range args {
		for _, flag := range flags {
			switch rest, ok := strings.CutPrefix(arg, flag); {
			case ok && rest == "" && i+1 < len(args):
				return args[i+1]
			case ok && strings.HasPrefix(rest, "="):
				return rest[1:]
			}
		}
	}
	return ""
}

// split returns the words of a line. They hold until the next call.
func (o *output) split(line string) []string {
	o.spareWords = input.AppendWords(o.spareWords[:0], line)
	return o.spareWords
}

// field splits "Key:   value".
func field(line string) (key, value string) {
	key, value, _ = strings.Cut(line, ":")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// trimStart removes blanks, and one other character, from the start of a text. TrimLeft would build a set for each line.
func trimStart(text string, also byte) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t' || text[0] == also) {
		text = text[1:]
	}
	return text
}

func firstWord(text string) string {
	for i := range len(text) {
		if text[i] == ' ' || text[i] == '\t' {
			return text[:i]
		}
	}
	return text
}

// number reads a decimal number from zero to most.
func number(text string, most int) (int, bool) {
	if !isDigits(text) {
		return 0, false
	}
	n, err := strconv.Atoi(text)
	return n, err == nil && n <= most
}

func portNumber(text string) (int, bool) { return number(text, 65535) }

func onOff(text string) (on, ok bool) {
	switch strings.ToLower(text) {
	case "on", "yes", "true", "1":
		return true, true
	case "off", "no", "false", "0":
		return false, true
	}
	return false, false
}

// isName tells the name of a netdev or device from a shell variable or a pattern.
func isName(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '$', '*', '?', '{', '}', '<', '>', '`', '/', ' ', '\t':
			return false
		}
	}
	return text != "" && len(text) <= 128 && text[0] != '-'
}
