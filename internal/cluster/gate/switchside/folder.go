package switchside

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

const (
	pollInterval = time.Second
	// rereadAfter catches an edit that kept a file's size and time.
	rereadAfter = 10 * time.Minute
	maxNotes    = 10 // logged for one reading
)

// Folder follows the switch files. It polls, because a ConfigMap changes by a
// swap of links and a network volume sends no notice at all.
type Folder struct {
	Path    string
	Profile *profiles.Profile
	// Read collects the files of a folder.
	Read func(path string) (*fabric.Fabric, error)
	Log  *slog.Logger

	judge  atomic.Pointer[Judge]
	stamp  [sha256.Size]byte
	readAt time.Time
}

// Open reads the files for the first time.
func (f *Folder) Open() error {
	f.refresh(time.Now())
	return f.Judge().fault
}

// Judge returns the latest reading.
func (f *Folder) Judge() *Judge { return f.judge.Load() }

// Follow re-reads the files when they change, until ctx ends. A folder that
// can no longer be read makes every switch port unknown.
func (f *Folder) Follow(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			f.refresh(now)
		}
	}
}

func (f *Folder) refresh(now time.Time) {
	stamp := f.stampAt(now)
	changed := stamp != f.stamp
	if !changed && now.Sub(f.readAt) < rereadAfter {
		return
	}
	f.stamp, f.readAt = stamp, now
	model, err := f.Read(f.Path)
	if err != nil {
		if f.judge.Swap(&Judge{fault: err}) != nil {
			f.Log.Error("cannot read the switch files, so no node is promoted", "error", err)
		}
		return
	}
	f.judge.Store(NewJudge(model, f.Profile))
	if changed {
		f.describe(model)
	}
}

func (f *Folder) describe(model *fabric.Fabric) {
	switches := 0
	for _, d := range model.Devices {
		if d.Kind == fabric.Switch {
			switches++
		}
	}
	f.Log.Info("read the switch files", "path", f.Path, "switches", switches, "notes", len(model.Notes))
	for _, note := range model.Notes[:min(len(model.Notes), maxNotes)] {
		f.Log.Warn(string(note.Kind), "file", fabric.Source{File: note.File, Line: note.Line}.String(), "note", note.Text)
	}
}

// stampAt digests all that a judgement can change with: each file's name, size
// and time, and which waivers have expired.
func (f *Folder) stampAt(now time.Time) [sha256.Size]byte {
	digest := sha256.New()
	add := func(name string) {
		if info, err := os.Stat(name); err == nil {
			fmt.Fprintln(digest, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	add(f.Path)
	_ = input.Names(f.Path, add) // Read reports what is unreadable
	for _, waiver := range f.Profile.Waivers {
		fmt.Fprintln(digest, now.After(waiver.Expires))
	}
	return [sha256.Size]byte(digest.Sum(nil))
}
