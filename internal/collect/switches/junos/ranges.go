package junos

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/switches"
	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
)

// expandBrackets lists the names of et-0/0/[0-3,8]. It is nil if they cannot be read, or are too many.
func expandBrackets(pattern string) []string {
	before, rest, found := strings.Cut(pattern, "[")
	if !found {
		return []string{pattern}
	}
	inside, after, _ := strings.Cut(rest, "]")
	numbers, ok := switches.ParseNumbers(inside, 1000)
	if !ok || strings.Count(after, "[") > 3 {
		return nil
	}
	ends := expandBrackets(after)
	if len(numbers)*len(ends) > cli.MaxPorts {
		return nil
	}
	var names []string
	for _, number := range numbers {
		for _, end := range ends {
			names = append(names, before+strconv.Itoa(number)+end)
		}
	}
	return names
}

// rangePattern writes `member-range et-0/0/0 to et-0/0/3` with brackets, or gives "".
func rangePattern(from, to string) string {
	if !physicalPort.MatchString(from) || !physicalPort.MatchString(to) || strings.Contains(from, ":") != strings.Contains(to, ":") {
		return ""
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("-/:", r) }
	first, last := strings.FieldsFunc(from, isSeparator), strings.FieldsFunc(to, isSeparator)
	pattern := first[0]
	for i := 1; i < len(first); i++ {
		pattern += fmt.Sprintf("%c[%s-%s]", "-//:"[i-1], first[i], last[i])
	}
	return pattern
}

// readRanges finds the interface ranges that each port is a member of.
func (d *device) readRanges() {
	for _, group := range d.root.at("interfaces", "interface-range").all() {
		members := layers{group}.all("member")
		for _, member := range append(members, group.at("member-range").all()...) {
			pattern := member.word
			if to := member.value("to"); to != nil {
				pattern = rangePattern(pattern, to.word)
			}
			names := expandBrackets(pattern)
			if d.clock += 1 + len(names); pattern == "" || names == nil || d.clock > maxWork {
				d.doubts = append(d.doubts[:min(len(d.doubts), 1)], d.NotUnderstood(cli.MTU|cli.Speed, member.source(), member.path()))
				continue
			}
			for _, name := range names {
				d.joinRange(name, group)
			}
		}
	}
}

// joinRange takes a name with a star for the configured ports that it matches.
func (d *device) joinRange(name string, group *node) {
	if !strings.Contains(name, "*") {
		d.ranges[name] = append(d.ranges[name], group)
		return
	}
	for port := range d.root.at("interfaces").children {
		if d.clock++; matches(name, port) {
			d.ranges[port] = append(d.ranges[port], group)
		}
	}
}
