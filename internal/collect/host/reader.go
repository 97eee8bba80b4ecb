// Package host reads what a Linux host says about its RDMA ports: transcripts,
// bare tool output, sosreports and snapshots. Package live takes the snapshots.
package host

import (
	"cmp"
	"path"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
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
	// hosts are those of a transcript or a snapshot.
	hosts []*host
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

func (c *fileClaims) Read(block input.Block) (bool, error) {
	if isSnapshot(block.Text) {
		s, err := snapshot.Decode([]byte(block.Text))
		if err == nil {
			c.hosts = append(c.hosts, hostOfSnapshot(s, block.File))
		}
		return true, err
	}
	isLoose := block.Group != block.File
	if isLoose && isHostnameFile(block) {
		c.loose = folder{path: block.Group, hostname: strings.Clone(strings.TrimSpace(block.Text))}
		return true, nil
	}
	outputs := recognise(block, isLoose)
	if isLoose {
		c.loose = folder{path: block.Group, outputs: outputs}
		return len(outputs) > 0, nil
	}
	for _, o := range outputs {
		h := c.host(block)
		if block.At.After(h.input.At) {
			h.input.At = block.At
		}
		h.read(o)
	}
	return len(outputs) > 0, nil
}

// host returns the machine that printed a block of a transcript.
func (c *fileClaims) host(block input.Block) *host {
	for _, h := range c.hosts {
		if !h.fromSnapshot && (h.name == block.Device || (!h.named && !isOwnName(block.Device))) {
			return h
		}
	}
	h := newHost(block.Device, input.Stem(block.File), block.File)
	c.hosts = append(c.hosts, h)
	return h
}

func isOwnName(name string) bool { return name != "" && fabric.IdentityOf(name).Short() != "localhost" }

// read parses an output, unless that does not name its netdev or RDMA device.
// It then waits until the rest of the input has said which ones there are.
func (h *host) read(o *output) {
	if o.from = h.input; o.format.needsSubject && o.subject == "" {
		o.detach()
		h.unaddressed = append(h.unaddressed, o)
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
