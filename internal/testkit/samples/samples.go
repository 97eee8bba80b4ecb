// Package samples finds the third-party sample files that tests read. They are
// not part of this repository.
package samples

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a sample under ROCEVET_SAMPLES. It skips the test
// when the variable is unset, and fails it when the sample is missing.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	root := os.Getenv("ROCEVET_SAMPLES")
	if root == "" {
		tb.Skip("ROCEVET_SAMPLES is not set: this test reads third-party samples")
	}
	path := filepath.Join(root, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("ROCEVET_SAMPLES: %v", err)
	}
	return path
}
