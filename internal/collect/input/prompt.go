package input

import (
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
func findPrompts(text string) []placedPrompt {
	prompts := make([]placedPrompt, 0, strings.Count(text, "\n$ ")+1)
	offset, number, learnt := 0, 0, learnPrompt(text)
	signs := signFinder{text: text}
	for line := range strings.Lines(text) {
		number++
		mayBeOne := signs.hasOne(offset, offset+len(line)) || line[0] == '+' || (line[0] == '[' && strings.Contains(line, "dis"))
		if mayBeOne || learnt != "" {
			if p, ok := parsePrompt(line, learnt, mayBeOne); ok {
				prompts = append(prompts, placedPrompt{p, number, offset, offset + len(line)})
			}
		}
		offset += len(line)
	}
	prompts = withProvenThemes(prompts)
	// One lone "# command" further down a file is a comment.
	if len(prompts) == 1 && prompts[0].doubtful && strings.TrimSpace(text[:prompts[0].start]) != "" {
		return nil
	}
	addUpperLines(text, prompts)
	return joinTracedPipes(prompts)
}

// promptBytes are the ASCII signs that end a prompt, and the first bytes of the symbols that themes use.
const promptBytes = "$#>%\xc2\xce\xe2\xee\xef\xf0"

// signFinder tells which lines of a text have one of promptBytes. Searching ahead for each is far quicker than looking at every byte.
type signFinder struct {
	text string
	// after holds the offset just past the next of each byte, and nearest the lowest of those.
	after   [len(promptBytes)]int
	nearest int
}

// hasOne is asked about the lines in their order.
func (f *signFinder) hasOne(start, end int) bool {
	if f.nearest <= start {
		for i, after := range f.after {
			if after > start {
				continue
			}
			if f.after[i] = start + strings.IndexByte(f.text[start:], promptBytes[i]) + 1; f.after[i] == start {
				f.after[i] = len(f.text) + 1
			}
		}
		f.nearest = slices.Min(f.after[:])
	}
	return f.nearest <= end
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
func parsePrompt(line, learnt string, hasSign bool) (p prompt, ok bool) {
	if hasSign {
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
