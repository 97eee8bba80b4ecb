package switches

import "testing"

func TestOwners(t *testing.T) {
	leaf1 := Claim{File: "site/leaf1/config_db.json", Name: "leaf1", Whole: true}
	first, tenth := Claim{File: "all/a.json", Name: "leaf1", Whole: true}, Claim{File: "all/b.json", Name: "leaf10", Whole: true}
	for _, c := range []struct {
		others []Claim
		claim  Claim
		want   string
	}{
		{[]Claim{leaf1}, Claim{File: "site/leaf1/out.txt"}, "leaf1"},
		{[]Claim{leaf1}, Claim{File: "/tmp/plan.json"}, "leaf1"},
		{[]Claim{leaf1}, Claim{File: "log.txt", Name: "LEAF1.example.com"}, "leaf1"},
		{[]Claim{leaf1}, Claim{File: "log.txt", Name: "sonic"}, "leaf1"},
		{[]Claim{leaf1}, Claim{File: "site/leaf1/log.txt", Name: "spine1"}, "spine1"},
		{[]Claim{leaf1}, Claim{File: "site/leaf2/pfc-counters.txt"}, "leaf2"},
		{[]Claim{leaf1}, Claim{File: "site/leaf1/leaf2-pfc.txt"}, "leaf2"},
		{[]Claim{leaf1}, Claim{File: "site/leaf1/other.json", Whole: true}, "other"},
		{[]Claim{first, tenth}, Claim{File: "all/monday_leaf10.txt"}, "leaf10"},
		{[]Claim{first, tenth}, Claim{File: "all/b-lldp.txt"}, "leaf10"},
		{[]Claim{first, tenth}, Claim{File: "all/pfc-counters-2.txt"}, "all"},
		{nil, Claim{File: "tor7/config_db.json", Whole: true}, "tor7"},
		{nil, Claim{File: "qos-tor-7.json"}, "tor-7"},
		{nil, Claim{File: "config_db.json", Whole: true}, "switch"},
	} {
		if got := Owners(append([]Claim{c.claim}, c.others...))[0]; got != c.want {
			t.Errorf("%+v beside %v: got %q, want %q", c.claim, c.others, got, c.want)
		}
	}
}
