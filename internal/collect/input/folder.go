package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errDanglingLink = errors.New("the link leads nowhere")

// folderWalk is one folder of the input, with the folders that it links to.
type folderWalk struct {
	*walker
	name   string
	root   string          // without links
	walked map[string]bool // by the path without links
}

// folderPlace is a folder as the user knows it, and where it really is.
type folderPlace struct {
	name, resolved string
	// copied is true within a copy of a host's files, whose links lead to this machine's files if anywhere.
	copied bool
}

func (w *walker) folder(name string) error {
	root, err := resolve(name)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return err
	}
	walk := folderWalk{walker: w, name: name, root: root, walked: map[string]bool{root: true}}
	return walk.entries(folderPlace{name: name, resolved: root}, entries)
}

func resolve(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

func (w folderWalk) enter(folder folderPlace) error {
	if w.walked[folder.resolved] {
		return nil
	}
	w.walked[folder.resolved] = true
	entries, err := os.ReadDir(folder.name)
	if err != nil {
		return w.visit(File{Path: filepath.ToSlash(folder.name), Err: err})
	}
	return w.entries(folder, entries)
}

func (w folderWalk) entries(folder folderPlace, entries []fs.DirEntry) error {
	folder.copied = folder.copied || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "sos_commands" })
	for _, entry := range entries {
		place := folderPlace{filepath.Join(folder.name, entry.Name()), filepath.Join(folder.resolved, entry.Name()), folder.copied}
		err := w.count(w.name)
		switch {
		case err != nil, entry.IsDir() && isHousekeeping(entry.Name()):
		case entry.IsDir():
			err = w.enter(place)
		case entry.Type()&fs.ModeSymlink != 0:
			err = w.link(place)
		case entry.Type().IsRegular():
			err = w.file(place.name, false)
		default:
			err = w.visit(File{Path: filepath.ToSlash(place.name), Err: errors.New("not a regular file")})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// toolFolders belong to version control, editors and file systems.
var toolFolders = []string{".git", ".hg", ".svn", ".idea", ".vscode", ".venv", "__pycache__", "__MACOSX", "lost+found"}

// isHousekeeping also recognises a ConfigMap's "..data", whose files are linked to from beside it.
func isHousekeeping(name string) bool {
	return slices.Contains(toolFolders, name) || strings.HasPrefix(name, "..")
}

// link follows a link to a file, or to a folder that is not walked anyway. It only reports any other.
func (w folderWalk) link(link folderPlace) error {
	file := File{Path: filepath.ToSlash(link.name)}
	info, err := os.Stat(link.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		file.Err = errDanglingLink
	case err != nil:
		file.Err = err
	case info.Mode().IsRegular():
		return w.file(link.name, false)
	case info.IsDir():
		target, err := resolve(link.name)
		if file.Err = err; err == nil && w.follows(link, target) {
			return w.enter(folderPlace{name: link.name, resolved: target})
		}
	}
	target, _ := os.Readlink(link.name) // Stat has reported what could go wrong
	file.Link = filepath.ToSlash(target)
	return w.visit(file)
}

func (w folderWalk) follows(link folderPlace, target string) bool {
	_, original := SystemPath(filepath.ToSlash(link.name) + "/")
	_, leadsUp := within(target, link.resolved)
	_, leadsAboveRoot := within(target, w.root)
	inner, isInside := within(w.root, target)
	switch top, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(target), "/"), "/"); {
	case link.copied || original != "" || leadsUp || leadsAboveRoot || top == "sys" || top == "proc":
		return false
	case isInside:
		return slices.ContainsFunc(strings.Split(filepath.ToSlash(inner), "/"), isHousekeeping)
	}
	return true
}

// within returns the path of name below a folder, if it is there.
func within(folder, name string) (string, bool) {
	inner, err := filepath.Rel(folder, name)
	return inner, err == nil && filepath.IsLocal(inner)
}

// Holds reports whether walking a folder would open a file.
func Holds(folder string, file fs.FileInfo) (found bool) {
	_ = Names(folder, func(name string) { // whoever reads the folder reports its faults
		info, err := os.Stat(name)
		found = found || (err == nil && os.SameFile(info, file))
	})
	return found
}

// Names passes on the name of each file that walking a folder would open. It opens none itself.
func Names(folder string, yield func(name string)) error {
	w := walker{
		visit:   func(file File) error { yield(filepath.FromSlash(file.Path)); return nil },
		instead: func(name string) error { yield(name); return nil },
	}
	return w.folder(folder)
}
