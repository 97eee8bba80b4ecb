// Package switchtest holds what the tests of the switch readers share.
package switchtest

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
)

// File is an input with its path.
type File struct{ Path, Text string }

// Sample loads a third-party sample of the switch folder.
func Sample(tb testing.TB, name string) File {
	tb.Helper()
	return File{name, Load(tb, samples.Path(tb, path.Join("switch", name))).Text}
}

// Load reads a file from disk.
func Load(tb testing.TB, name string) File {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	text, _ := input.Text(data)
	return File{name, text}
}

// Replace returns the file with each pair of old and new texts replaced throughout.
func (f File) Replace(tb testing.TB, pairs ...string) File {
	tb.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(f.Text, pair[0]) {
			tb.Fatalf("%s has no %q", f.Path, pair[0])
		}
		f.Text = strings.ReplaceAll(f.Text, pair[0], pair[1])
	}
	return f
}

// Read gives the files to a reader, which must use each without an error.
func Read(tb testing.TB, reader input.Reader, files ...File) *fabric.Fabric {
	tb.Helper()
	model, err := Collect(tb, reader, files...)
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

// Collect gives the files to a reader as if a user had named them.
func Collect(tb testing.TB, reader input.Reader, files ...File) (*fabric.Fabric, error) {
	var sources []input.Source
	for _, file := range files {
		sources = append(sources, func(_ context.Context, yield func(input.File) error) error {
			return yield(input.Reading(file.Path, time.Time{}, []byte(file.Text)))
		})
	}
	return input.Collector{Readers: []input.Reader{reader}}.Collect(tb.Context(), sources...)
}

// Only returns the model's one device.
func Only(tb testing.TB, model *fabric.Fabric) *fabric.Device {
	tb.Helper()
	if len(model.Devices) != 1 {
		tb.Fatalf("got %d devices, want 1", len(model.Devices))
	}
	return model.Devices[0]
}

// Clean is Only for inputs that have no notes and no defects.
func Clean(tb testing.TB, model *fabric.Fabric) *fabric.Device {
	tb.Helper()
	device := Only(tb, model)
	if len(model.Notes)+len(device.Defects) > 0 {
		tb.Errorf("notes %v, defects %v", model.Notes, device.Defects)
	}
	return device
}

// Want checks that a fact is known and has a value.
func Want[T comparable](tb testing.TB, fact fabric.Fact[T], want T) {
	tb.Helper()
	if got, known := fact.Get(); !known {
		tb.Errorf("got unknown (%v), want %v", fact.Gap(), want)
	} else if got != want {
		tb.Errorf("got %v from %v, want %v", got, fact.Source(), want)
	}
}

// WantUnknown checks that a fact is unknown for a reason.
func WantUnknown[T any](tb testing.TB, fact fabric.Fact[T], reason fabric.Reason) {
	tb.Helper()
	if fact.Known() || fact.Gap().Reason != reason {
		tb.Errorf("got %v (known: %v, %v), want unknown: %v", fact.Value(), fact.Known(), fact.Gap().Reason, reason)
	}
}

// WantCurve checks that a class marks, and with which thresholds.
func WantCurve(tb testing.TB, class *fabric.Class, kmin, kmax fabric.Bytes, pmax fabric.Fraction) {
	tb.Helper()
	Want(tb, class.ECN.Enabled, true)
	Want(tb, class.ECN.Min, fabric.ThresholdOf(kmin))
	Want(tb, class.ECN.Max, fabric.ThresholdOf(kmax))
	Want(tb, class.ECN.Pmax, pmax)
}

// WantPorts checks how many of a device's ports pass a test.
func WantPorts(tb testing.TB, device *fabric.Device, want int, test func(*fabric.Port) bool) {
	tb.Helper()
	got := 0
	for _, port := range device.Ports {
		if test(port) {
			got++
		}
	}
	if got != want {
		tb.Errorf("%s: got %d ports, want %d", device.Name, got, want)
	}
}

// WantNote checks that the model has one note, and on which line.
func WantNote(tb testing.TB, model *fabric.Fabric, kind fabric.NoteKind, line int) {
	tb.Helper()
	if len(model.Notes) != 1 || model.Notes[0].Kind != kind || model.Notes[0].Line != line {
		tb.Errorf("got notes %v, want one %s on line %d", model.Notes, kind, line)
	}
}

// WantDefect checks that a device's first defect is of a kind and about an object.
func WantDefect(tb testing.TB, device *fabric.Device, kind fabric.DefectKind, object string) {
	tb.Helper()
	if len(device.Defects) == 0 || device.Defects[0].Kind != kind || device.Defects[0].Object != object {
		tb.Errorf("got defects %v, want %s %s", device.Defects, kind, object)
	}
}

// LineOf returns the number of the first line that holds text.
func (f File) LineOf(text string) int {
	before, _, _ := strings.Cut(f.Text, text)
	return strings.Count(before, "\n") + 1
}

// Fuzz checks that a reader survives any text, and gives a sound model.
func Fuzz(f *testing.F, newReader func() input.Reader) {
	f.Fuzz(func(t *testing.T, text string) {
		model, err := Collect(t, newReader(), File{"fuzz", text})
		if err != nil {
			return
		}
		for _, device := range model.Devices {
			for _, port := range device.Ports {
				if device.Name == "" || port.Name == "" {
					t.Errorf("device %q has port %q", device.Name, port.Name)
				}
				for _, key := range port.Counters.Keys() {
					port.Counters.Growth(key)
				}
			}
		}
	})
}

// Offer reports whether a system takes a block, as configuration or as `show` output.
func Offer(system switches.System, block input.Block) (bool, error) {
	configs, err := system.Recognise(block)
	if err != nil {
		return true, err
	}
	shown, err := system.Show(block)
	return err != nil || len(configs)+len(shown) > 0, err
}
