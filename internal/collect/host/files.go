package host

import (
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// file is one of the kernel's files, however it reached us. The text of a link
// is its target, and the text of a folder is its entries, one on each line.
type file struct {
	h      *host
	path   string
	text   string // or the error message
	failed bool
	at     time.Time
	source fabric.Source
	// siblings is true when every file of the same folder comes with it.
	siblings bool
	// isFolder is true when it is not a file of a pattern, but their folder, which failed to open.
	isFolder bool

	// The subject, as far as the path gives one.
	device *rdmaDevice
	port   *rdmaPort
	netdev *netdev
	slot   *pciSlot
}

// from returns the source for a fact that is kept. By then, read has replaced the path with a copy.
func (f *file) from() fabric.Source {
	source := f.source
	source.What = f.path
	return source
}

// gap names a file that could not be read or understood.
func (f *file) gap() fabric.Gap {
	if strings.HasPrefix(f.text, "N/A") {
		gap := fabric.Gap{Detail: f.path + ": the driver says that it is not available"}
		f.h.note(fabric.NoteUnreadable, f.source, gap.Detail)
		return gap
	}
	if !f.failed {
		gap := notUnderstood(f.path, f.text)
		f.h.note(fabric.NoteNotUnderstood, f.source, gap.Detail)
		return gap
	}
	gap, _ := failure(f.path, f.text)
	if gap.Reason != fabric.Denied && !f.isMissing() {
		f.h.note(fabric.NoteUnreadable, f.source, gap.Detail)
	}
	return gap
}

func (f *file) isMissing() bool {
	return f.failed && strings.Contains(strings.ToLower(f.text), "no such file")
}

func store[T comparable](f *file, setting *stated[T], parse func(string) (T, bool)) {
	if f.text == "" || f.isMissing() {
		return
	}
	if value, ok := parse(f.text); ok && !f.failed {
		setting.set(f.h, value, f.from())
	} else {
		setting.miss(f.gap())
	}
}

// storeIfValid is for files that the kernel fills with an error or a stand-in when there is no value.
func storeIfValid[T comparable](f *file, setting *stated[T], parse func(string) (T, bool)) {
	if value, ok := parse(f.text); ok && !f.failed {
		setting.set(f.h, value, f.from())
	}
}

// ifText returns a reader that passes over a file that is empty, or could not be read.
func ifText(read func(*file)) func(*file) {
	return func(f *file) {
		if !f.failed && f.text != "" {
			read(f)
		}
	}
}
