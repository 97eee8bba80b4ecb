// Package input turns what users hand over (files, folders, archives, terminal
// logs) into clean blocks of text for the collectors to read.
package input

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
)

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
	if isPlain(data) {
		return unfenced(string(data)), true
	}
	if !utf8.Valid(data) {
		data = fromWindows1252(data)
	}
	return unfenced(asDisplayed(string(data))), true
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

// unplain is 1 for each byte other than printable ASCII, a newline and a tab.
var unplain = func() (table [256]byte) {
	for b := range table {
		if b >= 0x7f || (b < ' ' && b != '\n' && b != '\t') {
			table[b] = 1
		}
	}
	return table
}()

func isPlain[T string | []byte](data T) bool {
	var found byte
	for ; len(data) >= 8; data = data[8:] { // eight at a time is three times as quick
		found |= unplain[data[0]] | unplain[data[1]] | unplain[data[2]] | unplain[data[3]] |
			unplain[data[4]] | unplain[data[5]] | unplain[data[6]] | unplain[data[7]]
	}
	for i := range len(data) {
		found |= unplain[data[i]]
	}
	return found == 0
}

// Lines yields each line that is not blank, without its trailing space, with
// its number. The first line of text has the number first.
func Lines(text string, first int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := first
		for line := range strings.Lines(text) {
			end := len(line)
			for end > 0 && (line[end-1] == '\n' || line[end-1] == ' ' || line[end-1] == '\t') {
				end--
			}
			if end > 0 && !yield(number, line[:end]) {
				return
			}
			number++
		}
	}
}

// AppendWords is strings.Fields for a line, into a list that can be used again.
func AppendWords(words []string, line string) []string {
	start := 0
	for end := 0; end <= len(line); end++ {
		if end < len(line) && line[end] != ' ' && line[end] != '\t' {
			continue
		}
		if end > start {
			words = append(words, line[start:end])
		}
		start = end + 1
	}
	return words
}

// leadingLines returns the first lines that are not blank.
func leadingLines(text string, most int) (lines []string) {
	for _, line := range Lines(text, 1) {
		if lines = append(lines, line); len(lines) == most {
			break
		}
	}
	return lines
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

var fence = lazyregexp.MustCompile("(?m)^```\\w* *$")

// unfenced empties the lines of Markdown's code fences, which come along when a
// file is pasted from a chat or a ticket. Line numbers are kept.
func unfenced(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "```") {
		return text
	}
	return fence.ReplaceAllString(text, "")
}
