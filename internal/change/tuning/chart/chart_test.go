package chart

import (
	"encoding/xml"
	"strings"
	"testing"
)

func spike() Chart {
	panel := Panel{Title: "Queue <KB>", Levels: []Level{{"Kmin", 100}, {"off the scale", 1e6}}}
	for i := range 1000 {
		panel.Milliseconds, panel.Values = append(panel.Milliseconds, float64(i)), append(panel.Values, 0)
	}
	panel.Values[501] = 400
	return Chart{Title: "a & <script>", Panels: []Panel{panel}}
}

func TestTerminalKeepsASpike(t *testing.T) {
	if text := spike().Terminal(); !strings.Contains(text, "400 ┤"+strings.Repeat(" ", 31)+"╭╮") {
		t.Error(text)
	}
}

func TestSVG(t *testing.T) {
	var out strings.Builder
	if err := spike().SVG(&out); err != nil {
		t.Fatal(err)
	}
	var document struct {
		Title string `xml:"title"`
		Texts []struct {
			Y    float64 `xml:"y,attr"`
			Text string  `xml:",chardata"`
		} `xml:"g>text"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &document); err != nil || document.Title != spike().Title {
		t.Fatalf("title %q, %v", document.Title, err)
	}
	heights := map[string]float64{}
	for _, text := range document.Texts {
		heights[text.Text] = text.Y
	}
	if _, drawn := heights["off the scale"]; drawn || heights["200"] != plotHeight/2 || heights["Kmin"] != heights["100"] {
		t.Errorf("labels are at %v", heights)
	}
}
