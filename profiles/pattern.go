package profiles

import (
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Pattern matches names. "*" stands for any text, slashes included, and "?"
// for one character.
type Pattern string

// Match reports whether the whole name fits the pattern.
func (p Pattern) Match(name string) bool {
	pattern := string(p)
	at, in, star, resume := 0, 0, -1, 0
	for in < len(name) {
		switch {
		case at < len(pattern) && pattern[at] == '*':
			star, resume = at, in
			at++
		case at < len(pattern) && (pattern[at] == '?' || pattern[at] == name[in]):
			at++
			in++
		case star >= 0:
			resume++
			at, in = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[at:], "*") == ""
}

// MatchPort reports whether a pattern of the form PORT or DEVICE:PORT fits a
// port that answers to any of the names.
func (p Pattern) MatchPort(device string, names ...string) bool {
	devicePart, portPart, qualified := strings.Cut(string(p), ":")
	qualified = qualified && (Pattern(devicePart).Match(device) || Pattern(devicePart).Match(fabric.ShortName(device)))
	for _, name := range names {
		// Port names can hold a colon themselves, as in et-0/0/1:2.
		if name != "" && (p.Match(name) || (qualified && Pattern(portPart).Match(name))) {
			return true
		}
	}
	return false
}
