package input

import (
	"slices"
	"strings"
)

// Excerpt blanks each command of a transcript whose block is not to be kept,
// with its output. `date`, `hostname` and `sleep` stay. What stays goes through
// clean, a command line or an output at a time. Line numbers are kept if clean keeps them.
func Excerpt(file, text string, keep func(Block) bool, clean func(string) string) string {
	prompts, blocks := findPrompts(text), Split(file, text)
	// A prompt before the first line stands for the text before the first real one.
	prompts = slices.Insert(prompts, 0, placedPrompt{})
	var out strings.Builder
	for i, p := range prompts {
		end, lastLine := len(text), len(text)+2
		if i+1 < len(prompts) {
			end, lastLine = prompts[i+1].start, prompts[i+1].line
		}
		kept := true
		if len(blocks) > 0 && blocks[0].Line <= lastLine && (i > 0 || strings.TrimSpace(text[:end]) != "") {
			kept, blocks = keep(blocks[0]), blocks[1:]
		}
		if kept {
			out.WriteString(clean(text[p.start:p.end]) + clean(text[p.end:end]))
		} else {
			out.WriteString(strings.Repeat("\n", strings.Count(text[p.start:end], "\n")))
		}
	}
	return out.String()
}
