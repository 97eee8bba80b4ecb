package profiles

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/render/spelling"
)

// Default names the profile that applies when none is chosen.
const Default = "lossless"

const (
	maxFileSize = 1 << 20
	maxExtends  = 8
)

//go:embed builtin/*.yaml
var builtins embed.FS

// Builtins returns the names of the built-in profiles, in alphabetical order.
func Builtins() []string {
	entries, _ := builtins.ReadDir("builtin") // embedded, so it cannot fail
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Load returns a built-in profile by name, or reads a file. An error names the
// file and line of the mistake. rules.CheckProfile checks the rule IDs.
func Load(nameOrFile string) (*Profile, error) {
	profile, err := load(nameOrFile, "", nil)
	if err != nil {
		return nil, err
	}
	return profile, profile.validate()
}

// Parse reads a profile from memory. file names it in errors, and is what a
// relative `extends` starts from.
func Parse(file string, data []byte) (*Profile, error) {
	profile, err := parse(file, data, []string{file})
	if err != nil {
		return nil, err
	}
	return profile, profile.validate()
}

// load reads a profile that the files in chain extend, relative to folder.
func load(name, folder string, chain []string) (*Profile, error) {
	if data, err := builtins.ReadFile("builtin/" + name + ".yaml"); err == nil {
		return parse(name, data, append(chain, name))
	}
	file := name
	if !filepath.IsAbs(name) && folder != "" {
		file = filepath.Join(folder, name)
	}
	if slices.ContainsFunc(chain, func(seen string) bool { return filepath.Clean(seen) == filepath.Clean(file) }) {
		return nil, fmt.Errorf("profiles extend each other in a circle: %s", strings.Join(append(chain, file), " -> "))
	}
	if len(chain) > maxExtends {
		return nil, fmt.Errorf("over the limit of %d profiles that extend one another", maxExtends)
	}
	data, err := readLimited(file)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, fmt.Errorf("there is no built-in profile or file %q%s; the built-ins are %s",
			name, spelling.Hint(name, Builtins()), strings.Join(Builtins(), ", "))
	}
	if err != nil {
		return nil, err
	}
	return parse(file, data, append(chain, file))
}

func readLimited(file string) ([]byte, error) {
	handle, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return io.ReadAll(io.LimitReader(handle, maxFileSize+1))
}

func parse(file string, data []byte, chain []string) (*Profile, error) {
	root, err := parseDocument(file, data)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(file, root); err != nil {
		return nil, err
	}
	profile, err := parent(file, root, chain)
	if err != nil {
		return nil, err
	}
	profile.Name, profile.Description, profile.Extends = input.Stem(filepath.ToSlash(file)), "", ""
	inherited := profile.Waivers
	profile.Waivers = nil
	if err := decodeProfile(file, root, profile, len(inherited)); err != nil {
		return nil, err
	}
	profile.Waivers = append(inherited, profile.Waivers...)
	profile.keepOwnRates()
	return profile, nil
}

// keepOwnRates drops the built-in shares that would overrule a rate which the
// user chose, so that a profile from before the shares keeps its meaning.
func (p *Profile) keepOwnRates() {
	limits := &p.Thresholds
	if p.setByUser("thresholds.cnps") && !p.setByUser("thresholds.cnp_share") {
		limits.CNPShare = Share{}
		if !p.setByUser("thresholds.bottleneck") {
			limits.Bottleneck.CNPShare = 0
		}
	}
	if p.setByUser("thresholds.pause_without_ecn") && !p.setByUser("thresholds.paused_without_ecn") {
		limits.PausedWithoutECN = Share{}
	}
}

// setByUser reports whether a file other than a built-in one last set a key.
func (p *Profile) setByUser(key string) bool {
	at, ok := p.places[key]
	return ok && !slices.Contains(Builtins(), at.file)
}

func parseDocument(file string, data []byte) (*yaml.Node, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: over the limit of %d MiB for a profile", file, maxFileSize>>20)
	}
	text, ok := input.Text(data)
	if !ok {
		return nil, fmt.Errorf("%s: not a text file", file)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, extra yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, place{file, 1}.errorf("the profile is empty; start it with `version: %d`", FormatVersion)
	} else if err != nil {
		return nil, syntaxError(file, text, err)
	}
	if err := decoder.Decode(&extra); err == nil && extra.Content[0].Tag != "!!null" {
		return nil, place{file, extra.Line}.errorf("a second YAML document: a file holds one profile")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(file, text, err)
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, place{file, root.Line}.errorf("a profile is a mapping of keys; start it with `version: %d`", FormatVersion)
	}
	return root, nil
}

func syntaxError(file, text string, err error) error {
	at, message := place{file, 1}, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(message, "line %d:", &at.line); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	for number, line := range input.Lines(text, 1) {
		if number >= at.line && number <= at.line+1 && strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			return place{file, number}.errorf("indented with a tab: YAML allows only spaces")
		}
	}
	return at.errorf("%s", message)
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// checkVersion runs before the keys are checked, so that a newer format is
// refused as that and not for a key that it added.
func checkVersion(file string, root *yaml.Node) error {
	node := valueOf(root, "version")
	var version int
	if node != nil && node.Decode(&version) == nil && version > FormatVersion {
		return place{file, node.Line}.errorf("profile version %d is newer than this rocevet reads (version %d): upgrade rocevet",
			version, FormatVersion)
	}
	return nil
}

func parent(file string, root *yaml.Node, chain []string) (*Profile, error) {
	if file == Default {
		return &Profile{places: map[string]place{}}, nil
	}
	name, at := Default, place{file, 1}
	if node := valueOf(root, "extends"); node != nil && node.Value != "" {
		name, at.line = node.Value, node.Line
	}
	profile, err := load(name, filepath.Dir(file), chain)
	if err != nil {
		return nil, at.errorf("extends: %w", err)
	}
	return profile, nil
}

// YAML returns the profile with every inherited key spelled out.
func (p *Profile) YAML() ([]byte, error) {
	whole := *p
	whole.Extends = ""
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(whole), encoder.Close()); err != nil {
		return nil, fmt.Errorf("encode profile %s: %w", p.Name, err)
	}
	return out.Bytes(), nil
}

// Digest identifies the profile's settings. Its name and description do not count.
func (p *Profile) Digest() string {
	settings := *p
	settings.Name, settings.Description = "", ""
	data, _ := settings.YAML() // plain data always encodes
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
