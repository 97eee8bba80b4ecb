package input

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
)

var (
	// escape matches a control sequence of ECMA-48, section 5.4, with its parameters and final byte; a
	// control string, such as a window's title; and any other escape sequence.
	escape = lazyregexp.MustCompile(`^\x1b(?:\[([0-?]*)[ -/]*([@-~])|[\]P_k][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)
	// recordedWidth matches the first line that script(1) writes.
	recordedWidth = lazyregexp.MustCompile(`^Script .*COLUMNS="(\d{2,3})"`)
)

// asDisplayed returns each line as a terminal showed it in the end, after the shell's line editor and
// any pager had moved about in it. It works a line at a time, where an emulator of the whole screen
// would lose the file's line numbers and would need a width that most logs do not record.
func asDisplayed(text string) string {
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	var line terminalLine
	if match := recordedWidth.FindStringSubmatch(text); match != nil {
		line.width, _ = strconv.Atoi(match[1])
	}
	var out strings.Builder
	out.Grow(len(text))
	for raw := range strings.Lines(text) {
		raw, ended := strings.CutSuffix(raw, "\n")
		if raw = strings.TrimRight(raw, "\r"); !isPlain(raw) {
			raw = line.display(raw)
		}
		if out.WriteString(raw); ended {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

const (
	// longestEditedLine bounds the cells that one sequence may move or shift.
	longestEditedLine = 4096
	narrowestTerminal = 60
)

// terminalLine is one line of a file, which takes several rows of the screen if it is longer than width.
type terminalLine struct {
	width  int // zero until it is known
	cells  []rune
	cursor int
	// wrote is true when a character was the last thing to move the cursor, which then still is in that character's row.
	wrote    bool
	returned bool
}

func (l *terminalLine) display(raw string) string {
	l.cells, l.cursor, l.wrote, l.returned = l.cells[:0], 0, false, false
	for raw != "" {
		r, size := utf8.DecodeRuneInString(raw)
		switch {
		case r == '\x1b':
			if match := escape.FindStringSubmatch(raw); match != nil {
				size = len(match[0])
				l.control(match[1], match[2])
			}
		case r == '\r':
			l.carriageReturn(raw[size:])
		case r == '\b':
			l.moveTo(l.cursor - 1)
		case unicode.Is(unicode.Zs, r):
			l.write(' ')
		case r == '\t' || (!unicode.IsControl(r) && !unicode.Is(unicode.Cf, r)):
			l.write(r)
		}
		raw = raw[size:]
	}
	end := len(l.cells)
	for end > l.cursor && l.cells[end-1] == ' ' {
		end--
	}
	return string(l.cells[:end])
}

func (l *terminalLine) write(r rune) {
	// A line editor that goes back to the start prints the same prompt again. Other text replaces the line.
	if l.returned && l.cursor == 0 && len(l.cells) > 0 && l.cells[0] != r {
		l.cells = l.cells[:0]
	}
	for len(l.cells) <= l.cursor {
		l.cells = append(l.cells, ' ')
	}
	l.cells[l.cursor] = r
	l.cursor, l.wrote, l.returned = l.cursor+1, true, false
}

func (l *terminalLine) moveTo(cursor int) {
	l.cursor, l.wrote = max(0, min(cursor, max(len(l.cells), longestEditedLine))), false
}

func (l *terminalLine) rowStart() int {
	switch {
	case l.width == 0:
		return 0
	case l.wrote:
		return (l.cursor - 1) / l.width * l.width
	}
	return l.cursor / l.width * l.width
}

// carriageReturn also learns the width. At the right edge a line editor prints a blank or the
// next character to reach the next row, returns to that row's start, and carries on.
func (l *terminalLine) carriageReturn(rest string) {
	if l.wrote && l.cursor > narrowestTerminal && l.cursor < longestEditedLine && (l.width == 0 || l.cursor <= l.width) {
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "\x1b[K"))
		last := l.cells[l.cursor-1]
		if (last == ' ' || last == next) && unicode.IsPrint(next) && string(l.cells[l.cursor-3:l.cursor]) != "   " && l.holdsCommand() {
			l.width = l.cursor - 1
		}
	}
	l.moveTo(l.rowStart())
	l.returned = true
}

func (l *terminalLine) holdsCommand() bool {
	p, ok := parsePrompt(string(l.cells), "")
	return ok && p.command != ""
}

// control carries out the control sequences that line editors use.
func (l *terminalLine) control(parameter, final string) {
	if final == "" || final == "m" {
		return
	}
	n, _ := strconv.Atoi(parameter)
	count := min(max(n, 1), longestEditedLine)
	switch final {
	case "A":
		if l.cursor >= count*l.width {
			l.moveTo(l.cursor - count*l.width)
		}
	case "B":
		l.moveTo(l.cursor + count*l.width)
	case "C":
		l.moveTo(l.cursor + count)
	case "D":
		l.moveTo(l.cursor - count)
	case "G":
		l.moveTo(l.rowStart() + count - 1)
	default:
		if l.cursor < len(l.cells) && len(l.cells) <= longestEditedLine {
			l.edit(final, n, count)
		}
	}
}

// edit erases, deletes or inserts cells, within the cursor's row.
func (l *terminalLine) edit(final string, mode, count int) {
	end := len(l.cells)
	if l.width > 0 {
		end = min(end, (l.cursor/l.width+1)*l.width)
	}
	if final == "@" && end == len(l.cells) {
		l.cells = slices.Insert(l.cells, l.cursor, slices.Repeat([]rune{' '}, count)...)
		return
	}
	row := l.cells[l.cursor:end]
	count = min(count, len(row))
	var blanked []rune
	switch {
	case final == "J" && mode == 0:
		l.cells = l.cells[:l.cursor]
	case final == "K" && mode == 0:
		blanked = row
	case final == "K" && mode == 1:
		blanked = l.cells[l.rowStart() : l.cursor+1]
	case final == "K":
		blanked = l.cells[l.rowStart():end]
	case final == "X":
		blanked = row[:count]
	case final == "P":
		blanked = row[copy(row, row[count:]):]
	case final == "@":
		copy(row[count:], row)
		blanked = row[:count]
	}
	for i := range blanked {
		blanked[i] = ' '
	}
}
