package switches

import (
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// taken returns when a part was printed, or zero. NX-OS and EOS can put that at the head of a
// configuration. The time of the last change, which other systems print there, does not date it.
func (p *Part) taken() time.Time {
	const headSize = 1024
	for line := range strings.Lines(p.Block.Text[:min(len(p.Block.Text), headSize)]) {
		if date, ok := strings.CutPrefix(strings.TrimLeft(line, "! "), "Time: "); ok && p.Block.At.IsZero() {
			return input.ParseTime(strings.TrimSpace(date))
		}
	}
	return p.Block.At
}

// collectionsOf returns one for each file, with the last time in it.
func collectionsOf(parts []*Part) (collections []fabric.Collection) {
	for _, p := range parts {
		at := slices.IndexFunc(collections, func(c fabric.Collection) bool { return c.Name == p.Block.File })
		if at < 0 {
			at, collections = len(collections), append(collections, fabric.Collection{Name: p.Block.File})
		}
		taken := p.Block.At
		if taken.IsZero() && p.Report != nil {
			taken = p.Report.At
		}
		if taken.After(collections[at].At) {
			collections[at].At = taken
		}
	}
	return collections
}
