package collectors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/hosttest"
	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

// writeAER writes the three files as the kernel does: each kind of error, and then their total.
func writeAER(h *hosttest.Host, correctable, nonFatal, fatal int) {
	function := h.Devices[0].Function
	h.Write(function+"/aer_dev_correctable", fmt.Sprintf("RxErr 0\nBadTLP %d\nBadDLLP 0\nTOTAL_ERR_COR %[1]d", correctable))
	h.Write(function+"/aer_dev_nonfatal", fmt.Sprintf("Undefined 0\nCmpltTO %d\nTOTAL_ERR_NONFATAL %[1]d", nonFatal))
	h.Write(function+"/aer_dev_fatal", fmt.Sprintf("Undefined 0\nDLP %d\nTOTAL_ERR_FATAL %[1]d", fatal))
}

func TestPCIeErrorsLiveFromASnapshotAndFromTheScript(t *testing.T) {
	for name, c := range map[string]struct {
		before, after [3]int
		want          rules.Status
	}{
		"old corrected errors":   {[3]int{7, 1, 0}, [3]int{7, 1, 0}, rules.Pass},
		"new corrected errors":   {[3]int{7, 0, 0}, [3]int{90, 0, 0}, rules.Warn},
		"an earlier fatal error": {[3]int{0, 0, 1}, [3]int{0, 0, 1}, rules.Warn},
		"a fatal error":          {[3]int{0, 0, 0}, [3]int{0, 0, 1}, rules.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, 1)
			sampler, err := live.NewSampler(live.Options{Sysfs: h.Sysfs, Window: time.Minute})
			if err != nil {
				t.Fatal(err)
			}
			var taken *snapshot.Snapshot
			var transcript, saved strings.Builder
			for _, counts := range [][3]int{c.before, c.after} {
				writeAER(h, counts[0], counts[1], counts[2])
				taken, _ = sampler.Sample(t.Context())
				transcript.WriteString(runScript(t, live.Options{Sysfs: h.Sysfs}))
			}
			if err := taken.Write(&saved); err != nil {
				t.Fatal(err)
			}
			auditHost(t, saved.String()).says("pcie/errors", c.want)
			auditHost(t, transcript.String()).says("pcie/errors", c.want)
			if statuses := statusesIn(t, host.Model(taken)); !slices.Contains(statuses, fmt.Sprintln("pcie/errors", fabric.IdentityOf(taken.Hostname), "ens1np0", "", c.want)) {
				t.Errorf("live: %q", statuses)
			}
		})
	}
}

func TestOneReadingOfPCIeErrorsProvesNothing(t *testing.T) {
	h := hosttest.New(t, 1)
	writeAER(h, 7, 0, 0)
	auditHost(t, runScript(t, live.Options{Sysfs: h.Sysfs})).says("pcie/errors", rules.Unknown)
}
