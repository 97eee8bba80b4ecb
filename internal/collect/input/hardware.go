package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/memo"
)

// A log can move to another machine without a word: the prompt is a bare "$", or both are called
// localhost. The MAC addresses and GUIDs then show it.

// addresses holds the MAC address of each netdev, and the GUID and link-local GID of each RDMA device.
type addresses map[addressKey]string

type addressKey struct {
	name string
	form addressForm
}

// addressForm is the kind of line that shows an address. A bond's member has two addresses, and
// not every tool prints both. So each is compared only with its own form.
type addressForm uint8

const (
	belowOwner addressForm = iota // `ip link`, ibv_devinfo and ibstat
	inSysfs                       // a file's path and text
	besideName                    // `ip -br link` and ibv_devices
	inRDMADev                     // `rdma dev`
	inFirstGID                    // show_gids
)

var (
	sysfsAddress    = lazyregexp.MustCompile(`^/sys/class/\w+/([^/]+)/(?:address|node_guid):(.*)`)
	addressPrograms = []string{"ip", "ibv_devinfo", "ibv_devices", "ibstat", "rdma", "show_gids"}
	// isSharedName recognises the netdevs whose address says nothing about the machine.
	isSharedName = memo.OfText(lazyregexp.MustCompile(
		`@|^(?:docker|virbr|br-|veth|cni|flannel|cali|link/|tap|usb|idrac|bond|team|dummy)|v\d+$`).MatchString)
)

func mayShowAddresses(b Block) bool {
	if len(b.Args) == 0 {
		return !strings.HasPrefix(strings.TrimSpace(b.Text), "{") && containsAny(b.Text, "link/ether", "node_guid", "Node GUID", "fe80:0000:")
	}
	last := b.Args[len(b.Args)-1]
	return (slices.Contains(addressPrograms, b.Args[0]) && !readsCounters(b) && !containsAny(b.Command(), "netns", " -n ", " res")) ||
		strings.HasSuffix(last, "/address") || strings.HasSuffix(last, "/node_guid")
}

// addressesIn also returns a name that the block gives two addresses, or "".
func addressesIn(b Block) (found addresses, twice string) {
	if !mayShowAddresses(b) {
		return nil, ""
	}
	found = addresses{}
	owner, words := "", make([]string, 0, 16)
	for _, line := range b.Lines() {
		if !holdsAddress(line) {
			owner = cmp.Or(ownerIn(line), owner)
			continue
		}
		words = AppendWords(words[:0], line)
		key, address := addressKey{owner, belowOwner}, ownedAddress(words)
		if address != "" && !b.Filtered {
			owner = ""
		} else {
			key, address = namedAddress(words)
		}
		address = strings.ReplaceAll(address, ":", "")
		if key.name == "" || strings.Contains(key.name, ":") || strings.Trim(address, "0") == "" || isSharedName(key.name) {
			continue
		}
		if earlier := found[key]; earlier != "" && earlier != address {
			twice = key.name
		}
		found[key] = address
	}
	return found, twice
}

// ownerIn returns what the next address belongs to, if a line of `ip link`, ibv_devinfo or ibstat names that.
func ownerIn(line string) string {
	line = strings.TrimSpace(line)
	if name, ok := strings.CutPrefix(line, "hca_id:"); ok {
		return firstField(strings.TrimSpace(name))
	}
	if name, ok := strings.CutPrefix(line, "CA '"); ok && strings.HasSuffix(name, "'") {
		return strings.TrimSuffix(name, "'")
	}
	index, rest, _ := strings.Cut(line, ": ")
	if name, flags, _ := strings.Cut(rest, ": "); isDigits(index) && strings.HasPrefix(flags, "<") && !strings.ContainsAny(name, " \t:") {
		return name
	}
	return ""
}

// ownedAddress returns the address on a line below its owner's, or "". It prefers the permanent one.
func ownedAddress(words []string) string {
	if len(words) > 2 && words[0] == "Node" && words[1] == "GUID:" {
		words = words[1:]
	} else if len(words) < 2 || (words[0] != "link/ether" && words[0] != "node_guid:") {
		return ""
	}
	address := strings.TrimPrefix(words[1], "0x")
	if !isAddress(address) {
		return ""
	}
	return cmp.Or(wordAfter(words, "permaddr"), address)
}

// namedAddress returns the address on a line that also names its owner, or "".
func namedAddress(words []string) (key addressKey, address string) {
	switch {
	case strings.HasPrefix(words[0], "/sys/class/") && sysfsAddress.MatchString(words[0]):
		match := sysfsAddress.FindStringSubmatch(words[0])
		key, address = addressKey{match[1], inSysfs}, match[2]
	case len(words) > 1 && isAddress(words[1]):
		key, address = addressKey{words[0], besideName}, words[1]
	case len(words) > 2 && (words[1] == "UP" || words[1] == "DOWN"):
		key, address = addressKey{words[0], besideName}, words[2]
	case len(words) > 2 && words[2] == "node_type":
		key, address = addressKey{strings.TrimSuffix(words[1], ":"), inRDMADev}, wordAfter(words, "node_guid")
	case len(words) > 3 && isDigits(words[1]) && words[2] == "0":
		key, address = addressKey{words[0] + "/" + words[1], inFirstGID}, strings.TrimPrefix(words[3], "fe80:0000:0000:0000:")
	}
	if !isAddress(address) {
		return addressKey{}, ""
	}
	return key, address
}

func wordAfter(words []string, label string) string {
	if at := slices.Index(words, label); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	return ""
}

// A GUID without colons is the shortest address, and one with them the longest.
const shortestAddress, longestAddress = 16, 19

func isAddress(word string) bool {
	return len(word) >= shortestAddress && len(word) <= longestAddress && addressRun(word, len(word))
}

// holdsAddress spares most lines a closer look.
func holdsAddress(line string) bool { return addressRun(line, shortestAddress) }

// addressRun reports whether a text has so many hexadecimal digits and colons in a row.
func addressRun(text string, length int) bool {
	run := 0
	for i := 0; i < len(text) && run < length; i++ {
		if c := text[i]; (c >= '0' && c <= ':') || (c >= 'a' && c <= 'f') {
			run++
		} else {
			run = 0
		}
	}
	return run == length
}

func errSeveralMachines(name string) error {
	return fmt.Errorf("%s has two addresses in this output, so it is from several machines; save each in a file of its own", name)
}

// agreement counts the names that have the same address in both, less those that have another.
func (a addresses) agreement(other addresses) (balance int) {
	for name, address := range other {
		if own := a[name]; own == address {
			balance++
		} else if own != "" {
			balance--
		}
	}
	return balance
}

// machine is one of those that a log calls by one name.
type machine struct {
	name      string // empty for the first
	addresses addresses
	// commands says how often each was run, but for those of the blocks in uncounted. Most logs never need the counts.
	commands  map[string]int
	uncounted []*Block
}

// namesakes follows the blocks that have one Device.
type namesakes struct {
	machines []*machine
	current  *machine
	// unproven holds the blocks since the last one that showed an address.
	unproven []*Block
}

// separateMachines gives another Device to the blocks from which the addresses are another machine's.
func separateMachines(blocks []Block) {
	byName := map[string]*namesakes{}
	for i := range blocks {
		b := &blocks[i]
		n := byName[b.Device]
		if n == nil {
			n = &namesakes{current: &machine{addresses: addresses{}, commands: map[string]int{}}}
			n.machines, byName[b.Device] = []*machine{n.current}, n
		}
		n.add(b)
	}
}

func (n *namesakes) add(b *Block) {
	found, twice := addressesIn(*b)
	switch {
	case twice != "":
		b.Err = errSeveralMachines(twice)
	case changesAddresses(*b):
		clear(n.current.addresses)
	case len(found) > 0 && n.current.addresses.agreement(found) < 0:
		n.move(b, found)
	}
	n.current.take(b)
	if n.unproven = append(n.unproven, b); len(found) > 0 {
		maps.Copy(n.current.addresses, found)
		n.unproven = n.unproven[:0]
	}
}

// changesAddresses recognises a command after which the same machine may show other addresses.
func changesAddresses(b Block) bool {
	var sets, anAddress, ofLink bool
	for _, arg := range b.Args {
		switch arg {
		case "set", "add":
			sets = true
		case "address", "master", "mac", "type":
			anAddress = true
		case "link", "l":
			ofLink = true
		case "modprobe", "nmcli", "netplan", "ifenslave":
			return true
		}
	}
	return sets && anAddress && ofLink || slices.ContainsFunc(b.Args, func(arg string) bool { return strings.Contains(arg, "sriov_numvfs") })
}

// move goes on with the machine that has the addresses. The settings that were asked for again just before are that machine's too.
func (n *namesakes) move(b *Block, found addresses) {
	for _, earlier := range n.current.uncounted {
		n.current.commands[earlier.Command()]++
	}
	n.current.uncounted = nil
	first := len(n.unproven)
	for first > 0 && !readsCounters(*n.unproven[first-1]) && n.current.commands[n.unproven[first-1].Command()] > 1 {
		first--
		n.current.commands[n.unproven[first].Command()]--
	}
	moved := n.unproven[first:]
	// Only the last few are tried, so that a long log stays quick to read.
	recent := n.machines[max(len(n.machines)-64, 0):]
	if at := slices.IndexFunc(recent, func(m *machine) bool { return m.addresses.agreement(found) > 0 }); at >= 0 {
		n.current = recent[at]
	} else {
		name := fmt.Sprintf("%s (from line %d)", cmp.Or(b.Device, Stem(b.File)), max(append(moved, b)[0].Line-1, 1))
		n.current = &machine{name: name, addresses: addresses{}, commands: map[string]int{}}
		n.machines = append(n.machines, n.current)
	}
	for _, earlier := range moved {
		earlier.Device, earlier.Unnamed = b.Device, b.Unnamed
		n.current.take(earlier)
	}
}

func (m *machine) take(b *Block) {
	if m.uncounted = append(m.uncounted, b); m.name != "" {
		b.Device, b.Unnamed = m.name, true
	}
}
