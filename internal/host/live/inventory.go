package live

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/host/snapshot"
)

// inventory reads the list of RDMA devices, and what else belongs to the whole host.
type inventory struct {
	tree     *tree
	last     listing
	lastRead time.Time
}

type listing struct {
	devices  []string
	settings snapshot.Settings
}

func (i *inventory) read(r *round) (listing, error) {
	names, err := i.tree.list(deviceFolder)
	if err == nil && slices.Equal(names, i.last.devices) && !r.isDue(i.lastRead) {
		return i.last, nil
	}
	record := i.tree.recorder(r.at)
	if errors.Is(err, fs.ErrNotExist) {
		// Without the module ib_core there is no such folder, and no device.
		if _, err = i.tree.list("/sys/class"); i.tree.root != sysfs {
			err = nil
		} else if err != nil {
			err = errors.New("sysfs is not mounted")
		}
	}
	if record.keep(deviceFolder, strings.Join(names, "\n"), err); err != nil {
		i.lastRead = time.Time{}
		return listing{settings: record.Settings}, err
	}
	if len(names) > 0 || r.isDue(i.lastRead) || len(i.last.devices) > 0 {
		record.folder("/sys/module")
		i.readVerbsNodes(record)
		i.last, i.lastRead = listing{names, record.Settings}, r.at
	}
	return i.last, nil
}

// readVerbsNodes looks for /dev beside the tree, as in /host/sys and /host/dev.
func (i *inventory) readVerbsNodes(record *recorder) {
	const verbsFolder = "/sys/class/infiniband_verbs"
	nodes, _ := i.tree.list(verbsFolder)
	for _, node := range nodes {
		if strings.HasPrefix(node, "uverbs") {
			record.file(verbsFolder + "/" + node + "/ibdev")
		}
	}
	dev := filepath.Join(filepath.Dir(i.tree.root), "dev")
	if _, err := os.Stat(dev); err != nil || filepath.Base(i.tree.root) != "sys" {
		return
	}
	nodes, err := listFolder(filepath.Join(dev, "infiniband"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	record.keep("/dev/infiniband", strings.Join(nodes, "\n"), err)
}
