package sonic

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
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
// around them, such as a banner or a prompt, is passed over.
func parseJSON(text string, line int) ([]node, error) {
	var values []node
	for text != "" {
		first, rest, _ := strings.Cut(text, "\n")
		if !startsJSON(first) {
			if len(values) > 0 && strings.IndexAny(strings.TrimSpace(first), `",}]`) == 0 {
				return nil, fmt.Errorf("line %d: not valid JSON: it goes on after the closing brace", line)
			}
			text, line = rest, line+1
			continue
		}
		p := jsonParser{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: line}
		p.decoder.UseNumber()
		value, err := p.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("the JSON is cut short after line %d: copy the whole file", p.currentLine())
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
	decoder *json.Decoder
	line    int
	counted int // the offset up to which line is counted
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
	token, err := p.decoder.Token()
	if err != nil {
		return node{}, err
	}
	n := node{line: p.currentLine()}
	switch token := token.(type) {
	case json.Delim:
		if n.kind = arrayNode; token == '{' {
			n.kind = objectNode
		}
		err = p.children(&n, depth)
	case string:
		n.text = token
	case json.Number:
		n.text = token.String()
	case bool:
		n.text = strconv.FormatBool(token)
	default:
		n.kind = nullNode
	}
	return n, err
}

func (p *jsonParser) children(parent *node, depth int) error {
	for p.decoder.More() {
		key := ""
		if parent.kind == objectNode {
			token, err := p.decoder.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		child.key = key
		parent.children = append(parent.children, child)
	}
	_, err := p.decoder.Token()
	return err
}
