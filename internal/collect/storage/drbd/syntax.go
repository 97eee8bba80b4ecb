package drbd

import (
	"fmt"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// maxDepth is far more than DRBD's grammar nests.
const maxDepth = 16

// statement is words that end in ";", or a section: words and a body in braces.
type statement struct {
	words  []string
	body   []*statement
	source fabric.Source
}

// word returns the word at an index, or "".
func (s *statement) word(index int) string {
	if index >= len(s.words) {
		return ""
	}
	return s.words[index]
}

// children returns the statements of the body that start with one of the keywords.
func (s *statement) children(keywords ...string) []*statement {
	var found []*statement
	for _, child := range s.body {
		for _, keyword := range keywords {
			if child.word(0) == keyword {
				found = append(found, child)
			}
		}
	}
	return found
}

// scanner cuts a configuration into tokens. Its errors never quote the text,
// which holds secrets.
type scanner struct {
	file, rest string
	line       int
}

// token is a word, or one of "{", "}" and ";". The zero token ends the text.
type token struct {
	word string
	mark byte
}

const wordMark = 'w'

func (s *scanner) skipBlanks() {
	for s.rest != "" {
		switch s.rest[0] {
		case '\n':
			s.line++
		case ' ', '\t':
		case '#':
			if end := strings.IndexByte(s.rest, '\n'); end >= 0 {
				s.rest = s.rest[end:]
			} else {
				s.rest = ""
			}
			continue
		default:
			return
		}
		s.rest = s.rest[1:]
	}
}

func (s *scanner) next() (token, error) {
	if s.skipBlanks(); s.rest == "" {
		return token{}, nil
	}
	switch mark := s.rest[0]; mark {
	case '{', '}', ';':
		s.rest = s.rest[1:]
		return token{mark: mark}, nil
	case '"':
		return s.quoted()
	}
	end := strings.IndexAny(s.rest, " \t\n{};#\"")
	if end < 0 {
		end = len(s.rest)
	}
	word := s.rest[:end]
	s.rest = s.rest[end:]
	return token{word, wordMark}, nil
}

func (s *scanner) quoted() (token, error) {
	var word strings.Builder
	for i := 1; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		if s.rest[i] == '"' {
			s.rest = s.rest[i+1:]
			return token{word.String(), wordMark}, nil
		}
		if s.rest[i] == '\\' && i+1 < len(s.rest) && s.rest[i+1] != '\n' {
			i++
		}
		word.WriteByte(s.rest[i])
	}
	return token{}, syntaxError(s.line, "a quotation mark is not closed")
}

func syntaxError(line int, message string) error {
	return fmt.Errorf("DRBD configuration, line %d: %s", line, message)
}

// parse returns a file as one section. The first line of text has the number line.
func parse(file, text string, line int) (*statement, error) {
	root := &statement{source: fabric.Source{File: file, Line: line}}
	return root, (&scanner{file, text, line}).fill(root, 0)
}

func (s *scanner) fill(parent *statement, depth int) error {
	var current *statement
	for {
		t, err := s.next()
		switch {
		case err != nil:
			return err
		case t.mark == wordMark:
			if current == nil {
				current = &statement{source: fabric.Source{File: s.file, Line: s.line}}
			}
			current.words = append(current.words, t.word)
		case t.mark == '{' && current == nil:
			return syntaxError(s.line, "a section has no name")
		case t.mark == '{' && depth == maxDepth:
			return syntaxError(s.line, fmt.Sprintf("over the limit of %d sections within one another", maxDepth))
		case t.mark == '{' && current.word(0) == "skip":
			if err := s.skipSection(current); err != nil {
				return err
			}
			current = nil
		case t.mark == '{':
			if err := s.fill(current, depth+1); err != nil {
				return err
			}
			parent.body, current = append(parent.body, current), nil
		case t.mark == ';' && current != nil:
			parent.body, current = append(parent.body, current), nil
		case t.mark == ';':
		case current != nil:
			return syntaxError(current.source.Line, `the statement does not end in ";"`)
		case t.mark == '}' && depth == 0:
			return syntaxError(s.line, `"}" closes no section`)
		case t.mark == 0 && depth > 0:
			return syntaxError(parent.source.Line, "the section is not closed")
		default:
			return nil
		}
	}
}

// skipSection passes over the body of `skip`, which may be any text with balanced braces.
func (s *scanner) skipSection(skipped *statement) error {
	for depth := 1; depth > 0; {
		if s.skipBlanks(); s.rest == "" {
			return syntaxError(skipped.source.Line, "the section is not closed")
		}
		switch s.rest[0] {
		case '{':
			depth++
		case '}':
			depth--
		}
		s.rest = s.rest[1:]
	}
	return nil
}
