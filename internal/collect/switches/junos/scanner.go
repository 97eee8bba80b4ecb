package junos

import (
	"iter"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
)

// token is a word, or else one of the marks { } ; and the end of a line.
type token struct {
	word string
	mark byte
	line int
}

// scan drops comments, and gives a quoted string as one word.
func scan(text string, line int) iter.Seq[token] {
	text = switches.WithoutConsole(text)
	return func(yield func(token) bool) {
		for text != "" {
			next, size := token{line: line}, 1
			switch c := text[0]; {
			case c == ' ' || c == '\t':
			case c == '\n' || c == '{' || c == '}' || c == ';':
				next.mark = c
			case c == '#':
				size = lengthBefore(text, "\n")
			case strings.HasPrefix(text, "/*"):
				size = min(len(text), lengthBefore(text, "*/")+2)
			case c == '"':
				size = quotedLength(text)
				next.word = strings.Trim(text[:size], `"`)
			case c == '[':
				next.word = "["
			default:
				if size = strings.IndexAny(text, " \t\n{};"); size < 0 {
					size = len(text)
				}
				if size > 1 && text[size-1] == ']' && !strings.Contains(text[:size], "[") {
					size-- // the end of a list, not of a range such as et-0/0/[0-3]
				}
				next.word = text[:size]
			}
			line, text = line+strings.Count(text[:size], "\n"), text[size:]
			if (next.mark != 0 || next.word != "") && !yield(next) {
				return
			}
		}
		yield(token{mark: '\n', line: line})
	}
}

func lengthBefore(text, end string) int {
	before, _, _ := strings.Cut(text, end)
	return len(before)
}

// quotedLength includes both quotes. A string may run over several lines.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return lengthBefore(text, "\n")
}
