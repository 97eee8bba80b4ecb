package cumulus

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// findDefects adds the faults that show without looking at a port's traffic.
func (b *builder) findDefects() {
	for _, feature := range portFeatures {
		profiles := b.root.find("qos", feature)
		boundInDoubt := slices.ContainsFunc(b.root.find("interface").keys(), func(name string) bool {
			return b.setting(name, "qos", feature, "profile").inDoubt()
		})
		for _, name := range profiles.keys() {
			if defined := profiles.find(name); name != globalProfileName && !b.used[defined] && !profiles.inDoubt() && !boundInDoubt &&
				b.defaults.Known() {
				b.defects[fabric.Defect{Kind: fabric.Unattached, Object: "qos " + feature + " " + name, Source: defined.at}] = true
			}
		}
	}
	for _, name := range b.root.find("qos", featurePFC).keys() {
		pfc := b.root.find("qos", featurePFC, name)
		if xoff, xon := readBytes(pfc.find("xoff-threshold")), readBytes(pfc.find("xon-threshold")); xoff.Known() && xon.Value() > xoff.Value() {
			b.misapplied("qos pfc "+name, "its xon-threshold is above its xoff-threshold", xon.Source())
		}
	}
	for _, bond := range b.bonds {
		if on := read(b.setting(bond, "qos", "pfc-watchdog", "state"), asSwitch); on.Value() {
			b.misapplied("pfc-watchdog on "+bond, "the watchdog works only on a bond's members", on.Source())
		}
	}
}

// The default lifetimes of MAC and ARP entries, in seconds.
const (
	defaultMACAgeing = 1800
	defaultARPLife   = 1080
)

// findFlooding reports a bridge that forgets a dead host before ARP does. Its
// packets are then flooded, and in a lossless class that can deadlock a Clos.
func (b *builder) findFlooding() {
	arp := readOr(b.root.find("system", "global", "arp", "base-reachable-time"), asSeconds, b.defaults, 0)
	arpLife := cmp.Or(arp.Value(), defaultARPLife)
	for _, domain := range b.root.find("bridge", "domain").keys() {
		ageing := readOr(b.root.find("bridge", "domain", domain, "ageing"), asSeconds, b.defaults, defaultMACAgeing)
		if !arp.Known() || !ageing.Known() || ageing.Value() >= arpLife {
			continue
		}
		at := ageing.Source()
		if at.Line == 0 {
			at = arp.Source()
		}
		b.misapplied("the MAC ageing of "+domain, fmt.Sprintf(
			"MAC entries last %d s and ARP entries %d s, so packets to a dead host are flooded in the lossless class", ageing.Value(), arpLife), at)
	}
}

func (b *builder) misapplied(object, detail string, at fabric.Source) {
	b.defects[fabric.Defect{Kind: fabric.Misapplied, Object: object, Detail: detail, Source: at}] = true
}
