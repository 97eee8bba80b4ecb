package repository

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInLinks = regexp.MustCompile(`[^\w -]`)
)

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func anchorsOf(page []byte) (anchors []string) {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		anchors = append(anchors, anchor(string(match[1])))
	}
	return anchors
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(root + "docs/*.md")
	readme, _ := os.ReadFile(root + "README.md")
	for _, page := range append(pages, root+"README.md") {
		if name := strings.TrimPrefix(filepath.ToSlash(page), root); name != "README.md" && !strings.Contains(string(readme), "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		text, _ := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			file := page
			if match[1] != "" {
				file = filepath.Join(filepath.Dir(page), match[1])
			}
			target, _ := os.ReadFile(file)
			if _, err := os.Stat(file); err != nil || (match[2] != "" && !slices.Contains(anchorsOf(target), match[2])) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
