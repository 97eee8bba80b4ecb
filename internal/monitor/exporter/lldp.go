package exporter

import (
	"fmt"
	"os"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/live"
	"github.com/rocevet/rocevet/internal/collect/input"
)

const (
	// maxLLDPAge keeps a file that is no longer renewed from outliving a change of cables.
	maxLLDPAge  = 10 * time.Minute
	maxLLDPSize = 1 << 20
)

// savedLLDP returns what lldpctl printed to a file, or nothing if it cannot be trusted.
func savedLLDP(path string) (string, Read) {
	began := time.Now()
	text, written, err := readLLDP(path)
	return text, Read{Collector: string(live.LLDP), Err: err, Duration: time.Since(began), At: written}
}

func readLLDP(path string) (text string, written time.Time, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", written, err
	}
	switch written = info.ModTime(); {
	case !info.Mode().IsRegular() || info.Size() > maxLLDPSize:
		return "", written, fmt.Errorf("%s is not a plain file of at most %d bytes", path, maxLLDPSize)
	case time.Since(written) > maxLLDPAge:
		return "", written, fmt.Errorf("%s was last written more than %v ago", path, maxLLDPAge)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", written, err
	}
	text, ok := input.Text(data)
	if !ok {
		return "", written, fmt.Errorf("%s is not text", path)
	}
	return text, written, nil
}
