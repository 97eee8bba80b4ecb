package switches

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns the reader of switches. A block goes to the first family of systems that knows it.
func NewReader(systems ...System) input.Reader {
	var families []*family
	for _, system := range systems {
		at := slices.IndexFunc(families, func(f *family) bool { return system.Family != "" && f.systems[0].Family == system.Family })
		if at < 0 {
			at, families = len(families), append(families, &family{})
		}
		families[at].systems = append(families[at].systems, system)
	}
	return input.NewReader(fileClaims{families: families}, func(files []*fileClaims, model *fabric.Fabric) {
		var parts []*claimed
		for _, file := range files {
			parts = append(parts, file.named()...)
		}
		clear(files)
		assemble(families, parts, model)
	})
}

// family is the systems whose files can be taken for one another's.
type family struct{ systems []System }

// claimed is a part, with the systems that claim it.
type claimed struct {
	Part     // as the likeliest system sees it
	family   *family
	evidence []int  // for each of the family's systems
	owner    string // the name of its switch, once that is known
}

// fileClaims is what one file says about switches.
type fileClaims struct {
	input.BlocksOnly
	families []*family
	parts    []*claimed
}

func (c *fileClaims) Read(block input.Block) (bool, error) {
	if host.Owns(block) {
		return false, nil
	}
	families := c.families
	if at := slices.IndexFunc(families, func(f *family) bool { return f.systems[0].IsOwn != nil && f.systems[0].IsOwn(block) }); at >= 0 {
		families = families[at : at+1]
	}
	for _, f := range families {
		parts, err := f.read(block)
		if err != nil {
			return true, err
		}
		for _, p := range parts {
			if p.Role == Whole && p.copy == Running && !p.Cut && runningCommand.MatchString(block.Command()) {
				c.parts = slices.DeleteFunc(c.parts, p.relists)
			}
		}
		if c.parts = append(c.parts, parts...); len(parts) > 0 {
			return true, nil
		}
	}
	return false, nil
}

// relists reports whether a listing of the running configuration holds all that an earlier part of its transcript configured.
func (p *claimed) relists(earlier *claimed) bool {
	if earlier.family != p.family || earlier.Role == Shown || earlier.Role == PlatformTable || earlier.Block.Device != p.Block.Device {
		return false
	}
	if earlier.Role == Whole && earlier.copy != Running && earlier.copy != UnstatedCopy {
		return false // it gives way later, with a note
	}
	return (earlier.Hostname == "" || earlier.Hostname == p.Hostname) && earlier.Unit == p.Unit
}

// read asks every system. Those that see a configuration at one place have seen the same one.
func (f *family) read(block input.Block) (parts []*claimed, err error) {
	for i, system := range f.systems {
		seen, err := system.read(block)
		if err != nil {
			return nil, err
		}
		for _, part := range seen {
			at := slices.IndexFunc(parts, func(p *claimed) bool {
				return p.evidence[i] == 0 && p.Role != Shown && part.Role != Shown && p.Block.Line == part.Block.Line
			})
			if at < 0 {
				at, parts = len(parts), append(parts, &claimed{family: f, evidence: make([]int, len(f.systems))})
			}
			if parts[at].evidence[i] = part.Evidence; part.Evidence > parts[at].Evidence {
				parts[at].Part = part
			}
		}
	}
	return parts, nil
}

func (s System) read(block input.Block) ([]Part, error) {
	parts, err := s.Recognise(block)
	if err == nil && s.Show != nil && (len(parts) == 0 || !parts[0].FillsBlock) {
		var shown []Part
		shown, err = s.Show(block)
		parts = append(parts, shown...)
	}
	for i := range parts {
		p := &parts[i]
		if p.Role != Shown && p.Role != PlatformTable {
			listing := block
			if p.Block.File != "" {
				listing = p.Block
			}
			p.copy = copyOf(listing)
		}
		if p.Evidence = cmp.Or(p.Evidence, CertainEvidence); p.Block.File == "" {
			// The text is left out, so that the file can be freed.
			p.Block = input.Block{File: block.File, Line: block.Line, At: block.At, Device: strings.Clone(block.Device)}
		}
		if p.Report != nil {
			p.Report.from = &fabric.Collection{Name: block.File, At: block.At, InForce: true}
		}
	}
	return parts, err
}

// named returns the parts. Where no prompt names the switch and the file states one hostname, all are that switch's.
func (c *fileClaims) named() []*claimed {
	var hostnames []string
	for _, p := range c.parts {
		if p.Hostname != "" && !slices.Contains(hostnames, p.Hostname) {
			hostnames = append(hostnames, p.Hostname)
		}
	}
	reachedAt := map[string]string{} // the hostname of a switch that ssh reached by its address
	for _, p := range c.parts {
		if _, err := netip.ParseAddr(p.Block.Device); err == nil && p.Hostname != "" {
			reachedAt[p.Block.Device] = p.Hostname
		}
	}
	for _, p := range c.parts {
		if p.owner = cmp.Or(p.Hostname, reachedAt[p.Block.Device], p.Block.Device); len(hostnames) == 1 && (p.owner == "" || isFactoryName(p.owner)) {
			p.owner = hostnames[0]
		}
	}
	// A switch that was renamed still has its old name in the startup configuration.
	for _, p := range c.parts {
		if p.copy != Startup || p.Block.Device == "" || isFactoryName(p.Block.Device) {
			continue
		}
		isRunning := func(other *claimed) bool { return other.copy == Running && other.Block.Device == p.Block.Device }
		if at := slices.IndexFunc(c.parts, isRunning); at >= 0 {
			p.owner = c.parts[at].owner
		}
	}
	return c.parts
}
