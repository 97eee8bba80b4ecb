package eos

import (
	"cmp"
	"strconv"
	"strings"

	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

// keepSpelling records the lines that a plan must edit and put back. A plan writes to the first layer.
func (d device) keepSpelling(p *cli.Port, layers cli.Layers) {
	kept := p.QoS.NamePolicies()
	kept.Watchdog = fabric.WatchdogLines{
		Global: d.root.Get(keyWatchdog + " default timeout").Text(), Action: d.root.Get(keyWatchdog + " action").Text(),
		Recovery: d.root.Get(keyWatchdog + " default recovery-time").Text(), Port: layers[0].Get(keyWatchdog).Text(),
	}
	for number := range fabric.PriorityCount {
		if queues := layers.Child(kindQueue, strconv.Itoa(number)); len(queues) > 0 {
			word, _, _ := strings.Cut(queues[0].Opener.Text(), " ")
			own := layers[0].Child(kindQueue, strconv.Itoa(number))
			kept.Queues = append(kept.Queues, fabric.QueueLines{
				Queue: number, Entry: word, Curve: cmp.Or(own.Get("random-detect ecn"), own.Get("random-detect drop")).Text(),
			})
		}
	}
}
