package reports

import (
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/rules"
)

func TestAFleetsWorstLinksHaveOneLineEach(t *testing.T) {
	host := func(name, serial, switchPort string) *fabric.Device {
		nic := &fabric.NIC{Physical: &fabric.Signal{Module: fabric.Known(fabric.Module{Serial: serial}, fabric.Source{})}}
		return &fabric.Device{Name: name, Kind: fabric.Host, Ports: []*fabric.Port{
			{Name: "eth0", NIC: nic, Neighbours: []fabric.Neighbour{{Device: "leaf1", Port: switchPort}}},
		}}
	}
	model := &fabric.Fabric{Devices: []*fabric.Device{host("gpu1", "A1", "swp1"), host("gpu2", "B2", "swp2"), host("gpu3", "", "swp3"), host("gpu4", "D4", "swp4")}}
	result := &rules.Result{Coverage: rules.Coverage{Hosts: 4}, Findings: []rules.Finding{
		{Rule: "link/signal", Status: rules.Warn, Device: "gpu1", Port: "eth0", Message: "dim", Found: "-11 dBm"},
		{Rule: "link/signal", Status: rules.Warn, Device: "gpu2", Port: "eth0", Message: "dim", Found: "-12 dBm"},
		{Rule: "link/flaps", Status: rules.Fail, Device: "gpu2", Port: "eth0", Message: "went down", Found: "+3"},
		{Rule: "link/errors", Status: rules.Warn, Device: "leaf1", Port: "swp3", Message: "damaged frames", Found: "+9"},
	}}
	var text strings.Builder
	if err := (Report{Result: result, Model: model}).Write(&text, Text); err != nil {
		t.Fatal(err)
	}
	const want = `Worst links, for the technician:
  gpu2 eth0 to leaf1 swp2, cable serial B2: went down (+3)
  gpu1 eth0 to leaf1 swp1, cable serial A1: dim (-11 dBm)
  gpu3 eth0 to leaf1 swp3, cable serial unknown: damaged frames (+9)
`
	if !strings.HasSuffix(text.String(), want) {
		t.Errorf("got:\n%s", &text)
	}
}
