package cumulus

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// linesPerCommand tells a script from prose that quotes a few commands.
const linesPerCommand = 4

// readCommands returns the `nv set` and `nv unset` commands of a script.
func readCommands(block input.Block) []statement {
	if !strings.Contains(block.Text, "nv") {
		return nil
	}
	var statements []statement
	lines := 0
	for text, number := block.Text, block.Line; text != ""; {
		line, _, _ := strings.Cut(text, "\n")
		length := len(line)
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			lines++
		}
		if strings.Contains(line, "nv") {
			var commands [][]string
			commands, length = splitCommands(text, line)
			for _, words := range commands {
				if s, ok := statementOf(words, block.Source(number, "")); ok {
					statements = append(statements, s)
				}
			}
		}
		number += strings.Count(text[:length], "\n") + 1
		text = text[min(length+1, len(text)):]
	}
	if len(statements)*linesPerCommand < lines {
		return nil
	}
	return statements
}

func statementOf(words []string, at fabric.Source) (statement, bool) {
	for len(words) > 0 && slices.Contains([]string{"sudo", "do", "then", "else"}, words[0]) {
		words = words[1:]
	}
	if len(words) < 3 || words[0] != "nv" || (words[1] != "set" && words[1] != "unset") {
		return statement{}, false
	}
	return statement{words: words[2:], unset: words[1] == "unset", at: at}, true
}

// maxQuoted bounds the search for the end of a quotation.
const maxQuoted = 16 << 10

// splitCommands cuts the first line of text into commands and words as a shell
// would, and returns how much of text that took. Only the system's banners,
// keys and snippets run over several lines, so elsewhere a stray apostrophe
// hides nothing that follows.
func splitCommands(text, line string) (commands [][]string, length int) {
	var words []string
	var word []byte
	endWord := func() {
		if len(word) > 0 {
			words, word = append(words, string(word)), word[:0]
		}
	}
	i := 0
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == '\'' || c == '"':
			rest := text[i+1 : min(len(text), i+maxQuoted)]
			if !slices.Contains(words[:min(len(words), 4)], "system") {
				rest = text[i+1 : max(i+1, min(len(line), i+maxQuoted))]
			}
			if quoted, _, closed := strings.Cut(rest, string(c)); closed {
				word, i = append(word, quoted...), i+len(quoted)+1
			}
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\n' {
				word = append(word, text[i])
			}
		case c == '#' && len(word) == 0:
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case c == ' ' || c == '\t':
			endWord()
		case strings.IndexByte(";&|>", c) >= 0:
			if c == '>' && string(word) == "2" {
				word = word[:0]
			}
			endWord()
			commands, words = append(commands, words), nil
		default:
			word = append(word, c)
		}
	}
	endWord()
	return append(commands, words), i
}
