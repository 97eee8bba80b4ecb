// Package physics holds the arithmetic of a lossless fabric: PFC headroom, the
// depth at which a buffer pauses, whether marking comes first, and the DCQCN
// fluid model. Rules, collectors and the tuner share it. It does no I/O.
package physics

import (
	"math"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	// frameOverhead is the Ethernet header, a VLAN tag and the FCS.
	frameOverhead fabric.Bytes = 22
	// wireOverhead is the preamble and the gap between frames.
	wireOverhead fabric.Bytes = 20
	minFrame     fabric.Bytes = 64
	standardMTU  fabric.Bytes = 1500
	quantumBytes fabric.Bytes = 64
	// cableBytes is what one metre holds at 1 Gb/s, there and back at 5 ns a metre.
	cableBytes = 1.25
)

// Link is what the headroom of a port depends on.
type Link struct {
	Speed fabric.Speed
	Cable fabric.Metres
	MTU   fabric.Bytes // the IP MTU of the port
	// LosslessMTU is the lossless class's own limit. Zero stands for MTU.
	LosslessMTU fabric.Bytes
	// InterfaceDelay is what the MAC, PHY, gearbox and MACsec hold.
	InterfaceDelay fabric.Bytes
}

// Terms is everything that arrives between the decision to pause and the last
// bit that the peer sends: bandwidth x pause round trip.
type Terms struct {
	OwnFrame     fabric.Bytes // pause cannot pre-empt the frame being sent
	PauseFrame   fabric.Bytes
	Cable        fabric.Bytes // both ways
	Interface    fabric.Bytes
	PeerResponse fabric.Bytes // the longest that IEEE 802.3 allows
	PeerFrame    fabric.Bytes // the peer finishes what it began
}

// Total returns the sum of the terms, in bytes on the wire.
func (t Terms) Total() fabric.Bytes {
	return t.OwnFrame + t.PauseFrame + t.Cable + t.Interface + t.PeerResponse + t.PeerFrame
}

// Terms returns the parts of the link's headroom.
func (l Link) Terms() Terms {
	return Terms{
		OwnFrame:     l.MTU + frameOverhead + wireOverhead,
		PauseFrame:   minFrame + wireOverhead,
		Cable:        fabric.Bytes(math.Round(cableBytes * float64(l.Cable) * l.Speed.InGbps())),
		Interface:    l.InterfaceDelay,
		PeerResponse: quantumBytes * fabric.Bytes(ResponseQuanta(l.Speed)),
		PeerFrame:    l.losslessMTU() + frameOverhead + wireOverhead,
	}
}

func (l Link) losslessMTU() fabric.Bytes {
	if l.LosslessMTU > 0 {
		return min(l.LosslessMTU, l.MTU)
	}
	return l.MTU
}

// Headroom returns the bytes that can still arrive after the decision to pause.
func (l Link) Headroom() fabric.Bytes { return l.Terms().Total() }

// Floor returns the headroom that even an instant peer and 1500-byte packets need.
func (l Link) Floor() fabric.Bytes {
	terms := Link{Speed: l.Speed, Cable: l.Cable, MTU: min(l.MTU, standardMTU)}.Terms()
	return terms.Total() - terms.PeerResponse
}

// SmallPacketHeadroom returns the buffer that Headroom takes up in cells of
// the given size, when every frame has the most wasteful length.
func (l Link) SmallPacketHeadroom(cell fabric.Bytes) fabric.Bytes {
	return ceilBytes(WorstCellFactor(cell) * float64(l.Headroom()))
}

// responseQuanta is IEEE 802.3 31B.3.7 as SONiC tabulates it.
var responseQuanta = []struct {
	speed  fabric.Speed
	quanta int
}{
	{100, 1}, {1e3, 2}, {10e3, 67}, {25e3, 80}, {40e3, 118}, {50e3, 147},
	{100e3, 394}, {200e3, 453}, {400e3, 905}, {800e3, 905},
}

// ResponseQuanta returns how long a peer may go on sending after pause reaches
// it, in quanta of 512 bits. A speed between two of the table takes the higher
// entry, and one beyond it scales the last.
func ResponseQuanta(speed fabric.Speed) int {
	for _, row := range responseQuanta {
		if speed <= row.speed {
			return row.quanta
		}
	}
	last := responseQuanta[len(responseQuanta)-1]
	return int(math.Ceil(float64(last.quanta) * float64(speed) / float64(last.speed)))
}

// CellFactor returns the buffer bytes that a stream of equal frames takes for
// each byte on the wire. A cell of zero stands for a buffer without cells.
func CellFactor(cell, frame fabric.Bytes) float64 {
	return float64(RoundUp(frame, cell)) / float64(frame+wireOverhead)
}

// WorstCellFactor returns the largest CellFactor of any frame, and at least 1.
// The candidates are the smallest frame and the first that spills into another cell.
func WorstCellFactor(cell fabric.Bytes) float64 {
	return max(1, CellFactor(cell, minFrame), CellFactor(cell, RoundUp(minFrame, cell)+1))
}

// Grade says how much of the worst case a headroom covers.
type Grade uint8

// The grades, from worst to best.
const (
	BelowFloor   Grade = iota // loses packets whatever the peer does
	BelowNeed                 // safe only with a fast peer or small frames
	LargePackets              // safe, except under a flood of small packets
	AnyPackets
)

// Grade judges a headroom. With a cell of zero, cells are left out.
func (l Link) Grade(headroom, cell fabric.Bytes) Grade {
	switch {
	case headroom < l.Floor():
		return BelowFloor
	case headroom < l.Headroom():
		return BelowNeed
	case headroom < l.SmallPacketHeadroom(cell):
		return LargePackets
	}
	return AnyPackets
}

// RoundUp returns the least multiple of unit that holds size. A unit of zero
// leaves size as it is.
func RoundUp(size, unit fabric.Bytes) fabric.Bytes {
	if unit <= 0 {
		return size
	}
	return (size + unit - 1) / unit * unit
}

// ceilBytes rounds up, without letting a rounding error add a byte.
func ceilBytes(size float64) fabric.Bytes { return fabric.Bytes(math.Ceil(size - 1e-6)) }
