package nxos

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/switches"
	cli "github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/fabric"
)

var (
	// A long name runs into the next column, or has a line to itself.
	neighbourRow = regexp.MustCompile(`^(?P<device>.*?)\s*(?P<local>Eth\d+(?:/\d+)+|mgmt0)\s+\d+\s+(?:[RBTCWPSO]+\s+)?(?P<port>\S.*)$`)
	wrappedName  = regexp.MustCompile(`^\S+(?: \S+)?$`)
	detailLabels = cli.Labels{Local: "local port id", Chassis: "chassis id", Port: "port id", Description: "port description", Device: "system name"}
	pfcRow       = regexp.MustCompile(`^\s*(\S+)\s+(Auto|On|Off)\s+(?:Off|On\s*\(([0-9a-fA-F]{1,2})\))\s+\d+\s+\d+$`)
)

func show(block input.Block) *switches.Report {
	neighbours := cli.Neighbours{Block: block, PortName: language.PortName}
	if strings.Contains(block.Text, "Hold-time") {
		neighbours.ReadTable("Device ID Local Intf Hold-time", neighbourRow, wrappedName)
	}
	if strings.Contains(block.Text, "Local Port id:") {
		neighbours.ReadDetail(detailLabels, nil)
	}
	if !strings.Contains(block.Text, "Oper(VL bmap)") {
		return neighbours.Report
	}
	if neighbours.Report == nil {
		neighbours.Report = &switches.Report{}
	}
	readPFCState(neighbours.Report, block)
	return neighbours.Report
}

// readPFCState reads `show interface priority-flow-control`.
func readPFCState(report *switches.Report, block input.Block) {
	for number, text := range block.Lines() {
		row := pfcRow.FindStringSubmatch(switches.WithoutPager(text))
		if row == nil || language.PortName(row[1]) == "" {
			continue
		}
		port, at := report.Port(language.PortName(row[1])), block.Source(number, "show interface priority-flow-control")
		if bitmap, err := strconv.ParseUint(row[3], 16, 8); err == nil || row[2] == "Off" {
			port.PFC = fabric.Known(fabric.PrioritySet(bitmap), at)
		} else {
			port.Events = append(port.Events, switches.Event{Kind: fabric.PFCNotOperating, Source: at})
		}
	}
}
