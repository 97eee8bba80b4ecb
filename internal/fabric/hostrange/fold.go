package hostrange

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// foldable admits no character that a range could be confused with.
func foldable(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./-", r)
	})
}

// numbersIn returns where each run of digits starts and ends.
func numbersIn(name string) (places [][2]int) {
	for at := range len(name) {
		switch last := len(places) - 1; {
		case name[at] < '0' || name[at] > '9':
		case last >= 0 && places[last][1] == at:
			places[last][1]++
		default:
			places = append(places, [2]int{at, at + 1})
		}
	}
	return places
}

// shapeOf puts one mark in place of each number.
func shapeOf(name string) string {
	for _, place := range slices.Backward(numbersIn(name)) {
		name = name[:place[0]] + "#" + name[place[1]:]
	}
	return name
}

// frame is what stands around the number that varies.
type frame struct{ before, after string }

// Fold writes names as ranges with commas between them, in order and without repeats.
func Fold(names []string) string { return strings.Join(Ranges(names), ",") }

// Ranges is Fold, with each range by itself.
func Ranges(names []string) (ranges []string) {
	shapes := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if shape := shapeOf(name); shape != name && foldable(name) {
			shapes[shape] = append(shapes[shape], name)
		} else {
			ranges = append(ranges, name)
		}
	}
	for _, alike := range shapes {
		for around, numbers := range fewestFrames(alike) {
			ranges = append(ranges, around.before+foldNumbers(numbers)+around.after)
		}
	}
	slices.Sort(ranges)
	return ranges
}

// fewestFrames finds which of the numbers in names of one shape is best left to vary.
func fewestFrames(names []string) (fewest map[frame][]string) {
	places := make([][][2]int, len(names))
	for i, name := range names {
		places[i] = numbersIn(name)
	}
	for varying := range places[0] {
		frames := map[frame][]string{}
		for i, name := range names {
			from, to := places[i][varying][0], places[i][varying][1]
			if to-from > maxDigits {
				from = to - 1
			}
			around := frame{name[:from], name[to:]}
			frames[around] = append(frames[around], name[from:to])
		}
		if fewest == nil || len(frames) <= len(fewest) {
			fewest = frames
		}
	}
	return fewest
}

func foldNumbers(numbers []string) string {
	if len(numbers) == 1 {
		return numbers[0]
	}
	slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var items []string
	for len(numbers) > 0 {
		first, _, _ := parseBound(numbers[0])
		run, length := span{width: len(numbers[0])}, 1
		for length < len(numbers) && numbers[length] == run.format(first+length) {
			length++
		}
		item := numbers[0]
		if length > 1 {
			item += "-" + numbers[length-1]
		}
		items, numbers = append(items, item), numbers[length:]
	}
	return "[" + strings.Join(items, ",") + "]"
}
