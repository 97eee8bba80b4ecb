// Package apply changes the local host's ports, and puts them back. It saves
// the old settings before the first write, reads every setting back, and undoes
// the whole change if one differs. Code that only looks must not import it.
package apply

import (
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// Kernel is the calls through which settings are read and written. Each method
// is one request; none checks its own effect.
type Kernel interface {
	MTU(netdev string) (fabric.Bytes, error)
	SetMTU(netdev string, mtu fabric.Bytes) error
	Pause(netdev string) (Pause, error)
	SetPause(netdev string, pause Pause) error
	StormTimeout(netdev string) (StormTimeout, error)
	SetStormTimeout(netdev string, timeout StormTimeout) error
	DCB(netdev string) (dcb.Settings, error)
	SetDCB(parts dcb.Settings) error
	DeleteApps(netdev string, apps []dcb.App) error
	ToS(device string, port int) (fabric.ToS, error)
	SetToS(device string, port int, tos fabric.ToS) error

	// BootID differs after each boot.
	BootID() (string, error)
	// Running reports whether a process of that name is visible.
	Running(program string) bool
}
