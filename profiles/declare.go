package profiles

import (
	"fmt"
	"iter"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Declaration states what an operator knows of some ports' lossless buffers.
// A zero field declares nothing. A value that the device states wins, except
// for the cable, of which a device has only a setting.
type Declaration struct {
	Device Pattern `yaml:"device,omitempty" doc:"The devices covered, with * and ?. The default is all."`
	Port   Pattern `yaml:"port,omitempty" doc:"The ports covered, with * and ?. The default is all."`

	Cable       fabric.Metres `yaml:"cable,omitempty" doc:"The real length of the cable. Headroom is judged for it in place of the length that the port is set to."`
	Speed       fabric.Speed  `yaml:"speed,omitempty" doc:"The link speed, such as 100G."`
	Headroom    fabric.Bytes  `yaml:"headroom,omitempty" doc:"What a lossless class may still take in after it has sent pause."`
	PauseAt     fabric.Bytes  `yaml:"pause_at,omitempty" doc:"The depth at which a lossless class sends pause when it alone is congested."`
	ResumeAt    fabric.Bytes  `yaml:"resume_at,omitempty" doc:"The depth at which pause is lifted."`
	EgressLimit fabric.Bytes  `yaml:"egress_limit,omitempty" doc:"The depth at which a lossless queue drops."`
	Cell        fabric.Bytes  `yaml:"cell,omitempty" doc:"The switch's buffer cell, which is also the size of a threshold's segment."`
}

func declarationKey(index int) string { return fmt.Sprintf("declare[%d]", index) }

// fault says why the declaration is refused, or is empty.
func (d Declaration) fault() string {
	const maxCell = 1 << 16
	switch {
	case d == Declaration{Device: d.Device, Port: d.Port}:
		return "this entry of declare gives no value above zero"
	case d.Cell > maxCell:
		return fmt.Sprintf("a cell of %d bytes is not possible", d.Cell)
	}
	return ""
}

func (d Declaration) covers(e fabric.Endpoint) bool {
	if d.Device != "" && !d.Device.Match(e.Device.Name) && !d.Device.Match(fabric.ShortName(e.Device.Name)) {
		return false
	}
	return d.Port == "" || d.Port.MatchPort(e.Device.Name, append(slices.Clip(e.Port.Aliases), e.Port.Name, e.Port.Aggregate)...)
}

// Declarations yields the entries that cover a port, in the order of the file,
// each with its place.
func (p *Profile) Declarations(e fabric.Endpoint) iter.Seq2[Declaration, fabric.Source] {
	return func(yield func(Declaration, fabric.Source) bool) {
		for i, declaration := range p.Declare {
			if !declaration.covers(e) {
				continue
			}
			at := p.places[declarationKey(i)]
			if !yield(declaration, fabric.Source{File: at.file, Line: at.line, What: "declare", Origin: fabric.Declared}) {
				return
			}
		}
	}
}
