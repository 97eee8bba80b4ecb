package live

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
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
	// signs is what the last sample read, for the next to compare.
	signs signs
}

type port struct {
	number   string
	folder   string
	ethernet bool
	gids     gidTable
}

// signs is the cheap readings whose change means that others may have changed too.
type signs struct {
	files, errors map[string]string
	links         []snapshot.Link
	gids          []string
}

func newSettingsReader(root, name string) *settingsReader {
	return &settingsReader{tree: newTree(root), name: name, folder: deviceFolder + "/" + name}
}

func (s *settingsReader) read(r *round) (settings, error) {
	now := s.readSigns(r)
	if changed := !reflect.DeepEqual(now, s.signs); changed || r.isDue(s.surveyed) {
		s.surveyed = time.Time{}
		if err := s.survey(r, changed); err != nil {
			return settings{}, err
		}
		// The signs are those from before the survey, so that a change during it is
		// seen next time, unless the survey found other things to watch.
		if after := s.readSigns(r); !sameSubjects(now, after) {
			now = after
		}
		s.surveyed, s.signs = r.at, now
	}
	read := s.found
	read.current = snapshot.Settings{Files: joined(read.slow.Files, now.files), Errors: joined(read.slow.Errors, now.errors)}
	for _, n := range s.netdevs {
		read.current.Netdevs = append(read.current.Netdevs, n.query(r))
	}
	return read, nil
}

func sameSubjects(a, b signs) bool {
	return len(a.files)+len(a.errors) == len(b.files)+len(b.errors) && slices.Equal(a.gids, b.gids) &&
		slices.EqualFunc(a.links, b.links, func(a, b snapshot.Link) bool { return a.Name == b.Name && a.Index == b.Index })
}

func joined(a, b map[string]string) map[string]string {
	both := make(map[string]string, len(a)+len(b))
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

func (s *settingsReader) readSigns(r *round) signs {
	record := s.tree.recorder(r.at)
	now := signs{files: record.Files, errors: record.Errors}
	for _, p := range s.ports {
		record.files(p.folder, "state", "phys_state")
		now.gids = append(now.gids, p.gids.readEnd(record)...)
	}
	for _, n := range s.netdevs {
		link, err := r.link(n)
		if now.links = append(now.links, link); err != nil {
			n.readState(record)
		}
		if n.hasQoSFolder {
			record.optional(n.folder() + "/qos/trust")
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
	record.link(s.folder)
	record.files(s.folder, "node_type", "node_guid", "node_desc", "fw_ver")
	starts := strings.Fields(record.optional(s.folder + "/parent"))
	function := readPCIFunction(record, s.folder)
	found := settings{}
	for _, p := range s.ports {
		record.optional(p.folder + "/rate")
		if !p.ethernet {
			continue
		}
		starts = append(starts, p.gids.read(record, changed)...)
		record.optional(s.folder + "/tc/" + p.number + "/traffic_class")
		found.counters.addPort(s.tree, p.folder, r.thorough)
	}
	s.netdevs = nil
	if slices.ContainsFunc(s.ports, func(p *port) bool { return p.ethernet }) {
		s.readConfigfs(record, r.options.ReadToS)
		s.netdevs = findNetdevs(record, r, append(starts, record.folder(s.folder+"/device/net")...), function.parentNetdevs)
		readDebugfs(record, function.address, function.parentAddress)
	}
	for _, n := range s.netdevs {
		_, err := r.link(n)
		if found.inKernel = found.inKernel || err == nil; n.role == wire {
			found.counters.netdevs = append(found.counters.netdevs, n)
		}
	}
	if found.inKernel {
		found.queuePairs, _ = r.options.Kernel.QueuePairs(s.name)
	}
	found.slow = record.Settings
	s.found = found
	return nil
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
		ports[i].ethernet = record.file(folder+"/link_layer") != "InfiniBand"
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
	function := pciFunction{address: path.Base(record.link(folder))}
	record.link(folder + "/driver")
	for _, name := range []string{"uevent", "current_link_speed", "current_link_width", "max_link_speed", "max_link_width"} {
		record.optional(folder + "/" + name)
	}
	function.parentAddress = path.Base(record.link(folder + "/physfn"))
	function.parentNetdevs = record.folder(folder + "/physfn/net")
	return function
}
