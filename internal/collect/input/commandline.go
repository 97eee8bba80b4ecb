package input

import (
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/memo"
)

// invocation is one simple command of a command line.
type invocation struct {
	args     []string
	filtered bool
	// variables are the assignments before the command.
	variables []string
}

// parseCommandLine splits a line at ";" and "&&", and drops what does not
// change a command's output: sudo, variables, redirections and pagers.
var parseCommandLine = memo.OfText(invocationsIn)

func invocationsIn(line string) []invocation {
	var invocations []invocation
	var current invocation
	piped, redirected := false, false
	flush := func() {
		words := current.args
		if current.args = slices.Clip(withoutWrappers(words)); len(current.args) > 0 {
			for _, word := range words[:len(words)-len(current.args)] {
				if strings.Contains(word, "=") {
					current.variables = append(current.variables, word)
				}
			}
			current.variables = slices.Clip(current.variables)
			invocations = append(invocations, current)
		}
		current, piped = invocation{}, false
	}
	words := shellWords(line)
	for i, word := range words {
		switch {
		case word == ";" || word == "&&" || word == "||":
			flush()
		case word == "|":
			piped = true
			current.filtered = current.filtered || i+1 == len(words) || !slices.Contains(keepsEveryLine, words[i+1])
		case redirected:
			redirected = false
		case strings.HasPrefix(strings.TrimLeft(word, "12&"), ">"):
			redirected = strings.HasSuffix(word, ">")
		case !piped:
			current.args = append(current.args, word)
		}
	}
	flush()
	return invocations
}

var keepsEveryLine = []string{"cat", "less", "more", "no-more", "tee", "sort", "column", "display", "json", "json-print", "dshbak", "clubak"}

func withoutWrappers(args []string) []string {
	for len(args) > 0 {
		switch name := path.Base(args[0]); {
		case name == "env" && len(args) == 1:
			return []string{name}
		case name == "sudo" || name == "doas" || name == "env" || name == "command" || name == "time":
			for args = args[1:]; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[1:] {
				if args[0] == "-u" {
					args = args[1:]
				}
			}
		case name == "timeout" && len(args) > 2:
			args = args[2:]
		case strings.Contains(args[0], "="):
			args = args[1:]
		default:
			args[0] = name
			return args
		}
	}
	return nil
}

// shellWords splits at blanks and operators, honouring quotes and comments.
func shellWords(line string) []string {
	if !strings.ContainsAny(line, "\"'#&|;") {
		return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	}
	var words []string
	var word strings.Builder
	var quote byte
	flush := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quote = c
		case c == ' ' || c == '\t':
			flush()
		case c == '#' && word.Len() == 0:
			return words
		case strings.HasPrefix(line[i:], "&&") || strings.HasPrefix(line[i:], "||"):
			flush()
			words = append(words, line[i:i+2])
			i++
		case c == ';' || c == '|':
			flush()
			words = append(words, string(c))
		default:
			word.WriteByte(c)
		}
	}
	flush()
	return words
}
