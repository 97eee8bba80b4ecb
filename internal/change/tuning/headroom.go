package tuning

import (
	"fmt"
	"io"
	"strings"

	"github.com/rocevet/rocevet/internal/driver"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

// HeadroomModel names a way to size headroom.
type HeadroomModel string

// The models. The ID of a driver family that sizes its own buffers is one too.
const (
	IEEEModel     HeadroomModel = "ieee"
	SpectrumModel HeadroomModel = "spectrum"
)

func (m HeadroomModel) sizing() *driver.BufferModel { return driver.Of(fabric.Driver(m)).Buffers }

// HeadroomReport is a link's headroom under one model, with the terms of
// bandwidth x pause round trip to compare it with.
type HeadroomReport struct {
	Model    HeadroomModel `json:"model"`
	Headroom fabric.Bytes  `json:"headroom_bytes"`

	SpeedGbps float64       `json:"speed_gbps"`
	Cable     fabric.Metres `json:"cable_metres"`
	MTU       fabric.Bytes  `json:"mtu"`

	Terms           []HeadroomTerm `json:"terms"`
	Wire            fabric.Bytes   `json:"wire_bytes"` // the sum of Terms
	PauseRTTSeconds float64        `json:"pause_rtt_seconds"`
	Floor           fabric.Bytes   `json:"floor_bytes"`

	Cell         fabric.Bytes `json:"cell_bytes,omitempty"`
	SmallPackets fabric.Bytes `json:"small_packet_bytes,omitempty"`
	// BufferSize is a driver's minimum buffer, or the size in SONiC's profile.
	BufferSize fabric.Bytes `json:"buffer_size_bytes,omitempty"`
	Xon        fabric.Bytes `json:"xon_bytes,omitempty"`
}

// HeadroomTerm is one part of what arrives after the decision to pause.
type HeadroomTerm struct {
	Name  string       `json:"name"`
	Bytes fabric.Bytes `json:"bytes"`
	Why   string       `json:"why"`
}

// SizeHeadroom applies a model. The cell may be zero, and spectrum matters only to SpectrumModel.
func SizeHeadroom(model HeadroomModel, link physics.Link, cell fabric.Bytes, spectrum physics.Spectrum) HeadroomReport {
	t := link.Terms()
	r := HeadroomReport{
		Model: model, Headroom: t.Total(), SpeedGbps: link.Speed.InGbps(), Cable: link.Cable, MTU: link.MTU,
		Wire: t.Total(), PauseRTTSeconds: float64(t.Total()) / link.Speed.BytesPerSecond(), Floor: link.Floor(), Cell: cell,
		Terms: []HeadroomTerm{
			{"own frame", t.OwnFrame, "pause waits for the frame being sent"},
			{"pause frame", t.PauseFrame, "64 bytes, preamble and gap"},
			{"cable", t.Cable, "both ways, at 5 ns a metre"},
			{"interface", t.Interface, "own MAC, PHY, gearbox and MACsec"},
			{"peer response", t.PeerResponse, fmt.Sprintf("%d quanta, the most that IEEE 802.3 allows", physics.ResponseQuanta(link.Speed))},
			{"peer frame", t.PeerFrame, "the peer finishes the frame that it began"},
		},
	}
	switch sizing := model.sizing(); {
	case sizing != nil:
		r.Headroom, r.BufferSize = sizing.Headroom(link), sizing.Minimum(link)
	case model == SpectrumModel:
		profile := spectrum.Profile(link)
		r.Headroom, r.BufferSize, r.Xon, r.Cell = profile.Xoff, profile.Size, profile.Xon, spectrum.Cell()
	}
	if r.Cell > 0 {
		r.SmallPackets = link.SmallPacketHeadroom(r.Cell)
	}
	return r
}

// WriteText writes the answer, then the arithmetic.
func (r HeadroomReport) WriteText(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "Headroom: %d bytes at %gG, %v and MTU %d\n", r.Headroom, r.SpeedGbps, r.Cable, r.MTU)
	times := float64(r.Headroom) / float64(r.Wire)
	switch sizing := r.Model.sizing(); {
	case sizing != nil:
		fmt.Fprintf(&out, "%s formula: %s; %.2f times the total below.\n", r.Model, sizing.Formula, times)
		fmt.Fprintf(&out, "The driver refuses a lossless buffer below %d bytes.\n", r.BufferSize)
	case r.Model == SpectrumModel:
		fmt.Fprintf(&out, "SONiC's Spectrum formula: xoff %d, xon %d, size %d; %.2f times the total below.\n", r.Headroom, r.Xon, r.BufferSize, times)
	}
	out.WriteString("\n")
	const row = "  %-14s %9d  %s\n"
	for _, term := range r.Terms {
		fmt.Fprintf(&out, row, term.Name, term.Bytes, term.Why)
	}
	fmt.Fprintf(&out, row, "total", r.Wire, fmt.Sprintf("bandwidth x a pause round trip of %.2f us", r.PauseRTTSeconds*1e6))
	out.WriteString("\n")
	fmt.Fprintf(&out, row, "floor", r.Floor, "less loses packets even with an instant peer and MTU 1500")
	if r.Cell > 0 {
		fmt.Fprintf(&out, row, "small packets", r.SmallPackets,
			fmt.Sprintf("total x %.2f, the worst case in %d-byte cells", physics.WorstCellFactor(r.Cell), r.Cell))
	}
	_, err := io.WriteString(w, out.String())
	return err
}
