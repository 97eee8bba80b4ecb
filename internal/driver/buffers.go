package driver

import (
	"errors"
	"fmt"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/physics"
)

// BufferModel is how a driver sizes its lossless receive buffers.
type BufferModel struct {
	// Headroom is what it sets aside above the pause threshold, and Minimum the smallest buffer that it accepts.
	Headroom, Minimum func(physics.Link) fabric.Bytes
	Formula           string // of Headroom, in words
	Cell              fabric.Bytes
	MaxCable          fabric.Metres
	// DefaultCable is the setting at boot. Another takes effect only once software has taken the buffers from the firmware.
	DefaultCable fabric.Metres
	// Resize names the commands that change a buffer's size.
	Resize string
}

// BuffersLeaveFirmware is the side effect of every change that Refit returns.
const BuffersLeaveFirmware = "writing the buffers takes them from the firmware until the next boot, even after a rollback: " +
	"they no longer follow a change of speed or PFC by themselves"

const (
	// bufferStep is a multiple of every cell size. It also covers what Minimum cannot know: the netdev's largest MTU.
	bufferStep fabric.Bytes = 1024
	// leastLossyBuffer is what a lossy buffer keeps when a lossless one needs the room.
	leastLossyBuffer fabric.Bytes = 32768
)

// Refit returns the buffers to write so that a port's cable setting can rise from setting to that of the link,
// or says why no change would work. They always differ from the present ones, because only a write that changes
// something takes the buffers from the firmware.
func (m *BufferModel) Refit(qos *fabric.QoS, link physics.Link, setting fabric.Metres) (fabric.ReceiveBuffers, error) {
	old, known := qos.Buffers().Get()
	switch {
	case link.Cable > m.MaxCable:
		return old, fmt.Errorf("the driver takes a length of at most %v", m.MaxCable)
	case !known || !qos.PFC.Known() || link.Speed <= 0:
		return old, errors.New("it takes effect only with a write of the receive buffers, " +
			"and the input lacks their sizes, PFC or the speed: add the output of `dcb buffer show`, `dcb pfc show` and `ethtool`")
	}
	before := link
	before.Cable = setting
	r := refit{ReceiveBuffers: old, spare: fabric.Bytes(old.Total)}
	for buffer, size := range old.Size {
		r.spare -= fabric.Bytes(size)
		if old.Lossless(buffer, qos.PFC.Value()) {
			r.lossless = append(r.lossless, buffer)
		} else {
			r.lossy = append(r.lossy, buffer)
		}
	}
	r.spare = max(0, r.spare)
	least := m.Minimum(link) + bufferStep
	for _, buffer := range r.lossless {
		if r.size(buffer) < m.Minimum(before)+bufferStep {
			return old, errors.New("a lossless buffer is too small for the present setting, so the driver would refuse to put it back")
		}
		if !r.growTo(buffer, least) {
			return old, fmt.Errorf("each lossless buffer would need %d bytes, and the port has no room for that", least)
		}
	}
	// What is spare goes to keeping the pause thresholds where they are.
	for _, buffer := range r.lossless {
		short := fabric.Bytes(old.Size[buffer]) + m.Headroom(link) - m.Headroom(before) - r.size(buffer)
		r.resize(buffer, min(physics.RoundUp(max(0, short), bufferStep), r.spare/bufferStep*bufferStep))
	}
	if r.ReceiveBuffers == old && !r.shrinkLossy() && !r.shrinkOne(r.lossless, least) {
		return old, errors.New("it takes effect only with a change to a receive buffer, and none can give up any room")
	}
	return r.ReceiveBuffers, nil
}

// refit is a division of the buffers that is being worked out.
type refit struct {
	fabric.ReceiveBuffers
	lossless, lossy []int
	spare           fabric.Bytes
}

func (r *refit) size(buffer int) fabric.Bytes { return fabric.Bytes(r.Size[buffer]) }

func (r *refit) resize(buffer int, by fabric.Bytes) {
	r.Size[buffer], r.spare = uint32(r.size(buffer)+by), r.spare-by
}

// growTo takes room that is spare first, and then that of the lossy buffers.
func (r *refit) growTo(buffer int, least fabric.Bytes) bool {
	for r.size(buffer) < least {
		if r.spare < bufferStep && !r.shrinkLossy() {
			return false
		}
		r.resize(buffer, bufferStep)
	}
	return true
}

func (r *refit) shrinkLossy() bool { return r.shrinkOne(r.lossy, leastLossyBuffer) }

// shrinkOne takes a step from the first of the buffers that then still has floor bytes.
func (r *refit) shrinkOne(buffers []int, floor fabric.Bytes) bool {
	for _, buffer := range buffers {
		if r.size(buffer)-bufferStep >= floor {
			r.resize(buffer, -bufferStep)
			return true
		}
	}
	return false
}
