package host

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

// assemble joins what the files say about each host, and adds the hosts to the model.
func assemble(files []*fileClaims, hypervisor *snapshot.Snapshot, model *fabric.Fabric) {
	hosts := joinHosts(viewsOf(files))
	clear(files)
	findHypervisors(hosts, hypervisor)
	var switches fabric.Directory[*fabric.Device]
	taken := map[fabric.Identity]bool{}
	for _, device := range model.Devices {
		switches.Add(device.Name, device)
		taken[fabric.IdentityOf(device.Name)] = true
	}
	for i, h := range hosts {
		hosts[i] = nil
		device := h.build()
		model.Notes = append(model.Notes, h.notes...)
		switch same := switches.Get(device.Name); {
		case !h.fromSnapshot && len(device.Ports) == 0 && !device.RDMADevices.Known() && !device.Modules.Known() && !h.storage.seen():
			// Nothing but `uname` or errors: there may be no host at all.
		case same != nil && len(h.devices) == 0:
			lendNeighbours(device, same)
		default:
			if taken[fabric.IdentityOf(device.Name)] {
				device.Name += " (" + h.input.Name + ")"
			}
			taken[fabric.IdentityOf(device.Name)] = true
			model.Devices = append(model.Devices, device)
		}
	}
}

// viewsOf returns a host for each transcript, snapshot and folder of loose files.
func viewsOf(files []*fileClaims) (views []*host) {
	folders := map[string]*folder{}
	for _, file := range files {
		views = append(views, file.hosts...)
		if held := folders[file.loose.path]; held != nil {
			held.hostname, held.outputs = cmp.Or(held.hostname, file.loose.hostname), append(held.outputs, file.loose.outputs...)
		} else {
			folders[file.loose.path] = &file.loose
		}
	}
	for _, path := range slices.Sorted(maps.Keys(folders)) {
		if f := folders[path]; len(f.outputs) > 0 {
			views = append(views, f.host())
			f.outputs = nil
		}
	}
	return views
}

// joinHosts makes one host of the views that have one identity. A view that
// does not name itself is a host of its own, and comes after the others.
func joinHosts(views []*host) (hosts []*host) {
	var named, nameless []*host
	for _, view := range views {
		if view.named {
			named = append(named, view)
		} else {
			nameless = append(nameless, view)
		}
	}
	for _, same := range fabric.GroupByDevice(named, func(h *host) string { return h.name }) {
		slices.SortStableFunc(same, func(a, b *host) int { return a.input.At.Compare(b.input.At) })
		for _, later := range same[1:] {
			same[0].absorb(later)
		}
		hosts = append(hosts, same[0])
	}
	hosts = append(hosts, nameless...)
	for _, h := range hosts {
		for _, o := range h.unaddressed {
			o.parse(h)
		}
		h.unaddressed = nil
	}
	return hosts
}

// lendNeighbours keeps what `lldpctl` printed in the transcript of a Linux switch.
func lendNeighbours(from, to *fabric.Device) {
	for _, port := range from.Ports {
		if own := to.Port(port.Name); own != nil && len(own.Neighbours) == 0 {
			own.Neighbours = port.Neighbours
		}
	}
}
