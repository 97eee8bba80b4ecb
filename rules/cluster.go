package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/fabric/hostrange"
	"github.com/rocevet/rocevet/internal/judge/likeness"
	"github.com/rocevet/rocevet/internal/render/prose"
	"github.com/rocevet/rocevet/profiles"
)

func init() {
	register(topic{
		rules: []Rule{{
			ID: "cluster/ports", Class: ClassConfig, Since: 2,
			Summary:    "A host has fewer RoCE ports than its role says, or than the hosts like it (a warning).",
			Needs:      "`rdma link`, and a role with `ports` or `port_names`, or three or more hosts of one kind",
			Why:        "A job that uses every rail fails on this host, or runs at the pace of the ports that are left.",
			FirstCheck: "Count the adapters in `lspci`, and read what `dmesg` says of the one that is missing.",
			Fix: "If `lspci` lacks the adapter, power the host off and on, and then reseat or replace it. " +
				"If it is there, cable it and give it its address.",
		}, {
			ID: "cluster/versions", Class: ClassConfig, Since: 2,
			Summary:    "An adapter's firmware or driver is not one that the host's role allows.",
			Needs:      "`ethtool -i`, and a role with `firmware` or `driver`",
			Why:        "The host runs software that the site has not tried, with other defaults and other bugs.",
			FirstCheck: "See whether the host missed a rollout, had an adapter replaced, or still waits for a reboot.",
			Fix:        "Install a version that the role allows, and reboot.",
		}},
		hosts:     []check[device]{{"cluster/ports", portsOfRole}},
		hostPorts: []check[port]{{"cluster/versions", firmwareOfRole}, {"cluster/versions", driverOfRole}},
		across:    []func(*audit){portsOfPeers},
	})
}

// roleOn returns a host's role, or one that asks for nothing.
func (a *view) roleOn(d *fabric.Device) *profiles.Role {
	return cmp.Or(a.views.ofHost[d], &noRole)
}

var noRole profiles.Role

// railsOf returns the ports that count as a host's RoCE ports: those in scope, less any that may be for management.
func (a *view) railsOf(d *fabric.Device) []*fabric.Port {
	return likeness.Rails(matching(d.Ports, func(p *fabric.Port) bool {
		return a.inScope[p] && (a.roles.unsure[p] != bystander || managementSigns(d, p) == 0)
	}))
}

// groupHosts returns the hosts that are meant to be alike.
func (a *view) groupHosts() []*likeness.Group {
	if a.model.Way != nil || len(a.model.Devices) < likeness.LeastPeers {
		return nil
	}
	var hosts []likeness.Host
	for _, d := range a.model.Devices {
		if d.Kind == fabric.Host {
			hosts = append(hosts, likeness.Host{Device: d, Rails: a.railsOf(d), Role: a.roleOn(d).Name})
		}
	}
	return likeness.Groups(hosts)
}

var partialList = fabric.Gap{Detail: "the input may not list every RDMA device", Remedy: "rdma link"}

func countsPorts(role profiles.Role) bool { return role.Ports > 0 || len(role.PortNames) > 0 }

func portsOfRole(d device) outcome {
	if d.model.Way != nil { // the other rails are out of scope
		return outcome{}
	}
	role := d.roleOn(d.Device)
	if role == &noRole && slices.ContainsFunc(d.profile.Roles, countsPorts) {
		return unknown("which ports the host should have", fabric.Gap{
			Detail: "no role of the profile takes it", Remedy: "add the host to the `hosts` of a role",
		})
	}
	if !countsPorts(*role) {
		return outcome{}
	}
	rails := d.railsOf(d.Device)
	named, absent := portsNamedBy(role, d.Device, matching(d.Ports, func(p *fabric.Port) bool { return d.inScope[p] }))
	o := pass("the host has the RoCE ports of its role")
	switch {
	case len(rails) >= role.Ports && len(absent) == 0:
	case !d.AllRDMADevices:
		o = unknown("whether the host has the RoCE ports of its role", partialList).needed()
	default:
		o = fail("the host has fewer RoCE ports than its role").verifiedBy("rdma link")
	}
	return o.want("%s, as the role %s says", prose.Count(max(role.Ports, named), "port"), role.Name).
		got("%s", d.describeRails(rails, absent)).from(d.RDMADevices.Source())
}

// portsNamedBy counts the names under port_names, and returns those that no port answers to.
func portsNamedBy(role *profiles.Role, d *fabric.Device, ports []*fabric.Port) (count int, absent []string) {
	for _, pattern := range role.PortNames {
		names, _ := hostrange.Expand(string(pattern)) // checked when the profile was read
		for _, name := range names {
			wanted := []profiles.Pattern{profiles.Pattern(name)}
			if !slices.ContainsFunc(ports, func(p *fabric.Port) bool { return matchesPort(wanted, d, p) }) {
				absent = append(absent, name)
			}
		}
		count += len(names)
	}
	return count, absent
}

// describeRails gives the count, with the ports that are missing or else those that are there, and any that lie idle.
func (d device) describeRails(rails []*fabric.Port, absent []string) string {
	var present, idle []string
	for _, p := range d.Ports {
		if slices.Contains(rails, p) {
			present = append(present, p.Name)
		} else if d.roles.idle[p] {
			idle = append(idle, p.Name)
		}
	}
	text := prose.Count(len(rails), "port")
	if absent = slices.DeleteFunc(absent, func(name string) bool { return slices.Contains(idle, name) }); len(absent) > 0 {
		text += ", without " + strings.Join(absent, ", ")
	} else if len(present) > 0 {
		text += " (" + strings.Join(present, ", ") + ")"
	}
	if len(idle) > 0 {
		text += "; no link and no address on " + strings.Join(idle, ", ")
	}
	return text
}

// portsOfPeers speaks for the hosts whose role, if they have one, does not say how many ports they need.
func portsOfPeers(a *audit) {
	for _, g := range a.hostGroups() {
		if len(g.Hosts) < likeness.LeastPeers || 2*g.Whole <= len(g.Hosts) {
			continue
		}
		for _, h := range g.Hosts {
			if countsPorts(*a.roleOn(h.Device)) {
				continue
			}
			o := pass("the host has as many RoCE ports as the hosts like it")
			absent := slices.DeleteFunc(slices.Clone(g.Rails), func(name string) bool {
				p := h.Port(name)
				// An excluded port is not missed.
				return p != nil && (slices.Contains(h.Rails, p) || matchesPort(a.profileOn(h.Device).Scope.Exclude, h.Device, p))
			})
			switch {
			case len(h.Rails) >= len(g.Rails) || len(absent) == 0:
				absent = nil
			case !h.AllRDMADevices:
				o = unknown("whether the host has as many RoCE ports as the hosts like it", partialList)
			default:
				o = warn("the host has fewer RoCE ports than the hosts like it").verifiedBy("rdma link")
			}
			o = o.want("%s, as on %d of %d hosts", prose.Count(len(g.Rails), "port"), g.Whole, len(g.Hosts)).
				got("%s", device{h.Device, a.view}.describeRails(h.Rails, absent)).from(h.RDMADevices.Source())
			a.report("cluster/ports", subject{device: h.Name, kind: fabric.Host}, o)
		}
	}
}

func firmwareOfRole(p port) outcome {
	role := p.roleOn(p.Device)
	return allowedBy(role, role.Firmware, "the firmware", likeness.Firmware(p.Port), p.nic().Firmware.Value())
}

func driverOfRole(p port) outcome {
	role, nic := p.roleOn(p.Device), p.nic()
	name := nic.DriverName.Value()
	if fitsAny(role.Driver, name) {
		return allowedBy(role, role.Driver, "the driver", nic.DriverName, "")
	}
	return allowedBy(role, role.Driver, "the driver", nic.DriverVersion, name+" "+nic.DriverVersion.Value())
}

// allowedBy judges a version, which a role may also give in its long form.
func allowedBy(role *profiles.Role, allowed []profiles.Pattern, what string, version fabric.Fact[string], long string) outcome {
	if len(allowed) == 0 {
		return outcome{}
	}
	if !version.Known() {
		return unknown(what+"'s version", version.Gap()).needed()
	}
	o := pass(what + " is one that the role allows")
	if !fitsAny(allowed, version.Value()) && !fitsAny(allowed, long) {
		o = fail(what + " is not one that the role allows")
	}
	names := make([]string, len(allowed))
	for i, pattern := range allowed {
		names[i] = string(pattern)
	}
	return o.want("%s, as the role %s says", strings.Join(names, " or "), role.Name).got("%s", version.Value()).from(version.Source())
}

func fitsAny(patterns []profiles.Pattern, text string) bool {
	return text != "" && slices.ContainsFunc(patterns, func(pattern profiles.Pattern) bool { return pattern.Match(text) })
}
