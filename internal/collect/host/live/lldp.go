package live

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"
)

// kernel is the running kernel.
type kernel struct{}

// LLDP goes through lldpctl because the daemon's own protocol changes with its version.
func (kernel) LLDP(ctx context.Context) (string, error) {
	program, err := exec.LookPath("lldpctl")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/lldpctl"); err != nil {
			return "", nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program)
	command.WaitDelay = time.Second
	text, err := command.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		// Its messages begin with the time and "[WARN/control]".
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		if _, message, found := strings.Cut(line, "] "); found {
			line = message
		}
		return "", errors.New(line)
	}
	return string(text), cause(err)
}
