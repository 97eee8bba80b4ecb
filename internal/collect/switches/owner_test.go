package switches

import "testing"

func TestOwners(t *testing.T) {
	leaf1 := clue{File: "site/leaf1/config_db.json", Name: "leaf1", Whole: true}
	first, tenth := clue{File: "all/a.json", Name: "leaf1", Whole: true}, clue{File: "all/b.json", Name: "leaf10", Whole: true}
	for _, c := range []struct {
		others []clue
		claim  clue
		want   string
	}{
		{[]clue{leaf1}, clue{File: "site/leaf1/out.txt"}, "leaf1"},
		{[]clue{leaf1}, clue{File: "/tmp/plan.json"}, "leaf1"},
		{[]clue{leaf1}, clue{File: "log.txt", Name: "LEAF1.example.com"}, "LEAF1.example.com"},
		{[]clue{leaf1}, clue{File: "log.txt", Name: "sonic"}, "leaf1"},
		{[]clue{leaf1}, clue{File: "site/leaf1/log.txt", Name: "spine1"}, "spine1"},
		{[]clue{leaf1}, clue{File: "site/leaf2/pfc-counters.txt"}, "leaf2"},
		{[]clue{leaf1}, clue{File: "site/leaf1/leaf2-pfc.txt"}, "leaf2"},
		{[]clue{leaf1}, clue{File: "site/leaf1/other.json", Whole: true}, "other"},
		{[]clue{first, tenth}, clue{File: "all/monday_leaf10.txt"}, "leaf10"},
		{[]clue{first, tenth}, clue{File: "all/b-lldp.txt"}, "leaf10"},
		{[]clue{first, tenth}, clue{File: "all/pfc-counters-2.txt"}, "all"},
		{nil, clue{File: "tor7/config_db.json", Whole: true}, "tor7"},
		{nil, clue{File: "qos-tor-7.json"}, "tor-7"},
		{nil, clue{File: "config_db.json", Whole: true}, "switch"},
	} {
		if got := ownersOf(append([]clue{c.claim}, c.others...))[0]; got != c.want {
			t.Errorf("%+v beside %v: got %q, want %q", c.claim, c.others, got, c.want)
		}
	}
}
