// Package chart draws quantities over time, for a terminal and as SVG.
package chart

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/guptarohit/asciigraph"
)

// Chart is panels, one above the other.
type Chart struct {
	Title  string
	Panels []Panel
}

// Panel is one quantity that is never negative, with a value for each time.
type Panel struct {
	Title        string
	Milliseconds []float64 // ascending; at least two
	Values       []float64
	Levels       []Level // drawn in SVG only
}

// Level is a labelled horizontal line.
type Level struct {
	Label string
	Value float64
}

// at returns the time at a part, from 0 to 1, of the panel's width.
func (p Panel) at(part float64) float64 {
	return p.Milliseconds[0] + part*(p.Milliseconds[len(p.Milliseconds)-1]-p.Milliseconds[0])
}

func number(value float64) string {
	if value >= 1000 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Terminal draws the panels in under 80 columns.
func (c Chart) Terminal() string {
	const columns, rows, ticks = 64, 7, 5
	var out strings.Builder
	for _, panel := range c.Panels {
		out.WriteString("\n" + panel.Title + "\n")
		out.WriteString(asciigraph.Plot(panel.extremes(columns),
			asciigraph.Height(rows), asciigraph.LowerBound(0), asciigraph.UpperBound(max(1, slices.Max(panel.Values))),
			asciigraph.YAxisValueFormatter(func(value float64) string {
				return fmt.Sprintf("%7s", number(max(0, math.Round(value*1e6)/1e6))) // the lowest row misses zero by a rounding error
			}),
			asciigraph.XAxisRange(panel.at(0), panel.at(1)), asciigraph.XAxisTickCount(ticks),
			asciigraph.XAxisValueFormatter(func(at float64) string { return number(at) + " ms" })))
		out.WriteString("\n")
	}
	return out.String()
}

// extremes reduces the values to columns. Each column takes the value that is
// farthest from the last, so that a spike or an oscillation still shows.
func (p Panel) extremes(columns int) []float64 {
	reduced := []float64{p.Values[0]}
	for column, next := 1, 0; column < columns; column++ {
		last, end := reduced[column-1], p.at(float64(column)/float64(columns-1))
		farthest := last
		for ; next < len(p.Values) && p.Milliseconds[next] <= end; next++ {
			if math.Abs(p.Values[next]-last) > math.Abs(farthest-last) {
				farthest = p.Values[next]
			}
		}
		reduced = append(reduced, farthest)
	}
	return reduced
}

// The layout of an SVG, in pixels.
const (
	plotLeft, plotWidth, plotHeight = 70.0, 740.0, 150.0
	titleHeight, panelHeight        = 40.0, 210.0
	pageWidth                       = 900.0
)

// SVG writes the chart as a document that needs no other file.
func (c Chart) SVG(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" role="img" font-family="sans-serif" font-size="12">
<title>%s</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%g" y="24" font-size="14" font-weight="bold">%[3]s</text>
`, pageWidth, titleHeight+panelHeight*float64(len(c.Panels)), html.EscapeString(c.Title), plotLeft)
	for i, panel := range c.Panels {
		fmt.Fprintf(&out, "<g transform=\"translate(%g %g)\">\n", plotLeft, titleHeight+24+panelHeight*float64(i))
		drawPanel(&out, panel)
		out.WriteString("</g>\n")
	}
	out.WriteString("</svg>\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func drawPanel(out *strings.Builder, panel Panel) {
	const divisions, labelHeight = 4, 12
	top := roundedUp(slices.Max(panel.Values))
	y := func(value float64) float64 { return plotHeight * (1 - value/top) }
	fmt.Fprintf(out, "<text y=\"-8\" font-weight=\"bold\">%s</text>\n", html.EscapeString(panel.Title))
	for i := range divisions + 1 {
		part := float64(i) / divisions
		fmt.Fprintf(out, `<path d="M0 %.1fh%g" stroke="#ddd"/><text x="-6" y="%.1[1]f" dy="4" text-anchor="end">%[3]s</text>`, y(top*part),
			plotWidth, number(top*part))
		fmt.Fprintf(out, "<text x=\"%.1f\" y=\"%g\" text-anchor=\"middle\">%s ms</text>\n", plotWidth*part, plotHeight+16, number(panel.at(part)))
	}
	var labelled []float64
	for _, level := range panel.Levels {
		if level.Value > top {
			continue
		}
		at := y(level.Value)
		fmt.Fprintf(out, "<path d=\"M0 %.1fh%g\" stroke=\"#b4531a\" stroke-dasharray=\"4 3\"/>\n", at, plotWidth)
		for slices.ContainsFunc(labelled, func(other float64) bool { return math.Abs(other-at) < labelHeight }) {
			at--
		}
		labelled = append(labelled, at)
		fmt.Fprintf(out, "<text x=\"%g\" y=\"%.1f\" dy=\"4\" fill=\"#b4531a\">%s</text>\n", plotWidth+6, at, html.EscapeString(level.Label))
	}
	out.WriteString(`<polyline fill="none" stroke="#1f5fa8" stroke-width="1.3" stroke-linejoin="round" points="`)
	for i, value := range panel.Values {
		fmt.Fprintf(out, "%.1f,%.1f ", plotWidth*(panel.Milliseconds[i]-panel.at(0))/(panel.at(1)-panel.at(0)), y(value))
	}
	out.WriteString("\"/>\n")
}

// roundedUp returns a round top for an axis that must hold value.
func roundedUp(value float64) float64 {
	if value <= 0 {
		return 1
	}
	decade := math.Pow(10, math.Floor(math.Log10(value)))
	for _, step := range []float64{1, 2, 4, 6, 8} {
		if value <= step*decade*1.0001 {
			return step * decade
		}
	}
	return 10 * decade
}
