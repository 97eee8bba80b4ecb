package switches

import (
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// ParseNumbers reads a list such as "0,3-5" of numbers below limit.
func ParseNumbers(text string, limit int) ([]int, bool) {
	var numbers []int
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 16)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
		if firstErr != nil || lastErr != nil || first > last || int(last) >= limit || len(numbers) > limit {
			return nil, false
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, int(n))
		}
	}
	return numbers, true
}

// ParsePriorities reads a list of priorities, which may be empty.
func ParsePriorities(text string) (fabric.PrioritySet, bool) {
	var set fabric.PrioritySet
	numbers, ok := ParseNumbers(text, fabric.PriorityCount)
	for _, n := range numbers {
		set |= fabric.Priorities(fabric.Priority(n))
	}
	return set, ok || text == ""
}
