package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/vote"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "fabric/outlier", Class: ClassConfig,
			Summary:    "A device differs from most others of its role in firmware, GID index, DCQCN settings, thresholds or alpha (a warning).",
			Needs:      "three or more devices of one role",
			Why:        "A device that is valid but different behaves differently under load, and defaults change between models and releases.",
			FirstCheck: "Ask whether the difference is meant. For a GID index, see whether NCCL_IB_GID_INDEX or the like pins one.",
			Fix:        "Give the device the value that its peers have. Select GIDs by address, never by index.",
		}},
		whole: []func(*audit){oddOnesOut},
	})
}

// leastPeers is the smallest group in which a majority means something.
const leastPeers = 3

// trait is one setting, among the devices that should share its value.
type trait struct{ group, name string }

// setting is one device's value of a trait.
type setting struct {
	about  subject
	value  string
	source fabric.Source
}

// poll holds each trait's values, with one vote for each device and value.
type poll struct {
	votes map[trait][]setting
	order []trait
}

func cast[T any](p *poll, about subject, t trait, fact fabric.Fact[T]) {
	if !fact.Known() {
		return
	}
	value := fmt.Sprint(fact.Value())
	votes := p.votes[t]
	for i := len(votes) - 1; i >= 0 && votes[i].about.device == about.device; i-- {
		if votes[i].value == value {
			return
		}
	}
	if votes == nil {
		p.order = append(p.order, t)
	}
	p.votes[t] = append(votes, setting{about, value, fact.Source()})
}

func oddOnesOut(a *audit) {
	if len(a.model.Devices) < leastPeers {
		return
	}
	votes := &poll{votes: map[trait][]setting{}}
	for _, d := range a.model.Devices {
		role := a.roleOf(d)
		for _, p := range d.Ports {
			if end := (port{fabric.Endpoint{Device: d, Port: p}, a.view}); a.inScope[p] && d.Kind == fabric.Host {
				end.castHostTraits(votes)
			} else if a.inScope[p] {
				end.castSwitchTraits(votes, role)
			}
		}
	}
	for _, t := range votes.order {
		a.reportOutliers(t, votes.votes[t])
	}
}

func (a *view) roleOf(d *fabric.Device) string {
	role := d.Role.Value()
	if role == "" && slices.Contains(a.edges, d) {
		role = "edge"
	}
	return string(d.OS) + " " + role
}

func (p port) castHostTraits(votes *poll) {
	about, rdma := subjectOf(p.Endpoint), p.rdma()
	family := string(cmp.Or(rdma.Driver, p.nic().Driver))
	firmware := fabric.Map(p.nic().Firmware.Or(rdma.Firmware), func(text string) string {
		version, _, _ := strings.Cut(text, " ") // the board's ID follows
		return version
	})
	generation := ""
	if driver.Of(fabric.Driver(family)).FirmwareNamesGeneration {
		generation, _, _ = strings.Cut(firmware.Value(), ".")
	}
	cast(votes, about, trait{family + generation, "the firmware"}, firmware)
	if best, ok := bestGID(rdma.GIDs.Value()); ok {
		cast(votes, about, trait{family + " " + p.Port.Name, "the index of the RoCEv2 GID"}, fabric.Known(best.Index, rdma.GIDs.Source()))
	}
	for _, name := range slices.Sorted(maps.Keys(rdma.Congestion.Parameters)) {
		cast(votes, about, trait{family + " " + p.Port.Speed.Value().String(), "DCQCN's " + name}, rdma.Congestion.Parameters[name])
	}
}

func (p port) castSwitchTraits(votes *poll, role string) {
	cast(votes, subject{device: p.Device.Name, kind: fabric.Switch}, trait{role, "the OS version"}, p.Device.Version)
	about, class := subjectOf(p.Endpoint), p.roceClass()
	group := role + " " + p.Port.Speed.Value().String()
	cast(votes, about, trait{group, "Kmin"}, class.ECN.Min)
	cast(votes, about, trait{group, "Kmax"}, class.ECN.Max)
	cast(votes, about, trait{group, "Pmax"}, class.ECN.Pmax)
	cast(votes, about, trait{group, "the pause threshold"}, class.Buffer.PauseAt)
	cast(votes, about, trait{group, "alpha"}, fabric.Map(class.Buffer.Alpha, func(alpha float64) string {
		if alpha > 0 && alpha < 1 {
			return "1/" + strconv.FormatFloat(1/alpha, 'g', 4, 64)
		}
		return strconv.FormatFloat(alpha, 'g', 4, 64)
	}))
	cast(votes, about, trait{group + " " + p.Port.Cable.Value().String() + " " + p.Device.Platform.Value(), "the headroom"}, class.Buffer.Headroom)
}

// reportOutliers names each value that at most a third of the devices have,
// when another has a majority. Two that are both common are a design.
func (a *audit) reportOutliers(t trait, votes []setting) {
	var ballot vote.Ballot[string]
	devices := map[string]bool{}
	for _, v := range votes {
		devices[v.about.device] = true
		ballot.Cast(1, v.value)
	}
	usual, _ := ballot.Winner()
	if len(devices) < leastPeers || 2*ballot.Votes(usual) <= len(devices) {
		return
	}
	for _, v := range votes {
		if v.value != usual && 3*ballot.Votes(v.value) <= len(devices) {
			o := warn(t.name+" differs from that of most devices of the same role").
				want("%s, as on %d of %d", usual, ballot.Votes(usual), len(devices)).got("%s", v.value).from(v.source)
			a.report("fabric/outlier", v.about, o)
		}
	}
}
