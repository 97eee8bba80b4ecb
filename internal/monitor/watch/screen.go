package watch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// screen lays a view out: the verdict and the footer stay, and the rest scrolls.
type screen struct {
	width, height int
	colour        bool
	top           int // the first line of the body that is shown
}

const minWidth, minHeight = 20, 4

// render returns exactly as many lines as the screen has, none wider than it.
func (s *screen) render(v view, status string) []string {
	s.width, s.height = max(s.width, minWidth), max(s.height, minHeight)
	head := wrap(v.verdict, s.width)
	head = append(head[:min(len(head), s.height/minHeight)], "")
	body := append(slices.Clone(v.table), "")
	for _, line := range v.diagnosis {
		body = append(body, wrap(line, s.width)...)
	}
	room := s.height - len(head) - 1
	s.top = max(0, min(s.top, len(body)-room))
	footer := "q quit"
	if len(body) > room {
		footer += fmt.Sprintf("  j/k scroll (%d more)", len(body)-room-s.top)
	}
	shown := make([]string, room)
	copy(shown, body[s.top:])
	lines := slices.Concat(head, shown, []string{footer + "  " + status})
	for i, line := range lines {
		if letters := []rune(line); len(letters) > s.width {
			line = string(letters[:s.width-1]) + ">"
		}
		lines[i] = s.paint(line)
	}
	return lines
}

// move applies a key, and reports whether it asks to quit.
func (s *screen) move(key string) (quit bool) {
	page := max(1, s.height-minHeight)
	switch key {
	case "q", "Q", "\x03", "\x04", "\x1c": // also Ctrl-C, Ctrl-D and Ctrl-\
		return true
	case "j", "\x1b[B":
		s.top++
	case "k", "\x1b[A":
		s.top--
	case " ", "\x1b[6~":
		s.top += page
	case "b", "\x1b[5~":
		s.top -= page
	case "g":
		s.top = 0
	}
	return false
}

var (
	label   = regexp.MustCompile(`^(READY|NOT READY|INCOMPLETE|FAIL|WARN|UNKNOWN)\b`)
	colours = map[string]string{"READY": "32", "NOT READY": "31", "FAIL": "31", "WARN": "33", "INCOMPLETE": "35", "UNKNOWN": "35"}
)

func (s *screen) paint(line string) string {
	if word := label.FindString(line); s.colour && word != "" {
		return "\x1b[1;" + colours[word] + "m" + word + "\x1b[0m" + line[len(word):]
	}
	return line
}

// valueColumn is where the report puts the value of a field.
const valueColumn = 12

// wrap breaks a line at spaces where it can, and indents what follows.
func wrap(line string, width int) (lines []string) {
	indent := 2
	if strings.HasPrefix(line, " ") {
		indent = valueColumn
	}
	rest := []rune(line)
	for len(rest) > width {
		end := width
		for end > indent && rest[end] != ' ' {
			end--
		}
		if end == indent {
			end = width
		}
		lines = append(lines, string(rest[:end]))
		rest = []rune(strings.Repeat(" ", indent) + strings.TrimLeft(string(rest[end:]), " "))
	}
	return append(lines, string(rest))
}
