package fabric

import (
	"slices"
	"testing"
)

func checkParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestParsers(t *testing.T) {
	checkParser(t, ParseSpeed, map[string]Speed{"100G": 100000, "25000Mb/s": 25000, "2.5 GbE": 2500, "1.6T": 1600000}, "", "100", "0G", "-1G", "NaN")
	checkParser(t, ParseMetres, map[string]Metres{"5": 5, "2 km": 2000, "50cm": 0.5}, "far", "-5m", "5 miles")
	checkParser(t, ParseBytes, map[string]Bytes{"9100": 9100, "150KB": 150000, "1.5MiB": 1572864}, "1e99", "KB")
	checkParser(t, ParseFraction, map[string]Fraction{"7%": 0.07, "0.2": 0.2}, "20", "101%")
	checkParser(t, ParseDSCP, map[string]DSCP{"26": 26, "AF31": 26, "cs6": 48, "EF": 46}, "64", "106", "af51", "cs8")
	checkParser(t, ParsePriority, map[string]Priority{"0": 0, "7": 7}, "8", "-1")
}

func TestNamesSortAsPeopleDo(t *testing.T) {
	want := []string{"Ethernet1/2", "Ethernet1/10", "swp2", "swp2s1", "swp10"}
	got := slices.SortedFunc(slices.Values([]string{want[4], want[1], want[3], want[0], want[2]}), CompareNames)
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzParseSpeed(f *testing.F) {
	f.Add("2.5 GbE")
	f.Fuzz(func(t *testing.T, text string) {
		speed, err := ParseSpeed(text)
		if again, _ := ParseSpeed(speed.String()); err == nil && (speed <= 0 || again != speed) {
			t.Errorf("%q gives %d, which reads back as %d", text, speed, again)
		}
	})
}
