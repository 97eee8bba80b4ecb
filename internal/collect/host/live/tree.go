package live

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Paths are written as they are under /sys, wherever the tree really is.
const (
	sysfs        = "/sys"
	deviceFolder = "/sys/class/infiniband"
	netdevFolder = "/sys/class/net"
)

// maxFileSize is more than any attribute holds: sysfs gives each one page.
const maxFileSize = 4096

// tree reads a sysfs tree for one collector.
type tree struct {
	root    string
	backoff backoff
	buffer  [maxFileSize]byte
}

func newTree(root string) *tree {
	return &tree{root: strings.TrimRight(root, "/"), backoff: backoff{}}
}

func (t *tree) locate(path string) string { return t.root + path[len(sysfs):] }

// read returns a file's text without the space around it.
func (t *tree) read(path string, now time.Time) (string, error) {
	return t.unlessFailing(path, now, func() (int, error) { return readFile(t.locate(path), t.buffer[:]) })
}

// readerOf returns read for the files of one folder, which is open until done is called.
func (t *tree) readerOf(path string, now time.Time) (read func(name string) (string, error), done func()) {
	folder := open(t.locate(path))
	return func(name string) (string, error) {
		return t.unlessFailing(path+"/"+name, now, func() (int, error) { return folder.read(name, t.buffer[:]) })
	}, folder.close
}

func (t *tree) unlessFailing(path string, now time.Time, fill func() (int, error)) (string, error) {
	if err := t.backoff.holds(path, now); err != nil {
		return "", err
	}
	n, err := fill()
	t.backoff.record(path, err, now)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(t.buffer[:n])), nil
}

func (t *tree) list(path string) ([]string, error) { return listFolder(t.locate(path)) }

func (t *tree) has(path string) bool {
	_, err := os.Stat(t.locate(path))
	return err == nil
}

// listFolder returns a folder's entries in natural order.
func listFolder(path string) ([]string, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, cause(err)
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.SortFunc(names, fabric.CompareNames)
	return names, cause(err)
}

// cause strips the path from an error, since a snapshot keeps it under that path.
func cause(err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return pathError.Err
	}
	return err
}

// backoff holds the reads that keep failing. Some drivers log each failure, so
// from the second on the error is repeated for a time that doubles.
type backoff map[string]failure

type failure struct {
	err   error
	pause time.Duration
	until time.Time
}

const firstPause, longestPause = 30 * time.Second, 15 * time.Minute

func (b backoff) holds(name string, now time.Time) error {
	if f, failed := b[name]; failed && now.Before(f.until) {
		return f.err
	}
	return nil
}

func (b backoff) record(name string, err error, now time.Time) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		delete(b, name)
		return
	}
	last := b[name]
	b[name] = failure{err, min(max(firstPause, 2*last.pause), longestPause), now.Add(last.pause)}
}

// recorder reads from a tree into a snapshot. What does not exist is left out.
type recorder struct {
	tree *tree
	at   time.Time
	snapshot.Settings
}

func (t *tree) recorder(at time.Time) *recorder {
	return &recorder{tree: t, at: at, Settings: snapshot.Settings{Files: map[string]string{}, Errors: map[string]string{}}}
}

func (r *recorder) keep(path, text string, err error) {
	if err == nil {
		r.Files[path] = text
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.Errors[path] = err.Error()
	}
}

func (r *recorder) file(path string) error {
	text, err := r.tree.read(path, r.at)
	r.keep(path, text, err)
	return err
}

// optional reads a file that fails whenever the kernel has no value for it.
func (r *recorder) optional(path string) string {
	text, err := r.tree.read(path, r.at)
	if err == nil {
		r.Files[path] = text
	}
	delete(r.tree.backoff, path)
	return text
}

func (r *recorder) link(path string) {
	if target, err := os.Readlink(r.tree.locate(path)); err == nil {
		r.Files[path] = target
	}
}

func (r *recorder) folder(path string) []string {
	names, err := r.tree.list(path)
	r.keep(path, strings.Join(names, "\n"), err)
	return names
}

// folderBeside lists /top/name, if top lies beside the tree, as in /host/sys and
// /host/dev. A folder that is missing there is an empty one.
func (r *recorder) folderBeside(top, name string) {
	beside := filepath.Join(filepath.Dir(r.tree.root), top)
	if _, err := os.Stat(beside); err != nil || filepath.Base(r.tree.root) != "sys" {
		return
	}
	names, err := listFolder(filepath.Join(beside, name))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	r.keep("/"+top+"/"+name, strings.Join(names, "\n"), err)
}
