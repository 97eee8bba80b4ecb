// Package drbd reads DRBD's configuration, with its includes and inheritance,
// and what `drbdadm dump` and `drbdsetup show` print. It keeps only names,
// addresses and the options that rules judge, so never a shared secret.
package drbd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// NewReader returns the reader of DRBD's files.
func NewReader() input.Reader { return input.NewReader(parsedFiles{}, assemble) }

// parsedFiles holds a file, or those that a transcript prints.
type parsedFiles struct {
	input.BlocksOnly
	files []*file
}

// file is one parsed file.
type file struct {
	*statement
	// path is what an include finds it by: in a transcript, its path on the host.
	path string
	// group is shared by the files of one folder or transcript.
	group string
	// host is the machine that printed it, if known.
	host string
	// onDisk is true when its includes may be read from this machine's disk.
	onDisk bool
}

var (
	// hallmark tells a DRBD file from others that start with `global {` or `include`.
	hallmark = regexp.MustCompile(`(?m)^[ \t]*(?:resource\s+\S+\s*\{|common\s*\{|include\s.*(?:drbd|linstor|\.res\b))|` +
		`usage-count|minor-count|dialog-refresh|disable-ip-verification|udev-always-use-vnr`)
)

func isConfiguration(name, text string) bool {
	s := scanner{rest: text}
	first, _ := s.next()
	switch first.word {
	case "resource", "global", "common", "include", "skip":
	default:
		return false
	}
	second, _ := s.next()
	third, _ := s.next()
	switch first.word {
	case "resource":
		return second.mark == wordMark && third.mark == '{'
	case "include":
		return second.mark == wordMark && third.mark == ';' && (strings.Contains(input.Stem(name), "drbd") || hallmark.MatchString(text))
	}
	return (second.mark == '{' || first.word == "skip") && hallmark.MatchString(text)
}

// ReadText takes a whole file that parses, whatever its comments look like.
func (r *parsedFiles) ReadText(from input.File, text string) bool {
	if !isConfiguration(from.Path, text) {
		return false
	}
	root, err := parse(from.Path, text, 1)
	if err == nil {
		group, _ := input.SystemPath(from.Path)
		r.files = append(r.files, &file{statement: root, path: from.Path, group: group, onDisk: from.Named && from.Path != "stdin"})
	}
	return err == nil
}

func (r *parsedFiles) Read(block input.Block) (bool, error) {
	if block.Filtered || !isConfiguration(block.File, block.Text) {
		return false, nil
	}
	root, err := parse(block.File, block.Text, block.Line)
	if err != nil {
		return true, err
	}
	f := &file{statement: root, path: block.File + "/" + block.Command(), group: block.Group + " " + block.Device, host: block.Device}
	if len(block.Args) == 2 && block.Args[0] == "cat" {
		f.path = block.Args[1]
	}
	r.files = append(r.files, f)
	return true, nil
}

// assemble follows the includes, and makes a configuration of each file that none of them names.
func assemble(inputs []*parsedFiles, model *fabric.Fabric) {
	var files []*file
	for _, parsed := range inputs {
		files = append(files, parsed.files...)
	}
	var configs []*config
	links := newIncluder(files)
	model.Storage.Included = links.fromDisk
	for _, f := range files {
		if !links.included[f] {
			configs = append(configs, links.assemble(f))
		}
	}
	// A folder of resources shares its global_common.conf, even without the drbd.conf that joins them.
	shared := map[string][]*config{}
	for _, c := range configs {
		if c.common != nil && len(c.resources) == 0 {
			shared[c.root.group] = append(shared[c.root.group], c)
		}
	}
	for _, c := range configs {
		if beside := shared[c.root.group]; c.common == nil && len(beside) == 1 {
			c.common = beside[0].common
		}
		model.Storage.DRBD = append(model.Storage.DRBD, c.model())
	}
	slices.SortStableFunc(model.Storage.DRBD, func(a, b *fabric.DRBDConfig) int { return fabric.CompareNames(a.Source.File, b.Source.File) })
}
