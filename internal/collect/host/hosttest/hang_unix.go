//go:build unix

package hosttest

import (
	"os"
	"sync"
	"syscall"
)

// Hang makes reads of a file block, as a dead firmware does, until release is
// called or the test ends. The file then has its old text again.
func (h *Host) Hang(path string) (release func()) {
	text, err := os.ReadFile(h.Path(path))
	h.must(err)
	pipe := h.tb.TempDir() + "/pipe"
	h.must(syscall.Mkfifo(pipe, 0o644))
	h.Remove(path)
	h.must(os.Symlink(pipe, h.Path(path)))
	release = sync.OnceFunc(func() {
		writer, err := os.OpenFile(pipe, os.O_RDWR, 0)
		h.must(err)
		h.Write(path, string(text))
		_, err = writer.Write(text)
		h.must(err)
		h.must(writer.Close())
	})
	h.tb.Cleanup(release)
	return release
}
