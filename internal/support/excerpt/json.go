package excerpt

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// isJSONAt reports whether a text starts with a JSON object or list that ends where a line does.
func isJSONAt(text string) bool {
	if text[0] != '{' && text[0] != '[' {
		return false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if decoder.SkipValue() != nil {
		return false
	}
	rest := strings.TrimLeft(text[decoder.InputOffset():], " \t")
	return rest == "" || rest[0] == '\n'
}

func (o *outline) skipSpace(at int) int {
	for at < len(o.text) && o.text[at] <= ' ' { // within JSON, all of those are space
		at++
	}
	return at
}

// endOfScalar returns the end of the valid string, number or literal at an offset. For an object or a list it returns the offset.
func (o *outline) endOfScalar(at int) int {
	if o.text[at] != '"' {
		return at + strings.IndexAny(o.text[at:], "{[,]} \t\r\n")
	}
	for at++; o.text[at] != '"'; at++ {
		if o.text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

// addValue adds the pieces of a valid JSON value, and returns where it ends.
func (o *outline) addValue(at int, parent class, depth uint16) int {
	if end := o.endOfScalar(at); end > at {
		if o.text[at] == '"' {
			o.addString(at+1, end-1, parent, depth)
		}
		return end
	}
	isObject := o.text[at] == '{'
	var previous class
	for at++; ; {
		key := o.skipSpace(at)
		switch o.text[key] {
		case '}', ']':
			return key + 1
		case ',':
			key = o.skipSpace(key + 1)
		}
		value := key
		if isObject {
			value = o.skipSpace(o.skipSpace(o.endOfScalar(key)) + 1)
		}
		firstLine, _, _ := strings.Cut(o.text[key:o.endOfScalar(value)], `\n`)
		shape := o.scan(key, key+len(firstLine), true)
		c := parent.with(previous).with(shape)
		at = o.add(piece{class: c, start: int32(at), depth: depth, kind: memberKind}, func() int {
			o.scan(key, value, true)
			o.addWords(c)
			return o.addValue(value, c.with(':'), depth+1)
		})
		previous = shape
	}
}

// addString cuts a string into words, and first into lines if it holds a command's output.
func (o *outline) addString(start, end int, parent class, depth uint16) {
	if !strings.Contains(o.text[start:end], `\n`) {
		o.scan(start, end, true)
		o.addWords(parent)
		return
	}
	var previous class
	for at := start; at <= end; at++ {
		if at < end && !strings.HasPrefix(o.text[at:], `\n`) {
			if o.text[at] == '\\' {
				at++
			}
			continue
		}
		shape := o.scan(start, at, true)
		c := parent.with(previous).with(shape)
		o.add(piece{class: c, start: int32(start), depth: depth}, func() int {
			o.addWords(c)
			return at
		})
		previous, start = shape, at+2
		at++
	}
}
