package host

import (
	"cmp"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// nicctlFormat is `nicctl show qos`, `port` and `dcqcn`, which AMD's Pensando adapters have in place of DCB.
var nicctlFormat = &format{
	name: "nicctl", parse: parseNicctl, needsSubject: true,
	command: command{programs: []input.Program{{Name: "nicctl"}}, takes: func(args []string) bool {
		return len(args) > 2 && args[1] == "show" && hasArgument("qos", "port", "dcqcn")(args[1:3]) &&
			!hasArgument("statistics", "-j", "--json")(args)
	}},
	content: content{words: func(w []string) bool {
		return len(w) == 4 && w[0] == "NIC" && w[1] == ":" && isPCIAddress(strings.Trim(w[3], "()"))
	}},
}

// nicctlCard gathers what is printed under one heading "NIC : ID (ADDRESS)".
type nicctlCard struct {
	*output
	netdev   *netdev
	dscp     dscpTable
	dscpLine int
}

func parseNicctl(o *output) {
	var card *nicctlCard
	cards := 0
	for number, line := range o.lines() {
		switch key, value := field(line); {
		case key == "NIC":
			card.finish()
			card, cards = nil, cards+1
			_, address, _ := strings.Cut(strings.TrimSuffix(value, ")"), "(")
			if n := o.netdevOfCard(address, cards == 1, number); n != nil {
				card = &nicctlCard{output: o, netdev: n}
			}
		case card != nil:
			card.read(key, value, number, line)
		}
	}
	card.finish()
}

// netdevOfCard finds a card's netdev. The address is that of the card's own PCIe switch, so the netdev is below it.
func (o *output) netdevOfCard(address string, isFirst bool, line int) *netdev {
	h := o.h
	names := h.likelyNetdevs()
	for _, name := range names {
		slot := h.netdevs[name].slot
		for depth := 0; slot != nil && depth < maxStack; slot, depth = h.bridgeAbove(slot), depth+1 {
			if slot.address.Value() == address {
				return h.netdevs[name]
			}
		}
	}
	if len(names) == 0 && isFirst || len(names) == 1 && strings.Count(o.Text, "NIC ") == 1 {
		return o.netdev()
	}
	h.note(fabric.NoteNotUnderstood, o.at(line),
		"nicctl: the input does not say which netdev is on "+excerpt(address)+"; add the output of `rocevet collect`")
	return nil
}

func (c *nicctlCard) qos() *qosSettings {
	c.netdev.qos.firmware = cmp.Or(c.netdev.qos.firmware, &qosSettings{})
	return c.netdev.qos.firmware
}

func (c *nicctlCard) read(key, value string, at int, line string) {
	h := c.h
	switch key {
	case "Classification type":
		if trust, ok := trustMode(value); ok {
			c.qos().trust.set(h, trust, c.at(at))
		}
	case "DSCP":
		if c.dscpLine = cmp.Or(c.dscpLine, at); !c.readDSCP(value) {
			c.qos().dscp.miss(c.reject(at, line))
		}
	case "PFC priority bitmap":
		if bits, ok := integer(16)(value); ok && bits >= 0 && bits <= 0xff {
			c.qos().pfc.set(h, fabric.PrioritySet(bits), c.at(at))
		} else {
			c.qos().pfc.miss(c.reject(at, line))
		}
	case "Pause type":
		if value == "PFC" || strings.EqualFold(value, "none") {
			c.netdev.qos.readPause(h, fabric.Pause{}, false, nil, c.at(at))
		}
	case "FEC type":
		if fec, ok := fecOf(value); ok {
			h.hardware.signal(c.netdev.name).fec = fabric.Known(fec, c.at(at))
		}
	case "Operational status":
		h.hardware.signal(c.netdev.name).up = fabric.Known(value == "UP", c.at(at))
	case "DSCP value used for CNP":
		if dscp, ok := integer(10)(value); ok {
			c.netdev.congestion.parameters.of("cnp_dscp").set(h, dscp, c.at(at))
		}
	}
}

// readDSCP reads "0-23, 25-45 ==> priority : 0".
func (c *nicctlCard) readDSCP(text string) bool {
	ranges, target, _ := strings.Cut(text, "==>")
	_, target = field(target)
	priority, err := fabric.ParsePriority(target)
	if err != nil {
		return false
	}
	for item := range strings.SplitSeq(ranges, ",") {
		from, to, _ := strings.Cut(strings.TrimSpace(item), "-")
		first, hasFirst := number(from, fabric.DSCPCount-1)
		last, hasLast := number(cmp.Or(to, from), fabric.DSCPCount-1)
		if !hasFirst || !hasLast {
			return false
		}
		for code := first; code <= last; code++ {
			c.dscp[code] |= fabric.Priorities(priority)
		}
	}
	return true
}

func (c *nicctlCard) finish() {
	if c != nil && c.dscpLine > 0 {
		c.qos().readDSCP(c.h, c.dscp, c.whole(), c.at(c.dscpLine))
	}
}
