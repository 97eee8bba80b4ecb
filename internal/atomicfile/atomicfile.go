// Package atomicfile replaces a file in one step, so that a failed write never
// leaves half a file in place of a good one.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Write gives path the content that fill writes, durably. A new file gets mode,
// less the umask; an existing one keeps its own. A link is written through, and
// a device or pipe is written directly.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if err := write(path, mode, fill); err != nil {
		if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
			err = cause.Err // the temporary file's name would only confuse
		}
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	existing, err := os.Stat(path)
	if err == nil && !existing.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fillBuffered(file, fill), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), ".rocevet-"+rand.Text())
	file, err := create(temporary, mode)
	if err != nil {
		return err
	}
	defer forget(temporary)
	if existing != nil {
		err = file.Chmod(existing.Mode().Perm())
	}
	if err == nil {
		err = errors.Join(fillBuffered(file, fill), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// unfinished holds the temporary files that exist.
var unfinished = struct {
	sync.Mutex
	names map[string]bool
}{names: map[string]bool{}}

func create(temporary string, mode fs.FileMode) (*os.File, error) {
	unfinished.Lock()
	defer unfinished.Unlock()
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		unfinished.names[temporary] = true
	}
	return file, err
}

func forget(temporary string) {
	unfinished.Lock()
	defer unfinished.Unlock()
	delete(unfinished.names, temporary)
}

// Abandon removes the temporary file of each write under way. The program must then exit, since no Write returns afterwards.
func Abandon() {
	unfinished.Lock()
	for name := range unfinished.names {
		_ = os.Remove(name)
	}
}

func fillBuffered(file io.Writer, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// syncFolder makes a rename durable on the systems that allow it.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
