package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/testkit/samples"
)

func TestHealthyPastesGiveNoFailure(t *testing.T) {
	files, _ := filepath.Glob(samples.Path(t, "pastes") + "/*/*healthy*")
	if len(files) == 0 {
		t.Fatal("there is no healthy paste")
	}
	for _, file := range files {
		hasReader := !slices.Contains([]string{"mlxlink", "nccl-log", "perftest"}, filepath.Base(filepath.Dir(file)))
		if failures, err := failuresOf(file); len(failures) > 0 || (hasReader && err != nil) {
			t.Errorf("%s: got %q, %v", file, failures, err)
		}
	}
}
