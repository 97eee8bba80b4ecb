package live

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/driver"
)

// settings is one reading of all but the counters of a device.
type settings struct {
	slow       snapshot.Settings
	current    snapshot.Settings // slow, with what each sample reads
	queuePairs []snapshot.QueuePairs
	counters   counterPlan
	// inKernel is true when the running kernel has one of the device's netdevs.
	inKernel bool
}

// settingsReader reads an RDMA device and the netdevs around it.
type settingsReader struct {
	tree   *tree
	name   string
	folder string

	// What the last survey found.
	surveyed time.Time
	ports    []*port
	netdevs  []*netdev
	found    settings
	// listedPairs is when the queue pairs were last listed.
	listedPairs time.Time
	// hints is what the last sample read, for the next to compare.
	hints changeHints
}

type port struct {
	number   string
	folder   string
	ethernet bool
	gids     gidTable
}

// changeHints holds cheap readings. When one changes, the slow settings are read again.
type changeHints struct {
	files, errors map[string]string
	links         []snapshot.Link
	gids          []string
}

func newSettingsReader(root, name string) *settingsReader {
	return &settingsReader{tree: newTree(root), name: name, folder: deviceFolder + "/" + name}
}

func (s *settingsReader) read(r *round) (settings, error) {
	now := s.readHints(r)
	if changed := !now.equal(s.hints); changed || r.isDue(s.surveyed) {
		s.surveyed = time.Time{}
		if err := s.survey(r, changed); err != nil {
			return settings{}, err
		}
		// The hints are those from before the survey, so that a change during it is
		// seen next time, unless the survey found other things to watch.
		if after := s.readHints(r); !sameSubjects(now, after) {
			now = after
		}
		s.surveyed, s.hints = r.at, now
		s.found.current = snapshot.Settings{Files: joined(s.found.slow.Files, now.files), Errors: joined(s.found.slow.Errors, now.errors)}
	}
	read := s.found
	for _, n := range s.netdevs {
		read.current.Netdevs = append(read.current.Netdevs, n.query(r))
	}
	return read, nil
}

func (h changeHints) equal(other changeHints) bool {
	return maps.Equal(h.files, other.files) && maps.Equal(h.errors, other.errors) && slices.Equal(h.gids, other.gids) &&
		reflect.DeepEqual(h.links, other.links)
}

func sameSubjects(a, b changeHints) bool {
	return len(a.files)+len(a.errors) == len(b.files)+len(b.errors) && slices.Equal(a.gids, b.gids) &&
		slices.EqualFunc(a.links, b.links, func(a, b snapshot.Link) bool { return a.Name == b.Name && a.Index == b.Index })
}

func joined(a, b map[string]string) map[string]string {
	both := make(map[string]string, len(a)+len(b))
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

func (s *settingsReader) readHints(r *round) changeHints {
	record := s.tree.recorder(r.at)
	now := changeHints{files: record.Files, errors: record.Errors}
	for _, p := range s.ports {
		record.fetch(host.OnPort, host.Watched, s.subject(p))
		now.gids = append(now.gids, p.gids.readEnd(record)...)
	}
	for _, n := range s.netdevs {
		link, err := r.link(n)
		if now.links = append(now.links, link); err != nil {
			record.fetch(host.OnNetdev, host.WithoutNetlink, n.subject())
		}
		if n.role != stacked {
			record.fetch(host.OnWire, host.Watched, n.subject())
		}
	}
	return now
}

// survey reads the slow facts. After a change it scans the whole of each GID table.
func (s *settingsReader) survey(r *round, changed bool) error {
	record := s.tree.recorder(r.at)
	if err := s.findPorts(record); err != nil {
		return err
	}
	record.fetch(host.OnDevice, host.Rarely, subject{folder: s.folder, device: s.name})
	starts := strings.Fields(record.Files[s.folder+"/parent"])
	s.readPorts(record, r.options.ReadToS)
	function := readPCIFunction(record, s.folder)
	found := settings{}
	for _, p := range s.ports {
		if !p.ethernet {
			continue
		}
		starts = append(starts, p.gids.read(record, changed)...)
		found.counters.addPort(s.tree, p.folder, r.thorough)
	}
	s.netdevs = nil
	if slices.ContainsFunc(s.ports, func(p *port) bool { return p.ethernet }) {
		s.netdevs = findNetdevs(record, r, append(starts, record.folder(s.folder+"/device/net")...), function.parentNetdevs)
		s.readFallbacks(record, function)
	}
	for _, n := range s.netdevs {
		_, err := r.link(n)
		if found.inKernel = found.inKernel || err == nil; n.role == wire {
			found.counters.netdevs = append(found.counters.netdevs, n)
		}
	}
	// Listing a queue pair can cost a firmware command, and a busy host has thousands.
	if found.queuePairs = s.found.queuePairs; found.inKernel && r.at.Sub(s.listedPairs) >= Seldom {
		found.queuePairs, _ = r.options.Kernel.QueuePairs(s.name)
		s.listedPairs = r.at
	}
	found.counters.bridges = bridgesAbove(record.Files[s.folder])
	for _, address := range found.counters.bridges {
		record.fetch(host.OnBridge, host.Rarely, subject{address: address})
	}
	found.slow = record.Settings
	s.found = found
	return nil
}

func (s *settingsReader) subject(p *port) subject {
	return subject{folder: s.folder, device: s.name, port: p.number, infiniband: !p.ethernet}
}

// readPorts makes RDMA-CM's folder for the while, if it may. It never makes that
// of a vendor's driver, which could block the driver's unloading.
func (s *settingsReader) readPorts(record *recorder, mayCreate bool) {
	manager := subject{device: s.name}.locate(host.CMFolder)
	var refused error
	if mayCreate && slices.ContainsFunc(s.ports, func(p *port) bool { return p.ethernet }) {
		switch err := os.Mkdir(s.tree.locate(manager), 0o755); {
		case err == nil:
			defer os.Remove(s.tree.locate(manager))
		case errors.Is(err, fs.ErrNotExist):
			refused = errors.New("configfs is not mounted, or the module rdma_cm is not loaded")
		case !errors.Is(err, fs.ErrExist):
			refused = cause(err)
		}
	}
	for _, p := range s.ports {
		record.fetch(host.OnPort, host.Rarely, s.subject(p))
		for _, file := range declared()[host.OnPort] {
			if refused != nil && strings.HasPrefix(file.Path, host.CMFolder) {
				record.keep(s.subject(p).locate(file.Path), "", refused)
			}
		}
	}
}

// readFallbacks reads the DCQCN settings of the device's PCI function, and of a
// VF's physical function, unless its driver gave them on a netdev.
func (s *settingsReader) readFallbacks(record *recorder, function pciFunction) {
	family := driver.Named(path.Base(record.Files[s.folder+"/device/driver"]))
	for _, n := range s.netdevs {
		for _, files := range family.Congestion {
			if folder, _, _ := strings.Cut(files.Path, "*"); !path.IsAbs(folder) && s.tree.has(n.subject().locate(folder)) {
				return
			}
		}
	}
	for _, address := range []string{function.address, function.parentAddress} {
		if strings.Contains(address, ":") {
			record.fetchFallbacks(family.ID, subject{address: address})
		}
	}
}

func (s *settingsReader) findPorts(record *recorder) error {
	numbers, err := s.tree.list(s.folder + "/ports")
	if err != nil {
		return fmt.Errorf("cannot list its ports: %w", err)
	}
	if len(numbers) == 0 {
		return errors.New("it has no ports")
	}
	ports := make([]*port, len(numbers))
	for i, number := range numbers {
		folder := s.folder + "/ports/" + number
		ports[i] = &port{number: number, folder: folder, gids: gidTable{folder: folder}}
		if i < len(s.ports) && s.ports[i].number == number {
			ports[i] = s.ports[i]
		}
		linkLayer, _ := s.tree.read(folder+"/link_layer", record.at)
		ports[i].ethernet = linkLayer != "InfiniBand"
	}
	s.ports = ports
	return nil
}

// pciFunction is the PCI function behind an RDMA device or a netdev.
type pciFunction struct {
	address       string
	parentAddress string // of a VF's physical function
	parentNetdevs []string
}

func readPCIFunction(record *recorder, owner string) pciFunction {
	folder := owner + "/device"
	record.fetch(host.OnFunction, host.Rarely, subject{folder: folder})
	return pciFunction{
		address: path.Base(record.Files[folder]), parentAddress: path.Base(record.Files[folder+"/physfn"]),
		parentNetdevs: strings.Fields(record.Files[folder+"/physfn/net"]),
	}
}
