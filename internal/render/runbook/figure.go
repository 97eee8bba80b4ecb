package runbook

import "fmt"

// Figure is a drawing that fills the page's width while its text keeps its size.
type Figure struct {
	Badge
	Caption          string
	Height, MinWidth float64 // in pixels; a narrower page scrolls
	Shapes           []shape
	Legend           []key
	// AsText stands in for the drawing in Markdown.
	AsText Block
}

// shape has X and DX as fractions of the figure's width, and Y and DY in pixels.
type shape struct {
	Kind, Class  string
	X, Y, DX, DY float64
	Text         string // a label's text, or another shape's tooltip
}

func (s shape) EndX() float64 { return s.X + s.DX }
func (s shape) EndY() float64 { return s.Y + s.DY }

// key explains a class of shape.
type key struct{ Class, Text string }

func (f *Figure) box(class string, x, y, width, height float64, tooltip string) {
	f.Shapes = append(f.Shapes, shape{"box", class, x, y, width, height, tooltip})
}

func (f *Figure) line(class string, x, y, endX, endY float64, tooltip string) {
	f.Shapes = append(f.Shapes, shape{"line", class, x, y, endX - x, endY - y, tooltip})
}

func (f *Figure) dot(class string, x, y, radius float64) {
	f.Shapes = append(f.Shapes, shape{Kind: "dot", Class: class, X: x, Y: y, DY: radius})
}

func (f *Figure) label(class string, x, y float64, format string, args ...any) {
	f.Shapes = append(f.Shapes, shape{Kind: "label", Class: class, X: x, Y: y, Text: fmt.Sprintf(format, args...)})
}

// class returns the style of a tone, which a neutral shape must not inherit from its card.
func (t Tone) class() string {
	if t == "" {
		return "plain"
	}
	return string(t)
}
