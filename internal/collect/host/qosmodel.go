package host

import (
	"cmp"
	"math/bits"

	"github.com/rocevet/rocevet/internal/collect/host/counters"
	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// identityPCP is the PCP table of every host: a tag's PCP is its priority.
var identityPCP = func() *fabric.Classifier {
	var table fabric.Classifier
	for p := range uint8(fabric.PriorityCount) {
		table.Set(p, fabric.ClassID(p), fabric.Source{What: "PCP is the priority", Origin: fabric.Defaulted})
	}
	return &table
}()

// fillQoS gives port the QoS of netdev n, less what its driver misreports.
func (h *host) fillQoS(port *fabric.Port, n *netdev, id fabric.Driver) {
	family := driver.Of(id)
	q := n.qos.model(h, n.name)
	emptyTable := q.Trust.Value() == fabric.TrustPCP && q.Trust.Source().Origin == fabric.Computed
	switch {
	case emptyTable && family.UnsetQoS != nil:
		q.Trust, q.PCP = fabric.Unknown[fabric.Trust](*family.UnsetQoS), nil
		q.DSCP = &fabric.Classifier{Unlisted: *family.UnsetQoS}
	case emptyTable && id == "" && !n.driver.seen():
		gap := fabric.Gap{Detail: "the DSCP table is empty, and what that means depends on the driver", Remedy: noDriver.Remedy}
		q.Trust, q.PCP = fabric.Unknown[fabric.Trust](gap), nil
	}
	if doubt := doubtOfNoPFC(family, q.DCBX.Value()); q.PFC.Known() && q.PFC.Value() == 0 && doubt != nil {
		q.PFC = fabric.Unknown[fabric.PrioritySet](*doubt)
	}
	switch {
	case q.GlobalPause.Value() == fabric.Pause{}:
	case family.AmbiguousPause != nil:
		q.GlobalPause = fabric.Unknown[fabric.Pause](*family.AmbiguousPause)
	case family.ShowsRequestedPause && n.qos.pauseOffered.value():
		q.GlobalPause = fabric.Unknown[fabric.Pause](onlyOfferedPause)
	}
	if n.qos.firmware != nil {
		preferFirmware(&q, n.qos.firmware.model(h, n.name))
	}
	if family.Buffers != nil {
		delay := n.qos.delay.fact(h, subject{"the cable length", n.name}, noCable)
		port.Cable = fabric.Map(delay, func(metres int) fabric.Metres { return fabric.Metres(metres) })
	}
	if family.ListsOnlyActivePause {
		inferPause(&q, id, &n.statistics)
	}
	if !family.HasStormGuard && !q.Watchdog.Known() && (id != "" || n.driver.seen()) {
		q.Watchdog = fabric.Unknown[fabric.Watchdog](*noStormGuard)
	}
	q.Configured = q.PFC.Value() != 0 || q.Trust.Value() == fabric.TrustDSCP
	port.QoS = q
}

// doubtOfNoPFC returns why a driver's report of no PFC cannot be believed, or nil.
func doubtOfNoPFC(family *driver.Family, owner fabric.DCBXOwner) *fabric.Gap {
	if owner == fabric.DCBXFirmware {
		return family.StalePFC
	}
	return family.UnsetQoS
}

var onlyOfferedPause = fabric.Gap{
	Reason: fabric.Unreliable,
	Detail: "the port offers 802.3x pause, and the input does not show what was negotiated",
	Remedy: "add the output of `ethtool -a NETDEV` while the link is up, or stop negotiating pause with `ethtool -A NETDEV autoneg off`",
}

func preferFirmware(q *fabric.QoS, firmware fabric.QoS) {
	q.RoCEPriority = firmware.RoCEPriority.Or(q.RoCEPriority)
	if firmware.PFC.Known() {
		q.PFC = firmware.PFC
	}
	if firmware.Trust.Known() {
		q.Trust, q.DSCP, q.PCP = firmware.Trust, firmware.DSCP, firmware.PCP
	}
	q.Tables = cmp.Or(firmware.Tables, q.Tables)
}

// inferPause reads the settings of a driver that lists only the pause that is on off its counters.
func inferPause(q *fabric.QoS, family fabric.Driver, statistics *counters.Series) {
	name, listed := counters.Ethernet.Listed(family, statistics, fabric.RxGlobalPauseFrames.Total())
	if !listed {
		return
	}
	for p := range fabric.Priority(fabric.PriorityCount) {
		if _, listed := counters.Ethernet.Listed(family, statistics, fabric.RxPauseFrames.At(p)); listed {
			return
		}
	}
	source := statistics.Source().As(fabric.Computed)
	source.What = name + " is listed"
	q.GlobalPause = q.GlobalPause.Or(fabric.Known(fabric.Pause{Receive: true, Transmit: true}, source))
	if statistics.Whole() {
		q.PFC = q.PFC.Or(fabric.Known(fabric.PrioritySet(0), source))
	}
}

func (q *qosSettings) model(h *host, owner string) fabric.QoS {
	model := fabric.QoS{
		Trust:        q.trust.fact(h, subject{"the trust mode", owner}, noTrust),
		PFC:          q.pfc.fact(h, subject{"PFC", owner}, noPFC),
		GlobalPause:  q.pause.fact(h, subject{"802.3x pause", owner}, noPause),
		Watchdog:     q.watchdog.fact(h, subject{"the PFC storm timeout", owner}, noWatchdog),
		DCBX:         q.dcbx.fact(h, subject{"the DCBX mode", owner}, noDCBX),
		Willing:      q.willing.fact(h, subject{"DCBX willingness", owner}, noETS),
		RoCEPriority: q.rocePriority.fact(h, subject{"the priority of UDP port 4791", owner}, noDSCP),
		DSCP:         q.classifier(h, owner),
	}
	if q.trustTable.seen() {
		model.Trust = q.trustTable.fact(h, subject{"the trust order", owner}, noTrust)
	}
	if model.Trust.Value() == fabric.TrustPCP {
		model.PCP = identityPCP
	}
	if q.classOf.seen() || q.bufferOf.seen() {
		q.fillTables(h, &model, owner)
	}
	return model
}

// classifier joins the inputs' tables entry by entry, since each may be partial.
func (q *qosSettings) classifier(h *host, owner string) *fabric.Classifier {
	if !q.dscp.seen() {
		return &fabric.Classifier{Unlisted: q.dscp.fact(h, subject{}, noDSCP).Gap()}
	}
	table := &fabric.Classifier{Unlisted: unlistedDSCP}
	set := func(code uint8, priorities fabric.PrioritySet, source fabric.Source) {
		if bits.OnesCount8(uint8(priorities)) == 1 {
			table.Set(code, fabric.ClassID(bits.TrailingZeros8(uint8(priorities))), source)
		}
	}
	if q.dscp.isSingle() {
		source := q.dscp.first.Source()
		for code, priorities := range q.dscp.first.Value() {
			set(uint8(code), priorities, source)
		}
		return table
	}
	tables := q.dscp.current()
	for code := range uint8(fabric.DSCPCount) {
		var entries []fabric.Claim[fabric.PrioritySet]
		for _, t := range tables {
			if priorities := t.Value()[code]; priorities != 0 {
				entries = append(entries, fabric.Claim[fabric.PrioritySet]{Fact: fabric.Known(priorities, t.Source()), From: t.From})
			}
		}
		entry := settle(h, subject{"the DSCP table", owner}, entries...)
		if set(code, entry.Value(), entry.Source()); entry.Gap().Reason == fabric.Unreliable {
			table.Unlisted = entry.Gap()
		}
	}
	return table
}

var disciplines = map[dcb.Algorithm]fabric.Discipline{dcb.Strict: fabric.Strict, dcb.Weighted: fabric.Weighted}

func (q *qosSettings) fillTables(h *host, model *fabric.QoS, owner string) {
	classOf := q.classOf.fact(h, subject{"the traffic classes", owner}, noETS)
	algorithms := q.algorithms.fact(h, subject{"the scheduling", owner}, noETS)
	shares := q.shares.fact(h, subject{"the ETS shares", owner}, noETS)
	bufferOf := q.bufferOf.fact(h, subject{"the buffer of each priority", owner}, noBuffers)
	sizes := q.bufferSizes.fact(h, subject{"the buffer sizes", owner}, noBuffers)
	model.Settable = &fabric.SettableTables{ETS: wholeETS(classOf, algorithms, shares)}
	if bufferOf.Known() && sizes.Known() {
		total := q.bufferTotal.fact(h, subject{"the total buffer size", owner}, noBuffers).Value()
		model.Settable.Buffers = fabric.Known(fabric.ReceiveBuffers{BufferOf: bufferOf.Value(), Size: sizes.Value(), Total: total}, sizes.Source())
	}
	model.Tables = &fabric.PriorityTables{
		ClassOf: classOf, Discipline: fabric.Map(algorithms, disciplinesOf), Share: shares,
		BufferOf: bufferOf, BufferSize: sizes, PFC: model.PFC, NoClass: noETS, NoBuffer: noBuffers,
	}
}

func disciplinesOf(algorithms [8]dcb.Algorithm) (of [8]fabric.Discipline) {
	for class, algorithm := range algorithms {
		of[class] = cmp.Or(disciplines[algorithm], fabric.Vendor)
	}
	return of
}

// wholeETS is unknown unless the input has all three tables, and the model can name each algorithm.
func wholeETS(classOf fabric.Fact[[8]uint8], algorithms fabric.Fact[[8]dcb.Algorithm], shares fabric.Fact[[8]uint8]) fabric.Fact[fabric.ETS] {
	if !classOf.Known() || !algorithms.Known() || !shares.Known() {
		return fabric.Unknown[fabric.ETS](*noETS)
	}
	ets := fabric.ETS{ClassOf: classOf.Value(), Share: shares.Value()}
	for class, algorithm := range algorithms.Value() {
		if algorithm == dcb.Vendor {
			ets.Discipline[class] = fabric.Vendor
		} else if ets.Discipline[class] = disciplines[algorithm]; ets.Discipline[class] == 0 {
			return fabric.Unknown[fabric.ETS](*noETS)
		}
	}
	return fabric.Known(ets, classOf.Source())
}

// blindQoS is the QoS of a port whose settings lie out of sight.
func blindQoS(gap *fabric.Gap) fabric.QoS {
	return fabric.QoS{
		Trust:       fabric.Unknown[fabric.Trust](*gap),
		DSCP:        &fabric.Classifier{Unlisted: *gap},
		PFC:         fabric.Unknown[fabric.PrioritySet](*gap),
		GlobalPause: fabric.Unknown[fabric.Pause](*gap),
		Watchdog:    fabric.Unknown[fabric.Watchdog](*gap),
		DCBX:        fabric.Unknown[fabric.DCBXOwner](*gap),
	}
}
