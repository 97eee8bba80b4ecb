package rules

import (
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

func (p port) lossEpisodes() measurement {
	return p.measure("the loss counters", totals(fabric.OutOfSequence, fabric.SequenceNAKs, fabric.ImpliedNAKs, fabric.AckTimeouts)...)
}

// smallestPacket is an acknowledgement, from its IP header to its ICRC.
const smallestPacket = 48

// rdmaPackets bounds the packets of both directions. Without a packet counter
// it takes the RoCE priority's packets, or what the RDMA bytes can hold.
func (p port) rdmaPackets() (fewest, most uint64, known bool) {
	if packets := p.measure("", totals(fabric.RxRDMAPackets, fabric.TxRDMAPackets)...); packets.complete() {
		return packets.Count, packets.Count, true
	}
	bytes := p.measure("", totals(fabric.RxRDMABytes, fabric.TxRDMABytes)...)
	fewest = bytes.Count / uint64(p.profile.RoCE.MTU+fabric.RoCEOverhead)
	if inClass := p.measure("", p.inClass(fabric.RxPriorityPackets, fabric.TxPriorityPackets)...); inClass.complete() && inClass.Count >= fewest {
		return inClass.Count, inClass.Count, bytes.complete()
	}
	return fewest, bytes.Count / smallestPacket, bytes.complete()
}

func packetLoss(p port) outcome {
	episodes := p.lossEpisodes()
	early := p.measure("", fabric.AdaptiveRetransmits.Total())
	limit := float64(p.profile.Thresholds.Loss)
	packets, most, counted := p.rdmaPackets()
	over := func(m measurement, packets uint64) bool {
		return counted && m.Count > 0 && float64(m.Count) >= limit*float64(packets)
	}
	var o outcome
	switch {
	case over(episodes, most):
		o = p.explainLoss().got("%v, for %d packets", episodes, packets)
	case over(episodes, packets) || (episodes.Count > 0 && !counted):
		gap := fabric.Gap{Detail: "packets were lost, and the input has no count of all packets", Remedy: "add `ethtool -S` to both readings"}
		o = unknown("the share of loss", gap).got("%v", episodes)
	case !episodes.complete():
		return episodes.unseen()
	case over(early, most):
		o = warn("packets were sent again before their timeout: they were lost or long delayed").got("%v, for %d packets", early, packets).
			measuredBy(early)
	case episodes.Count > 0:
		o = p.pass("loss is below the threshold").got("%v, for %d packets", episodes, packets)
	default:
		o = p.pass("no packets were lost").got("none")
	}
	o.sawTraffic = packets > 0 && o.status != Unknown
	if limit == 0 {
		return o.want("no loss").measuredBy(episodes)
	}
	return o.want("less than one loss episode in %.0f packets", 1/limit).measuredBy(episodes)
}

// explainLoss names the drop that this port's own counters show.
func (p port) explainLoss() outcome {
	suspects := []struct {
		keys         []fabric.Key
		message, fix string
	}{
		{
			totals(fabric.Oversize, fabric.MTUDiscards),
			"packets were lost, and this port drops oversize frames: an MTU mismatch",
			"Give this port the MTU of the hosts that send to it.",
		},
		{
			append(p.inClass(fabric.RxPriorityDiscards), fabric.RxDiscards.Total()),
			"packets were lost, and this port discards: a buffer overrun",
			"Check that the switch honours pause on the RoCE priority, and this port's headroom.",
		},
		{
			totals(fabric.FCSErrors, fabric.SymbolErrors, fabric.ICRCErrors),
			"packets were lost, and this port receives damaged frames",
			"Clean or replace the cable or optics.",
		},
	}
	for _, suspect := range suspects {
		if m := p.measure("", suspect.keys...); m.Count > 0 {
			return fail(suspect.message).measuredBy(m).fixedBy(suspect.fix)
		}
	}
	return fail("retries and timeouts show a drop somewhere on the path: an MTU (see the oversize counters) or a buffer overrun (see the discards)").
		ownedBy(OwnerNetwork)
}

func oversizeDrops(p port) outcome {
	dropped := p.measure("an oversize counter", totals(fabric.Oversize, fabric.MTUDiscards)...)
	o := dropped.rate(anyAtAll, "frames too large for this port's MTU are dropped, and RDMA retries", "no oversize frames arrived")
	if o.status != Fail || p.measure("", fabric.MTUDiscards.Total()).Count > 0 {
		return o
	}
	switch episodes := p.lossEpisodes(); {
	case episodes.Count > 0:
		return o.measuredBy(episodes)
	case episodes.missing != nil:
		return episodes.unseen()
	}
	o.status, o.message = Warn, "frames too large for this port's MTU are dropped, though RDMA shows no loss"
	return o
}

func losslessDiscards(p port) outcome {
	keys := p.inClass(fabric.RxPriorityDiscards, fabric.TxPriorityDiscards)
	switch p.profile.PFC.Mode {
	case profiles.Needed:
	case profiles.GlobalPause:
		if all := p.everyPriority(fabric.RxPriorityDiscards, fabric.TxPriorityDiscards); len(all) > 0 {
			keys = all
		}
	default:
		return skip("the profile has no lossless class")
	}
	discards := p.measure("per-priority discard counters", keys...)
	o := discards.rate(p.profile.Thresholds.Discards, "the lossless class dropped packets: a buffer overrun", noLosslessDiscards)
	if p.Device.Kind == fabric.Switch && o.status == Unknown {
		return p.discardsOfAnyClass(o)
	}
	return o
}

const noLosslessDiscards = "the lossless class dropped nothing"

// discardsOfAnyClass uses the whole port's drops in a direction that a switch does not count by class.
// They can clear the lossless class and cannot convict it, since a port also drops what it cannot forward.
func (p port) discardsOfAnyClass(byClass outcome) outcome {
	keys := p.inClass(fabric.RxPriorityDiscards, fabric.TxPriorityDiscards)
	for i, whole := range totals(fabric.RxDiscards, fabric.TxDiscards) {
		if p.Port.Counters.Feed(keys[i]) == nil {
			keys[i] = whole
		}
	}
	switch all := p.measure("", keys...); {
	case all.Count > 0:
		o := all.rate(p.profile.Thresholds.Discards, "the port drops packets, and it is not known whether they are of the lossless class",
			"the port's drops, of any class, are below the threshold")
		if !o.fired() {
			return o
		}
		o.status = Warn
		return o.causing("If they are RoCE's, each drop makes a sender repeat a window of packets.").
			fixedBy("See whether traffic/loss fires on the hosts. If it does not, the port drops other traffic, such as that of a VLAN it does not carry.")
	case all.complete():
		return p.pass(noLosslessDiscards).want("none").got("none").measuredBy(all)
	case byClass.fix == "" && all.missing != nil:
		byClass.fix = all.missing.Remedy
	}
	return byClass
}

func queuePairErrors(p port) outcome {
	exhausted := p.measure("counters of exhausted retries", totals(fabric.RetriesExceeded, fabric.RNRRetriesExceeded)...)
	o := exhausted.rate(anyAtAll, "queue pairs ran out of retries", "no queue pair ran out of retries")
	if pairs := p.rdma().QueuePairs; o.status != Fail && pairs.Value().InError > 0 {
		// A connection that is being closed passes through this state too.
		return warn("queue pairs are in the error state").want("none").
			got("%d of %d", pairs.Value().InError, pairs.Value().Total).from(pairs.Source())
	}
	return o
}

func receiverNotReady(p port) outcome {
	naks := p.measure("RNR counters", totals(fabric.RNRReceived, fabric.RNRSent)...)
	return naks.rate(p.profile.Thresholds.RNR, "a receiving application has no buffer posted; the fabric lost nothing", "receivers keep up")
}
