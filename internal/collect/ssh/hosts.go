package ssh

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
)

// MaxHosts is the most hosts that one list may name.
const MaxHosts = 100_000

// Host is where ssh connects.
type Host struct {
	User string // empty leaves it to ssh
	Name string // a host name, an address or an alias of ssh's configuration
	Port uint16 // zero leaves it to ssh
}

// FileName names the host's transcript.
func (h Host) FileName() string {
	name := strings.NewReplacer(":", "-", "%", "-").Replace(strings.ToLower(h.Name))
	if h.Port != 0 {
		name += "_" + strconv.Itoa(int(h.Port))
	}
	return name + ".txt"
}

// hostEntry admits nothing that ssh could take for an option, or a ProxyCommand's shell for code.
var hostEntry = regexp.MustCompile(`^(?:ssh://)?(?:(\w[\w.@-]*)@)?(?:(\w[\w.-]*)|\[([\w:.%]+)\])(?::(\d+))?$`)

// ParseHosts reads entries of the form [USER@]HOST[:PORT], separated by blanks,
// commas or lines. "#" starts a comment. A host that is listed twice counts once.
func ParseHosts(file string, data []byte) ([]Host, error) {
	text, ok := input.Text(data)
	if !ok {
		return nil, fmt.Errorf("%s: not a text file", file)
	}
	var hosts []Host
	listed := map[string]bool{}
	for number, line := range input.Lines(text, 1) {
		line, _, _ = strings.Cut(line, "#")
		for entry := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t,;\"", r) }) {
			host, err := parseHost(entry)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %.80q %w", file, number, entry, err)
			}
			if !listed[host.FileName()] {
				hosts, listed[host.FileName()] = append(hosts, host), true
			}
			if len(hosts) > MaxHosts {
				return nil, fmt.Errorf("%s: %w of %d hosts", file, input.ErrLimit, MaxHosts)
			}
		}
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("%s lists no host", file)
	}
	return hosts, nil
}

func parseHost(entry string) (Host, error) {
	at := strings.LastIndexByte(entry, '@') + 1
	if address, err := netip.ParseAddr(entry[at:]); err == nil && address.Is6() {
		entry = entry[:at] + "[" + entry[at:] + "]"
	}
	match := hostEntry.FindStringSubmatch(entry)
	if match == nil {
		return Host{}, errors.New("is not a host: write [USER@]HOST[:PORT]")
	}
	host := Host{User: match[1], Name: match[2] + match[3]}
	if match[4] != "" {
		port, err := strconv.ParseUint(match[4], 10, 16)
		if err != nil || port == 0 {
			return Host{}, errors.New("has a port outside 1 to 65535")
		}
		host.Port = uint16(port)
	}
	return host, nil
}

func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return h.Name + " port " + strconv.Itoa(int(h.Port))
}
