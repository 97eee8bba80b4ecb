package host

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// heading takes the subject from a line such as "Settings for eth0:".
func (o *output) heading(line, prefix string) {
	if name, ok := strings.CutPrefix(line, prefix); ok && isName(strings.TrimSuffix(name, ":")) {
		o.subject = strings.TrimSuffix(name, ":")
	}
}

func parseLinkSettings(o *output) {
	for number, line := range o.lines() {
		o.heading(line, "Settings for ")
		switch key, value := field(line); key {
		case "Speed":
			if speed, err := fabric.ParseSpeed(value); err == nil {
				o.netdev().speed.set(o.h, speed, o.at(number))
			} else if strings.HasPrefix(value, "Unknown") {
				o.netdev().speed.miss(noReportedSpeed)
			} else {
				o.netdev().speed.miss(o.reject(number, line))
			}
		case "Link detected":
			if up, ok := onOff(firstWord(value)); ok {
				o.netdev().up.set(o.h, up, o.at(number))
			} else {
				o.netdev().up.miss(o.reject(number, line))
			}
			if reason, given := strings.CutPrefix(value, "no ("); given {
				o.signal().downReason = fabric.Known(strings.Clone(excerpt(strings.TrimSuffix(reason, ")"))), o.at(number))
			}
		}
	}
}

var noReportedSpeed = fabric.Gap{Detail: "the driver reports no link speed", Remedy: "bring the link up, if it is down"}

func parseDriverInfo(o *output) {
	n := o.netdev()
	for number, line := range o.lines() {
		key, value := field(line)
		n.driverInfo(o.h, key, value, o.at(number))
	}
}

func (n *netdev) driverInfo(h *host, key, value string, source fabric.Source) {
	if value == "" || value == "N/A" {
		return
	}
	switch key {
	case "driver":
		n.driver.set(h, shared(value), source)
	case "version":
		n.driverVersion.set(h, shared(value), source)
	case "firmware-version":
		n.firmware.set(h, shared(value), source)
	case "bus-info":
		h.place(&n.slot, value, source)
	}
}

func parsePause(o *output) {
	if text, ok := o.json(); ok {
		parsePauseJSON(o, text)
		return
	}
	states := map[string]bool{}
	first, autonegotiate := 0, false
	for number, line := range o.lines() {
		o.heading(line, "Pause parameters for ")
		switch key, value := field(line); key {
		case "Autonegotiate":
			autonegotiate, _ = onOff(value)
		case "RX", "TX", "RX negotiated", "TX negotiated":
			on, ok := onOff(value)
			if !ok {
				o.netdev().qos.pause.miss(o.reject(number, line))
				return
			}
			// What was negotiated comes last, and is what the link does.
			states[key[:2]] = on
			autonegotiate = autonegotiate && key == key[:2]
			if first == 0 {
				first = number
			}
		}
	}
	if len(states) == 2 {
		o.netdev().qos.readPause(o.h, fabric.Pause{Receive: states["RX"], Transmit: states["TX"]}, autonegotiate, nil, o.at(first))
	}
}

func parsePauseJSON(o *output, text []byte) {
	var ports []struct {
		Ifname        string
		Autonegotiate bool
		RX, TX        *bool
		Negotiated    *struct{ RX, TX bool }
	}
	if err := json.Unmarshal(text, &ports); err != nil {
		o.rejectJSON(err)
		return
	}
	for _, p := range ports {
		if p.RX == nil || p.TX == nil || !isName(p.Ifname) {
			continue
		}
		var negotiated *fabric.Pause
		if p.Negotiated != nil {
			negotiated = &fabric.Pause{Receive: p.Negotiated.RX, Transmit: p.Negotiated.TX}
		}
		o.h.netdev(p.Ifname).qos.readPause(o.h, fabric.Pause{Receive: *p.RX, Transmit: *p.TX}, p.Autonegotiate, negotiated, o.at(o.Line))
	}
}

func parseStormTimeout(o *output) {
	for at, line := range o.lines() {
		key, value := field(line)
		if millis, ok := number(firstWord(value), 0xffff); ok && key == "pfc-prevention-tout" {
			o.netdev().qos.watchdog.set(o.h, stormGuard(uint16(millis)), o.at(at))
		} else if value == "Cannot get tunable" { // all that ethtool says of a driver without it
			o.netdev().qos.watchdog.miss(fabric.Gap{Reason: fabric.Unsupported, Detail: line})
		} else {
			o.netdev().qos.watchdog.miss(o.reject(at, line))
		}
	}
}

// stormGuard reads pfc-prevention-tout, where 0xffff asks for the driver's 100 ms.
func stormGuard(millis uint16) fabric.Watchdog {
	if millis == 0xffff {
		millis = 100
	}
	return fabric.Watchdog{Enabled: millis > 0, Detect: time.Duration(millis) * time.Millisecond}
}

func parseStatistics(o *output) {
	n := o.netdev()
	series := &n.statistics
	n.listed = true
	for number, line := range o.lines() {
		name, text, ok := splitCounter(line)
		if !ok {
			o.reject(number, line)
		} else if id, used := counters.Ethernet.Lookup(name); used {
			o.h.count(series, counters.Value{ID: id, Count: o.counterValue(number, line, text)}, o.At, o.at(number))
		}
	}
	// Every driver lists its plain packet or byte counts first; an excerpt does not.
	if o.whole() && (strings.Contains(o.Text, "rx_packets:") || strings.Contains(o.Text, "rx_bytes:")) {
		series.SetWhole()
	}
}

// splitCounter splits at the last colon, because names may hold one.
func splitCounter(line string) (name, value string, ok bool) {
	colon := strings.LastIndexByte(line, ':')
	if colon < 0 {
		return "", "", false
	}
	return strings.TrimSpace(line[:colon]), strings.TrimSpace(line[colon+1:]), true
}

func (o *output) counterValue(number int, line, text string) uint64 {
	count, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		o.reject(number, line)
		return fabric.Missing
	}
	return count
}

// ethtoolOption returns the option that says what ethtool does, or "" if there is none.
func ethtoolOption(args []string) string {
	for _, arg := range args[1:] {
		if !slices.Contains([]string{"--json", "-I", "--include-statistics"}, arg) {
			return arg
		}
	}
	return ""
}

// ethtoolCommand recognises ethtool with one of the options, which the netdev follows.
func ethtoolCommand(options ...string) command {
	return command{
		programs: []input.Program{{Name: "ethtool"}}, subjectAfter: options,
		takes: func(args []string) bool { return slices.Contains(options, ethtoolOption(args)) },
	}
}
