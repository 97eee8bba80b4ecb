package dcb

import (
	"errors"
	"fmt"
	"strings"
)

// The errors of Read that say something about the device.
var (
	ErrNoDevice    = errors.New("no such netdev")
	ErrUnsupported = fmt.Errorf("the driver has no DCB support: %w", errors.ErrUnsupported)
)

// maxNameLength is IFNAMSIZ less the final NUL.
const maxNameLength = 15

// Read returns the kernel's reply about a netdev in the caller's network
// namespace, without the netlink header. It needs no privilege.
func Read(netdev string) ([]byte, error) {
	reply, err := []byte(nil), ErrNoDevice
	if len(netdev) <= maxNameLength && !strings.ContainsRune(netdev, 0) {
		reply, err = query(Encode(CommandGet, Settings{Netdev: netdev}))
	}
	if err != nil {
		return nil, fmt.Errorf("read DCB settings of %s: %w", netdev, err)
	}
	return reply, nil
}
