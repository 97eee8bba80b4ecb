package input

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// prompt is a line of a transcript on which a command was typed.
type prompt struct {
	host    string // empty when the prompt names none
	command string
	// doubtful is true for a prompt that could be a comment: a bare "#" or ">".
	doubtful bool
}

var (
	// userPrompt matches "user@host:~$", "[root@host ~]#", "(venv) user@host dir %"
	// and a switch's "user@host>", after an optional timestamp.
	userPrompt = regexp.MustCompile(`^(?:\([^()]*\) ?|\[[\d:. /T-]+\] ?)*\[?[\w.\\-]+@([\w.-]+)(?:[: ][^$#>%\]]*)?\]? ?[$#>%❯](?: +|$|\b)(.*)$`)
	// hostPrompt matches "host:~ #", "bash-5.1$", "~ $", "PS C:\>" and a switch's "leaf1(config)#".
	hostPrompt    = regexp.MustCompile(`^(?:PS [^>]*|\[?([A-Za-z][\w.-]*)?(?:\([\w./-]+\))?(?:[: ]?[~/][^ $#>%]*)?\]?) ?[$#>%❯] *(.*)$`)
	shellName     = regexp.MustCompile(`^(?:ba|z|k|da)?sh(?:-[\d.]+)?$`)
	switchCommand = regexp.MustCompile(`^(?:sh|sho|show|nv|net|terminal|term|enable|exit|end|pfcwd|pfcstat)(?: |$)`)
)

func parsePrompt(line string) (prompt, bool) {
	if !strings.ContainsAny(line, "$#>%") && !strings.Contains(line, "❯") { // apart, because an ASCII set is much faster
		return prompt{}, false
	}
	line = strings.TrimSpace(line)
	if command, ok := strings.CutPrefix(line, "$"); ok && (command == "" || command[0] == ' ' || command[0] == '\t') {
		return prompt{command: strings.TrimSpace(command)}, true
	}
	if match := userPrompt.FindStringSubmatch(line); match != nil {
		return prompt{host: match[1], command: match[2]}, true
	}
	match := hostPrompt.FindStringSubmatch(line)
	if match == nil {
		return prompt{}, false
	}
	host, command := match[1], match[2]
	bare := strings.ContainsAny(line[:1], "#>%")
	if shellName.MatchString(host) {
		return prompt{command: command}, true
	}
	known := isKnownCommand(command) || (host != "" && (command == "" || switchCommand.MatchString(command)))
	return prompt{host: host, command: command, doubtful: bare}, known
}

// invocation is one simple command of a command line.
type invocation struct {
	args     []string
	filtered bool
}

// parseCommandLine splits a line at ";" and "&&", and drops what does not
// change a command's output: sudo, variables, redirections and pagers.
func parseCommandLine(line string) []invocation {
	var invocations []invocation
	var current invocation
	piped, redirected := false, false
	flush := func() {
		if current.args = withoutWrappers(current.args); len(current.args) > 0 {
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

var keepsEveryLine = []string{"cat", "less", "more", "no-more", "tee", "sort", "column", "display", "json"}

func withoutWrappers(args []string) []string {
	for len(args) > 0 {
		switch name := path.Base(args[0]); {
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
