package host

import (
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/memo"
	"github.com/rocevet/rocevet/internal/fabric"
)

// routeTopic is routes, policy rules, neighbours and the settings for ARP. The live reader
// takes them all from the kernel, since they belong to its own network namespace.
var routeTopic = topic{
	files: []KernelFile{
		{Scope: OnRDMAHost, Path: SysctlFolder + "/*/arp_ignore", Not: Live, read: readSysctlFile},
		{Scope: OnRDMAHost, Path: SysctlFolder + "/*/arp_announce", Not: Live, read: readSysctlFile},
		{Scope: OnRDMAHost, Path: SysctlFolder + "/*/arp_filter", Not: Live, read: readSysctlFile},
		{Scope: OnRDMAHost, Path: SysctlFolder + "/*/rp_filter", Not: Live, read: readSysctlFile},
	},
	commands: []Command{
		{Scope: OnRDMAHost, Line: "ip route show table all", If: onOwnSysfs},
		{Scope: OnRDMAHost, Line: "ip rule", If: onOwnSysfs},
		{Scope: OnRDMAHost, Line: "ip -6 rule", If: onOwnSysfs + " && [ -d /proc/sys/net/ipv6 ]"},
		{Scope: OnRDMAHost, Line: "ip neigh show nud failed nud incomplete", If: onOwnSysfs},
	},
	formats: []*format{
		{name: "ip route", parse: parseRoutes, command: ipCommand(isRouteListing), content: content{words: isRouteLine}},
		routeAnswer,
		{name: "ip rule", parse: parseRules, command: ipCommand(isRuleListing), content: content{words: isRuleLine}},
		{name: "ip neigh", parse: parseNeighbours, command: ipCommand(isNeighbourListing), content: content{words: isNeighbourLine}},
		ifconfig,
		{name: "route -n", parse: parseRouteTable, content: content{markers: []string{"Kernel IP routing table"}}},
		{
			name: "sysctl", command: bareCommand("sysctl"), parse: parseSysctls, content: content{markers: []string{sysctlPrefix}},
			// A file of settings, such as sysctl.conf, does not show what is in force.
			isForeign: func(text string) bool {
				return !strings.Contains(text, sysctlPrefix) || !strings.Contains(text, " = ") || strings.HasPrefix(text, "#")
			},
		},
	},
	describeHost: func(h *host, device *fabric.Device) { device.Routing = h.network.model(h, device) },
}

var (
	noRules      = notSupplied("the policy rules", "ip rule")
	noNeighbours = notSupplied("the neighbour table", "ip neigh")
)

// SysctlFolder has a folder of IPv4 settings for each netdev, and one for "all".
const SysctlFolder = "/proc/sys/net/ipv4/conf"

const sysctlPrefix = "net.ipv4.conf."

// ARPSysctls are the settings in those folders that are judged.
var ARPSysctls = [...]string{"arp_ignore", "arp_announce", "arp_filter", "rp_filter"}

func ipCommand(takes func(args []string) bool) command {
	return command{programs: []input.Program{{Name: "ip", NeedsPrompt: true}}, takes: takes}
}

// network gathers what a host shows of its addresses and routes.
type network struct {
	interfaces statedByName[addressedLink]
	// allInterfaces is true once every netdev was listed with its addresses.
	allInterfaces bool
	tables        statedByName[[]fabric.HostRoute]
	allTables     bool
	rules, rules6 stated[[]fabric.RouteRule]
	unanswered    stated[[]fabric.SilentNeighbour]
	sysctls       statedByName[int] // by "NETDEV/SETTING"
	answers       []fabric.RouteAnswer
}

// addressedLink is a netdev's addresses, with what decides whether it competes for them.
type addressedLink struct {
	addresses     []netip.Prefix
	master        string
	idle, foreign bool
}

// Agrees compares only the addresses, since not every listing shows the rest.
func (l addressedLink) Agrees(other addressedLink) bool {
	return slices.ContainsFunc(l.addresses, func(p netip.Prefix) bool { return slices.Contains(other.addresses, p) }) ||
		len(l.addresses)+len(other.addresses) == 0
}

func (n *network) absorb(other *network) {
	n.allInterfaces, n.allTables = n.allInterfaces || other.allInterfaces, n.allTables || other.allTables
	n.interfaces.absorb(other.interfaces)
	n.tables.absorb(other.tables)
	n.sysctls.absorb(other.sysctls)
	n.rules.absorb(&other.rules)
	n.rules6.absorb(&other.rules6)
	n.unanswered.absorb(&other.unanswered)
	for _, answer := range other.answers {
		n.addAnswer(answer)
	}
}

// maxAddresses is more than a GID table holds. Only a netdev such as kube-ipvs0, which has one for each service, reaches it.
const maxAddresses = 256

// readAddresses takes in a link's addresses. If they are not all of them, those that the input gave before stay.
func (h *host) readAddresses(link *snapshot.Link, all bool, source fabric.Source) {
	index, stacked := strings.CutPrefix(link.Lower, "if")
	l := addressedLink{
		master: strings.Clone(link.Master), foreign: stacked && isDigits(index),
		idle: link.Kind == "dummy" ||
			link.Flags != nil && (!slices.Contains(link.Flags, "LOWER_UP") || slices.Contains(link.Flags, "NOARP")),
	}
	earlier := h.network.interfaces[link.Name]
	if earlier != nil && !all {
		l.addresses = slices.Clone(earlier.own(h).Value().addresses)
	}
	known := len(l.addresses)
	for _, text := range link.Addresses {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().IsGlobalUnicast() && len(l.addresses) < maxAddresses &&
			!slices.Contains(l.addresses, prefix) {
			l.addresses = append(l.addresses, prefix)
		}
	}
	if len(l.addresses) > known || all && earlier != nil {
		h.network.interfaces.of(link.Name).set(h, l, source)
	}
}

func readSysctlFile(f *file) {
	if !f.failed {
		f.h.readSysctl(path.Base(path.Dir(f.path)), path.Base(f.path), f.text, f.from())
	}
}

// parseSysctls reads "net.ipv4.conf.eth0/100.arp_ignore = 1", in which a slash stands for a dot of the name.
func parseSysctls(o *output) {
	for at, line := range o.lines() {
		key, value, _ := strings.Cut(line, " = ")
		if rest, ok := strings.CutPrefix(key, sysctlPrefix); ok && strings.Contains(rest, ".") {
			dot := strings.LastIndexByte(rest, '.')
			o.h.readSysctl(strings.ReplaceAll(rest[:dot], "/", "."), rest[dot+1:], firstWord(value), o.at(at))
		}
	}
}

func (h *host) readSysctl(netdev, setting, text string, source fabric.Source) {
	if value, ok := number(text, 255); ok && slices.Contains(ARPSysctls[:], setting) {
		h.network.sysctls.of(netdev+"/"+setting).set(h, value, source)
	}
}

func (h *host) readRouting(s *snapshot.Routing) {
	for i := range s.Links {
		h.readAddresses(&s.Links[i], true, fabric.Source{What: "netlink " + s.Links[i].Name})
	}
	h.network.allInterfaces = s.Links != nil
	if s.Routes != nil {
		h.readRoutes(s.Routes, allTables, fabric.Source{What: "netlink routes"})
	}
	if s.Rules != nil {
		h.readRules(s.Rules, false, fabric.Source{What: "netlink rules"})
		h.readRules(s.Rules, true, fabric.Source{What: "netlink rules"})
	}
	if s.Neighbours != nil {
		h.readNeighbours(s.Neighbours, true, fabric.Source{What: "netlink neighbours"})
	}
	for name, text := range s.Sysctls {
		readSysctlFile(&file{h: h, path: name, text: text})
	}
}

func (n *network) model(h *host, device *fabric.Device) fabric.HostRouting {
	routing := fabric.HostRouting{
		AllInterfaces: n.allInterfaces, AllTables: n.allTables, Tables: n.tables.facts(h, "the routing table "),
		Rules:      n.rules.fact(h, subject{"the policy rules", h.name}, noRules),
		Rules6:     n.rules6.fact(h, subject{"the policy rules of IPv6", h.name}, nil),
		Unanswered: n.unanswered.fact(h, subject{"the neighbours", h.name}, noNeighbours),
		Answers:    n.answers,
	}
	below := map[string]string{}
	for _, p := range slices.Backward(device.Ports) {
		if p.RDMA != nil {
			below[p.Name] = p.Name
			for _, upper := range p.RDMA.Uppers {
				below[upper.Name] = p.Name
			}
		}
	}
	routing.Interfaces = slices.Grow(routing.Interfaces, len(n.interfaces))
	for _, name := range slices.SortedFunc(maps.Keys(n.interfaces), fabric.CompareNames) {
		link := n.interfaces[name].fact(h, subject{"the addresses", name}, nil)
		routing.AllInterfaces = routing.AllInterfaces && link.Known()
		if l := link.Value(); len(l.addresses) > 0 {
			// The members of a bond or a bridge have no addresses, so a master is a VRF.
			routing.Interfaces = append(routing.Interfaces, fabric.Interface{
				Name: name, Addresses: l.addresses, Port: below[name], VRF: l.master, Idle: l.idle, ARP: n.arp(h, name),
				Source: link.Source(),
			})
		}
	}
	return routing
}

func (n *network) arp(h *host, netdev string) *fabric.ARPSettings {
	if len(n.sysctls) == 0 {
		return nil
	}
	settings := &fabric.ARPSettings{}
	for i, sysctl := range []*fabric.Sysctl{&settings.Ignore, &settings.Announce, &settings.Filter, &settings.ReversePath} {
		if all := n.sysctls["all/"+ARPSysctls[i]]; all != nil {
			sysctl.All = all.fact(h, subject{ARPSysctls[i], h.name}, nil)
		}
		if own := n.sysctls[netdev+"/"+ARPSysctls[i]]; own != nil {
			sysctl.Own = own.fact(h, subject{ARPSysctls[i], netdev}, nil)
		}
	}
	return settings
}

// looksContained reports whether the addresses are those of a container: eth0 leads to another namespace, or every netdev does.
func (n *network) looksContained() bool {
	own := false
	for name, link := range n.interfaces {
		l := link.value()
		if l.foreign && name == "eth0" {
			return true
		}
		own = own || !l.foreign
	}
	return n.allInterfaces && !own
}

// shared returns a copy of a name that many hosts have.
var shared = memo.OfText(func(name string) string { return name })
