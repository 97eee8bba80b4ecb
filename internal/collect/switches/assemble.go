package switches

import (
	"maps"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
)

// assemble adds one device for each switch that the parts are about.
func assemble(families []*family, parts []*claimed, model *fabric.Fabric) {
	for _, f := range families {
		findOwners(slices.DeleteFunc(slices.Clone(parts), func(p *claimed) bool { return p.family != f }))
	}
	a := assembler{families: families, model: model, shelf: newShelf(parts), described: map[*fabric.Device]topology.Descriptions{}}
	for _, p := range parts {
		p.Block.At = p.taken()
		model.Notes = append(model.Notes, p.Notes...)
	}
	parts = slices.DeleteFunc(parts, func(p *claimed) bool { return p.Role == PlatformTable })
	groups := fabric.GroupByDevice(parts, func(p *claimed) string { return p.owner })
	clear(parts)
	for i := range groups {
		a.addSwitch(groups[i])
		groups[i] = nil
	}
	a.namePortsOfNeighbours()
	topology.ReadDescriptions(a.described)
	model.Notes = append(model.Notes, a.shelf.notes()...)
}

type assembler struct {
	families  []*family
	model     *fabric.Fabric
	shelf     *shelf
	described map[*fabric.Device]topology.Descriptions
	// listingDescriptions are the switches of a system that ListsDescriptions.
	listingDescriptions []*fabric.Device
}

// addSwitch builds a device from each full configuration, merges them, and then
// adds what the switch reports of itself.
func (a *assembler) addSwitch(parts []*claimed) {
	name := parts[max(0, slices.IndexFunc(parts, func(p *claimed) bool { return p.Role == Whole }))].owner
	var configured, others []*fabric.Device
	var used []*Part
	listsDescriptions, descriptions := false, topology.Descriptions{}
	for _, f := range a.families {
		own := slices.DeleteFunc(slices.Clone(parts), func(p *claimed) bool { return p.family != f })
		if len(own) == 0 {
			continue
		}
		system, kept := a.chooseSystem(name, own)
		kept, notes := withoutOutdated(name, kept)
		a.model.Notes = append(a.model.Notes, notes...)
		used, listsDescriptions = append(used, kept...), listsDescriptions || system.ListsDescriptions
		for _, draft := range draftsOf(name, kept) {
			built := a.build(system, draft)
			if maps.Copy(descriptions, built.Descriptions); len(draft.Configs()) > 0 {
				configured = append(configured, built.Device)
			} else {
				others = append(others, built.Device)
			}
		}
	}
	if len(configured) > 1 && !slices.ContainsFunc(used, func(p *Part) bool { return p.Role == Whole && p.copy == UnstatedCopy }) {
		merged, notes := fabric.MergeListings(configured...)
		configured, a.model.Notes = []*fabric.Device{merged}, append(a.model.Notes, notes...)
	}
	device, notes := fabric.Merge(append(configured, others...)...)
	device.Collections = collectionsOf(used)
	var reports []*Report
	for _, p := range used {
		device.Version, device.Platform = device.Version.Or(p.Version), device.Platform.Or(p.Platform)
		if p.Report != nil {
			reports = append(reports, p.Report)
		}
	}
	a.model.Devices, a.described[device] = append(a.model.Devices, device), descriptions
	a.model.Notes = append(append(a.model.Notes, notes...), apply(device, reports)...)
	if listsDescriptions {
		a.listingDescriptions = append(a.listingDescriptions, device)
	}
}

func (a *assembler) build(system System, draft Draft) Built {
	draft.Table = a.shelf.find(draft)
	built := system.Build(draft)
	built.Device.Name, built.Device.Kind, built.Device.OS = draft.Name, fabric.Switch, system.OS
	a.model.Notes = append(a.model.Notes, built.Notes...)
	return built
}

// chooseSystem lets configurations outweigh reports, and one that names itself
// outweigh all else. It leaves out the parts that are certainly another system's.
func (a *assembler) chooseSystem(name string, parts []*claimed) (system System, kept []*Part) {
	systems := parts[0].family.systems
	totals := make([]int, len(systems))
	for _, p := range parts {
		weight := 1
		if p.Role != Shown && p.Hostname != "" && p.Evidence >= CertainEvidence {
			weight = 100
		}
		for i, evidence := range p.evidence {
			totals[i] += weight * evidence
		}
	}
	chosen := slices.Index(totals, slices.Max(totals))
	for _, p := range parts {
		if p.Evidence < CertainEvidence || p.evidence[chosen] >= CertainEvidence {
			kept = append(kept, &p.Part)
			continue
		}
		text := "is for another system than the rest of " + name + ", and was left out"
		a.model.Notes = append(a.model.Notes, NoteAt(fabric.NoteConflict, p.Block.Source(p.Block.Line, ""), text))
	}
	return systems[chosen], kept
}

// draftsOf returns a draft for each full configuration, or one without.
func draftsOf(name string, parts []*Part) (drafts []Draft) {
	draft := Draft{Name: name}
	var stored, plans []*Part
	for _, p := range parts {
		switch {
		case p.Role == Whole:
		case p.Role == Shown:
			draft.Shown = append(draft.Shown, p)
		case IsChangeFile(p.Block.File):
			plans = append(plans, p)
		case p.copy == Startup:
			stored = append(stored, p)
		default:
			draft.Changes = append(draft.Changes, p)
		}
	}
	draft.Changes = slices.Concat(stored, draft.Changes, plans)
	for _, p := range parts {
		if p.Role == Whole {
			drafts = append(drafts, draft)
			drafts[len(drafts)-1].Base = p
		}
	}
	if drafts == nil {
		return []Draft{draft}
	}
	return drafts
}

// namePortsOfNeighbours puts a port's name where a table gave its description.
func (a *assembler) namePortsOfNeighbours() {
	if len(a.listingDescriptions) == 0 {
		return
	}
	var ports fabric.Directory[map[string]string] // by description, or "" if several have it
	for device, descriptions := range a.described {
		named := map[string]string{}
		for port, description := range descriptions {
			if _, taken := named[description]; taken {
				port = ""
			}
			named[description] = port
		}
		ports.Add(device.Name, named)
	}
	for _, device := range a.listingDescriptions {
		for _, port := range device.Ports {
			for i, n := range port.Neighbours {
				if name := ports.Get(n.Device)[n.Port]; name != "" {
					port.Neighbours[i].Port = name
				}
			}
		}
	}
}
