package input

import (
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
)

var (
	// clockCommand matches the commands that print a switch's time, however they are abbreviated.
	clockCommand = lazyregexp.MustCompile(`^(?:(?:do |run )?(?:sho?w?|disp?(?:lay)?) (?:clo(?:ck?)?(?: detail| utc)?|sys(?:tem)? up(?:time)?)|` +
		`nv show system (?:date-)?time(?: .*)?|/?system[ /]clock[ /]print)$`)
	// clockSeconds matches the time since 1970 in EOS's JSON, in Junos's XML and JSON, and in NVUE's table.
	clockSeconds = lazyregexp.MustCompile(`(?:"utcTime"|junos:seconds"?|unix-time"?)[ :="]+(\d{9,11}(?:\.\d{1,9})?)`)
	// dateLine matches the day where it has a line of its own, as on Onyx and RouterOS.
	dateLine = lazyregexp.MustCompile(`(?im)^\s*date\s*: *(\S+)`)
	// monthFirst matches Comware's day.
	monthFirst = lazyregexp.MustCompile(`\b(\d\d)/(\d\d)/(\d{4})\b`)
	markup     = lazyregexp.MustCompile(`<[^>]*>|\\n|"`)
)

// setSwitchClock dates what a switch prints after `show clock` or its kin, and reports whether the block was that.
// A terminal may visit several switches, so each has its own clock.
func (t *transcript) setSwitchClock(block Block, host string) bool {
	isAboutTime := func(word string) bool {
		return strings.Contains(word, "clo") || strings.HasPrefix(word, "up") || strings.HasSuffix(word, "time")
	}
	if !slices.ContainsFunc(block.Args, isAboutTime) || !clockCommand.MatchString(block.Command()) {
		return false
	}
	if t.switchClocks == nil {
		t.switchClocks = map[string]time.Time{}
	}
	at := parseSwitchTime(block.Text)
	t.switchClocks[host], t.dated = at, t.dated || !at.IsZero()
	return !at.IsZero()
}

// parseSwitchTime takes the first time in the text: Junos goes on to list when it booted.
func parseSwitchTime(text string) time.Time {
	const longestOutput = 4096
	text = text[:min(len(text), longestOutput)]
	if match := clockSeconds.FindStringSubmatch(text); match != nil {
		return ParseTime(match[1])
	}
	day := ""
	if match := dateLine.FindStringSubmatch(text); match != nil {
		day = match[1] + " "
	}
	for line := range strings.Lines(text) {
		line = monthFirst.ReplaceAllString(markup.ReplaceAllString(line, " "), "$3-$1-$2")
		if at := ParseTime(day + strings.TrimSpace(line)); !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}
