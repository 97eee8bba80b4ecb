package switches

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// MarkCut records that the end of a configuration is missing. Sign says how that shows, and "" that it does not.
func (p *Part) MarkCut(block input.Block, sign string) {
	if sign == "" {
		return
	}
	last := block.Line + strings.Count(strings.TrimRight(block.Text, " \t\n"), "\n")
	text := "the configuration is cut short: " + sign + "; save all of it again, with the pager turned off"
	p.Cut, p.Notes = true, append(p.Notes, NoteAt(fabric.NoteUnread, block.Source(last, ""), text))
}

// TrimCut looks for the signs of a cut that any listing of lines can show. It
// returns the block without a last line that is only the start of one.
func TrimCut(block input.Block) (_ input.Block, sign string) {
	text := strings.TrimRight(block.Text, " \t\n")
	start := strings.LastIndexByte(text, '\n') + 1
	switch last := text[start:]; {
	case last != "" && strings.TrimSpace(WithoutPager(last)) == "":
		return block, "it stops at the pager's prompt"
	case !strings.Contains(block.Text[len(text):], "\n") && stopsWithinWord(text[:start], strings.Fields(last)):
		block.Text = text[:start]
		return block, "its last line stops in the middle"
	}
	return block, ""
}

// stopsWithinWord reports whether the last word is only ever the start of a longer one, where the
// earlier lines have it in the same place. A missing newline alone proves nothing: editors leave it out.
func stopsWithinWord(earlier string, last []string) bool {
	if len(last) == 0 || strings.ContainsAny(last[0][:1], "!#") || slices.Contains(last, "description") {
		return false
	}
	before := func(words []string, i int) string {
		if i == 0 {
			return ""
		}
		return words[i-1]
	}
	word, lead := last[len(last)-1], before(last, len(last)-1)
	if end := word[len(word)-1]; end >= '0' && end <= '9' {
		return strings.TrimSuffix(lead, ":") == "mtu" && len(word) < len("1500") // any other number may be whole
	}
	isStart := false
	for line := range strings.Lines(earlier) {
		words := strings.Fields(line)
		for i, other := range words {
			if strings.HasPrefix(other, word) && before(words, i) == lead {
				if other == word {
					return false
				}
				isStart = true
			}
		}
	}
	return isStart
}
