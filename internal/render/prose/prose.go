// Package prose words counts and long lists alike in every output.
package prose

import (
	"fmt"
	"strings"
)

// Count gives "1 port" or "2 ports", for a noun whose plural adds an s.
func Count[N int | int64](count N, noun string) string { return Plural(count, noun, noun+"s") }

// Plural gives the count with the form that fits it.
func Plural[N int | int64](count N, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprint(count, " ", many)
}

// Abridge names the first few items, and counts the rest.
func Abridge(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
