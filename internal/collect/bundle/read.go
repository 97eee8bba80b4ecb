package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
)

func isManifest(file input.File) bool {
	return path.Base(file.Path) == manifestName && bytes.Contains(file.Head, []byte(`"`+schemaFamily))
}

func readManifest(file input.File) (m manifest, err error) {
	data, err := file.ReadAll()
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if m.Schema != Schema && strings.HasPrefix(m.Schema, schemaFamily) {
		err = fmt.Errorf("the bundle's format is %.40s, and this rocevet reads %s: upgrade rocevet", m.Schema, Schema)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", file.Path, err)
	}
	return m, nil
}

// Unwrap returns a visitor that passes on every file but a bundle's manifest,
// profile, reports and included files. With rename, the inputs of a bundle that comes first get
// their original paths back, so that findings read as they did.
func Unwrap(visit func(input.File) error, rename bool) func(input.File) error {
	var root string
	var original map[string]string
	visited := 0
	return func(file input.File) error {
		visited++
		name, inside := strings.CutPrefix(file.Path, strings.TrimPrefix(root, "./"))
		if inside = inside && root != ""; inside && strings.HasPrefix(name, includedFolder+"/") {
			return nil
		}
		if isManifest(file) {
			m, err := readManifest(file)
			if root, original = strings.TrimSuffix(file.Path, manifestName), nil; rename && visited == 1 {
				original = m.Inputs
			}
			for _, name := range slices.Sorted(maps.Keys(m.Unread)) {
				if err == nil {
					err = visit(input.File{Path: cmp.Or(original[name], root+name), Chosen: true, Err: errors.New(m.Unread[name])})
				}
			}
			root = cmp.Or(root, "./")
			return err
		}
		switch {
		case !inside:
		case name == profileName || strings.HasPrefix(name, reportPrefix):
			return nil
		case original[name] != "":
			file.Path = original[name]
		}
		file.Chosen = root != "" && inside
		return visit(file)
	}
}

// Profile returns the profile that a bundle was made with, and where it is.
// The data is nil if the input is no bundle, or cannot be read twice.
func Profile(name string) (place string, data []byte) {
	if info, err := os.Stat(name); err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return "", nil
	}
	done := errors.New("done")
	_ = input.Walk(name, nil, func(file input.File) error { // whoever reads the input reports its faults
		switch {
		case place == "" && !isManifest(file):
			return done
		case place == "":
			if _, err := readManifest(file); err != nil {
				return done
			}
			place = path.Join(path.Dir(file.Path), profileName)
		case file.Path == place && file.Body != nil:
			data, _ = file.ReadAll()
			return done
		}
		return nil
	})
	return place, data
}
