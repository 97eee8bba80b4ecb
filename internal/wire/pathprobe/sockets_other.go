//go:build !linux

package pathprobe

import (
	"errors"
	"net/netip"
)

type udpSockets struct{ sockets }

func newSockets() *udpSockets { return &udpSockets{} }

func (*udpSockets) bind(netip.AddrPort) (uint16, error) {
	return 0, errors.New("the path probe runs only on Linux")
}

func (*udpSockets) close() {}
