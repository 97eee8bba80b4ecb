package rules

import (
	"cmp"
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func cnpStorm(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	sent := p.judgeCNPs(fabric.CNPSent, fabric.RxRDMAPackets, fabric.RxRDMABytes)
	if spacing := p.rdma().Congestion.Parameters["min_time_between_cnps"]; spacing.Known() && spacing.Value() == 0 {
		sent = sent.from(spacing.Source()).fixedBy("Set min_time_between_cnps to 4 or more: it is 0, which turns CNP rate limiting off.").
			ownedBy(OwnerHost)
	}
	return gravest(sent, p.judgeCNPs(fabric.CNPHandled, fabric.TxRDMAPackets, fabric.TxRDMABytes))
}

// judgeCNPs holds the CNPs of one direction against the traffic of the other, which they answer.
func (p port) judgeCNPs(counter, packetCounter, byteCounter fabric.Counter) outcome {
	cnps := p.measure("CNP counters", counter.Total())
	packets, bytes := p.measure("", packetCounter.Total()), p.measure("", byteCounter.Total())
	o := cnps.rate(p.profile.Thresholds.CNPs, cnpStormMessage, ordinaryCNPs).ownedBy(OwnerNetwork)
	share, load := anyShare, anyShare
	switch {
	case packets.complete():
		share = shareRange{cnps.per(packets), cnps.per(packets)}
	case bytes.complete():
		share = shareRange{cnps.per(bytes) * smallestPacket, cnps.per(bytes) * float64(p.profile.RoCE.MTU+fabric.RoCEOverhead)}
	}
	if perSecond, dated := bytes.PerSecond(); dated && bytes.complete() && p.Port.Speed.Value() > 0 {
		load.most = perSecond / p.Port.Speed.Value().BytesPerSecond()
	}
	return byCNPShare(o, p.limitsForIncast(), share, load)
}

func rateCollapse(p port) outcome {
	if p.profile.ECN.Mode != profiles.Needed {
		return skip("the profile does not use ECN")
	}
	limits := p.profile.Thresholds.Collapse
	cnps := p.measure("CNP counters", fabric.CNPHandled.Total())
	if o := cnps.rate(profiles.Rate{Warn: limits.CNPs, Fail: limits.CNPs}, "", "the sender gets few CNPs"); o.status != Fail {
		return o
	}
	sent := p.measure("RDMA byte counters", fabric.TxRDMABytes.Total())
	bytesPerSecond, dated := sent.PerSecond()
	switch {
	case !sent.complete():
		return sent.unseen()
	case !dated:
		return unknown("a rate", p.undated())
	case !p.Port.Speed.Known():
		return unknown("the link speed", p.Port.Speed.Gap())
	}
	share := bytesPerSecond / p.Port.Speed.Value().BytesPerSecond()
	o := p.pass("the sender keeps its rate under CNPs")
	if sent.Count > 0 && share < float64(limits.Throughput) {
		// A warning, because counters do not show how much the application offered.
		o = warn("suspected DCQCN rate collapse: throughput is far below the line rate under steady CNPs").ownedBy(OwnerNetwork)
	}
	return o.want("at least %v of the line rate", limits.Throughput).got("%s of %v, with %v", percent(share), p.Port.Speed.Value(), cnps).
		measuredBy(cnps).measuredBy(sent)
}

// classBytes is one direction's bytes: of RDMA, and in the RoCE priority.
type classBytes struct {
	verb     string // "sends" or "receives"
	rdma, in measurement
	// byPriority is the counter behind in. Sharing are the other members of a bond whose RDMA counters cover all of them.
	byPriority fabric.Counter
	sharing    []port
}

func (p port) classBytes(verb string, rdma, byPriority fabric.Counter) classBytes {
	inClass := byPriority.At(p.profile.RoCE.Priority)
	bytes := classBytes{
		verb: verb, byPriority: byPriority,
		rdma: p.measure("RDMA byte counters", rdma.Total()), in: p.measure("per-priority byte counters", inClass),
	}
	for _, member := range p.bondPartners() {
		if feed := p.Port.Counters.Feed(rdma.Total()); feed != nil && feed == member.Port.Counters.Feed(rdma.Total()) {
			in := member.measure("", inClass)
			bytes.in.Count, bytes.in.missing = bytes.in.Count+in.Count, cmp.Or(in.missing, bytes.in.missing)
			bytes.sharing = append(bytes.sharing, member)
		}
	}
	return bytes
}

// outsideClass measures the bytes of the other priorities.
func (p port) outsideClass(bytes classBytes) measurement {
	var keys []fabric.Key
	for other := range fabric.Priority(fabric.PriorityCount) {
		if other != p.profile.RoCE.Priority {
			keys = append(keys, bytes.byPriority.At(other))
		}
	}
	m := p.measure("per-priority byte counters", p.listed(keys)...)
	for _, member := range bytes.sharing {
		m.Count += member.measure("", keys...).Count
	}
	return m
}

// leastBusyBytes stands in for thresholds.busy_share when the time or the speed is unknown.
const leastBusyBytes = 100e6

// busy reports whether there were enough bytes for their shares to mean something.
func (p port) busy(m measurement) bool {
	if perSecond, dated := m.PerSecond(); dated && p.Port.Speed.Known() {
		return m.Count > 0 && perSecond >= float64(p.profile.Thresholds.BusyShare)*p.Port.Speed.Value().BytesPerSecond()
	}
	return m.Count >= leastBusyBytes
}

// worstDirection judges both directions, and keeps the graver outcome.
func (p port) worstDirection(judge func(classBytes) outcome) outcome {
	if p.profile.Trust == profiles.TrustAny {
		return skip("the profile gives RoCE no class of its own")
	}
	var outcomes [2]outcome
	for i, bytes := range [...]classBytes{
		p.classBytes("sends", fabric.TxRDMABytes, fabric.TxPriorityBytes), p.classBytes("receives", fabric.RxRDMABytes, fabric.RxPriorityBytes),
	} {
		switch {
		case !bytes.in.complete():
			outcomes[i] = bytes.in.unseen()
		case !bytes.rdma.complete():
			outcomes[i] = bytes.rdma.unseen()
		default:
			outcomes[i] = judge(bytes).measuredBy(bytes.rdma).measuredBy(bytes.in)
		}
	}
	return gravest(outcomes[:]...)
}

const tooLittleTraffic = "there was too little traffic to compare byte counts"

func wrongPriority(p port) outcome {
	limits := p.profile.Thresholds.WrongPriority
	return p.worstDirection(func(bytes classBytes) outcome {
		if !p.busy(bytes.rdma) {
			return skip(tooLittleTraffic)
		}
		rdma := float64(bytes.rdma.Count)
		outside := max(0, rdma-float64(bytes.in.Count)) / rdma
		o := p.graded(grade(outside, float64(limits.Warn), float64(limits.Fail)), "RDMA travels in its priority")
		if o.onlyCounted {
			return o
		}
		others := p.outsideClass(bytes)
		switch {
		case o.status == Pass:
		case float64(others.Count) < outside*rdma/2:
			// Traffic between two functions of one adapter never reaches the port.
			return unknown("which priority RDMA travels in", fabric.Gap{
				Detail: "the priority counters do not account for the RDMA bytes", Remedy: "measure traffic to another host",
			})
		case bytes.verb == "sends":
			o.message = "the port sends RDMA outside its priority: check the application's ToS and the trust mode"
			o = o.following(p, trustCheck, mapCheck, tosCheck)
		default:
			o.message = "the port receives RDMA outside its priority: check the peer's ToS and the local trust mode"
			o = o.following(p, trustCheck, mapCheck)
		}
		return o.want("RDMA in priority %v", p.profile.RoCE.Priority).got("%s outside it; other priorities: %v", percent(outside), others)
	})
}

func pollution(p port) outcome {
	hasFunctions := slices.ContainsFunc(p.Device.Ports, func(other *fabric.Port) bool {
		return other.NIC != nil && other.NIC.QoSFrom == p.Port.Name && other.NIC.QoSHost == ""
	})
	switch {
	case p.nic().Virtual || hasFunctions:
		return skip("the priority counters include other functions' RDMA")
	case p.idle[p.Port]:
		return skip(noTraffic)
	}
	limits := p.profile.Thresholds.Pollution
	return p.worstDirection(func(bytes classBytes) outcome {
		if !p.busy(bytes.in) {
			return skip(tooLittleTraffic)
		}
		foreign := max(0, 1-float64(bytes.rdma.Count)/float64(bytes.in.Count))
		o := p.graded(grade(foreign, float64(limits.Warn), float64(limits.Fail)), "the RoCE priority carries RDMA")
		if o.status != Pass {
			o.message = "the port " + bytes.verb + " foreign traffic in the RoCE priority"
		}
		return o.want("less than %v other traffic", limits.Warn).got("%s of priority %v is not RDMA", percent(foreign), p.profile.RoCE.Priority)
	})
}
