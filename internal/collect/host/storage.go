package host

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	procDRBD       = "/proc/drbd"
	nvmeDiscovery  = "/etc/nvme/discovery.conf"
	rdmaCoreFolder = "/etc/rdma"
)

// storageFacts gathers what a host shows of its storage software.
type storageFacts struct {
	loadedDRBD, installedDRBD stated[string]
	installed                 map[string]*stated[bool]
	rdmaCore, iommu           stated[bool]
	// sessions is keyed by a kernel folder or a target. One without a role is not RDMA.
	sessions map[string]*fabric.Session
}

func (s *storageFacts) seen() bool {
	return s.loadedDRBD.seen() || s.rdmaCore.seen() || s.iommu.seen() || len(s.installed)+len(s.sessions) > 0
}

func (s *storageFacts) absorb(other *storageFacts) {
	s.loadedDRBD.absorb(&other.loadedDRBD)
	s.installedDRBD.absorb(&other.installedDRBD)
	s.rdmaCore.absorb(&other.rdmaCore)
	s.iommu.absorb(&other.iommu)
	for name, present := range other.installed {
		s.module(name).absorb(present)
	}
	for key, session := range other.sessions {
		own := s.session(key)
		own.Role, own.Source, own.ToS = cmp.Or(session.Role, own.Role), cmp.Or(session.Source, own.Source), session.ToS.Or(own.ToS)
		own.Local, own.Remote = cmp.Or(session.Local, own.Local), cmp.Or(session.Remote, own.Remote)
	}
}

func (s *storageFacts) model(h *host) fabric.HostStorage {
	version := subject{"DRBD's version", h.name}
	model := fabric.HostStorage{
		DRBDVersion: s.loadedDRBD.fact(h, version, nil).Or(s.installedDRBD.fact(h, version, nil)),
		RDMACore:    s.rdmaCore.fact(h, subject{"the package rdma-core", h.name}, nil),
		IOMMU:       s.iommu.fact(h, subject{"the IOMMU", h.name}, nil),
	}
	if len(s.installed) > 0 {
		model.Installed = map[string]fabric.Fact[bool]{}
	}
	for _, name := range slices.Sorted(maps.Keys(s.installed)) {
		model.Installed[name] = s.installed[name].fact(h, subject{"the module " + name, h.name}, nil)
	}
	for _, key := range slices.Sorted(maps.Keys(s.sessions)) {
		if session := s.sessions[key]; session.Role != "" {
			model.Sessions = append(model.Sessions, *session)
		}
	}
	return model
}

func (s *storageFacts) session(key string) *fabric.Session {
	if s.sessions == nil {
		s.sessions = map[string]*fabric.Session{}
	}
	if s.sessions[key] == nil {
		s.sessions[strings.Clone(key)] = &fabric.Session{}
	}
	return s.sessions[key]
}

// module returns whether a kernel module is installed.
func (s *storageFacts) module(name string) *stated[bool] {
	if s.installed == nil {
		s.installed = map[string]*stated[bool]{}
	}
	if name = strings.ReplaceAll(name, "-", "_"); s.installed[name] == nil {
		s.installed[strings.Clone(name)] = &stated[bool]{}
	}
	return s.installed[name]
}

// sessionFiles are the files that tell a role, with the text that does.
var sessionFiles = map[string]struct {
	under, text string
	role        fabric.KernelRole
}{
	"transport":   {"/nvme/", "rdma", fabric.NVMeHost},
	"addr_trtype": {"/nvmet/ports/", "rdma", fabric.NVMeTarget},
	"proc_name":   {"/scsi_host/", "iscsi_iser", fabric.ISERInitiator},
	"iser":        {"/target/iscsi/", "1", fabric.ISERTarget},
}

func isStorageFile(filePath string) bool {
	switch name := path.Base(filePath); name {
	case "drbd", "version":
		return filePath == procDRBD || filePath == "/sys/module/drbd/version"
	case "address":
		return strings.HasPrefix(path.Base(path.Dir(filePath)), "nvme")
	case "addr_traddr":
		return true
	default:
		tells, ok := sessionFiles[name]
		return ok && strings.Contains(filePath, tells.under)
	}
}

func (f *file) readStorageFile() {
	s := &f.h.storage
	listed := f.siblings && (!f.failed || f.isMissing())
	switch {
	case listed && (f.path == "/sys/class/iommu" || f.path == "/sys/kernel/iommu_groups"):
		s.iommu.set(f.h, !f.failed && f.text != "", f.from())
	case listed && f.path == rdmaCoreFolder && !s.rdmaCore.seen(): // a package manager knows better
		s.rdmaCore.set(f.h, !f.failed && f.text != "", f.from())
	case f.failed:
	case f.path == nvmeDiscovery:
		for line := range strings.Lines(f.text) {
			s.readNVMeOptions(strings.Fields(line), f.from())
		}
	case !isStorageFile(f.path):
	case f.path == procDRBD:
		s.readProcDRBD(f.h, f.text, f.from())
	case path.Base(f.path) == "version":
		s.loadedDRBD.set(f.h, strings.Clone(firstWord(f.text)), f.from())
	default:
		f.readSessionFile()
	}
}

func (f *file) readSessionFile() {
	folder, name := path.Split(f.path)
	s := &f.h.storage
	switch name {
	case "address":
		words := strings.FieldsFunc(f.text, func(r rune) bool { return r == ',' || r == '=' })
		session := s.session(folder)
		session.Remote, session.Local = address(flagValue(words, "traddr")), address(flagValue(words, "src_addr", "host_traddr"))
	case "addr_traddr":
		s.session(folder).Local = address(f.text)
	default:
		if tells := sessionFiles[name]; f.text == tells.text {
			s.session(folder).Role, s.session(folder).Source = tells.role, f.from()
		}
	}
}

// address returns the unset address for a wildcard, or for what is none.
func address(text string) netip.Addr {
	parsed, err := netip.ParseAddr(text)
	if err != nil || parsed.IsUnspecified() {
		return netip.Addr{}
	}
	return parsed.Unmap().WithZone("")
}

func (s *storageFacts) readProcDRBD(h *host, text string, source fabric.Source) {
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case len(words) > 1 && words[0] == "version:":
			s.loadedDRBD.set(h, strings.Clone(words[1]), source)
		case len(words) > 1 && words[0] == "Transports" && slices.Contains(words, "rdma"):
			s.module("drbd_transport_rdma").set(h, true, source)
		}
	}
}

// readNVMeOptions reads the options of `nvme connect`. They may hold a secret, so none is quoted.
func (s *storageFacts) readNVMeOptions(args []string, source fabric.Source) {
	if flagValue(args, "-t", "--transport") != "rdma" {
		return
	}
	remote := flagValue(args, "-a", "--traddr")
	session := fabric.Session{Role: fabric.NVMeHost, Remote: address(remote), Local: address(flagValue(args, "-w", "--host-traddr")), Source: source}
	if tos, ok := number(flagValue(args, "-T", "--tos"), 255); ok {
		session.ToS = fabric.Known(fabric.ToS(tos), source)
	}
	*s.session("nvme " + remote + " " + session.Local.String()) = session
}
