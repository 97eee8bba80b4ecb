package rules

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

func TestNoMessageNamesAPortOrADevice(t *testing.T) {
	names := regexp.MustCompile(`\b(eth\d|swp[a-z]|mlx5_\d|node\d|leaf\d|spine\d|bond\d)\b`)
	profile := bufferProfile(t, "")
	for _, c := range slices.Concat(configCases, trafficCases, fabricCases, drbdCases, kernelStorageCases) {
		s := newSite()
		c.alter(s)
		for _, f := range s.judge(profile, Options{}).Findings {
			if name := names.FindString(f.Message); name != "" {
				t.Errorf("%s, %s: %s names %s: %s", c.rule, c.name, f.Rule, name, f.Message)
			}
		}
	}
}

func TestOneCauseOnManyPortsHasOneMessage(t *testing.T) {
	s := newSite()
	s.host.Ports, s.model.Devices = nil, []*fabric.Device{s.host}
	for i := range 32 {
		p := healthyNIC(fmt.Sprint("eth", i))
		p.RDMA.Device, p.NIC.BusAddress = fmt.Sprint("mlx5_", i), stated(fmt.Sprintf("0000:%02x:00.0", i))
		denied := func(what string) fabric.Gap {
			return fabric.Gap{Reason: fabric.Denied, Detail: what + ": permission denied"}
		}
		p.QoS.PFC = fabric.Unknown[fabric.PrioritySet](denied("cannot read DCB of " + p.Name))
		p.RDMA.GIDs = fabric.Unknown[[]fabric.GID](denied("/sys/class/infiniband/" + p.RDMA.Device + "/ports/1/gids"))
		p.NIC.PCIe = fabric.Unknown[fabric.PCIeLink](denied("/sys/bus/pci/devices/" + p.NIC.BusAddress.Value()))
		p.MTU = statedBytes(1500 + fabric.Bytes(i))
		s.host.Ports = append(s.host.Ports, p)
	}
	messages, found := map[string]string{}, map[string]bool{}
	for _, f := range s.judge(bufferProfile(t, ""), Options{}).Findings {
		key := f.Rule + " " + string(f.Status)
		if first, seen := messages[key]; seen && first != f.Message {
			t.Fatalf("%s says both %q and %q", key, first, f.Message)
		}
		messages[key], found[f.Found] = f.Message, true
	}
	if !found["cannot tell which priorities have PFC: cannot read DCB of eth31: permission denied"] {
		t.Error("the text with the port's name is lost")
	}
}
