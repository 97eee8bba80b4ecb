package live

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/memo"
	"github.com/rocevet/rocevet/internal/fabric"
)

// subject is what the files of a scope are read for.
type subject struct {
	folder                string // where a relative path starts
	device, port, address string
	// infiniband is true for a port that cannot carry RoCE.
	infiniband bool
}

func (s subject) locate(pattern string) string {
	if strings.Contains(pattern, "{") {
		pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "{port}", s.port), "{address}", s.address)
		pattern = strings.ReplaceAll(pattern, "{device}", s.device)
	}
	if path.IsAbs(pattern) {
		return pattern
	}
	return path.Join(s.folder, pattern)
}

// declared holds the topics' files that are read live, by scope.
var declared = sync.OnceValue(func() map[host.Scope][]*host.KernelFile {
	files := map[host.Scope][]*host.KernelFile{}
	for scope := host.OnHost; scope <= host.OnFunction; scope++ {
		files[scope] = host.Files(scope, host.Live)
	}
	return files
})

// fetch records the topics' files of one scope and cadence, but for their fallbacks.
func (r *recorder) fetch(scope host.Scope, when host.Cadence, of subject) {
	for _, file := range declared()[scope] {
		if file.When == when && file.FallbackOf == "" {
			r.fetchFile(file, of)
		}
	}
}

// fetchFallbacks records the files of a PCI function that stand in where its driver has no better ones.
func (r *recorder) fetchFallbacks(family fabric.Driver, of subject) {
	for _, file := range declared()[host.OnFunction] {
		if family != "" && file.FallbackOf == family {
			r.fetchFile(file, of)
		}
	}
}

func (r *recorder) fetchFile(file *host.KernelFile, of subject) {
	if (file.RoCEOnly && of.infiniband) || (file.Needs != "" && !r.tree.has(file.Needs)) {
		return
	}
	pattern := of.locate(file.Path)
	if top, name, _ := strings.Cut(pattern[1:], "/"); top != "sys" && file.Kind == host.Folder {
		r.folderBeside(top, name)
		return
	} else if top != "sys" {
		r.fileBeside(pattern, file)
		return
	}
	for _, found := range r.expand(pattern, 0, file) {
		var err error
		switch file.Kind {
		case host.Link:
			r.link(found)
		case host.Folder:
			r.folder(found)
		case host.Text:
			err = r.file(found)
		default:
			r.optional(found)
		}
		if text, read := r.Files[found]; read && file.Only != "" {
			r.Files[found] = linesWith(file.Only, text)
		}
		if errors.Is(err, fs.ErrPermission) {
			return // a locked-down kernel logs every attempt
		}
	}
}

func linesWith(wanted, text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.Contains(line, wanted) }), "\n")
}

var compiled = memo.Of(lazyregexp.MustCompile)

// partsOf returns the first match on each line.
func partsOf(part *lazyregexp.Regexp, text string) string {
	var parts strings.Builder
	for line := range strings.Lines(text) {
		if found := part.FindString(strings.TrimSuffix(line, "\n")); found != "" {
			parts.WriteString(found + "\n")
		}
	}
	return parts.String()
}

// fileBeside records what is worth keeping of a file outside /sys, as folderBeside does a folder. One that cannot be read is left out.
func (r *recorder) fileBeside(name string, file *host.KernelFile) {
	if filepath.Base(r.tree.root) != "sys" {
		return
	}
	text, err := readText(filepath.Join(filepath.Dir(r.tree.root), name))
	if file.Part != "" && err == nil {
		text = partsOf(compiled(file.Part), text)
	}
	if text = strings.TrimSpace(linesWith(file.Only, text)); err == nil && text != "" {
		r.Files[name] = text
	}
}

// readText reads an ordinary file, or as much of it as any of those that are declared can need.
func readText(name string) (string, error) {
	const most = 4 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", cmp.Or(err, fs.ErrInvalid)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, most))
	return string(text), err
}

// expand returns the paths that a pattern stands for. Its first bytes, up to done, are a real path.
func (r *recorder) expand(pattern string, done int, file *host.KernelFile) (paths []string) {
	star := strings.IndexByte(pattern[done:], '*')
	if star < 0 {
		return []string{pattern}
	}
	star += done
	folder := pattern[:strings.LastIndexByte(pattern[:star], '/')]
	part, rest, more := strings.Cut(pattern[len(folder)+1:], "/")
	names, err := r.tree.list(folder)
	if err != nil && file.Kind == host.Text {
		r.keep(folder, "", err)
	}
	for _, name := range names {
		switch fits, _ := path.Match(part, name); {
		case fits && more:
			paths = append(paths, r.expand(folder+"/"+name+"/"+rest, len(folder)+1+len(name), file)...)
		case fits && name != file.Except:
			paths = append(paths, folder+"/"+name)
		}
	}
	return paths
}
