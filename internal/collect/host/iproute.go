package host

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

// listed returns the words that narrow a listing of one of ip's objects. The object's name may be cut down to least letters.
func listed(args []string, object string, least int) (selectors []string, ok bool) {
	words := operands(args)
	if len(words) == 0 || len(words[0]) < least || !abbreviates(words[0], object) {
		return nil, false
	}
	if words = words[1:]; len(words) == 0 {
		return nil, true
	}
	return words[1:], abbreviates(words[0], "show", "list", "ls")
}

// allTables is what `ip route show table` takes for every table.
const allTables = "all"

// listedTable returns the table that `ip route` shows, and whether it shows all of its routes or only the default ones.
func listedTable(args []string) (table string, whole, ok bool) {
	words, ok := listed(args, "route", 1)
	switch {
	case len(words) == 2 && abbreviates(words[0], "table"):
		return tableName(words[1]), true, ok
	case len(words) == 2 && words[0] == "vrf":
		return "vrf " + words[1], true, ok
	}
	return fabric.MainTable, len(words) == 0, ok && (len(words) == 0 || slices.Equal(words, []string{"default"}))
}

func isRouteListing(args []string) bool {
	_, _, ok := listedTable(args)
	return ok
}

func tableName(text string) string {
	switch text {
	case "254":
		return fabric.MainTable
	case "255":
		return "local"
	case "253":
		return "default"
	}
	return shared(text)
}

func isRouteLine(w []string) bool {
	if len(w) < 3 || w[1] != "via" && w[1] != "dev" {
		return false
	}
	return w[0] == "default" || strings.Contains(w[0], "/") && parsePrefix(w[0]).IsValid()
}

// parsePrefix reads a subnet, or an address as a subnet of one. It returns the unset prefix for anything else.
func parsePrefix(text string) netip.Prefix {
	if strings.Contains(text, "/") {
		prefix, _ := netip.ParsePrefix(text)
		return prefix.Masked()
	}
	single, _ := netip.ParseAddr(text)
	return netip.PrefixFrom(single, single.BitLen())
}

var routeTypes = []string{"unicast", "local", "broadcast", "multicast", "anycast", "throw", "unreachable", "prohibit", "blackhole"}

func parseRoutes(o *output) {
	routes := o.ipRoutes()
	table, whole, typed := listedTable(o.Args)
	if !typed {
		// Without its command, a listing that has the routes of the host's own subnets is taken for whole.
		table, whole = fabric.MainTable, strings.Contains(o.Text, "proto kernel") && !strings.Contains(o.Text, " table ")
		if strings.Contains(o.Text, "table local") {
			table, whole = allTables, true
		}
	}
	if slices.Contains(o.Args, "-6") {
		o.h.addIPv6Routes(routes, table, whole && o.whole(), o.at(o.Line))
		return
	}
	if table == fabric.MainTable || table == allTables {
		o.h.readDefaultRoute(routes, o.whole() && (typed || whole), o.at(o.Line))
	}
	if whole && o.whole() {
		o.h.readRoutes(routes, table, o.at(o.Line))
	}
}

func isIPv6(route snapshot.Route) bool {
	return route.Pref != "" || strings.Contains(route.Dst, ":")
}

// readDefaultRoute finds the netdevs of the default route with the lowest metric. IPv6
// counts for nothing, since a router's advertisement gives any port such a route.
func (h *host) readDefaultRoute(routes []snapshot.Route, whole bool, source fabric.Source) {
	netdevs, lowest := []string{}, math.MaxInt
	for _, route := range routes {
		isMain := route.Table == "" || tableName(route.Table) == fabric.MainTable
		if route.Dst != "default" || route.Metric >= lowest || isIPv6(route) || !isMain {
			continue
		}
		netdevs, lowest = []string{shared(route.Dev)}, route.Metric
		for _, hop := range route.Nexthops {
			netdevs = append(netdevs, shared(hop.Dev))
		}
	}
	if lowest < math.MaxInt || whole {
		h.defaultRoute.set(h, netdevs, source)
	}
}

// readRoutes takes in the whole of one table, or of all of them.
func (h *host) readRoutes(routes []snapshot.Route, table string, source fabric.Source) {
	tables := map[string][]fabric.HostRoute{table: nil}
	if table == allTables {
		h.network.allTables, table = true, fabric.MainTable
		tables = map[string][]fabric.HostRoute{table: nil}
		for name := range h.network.tables {
			tables[name] = nil
		}
	}
	tables[table] = slices.Grow(tables[table], len(routes))
	for _, route := range routes {
		if name := tableName(cmp.Or(route.Table, table)); name != "local" {
			tables[name] = appendHops(tables[name], route)
		}
	}
	for name, hops := range tables {
		if len(hops) < cap(hops) {
			hops = append([]fabric.HostRoute(nil), hops...) // without the room to grow
		}
		h.network.tables.of(name).set(h, hops, source)
	}
}

// addIPv6Routes completes a table whose IPv4 routes were listed before.
func (h *host) addIPv6Routes(routes []snapshot.Route, table string, whole bool, source fabric.Source) {
	if own := h.network.tables[table]; whole && own != nil {
		hops := slices.DeleteFunc(slices.Clone(own.own(h).Value()), func(r fabric.HostRoute) bool { return r.To.Addr().Is6() })
		for _, route := range routes {
			route.Pref = cmp.Or(route.Pref, "medium")
			hops = appendHops(hops, route)
		}
		own.set(h, hops, source)
	}
}

// appendHops leaves out the routes that no RoCE packet to another host can take.
func appendHops(hops []fabric.HostRoute, route snapshot.Route) []fabric.HostRoute {
	to := parsePrefix(route.Dst)
	switch {
	case route.Dst == "default" && isIPv6(route):
		to = netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	case route.Dst == "default":
		to = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	case !to.IsValid() || to.Addr().IsLinkLocalUnicast() || to.Addr().IsMulticast():
		return hops
	}
	switch route.Type {
	case "local", "broadcast", "multicast", "anycast":
		return hops
	case "throw", "unreachable", "prohibit", "blackhole":
		return append(hops, fabric.HostRoute{To: to, Metric: route.Metric, Throw: route.Type == "throw"})
	}
	next := route.Nexthops
	if len(next) == 0 {
		next = []snapshot.Nexthop{{Gateway: route.Gateway, Dev: route.Dev}}
	}
	for _, hop := range next {
		hops = append(hops, fabric.HostRoute{To: to, Netdev: shared(hop.Dev), Gateway: address(hop.Gateway), Metric: route.Metric})
	}
	return hops
}

func (o *output) ipRoutes() (routes []snapshot.Route) {
	if text, ok := o.json(); ok {
		routes, err := decodeJSON[[]snapshot.Route](text)
		if err != nil {
			o.rejectJSON(err)
		}
		return routes
	}
	const usualMost = 256
	routes = slices.Grow(routes, min(strings.Count(o.Text, "\n"), usualMost))
	for at, line := range o.lines() {
		words := o.split(line)
		var route snapshot.Route
		if len(words) > 1 && slices.Contains(routeTypes, words[0]) {
			route.Type, words = words[0], words[1:]
		}
		route.Dst, route.Dev = words[0], flagValue(words, "dev")
		route.Table, route.Pref = flagValue(words, "table"), flagValue(words, "pref")
		if route.Gateway = flagValue(words, "via"); route.Gateway == "inet6" {
			route.Gateway = flagValue(words, "inet6")
		}
		route.Metric, _ = number(flagValue(words, "metric"), math.MaxInt32)
		switch last := len(routes) - 1; {
		case route.Dst == "nexthop" && last >= 0:
			routes[last].Nexthops = append(routes[last].Nexthops, snapshot.Nexthop{Gateway: route.Gateway, Dev: route.Dev})
		case route.Dst == "default" || parsePrefix(route.Dst).IsValid():
			routes = append(routes, route)
		case o.typed && route.Dst != "cache":
			o.reject(at, line)
		}
	}
	return routes
}

// parseRouteTable reads `route -n` and `netstat -rn`.
func parseRouteTable(o *output) {
	var routes []snapshot.Route
	hasMetric := strings.Contains(o.Text, "Metric")
	for _, line := range o.lines() {
		w := strings.Fields(line)
		if len(w) != 8 || w[0] == "Destination" {
			continue
		}
		route := snapshot.Route{Dst: withMask(w[0], w[2]), Gateway: w[1], Dev: w[7]}
		if w[2] == "0.0.0.0" {
			route.Dst = "default"
		}
		if hasMetric {
			route.Metric, _ = number(w[4], math.MaxInt32)
		}
		if route.Dst == "" || strings.Contains(w[3], "G") && !address(w[1]).IsValid() {
			o.complaints++ // a name stands in place of an address
		}
		routes = append(routes, route)
	}
	if o.h.readDefaultRoute(routes, o.whole(), o.at(o.Line)); o.whole() {
		o.h.readRoutes(routes, fabric.MainTable, o.at(o.Line))
	}
}

// withMask gives "192.0.2.1/24" for an address and a mask such as 255.255.255.0, or "" if either is none.
func withMask(text, mask string) string {
	length, bits := net.IPMask(net.ParseIP(mask).To4()).Size()
	if bits == 0 || !address(text).Is4() {
		return ""
	}
	return netip.PrefixFrom(address(text), length).String()
}
