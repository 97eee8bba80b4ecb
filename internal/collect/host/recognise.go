package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/input"
)

// recognise returns the parts of a block that are in a host's formats. A typed
// command decides the format; a file's name is only a hint, so content comes first.
func recognise(block input.Block, bare bool) []*output {
	if !bare {
		if f, subject := formatOfCommand(block.Args, false); f != nil && !isSwitchLLDP(f, block.Text) {
			return []*output{{Block: block, format: f, subject: subject, typed: true}}
		}
		if len(block.Args) > 0 && slices.Contains(foreignPrograms, block.Args[0]) {
			return nil
		}
		return byContent(block)
	}
	_, original := input.SystemPath(block.File)
	inReport := strings.HasPrefix(original, "/sos_commands/")
	if original != "" && !inReport {
		if !isUsedFile(original) {
			return nil
		}
		return []*output{{Block: block, format: treeFile, subject: original}}
	}
	f, subject := formatOfCommand(block.Args, true)
	if inReport {
		if f == nil {
			return nil
		}
		return []*output{{Block: block, format: f, subject: subject, typed: true}}
	}
	outputs := byContent(block)
	switch {
	case len(outputs) == 1 && outputs[0].format == f:
		outputs[0].subject = subject
	case len(outputs) == 0 && (f == cmaToS || f == cmaMode || f == uname):
		return []*output{{Block: block, format: f, subject: subject, typed: true}}
	}
	return outputs
}

// foreignPrograms print a switch's state, or another machine's.
var foreignPrograms = []string{"show", "sho", "sh", "nv", "net", "vtysh", "sonic-cfggen", "ssh", "drbdadm", "dmesg", "journalctl", "man", "history"}

// formatOfCommand also returns the netdev or device that the command names.
// Arguments that come from a file's name were split at every underscore.
func formatOfCommand(args []string, fromFileName bool) (*format, string) {
	if len(args) == 0 {
		return nil, ""
	}
	after := func(flags ...string) string {
		name := flagValue(args, flags...)
		if at := slices.Index(args, name); fromFileName && at > 0 {
			for _, more := range args[at+1:] {
				if !isName(more) || more == "pfc-prevention-tout" {
					break
				}
				name += "_" + more
			}
		}
		if !isName(name) {
			return ""
		}
		return name
	}
	switch args[0] {
	case "ethtool":
		return ethtoolFormat(args, after)
	case "ip":
		if isIPListing(args) {
			return ipLink, ""
		}
	case "dcb":
		return dcbFormat(args), after("dev")
	case "rdma":
		return rdmaFormat(args), ""
	case "mlnx_qos":
		return mlnxQoS, after("-i", "--interface")
	case "cma_roce_tos":
		return cmaToS, after("-d")
	case "cma_roce_mode":
		return cmaMode, after("-d")
	case "lldptool":
		return lldptoolFormat(args), after("-i", "-ni", "-ti", "-tni", "-nti")
	case "lldpcli":
		if slices.ContainsFunc(args, func(arg string) bool { return abbreviates(arg, "neighbors") }) {
			return lldpd, ""
		}
	case "ibv_devinfo":
		if slices.Contains(args, "-l") || slices.Contains(args, "--list") {
			return deviceNames, ""
		}
		return ibvDevinfo, after("-d", "--ib-dev")
	case "ibstat":
		if slices.Contains(args, "-l") {
			return deviceNames, ""
		}
		if !slices.Contains(args, "-p") {
			return ibstat, ""
		}
	case "cat", "grep", "egrep", "head", "tail", "ls", "readlink", "more":
		if slices.ContainsFunc(args, isKernelPath) {
			return fileContents, ""
		}
	}
	return cmp.Or(plainCommands[args[0]], storageFormat(args)), ""
}

var plainCommands = map[string]*format{
	"ibv_devices": deviceNames, "ibdev2netdev": ibdev2netdev, "show_gids": showGIDs,
	"lldpctl": lldpd, "lsmod": lsmod, "uname": uname, "lspci": lspci,
}

// sniffedLines is how far into a text its first known line must come.
const sniffedLines = 12

// byContent cuts text wherever a line starts another format, so that several
// outputs pasted one after the other are all read.
func byContent(block input.Block) []*output {
	block.Args = nil
	if f := formatOfJSON(block.Text); f != nil {
		if isSwitchLLDP(f, block.Text) {
			return nil
		}
		return []*output{{Block: block, format: f}}
	}
	var outputs []*output
	var current *format
	offset, start, number, unknown := 0, 0, block.Line, 0
	for raw := range strings.Lines(block.Text) {
		line := strings.TrimSpace(raw)
		if f, ok := formatOfLine(line, current); ok && (f != current || startsOver(line)) {
			part := &output{Block: block, format: f}
			if n := len(outputs); n > 0 {
				outputs[n-1].Text = block.Text[start:offset]
			}
			part.Text, part.Line = block.Text[offset:], number
			outputs, current, start = append(outputs, part), f, offset
		} else if current == nil && line != "" {
			if unknown++; unknown == sniffedLines {
				return nil
			}
		}
		offset, number = offset+len(raw), number+1
	}
	if len(outputs) > 0 && isSwitchLLDP(outputs[0].format, block.Text) {
		return nil
	}
	assignSubjects(outputs, block.Text)
	return outputs
}

// assignSubjects handles parts that do not name their port. A wrapper script's
// banner may; and repeats may be of different ports, so they are not used.
func assignSubjects(outputs []*output, text string) {
	var netdev, device string
	if _, banner, found := strings.Cut(text[:min(len(text), 200)], "configuration for device "); found && strings.Count(text, "configuration for device ") == 1 {
		banner, _, _ = strings.Cut(banner, "\n")
		netdev, device, _ = strings.Cut(strings.Trim(banner, "= "), " / ")
	}
	repeats := map[*format]int{}
	for _, o := range outputs {
		repeats[o.format]++
	}
	for _, o := range outputs {
		switch {
		case !o.format.needsSubject:
		case o.format == cmaToS && isName(device):
			o.subject = device
		case o.format != cmaToS && isName(netdev):
			o.subject = netdev
		case repeats[o.format] > 1:
			o.format = ambiguous
		}
	}
}

var ambiguous = &format{name: "repeated output", parse: func(o *output) {
	o.h.note("not-understood", o.at(o.Line), "the output is repeated without its commands, so the ports cannot be told apart")
}}

func startsOver(line string) bool {
	return line == "NIC statistics:" || strings.HasPrefix(line, "DCBX mode:") || strings.HasPrefix(line, "driver:") ||
		strings.HasPrefix(line, "Settings for ") || strings.HasPrefix(line, "Pause parameters for ") || strings.HasPrefix(line, "pfc-cap ")
}

// markers are the beginnings of lines that only one format has.
var markers = []struct {
	prefix string
	format *format
}{
	{"NIC statistics:", ethtoolStatistics}, {"Settings for ", ethtoolSettings}, {"Pause parameters for ", ethtoolPause},
	{"pfc-prevention-tout:", ethtoolTunable},
	{"DCBX mode:", mlnxQoS}, {"Priority trust state:", mlnxQoS}, {"PFC configuration:", mlnxQoS}, {"dscp2prio mapping:", mlnxQoS},
	{"pfc-cap ", dcbPFC}, {"prio-pfc ", dcbPFC}, {"dscp-prio ", dcbApp}, {"dgram-port-prio ", dcbApp},
	{"willing o", dcbETS}, {"prio-tc ", dcbETS}, {"tc-tsa ", dcbETS}, {"tc-bw ", dcbETS},
	{"prio-buffer ", dcbBuffer}, {"buffer-size 0:", dcbBuffer},
	{"hca_id:", ibvDevinfo}, {"GID[", ibvDevinfo}, {"CA '", ibstat}, {"CA: '", ibstat},
	{"Infiniband device '", ibstatus}, {"cma_roce_tos:", cmaToS},
	{"LLDP neighbors:", lldpd}, {"lldp.", lldpd}, {"Chassis ID TLV", lldptoolNeighbour},
	{"Ethernet Channel Bonding Driver", bonding}, {"DRBDADM_BUILDTAG=", drbdVersions},
}

// formatOfLine recognises a line that starts or continues a format. Some lines
// mean one thing after the start of a format, and another on their own.
func formatOfLine(line string, current *format) (*format, bool) {
	for _, m := range markers {
		if strings.HasPrefix(line, m.prefix) {
			return m.format, true
		}
	}
	if strings.HasPrefix(line, "IEEE 8021QAZ ") {
		if current == lldptoolNeighbour {
			return current, true
		}
		return localTLVs, true
	}
	if _, _, ok := splitFileLine(line); ok {
		return fileContents, true
	}
	if name, value, ok := splitCounter(line); ok && isDigits(value) && current != ethtoolStatistics && current != looseCounters {
		switch isTraffic := strings.HasPrefix(name, "rx_") || strings.HasPrefix(name, "tx_"); {
		case counters.Ethernet.Uses(name) || isTraffic && strings.Contains(line, ": "):
			return ethtoolStatistics, true
		case counters.Hardware.Uses(name):
			return looseCounters, true
		}
	}
	f := formatOfWords(strings.Fields(line[:min(len(line), 200)]))
	return f, f != nil
}

func formatOfWords(words []string) *format {
	switch n := len(words); {
	case n == 2 && words[0] == "driver:":
		return ethtoolDriver
	case n >= 2 && words[0] == "link" && isRDMALink(words):
		return rdmaTool
	case n >= 5 && words[1] == "port" && slices.Contains(words, "==>"), n > 8 && isPCIAddress(words[0]) && slices.Contains(words, "==>"):
		return ibdev2netdev
	case n >= 4 && words[0] == "DEV" && words[2] == "INDEX", n >= 5 && isDigits(words[1]) && isDigits(words[2]) && len(words[3]) == 39:
		return showGIDs
	case n >= 4 && strings.HasSuffix(words[1], ":") && strings.HasPrefix(words[2], "<") && words[3] == "mtu":
		return ipLink
	case n == 3 && words[0] == "device" && words[2] == "GUID":
		return deviceNames
	case n == 4 && words[0] == "Module" && words[1] == "Size":
		return lsmod
	case n >= 4 && words[0] == "Interface:" && words[2] == "via:":
		return lldpd
	}
	return nil
}

func isRDMALink(words []string) bool {
	_, _, ok := splitLinkName(words[1])
	return ok && (len(words) == 2 || len(words) > 3)
}

func formatOfJSON(text string) *format {
	head := strings.TrimLeft(text[:min(len(text), 600)], " \t\n")
	body := strings.TrimLeft(head, "[ \t\n")
	if !strings.HasPrefix(body, "{") {
		return nil
	}
	has := func(key string) bool { return strings.Contains(body, `"`+key+`"`) }
	isList := head[0] == '['
	switch {
	case isList && has("ifname") && (has("mtu") || has("addr_info")):
		return ipLink
	case isList && has("ifname") && (has("port") || has("node_guid")):
		return rdmaTool
	case isList && has("ifname") && has("autonegotiate"):
		return ethtoolPause
	case has("prio_pfc"):
		return dcbPFC
	case has("dscp_prio"), has("dgram_port_prio"):
		return dcbApp
	case has("tc_tsa"), has("tc_bw"), has("prio_tc"):
		return dcbETS
	case has("prio_buffer"):
		return dcbBuffer
	case strings.HasPrefix(strings.TrimLeft(body, "{ \t\n"), `"lldp"`) && has("interface") && has("via"):
		return lldpd
	}
	return nil
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
