// Package host reads what a Linux host says about its RDMA ports: transcripts,
// bare tool output, sosreports and snapshots. Package live takes the snapshots.
package host

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns the reader of hosts. The hypervisor, which may be nil,
// supplies the QoS of their virtual functions and is not judged itself.
func NewReader(hypervisor *snapshot.Snapshot) input.Reader {
	return input.NewReader(fileClaims{}, func(files []*fileClaims, model *fabric.Fabric) { assemble(files, hypervisor, model) })
}

// fileClaims is what one file says about hosts.
type fileClaims struct {
	input.BlocksOnly
	// views are those of a transcript or a snapshot.
	views []*view
	// scripted is true when the collect script wrote the transcript.
	scripted bool
	// named is true when the user named the file.
	named bool
	// loose is a file without prompts. It is parsed with the rest of its folder,
	// once a `hostname` among them has had its chance.
	loose folder
}

// folder holds files without prompts.
type folder struct {
	path     string
	hostname string
	outputs  []*output
}

// scriptOpening matches the collect script's first commands, in every release.
var scriptOpening = lazyregexp.MustCompile(`\$ uname -n\n.*\n\$ ls /sys/class/infiniband\n`)

// ReadText takes nothing, and only looks at how the text begins.
func (c *fileClaims) ReadText(file input.File, text string) bool {
	c.named = file.Named
	c.scripted = scriptOpening.MatchString(text[:min(len(text), 4096)])
	return false
}

// spareOutputs serve the commands of transcripts, of which a fleet has hundreds of thousands. One that is kept is copied first.
var spareOutputs = sync.Pool{New: func() any { return &output{} }}

func (c *fileClaims) Read(block input.Block) (bool, error) {
	if isSnapshot(block.Text) {
		s, err := snapshot.Decode([]byte(block.Text))
		if err == nil {
			c.views = append(c.views, &view{host: hostOfSnapshot(s, block.File), taker: bySnapshot})
		}
		return true, err
	}
	isLoose := block.Group != block.File
	if isLoose && isHostnameFile(block) {
		c.loose = folder{path: block.Group, hostname: strings.Clone(strings.TrimSpace(block.Text))}
		return true, nil
	}
	var recognised []*output
	if f, subject := formatOfTyped(block); f != nil {
		typed := spareOutputs.Get().(*output)
		defer spareOutputs.Put(typed)
		*typed = output{Block: block, format: f, subject: subject, typed: true, spareWords: typed.spareWords}
		recognised = []*output{typed}
	} else {
		recognised = recognise(block, isLoose)
	}
	log, hasLog := c.readLog(block, recognised)
	outputs := recognised
	if inPassing := asides(block, recognised); len(log)+len(inPassing) > 0 {
		outputs = slices.Concat(log, inPassing, recognised)
	}
	if isLoose {
		c.loose = folder{path: block.Group, outputs: outputs}
		return len(outputs) > 0 || hasLog, nil
	}
	if len(outputs) == 0 {
		return hasLog, nil
	}
	if last := outputs[len(outputs)-1]; last.format.parts != nil {
		for _, part := range last.format.parts(last) {
			c.view(part.Block).read(part)
		}
		return true, nil
	}
	v := c.view(block)
	if block.At.After(v.input.At) {
		v.input.At = block.At
	}
	for _, o := range outputs {
		v.read(o)
	}
	v.follow(block, c.scripted)
	return true, nil
}

// view returns the collection that a block of a transcript belongs to.
func (c *fileClaims) view(block input.Block) *view {
	device := block.Device
	if !block.Unnamed && !isOwnName(device) {
		device = ""
	}
	for _, v := range slices.Backward(c.views) {
		if v.fromSnapshot || v.device != device {
			continue
		}
		if !v.startsOver(block) {
			return v
		}
		break
	}
	v := &view{host: newHost(device, input.Stem(block.File), block.File), device: strings.Clone(device)}
	if block.Unnamed {
		v.name, v.named = v.device, false
	}
	c.views = append(c.views, v)
	return v
}

func isOwnName(name string) bool { return name != "" && fabric.IdentityOf(name).Short() != "localhost" }

// read parses an output, unless that does not name its netdev or RDMA device.
// It then waits until the rest of the input has said which ones there are.
func (h *host) read(o *output) {
	if o.from = h.input; o.format.needsSubject && o.subject == "" {
		h.unaddressed = append(h.unaddressed, o.detached())
	} else {
		o.parse(h)
	}
}

// host parses a folder's files. Those of a copied tree are one collection, and each other file is one of its own.
func (f *folder) host() *host {
	h := newHost(f.hostname, f.name(), f.path)
	tree := h.input
	for _, o := range f.outputs {
		if o.format == treeFile {
			h.input = tree
		} else if h.input.Name != o.File {
			h.input = &fabric.Collection{Name: o.File, At: o.At, InForce: true}
		}
		h.read(o)
	}
	return h
}

func isHostnameFile(block input.Block) bool {
	name := input.Stem(block.File)
	return (name == "hostname" || name == "hostname_-f") && input.IsHostname(strings.TrimSpace(block.Text))
}

// name calls a host that does not name itself after its only file, or its folder.
func (f *folder) name() string {
	first, last := f.outputs[0], f.outputs[len(f.outputs)-1]
	if first.File == last.File && first.format != treeFile {
		return input.Stem(first.File)
	}
	return cmp.Or(strings.Trim(path.Base(f.path), "./"), "host")
}
