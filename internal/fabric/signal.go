package fabric

import (
	"cmp"
	"time"
)

// Signal is the physical layer of a host's port.
type Signal struct {
	FEC    Fact[FEC]
	Module Fact[Module]
	// CarrierLosses is the kernel's count since the driver was loaded.
	CarrierLosses Fact[uint64]
	// Totals is the firmware's own account or, without that, the link downs in the kernel's log.
	Totals Fact[LinkTotals]
	// Diagnosis is why the adapter finds fault with its link. It is known only when it does.
	Diagnosis Fact[string]
}

// Signal returns the physical layer, for reading.
func (n *NIC) Signal() *Signal { return cmp.Or(n.Physical, &noSignal) }

var noSignal Signal

// LinkTotals is what a link has suffered since its counters were cleared.
type LinkTotals struct {
	Span  time.Duration // zero when the input does not say
	Downs uint64
	// RawBER and EffectiveBER are the shares of wrong bits before and after FEC.
	RawBER, EffectiveBER float64
}

// FEC is a kind of forward error correction.
type FEC string

// The kinds of FEC.
const (
	NoFEC FEC = "no FEC"
	BaseR FEC = "BASE-R FEC"
	// ReedSolomon is RS528 or RS544, which the kernel does not tell apart.
	ReedSolomon FEC = "RS-FEC"
	RS528       FEC = "RS(528,514)"
	RS544       FEC = "RS(544,514)"
	LowLatency  FEC = "low-latency RS-FEC"
)

// Limit returns the share of wrong bits that the FEC is specified to bring down to Ethernet's 1e-12. A kind that is not
// known has the highest limit that it could have. That of RS544 is in IEEE 802.3, clause 136.1. The others follow from
// what a codeword can correct: 7 symbols of RS(528,514) or RS(272,258), and one burst of BASE-R's 2112 bits.
func (f FEC) Limit() float64 {
	switch f {
	case NoFEC:
		return 1e-12
	case BaseR:
		return 1e-8
	case RS528:
		return 5e-5
	case LowLatency:
		return 1e-4
	}
	return 2.4e-4
}

// Module is the optic or cable end in a port.
type Module struct {
	Vendor, Part, Serial string
	Temperature          Gauge // in degrees Celsius
	RxPower, TxPower     Gauge // in dBm
}

// Powers, in dBm. NoLight is that of a lane which measures nothing, and one at or below Dark carries no signal.
const (
	NoLight = -40.0
	Dark    = -30.0
)

// Gauge is something that a module measures, with the module's own limits.
type Gauge struct {
	Lanes          []float64 // empty when it is not measured
	Warning, Alarm Range
}

// Range is the values that are in order. It is not set unless Low is below High.
type Range struct{ Low, High float64 }

// IsSet reports whether there are limits.
func (r Range) IsSet() bool { return r.Low < r.High }

// Excludes reports whether there are limits, and the value is outside them.
func (r Range) Excludes(value float64) bool { return r.IsSet() && (value < r.Low || value > r.High) }

// Firmware is what one tool says of an adapter's firmware.
type Firmware struct {
	// Adapter is the name that the tool takes. Ports are the host's ports on it, as far as the input shows them.
	Adapter string
	Ports   []string
	// Running and Stored are versions. The stored one takes over at the next reset.
	Running, Stored Fact[string]
	Settings        []FirmwareSetting
}

// FirmwareSetting is one setting, now and after the next boot. Either value may be empty.
type FirmwareSetting struct {
	Name      string
	Now, Next string
	// HarmNow and HarmNext say what the two values do to RoCE.
	HarmNow, HarmNext FirmwareHarm
	// Port is the adapter's port that it is for, from 1, or zero for all.
	Port int
	// Mend is the command that stores a harmless value.
	Mend   string
	Source Source
}

// FirmwareHarm is what a firmware setting does to RoCE. The empty one is nothing.
type FirmwareHarm string

// The harms.
const (
	RoCEOff        FirmwareHarm = "RoCE is turned off"
	InfiniBandMode FirmwareHarm = "the port is set to InfiniBand"
	DCBXAgent      FirmwareHarm = "the firmware's DCBX agent is on"
	CongestionOff  FirmwareHarm = "congestion control is turned off for every priority"
)

// BitsIn returns how many bits the link carries in a time, if its speed is known.
func (p *Port) BitsIn(span time.Duration) (float64, bool) {
	bits := 8 * p.Speed.Value().BytesPerSecond() * span.Seconds()
	return bits, bits > 0
}

// RawBER returns the share of bits that arrived wrong, before FEC: between the readings or, failing that, by the firmware's totals.
func (p *Port) RawBER() Fact[float64] {
	corrected, received := p.Counters.Growth(CorrectedBits.Total()), p.Counters.Growth(ReceivedBits.Total())
	bits, known := float64(received.value.Count), received.value.Count > 0
	if !received.known {
		bits, known = p.BitsIn(corrected.value.Span)
	}
	switch {
	case corrected.known && known:
		return Known(float64(corrected.value.Count)/bits, corrected.Source())
	case p.NIC != nil && p.NIC.Signal().Totals.value.RawBER > 0:
		return Map(p.NIC.Signal().Totals, func(t LinkTotals) float64 { return t.RawBER })
	}
	return Fact[float64]{}
}
