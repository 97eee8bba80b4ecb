//go:build lab && linux

package lab

import (
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/apply"
)

func TestLabTuneScriptsMakeReadyAndRestore(t *testing.T) {
	h := newWrongHost(t, "")
	h.Undo(t, "rm -rf /tmp/plan; rmdir /sys/kernel/config/rdma_cm/mlx5_0 || true")
	const forgetToS = "rmdir /sys/kernel/config/rdma_cm/mlx5_0"
	h.Run(t, "rocevet tune --read-tos --window 0s --dir /tmp/plan")

	h.Run(t, "sh /tmp/plan/*.apply.sh; "+forgetToS)
	expectVerdict(t, h.Try(t, quickAudit+" --read-tos"), 0)
	expectText(t, h.Run(t, "rocevet tune --read-tos --window 0s"), "Nothing to change")
	h.expect(t, "rocevet apply --read-tos", 0, apply.Unchanged)
	tuned := h.settings(t)

	h.Run(t, "sh /tmp/plan/*.rollback.sh; "+forgetToS)
	h.expectOriginal(t)

	// The guests have no systemd, so the unit's commands are run as it would run them.
	h.Run(t, `sed -n 's/^ExecStart=//p' /tmp/plan/*.service | sh -e; `+forgetToS)
	if got := h.settings(t); got != tuned || !strings.Contains(got, "default_roce_tos:106") {
		t.Errorf("the unit gives\n%s\nand the script gave\n%s", got, tuned)
	}
}
