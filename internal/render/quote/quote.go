// Package quote keeps text from inputs as text: in a shell command and on a terminal.
package quote

import (
	"strconv"
	"strings"
	"unicode"
)

// Shell returns word as one argument of a POSIX shell command.
func Shell(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(Terminal(word), "'", `'\''`) + "'"
}

// Terminal spells out the characters that a terminal would act on, newlines
// and changes of writing direction included.
func Terminal(text string) string {
	if !strings.ContainsFunc(text, isActive) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isActive(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isActive(r rune) bool {
	return r < ' ' || (r >= 0x7f && (r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)))
}
