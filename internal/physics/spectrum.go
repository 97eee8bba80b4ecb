package physics

import (
	"math"

	"github.com/rocevet/rocevet/internal/fabric"
)

// SpectrumFormula names a version of SONiC's headroom formula for NVIDIA
// Spectrum, by the year that it came in.
type SpectrumFormula uint8

// The versions of the formula, newest first.
const (
	// SpectrumCurrent adds margins for Spectrum-6 and for private headroom.
	SpectrumCurrent SpectrumFormula = iota
	// Spectrum2024 counts small packets by byte, and has the tile term.
	Spectrum2024
	// Spectrum2021 takes the peer's response from the speed.
	Spectrum2021
	// Spectrum2020 has one peer response for all speeds.
	Spectrum2020
)

// SpectrumGenerations is the newest generation that Spectrum can size.
const SpectrumGenerations = 6

const (
	kibibyte            fabric.Bytes = 1024
	spectrumMACDelay                 = 0.8 * 1024
	spectrumOldResponse              = 3.8 * 1024
	spectrumSignalSpeed              = 1.98e8 // metres a second
	spectrumTileBytes                = 15     // for each Gb/s
)

// Spectrum holds the inputs of SONiC's formula that do not belong to the link.
type Spectrum struct {
	Generation int // 1 to SpectrumGenerations
	Formula    SpectrumFormula
	// PacketMTU and SmallPackets are LOSSLESS_TRAFFIC_PATTERN's mtu and
	// small_packet_percentage.
	PacketMTU    fabric.Bytes
	SmallPackets fabric.Fraction
	EightLanes   bool
	// SharedHeadroom is true when the switch has a shared headroom pool.
	SharedHeadroom bool
}

// DefaultSpectrum returns the settings that SONiC ships for a generation.
func DefaultSpectrum(generation int) Spectrum {
	return Spectrum{Generation: generation, PacketMTU: 1024, SmallPackets: 0.5}
}

// SpectrumProfile is a SONiC buffer profile. Xoff is the headroom.
type SpectrumProfile struct{ Xoff, Xon, Size fabric.Bytes }

// Cell returns the generation's cell size, or zero for an unknown generation.
func (s Spectrum) Cell() fabric.Bytes {
	if s.Generation < 1 || s.Generation > SpectrumGenerations {
		return 0
	}
	return [...]fabric.Bytes{96, 144, 144, 192, 192, 256}[s.Generation-1]
}

// Profile returns the buffer profile that SONiC's dynamic model gives the link.
// The link's InterfaceDelay stands for the gearbox, both ways.
func (s Spectrum) Profile(link Link) SpectrumProfile {
	profile := SpectrumProfile{Xoff: s.xoff(link), Xon: 19 * kibibyte}
	if s.Formula == SpectrumCurrent && !s.SharedHeadroom {
		allSmall := s
		allSmall.SmallPackets = 1
		if profile.Xoff+2*kibibyte < allSmall.xoff(link) {
			profile.Xoff += 2 * kibibyte
		}
	}
	if s.Generation == 6 {
		profile.Xon = 42 * kibibyte
	}
	var laneOverhead fabric.Bytes
	if s.EightLanes {
		profile.Xon, laneOverhead = 2*profile.Xon, link.MTU
	}
	profile.Size = profile.Xon
	if !s.SharedHeadroom {
		profile.Size = RoundUp(profile.Xon+profile.Xoff+laneOverhead, kibibyte)
	}
	return profile
}

func (s Spectrum) xoff(link Link) fabric.Bytes {
	cable := 2 * float64(link.Cable) * link.Speed.BytesPerSecond() / spectrumSignalSpeed
	response := float64(link.Terms().PeerResponse)
	delay := float64(link.MTU+link.InterfaceDelay) + spectrumMACDelay
	switch {
	case s.Formula > Spectrum2024:
		cable *= 1000.0 / 1024 // the older versions divide by 1024 for kilo
	case s.Generation == 4 || s.Generation == 5:
		delay += spectrumTileBytes * link.Speed.InGbps()
	}
	if s.Formula == Spectrum2020 {
		response = spectrumOldResponse
	}
	xoff := RoundUp(s.PacketMTU+ceilBytes(s.occupancy()*(delay+cable+response)), kibibyte)
	if s.Formula == SpectrumCurrent && s.Generation == 6 {
		xoff += 18 * kibibyte
	}
	return xoff
}

// occupancy returns the buffer bytes that the formula allows for each wire byte.
func (s Spectrum) occupancy() float64 {
	cell, small := float64(s.Cell()), float64(s.SmallPackets)
	worst := 2 * cell / (1 + cell)
	if s.Cell() > 2*minFrame {
		worst = cell / float64(minFrame)
	}
	if s.Formula <= Spectrum2024 {
		worst = math.Ceil(worst)
		small = float64(minFrame) / (float64(minFrame)*small + float64(s.PacketMTU)*(1-small))
	}
	return 1 - small + small*worst
}
