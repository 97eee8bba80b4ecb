package nxos

import (
	"cmp"
	"slices"
	"strings"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// keepSpelling records the lines that a plan must edit and put back.
func (d device) keepSpelling(p *cli.Port, policies, layers cli.Layers) {
	kept := p.QoS.NamePolicies()
	kept.Queuing, kept.FourQueues = policies.Get(keyEgress).Name(0), d.fourQueues
	kept.Watchdog = fabric.WatchdogLines{Global: d.root.Get(keyWatchdog).Text(), Port: layers.Get(keyWatchdog).Text()}
	for _, class := range d.root.Child(kindQueuing, kept.Queuing).Children("class") {
		for group := range d.groupsOf(p, kindQueuingMap, class, cli.Queuing).All() {
			kept.Queues = append(kept.Queues, fabric.QueueLines{
				Queue: int(group), Entry: class.Name, Share: class.Get("bandwidth").Text(),
				Curve: cmp.Or(class.Get("random-detect"), class.Get("afd")).Text(),
			})
		}
	}
}

// hasFourQueues goes by the names of the built-in classes: first those of the attached policies, then those of
// every policy. A switch with eight queues may list the classes of both kinds.
func hasFourQueues(root *cli.Section) bool {
	system := root.Child("system qos", "")
	attached := []*cli.Section{root.Child(kindNetwork, system.Get(keyNetwork).Name(0)), root.Child(kindQueuing, system.Get(keyEgress).Name(0))}
	for _, policies := range [][]*cli.Section{attached, slices.Concat(root.Children(kindNetwork), root.Children(kindQueuing))} {
		four := false
		for _, policy := range policies {
			for _, class := range policy.Children("class") {
				if strings.Contains(class.Name, "-8q-") {
					return false
				}
				four = four || (builtInClass.MatchString(class.Name) && !strings.HasPrefix(class.Name, "c-in-"))
			}
		}
		if four {
			return true
		}
	}
	return false
}
