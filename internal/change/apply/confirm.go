package apply

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Confirm keeps the change that awaits confirmation, and returns it.
func (h *Host) Confirm() (*Record, error) {
	record := h.Latest()
	if record == nil || h.BeforeBoot(record) || record.Status != Unconfirmed {
		if err := h.Unsettled(); err != nil {
			return nil, err
		}
		return nil, errors.New("no change awaits confirmation; one that was not confirmed in time has been undone")
	}
	record.Status, record.Deadline = Applied, time.Time{}
	return record, h.journal.save()
}

// awaiting returns the change with that ID while its deadline holds, or nil.
func (j *journal) awaiting(id string) *Record {
	if record := j.latest(); record != nil && record.ID == id && !record.Deadline.IsZero() {
		return record
	}
	return nil
}

// UndoUnconfirmed waits for a change's deadline and undoes it. It returns false
// soon after the change is confirmed, or undone by someone else.
func UndoUnconfirmed(k Kernel, folder, id string) (undone bool, err error) {
	j, err := loadJournal(folder)
	if err != nil || j.awaiting(id) == nil {
		return false, err
	}
	deadline := time.After(time.Until(j.awaiting(id).Deadline))
	for waiting := true; waiting; {
		select {
		case <-deadline:
			waiting = false
		case <-time.After(time.Second):
			if j, err := loadJournal(folder); err == nil && j.awaiting(id) == nil {
				return false, nil
			}
		}
	}
	h, err := Lock(k, folder)
	if err != nil {
		return false, err
	}
	defer h.Close()
	if h.journal.awaiting(id) == nil {
		return false, nil
	}
	return true, h.Rollback()
}

// StartDetached runs this program again in a session of its own, so that it
// outlives a lost connection. Its output is added to timer.log in folder.
func StartDetached(folder string, arguments ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(folder, "timer.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	timer := exec.Command(program, arguments...)
	timer.Stdout, timer.Stderr, timer.SysProcAttr = log, log, detached()
	if err := timer.Start(); err != nil {
		return err
	}
	return timer.Process.Release()
}
