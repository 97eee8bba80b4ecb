package sonic

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// readBufferListing reads `show buffer information` and `mmuconfig -l` as the
// entries that they print. It returns nil for other text.
func readBufferListing(block input.Block) []*entry {
	if !strings.Contains(block.Text, "Pool: ") && !strings.Contains(block.Text, "Profile: ") {
		return nil
	}
	var entries []*entry
	var current *entry
	for number, line := range block.Lines() {
		words := strings.Fields(strings.Clone(line))
		if len(words) != 2 {
			continue
		}
		if table := listedTables[words[0]]; table != "" {
			current = &entry{table: table, key: words[1], file: block.File, line: number}
			entries = append(entries, current)
		} else if current != nil && slices.Contains(schemas[current.table].fields, words[0]) && !current.has(words[0]) {
			current.fields = append(current.fields, field{name: words[0], value: words[1], file: block.File, line: number})
		}
	}
	isBuffer := func(e *entry) bool { return e.has("pool") || e.text("type") == "ingress" }
	if !slices.ContainsFunc(entries, isBuffer) {
		return nil
	}
	return entries
}

var listedTables = map[string]string{"Pool:": tablePool, "Profile:": tableProfile}

// readVersion reads the release from `show version`.
func readVersion(block input.Block) fabric.Fact[string] {
	const label = "SONiC Software Version:"
	before, after, found := strings.Cut(block.Text, label)
	version, _, _ := strings.Cut(after, "\n")
	if !found {
		return fabric.Fact[string]{}
	}
	return fabric.Known(strings.Clone(strings.TrimSpace(version)), block.Source(block.Line+strings.Count(before, "\n"), "show version"))
}
