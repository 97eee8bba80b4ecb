package cliconfig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Lifetime is how long an entry of the MAC or ARP table lasts.
type Lifetime = fabric.Fact[time.Duration]

// LifetimeOf reads a statement's seconds, or gives the system's default.
func (b *Builder) LifetimeOf(seconds *Statement, byDefault time.Duration) Lifetime {
	if seconds == nil {
		return fabric.Known(byDefault, b.Default("ageing"))
	}
	return fabric.Known(time.Duration(seconds.Int(0))*time.Second, seconds.Source)
}

// RoutedVLANs returns the VLAN interfaces that have an address.
func RoutedVLANs(root *Section) []*Section {
	return slices.DeleteFunc(root.Children(KindInterface), func(s *Section) bool {
		return !strings.HasPrefix(s.Name, "vlan") || s.Get("ip address") == nil
	})
}

// ReportFlooding records timers that make a switch forget a dead host's MAC
// address before its ARP entry. Its packets are then flooded, which in a lossless
// class can deadlock a Clos. It is called after the ports have been added, and
// says nothing of timers that nobody has set.
func (b *Builder) ReportFlooding(mac, arp Lifetime) {
	at := mac.Source()
	if at.Origin == fabric.Defaulted {
		at = arp.Source()
	}
	lossless := slices.ContainsFunc(b.Device.Ports, func(p *fabric.Port) bool { return p.QoS.PFC.Value() != 0 })
	if lossless && at.Origin != fabric.Defaulted && mac.Value() > 0 && mac.Value() < arp.Value() {
		b.Defect(fabric.Defect{Kind: fabric.Misapplied, Object: "the MAC ageing", Source: at, Detail: fmt.Sprintf(
			"MAC entries last %.0f s and ARP entries %.0f s, so packets to a dead host are flooded in the lossless class", mac.Value().
				Seconds(), arp.Value().Seconds())})
	}
}
