package apply

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rocevet/rocevet/internal/change/tuning"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Plan is a change in the kernel's own values. Old is read from the kernel and
// not from the model, which leaves out what it cannot judge.
type Plan struct {
	Old State `json:"old"`
	New State `json:"new"`
}

// NewPlan reads the present value of everything that the changes touch.
func NewPlan(k Kernel, changes []tuning.PortChange) (Plan, error) {
	p := planner{kernel: k}
	for _, change := range changes {
		p.addMTUs(change)
		p.addDSCP(change)
		p.addFlowControl(change)
		p.addStormTimeout(change)
		p.addToS(change)
	}
	return p.Plan, p.err
}

type planner struct {
	Plan
	kernel Kernel
	err    error
}

// netdev returns a netdev's entries in Old and New.
func (p *planner) netdev(name string) (before, after *Netdev) {
	i := slices.IndexFunc(p.Old, func(n *Netdev) bool { return n.Name == name })
	if i < 0 {
		i = len(p.Old)
		p.Old, p.New = append(p.Old, &Netdev{Name: name}), append(p.New, &Netdev{Name: name})
	}
	return p.Old[i], p.New[i]
}

// save returns a setting's present value, or nil. It is no error for the driver
// to lack a setting that is not needed.
func save[S setting](p *planner, netdev string, kind S, needed bool) *S {
	now, err := kind.current(p.kernel, netdev)
	if err == nil {
		return new(now.(S))
	}
	if needed || !errors.Is(err, errors.ErrUnsupported) {
		p.err = errors.Join(p.err, fmt.Errorf("read %s of %s: %w", kind.name(), netdev, err))
	}
	return nil
}

func (p *planner) addMTUs(change tuning.PortChange) {
	for _, mtu := range change.MTU {
		before, after := p.netdev(mtu.Netdev)
		before.MTU, after.MTU = save(p, mtu.Netdev, MTU(0), true), new(MTU(mtu.New))
	}
	if len(change.MTU) > 0 { // a bond overwrites its members' MTU
		before, _ := p.netdev(change.Port)
		before.MTU = save(p, change.Port, MTU(0), true)
	}
}

func (p *planner) addDSCP(change tuning.PortChange) {
	if len(change.DSCP) == 0 {
		return
	}
	before, after := p.netdev(change.Port)
	if before.DSCP = save(p, change.Port, DSCPTable{}, true); before.DSCP == nil {
		return
	}
	after.DSCP = new(*before.DSCP)
	for _, entry := range change.DSCP {
		after.DSCP[entry.DSCP] = fabric.Priorities(entry.New) // empty for NoPriority
	}
}

// addFlowControl takes pause and PFC together, because drivers change the one
// when the other is written.
func (p *planner) addFlowControl(change tuning.PortChange) {
	writesPFC := change.PFC != nil || change.Cable != nil
	if !writesPFC && change.GlobalPause == nil {
		return
	}
	before, after := p.netdev(change.Port)
	before.Pause = save(p, change.Port, Pause{}, change.GlobalPause != nil)
	before.PFC = save(p, change.Port, PFC{}, writesPFC)
	before.Buffers = save(p, change.Port, Buffers{}, false)
	if before.Pause != nil && change.GlobalPause != nil {
		after.Pause = &Pause{before.Pause.Autoneg, change.GlobalPause.New.Receive, change.GlobalPause.New.Transmit}
	}
	if before.PFC == nil {
		return
	}
	after.PFC = new(*before.PFC)
	if change.PFC != nil {
		after.PFC.Enabled = change.PFC.New
	}
	if change.Cable != nil {
		after.PFC.Delay = uint16(change.Cable.New)
	}
}

func (p *planner) addStormTimeout(change tuning.PortChange) {
	if change.StormTimeout == 0 {
		return
	}
	before, after := p.netdev(change.Port)
	after.Storm = new(StormTimeout(change.StormTimeout.Milliseconds()))
	before.Storm = save(p, change.Port, *after.Storm, true)
}

func (p *planner) addToS(change tuning.PortChange) {
	if change.ToS == nil {
		return
	}
	before, after := p.netdev(change.Port)
	after.ToS = &ToS{change.RDMA.Device, change.RDMA.Number, change.ToS.New}
	before.ToS = save(p, change.Port, *after.ToS, true)
}
