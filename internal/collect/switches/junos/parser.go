package junos

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// maxDepth is the number of words that may lead to a statement.
	maxDepth = 64
	// maxWork bounds the words that one configuration is read into.
	maxWork = 4_000_000
)

type parser struct {
	*cli.Builder
	root *node
	at   fabric.Source
	// level is where `edit` has led, with the length that it had before each.
	level  []string
	edits  []int
	clock  int
	doubts []cli.Doubt // about every port
}

func isCommand(word string) bool {
	return slices.Contains([]string{"set", "delete", "deactivate", "activate", "edit", "top", "up", "exit", "wildcard", "rename", "copy",
		"insert", "replace"}, word)
}

func (p *parser) parse(block input.Block) {
	if block.File != p.at.File {
		p.level, p.edits = nil, nil
	}
	p.at = block.Source(block.Line-1, "")
	if len(block.Args) > 0 && isCommand(block.Args[0]) {
		p.command(block.Args)
	}
	path := stanzaOf(block)
	if len(path) > 0 && !block.Filtered {
		p.change("delete", path) // the listing holds all that the stanza has now
	}
	var opened []int // the length of path before each brace
	var words []string
	onNewLine := false
	for t := range scan(block.Text, block.Line) {
		if len(words) == 0 {
			p.at.Line = t.line
		}
		if p.clock > maxWork || len(path)+len(opened)+len(p.level) > maxDepth {
			p.doubts = append(p.doubts, p.TooLarge(p.at))
			return
		}
		switch {
		case t.mark == 0:
			if onNewLine && len(words) > 0 && isStray(path, words, t.word) {
				words, p.at.Line = words[:0], t.line
			}
			words, onNewLine = append(words, t.word), false
			continue
		case t.mark == '\n' && len(words) > 0 && isCommand(words[0]):
			p.command(words)
		case t.mark == '\n' && len(opened) > 0:
			onNewLine = true
			continue
		case t.mark == '{':
			opened, path = append(opened, len(path)), append(path, p.statement(path, words)...)
		case t.mark == ';' && len(opened) == 0 && len(words) > 0 && isCommand(words[0]):
			p.command(words)
		case t.mark == ';':
			p.statement(path, words)
		case t.mark == '}' && len(opened) > 0:
			p.statement(path, words)
			opened, path = opened[:len(opened)-1], path[:opened[len(opened)-1]]
		}
		words = words[:0]
	}
	if len(opened) > 0 {
		p.Note(fabric.NoteUnread, p.at, "the configuration is cut short: it ends within braces")
		p.Excerpt = true
	}
}

// isStray reports whether the words of a line that has no semicolon are no part of
// the statement that the next line starts with next. Otherwise that statement was wrapped.
func isStray(path, words []string, next string) bool {
	if slices.Contains(words, "[") && !slices.Contains(words, "]") {
		return false
	}
	settings, _ := settingsOf(path)
	here := top
	if steps := settings[len(settings)-1].steps; len(steps) > 0 {
		here = steps[len(steps)-1].shape
	}
	return here == nil || here.words[next] != nil || (here.words[words[0]] == nil && words[0] != "inactive:" && words[0] != applyGroups)
}

// statement applies one in braces, and returns its words without their tags.
func (p *parser) statement(path, words []string) []string {
	var tags []string
	for ; len(words) > 0 && strings.HasSuffix(words[0], ":"); words = words[1:] {
		tags = append(tags, words[0])
	}
	if len(words) == 0 {
		return nil
	}
	whole := slices.Concat(path, words)
	if slices.Contains(tags, "replace:") || slices.Contains(tags, "delete:") {
		p.change("delete", whole)
	}
	if !slices.Contains(tags, "delete:") {
		p.set(whole, len(path))
	}
	if slices.Contains(tags, "inactive:") {
		p.change("deactivate", whole)
	}
	return words
}

func (p *parser) command(words []string) {
	verb, whole := words[0], slices.Concat(p.level, words[1:])
	switch {
	case verb == "set":
		p.set(whole, 0)
	case verb == "delete", verb == "deactivate", verb == "activate":
		p.change(verb, whole)
	case verb == "edit":
		p.edits, p.level = append(p.edits, len(p.level)), whole
	case verb == "top":
		p.level, p.edits = nil, nil
	case verb == "up" || verb == "exit":
		if last := len(p.edits) - 1; last >= 0 {
			p.level, p.edits = p.level[:p.edits[last]], p.edits[:last]
		}
	case verb == "wildcard" && len(words) > 3 && words[1] == "range" && words[2] != "wildcard" && p.runOnRange(words[2:]):
	case slices.ContainsFunc(whole, func(w string) bool { return w == "class-of-service" || w == "interfaces" || w == "pattern" }):
		p.doubts = append(p.doubts[:min(len(p.doubts), 1)], p.NotUnderstood(cli.AllQoS|cli.MTU, p.at, words))
	}
}

func (p *parser) runOnRange(words []string) bool {
	at := slices.IndexFunc(words, func(word string) bool { return len(word) > 1 && strings.Contains(word, "[") })
	if at < 0 {
		return false
	}
	names := expandBrackets(words[at])
	for _, name := range names {
		if p.clock <= maxWork {
			p.command(slices.Concat(words[:at], []string{name}, words[at+1:]))
		}
	}
	return len(names) > 0
}

// set applies a statement. Its first words, inherited from braces, have been listed if unknown.
func (p *parser) set(words []string, inherited int) {
	settings, read := settingsOf(words)
	p.clock += len(words)
	for _, s := range settings {
		n := p.root
		for _, step := range s.steps {
			n = p.child(n, step)
		}
		if n == p.root || (s.doubt != 0 && read < inherited) {
			continue
		}
		n.file, n.line, n.written = p.at.File, p.at.Line, p.clock
		if s.doubt != 0 {
			doubt := p.NotUnderstood(s.doubt, p.at, words[inherited:])
			n.doubt = &doubt
		}
	}
}

func (p *parser) child(parent *node, s step) *node {
	p.clock++
	if shape := parent.shape; shape != nil && shape.value != nil && !shape.isList {
		parent.children, parent.doubt = nil, nil
	}
	if parent.children == nil {
		parent.children = map[string]*node{}
	}
	if parent.children[s.word] == nil {
		parent.children[s.word] = &node{word: s.word, parent: parent, shape: s.shape, file: p.at.File, line: p.at.Line, created: p.clock}
	}
	return parent.children[s.word]
}

// change deletes, deactivates or activates what a statement names.
func (p *parser) change(verb string, words []string) {
	settings, _ := settingsOf(words)
	p.clock += len(words)
	for _, s := range settings {
		n := p.root
		for _, step := range s.steps {
			if n = n.children[step.word]; n == nil {
				break
			}
		}
		switch {
		case n == nil, n == p.root, s.isCut:
		case verb == "delete":
			delete(n.parent.children, n.word)
		case n.shape == nil && n.parent.shape.value != nil && !n.parent.shape.isList:
			n.parent.inactive = verb == "deactivate"
		default:
			n.inactive = verb == "deactivate"
		}
	}
}
