package tuning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// WhatIf supposes another link on every port. A zero field stays as it is.
type WhatIf struct {
	Speed fabric.Speed
	Cable fabric.Metres
	MTU   fabric.Bytes
}

func (w WhatIf) String() string {
	var parts []string
	if w.Speed > 0 {
		parts = append(parts, fmt.Sprint("speed=", w.Speed))
	}
	if w.Cable > 0 {
		parts = append(parts, fmt.Sprint("cable=", w.Cable))
	}
	if w.MTU > 0 {
		parts = append(parts, fmt.Sprint("mtu=", w.MTU))
	}
	return strings.Join(parts, ",")
}

// tuneSupposed plans for the supposed links, and marks what is wrong without them too.
func tuneSupposed(model *fabric.Fabric, profile *profiles.Profile, options Options) Plan {
	whatIf := options.WhatIf
	options.WhatIf = WhatIf{}
	type setting struct {
		place
		name Setting
		of   string
	}
	wrongToday := map[setting]bool{}
	for _, d := range Tune(model, profile, options).Devices {
		for _, c := range d.Changes {
			for _, port := range c.Ports {
				wrongToday[setting{place{d.Name, port}, c.Setting, c.Of}] = true
			}
		}
	}
	supposed := *profile
	supposed.Declare = append(slices.Clip(profile.Declare), profiles.Declaration{Cable: whatIf.Cable})
	plan := Tune(whatIf.imposeOn(model), &supposed, options)
	plan.WhatIf = whatIf.String()
	for i := range plan.Devices {
		d := &plan.Devices[i]
		changes := d.Changes
		d.Changes, d.Files = []SettingChange{}, nil
		d.Remarks = slices.DeleteFunc(d.Remarks, func(r Remark) bool { return r.Kind == Caution })
		for _, c := range changes {
			for _, port := range c.Ports {
				c.Scripted, c.WrongToday = false, wrongToday[setting{place{d.Name, port}, c.Setting, c.Of}]
				d.addChange(port, c.Difference)
			}
			if c.Setting == SettingHeadroom && d.OS == fabric.SONiC && whatIf.Speed > 0 {
				d.remark(Caution, "", "SONiC replaces a profile that it made itself (pg_lossless_*) when the speed changes, and keeps any other")
			}
		}
	}
	return plan
}

// imposeOn returns a copy of the model with the supposed speed and MTU.
func (w WhatIf) imposeOn(model *fabric.Fabric) *fabric.Fabric {
	source := fabric.Source{What: "--what-if"}
	copied := &fabric.Fabric{}
	ends := map[*fabric.Port]fabric.Endpoint{}
	for _, d := range model.Devices {
		device := *d
		device.Ports = nil
		for _, p := range d.Ports {
			port := *p
			if w.Speed > 0 {
				port.Speed = fabric.Known(w.Speed, source)
			}
			if w.MTU > 0 {
				port.MTU = fabric.Known(w.MTU, source)
			}
			device.Ports, ends[p] = append(device.Ports, &port), fabric.Endpoint{Device: &device, Port: &port}
		}
		copied.Devices = append(copied.Devices, &device)
	}
	for _, l := range model.Links {
		copied.Links = append(copied.Links, fabric.Link{A: ends[l.A.Port], B: ends[l.B.Port], Source: l.Source})
	}
	return copied
}
