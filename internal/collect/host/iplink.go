package host

import (
	"encoding/json"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/fabric"
)

// operands returns a command's arguments that are not options.
func operands(args []string) []string {
	if len(args) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// abbreviates reports whether word is one of the words, cut short as iproute2 allows.
func abbreviates(word string, words ...string) bool {
	return word != "" && slices.ContainsFunc(words, func(full string) bool { return strings.HasPrefix(full, word) })
}

func isIPListing(args []string) bool {
	words := operands(args)
	if len(words) == 0 || !abbreviates(words[0], "link", "address") {
		return false
	}
	return len(words) == 1 || abbreviates(words[1], "show", "list", "ls")
}

// listsAddresses reports whether a netdev without an address line has none.
func (o *output) listsAddresses() bool {
	if o.Filtered {
		return false
	}
	if words := operands(o.Args); len(words) > 0 {
		return words[0][0] == 'a' && !slices.Contains(o.Args, "-4") && !slices.Contains(o.Args, "-6")
	}
	return strings.Contains(o.Text, "valid_lft") || strings.Contains(o.Text, `"addr_info"`)
}

// listsEveryLink reports whether a netdev that the output leaves out is not in its network namespace.
func (o *output) listsEveryLink() bool {
	words := operands(o.Args)
	oneLine := slices.Contains(o.Args, "-o") || slices.Contains(o.Args, "-oneline")
	return o.typed && o.whole() && strings.TrimSpace(o.Text) != "" && len(words) > 0 && len(words) <= 2 &&
		(words[0][0] == 'l' || o.listsAddresses() && !oneLine)
}

func parseIP(o *output) {
	defer func() {
		o.h.linksListed = o.h.linksListed || o.listsEveryLink()
		o.h.network.allInterfaces = o.h.network.allInterfaces || o.listsEveryLink() && o.listsAddresses() && strings.Contains(o.Text, "127.0.0.1")
	}()
	if text, ok := o.json(); ok {
		parseIPJSON(o, text)
		return
	}
	listsAddresses, brief := o.listsAddresses(), slices.Contains(o.Args, "-br") || slices.Contains(o.Args, "-brief")
	var link *snapshot.Link
	var source fabric.Source
	flush := func() {
		if link != nil {
			o.h.readLink(link, listsAddresses, source)
		}
		link = nil
	}
	for number, line := range o.lines() {
		name, rest, heading := linkHeading(o.split(line), brief)
		if heading && (link == nil || link.Name != name) {
			flush()
			link, source = &snapshot.Link{}, o.at(number)
			link.Name, link.Lower, _ = strings.Cut(name, "@")
		}
		if link != nil && !readLinkWords(link, rest) {
			o.h.netdev(link.Name).mtu.miss(o.reject(number, line))
		}
	}
	flush()
}

// linkHeading recognises "2: eth0: <UP> ...", "2: eth0 inet ..." and the brief "eth0 UP ...".
func linkHeading(words []string, brief bool) (name string, rest []string, ok bool) {
	switch {
	case len(words) < 2:
		return "", words, false
	case brief:
		for _, word := range words[2:] {
			if strings.Contains(word, "/") {
				rest = append(rest, "inet")
			} else if strings.Count(word, ":") == 5 {
				rest = append(rest, "link/ether")
			}
			rest = append(rest, word)
		}
		return words[0], rest, isName(words[0])
	case strings.HasSuffix(words[0], ":") && isDigits(strings.TrimSuffix(words[0], ":")):
		name = strings.TrimSuffix(words[1], ":")
		return name, words[2:], isName(name)
	}
	return "", words, false
}

var virtualKinds = []string{"vlan", "bond", "macvlan", "macvtap", "ipvlan", "macsec", "bridge", "veth", "vxlan", "team", "tun", "dummy",
	"vrf", "openvswitch"}

// readLinkWords reads one line about a link. It reports false for a damaged MTU.
func readLinkWords(link *snapshot.Link, words []string) bool {
	ok := true
	for i, word := range words {
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch {
		case strings.HasPrefix(word, "<") && link.Flags == nil:
			link.Flags = strings.Split(strings.Trim(word, "<>"), ",")
		case word == "alias":
			return ok
		case word == "vf":
			if mac := flagValue(words, "link/ether", "MAC"); mac != "" {
				link.VFAddresses = append(link.VFAddresses, strings.TrimSuffix(mac, ","))
			}
			return ok
		case word == "mtu":
			link.MTU, ok = number(next, maxMTU)
		case word == "master":
			link.Master = next
		case word == "link/ether":
			link.Address = next
		case word == "inet" || word == "inet6":
			link.Addresses = append(link.Addresses, next)
		case word == "portname":
			link.PortName = next
		case word == "parentdev":
			link.BusAddress = next
		case word == "mode" && link.Kind == "bond" && i > 0 && words[i-1] == "bond":
			link.BondMode = next
		case (i == 0 || words[i-1] == `\`) && slices.Contains(virtualKinds, word):
			link.Kind = word
		}
	}
	return ok
}

const maxMTU = 1 << 20

func parseIPJSON(o *output, text []byte) {
	var links []struct {
		Ifname, Link, Master, Address, Parentdev string
		Flags                                    []string
		MTU                                      int
		PortName                                 string `json:"phys_port_name"`
		ForeignLower                             *int   `json:"link_index"`
		Linkinfo                                 struct {
			Kind string             `json:"info_kind"`
			Data struct{ Mode any } `json:"info_data"`
		}
		Addresses []struct {
			Local     string
			Prefixlen int
		} `json:"addr_info"`
		VFs []struct{ Address string } `json:"vfinfo_list"`
	}
	if err := json.Unmarshal(text, &links); err != nil {
		o.rejectJSON(err)
		return
	}
	listsAddresses := o.listsAddresses()
	for _, l := range links {
		link := snapshot.Link{
			Name: l.Ifname, Lower: l.Link, Master: l.Master, Address: l.Address, Flags: l.Flags, MTU: l.MTU,
			Kind: l.Linkinfo.Kind, PortName: l.PortName, BusAddress: l.Parentdev,
		}
		if l.ForeignLower != nil {
			link.Lower = "if" + scalar(*l.ForeignLower)
		}
		if link.Kind == "bond" && l.Linkinfo.Data.Mode != nil {
			link.BondMode = scalar(l.Linkinfo.Data.Mode)
		}
		for _, address := range l.Addresses {
			link.Addresses = append(link.Addresses, address.Local+"/"+strconv.Itoa(address.Prefixlen))
		}
		for _, vf := range l.VFs {
			link.VFAddresses = append(link.VFAddresses, vf.Address)
		}
		o.h.readLink(&link, listsAddresses, o.at(o.Line))
	}
}

// readLink takes in one link, whether it came from `ip` or from netlink.
func (h *host) readLink(link *snapshot.Link, listsAddresses bool, source fabric.Source) {
	if !isName(link.Name) || link.Name == "lo" {
		return
	}
	n := h.netdev(link.Name)
	if link.MTU > 0 && link.MTU <= maxMTU {
		n.mtu.set(h, fabric.Bytes(link.MTU), source)
	}
	if link.Flags != nil {
		n.enabled.set(h, slices.Contains(link.Flags, "UP"), source)
		n.up.set(h, slices.Contains(link.Flags, "LOWER_UP"), source)
		n.enslaved = slices.Contains(link.Flags, "SLAVE")
		if slices.Contains(link.Flags, "MASTER") && link.Kind == "" && n.kind == "" {
			if n.kind = "bond"; slices.Contains(link.Flags, "NOARP") {
				n.kind = "vrf"
			}
		}
	}
	if index, ok := strings.CutPrefix(link.Lower, "if"); ok && isDigits(index) {
		n.foreign = true
	} else if link.Lower != "NONE" {
		keep(&n.lower, link.Lower)
	}
	keep(&n.mac, strings.ToLower(link.Address))
	keep(&n.master, link.Master)
	keep(&n.kind, link.Kind)
	keep(&n.bondMode, link.BondMode)
	keep(&n.portName, link.PortName)
	if n.kind == "bond" {
		n.bondSeen = source
	}
	h.place(&n.slot, link.BusAddress, source)
	for _, mac := range link.VFAddresses {
		n.vfMACs = append(n.vfMACs, strings.Clone(strings.ToLower(mac)))
	}
	h.readAddresses(link, listsAddresses, source)
	if routable := slices.ContainsFunc(link.Addresses, isRoutable); routable || listsAddresses {
		n.addressed.set(h, routable, source)
	}
}

// keep stores a copy of text, unless it is empty.
func keep(target *string, text string) {
	if text != "" {
		*target = strings.Clone(text)
	}
}

func isRoutable(prefix string) bool {
	text, _, _ := strings.Cut(prefix, "/")
	address, err := netip.ParseAddr(text)
	return err == nil && address.IsGlobalUnicast()
}

// readBonding reads /proc/net/bonding/NAME.
func (h *host) readBonding(name, text string, source fabric.Source) {
	bond := h.netdev(name)
	bond.kind, bond.bondSeen = "bond", source
	for line := range strings.Lines(text) {
		switch key, value := field(line); {
		case key == "Bonding Mode" && strings.Contains(value, "802.3ad"):
			bond.bondMode = "802.3ad"
		case key == "Bonding Mode" && strings.Contains(value, "active-backup"):
			bond.bondMode = "active-backup"
		case key == "Bonding Mode" && strings.Contains(value, "xor"):
			bond.bondMode = "balance-xor"
		case key == "Bonding Mode" && strings.Contains(value, "round-robin"):
			bond.bondMode = "balance-rr"
		case key == "Bonding Mode":
			keep(&bond.bondMode, value)
		case key == "Slave Interface" && isName(value):
			h.netdev(value).master = bond.name
		}
	}
}

// parseBonding reads the text of /proc/net/bonding/NAME from a file that is named after the bond.
func parseBonding(o *output) {
	if name := strings.TrimSuffix(path.Base(o.File), ".txt"); strings.HasPrefix(name, "bond") {
		o.h.readBonding(name, o.Text, o.at(o.Line))
	} else {
		o.h.note(fabric.NoteNotUnderstood, o.at(o.Line), "the bond is not named; keep the command above its output")
	}
}
