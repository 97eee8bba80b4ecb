package dcb

import (
	"errors"
	"testing"
)

func TestReadLoopbackIsUnsupported(t *testing.T) {
	if _, err := Read("lo"); !errors.Is(err, ErrUnsupported) || !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, want %v", err, ErrUnsupported)
	}
}

func TestReadRefusesImpossibleNames(t *testing.T) {
	for _, name := range []string{"lo\x00x", "a-name-of-16-chr"} {
		if _, err := Read(name); !errors.Is(err, ErrNoDevice) {
			t.Errorf("%q: got %v, want %v", name, err, ErrNoDevice)
		}
	}
}
