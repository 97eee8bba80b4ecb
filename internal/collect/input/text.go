// Package input turns what users hand over (files, folders, archives, terminal
// logs) into clean blocks of text for the collectors to read.
package input

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
)

// escapes matches a terminal's CSI, OSC and character-set sequences.
var escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])`)

// Text decodes a file, however it was saved, to UTF-8 with plain newlines and
// no terminal codes. Line numbers are kept. It reports false for binary data.
func Text(data []byte) (string, bool) {
	if decoder := wideEncoding(data); decoder != nil {
		decoded, err := decoder.NewDecoder().Bytes(data)
		if err != nil {
			return "", false
		}
		data = decoded
	}
	data = bytes.TrimRight(data, "\x00\x1a")
	if head := data[:min(len(data), 4096)]; bytes.Count(head, []byte{0})*50 > len(head) {
		return "", false
	}
	if !utf8.Valid(data) {
		data = fromWindows1252(data)
	}
	if isPlain(data) {
		return unfenced(string(data)), true
	}
	return unfenced(cleanLines(escapes.ReplaceAllString(string(data), ""))), true
}

// wideEncoding recognises UTF-16 by its byte-order mark, or by the zero bytes
// of ASCII characters.
func wideEncoding(data []byte) encoding.Encoding {
	if len(data) < 4 {
		return nil
	}
	switch {
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.UseBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return utf16.UTF16(utf16.BigEndian, utf16.UseBOM)
	}
	return nil
}

// fromWindows1252 keeps valid UTF-8, and reads each other byte as Windows-1252.
func fromWindows1252(data []byte) []byte {
	out := make([]byte, 0, len(data)+16)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		out = utf8.AppendRune(out, r)
		data = data[size:]
	}
	return out
}

func isPlain(data []byte) bool {
	for _, b := range data {
		if b >= 0x7f || (b < ' ' && b != '\n' && b != '\t') {
			return false
		}
	}
	return true
}

// cleanLines does to each line what a terminal would: a carriage return starts
// it over, and a backspace takes a character away.
func cleanLines(text string) string {
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	var out strings.Builder
	out.Grow(len(text))
	var line []rune
	returned := false
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(string(line))
			out.WriteByte('\n')
			line, returned = line[:0], false
		case r == '\r':
			returned = true
		case r == '\b':
			line = line[:max(len(line)-1, 0)]
		case r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)):
		default:
			if returned {
				line, returned = line[:0], false
			}
			if unicode.Is(unicode.Zs, r) {
				r = ' '
			}
			line = append(line, r)
		}
	}
	out.WriteString(string(line))
	return out.String()
}

// Lines yields each line that is not blank, without its trailing space, with
// its number. The first line of text has the number first.
func Lines(text string, first int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := first
		for line := range strings.Lines(text) {
			if line = strings.TrimRight(line, " \t\n"); line != "" && !yield(number, line) {
				return
			}
			number++
		}
	}
}

var fence = regexp.MustCompile("(?m)^```\\w* *$")

// unfenced empties the lines of Markdown's code fences, which come along when a
// file is pasted from a chat or a ticket. Line numbers are kept.
func unfenced(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "```") {
		return text
	}
	return fence.ReplaceAllString(text, "")
}
