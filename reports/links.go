package reports

import (
	"cmp"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/judge/ruleid"
	"github.com/rocevet/rocevet/rules"
)

// badLink is a cable that a technician should look at, with its gravest finding.
type badLink struct {
	Host       string       `json:"host"`
	Port       string       `json:"port"`
	Switch     string       `json:"switch,omitempty"`
	SwitchPort string       `json:"switch_port,omitempty"`
	Serial     string       `json:"cable_serial,omitempty"`
	Status     rules.Status `json:"status"`
	Rule       string       `json:"rule"`
	Found      string       `json:"found"`
	Message    string       `json:"message"`

	// What orders the links of one status.
	faults int
	downs  uint64
	rawBER float64
}

// worstLinks returns the hosts' cables that flap, lose frames or have a weak signal, the worst first.
// A fault that the switch's end counts goes to the host's cable too.
func (r Report) worstLinks() (links []*badLink) {
	type place struct{ device, port string }
	faults := map[place][]*rules.Finding{}
	for i := range r.Result.Findings {
		f := &r.Result.Findings[i]
		if (f.Status == rules.Fail || f.Status == rules.Warn) && ruleid.Among(f.Rule, ruleid.LinkFlaps, ruleid.LinkSignal, ruleid.LinkErrors) {
			faults[place{f.Device, f.Port}] = append(faults[place{f.Device, f.Port}], f)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	peers := map[*fabric.Port]fabric.Endpoint{}
	for _, l := range r.Model.Links {
		peers[l.A.Port], peers[l.B.Port] = l.B, l.A
	}
	for _, d := range r.Model.Devices {
		for _, p := range d.Ports {
			if p.NIC == nil {
				continue
			}
			far := place{}
			if peer, linked := peers[p]; linked {
				far = place{peer.Device.Name, peer.Port.Name}
			} else if len(p.Neighbours) > 0 {
				far = place{p.Neighbours[0].Device, p.Neighbours[0].Port}
			}
			own := slices.Concat(faults[place{d.Name, p.Name}], faults[far])
			if len(own) == 0 {
				continue
			}
			gravest := slices.MaxFunc(own, func(a, b *rules.Finding) int { return a.Status.Compare(b.Status) })
			links = append(links, &badLink{
				Host: d.Name, Port: p.Name, Switch: far.device, SwitchPort: far.port, Serial: p.NIC.Signal().Module.Value().Serial,
				Status: gravest.Status, Rule: gravest.Rule, Found: gravest.Found, Message: gravest.Message,
				faults: len(own), downs: p.Counters.Growth(fabric.LinkDowns.Total()).Value().Count, rawBER: p.RawBER().Value(),
			})
		}
	}
	slices.SortStableFunc(links, func(a, b *badLink) int {
		return cmp.Or(b.Status.Compare(a.Status), cmp.Compare(b.downs, a.downs), b.faults-a.faults, cmp.Compare(b.rawBER, a.rawBER))
	})
	return links
}

// shownLinks is how many links text lists.
const shownLinks = 20

// worstLinks writes one line for each cable. The report of a single host has said it all already.
func (p page) worstLinks(r Report) {
	links := r.worstLinks()
	if r.Result.Coverage.Hosts < 2 || len(links) == 0 {
		return
	}
	p.line("")
	p.line("Worst links, for the technician:")
	for _, l := range links[:min(len(links), shownLinks)] {
		far := "an unknown switch port"
		if l.Switch != "" {
			far = l.Switch + " " + l.SwitchPort
		}
		p.line("  %s %s to %s, cable serial %s: %s (%s)", l.Host, l.Port, far, cmp.Or(l.Serial, "unknown"), l.Message, l.Found)
	}
	if len(links) > shownLinks {
		p.line("  and %d more; --format json lists them all", len(links)-shownLinks)
	}
}
