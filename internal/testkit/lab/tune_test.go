//go:build lab && linux

package lab

import (
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/change/apply"
)

// stumblingDCB is the real dcb, held up so that the clock's second changes
// between its read and its write, the first time that it is given each command.
// Like a real stumble it ends as a second begins, which leaves the next run clear.
const stumblingDCB = `#!/bin/bash
PATH=${PATH#*:}
mkdir "/tmp/plan/$*" 2>/dev/null || exec dcb "$@"
strace -o /dev/null -e inject=sendto:delay_exit=1s:when=1 dcb "$@"
status=$? second=$EPOCHSECONDS
while [ $EPOCHSECONDS = $second ]; do :; done
exit $status
`

func TestLabTuneScriptsMakeReadyAndRestore(t *testing.T) {
	h := newWrongHost(t, "")
	h.Undo(t, "rm -rf /tmp/plan")
	const leavesNoFolder = "test ! -e /sys/kernel/config/rdma_cm/mlx5_0"
	const stumbling = "PATH=/tmp/plan:$PATH "
	h.Run(t, "rocevet tune --read-tos --window 0s --dir /tmp/plan; install "+h.WriteFile(t, "stumbling-dcb", stumblingDCB)+" /tmp/plan/dcb")

	h.Run(t, "sh /tmp/plan/*.apply.sh; "+leavesNoFolder)
	expectVerdict(t, h.Try(t, quickAudit+" --read-tos"), 0)
	expectText(t, h.Run(t, "rocevet tune --read-tos --window 0s"), "Nothing to change")
	h.expect(t, "rocevet apply --read-tos", 0, apply.Unchanged)
	tuned := h.settings(t)

	h.Run(t, stumbling+"sh /tmp/plan/*.rollback.sh; "+leavesNoFolder)
	h.expectOriginal(t)

	startUnit(t, h.Guest, "rocevet-nic0.service", h.Run(t, "cat /tmp/plan/*.service")+"[Service]\nEnvironment=PATH=/tmp/plan:/usr/sbin:/usr/bin\n")
	h.Run(t, leavesNoFolder)
	if got := h.settings(t); got != tuned || !strings.Contains(got, "default_roce_tos:106") {
		t.Errorf("the unit gives\n%s\nand the script gave\n%s", got, tuned)
	}
}
