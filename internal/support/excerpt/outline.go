package excerpt

import (
	"slices"
	"strings"
)

// kind says what is left of a piece that is taken out.
type kind uint8

const (
	lineKind   kind = iota // a line with those indented under it; its newlines are left
	memberKind             // a JSON member or element, with the comma before it; its newlines are left
	wordKind               // a mask of the same width is left, so that the columns of tables stay in place
)

// class is shared by pieces that differ only in their numbers, and that stand
// in the same place. They stay or go together.
type class uint64

// piece is a part of a text that can be taken out by itself.
type piece struct {
	class      class
	start, end int32
	after      int32 // the index of the first piece that is not within this one
	depth      uint16
	kind       kind
}

// outline is a text cut into pieces, with no knowledge of its format beyond
// indentation and JSON. Each piece comes before those within it.
type outline struct {
	text   string
	pieces []piece
	// shape is shared by texts that have the same classes in the same order.
	shape class
	// stays says, for each piece of a text of the shape decidedFor, whether it is kept.
	stays      []bool
	decidedFor class
	// words are those that scan found last.
	words []word
}

// maxDepth bounds the recursion. What lies deeper is cut into lines and words only.
const maxDepth = 64

func outlineOf(text string) *outline {
	o := &outline{}
	o.draw(text)
	return o
}

// draw replaces the outline, and uses its memory again.
func (o *outline) draw(text string) {
	o.text, o.pieces, o.shape = text, o.pieces[:0], 0
	o.addLines(0, -1, 0, 0)
}

// add appends a piece. Fill adds those within it, and returns where it ends.
func (o *outline) add(p piece, fill func() (end int)) int {
	at := len(o.pieces)
	o.pieces, o.shape = append(o.pieces, p), o.shape.with(p.class)
	end := fill()
	o.pieces[at].end, o.pieces[at].after = int32(end), int32(len(o.pieces))
	return end
}

// line is the next line that is not blank, from its start to its newline.
type line struct{ start, indent, end int }

func (o *outline) lineAt(at int) (line, bool) {
	for start := at; at < len(o.text); at++ {
		switch o.text[at] {
		case '\n':
			start = at + 1
		case ' ', '\t':
		default:
			rest, _, _ := strings.Cut(o.text[at:], "\n")
			return line{start, at - start, at + len(rest)}, true
		}
	}
	return line{}, false
}

// addLines adds the lines from an offset that are indented further than outer, and returns where they end.
func (o *outline) addLines(at, outer int, parent class, depth uint16) int {
	var previous class
	for {
		l, found := o.lineAt(at)
		if !found || l.indent <= outer {
			return at
		}
		first := l.start + l.indent
		if isJSONAt(o.text[first:]) {
			c := parent.with('{')
			at = o.add(piece{class: c, start: int32(l.start), depth: depth}, func() int { return o.addValue(first, c, depth+1) })
			continue
		}
		shape := o.scan(first, l.end, false)
		c := parent.with(previous).with(shape)
		at = o.add(piece{class: c, start: int32(l.start), depth: depth}, func() int { return o.addSection(l, c, depth) })
		previous = shape
	}
}

// addSection adds the words of the line that was scanned last, the lines under it, and the brace that closes them.
func (o *outline) addSection(l line, c class, depth uint16) int {
	o.addWords(c)
	if depth >= maxDepth {
		return l.end
	}
	end := o.addLines(l.end, l.indent, c, depth+1)
	if text := o.text[l.start:l.end]; !strings.Contains(text, "{") && !strings.Contains(text, "[") {
		return end
	}
	closing, found := o.lineAt(end)
	if found && closing.indent == l.indent && strings.Trim(o.text[closing.start:closing.end], " \t}],;") == "" {
		return closing.end
	}
	return end
}

type word struct {
	shape      class
	start, end int32
	hasNumber  bool
}

// scan finds the words of a part of the text, and returns its shape.
func (o *outline) scan(start, end int, escaped bool) (shape class) {
	o.words = o.words[:0]
	for from, to := range words(o.text[start:end], escaped) {
		w := word{start: int32(start + from), end: int32(start + to)}
		w.shape, w.hasNumber = shapeOfWord(o.text[w.start:w.end])
		o.words, shape = append(o.words, w), shape.with(w.shape)
	}
	return shape
}

// addWords adds the words that were scanned last. One with a digit is judged in its place, and any other once for all places.
func (o *outline) addWords(line class) {
	for _, w := range o.words {
		c := w.shape
		if line = line.with(c); w.hasNumber {
			c = line
		}
		o.add(piece{class: c, start: w.start, kind: wordKind}, func() int { return int(w.end) })
	}
}

// render returns the text without the pieces of the classes that are not kept.
func (o *outline) render(kept func(class) bool) []byte {
	o.decide(kept)
	return o.renderAsDecided()
}

// decide passes over the pieces within one that goes.
func (o *outline) decide(kept func(class) bool) {
	o.stays, o.decidedFor = slices.Grow(o.stays[:0], len(o.pieces))[:len(o.pieces)], o.shape
	for i := 0; i < len(o.pieces); i++ {
		if o.stays[i] = kept(o.pieces[i].class); !o.stays[i] {
			i = int(o.pieces[i].after) - 1
		}
	}
}

func (o *outline) renderAsDecided() []byte {
	return o.appendPieces(make([]byte, 0, len(o.text)), 0, int32(len(o.pieces)), 0, int32(len(o.text)))
}

// appendPieces appends the text from at to end, in which lie the pieces from first to after.
func (o *outline) appendPieces(out []byte, first, after, at, end int32) []byte {
	for i := first; i < after; i = o.pieces[i].after {
		p := o.pieces[i]
		out, at = append(out, o.text[at:p.start]...), p.end
		switch text := o.text[p.start:p.end]; {
		case p.kind == memberKind && o.stays[i]:
			out = o.appendMember(out, i, after)
		case o.stays[i]:
			out = o.appendPieces(out, i+1, p.after, p.start, p.end)
		case p.kind == wordKind:
			for range text {
				out = append(out, mask)
			}
		default:
			for range strings.Count(text, "\n") {
				out = append(out, '\n')
			}
		}
	}
	return append(out, o.text[at:end]...)
}

// appendMember writes a comma only between members that stay.
func (o *outline) appendMember(out []byte, i, after int32) []byte {
	p := o.pieces[i]
	if first := int32(o.skipSpace(int(p.start))); o.text[first] == ',' {
		out, p.start = append(out, o.text[p.start:first]...), first+1
	}
	out = o.appendPieces(out, i+1, p.after, p.start, p.end)
	for next := p.after; next < after; next = o.pieces[next].after {
		if o.stays[next] {
			return append(out, ',')
		}
	}
	return out
}
