package memo

import (
	"strings"
	"testing"
	"unsafe"
)

func TestAResultIsComputedOnceUntilThereAreTooMany(t *testing.T) {
	calls := 0
	double := Of(func(n int) int { calls++; return 2 * n })
	if first, again := double(7), double(7); first != 14 || again != 14 || calls != 1 {
		t.Fatalf("7 was doubled %d times", calls)
	}
	for n := range maxResults {
		if got := double(100 + n); got != 200+2*n {
			t.Fatalf("twice %d is %d", 100+n, got)
		}
	}
	if calls = 0; double(7) != 14 || calls != 1 {
		t.Error("the memory has no bound")
	}
}

func TestATextIsCopiedAndALongOneIsNotKept(t *testing.T) {
	calls := 0
	same := OfText(func(text string) string { calls++; return text })
	file := strings.Repeat("x", 2*maxText)
	for length, wanted := range map[int]int{maxText: 1, maxText + 1: 2} {
		calls = 0
		for range 2 {
			if got := same(file[:length]); got != file[:length] || unsafe.StringData(got) == unsafe.StringData(file) {
				t.Errorf("the result for %d bytes is not a copy", length)
			}
		}
		if calls != wanted {
			t.Errorf("a text of %d bytes was computed %d times, want %d", length, calls, wanted)
		}
	}
}
