package pathprobe

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
)

// The limits on the files that a probe is given.
const (
	MaxTargets = 4096
	minKey     = 16
	maxFile    = 1 << 20
)

func readSmall(name string, stdin io.Reader) ([]byte, error) {
	from := stdin
	if name != "-" || stdin == nil {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s: %w of 1 MiB", name, input.ErrLimit)
	}
	return data, err
}

// ReadKey returns the shared key in a file, or nil if name is empty. How a
// text key was saved, and the space around it, do not change it.
func ReadKey(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	key, err := readSmall(name, nil)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	if text, ok := input.Text(key); ok {
		key = []byte(strings.TrimSpace(text))
	}
	if len(key) < minKey {
		return nil, fmt.Errorf("%s: the key has %d bytes and needs at least %d; make one with `openssl rand -hex 32`", name, len(key), minKey)
	}
	return key, nil
}

// ReadTargets returns the targets in a file, or in stdin if name is "-".
func ReadTargets(name string, stdin io.Reader) ([]string, error) {
	data, err := readSmall(name, stdin)
	if err != nil {
		return nil, fmt.Errorf("read the targets: %w", err)
	}
	return parseTargets(name, data)
}

// parseTargets reads targets parted by lines, spaces or commas. # starts a comment.
func parseTargets(name string, data []byte) ([]string, error) {
	text, ok := input.Text(data)
	if !ok {
		return nil, fmt.Errorf("%s: not a text file", name)
	}
	var targets []string
	for number, line := range input.Lines(text, 1) {
		line, _, _ = strings.Cut(line, "#")
		for target := range strings.FieldsSeq(strings.NewReplacer(",", " ", ";", " ", `"`, " ").Replace(line)) {
			if _, _, err := splitAddress(target); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, number, err)
			}
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%s: names no target", name)
	}
	return targets, nil
}
