// Package bundle packs an audit's raw inputs, its profile and its report into
// one archive, without secrets or packet payloads, and reads such an archive.
package bundle

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/wire/capture/pcapfile"
)

// Schema names the format, with its version.
const Schema = schemaFamily + "1"

const (
	schemaFamily = "rocevet.bundle/v"
	folder       = "rocevet-bundle"
	// manifestName sorts before the other members, so that it also comes first in an unpacked bundle.
	manifestName = "bundle.json"
	profileName  = "profile.yaml"
	reportPrefix = "report."
)

type manifest struct {
	Schema  string    `json:"schema"`
	Release string    `json:"rocevet"`
	Created time.Time `json:"created"`
	// Inputs gives each stored input's original path.
	Inputs map[string]string `json:"inputs"`
}

type member struct {
	name, link string
	data       []byte
}

// Bundle is an archive in the making.
type Bundle struct {
	manifest manifest
	members  []member
	// used holds the first line of each block that gave facts, by file.
	used map[string]map[int]bool
	size int
}

// New returns a bundle that holds the profile, in YAML.
func New(release string, created time.Time, profile []byte) *Bundle {
	return &Bundle{
		manifest: manifest{Schema, release, created.UTC().Truncate(time.Second), map[string]string{}},
		members:  []member{{name: profileName, data: profile}},
		used:     map[string]map[int]bool{},
	}
}

// MarkUsed notes that the block that starts on a line gave facts, or with line 0, the whole file.
func (b *Bundle) MarkUsed(file string, line int) {
	if b.used[file] == nil {
		b.used[file] = map[int]bool{}
	}
	b.used[file][line] = true
}

// AddInput stores the parts of a file that were marked as used.
func (b *Bundle) AddInput(file input.File) (err error) {
	lines, m := b.used[file.Path], member{name: path.Join("inputs", path.Clean("/"+file.Path)), link: file.Link}
	switch {
	case lines == nil:
		return nil
	case file.Link != "":
	case pcapfile.IsCapture(file.Head):
		m.name = strings.TrimSuffix(m.name, ".gz") + ".gz"
		m.data, err = withoutPayloads(file.Body)
	default:
		m.data, err = file.ReadAll()
		text, _ := input.Text(m.data)
		m.data = []byte(input.Excerpt(file.Path, text, func(block input.Block) bool { return lines[0] || lines[block.Line] }, withoutSecrets))
	}
	if b.size += len(m.data); err == nil && b.size > input.MaxArchive {
		err = fmt.Errorf("%w of %d GiB for a bundle", input.ErrLimit, input.MaxArchive>>30)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	if b.manifest.Inputs[m.name] != "" {
		m.name = fmt.Sprint("inputs-", len(b.members), strings.TrimPrefix(m.name, "inputs"))
	}
	b.manifest.Inputs[m.name], b.members = file.Path, append(b.members, m)
	return nil
}

// Inputs returns how many files are stored.
func (b *Bundle) Inputs() int { return len(b.manifest.Inputs) }

// AddReport stores the report in the format of a file extension.
func (b *Bundle) AddReport(extension string, data []byte) {
	b.members = append(b.members, member{name: reportPrefix + extension, data: data})
}

// Write writes a .tar.gz.
func (b *Bundle) Write(w io.Writer) error {
	index, err := json.MarshalIndent(b.manifest, "", "  ")
	if err != nil {
		return err
	}
	packer := gzip.NewWriter(w)
	archive := tar.NewWriter(packer)
	for _, m := range append([]member{{name: manifestName, data: append(index, '\n')}}, b.members...) {
		header := &tar.Header{Name: folder + "/" + m.name, Mode: 0o644, Size: int64(len(m.data)), ModTime: b.manifest.Created, Linkname: m.link}
		if m.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), packer.Close())
}
