package fabric

import (
	"slices"
	"testing"
)

func TestMergeDevicesDoesNotDependOnOrder(t *testing.T) {
	stated := func(mtu Bytes) Fact[Bytes] { return Known(mtu, Source{File: "a"}) }
	implied := Known[Bytes](1500, Source{Origin: Defaulted})
	garbled := Unknown[Bytes](Gap{Reason: NotUnderstood})
	for _, c := range []struct {
		name  string
		facts []Fact[Bytes]
		want  Bytes // zero for unknown
		notes bool
	}{
		{"one states it", []Fact[Bytes]{{}, stated(9000)}, 9000, false},
		{"both agree", []Fact[Bytes]{stated(9000), stated(9000)}, 9000, false},
		{"stated beats implied", []Fact[Bytes]{implied, stated(9000)}, 9000, false},
		{"a line not understood beats implied", []Fact[Bytes]{implied, garbled}, 0, false},
		{"a conflict", []Fact[Bytes]{stated(1500), stated(9000)}, 0, true},
		{"a third does not settle a conflict", []Fact[Bytes]{stated(1500), stated(9000), stated(9000)}, 0, true},
	} {
		for range 2 {
			model := &Fabric{}
			for i, fact := range c.facts {
				model.Devices = append(model.Devices, &Device{Name: []string{"leaf1", "LEAF1"}[i%2], Kind: Switch, Ports: []*Port{{Name: "swp1", MTU: fact}}})
			}
			model.MergeDevices()
			if got := model.Devices[0].Ports[0].MTU.Value(); len(model.Devices) != 1 || got != c.want || (len(model.Notes) > 0) != c.notes {
				t.Errorf("%s: %d devices, MTU %d, notes %v", c.name, len(model.Devices), got, model.Notes)
			}
			slices.Reverse(c.facts)
		}
	}
}

func TestMergeJoinsReadingsByTime(t *testing.T) {
	whole := series(Column{}, 100, 130).Feeds[0]
	model := &Fabric{}
	for _, reading := range []int{1, 0, 1} {
		feed := &Feed{Columns: whole.Columns, Readings: whole.Readings[reading : reading+1]}
		model.Devices = append(model.Devices, &Device{Name: "leaf1", Ports: []*Port{{Name: "swp1", Counters: Counters{Feeds: []*Feed{feed}}}}})
	}
	model.MergeDevices()
	if got := model.Devices[0].Ports[0].Counters.Growth(CNPSent.Total()); got.Value().Count != 30 {
		t.Errorf("got %+v (%v)", got.Value(), got.Gap())
	}
}
