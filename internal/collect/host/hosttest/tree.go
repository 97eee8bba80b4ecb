// Package hosttest makes up a Linux host for tests: a sysfs tree on disk, and a
// stand-in for the kernel's netlink and ethtool calls.
package hosttest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Host is a made-up host. Give Sysfs to live.Options or --sysfs, and the Host
// itself as live.Options.Kernel; without that, DCB and `ethtool -S` are unknown.
// Paths are relative to Sysfs.
type Host struct {
	Sysfs string
	// Devices holds the adapters in the order of their making.
	Devices []*Device

	tb    testing.TB
	mu    sync.Mutex
	nics  []*NIC
	calls int
}

// New returns a host with so many mlx5 adapters, each ready under the lossless profile.
func New(tb testing.TB, adapters int) *Host {
	tb.Helper()
	h := &Host{Sysfs: filepath.Join(tb.TempDir(), "sys"), tb: tb}
	h.Mkdir("class/infiniband")
	for _, module := range []string{"mlx5_core", "mlx5_ib", "ib_core", "ib_uverbs", "rdma_cm"} {
		h.Mkdir("module/" + module)
	}
	for range adapters {
		h.AddMlx5()
	}
	return h
}

// Path returns where a path of the tree is on disk.
func (h *Host) Path(path string) string { return filepath.Join(h.Sysfs, filepath.FromSlash(path)) }

func (h *Host) must(err error) {
	if err != nil {
		h.tb.Helper()
		h.tb.Fatal(err)
	}
}

// Mkdir makes a folder with its parents.
func (h *Host) Mkdir(path string) { h.must(os.MkdirAll(h.Path(path), 0o755)) }

// Write gives a file one line of text. A reader sees the old text or the new, as in sysfs.
func (h *Host) Write(path, text string) {
	file := h.Path(path)
	if _, err := os.Lstat(file); err != nil {
		h.must(os.MkdirAll(filepath.Dir(file), 0o755))
		h.must(os.WriteFile(file, []byte(text+"\n"), 0o644))
		return
	}
	temporary, err := os.CreateTemp(filepath.Dir(h.Sysfs), "")
	h.must(err)
	_, err = temporary.WriteString(text + "\n")
	h.must(err)
	h.must(temporary.Chmod(0o644))
	h.must(temporary.Close())
	h.must(os.Rename(temporary.Name(), file))
}

// Add raises the number in a file.
func (h *Host) Add(path string, step uint64) {
	text, err := os.ReadFile(h.Path(path))
	h.must(err)
	count, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	h.must(err)
	h.Write(path, strconv.FormatUint(count+step, 10))
}

// Link makes path a relative link to another path of the tree.
func (h *Host) Link(path, target string) {
	h.must(os.MkdirAll(filepath.Dir(h.Path(path)), 0o755))
	from, err := filepath.EvalSymlinks(filepath.Dir(h.Path(path)))
	h.must(err)
	root, err := filepath.EvalSymlinks(h.Sysfs)
	h.must(err)
	relative, err := filepath.Rel(from, filepath.Join(root, filepath.Dir(target)))
	h.must(err)
	h.must(os.Symlink(filepath.Join(relative, filepath.Base(target)), h.Path(path)))
}

// Remove removes a file, link or folder.
func (h *Host) Remove(path string) { h.must(os.RemoveAll(h.Path(path))) }

// Break makes every read of a file fail, even for root.
func (h *Host) Break(path string) {
	h.Remove(path)
	h.Mkdir(path)
}
