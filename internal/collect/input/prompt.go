package input

import (
	"iter"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/memo"
)

// prompt is a line of a transcript on which a command was typed.
type prompt struct {
	host    string // empty when the prompt names none
	command string
	// doubtful is true for a prompt that could be a comment: a bare "#" or ">".
	doubtful bool
	// theme is set for a prompt that is not one of the usual ones. The prompts of one theme count
	// only if known commands follow as many of them as proofs says.
	theme  string
	proofs int
	// configuring is true in a switch's configuration mode, where `exit` does not log out.
	configuring bool
}

var (
	// userPrompt matches "user@host:~$", "[root@host ~]#", "(venv) user@host dir %"
	// and a switch's "user@host>", after an optional timestamp.
	userPrompt = lazyregexp.MustCompile(`^(?:\([^()]*\) ?|\[[\d:. /T-]+\] ?)*\[?(?:[\w.\\-]+@)+([\w.-]+)` +
		`(?:[: ][^$#>%\]]*)?\]? ?[$#>%❯](?: +|$|\b)(.*)$`)
	// hostPrompt matches "host:~ #", "bash-5.1$", "~ $", "PS C:\>" and a switch's "leaf1(config)#".
	hostPrompt = lazyregexp.MustCompile(`^(?:(?:\([^()]*\)|\[[^\[\]]*\]) )*` +
		`(?:(?:PS |[A-Z]:\\)[^>]*|\[?([A-Za-z][\w.-]*)?(?:\([\w./-]+\))?(?:[: ]?[~/][^ $#>%]*)?\]?) ?[$#>%❯] *(.*)$`)
	// viewPrompt matches Comware's and VRP's "<leaf1>" and "[~leaf1-100GE1/0/1]", before a command that prints.
	viewPrompt = lazyregexp.MustCompile(`^[<\[][~*]?([\w.-]+?)(?:-(?:Ten-|Twenty-)?\w+/[\d/:]+)?[>\]] ?((?:dis|disp|display|screen-length) .*)$`)
	// clusterPrompt matches Onyx's "leaf1 [standalone: master] #", outside configuration mode or before `show`.
	clusterPrompt = lazyregexp.MustCompile(`^([\w.-]+) \[[\w .-]+: \w+\] (?:[#>] ?(.*)|\([^()]*\) # ?(show .*))$`)
	shellName     = lazyregexp.MustCompile(`^(?:ba|z|k|da)?sh(?:-[\d.]+)?$`)
	switchCommand = lazyregexp.MustCompile(`^(?:sh|sho|show|dis|disp|display|nv|net|terminal|term|enable|exit|end|pfcwd|pfcstat)(?: |$)`)
)

type placedPrompt struct {
	prompt
	// line has the command. The bytes from start to end also hold the first line of a prompt that has two.
	line, start, end int
}

// findPrompts numbers the lines of text from 1.
func findPrompts(text string) []placedPrompt { return findPromptsIn(nil, text) }

// findPromptsIn uses the memory of an empty list.
func findPromptsIn(prompts []placedPrompt, text string) []placedPrompt {
	learnt := learnPrompt(text)
	number, counted := 1, 0
	for start, line := range linesWithAny(text, promptBytes+learnt[:min(len(learnt), 1)]) {
		if p, ok := parsePrompt(line, learnt); ok {
			number, counted = number+strings.Count(text[counted:start], "\n"), start
			prompts = append(prompts, placedPrompt{p, number, start, start + len(line)})
		}
	}
	prompts = withProvenThemes(prompts)
	// One lone "# command" further down a file is a comment.
	if len(prompts) == 1 && prompts[0].doubtful && strings.TrimSpace(text[:prompts[0].start]) != "" {
		return nil
	}
	addUpperLines(text, prompts)
	return joinTracedPipes(prompts)
}

// promptSignBytes are the ASCII signs that end a prompt, and the first bytes of the symbols that themes use.
// With what starts the line of a trace or of a view, they are promptBytes.
const (
	promptSignBytes = "$#>%\xc2\xce\xe2\xee\xef\xf0"
	promptBytes     = promptSignBytes + "+["
)

// linesWithAny yields the lines that have one of some bytes, with their offsets. Searching ahead for each of those is far quicker than looking at every line.
func linesWithAny(text, bytes string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		next := slices.Repeat([]int{-1}, len(bytes))
		for from := 0; ; {
			for i, at := range next {
				if at < from {
					next[i] = indexFrom(text, from, bytes[i])
				}
			}
			at := slices.Min(next)
			if at == len(text) {
				return
			}
			start := strings.LastIndexByte(text[:at], '\n') + 1
			if from = min(indexFrom(text, at, '\n')+1, len(text)); !yield(start, text[start:from]) {
				return
			}
		}
	}
}

// indexFrom returns the length of the text if the byte does not come.
func indexFrom(text string, from int, b byte) int {
	if at := strings.IndexByte(text[from:], b); at >= 0 {
		return from + at
	}
	return len(text)
}

func mayHoldPrompt(line string) bool {
	for i := range len(promptSignBytes) {
		if strings.IndexByte(line, promptSignBytes[i]) >= 0 {
			return true
		}
	}
	return line[0] == '+' || (line[0] == '[' && strings.Contains(line, "dis"))
}

// signedPrompt returns the prompt on a line that has the sign of one, or nil.
var signedPrompt = memo.OfText(func(line string) *prompt {
	p, ok := usualPrompt(line)
	if !ok {
		p, ok = themedPrompt(strings.TrimRight(line, " \t\n"))
	} else if p.host == "" && !p.doubtful && line[0] != '$' {
		alike, _ := themedPrompt(strings.TrimRight(line, " \t\n"))
		p.theme = alike.theme // as proof for the same prompt before other commands
	}
	if !ok {
		return nil
	}
	return &p
})

// parsePrompt is given the prompt that learnPrompt found, or "".
func parsePrompt(line, learnt string) (p prompt, ok bool) {
	if mayHoldPrompt(line) {
		if signed := signedPrompt(line); signed != nil {
			p, ok = *signed, true
		}
	}
	if (!ok || p.theme != "") && learnt != "" && strings.HasPrefix(line, learnt) {
		p, ok = prompt{host: hostIn(learnt), command: strings.TrimSpace(line[len(learnt):])}, true
	}
	if ok {
		p.command, p.configuring = withoutRightPrompt(p.command), strings.Contains(line, "(conf")
	}
	return p, ok
}

func usualPrompt(line string) (prompt, bool) {
	line = strings.TrimSpace(line)
	if command, ok := strings.CutPrefix(line, "$"); ok && (command == "" || command[0] == ' ' || command[0] == '\t') {
		return prompt{command: strings.TrimSpace(command)}, true
	}
	if match := userPrompt.FindStringSubmatch(line); match != nil {
		return prompt{host: match[1], command: match[2]}, true
	}
	if match := viewPrompt.FindStringSubmatch(line); match != nil {
		return prompt{host: match[1], command: match[2]}, true
	}
	if match := clusterPrompt.FindStringSubmatch(line); match != nil {
		return prompt{host: match[1], command: match[2] + match[3]}, true
	}
	match := hostPrompt.FindStringSubmatch(line)
	if match == nil {
		return prompt{}, false
	}
	host, command := match[1], withoutRightPrompt(match[2])
	bare := strings.ContainsAny(line[:1], "#>%")
	if shellName.MatchString(host) {
		return prompt{command: command}, true
	}
	known := isKnownCommand(command) || (host != "" && (command == "" || switchCommand.MatchString(command)))
	return prompt{host: host, command: command, doubtful: bare}, known
}
