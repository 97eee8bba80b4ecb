package sonic

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is well beyond the nesting of any config_db layout.
const maxDepth = 32

// node is a JSON value with the line that it starts on.
type node struct {
	key      string // its name in the enclosing object
	line     int
	kind     nodeKind
	text     string // of a scalar
	children []node
}

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	nullNode
	objectNode
	arrayNode
)

func (n node) child(key string) (node, bool) {
	for _, child := range n.children {
		if child.key == key {
			return child, true
		}
	}
	return node{}, false
}

// value gives a scalar's text, or an array's items with commas between, which
// is how Redis holds them.
func (n node) value() string {
	if n.kind != arrayNode {
		return n.text
	}
	items := make([]string, len(n.children))
	for i, child := range n.children {
		items[i] = child.text
	}
	return strings.Join(items, ",")
}

// parseJSON reads the objects and arrays that start a line of text. What lies
// around them, such as a banner or a prompt, is passed over. The nodes hold until the parser is used again.
func (p *jsonParser) parseJSON(text string, line int) ([]node, error) {
	defer p.forgetText()
	if p.closed, p.passedOver = p.closed[:0], false; len(p.scalars) > maxScalars {
		clear(p.scalars)
	}
	var values []node
	for text != "" {
		first, rest, _ := strings.Cut(text, "\n")
		if !startsJSON(first) {
			if len(values) > 0 && strings.IndexAny(strings.TrimSpace(first), `",}]`) == 0 {
				return nil, fmt.Errorf("line %d: not valid JSON: it goes on after the closing brace", line)
			}
			text, line, p.passedOver = rest, line+1, p.passedOver || strings.TrimSpace(first) != ""
			continue
		}
		p.text, p.line, p.counted, p.open = text, line, 0, p.open[:0]
		p.decoder.Reset(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		value, err := p.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("the JSON is cut short after line %d: copy the whole file", line+strings.Count(strings.TrimSpace(text), "\n"))
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d: not valid JSON: %w", line+strings.Count(text[:syntax.ByteOffset], "\n"), syntax.Err)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: not valid JSON: %w", p.currentLine(), err)
		}
		values, line = append(values, value), p.currentLine()
		text = text[p.counted:]
	}
	return values, nil
}

func startsJSON(line string) bool {
	line = strings.TrimSpace(line)
	if rest, ok := strings.CutPrefix(line, "["); ok {
		line = strings.TrimSpace(rest)
		return line == "" || line[0] == '{'
	}
	return strings.HasPrefix(line, "{")
}

type jsonParser struct {
	text    string
	decoder jsontext.Decoder
	line    int
	counted int // the offset up to which line is counted
	// open holds the children of the objects and arrays that have not ended.
	open []node
	// closed holds the children of the others.
	closed []node
	// passedOver is true if the text holds more than JSON.
	passedOver bool
	// scalars holds one copy of each, by how it is written. Most are repeated for every port.
	scalars map[string]string
}

// parsers lets the switches of a fleet use the same memory in turn, and share their strings.
var parsers = sync.Pool{New: func() any { return &jsonParser{scalars: map[string]string{}} }}

const maxScalars = 1 << 16

func (p *jsonParser) forgetText() {
	p.text = ""
	p.decoder.Reset(strings.NewReader(""))
}

func (p *jsonParser) currentLine() int {
	offset := int(p.decoder.InputOffset())
	p.line += strings.Count(p.text[p.counted:offset], "\n")
	p.counted = offset
	return p.line
}

func (p *jsonParser) value(depth int) (node, error) {
	if depth > maxDepth {
		return node{}, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	kind := p.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		text, err := p.scalar()
		if kind == 'n' {
			return node{line: p.currentLine(), kind: nullNode}, err
		}
		return node{line: p.currentLine(), text: text}, err
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return node{}, err
	}
	n := node{line: p.currentLine(), kind: arrayNode}
	if kind == '{' {
		n.kind = objectNode
	}
	err := p.children(&n, depth)
	return n, err
}

// scalar returns a string without its quotes, and any other value as it is written.
func (p *jsonParser) scalar() (string, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	if text, seen := p.scalars[string(raw)]; seen {
		return text, nil
	}
	text := []byte(raw)
	if raw.Kind() == '"' {
		text, _ = jsontext.AppendUnquote(nil, raw) // what is not UTF-8 is replaced
	}
	p.scalars[string(raw)] = string(text)
	return p.scalars[string(raw)], nil
}

func (p *jsonParser) children(parent *node, depth int) (err error) {
	first := len(p.open)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		key := ""
		if parent.kind == objectNode {
			if key, err = p.scalar(); err != nil {
				return err
			}
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		child.key = key
		p.open = append(p.open, child)
	}
	start := len(p.closed)
	p.closed, p.open = append(p.closed, p.open[first:]...), p.open[:first]
	parent.children = slices.Clip(p.closed[start:])
	_, err = p.decoder.ReadToken()
	return err
}
