package host

import (
	"math"
	"slices"
	"strings"
)

// isRouteListing recognises `ip route` for the main table, whole or for its default routes.
func isRouteListing(args []string) bool {
	words := operands(args)
	if len(words) == 0 || !abbreviates(words[0], "route") {
		return false
	}
	if words = words[1:]; len(words) > 0 && abbreviates(words[0], "show", "list", "ls") {
		words = words[1:]
	}
	return len(words) == 0 || slices.Equal(words, []string{"default"})
}

// ipRoute is a route, under the names of `ip -j route`.
type ipRoute struct {
	Dst, Dev string
	Metric   int
	Nexthops []struct{ Dev string }
}

// parseRoutes finds the netdevs of the default route with the lowest metric. IPv6
// counts for nothing, since a router's advertisement gives any port such a route.
func parseRoutes(o *output) {
	if slices.Contains(o.Args, "-6") {
		return
	}
	netdevs, lowest := []string{}, math.MaxInt
	for _, route := range o.ipRoutes() {
		if route.Dst != "default" || route.Metric >= lowest {
			continue
		}
		netdevs, lowest = []string{strings.Clone(route.Dev)}, route.Metric
		for _, hop := range route.Nexthops {
			netdevs = append(netdevs, strings.Clone(hop.Dev))
		}
	}
	if lowest < math.MaxInt || o.whole() {
		o.h.defaultRoute.set(o.h, netdevs, o.at(o.Line))
	}
}

func (o *output) ipRoutes() (routes []ipRoute) {
	if text, ok := o.json(); ok {
		routes, err := decodeJSON[[]ipRoute](text)
		if err != nil {
			o.rejectJSON(err)
		}
		return routes
	}
	for _, line := range o.lines() {
		words := strings.Fields(line)
		route := ipRoute{Dst: words[0], Dev: flagValue(words, "dev")}
		route.Metric, _ = number(flagValue(words, "metric"), math.MaxInt32)
		if last := len(routes) - 1; route.Dst == "nexthop" && last >= 0 {
			routes[last].Nexthops = append(routes[last].Nexthops, struct{ Dev string }{route.Dev})
		} else {
			routes = append(routes, route)
		}
	}
	return routes
}
