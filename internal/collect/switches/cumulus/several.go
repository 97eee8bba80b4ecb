package cumulus

import (
	"slices"
	"strings"
)

// bySwitch cuts the statements of a file that holds the configurations of several switches, one after
// the other. A second hostname with no port's settings of its own only renames the switch.
func bySwitch(statements []statement) (configurations [][]statement) {
	for {
		first := slices.IndexFunc(statements, func(s statement) bool { return s.hostname() != "" })
		if first < 0 {
			break
		}
		second := first + slices.IndexFunc(statements[first:], func(s statement) bool {
			return s.hostname() != "" && s.hostname() != statements[first].hostname()
		})
		if second < first {
			break
		}
		cut := startOfNext(statements, first, second)
		if !slices.ContainsFunc(statements[cut:], func(s statement) bool { return s.words[0] == "interface" }) {
			break
		}
		configurations, statements = append(configurations, statements[:cut]), statements[cut:]
	}
	return append(configurations, statements)
}

// startOfNext finds where the configuration with the second hostname starts. NVUE prints its top-level
// words in alphabetical order, and a file in any other order is taken to have the same one twice.
func startOfNext(statements []statement, first, second int) int {
	sorted := slices.IsSortedFunc(statements[:first+1], func(a, b statement) int { return strings.Compare(a.words[0], b.words[0]) })
	for i := first + 1; i < second && first > 0; i++ {
		opening, word, before := statements[0].words[0], statements[i].words[0], statements[i-1].words[0]
		if opening != "system" && ((sorted && word < before) || (!sorted && word == opening && word != before)) {
			return i
		}
	}
	for second > first+1 && statements[second-1].words[0] == "system" && first > 0 {
		second, first = second-1, first-1
	}
	return second
}

// hostname returns the name that a statement gives the switch, or "".
func (s statement) hostname() string {
	if s.unset || len(s.words) != 3 || s.words[0] != "system" || s.words[1] != "hostname" {
		return ""
	}
	return s.words[2]
}
