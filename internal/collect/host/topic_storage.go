package host

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// storageTopic is the kernel's storage over RDMA. No file that is fetched holds a secret.
var storageTopic = topic{
	files: []KernelFile{
		{Path: "/sys/class/iommu", Kind: Folder, read: readIOMMUs},
		{Path: "/sys/kernel/iommu_groups", Kind: Folder, Not: Live | Script, read: readIOMMUs},

		{Path: "/sys/class/nvme/*/transport", alike: fileUnder("/nvme/", "transport"), read: tellsRole("rdma", fabric.NVMeHost)},
		{Path: "/sys/class/nvme/*/address", alike: isControllerAddress, read: ifText(readControllerAddress)},
		{Path: "/sys/kernel/config/nvmet/ports/*/addr_trtype", read: tellsRole("rdma", fabric.NVMeTarget)},
		{Path: "/sys/kernel/config/nvmet/ports/*/addr_traddr", read: ifText(func(f *file) { f.session().Local = address(f.text) })},
		{Path: "/etc/nvme/discovery.conf", Not: Live | Script, read: ifText(readNVMeDiscovery)},

		{
			Path: "/sys/class/scsi_host/*/proc_name", Needs: "/sys/class/iscsi_transport/iser",
			alike: fileUnder("/scsi_host/", "proc_name"), read: tellsRole("iscsi_iser", fabric.ISERInitiator),
		},
		// A portal's path holds colons.
		{Path: "/sys/kernel/config/target/iscsi/*/*/np/*/iser", Kind: Unlabelled, read: tellsRole("1", fabric.ISERTarget)},

		{Path: "/sys/module/drbd/version", read: ifText(func(f *file) {
			f.h.storage.loadedDRBD.set(f.h, strings.Clone(firstWord(f.text)), f.from())
		})},
		{Path: "/proc/drbd", Not: Live | Script, read: ifText(func(f *file) { f.h.storage.readProcDRBD(f.h, f.text, f.from()) })},
		{Path: "/etc/rdma", Kind: Folder, Needs: "/sys/module/drbd/version", Not: Script, read: readRDMACoreFolder},
	},
	commands: []Command{
		{Line: "modinfo drbd", If: usesDRBD},
		{Line: "modinfo drbd_transport_rdma", If: usesDRBD},
		{Line: "ls /etc/rdma", If: usesDRBD},
	},
	formats: []*format{
		{
			name: "drbdadm --version", parse: parseDRBDVersions, content: content{markers: []string{"DRBDADM_BUILDTAG="}},
			command: command{programs: []input.Program{{Name: "drbdadm"}}, takes: hasArgument("--version", "-V")},
		},
		{
			name: "modinfo", parse: parseModinfo, answersNo: true,
			command: command{programs: []input.Program{{Name: "modinfo"}}, takes: func(args []string) bool { return len(args) == 2 }},
		},
		{
			name: "package query", parse: parsePackageQuery, answersNo: true,
			command: command{
				programs: []input.Program{{Name: "rpm", NeedsPrompt: true}, {Name: "dpkg", NeedsPrompt: true}}, takes: hasArgument("rdma-core"),
			}.onlyIf(hasArgument("-q", "-l", "-s")),
		},
		{
			name: "iscsiadm", parse: parseISCSISessions,
			command: command{programs: []input.Program{{Name: "iscsiadm"}}, takes: hasArgument("session")},
		},
		{
			name: "nvme connect", parse: func(o *output) { o.h.storage.readNVMeOptions(o.Args, o.at(o.Line-1)) },
			command: command{programs: []input.Program{{Name: "nvme"}}, takes: hasArgument("connect", "connect-all")},
		},
	},
}

const usesDRBD = onOwnSysfs + " && { [ -d module/drbd ] || have drbdadm; }"

func fileUnder(folder, name string) func(string) bool {
	return func(file string) bool { return path.Base(file) == name && strings.Contains(file, folder) }
}

func isControllerAddress(file string) bool {
	return path.Base(file) == "address" && strings.HasPrefix(path.Base(path.Dir(file)), "nvme")
}

// session returns the one that the file's folder describes.
func (f *file) session() *fabric.Session { return f.h.storage.session(path.Dir(f.path)) }

// tellsRole reads a file that has a certain text if its session is over RDMA.
func tellsRole(text string, role fabric.KernelRole) func(*file) {
	return ifText(func(f *file) {
		if f.text == text {
			f.session().Role, f.session().Source = role, f.from()
		}
	})
}

func readControllerAddress(f *file) {
	words := strings.FieldsFunc(f.text, func(r rune) bool { return r == ',' || r == '=' })
	f.session().Remote, f.session().Local = address(flagValue(words, "traddr")), address(flagValue(words, "src_addr", "host_traddr"))
}

func readNVMeDiscovery(f *file) {
	for line := range strings.Lines(f.text) {
		f.h.storage.readNVMeOptions(strings.Fields(line), f.from())
	}
}

// hasEntries reports whether a folder has anything in it, if the listing can tell.
func (f *file) hasEntries() (has, known bool) {
	return !f.failed && f.text != "", f.siblings && (!f.failed || f.isMissing())
}

func readIOMMUs(f *file) {
	if has, known := f.hasEntries(); known {
		f.h.storage.iommu.set(f.h, has, f.from())
	}
}

// readRDMACoreFolder gives way to a package manager, which knows better.
func readRDMACoreFolder(f *file) {
	if has, known := f.hasEntries(); known && !f.h.storage.rdmaCore.seen() {
		f.h.storage.rdmaCore.set(f.h, has, f.from())
	}
}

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
