package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxLaunchDepth = 3

func launches(commandLine string) bool {
	return slices.ContainsFunc(parseCommandLine(commandLine), func(c invocation) bool {
		_, ok := remoteOf(c)
		return ok
	})
}

// launchesScript reports whether the prompts after the start of an output are part of it, as those of the collect script are.
func launchesScript(commandLine, start string) bool {
	if !containsAny(commandLine, "dsh", "clush", "ansible", "pssh", "parallel-ssh") || !launches(commandLine) {
		return false
	}
	shares := sharesOf(Block{Line: 1, Text: start}, false)
	if len(shares) == 0 || shares[len(shares)-1].output.Err != nil || !isBlank(shares[len(shares)-1].output.Text) {
		return false
	}
	return !slices.ContainsFunc(parseCommandLine(commandLine), func(c invocation) bool {
		r, _ := remoteOf(c)
		return isReadCommand(r.command) && !strings.HasPrefix(r.command, "cat ") && !strings.HasPrefix(r.command, "sudo ")
	})
}

// lastRemote finds the launcher of a command line, also within a loop.
func lastRemote(commands []invocation) (remoteCommand, bool) {
	for _, c := range slices.Backward(commands) {
		if len(c.args) > 1 && c.args[0] == "do" {
			c.args = c.args[1:]
		}
		if r, ok := remoteOf(c); ok {
			if len(commands) > 1 && !r.logsIn() {
				r.host = ""
			}
			return r, true
		}
	}
	return remoteCommand{}, false
}

var errUnlabelled = errors.New("the output does not say which host printed each line; " +
	"use pdsh, clush or `srun --label`, or save each host's output in a file of its own")

func (t *transcript) runRemote(r remoteCommand, output Block, p prompt, s *session) {
	output.Filtered = output.Filtered || r.filtered
	inner := session{host: r.host, depth: s.depth + 1}
	switch {
	case r.logsIn():
		if connectionFailure.MatchString(output.Text) {
			return
		}
		host := cmp.Or(r.host, "line "+strconv.Itoa(output.Line-1))
		if !connectionClosed.MatchString(output.Text) {
			s.logins = append(s.logins, login{host: host, from: p.host})
		}
		if output.Args = r.args; !isBlank(output.Text) {
			t.add(output, host)
		}
	case r.args[0] != "ssh" && t.readShares(output, r, s.depth):
	case r.host != "":
		t.runShare(output, r, inner)
	default:
		if output.Args = r.args; isReadCommand(r.command) && len(leadingLines(output.Text, 2)) == 2 && !tellsNameOrTime(r.command) {
			output.Err = errUnlabelled
		}
		t.addTimed(output, s.hostOf(p), s)
	}
}

// readShares reports whether an output is that of several machines, and reads it if so. The launcher may be unknown.
func (t *transcript) readShares(output Block, r remoteCommand, depth int) bool {
	if depth >= maxLaunchDepth {
		return false
	}
	shares := sharesOf(output, r.labelsLines())
	for _, part := range shares {
		own := r
		own.command, part.output.Filtered = cmp.Or(part.command, r.command), output.Filtered
		t.runShare(part.output, own, session{host: part.host, at: part.at, depth: depth + 1})
	}
	return len(shares) > 0
}

// runShare reads what one machine printed for a remote command.
func (t *transcript) runShare(output Block, r remoteCommand, s session) {
	const longestRefusal = 2000
	if len(output.Text) < longestRefusal {
		if refusal := connectionFailure.FindString(output.Text); refusal != "" {
			output.Err = fmt.Errorf("%s could not be reached: %s", s.host, refusal)
		}
	}
	if output.Err != nil {
		t.add(output, s.host)
	} else if prompts := findPrompts(output.Text); len(prompts) > 0 {
		t.read(output, prompts, s)
	} else if isReadCommand(r.command) {
		t.run(prompt{command: r.command}, output, &s)
	} else {
		if len(r.args) > 0 && r.args[0] == "ssh" {
			output.Args = r.args
		}
		t.addTimed(output, s.host, &s)
	}
}

func tellsNameOrTime(command string) bool {
	return namesHost(strings.Fields(command)) || firstField(command) == "date"
}
