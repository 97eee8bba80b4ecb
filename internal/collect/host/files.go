package host

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// file is one of the kernel's files, however it reached us. The text of a link
// is its target, and the text of a folder is its entries, one on each line.
type file struct {
	h      *host
	path   string
	text   string // or the error message
	failed bool
	at     time.Time
	source fabric.Source
	// siblings is true when every file of the same folder comes with it.
	siblings bool
}

// from returns the source for a fact that is kept.
func (f *file) from() fabric.Source {
	source := f.source
	source.What = strings.Clone(f.path)
	return source
}

// gap names a file that could not be read or understood.
func (f *file) gap() fabric.Gap {
	if strings.HasPrefix(f.text, "N/A") {
		gap := fabric.Gap{Detail: f.path + ": the driver says that it is not available"}
		f.h.note(fabric.NoteUnreadable, f.source, gap.Detail)
		return gap
	}
	if !f.failed {
		gap := notUnderstood(f.path, f.text)
		f.h.note(fabric.NoteNotUnderstood, f.source, gap.Detail)
		return gap
	}
	gap, _ := failure(f.path, f.text)
	if gap.Reason != fabric.Denied && !f.isMissing() {
		f.h.note(fabric.NoteUnreadable, f.source, gap.Detail)
	}
	return gap
}

func (f *file) isMissing() bool {
	return f.failed && strings.Contains(strings.ToLower(f.text), "no such file")
}

func store[T comparable](f *file, setting *stated[T], parse func(string) (T, bool)) {
	if f.text == "" || f.isMissing() {
		return
	}
	if value, ok := parse(f.text); ok && !f.failed {
		setting.set(f.h, value, f.from())
	} else {
		setting.miss(f.gap())
	}
}

// storeIfValid is for files that the kernel fills with an error or a stand-in when there is no value.
func storeIfValid[T comparable](f *file, setting *stated[T], parse func(string) (T, bool)) {
	if value, ok := parse(f.text); ok && !f.failed {
		setting.set(f.h, value, f.from())
	}
}

// place is a path cut at the folder of a device.
type place struct {
	class, name, rest string
	pciAddress        string // of the device, if the path shows it
}

var classFolders = []string{"infiniband", "infiniband_verbs", "net", "rdma_cm", "bnxt_re", "irdma", "mlx5", "bonding"}

// locate finds the device in /sys/class/net/eth0/mtu, /sys/devices/.../net/eth0/mtu and the like.
func locate(filePath string) (p place, ok bool) {
	if !strings.HasPrefix(filePath, "/sys/") && !strings.HasPrefix(filePath, "/proc/net/bonding/") || strings.HasPrefix(filePath, "/sys/module/") {
		return p, false
	}
	for rest := strings.TrimPrefix(filePath[1:], "proc/net/"); rest != ""; {
		var folder string
		folder, rest, _ = strings.Cut(rest, "/")
		if slices.Contains(classFolders, folder) {
			p.class = folder
			p.name, p.rest, _ = strings.Cut(rest, "/")
			return p, isName(p.name) && p.name != "lo" && p.name != "bonding_masters"
		}
		if p.pciAddress = ""; isPCIAddress(folder) {
			if p.pciAddress = folder; slices.Contains(pciFiles, rest) {
				return place{class: "pci", name: folder, rest: rest}, true
			}
		}
	}
	return p, false
}

// isUsedFile reports whether a file of a copied tree can hold a fact.
func isUsedFile(filePath string) bool {
	p, ok := locate(filePath)
	folder, _, _ := strings.Cut(p.rest, "/")
	return filePath == "/proc/modules" || isStorageFile(filePath) || ok && !slices.Contains([]string{"queues", "statistics", "power"}, folder)
}

// read is the one way in for kernel files: live, from a snapshot, a transcript or a sosreport.
func (f *file) read() {
	f.text = strings.TrimSpace(f.text)
	h := f.h
	switch f.path {
	case "/sys/class/infiniband":
		f.readDeviceList()
	case "/proc/modules", "/sys/module":
		if f.siblings && !f.failed {
			h.readModules(f.text, f.from())
		}
	case "/dev/infiniband":
		if f.isMissing() {
			h.verbsNodes.set(h, []string{}, f.from())
		} else if f.siblings && !f.failed {
			h.verbsNodes.set(h, strings.Fields(strings.Clone(f.text)), f.from())
		}
	}
	f.readStorageFile()
	p, ok := locate(f.path)
	if !ok || f.isMissing() {
		return
	}
	switch p.class {
	case "infiniband":
		d := h.device(p.name, f.source)
		f.placeAt(&d.slot, p)
		f.readDeviceFile(d, p.rest)
	case "net":
		n := h.netdev(p.name)
		f.placeAt(&n.slot, p)
		f.readNetdevFile(n, p.rest)
	case "pci":
		f.readPCIFile(h.slotAt(p.name, f.source), p.rest)
	case "mlx5":
		if name, ok := strings.CutPrefix(p.rest, debugfsFolder); ok && isPCIAddress(p.name) && (name != "" || f.failed) {
			store(f, h.slotAt(p.name, f.source).congestion.setting(debugfsName(path.Base(p.rest))), integer(10))
		}
	case "infiniband_verbs":
		if p.rest == "ibdev" && !f.failed {
			h.setVerbsNode(f.text, p.name)
		}
	case "bonding":
		if !f.failed {
			h.readBonding(p.name, f.text, f.from())
		}
	default:
		f.readConfigFile(p)
	}
}

func (f *file) readDeviceList() {
	names := slices.DeleteFunc(strings.Fields(f.text), func(name string) bool { return !isName(name) })
	switch {
	case f.isMissing():
		f.h.listDevices(nil, f.from())
	case f.failed:
		gap := f.gap()
		gap.Remedy = "check that sysfs is mounted and readable"
		f.h.listed = f.h.listed.Or(fabric.Unknown[bool](gap))
	case f.siblings:
		f.h.listDevices(names, f.from())
	default:
		for _, name := range names {
			f.h.device(name, f.source)
		}
	}
}

// placeAt takes a device's PCI address from the path, or from the target of its link.
func (f *file) placeAt(slot **pciSlot, p place) {
	switch {
	case f.failed:
	case p.rest == "":
		p.pciAddress = path.Base(path.Dir(path.Dir(f.text)))
	case p.rest == "device":
		p.pciAddress = path.Base(f.text)
	case p.rest == "device/uevent":
		p.pciAddress = flagValue(strings.Fields(f.text), "PCI_SLOT_NAME")
	}
	if p.pciAddress != "" {
		f.h.place(slot, p.pciAddress, f.from())
	}
	if rest, ok := strings.CutPrefix(p.rest, "device/"); ok {
		if *slot == nil {
			*slot = &pciSlot{}
		}
		f.readPCIFile(*slot, rest)
	}
}

var pciFiles = []string{"current_link_speed", "current_link_width", "max_link_speed", "max_link_width", "driver", "physfn", "uevent"}

func (f *file) readPCIFile(slot *pciSlot, name string) {
	if f.failed {
		return
	}
	switch name {
	case "current_link_speed":
		storeIfValid(f, &slot.speed, gigaTransfers)
	case "max_link_speed":
		storeIfValid(f, &slot.maxSpeed, gigaTransfers)
	case "current_link_width":
		storeIfValid(f, &slot.width, lanes)
	case "max_link_width":
		storeIfValid(f, &slot.maxWidth, lanes)
	case "driver":
		keep(&slot.driver, path.Base(f.text))
	case "uevent":
		keep(&slot.driver, flagValue(strings.Fields(f.text), "DRIVER"))
		slot.virtual = slot.virtual || isVirtualFunctionID(flagValue(strings.Fields(f.text), "PCI_ID"))
	case "physfn":
		slot.virtual, slot.parentAddress = true, strings.Clone(path.Base(f.text))
	case "physfn/net":
		slot.virtual, slot.parentNetdevs = true, strings.Fields(strings.Clone(f.text))
	case "net":
		slot.netdevs = strings.Fields(strings.Clone(f.text))
	default:
		rest, isNetdev := strings.CutPrefix(name, "net/")
		if netdev, rest, _ := strings.Cut(rest, "/"); isNetdev && isName(netdev) {
			n := f.h.netdev(netdev)
			if !slices.Contains(slot.netdevs, n.name) {
				slot.netdevs = append(slot.netdevs, n.name)
			}
			f.readNetdevFile(n, rest)
		}
	}
}
