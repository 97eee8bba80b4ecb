// Package host reads what a Linux host says about its RDMA ports: transcripts,
// bare tool output, sosreports and snapshots. Package live takes the snapshots.
package host

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns a reader of host input. It should come after the readers of
// switches, because a Linux switch has some of a host's commands.
func NewReader() input.Reader {
	return &reader{hosts: map[hostKey]*host{}, folders: map[string]*folder{}}
}

type reader struct {
	hosts   map[hostKey]*host
	order   []*host
	folders map[string]*folder
	// unaddressed holds output that does not name its netdev or RDMA device. It
	// waits until the rest of the input has said which ones there are.
	unaddressed []*output
	hypervisor  *host
}

// hostKey has a name, or else the group of an unnamed host's files.
type hostKey struct{ name, group string }

// folder holds bare files until a `hostname` among them has had its chance.
type folder struct {
	hostname string
	outputs  []*output
}

// Read implements input.Reader.
func (r *reader) Read(block input.Block) (bool, error) {
	if isSnapshot(block.Text) {
		return true, r.readSnapshot(block)
	}
	bare := block.Group != block.File
	if bare && isHostnameFile(block) {
		if f := r.folder(block.Group); f.hostname == "" {
			f.hostname = strings.Clone(strings.TrimSpace(block.Text))
		}
		return true, nil
	}
	outputs := recognise(block, bare)
	for _, o := range outputs {
		if bare {
			f := r.folder(block.Group)
			f.outputs = append(f.outputs, o)
		} else {
			r.parse(o, r.host(block.Device, block.Group, input.Stem(block.File)))
		}
	}
	return len(outputs) > 0, nil
}

func isHostnameFile(block input.Block) bool {
	name := input.Stem(block.File)
	return (name == "hostname" || name == "hostname_-f") && input.IsHostname(strings.TrimSpace(block.Text))
}

func (r *reader) folder(group string) *folder {
	if r.folders[group] == nil {
		r.folders[group] = &folder{}
	}
	return r.folders[group]
}

// host returns the host of that name. Without a name of its own it is known by
// its group, and called fallback.
func (r *reader) host(name, group, fallback string) *host {
	key := hostKey{name: name}
	if name == "" || name == "localhost" || name == "localhost.localdomain" {
		key, name = hostKey{group: group}, fallback
	}
	h := r.hosts[key]
	if h == nil {
		h = newHost(name)
		if key.name != "" {
			key.name = h.name
		}
		r.hosts[key], r.order = h, append(r.order, h)
	}
	return h
}

func (r *reader) parse(o *output, h *host) {
	o.h = h
	if o.format.needsSubject && o.subject == "" {
		o.detach()
		r.unaddressed = append(r.unaddressed, o)
		return
	}
	o.parse()
}

// Finish implements input.Reader.
func (r *reader) Finish(model *fabric.Fabric) {
	for _, group := range slices.Sorted(maps.Keys(r.folders)) {
		f := r.folders[group]
		for _, o := range f.outputs {
			r.parse(o, r.host(f.hostname, group, f.name(group)))
		}
		delete(r.folders, group)
	}
	for _, o := range r.unaddressed {
		o.parse()
	}
	r.hosts, r.unaddressed = nil, nil
	r.findHypervisors()

	taken := map[string]*fabric.Device{}
	for _, device := range model.Devices {
		taken[device.Name] = device
	}
	for i, h := range r.order {
		r.order[i] = nil
		device := h.build()
		model.Notes = append(model.Notes, h.notes...)
		other := taken[device.Name]
		switch {
		case len(device.Ports) == 0 && !device.RDMADevices.Known() && !device.Modules.Known() && !h.storage.seen():
			// Nothing but `uname` or errors: there may be no host at all.
		case other != nil && other.Kind == fabric.Switch && len(h.devices) == 0:
			lendNeighbours(device, other)
		default:
			if other != nil {
				device.Name += " (" + h.input + ")"
			}
			taken[device.Name] = device
			model.Devices = append(model.Devices, device)
		}
	}
}

// name calls a host that does not name itself after its only file, or its folder.
func (f *folder) name(group string) string {
	first, last := f.outputs[0], f.outputs[len(f.outputs)-1]
	if first.File == last.File && first.format != treeFile {
		return input.Stem(first.File)
	}
	return cmp.Or(strings.Trim(path.Base(group), "./"), "host")
}

// lendNeighbours keeps what `lldpctl` printed in the transcript of a Linux switch.
func lendNeighbours(from, to *fabric.Device) {
	for _, port := range from.Ports {
		if own := to.Port(port.Name); own != nil && len(own.Neighbours) == 0 {
			own.Neighbours = port.Neighbours
		}
	}
}
