package capture

import (
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
)

// Collector analyses the captures among the inputs of an audit. Each file is a
// capture of its own, since a folder of evidence mixes those of several hosts.
type Collector struct{ captures []*fabric.Capture }

// ReadFile reports whether the file is a capture, and measures it if so.
func (c *Collector) ReadFile(file input.File) (bool, error) {
	if !pcapfile.IsCapture(file.Head) {
		return false, nil
	}
	a := NewAnalyzer(0)
	if err := a.Add(file.Path, file.Body); err != nil {
		return false, err
	}
	c.captures = append(c.captures, a.Finish())
	return true, nil
}

// Read reports false: no text is a capture.
func (c *Collector) Read(input.Block) (bool, error) { return false, nil }

// Finish adds the captures to the model.
func (c *Collector) Finish(model *fabric.Fabric) {
	model.Captures = append(model.Captures, c.captures...)
}
