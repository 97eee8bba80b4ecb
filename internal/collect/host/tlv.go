package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// parseFirmwareTLVs reads Broadcom's niccli, which prints DCBX TLVs as lldpad's lldptool does.
func parseFirmwareTLVs(o *output) {
	n := o.netdev()
	if n.qos.firmware == nil {
		n.qos.firmware = &qosSettings{}
	}
	n.sawTool(driver.Niccli)
	readTLVs(o, n.qos.firmware, &fabric.Neighbour{})
}

func parseLLDPTool(o *output) {
	var advertised qosSettings
	neighbour := fabric.Neighbour{Source: o.at(o.Line)}
	readTLVs(o, &advertised, &neighbour)
	if neighbour.Advertised = advertised.advertised(o.h); neighbour.Chassis != "" || neighbour.Advertised != nil {
		o.netdev().neighbours.set(o.h, []fabric.Neighbour{neighbour}, neighbour.Source)
	}
}

// advertised returns a neighbour's DCBX settings, or nil if it sent none.
func (q *qosSettings) advertised(h *host) *fabric.QoS {
	if !q.hasDCB() && !q.rocePriority.seen() {
		return nil
	}
	model := q.model(h, "a neighbour")
	model.Configured = true
	return &model
}

// tlvLine is a line of a TLV's body.
type tlvLine struct {
	tlv, text string
	number    int
}

func tlvLines(o *output) []tlvLine {
	var lines []tlvLine
	tlv := ""
	for number, line := range o.lines() {
		last := len(lines) - 1
		switch heading := strings.TrimSuffix(line, ":"); {
		case strings.HasSuffix(heading, " TLV"):
			tlv = heading
		case last >= 0 && len(line) > 1 && isDigits(line[:1]) && line[1] == ':' && strings.Contains(lines[last].text, "_MAP:"):
			lines[last].text += " " + line // a wrapped line
		default:
			lines = append(lines, tlvLine{tlv, line, number})
		}
	}
	return lines
}

func readTLVs(o *output, q *qosSettings, neighbour *fabric.Neighbour) {
	var apps []dcb.App
	priority, appLine := "", 0
	for _, line := range tlvLines(o) {
		key, value := field(line.text)
		switch line.tlv {
		case "Chassis ID TLV":
			keep(&neighbour.Chassis, value)
		case "Port ID TLV":
			keep(&neighbour.Port, value)
		case "System Name TLV":
			keep(&neighbour.Device, line.text)
		case "Port Description TLV":
			keep(&neighbour.PortDescription, line.text)
		case "IEEE 8021QAZ ETS Configuration TLV", "IEEE 8021QAZ PFC TLV":
			q.readTLVField(o, dcbField{key, strings.Fields(value), line.number})
		case "IEEE 8021QAZ APP TLV":
			selector, used := map[string]dcb.Selector{"DSCP": dcb.ByDSCP, "UDP or DCCP": dcb.ByDatagramPort}[key]
			if key == "Priority" {
				priority = value
			} else if app, ok := appEntry(selector, value, priority); ok && used {
				apps, appLine = append(apps, app), line.number
			} else if used {
				q.dscp.miss(o.reject(line.number, line.text))
			}
		}
	}
	q.readApps(o.h, apps, false, o.at(appLine))
	q.tidyShares(o.h)
}

func (q *qosSettings) readTLVField(o *output, f dcbField) {
	switch f.key {
	case "Willing":
		if willing, ok := onOff(strings.Join(f.values, "")); ok {
			q.willing.set(o.h, willing, o.at(f.line))
		}
	case "PRIO_MAP":
		setEight(o, f, &q.classOf, 8, classNumber)
	case "TC Bandwidth":
		setEight(o, f, &q.shares, 1, percent)
	case "TSA_MAP":
		setEight(o, f, &q.algorithms, 1, algorithm)
	case "PFC enabled":
		var set fabric.PrioritySet
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(f.values, " "), ",", " ")) {
			priority, err := fabric.ParsePriority(word)
			if err == nil {
				set |= 1 << priority
			} else if word != "none" {
				q.pfc.miss(o.reject(f.line, f.String()))
				return
			}
		}
		q.pfc.set(o.h, set, o.at(f.line))
	}
}
