package input

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/memo"
)

// The collect script prints these lines first and last.
const (
	transcriptStart = "# rocevet transcript: start"
	transcriptEnd   = "# rocevet transcript: end"
)

var (
	pagerPrompt = lazyregexp.MustCompile(`(?i)^-{2,4} ?\(?more(?: \d+%)?\)? ?-{2,4}$`)
	// The output of these commands has the same lines each time.
	listsCounters = memo.OfText(lazyregexp.MustCompile(`^ethtool (?:-S|--statistics) |^(?:grep|cat) .*(?:counters|aer_dev_)|^rdma stat`).MatchString)
)

// whyCut says what shows that a transcript has lost its end. It is empty if nothing does. A missing
// final newline shows nothing by itself, because most pastes lack one.
func whyCut(text string, blocks []Block) string {
	body := strings.TrimSpace(text)
	lastLine := strings.TrimSpace(body[strings.LastIndexByte(body, '\n')+1:])
	switch starts := strings.Count(text, transcriptStart); {
	case starts > strings.Count(text, transcriptEnd):
		return "the collect script's output is cut short"
	case starts > 0:
		return ""
	case pagerPrompt.MatchString(lastLine):
		return "the output ends at a pager's prompt"
	case endsWithinWindow(text, blocks):
		return "the transcript ends before the counters have been read again in full"
	}
	return ""
}

// endsWithinWindow compares the counters that the last device listed after the last `sleep` with those before it.
func endsWithinWindow(text string, blocks []Block) bool {
	var listings []*Block
	// The output of any other command ends the transcript by choice.
	endsByChoice := true
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.Device != blocks[len(blocks)-1].Device:
		case !b.Filtered && listsCounters(b.Command()):
			listings, endsByChoice = append(listings, b), false
		case strings.TrimSpace(b.Text) != "":
			endsByChoice = true
		}
	}
	if endsByChoice {
		return false
	}
	sleep := lastSleep(text)
	first := slices.IndexFunc(listings, func(b *Block) bool { return b.Line > sleep })
	if first <= 0 {
		return first < 0 && !hasRepeat(listings)
	}
	before, after, last := listings[:first], listings[first:], listings[len(listings)-1]
	for i, earlier := range slices.Backward(before) {
		if slices.Equal(earlier.Args, last.Args) {
			next := before[min(i+1, len(before)-1)]
			return isShorter(last.Text, earlier.Text) || !slices.ContainsFunc(after, func(b *Block) bool { return slices.Equal(b.Args, next.Args) })
		}
	}
	return strings.TrimSpace(last.Text) == ""
}

// hasRepeat reports whether the last listing is a second one, so that a window is complete.
func hasRepeat(listings []*Block) bool {
	last := listings[len(listings)-1]
	return slices.ContainsFunc(listings[:len(listings)-1], func(b *Block) bool { return slices.Equal(b.Args, last.Args) })
}

var sleepCommand = lazyregexp.MustCompile(`[^\w\s] +sleep +\d`)

// lastSleep returns the line of the last `sleep`, or zero. It goes by the text, because that command leaves no block.
func lastSleep(text string) int {
	const reach = 8
	if !strings.Contains(text, "sleep ") { // far quicker than a search from the end
		return 0
	}
	at := strings.LastIndex(text, "sleep ")
	if !sleepCommand.MatchString(text[max(0, at-reach):min(len(text), at+reach)]) {
		return 0
	}
	return strings.Count(text[:at], "\n") + 1
}

// isShorter reports whether a listing stops before the last counter of an earlier one, or within it.
func isShorter(listing, earlier string) bool {
	counted := func(text string) []string {
		return slices.DeleteFunc(strings.Fields(strings.ReplaceAll(text, ": ", ":")), func(word string) bool {
			return !strings.Contains(word, ":") || word[len(word)-1] < '0' || word[len(word)-1] > '9'
		})
	}
	now, before := counted(listing), counted(earlier)
	if len(now) == 0 || len(before) == 0 {
		return len(before) > 0
	}
	last, lastBefore := now[len(now)-1], before[len(before)-1]
	if name := func(word string) string { return strings.TrimRight(word, "0123456789") }; name(last) != name(lastBefore) {
		return len(now) < len(before)
	}
	return len(last) < len(lastBefore) && strings.HasSuffix(listing, last)
}
