package input

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
)

var (
	// timeOfDay matches "11:00:10.5" and "11時00分10秒". dottedTime, for "11.00.10", is tried only after it.
	timeOfDay  = lazyregexp.MustCompile(`(\d{1,2})(?::|[時时시] ?)(\d\d)(?::|[分분] ?)(\d\d)(?:[.,](\d{1,9}))?`)
	dottedTime = lazyregexp.MustCompile(`(?:^| )(\d{1,2})\.(\d\d)\.(\d\d)()(?: |$)`)
	zoneOffset = lazyregexp.MustCompile(`(?:^| |UTC|GMT)([+-])(\d\d):?(\d\d)?(?: |$)`)
)

// monthNames holds how the names of each month start, in the languages of Europe and in Indonesian.
// The longest start that fits a word decides.
var monthNames = [12]string{
	"jan jän ene gen xan ian sty led oca tammi янв січ яну ιαν",
	"feb fév fev lut úno şub helmi фев лют φεβ",
	"mar mär mrt maa már bře maalis мар бер μαρ μάρ",
	"apr abr avr ápr kwi dub nis huhti апр кві απρ",
	"may mai mag mei maj máj kvě touko мая май тра μαΐ μαι μάι",
	"jun juin giu jún iun cze čen červn červen haz kesä июн чер юни ιουν ιούν",
	"jul juil lug júl iul lip čec červenc červenec tem heinä июл лип юли ιουλ ιούλ",
	"aug ago aoû agu ağu sie srp elo авг сер αυγ αύγ",
	"sep set sze wrz zář eyl syys сен вер сеп σεπ",
	"oct okt ott out paź říj eki loka окт жов οκτ",
	"nov noi lis kas marras ноя лис ное νοε νοέ",
	"dec dez déc dic des gru pro ara joulu дек гру δεκ",
}

// zoneHours holds the abbreviations that have one meaning. CST, IST and others that have several are read as UTC.
var zoneHours = map[string]float64{
	"WEST": 1, "BST": 1, "CET": 1, "WAT": 1, "CEST": 2, "EET": 2, "SAST": 2, "CAT": 2, "EEST": 3, "MSK": 3, "IDT": 3, "EAT": 3,
	"PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "AEST": 10, "ACDT": 10.5, "AEDT": 11,
	"NZST": 12, "NZDT": 13, "NDT": -2.5, "ADT": -3, "NST": -3.5, "AST": -4, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6,
	"MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10,
}

// ParseTime reads what `date` prints, in most languages. It returns zero for anything else, and for
// a date such as 01/02/2026, which may be in either month.
func ParseTime(text string) time.Time {
	if at, ok := parseEpoch(text); ok {
		return at
	}
	const longestDate = 120
	if len(text) > longestDate {
		return time.Time{}
	}
	at := timeOfDay.FindStringSubmatchIndex(text)
	if at == nil {
		if at = dottedTime.FindStringSubmatchIndex(text); at == nil {
			return time.Time{}
		}
	}
	part := func(i int) string { return text[max(at[2*i], 0):max(at[2*i+1], 0)] }
	hour, minute, second := atoi(part(1)), atoi(part(2)), atoi(part(3))
	offset, after := cutOffset(text[at[1]:])
	rest := text[:at[0]] + " " + after
	words := strings.FieldsFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, word := range words {
		offset += time.Duration(zoneHours[word] * float64(time.Hour))
	}
	switch half := strings.NewReplacer(".", "", " ", "").Replace(strings.ToLower(after)); {
	case strings.HasPrefix(half, "pm") || containsAny(rest, "下午", "午後", "오후"):
		hour = hour%12 + 12
	case strings.HasPrefix(half, "am") || containsAny(rest, "上午", "午前", "오전"):
		hour %= 12
	}
	year, month, day := calendarDay(rest, words)
	parsed := time.Date(year, time.Month(month), day, hour, minute, second, nanoseconds(part(4)), time.UTC)
	if year < 1970 || year > 2200 || int(parsed.Month()) != month || parsed.Day() != day || parsed.Minute() != minute {
		return time.Time{}
	}
	return parsed.Add(-offset)
}

// parseEpoch reads what `date +%s.%N` prints. A `date` without nanoseconds leaves "N" or "%N" in their place.
func parseEpoch(text string) (time.Time, bool) {
	whole, fraction, hasFraction := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(text, ".N"), ".%N"), ".")
	if len(whole) < 9 || len(whole) > 11 || !isDigits(whole) || hasFraction && (len(fraction) > 9 || !isDigits(fraction)) {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	return time.Unix(seconds, int64(nanoseconds(fraction))).UTC(), true
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// cutOffset removes a zone such as "+0530" from what follows the time of day.
func cutOffset(text string) (offset time.Duration, rest string) {
	match := zoneOffset.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}
	if offset = time.Duration(atoi(match[2])*60+atoi(match[3])) * time.Minute; match[1] == "-" {
		offset = -offset
	}
	return offset, strings.Replace(text, match[0], " ", 1)
}

// calendarDay reads a date from which the time and the zone were taken. It returns zeros if it cannot.
func calendarDay(text string, words []string) (year, month, day int) {
	numbers := digitRuns.FindAllString(text, 5)
	yearAt := slices.IndexFunc(numbers, func(n string) bool { return len(n) == 4 })
	if yearAt < 0 {
		return 0, 0, 0
	}
	year = atoi(numbers[yearAt])
	if numbers = slices.Delete(numbers, yearAt, yearAt+1); len(numbers) == 1 {
		return year, monthAmong(words), atoi(numbers[0])
	}
	if len(numbers) != 2 {
		return 0, 0, 0
	}
	first, second := atoi(numbers[0]), atoi(numbers[1])
	switch {
	case yearAt == 0 || second > 12:
		return year, first, second
	case first > 12 || first == second || !strings.Contains(text, "/"):
		return year, second, first
	}
	return 0, 0, 0
}

// monthAmong takes the last word that fits, because the weekday comes first, and "mar" is a Tuesday in several languages.
func monthAmong(words []string) (month int) {
	for _, word := range words {
		if len(word) <= 4 && word == strings.ToUpper(word) && strings.HasSuffix(word, "T") && word != "OCT" {
			continue // a zone
		}
		word, longest := strings.ToLower(word), 0
		for i, names := range monthNames {
			for start := range strings.FieldsSeq(names) {
				if len(start) > longest && strings.HasPrefix(word, start) {
					month, longest = i+1, len(start)
				}
			}
		}
	}
	return month
}

func nanoseconds(fraction string) int { return atoi((fraction + "000000000")[:9]) }

// atoi reads digits that a pattern has matched, and takes none for zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
