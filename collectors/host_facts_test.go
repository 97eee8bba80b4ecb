package collectors_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

// hostFacts flattens what is known about the only host, as in "eth0 mtu": "9000".
type hostFacts map[string]string

func putFact[T any](facts hostFacts, key string, fact fabric.Fact[T]) {
	if value, known := fact.Get(); known {
		facts[key] = fmt.Sprint(value)
	}
}

func plain[T ~int | ~int64 | ~uint32 | ~uint64](fact fabric.Fact[T]) fabric.Fact[int64] {
	return fabric.Map(fact, func(n T) int64 { return int64(n) })
}

func factsOf(t testing.TB, model *fabric.Fabric) hostFacts {
	t.Helper()
	if len(model.Devices) != 1 {
		t.Fatalf("%d devices, and these notes: %+v", len(model.Devices), model.Notes)
	}
	device := model.Devices[0]
	facts := hostFacts{"host": device.Name, "ports": fmt.Sprint(len(device.Ports)), "notes": fmt.Sprint(len(model.Notes))}
	putFact(facts, "devices", fabric.Map(device.RDMADevices, func(names []string) int { return len(names) }))
	for _, port := range device.Ports {
		at := port.Name + " "
		facts[at+"port"] = ""
		putFact(facts, at+"up", port.Up)
		putFact(facts, at+"mtu", plain(port.MTU))
		putFact(facts, at+"speed", plain(port.Speed))
		putFact(facts, at+"cable", port.Cable)
		putFact(facts, at+"bus", port.NIC.BusAddress)
		putFact(facts, at+"pcie", port.NIC.PCIe)
		facts.putText(at+"driver", string(port.NIC.Driver))
		facts.putText(at+"bond", port.Aggregate)
		facts.putText(at+"qos-from", strings.TrimSpace(port.NIC.QoSHost+" "+port.NIC.QoSFrom))
		facts.putQoS(at, &port.QoS)
		for _, key := range port.Counters.Keys() {
			putFact(facts, at+key.String(), port.Counters.Latest(key))
			putFact(facts, at+"growth "+key.String(), fabric.Map(port.Counters.Growth(key), func(g fabric.Growth) uint64 { return g.Count }))
		}
		for _, neighbour := range port.Neighbours {
			facts[at+"neighbour"] = neighbour.Device + " " + neighbour.Port
			if neighbour.Advertised != nil {
				facts.putQoS(at+"peer ", neighbour.Advertised)
			}
		}
		if port.RDMA != nil {
			facts.putRDMA(at, port.RDMA)
		}
	}
	return facts
}

func (facts hostFacts) putText(key, text string) {
	if text != "" {
		facts[key] = text
	}
}

func (facts hostFacts) putQoS(at string, q *fabric.QoS) {
	putFact(facts, at+"trust", q.Trust)
	putFact(facts, at+"pfc", fabric.Map(q.PFC, fabric.PrioritySet.List))
	putFact(facts, at+"pause", q.GlobalPause)
	putFact(facts, at+"watchdog", fabric.Map(q.Watchdog, func(w fabric.Watchdog) string { return w.Detect.String() }))
	putFact(facts, at+"dcbx", q.DCBX)
	putFact(facts, at+"willing", q.Willing)
	putFact(facts, at+"udp4791", q.RoCEPriority)
	for dscp := range fabric.DSCP(fabric.DSCPCount) {
		putFact(facts, fmt.Sprint(at, "dscp", uint8(dscp)), q.PriorityOf(dscp))
	}
	for p := range fabric.Priority(fabric.PriorityCount) {
		class := q.ClassAt(p)
		putFact(facts, at+"class"+p.String(), class.Queue)
		putFact(facts, at+"buffer"+p.String(), plain(class.Buffer.Size))
		putFact(facts, at+"lossless"+p.String(), class.Buffer.Lossless)
		putFact(facts, at+"ets"+p.String(), fabric.Map(class.Scheduler, func(s fabric.Scheduler) string {
			return strings.TrimSuffix(fmt.Sprintf("%s %.0f", s.Discipline, float64(s.Share)*100), " 0")
		}))
	}
}

func (facts hostFacts) putRDMA(at string, r *fabric.RDMA) {
	facts[at+"rdma"] = r.Name()
	putFact(facts, at+"protocol", r.Protocol)
	putFact(facts, at+"state", fabric.Map(r.State, func(s fabric.PortState) string { return strings.TrimSpace(s.Logical + " " + s.Physical) }))
	putFact(facts, at+"rate", plain(r.Rate))
	putFact(facts, at+"guid", fabric.Map(r.NodeGUID, func(guid uint64) string { return fmt.Sprintf("%x", guid) }))
	putFact(facts, at+"active-mtu", plain(r.ActiveMTU))
	putFact(facts, at+"verbs", r.Verbs)
	putFact(facts, at+"default-tos", fabric.Map(r.DefaultToS, func(tos fabric.ToS) int { return int(tos) }))
	putFact(facts, at+"forced-tos", fabric.Map(r.ForcedToS, func(tos fabric.ToS) int { return int(tos) }))
	putFact(facts, at+"cnp-dscp", r.Congestion.CNPDSCP)
	putFact(facts, at+"gids", fabric.Map(r.GIDs, func(gids []fabric.GID) int { return len(gids) }))
	for _, gid := range r.GIDs.Value() {
		facts[fmt.Sprint(at, "gid", gid.Index)] = fmt.Sprintf("%s v%d", gid.Address, gid.Version)
	}
	for p := range fabric.Priority(fabric.PriorityCount) {
		putFact(facts, at+"ecn"+p.String(), r.Congestion.React.At(p))
	}
	for _, upper := range r.Uppers {
		putFact(facts, at+"under "+upper.Name, plain(upper.MTU))
	}
}

// demand checks pairs such as "eth0 mtu=9000", parted by "; " or lines. A value
// of "?" demands that the fact is unknown. "eth0:" prefixes the rest of its line.
func (facts hostFacts) demand(t testing.TB, pairs string) {
	t.Helper()
	for line := range strings.Lines(pairs) {
		port, rest, prefixed := strings.Cut(strings.TrimSpace(line), ": ")
		if port += " "; !prefixed {
			port, rest = "", strings.TrimSpace(line)
		} else if _, exists := facts[port+"port"]; !exists {
			t.Errorf("no port %sin:\n%s", port, facts)
		}
		for pair := range strings.SplitSeq(rest, "; ") {
			key, want, _ := strings.Cut(pair, "=")
			got, known := facts[port+key]
			if !known {
				got = "?"
			}
			if got != want && pair != "" {
				t.Errorf("%s%s = %s, want %s", port, key, got, want)
			}
		}
	}
}

func (facts hostFacts) String() string {
	var text strings.Builder
	for _, key := range slices.SortedFunc(maps.Keys(facts), fabric.CompareNames) {
		text.WriteString(key + "=" + facts[key] + "; ")
	}
	return text.String()
}
