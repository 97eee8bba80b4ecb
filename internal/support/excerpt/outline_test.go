package excerpt

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever is taken out of a text, its lines keep their numbers and JSON stays valid.
func TestAnyChoiceOfPiecesKeepsTheLinesInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scraps := []string{
		"\n", "\n", "\n  ", " ", "a", "b1", "0c:42", "::", ":", "{", "}", "[", "]", `"`, `\`, ",", "é",
		`{"a": [1, {"b": "c\nd\\n\u00e9"}],` + "\n" + `"e": null, "f": {}}`, `[ "", true ,"\"" ]`,
	}
	for range 5000 {
		var text string
		for range random.IntN(12) {
			text += scraps[random.IntN(len(scraps))]
		}
		o, salt := outlineOf(text), class(random.Uint64())
		isTopOfJSON := func(c class) bool { return c == o.pieces[0].class }
		got := o.render(func(c class) bool { return isTopOfJSON(c) || c.with(salt)%3 > 0 })
		if strings.Count(string(got), "\n") != strings.Count(text, "\n") {
			t.Fatalf("the lines of %q moved: %q", text, got)
		}
		if json.Valid([]byte(text)) && strings.ContainsAny(strings.TrimSpace(text)[:1], "{[") && !json.Valid(got) {
			t.Fatalf("%q is no longer JSON: %q", text, got)
		}
		bare := strings.NewReplacer(" ", "", "\n", "").Replace
		if whole := string(o.render(func(class) bool { return true })); bare(whole) != bare(text) {
			t.Fatalf("with nothing taken out, %q became %q", text, whole)
		}
	}
}
