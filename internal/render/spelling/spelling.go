// Package spelling suggests the word that a user probably meant.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared keeps the comparison quick for any input.
const maxCompared = 200

// Nearest returns the candidate that takes the fewest edits to reach.
func Nearest(word string, candidates []string) string {
	nearest, _ := closest(word, candidates)
	return nearest
}

// Hint returns ` (did you mean "x"?)` if a candidate is close, and otherwise "".
func Hint(word string, candidates []string) string {
	if nearest, edits := closest(word, candidates); nearest != "" && edits <= max(2, len(word)/3) {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

func closest(word string, candidates []string) (nearest string, edits int) {
	word = strings.ToLower(word[:min(len(word), maxCompared)])
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(word, candidate)
		if len(word) > 2 && strings.HasPrefix(candidate, word) {
			distance = min(distance, 1)
		}
		if nearest == "" || distance < edits {
			nearest, edits = candidate, distance
		}
	}
	return nearest, edits
}
