package cumulus

import (
	"errors"
	"strings"
	"testing"
	"time"

	st "github.com/rocevet/rocevet/collectors/internal/switchfile/switchtest"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/input"
)

func session(tb testing.TB) st.File { return st.Load(tb, "testdata/leaf1-show.txt") }

func TestShowOutputJoinsTheConfiguration(t *testing.T) {
	device := st.Clean(t, st.Read(t, NewReader(), session(t), leafYAML(t)))
	port := device.Port("swp1")
	wantRoCEDefaults(t, &port.QoS)
	st.WantCurve(t, port.QoS.ClassAt(3), 150000, 400000, 0.2)
	st.WantCurve(t, port.QoS.ClassAt(0), 150000, 1500000, 1)
	st.Want(t, device.Port("swp2").Up, false)
	st.Want(t, device.Port("swp9").Enabled, false)
	for counter, count := range map[fabric.Counter]uint64{
		fabric.RxPauseFrames: 50, fabric.TxPauseFrames: 0, fabric.TxPriorityPackets: 9000, fabric.TxPriorityDiscards: 7, fabric.WatchdogStorms: 1,
	} {
		st.Want(t, port.Counters.Growth(counter.At(3)), fabric.Growth{Count: count, Span: 10 * time.Second})
	}
	if len(port.Neighbours) != 1 || port.Neighbours[0].Device != "node1" || port.Neighbours[0].Port != "ens1f0np0" {
		t.Errorf("got neighbours %v", port.Neighbours)
	}
	if len(port.Events) != 1 || port.Events[0].Kind != fabric.StormActive || port.Events[0].Priority != 3 {
		t.Errorf("got events %v", port.Events)
	}
}

func TestShowOutputThatContradictsTheConfiguration(t *testing.T) {
	shown := session(t).Replace(t, "pfc-priority      3", "pfc-priority      4")
	model := st.Read(t, NewReader(), leaf(t), shown)
	st.WantNote(t, model, fabric.NoteConflict, shown.LineOf("pfc-priority"))
	st.WantUnknown(t, st.Only(t, model).Port("swp1").QoS.PFC, fabric.Unreliable)
}

func TestGlobalListingDoesNotSpeakForNamedProfiles(t *testing.T) {
	config := plus(leaf(t), "nv set qos pfc store switch-priority 5", "nv set interface swp1 qos pfc profile store")
	st.Want(t, st.Clean(t, st.Read(t, NewReader(), config, session(t))).Port("swp1").QoS.PFC, fabric.Priorities(5))
}

func TestShownValueThatIsNotUnderstood(t *testing.T) {
	shown := session(t).Replace(t, "pcp,dscp", "sometimes")
	model := st.Read(t, NewReader(), leaf(t), shown)
	st.WantNote(t, model, fabric.NoteNotUnderstood, shown.LineOf("sometimes"))
	st.WantUnknown(t, st.Only(t, model).Port("swp1").QoS.Trust, fabric.NotUnderstood)
}

func TestBareListingTakesItsPortFromTheFileName(t *testing.T) {
	text := session(t).Text
	text = text[strings.LastIndex(text, "pfc-watchdog\n")+len("pfc-watchdog\n"):]
	device := st.Clean(t, st.Read(t, NewReader(), leaf(t), st.File{Path: "testdata/swp4s1-watchdog.txt", Text: text}))
	st.Want(t, device.Port("swp4s1").Counters.Latest(fabric.WatchdogStorms.At(3)), 1)
	if _, err := NewReader().Read(input.Block{File: "out.txt", Line: 1, Text: text}); !errors.Is(err, errNoPort) {
		t.Errorf("got %v", err)
	}
}

func TestShownSizes(t *testing.T) {
	for text, want := range map[string]fabric.Bytes{"146.48 KB": 150000, "1.43 MB": 1500000, "153.00 KB": 156672, "156 KB": 159744, "40000 B": 40000} {
		if got, ok := asShownSize(text); !ok || got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
