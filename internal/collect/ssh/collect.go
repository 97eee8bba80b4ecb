// Package ssh records many hosts through the system's ssh, which brings the
// user's keys, jump hosts and known_hosts. The far side needs only a shell.
package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rocevet/rocevet/internal/atomicfile"
	"github.com/rocevet/rocevet/internal/collect/input"
)

// Collection says what to run on each host, and where its output goes.
type Collection struct {
	Script    string // prints a transcript when it is piped to sh
	Folder    string
	Parallel  int
	Timeout   time.Duration // for one host, from connecting to its last line
	SSHConfig string        // in place of the user's own; may be empty
	Sudo      bool
}

// Run saves a transcript of each host, and calls done as each ends, one call at
// a time. A host that fails keeps its earlier transcript and stops no other.
func (c Collection) Run(ctx context.Context, hosts []Host, done func(Host, error)) error {
	if _, err := exec.LookPath("ssh"); err != nil {
		return fmt.Errorf("collecting needs the system's ssh: %w", err)
	}
	if err := os.MkdirAll(c.Folder, 0o777); err != nil {
		return err
	}
	var workers errgroup.Group
	var reporting sync.Mutex
	workers.SetLimit(c.Parallel)
	for _, host := range hosts {
		workers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err := c.save(ctx, host)
			reporting.Lock()
			defer reporting.Unlock()
			done(host, err)
			return nil
		})
	}
	return workers.Wait()
}

func (c Collection) save(ctx context.Context, host Host) error {
	file := filepath.Join(c.Folder, host.FileName())
	transcript, err := c.record(ctx, host)
	if err == nil {
		return atomicfile.Write(file, 0o666, func(w io.Writer) error {
			_, err := w.Write(transcript)
			return err
		})
	}
	if _, statErr := os.Stat(file); statErr == nil {
		return fmt.Errorf("%w; %s is from an earlier run", err, file)
	}
	return err
}

// The script runs between two marks, which set its output apart from what a
// login shell prints, and show that it ran to its end.
const (
	startMark = "rocevet-transcript-starts\n"
	endMark   = "rocevet-transcript-ends\n"
)

func (c Collection) record(ctx context.Context, host Host) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	ssh := exec.CommandContext(ctx, "ssh", c.arguments(host)...)
	output, messages := &boundedBuffer{room: input.MaxText}, &boundedBuffer{room: 1 << 20}
	ssh.Stdin = strings.NewReader("echo " + startMark + strings.TrimSpace(c.Script) + " && echo " + endMark)
	ssh.Stdout, ssh.Stderr = output, messages
	ssh.WaitDelay = time.Second // a ProxyCommand or a shared connection can outlive ssh and hold its pipes
	err := ssh.Run()

	_, rest, started := bytes.Cut(output.data, []byte(startMark))
	transcript, _, ended := bytes.Cut(rest, []byte(endMark))
	switch message := strings.TrimSpace(string(messages.data)); {
	case started && ended:
		return transcript, nil
	case output.full:
		return nil, fmt.Errorf("its output is %w of %d MiB", input.ErrLimit, input.MaxText>>20)
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && started:
		return nil, fmt.Errorf("the script did not finish within %v", c.Timeout)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("no answer within %v", c.Timeout)
	case message != "":
		return nil, fmt.Errorf("%.300s", message[strings.LastIndexByte(message, '\n')+1:])
	case err != nil:
		return nil, fmt.Errorf("ssh: %w", err)
	}
	return nil, errors.New("the login ran no shell")
}

func (c Collection) arguments(host Host) []string {
	arguments := []string{"-T", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes"}
	if c.SSHConfig != "" {
		arguments = append(arguments, "-F", c.SSHConfig)
	}
	if host.User != "" {
		arguments = append(arguments, "-l", host.User)
	}
	if host.Port != 0 {
		arguments = append(arguments, "-p", strconv.Itoa(int(host.Port)))
	}
	if c.Sudo {
		return append(arguments, "--", host.Name, "sudo -n sh")
	}
	return append(arguments, "--", host.Name, "sh")
}

// boundedBuffer fails a write that does not fit, which closes the writer's pipe.
type boundedBuffer struct {
	data []byte
	room int
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > b.room; b.full {
		return 0, input.ErrLimit
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
