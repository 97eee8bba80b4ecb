package gate

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/cluster/gate/policy"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/rules"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestStateVersion1OpensWhole(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/stored/gate-state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.TrimSpace(string(data))
	stored, err := decodeState(text, noon)
	if again := encodeState(stored.State, stored.Wanted, stored.Hold); err != nil || again != text {
		t.Errorf("%v\n%s", err, again)
	}
	early := noon.AddDate(-1, 0, 0)
	if stored, _ := decodeState(text, early); !stored.ChangedAt.Equal(early) {
		t.Errorf("a change in the future stands: %v", stored.ChangedAt)
	}
	if _, err := decodeState(`{"since":7,"version":2}`, noon); !errors.Is(err, errNewerState) {
		t.Errorf("version 2 gave %v", err)
	}
	if _, err := decodeState(`{"version":1,"verdict":"silent"}`, noon); err == nil {
		t.Error("a run without a start is accepted")
	}
}

func overrideAnnotations(action, reason, expires string) map[string]string {
	return map[string]string{overrideAnnotation: action, reasonAnnotation: reason, expiresAnnotation: expires}
}

func TestOverrideNeedsAReasonAndAnExpiry(t *testing.T) {
	for _, c := range [][4]string{
		{" TCP", "optics", "2026-01-01", "{tcp optics 2026-01-02 00:00:00 +0000 UTC} <nil>"},
		{"pause", "x", "2026-01-01T10:00:00Z", "2026-01-01 10:00:00"},
		{"tcp", " ", "2026-01-01", "needs a reason"},
		{"tcp", "x", "tomorrow", "not a date"},
		{"roce", "x", "2026-01-01", "rdma, tcp or pause"},
	} {
		if got := fmt.Sprintln(overrideOf(overrideAnnotations(c[0], c[1], c[2]))); !strings.Contains(got, c[3]) {
			t.Errorf("%q gave %s", c, got)
		}
	}
}

func TestOnlySomeFailuresDemote(t *testing.T) {
	for _, c := range []struct {
		rule   string
		class  rules.Class
		status rules.Status
		want   policy.Verdict
	}{
		{"device/present", rules.ClassConfig, rules.Fail, policy.Fail},
		{"link/state", rules.ClassLink, rules.Fail, policy.Fail},
		{"traffic/pause-storm", rules.ClassTraffic, rules.Fail, policy.Delay},
		{"path/reach", rules.ClassLink, rules.Fail, policy.Delay},
		{"later/rule", "later-class", rules.Fail, policy.Delay},
		{"qos/trust", rules.ClassConfig, rules.Unknown, policy.Incomplete},
		{"drbd/tos", rules.ClassStorage, rules.Fail, policy.Pass},
	} {
		problem := nodereport.Problem{Rule: c.rule, Class: c.class, Status: c.status, Message: "\x1b[2J" + strings.Repeat("é", 9000)}
		report := nodereport.Report{Verdict: rules.NotReady, Problems: []nodereport.Problem{problem}}
		got := basis{reading: &reading{report: report}, liveness: live}.assess([]rules.Class{rules.ClassConfig, rules.ClassLink})
		if got.verdict != c.want || strings.Contains(got.cause, "\x1b") || len(got.cause) > 2*maxCause {
			t.Errorf("%s: %+v, want %s", c.rule, got, c.want)
		}
	}
	bare := basis{reading: &reading{report: nodereport.Report{Verdict: rules.NotReady}}, liveness: live}
	if got := bare.assess(nil); got.verdict != policy.Incomplete {
		t.Errorf("not-ready without a rule gave %+v", got)
	}
}

func FuzzAnnotations(f *testing.F) {
	f.Add(`{"version":1,"verdict":"pass","since":"2027-01-01T00:00:00Z","demotions":-9}`, "tcp", "why", "2026-01-01")
	f.Fuzz(func(t *testing.T, state, action, reason, expires string) {
		stored, _ := decodeState(state, noon)
		if wait := (policy.Policy{PromoteAfter: time.Minute}).PromotionWait(stored.State, noon); wait < time.Minute || stored.Since.After(noon) {
			t.Errorf("%+v waits %v", stored, wait)
		}
		if override, err := overrideOf(overrideAnnotations(action, reason, expires)); override.Active(noon) && (err != nil || override.Reason == "") {
			t.Errorf("%+v holds, with %v", override, err)
		}
	})
}
