package live

import (
	"cmp"
	"errors"
	"net"
	"strconv"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

func (kernel) DCB(netdev string) ([]byte, error) {
	reply, err := dcb.Read(netdev)
	return reply, cmp.Or(errors.Unwrap(err), err)
}

// whole repeats a dump that a change interrupted.
func whole[T any](dump func() (T, error)) (result T, err error) {
	for range 5 {
		if result, err = dump(); !errors.Is(err, nl.ErrDumpInterrupted) {
			break
		}
	}
	return result, err
}

func (kernel) Links(withVFs bool) ([]snapshot.Link, error) {
	list := linksWithoutVFs
	if withVFs {
		list = netlink.LinkList
	}
	links, err := whole(list)
	if err != nil {
		return nil, err
	}
	addresses, err := whole(func() ([]netlink.Addr, error) { return netlink.AddrList(nil, netlink.FAMILY_ALL) })
	if err != nil {
		return nil, err
	}
	names, prefixes := map[int]string{}, map[int][]string{}
	for _, link := range links {
		names[link.Attrs().Index] = link.Attrs().Name
	}
	for _, address := range addresses {
		prefixes[address.LinkIndex] = append(prefixes[address.LinkIndex], address.IPNet.String())
	}
	outward, routed := defaultRouteLink()
	described := make([]snapshot.Link, len(links))
	for i, link := range links {
		described[i] = describe(link, names)
		described[i].Addresses = prefixes[link.Attrs().Index]
		if routed {
			described[i].DefaultRoute = new(link.Attrs().Index == outward)
		}
	}
	return described, nil
}

// defaultRouteLink returns the index of the link that the default route leaves through, or zero. It asks for the route to
// an address that is reserved for documentation, which sends nothing, and costs far less than a dump of a router's table.
func defaultRouteLink() (index int, known bool) {
	routes, err := netlink.RouteGet(net.IPv4(203, 0, 113, 254))
	if err != nil || len(routes) == 0 {
		return 0, errors.Is(err, unix.ENETUNREACH)
	}
	return routes[0].LinkIndex, true
}

func linksWithoutVFs() ([]netlink.Link, error) {
	request := nl.NewNetlinkRequest(unix.RTM_GETLINK, unix.NLM_F_DUMP)
	request.AddData(nl.NewIfInfomsg(unix.AF_UNSPEC))
	// Any mask makes the kernel size its buffer for the largest link.
	const skipStatistics = 1 << 3
	request.AddData(nl.NewRtAttr(unix.IFLA_EXT_MASK, nl.Uint32Attr(skipStatistics)))
	messages, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_NEWLINK)
	links := make([]netlink.Link, 0, len(messages))
	for _, message := range messages {
		if link, err := netlink.LinkDeserialize(nil, message); err == nil {
			links = append(links, link)
		}
	}
	return links, err
}

var flagNames = []struct {
	bit  uint32
	name string
}{{unix.IFF_MASTER, "MASTER"}, {unix.IFF_SLAVE, "SLAVE"}, {unix.IFF_UP, "UP"}, {unix.IFF_LOWER_UP, "LOWER_UP"}}

func describe(link netlink.Link, names map[int]string) snapshot.Link {
	a := link.Attrs()
	described := snapshot.Link{
		Name: a.Name, Index: a.Index, Address: a.HardwareAddr.String(), MTU: a.MTU, Flags: []string{},
		Master: names[a.MasterIndex], Lower: names[a.ParentIndex],
	}
	for _, flag := range flagNames {
		if a.RawFlags&flag.bit != 0 {
			described.Flags = append(described.Flags, flag.name)
		}
	}
	if a.ParentIndex != 0 && a.NetNsID >= 0 {
		described.Lower = "if" + strconv.Itoa(a.ParentIndex)
	}
	if link.Type() != "device" {
		described.Kind = link.Type()
	}
	if bond, ok := link.(*netlink.Bond); ok {
		described.BondMode = bond.Mode.String()
	}
	if a.ParentDevBus == "pci" {
		described.BusAddress = a.ParentDev
	}
	for _, vf := range a.Vfs {
		described.VFAddresses = append(described.VFAddresses, vf.Mac.String())
	}
	return described
}
