package support

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/input"
)

var errTooLarge = fmt.Errorf("%w of %d GiB for a bundle", input.ErrLimit, input.MaxArchive>>30)

// readIncluded returns the named files, and those in the named folders, byte for byte.
func readIncluded(names []string) (files []bundle.Input, err error) {
	var size int64
	add := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", name)
		}
		if size += info.Size(); size > input.MaxArchive {
			return fmt.Errorf("%s: %w", name, errTooLarge)
		}
		data, err := os.ReadFile(name)
		files = append(files, bundle.Input{Path: filepath.ToSlash(name), Data: data})
		return err
	}
	for _, name := range names {
		if err := filepath.WalkDir(name, add); err != nil {
			return nil, fmt.Errorf("cannot include a file: %w", err)
		}
	}
	return files, nil
}
