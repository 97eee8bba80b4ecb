package host

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
)

// neighbourTopic is what LLDP sees. The live reader runs lldpctl too.
var neighbourTopic = topic{
	commands: []Command{{Scope: OnRDMAHost, Line: "lldpctl"}},
	formats: []*format{
		lldpd,
		{
			name: "lldptool", needsSubject: true, parse: parseLLDPTool,
			command: command{
				programs: []input.Program{{Name: "lldptool"}}, takes: asksForNeighbour, subjectAfter: []string{"-i", "-ni", "-ti", "-tni", "-nti"},
			},
			content: content{markers: []string{"Chassis ID TLV"}},
		},
	},
}

// lldpd is the output of lldpctl and lldpcli, as plain text, keyvalue or JSON.
var lldpd = &format{
	name: "lldpctl", parse: parseLLDPD, isForeign: isSwitchLLDP,
	command: command{
		programs: []input.Program{{Name: "lldpctl", Bare: true}, {Name: "lldpcli"}},
		takes: func(args []string) bool {
			return args[0] == "lldpctl" || slices.ContainsFunc(args, func(arg string) bool { return abbreviates(arg, "neighbors") })
		},
	},
	content: content{
		markers: []string{"LLDP neighbors:", "lldp."},
		words:   func(w []string) bool { return len(w) >= 4 && w[0] == "Interface:" && w[2] == "via:" },
		json: func(j jsonHead) bool {
			return strings.HasPrefix(strings.TrimLeft(j.body, "{ \t\n"), `"lldp"`) && j.has("interface") && j.has("via")
		},
	},
}

// asksForNeighbour passes over the TLVs that lldpad sends, which need not be in force.
func asksForNeighbour(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--neighbor" || len(arg) <= 4 && arg[0] == '-' && strings.Contains(arg, "n")
	})
}
