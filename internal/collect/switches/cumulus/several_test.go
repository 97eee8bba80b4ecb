package cumulus

import (
	"slices"
	"strings"
	"testing"
)

func TestBySwitch(t *testing.T) {
	for text, want := range map[string][]int{
		"bridge x,interface x,system hostname a,vrf x,interface y,system hostname b,vrf y": {4, 3},
		"system hostname a,interface x,system hostname b,interface y":                      {2, 2},
		"qos x,interface x,system hostname a,bridge x,qos y,interface y,system hostname b": {4, 3},
		"interface x,system hostname a,system hostname b":                                  {3},
	} {
		var statements []statement
		for line := range strings.SplitSeq(text, ",") {
			statements = append(statements, statement{words: strings.Fields(line)})
		}
		var got []int
		for _, configuration := range bySwitch(statements) {
			got = append(got, len(configuration))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got configurations of %v statements, want %v", text, got, want)
		}
	}
}
