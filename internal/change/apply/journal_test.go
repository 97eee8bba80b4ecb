package apply

import (
	"os"
	"path/filepath"
	"testing"
)

// firstFormat is the journal that the first release wrote for fullChange. Never regenerate it.
const firstFormat = "../../../testdata/stored/rollback-v1.json"

func TestFirstFormatStillRollsBack(t *testing.T) {
	r := newRig(t, "mlx5")
	r.must(r.applyAll())
	saved, err := os.ReadFile(firstFormat)
	r.must(err)
	r.must(os.WriteFile(filepath.Join(r.folder, journalName), saved, 0o644))
	r.must(r.rollback())
	r.expectOriginal()
}

func TestUnreadableJournalIsRefusedAndKept(t *testing.T) {
	for content, words := range map[string]string{
		`{"schema": "rocevet.rollback/v2", "changes": 1}`:                    `"rocevet.rollback/v2"`,
		`{"schema": "rocevet.rollback/v1", "changes": [null]}`:               "damaged",
		`{"schema": "rocevet.rollback/v1", "changes": [{"old": [null]}]}`:    "damaged",
		`{"schema": "rocevet.rollback/v1", "changes": [{"old": [{"name": "e`: "damaged",
		`{}`: "damaged",
		``:   "damaged",
	} {
		r := newRig(t, "mlx5")
		path := filepath.Join(r.folder, journalName)
		r.must(os.Mkdir(r.folder, 0o755))
		r.must(os.WriteFile(path, []byte(content), 0o644))
		_, err := Lock(r.kernel, r.folder)
		r.mustFail(err, words)
		if kept, _ := os.ReadFile(path); string(kept) != content {
			t.Errorf("the journal %q became %q", content, kept)
		}
	}
}

func TestInspectCreatesNothing(t *testing.T) {
	r := newRig(t, "mlx5")
	_, err := Inspect(r.kernel, r.folder)
	r.must(err)
	if _, err := os.Stat(r.folder); err == nil {
		t.Error("a dry run made the state folder")
	}
}

func FuzzJournal(f *testing.F) {
	saved, err := os.ReadFile(firstFormat)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Fuzz(func(t *testing.T, content []byte) {
		var j journal
		if j.decode(content) != nil || j.latest() == nil {
			return
		}
		k := newFakeKernel("mlx5")
		if j.latest().Old.restore(k) != nil {
			return
		}
		if steps, err := j.latest().Old.Steps(k); len(steps) > 0 || err != nil {
			t.Errorf("a rollback succeeded and left %v, %v", steps, err)
		}
	})
}
