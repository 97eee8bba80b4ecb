package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/memo"
)

// The declared files, by the folder that their path starts in.
var (
	deviceFiles, netdevFiles, functionFiles, absoluteFiles fileIndex
	// kernelFolders begin every path that is worth reading.
	kernelFolders = []string{"/sys/"}
)

// fileIndex holds declared files in their order, by the name of the folder that holds them.
type fileIndex struct {
	byFolder map[string][]*KernelFile
	// anywhere holds those whose folder may have any name. They are in each list of byFolder too.
	anywhere []*KernelFile
}

func (x *fileIndex) add(declared *KernelFile) {
	declared.parts = strings.Split(declared.Path, "/")
	if x.byFolder == nil {
		x.byFolder = map[string][]*KernelFile{}
	}
	folder := folderName(declared.Path)
	if declared.alike != nil || strings.ContainsAny(folder, "{*") {
		x.anywhere = append(x.anywhere, declared)
		for name, files := range x.byFolder {
			x.byFolder[name] = append(files, declared)
		}
		return
	}
	x.byFolder[folder] = append(slices.Clone(x.in(folder)), declared)
}

func (x *fileIndex) in(folder string) []*KernelFile {
	if files, listed := x.byFolder[folder]; listed {
		return files
	}
	return x.anywhere
}

func folderName(filePath string) string {
	folder := filePath[:max(strings.LastIndexByte(filePath, '/'), 0)]
	return folder[strings.LastIndexByte(folder, '/')+1:]
}

func indexFiles() {
	for _, declared := range kernelFiles {
		switch {
		case path.IsAbs(declared.Path):
			absoluteFiles.add(declared)
			if start, _, _ := strings.Cut(declared.Path, "*"); !isKernelPath(start) {
				kernelFolders = append(kernelFolders, start)
			}
		case declared.Scope == OnDevice || declared.Scope == OnPort:
			deviceFiles.add(declared)
		case declared.Scope == OnFunction:
			functionFiles.add(declared)
		default:
			netdevFiles.add(declared)
		}
	}
}

func isKernelPath(arg string) bool {
	return strings.HasPrefix(arg, "/") && hasAnyPrefix(arg, kernelFolders)
}

// placeholders holds what a path has where its pattern has {device}, {port} and {address}.
type placeholders struct{ device, port, address string }

// match compares a path with the parts of a pattern.
func match(pattern []string, filePath string) (found placeholders, ok bool) {
	for i, want := range pattern {
		end := strings.IndexByte(filePath, '/')
		if isLast := i == len(pattern)-1; isLast != (end < 0) {
			return placeholders{}, false
		}
		part := filePath
		if end >= 0 {
			part, filePath = filePath[:end], filePath[end+1:]
		}
		switch want {
		case part, "*":
			ok = true
		case "{device}":
			found.device, ok = part, isName(part)
		case "{port}":
			found.port, ok = part, isDigits(part)
		case "{address}":
			found.address, ok = part, isPCIAddress(part)
		default:
			if ok = strings.Contains(want, "*"); ok {
				ok, _ = path.Match(want, part)
			}
		}
		if !ok {
			break
		}
	}
	return found, ok
}

// declaration returns the first of some declared files that a path is, or nil.
func declaration(files *fileIndex, filePath string) (*KernelFile, placeholders) {
	for _, declared := range files.in(folderName(filePath)) {
		found, ok := match(declared.parts, filePath)
		if ok && (declared.Except == "" || path.Base(filePath) != declared.Except) || declared.alike != nil && declared.alike(filePath) {
			return declared, found
		}
	}
	return nil, placeholders{}
}

// place is a path cut at the folder of a device.
type place struct {
	class, name, rest string
	pciAddress        string // of the device, if the path shows it
}

// locate finds the device in /sys/class/net/eth0/mtu, /sys/devices/.../net/eth0/mtu and the like.
func locate(filePath string) (p place, ok bool) {
	if !strings.HasPrefix(filePath, "/sys/") || strings.HasPrefix(filePath, "/sys/module/") || strings.HasPrefix(filePath, "/sys/kernel/") {
		return p, false
	}
	for rest := filePath[1:]; rest != ""; {
		var folder string
		folder, rest, _ = strings.Cut(rest, "/")
		if folder == "infiniband" || folder == "net" {
			p.class = folder
			p.name, p.rest, _ = strings.Cut(rest, "/")
			return p, isName(p.name) && p.name != "lo" && p.name != "bonding_masters"
		}
		if p.pciAddress = ""; isPCIAddress(folder) {
			p.pciAddress = folder
			if declared, _ := declaration(&functionFiles, rest); declared != nil && declared.Kind != Folder && rest != "" {
				return place{class: "pci", name: folder, rest: rest}, true
			}
		}
	}
	return p, false
}

// isUsedFile reports whether a file of a copied tree can hold a fact.
func isUsedFile(filePath string) bool {
	if p, ok := locate(filePath); ok {
		folder, _, _ := strings.Cut(p.rest, "/")
		return !slices.Contains([]string{"queues", "statistics", "power"}, folder)
	}
	declared, _ := declaration(&absoluteFiles, filePath)
	return declared != nil
}

// location is all that a path says by itself.
type location struct {
	path string
	place
	isPlaced bool
	// port is the number of an RDMA device's port. It is empty if the path has none.
	port string
	// ofFunction is true below a PCI function. Netdev is the one whose folder lies there, if the file is in that.
	ofFunction bool
	netdev     string
	declared   *KernelFile // may be nil
	found      placeholders
}

var locationOf = memo.OfText(func(filePath string) *location {
	l := &location{path: filePath}
	l.place, l.isPlaced = locate(filePath)
	files, rest := &netdevFiles, l.rest
	switch {
	case !l.isPlaced:
		files, rest = &absoluteFiles, filePath
	case l.class == "pci":
		l.ofFunction = true
	case strings.HasPrefix(rest, "device/"):
		l.ofFunction, rest = true, strings.TrimPrefix(rest, "device/")
	case l.class == "infiniband":
		files = &deviceFiles
		if folder, below, _ := strings.Cut(rest, "/"); folder == "ports" || folder == "tc" {
			l.port, _, _ = strings.Cut(below, "/")
		}
	}
	if l.ofFunction {
		below, inNetdev := strings.CutPrefix(rest, "net/")
		if netdev, below, _ := strings.Cut(below, "/"); inNetdev && isName(netdev) {
			l.netdev, rest = netdev, below
		} else {
			files = &functionFiles
		}
	}
	l.declared, l.found = declaration(files, rest)
	return l
})

// read is the one way in for kernel files: live, from a snapshot, a transcript or a sosreport.
func (f *file) read() {
	l := locationOf(f.path)
	f.path, f.text = l.path, strings.TrimSpace(f.text)
	switch {
	case !l.isPlaced:
		f.readAbsolute(l.declared, l.found)
	case f.isMissing():
	case l.class == "infiniband":
		f.device = f.h.device(l.name, f.source)
		if l.port != "" {
			number, ok := portNumber(l.port)
			if !ok {
				return
			}
			f.port = f.device.port(number)
		}
		f.readBelow(&f.device.slot, l)
	case l.class == "net":
		f.netdev = f.h.netdev(l.name)
		f.readBelow(&f.netdev.slot, l)
	default:
		f.readFunctionFile(f.h.slotAt(l.name, f.source), l)
	}
}

func (f *file) readAs(declared *KernelFile) {
	if declared != nil && declared.read != nil {
		declared.read(f)
	}
}

func (f *file) readAbsolute(declared *KernelFile, found placeholders) {
	if declared == nil && f.failed {
		declared, found = declaration(&absoluteFiles, f.path+"/*")
		f.isFolder = true
	}
	if declared == nil || declared.read == nil || (f.isMissing() && declared.Kind != Folder) {
		return
	}
	if found.device != "" {
		number, ok := portNumber(cmp.Or(found.port, "1"))
		if !ok {
			return
		}
		f.device = f.h.device(found.device, f.source)
		f.port = f.device.port(number)
	}
	if found.address != "" {
		f.slot = f.h.slotAt(found.address, f.source)
	}
	declared.read(f)
}

// readBelow reads a file in the folder of a netdev or RDMA device. It takes the
// owner's PCI address from the path, or from the target of a link.
func (f *file) readBelow(slot **pciSlot, l *location) {
	p := l.place
	switch {
	case f.failed:
	case p.rest == "":
		function := path.Dir(path.Dir(f.text))
		// A subfunction's folder lies in that of its physical function.
		if parent := path.Base(path.Dir(function)); isPCIAddress(parent) && strings.Contains(path.Base(function), ".sf.") {
			*slot = cmp.Or(*slot, &pciSlot{})
			(*slot).virtual, (*slot).parentAddress = true, strings.Clone(parent)
		}
		p.pciAddress = path.Base(function)
	case p.rest == "device":
		p.pciAddress = path.Base(f.text)
	case p.rest == "device/uevent":
		p.pciAddress = flagValue(strings.Fields(f.text), "PCI_SLOT_NAME")
	}
	if !f.failed && (p.rest == "" || p.rest == "device") {
		f.h.readPCIPath(f.text, f.from())
	}
	if p.pciAddress != "" {
		f.h.place(slot, p.pciAddress, f.from())
	}
	if l.ofFunction {
		if *slot == nil {
			*slot = &pciSlot{}
		}
		f.readFunctionFile(*slot, l)
	} else {
		f.readAs(l.declared)
	}
}

func (f *file) readFunctionFile(slot *pciSlot, l *location) {
	if f.failed {
		return
	}
	if l.netdev == "" {
		f.slot = slot
	} else if f.netdev, f.port = f.h.netdev(l.netdev), nil; !slices.Contains(slot.netdevs, f.netdev.name) {
		slot.netdevs = append(slot.netdevs, f.netdev.name)
	}
	f.readAs(l.declared)
}
