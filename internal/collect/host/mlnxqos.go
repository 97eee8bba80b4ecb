package host

import (
	"cmp"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// mlnxTables gathers the parts of `mlnx_qos` that span several lines.
type mlnxTables struct {
	dscp     dscpTable
	dscpLine int

	class      uint8 // of the last "tc:" line
	classLine  int
	classOf    [8]uint8
	placed     fabric.PrioritySet
	algorithms [8]dcb.Algorithm
	shares     [8]uint8
	damaged    bool
}

func parseMlnxQoS(o *output) {
	n := o.netdev()
	q := &n.qos
	var tables mlnxTables
	sawLine := false
	for at, line := range o.lines() {
		if !sawLine {
			n.sawTool(driver.MlnxQoS)
			o.h.vendorTools, sawLine = true, true
		}
		key, value := field(line)
		switch word := firstWord(line); {
		case key == "DCBX mode" && strings.HasPrefix(value, "OS"):
			q.dcbx.set(o.h, fabric.DCBXHost, o.at(at))
		case key == "DCBX mode" && strings.HasPrefix(value, "Firmware"):
			q.dcbx.set(o.h, fabric.DCBXFirmware, o.at(at))
		case key == "Priority trust state":
			if trust, ok := trustMode(value); ok {
				q.trust.set(o.h, trust, o.at(at))
				q.readDSCP(o.h, dscpTable{}, trust == fabric.TrustPCP, o.at(at))
			} else {
				q.trust.miss(o.reject(at, line))
			}
		case key == "prio":
			if !tables.readDSCP(value, at) {
				q.dscp.miss(o.reject(at, line))
			}
		case key == "Receive buffer size (bytes)":
			sizes := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
			setEight(o, dcbField{key, sizes[:min(8, len(sizes))], at}, &q.bufferSizes, 8, bufferSize)
			if _, limit, found := strings.Cut(sizes[len(sizes)-1], "="); found { // max_buffer_size or total_size
				if total, ok := bufferSize(limit); ok {
					q.bufferTotal.set(o.h, total, o.at(at))
				}
			}
		case key == "Cable len":
			if metres, ok := number(value, 0xffff); ok {
				q.delay.set(o.h, metres, o.at(at))
			} else {
				q.delay.miss(o.reject(at, line))
			}
		case word == "enabled":
			q.readPFCFlags(o, dcbField{word, o.split(line)[1:], at})
		case word == "buffer":
			setEight(o, dcbField{word, o.split(line)[1:], at}, &q.bufferOf, 8, classNumber)
		case key == "tc" || key == "priority" || key == "up":
			if !tables.readClass(key, o.split(value), at) {
				tables.damaged = true
				q.classOf.miss(o.reject(at, line))
			}
		case word == "priority", key == "dscp2prio mapping", key == "PFC configuration", key == "default priority", key == "skprio":
		default:
			o.reject(at, line)
		}
	}
	if tables.dscpLine > 0 {
		q.readDSCP(o.h, tables.dscp, o.whole(), o.at(tables.dscpLine))
	}
	if tables.placed == 0xff && !tables.damaged {
		q.classOf.set(o.h, tables.classOf, o.at(tables.classLine))
		q.algorithms.set(o.h, tables.algorithms, o.at(tables.classLine))
		q.setShares(o.h, tables.shares, tables.algorithms, o.at(tables.classLine))
	}
}

func trustMode(text string) (fabric.Trust, bool) {
	trust := fabric.Trust(shared(strings.ToLower(text)))
	return trust, trust == fabric.TrustDSCP || trust == fabric.TrustPCP
}

// readDSCP reads "3 dscp:26,31,30,".
func (t *mlnxTables) readDSCP(text string, line int) bool {
	priorityText, list, _ := strings.Cut(text, "dscp:")
	priority, err := fabric.ParsePriority(strings.TrimSpace(priorityText))
	if err != nil {
		return false
	}
	if t.dscpLine == 0 {
		t.dscpLine = line
	}
	understood := true
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if code, ok := number(item, fabric.DSCPCount-1); ok {
			t.dscp[code] |= 1 << priority
		} else if item != "" {
			understood = false
		}
	}
	return understood
}

// readClass reads "tc: 3 ratelimit: unlimited, tsa: ets, bw: 60%", or a "priority: 3" below it.
func (t *mlnxTables) readClass(key string, words []string, line int) bool {
	index, ok := classNumber(cmp.Or(words...))
	if !ok {
		return false
	}
	if key != "tc" {
		t.classOf[index] = t.class
		t.placed |= 1 << index
		return t.classLine > 0
	}
	if t.class = index; t.classLine == 0 {
		t.classLine = line
	}
	t.algorithms[index], ok = algorithm(strings.TrimSuffix(flagValue(words, "tsa:"), ","))
	if ok && t.algorithms[index] == dcb.Weighted {
		t.shares[index], ok = percent(flagValue(words, "bw:"))
	}
	return ok
}
