// Package dcbwrite changes a netdev's DCB settings, which needs CAP_NET_ADMIN.
// Code that only looks at a host must not import it.
//
// Success proves little. The kernel skips a part that the driver has no hook
// for, drivers ignore or round some values, and a failure leaves the earlier
// parts of a request in place. Callers read the settings back.
package dcbwrite

import (
	"fmt"

	"github.com/rocevet/rocevet/internal/linux/dcb"
)

// Set writes the parts of s that are not nil to s.Netdev, in the kernel's order:
// ETS, PFC, buffers, APP entries, trust. Entries are added to the APP table, and
// one that is already there is an error.
func Set(s dcb.Settings) error {
	if err := send(dcb.Encode(dcb.CommandSet, s)); err != nil {
		return fmt.Errorf("write DCB settings of %s: %w", s.Netdev, err)
	}
	return nil
}

// Delete removes entries from a netdev's APP table.
func Delete(netdev string, apps []dcb.App) error {
	if err := send(dcb.Encode(dcb.CommandDelete, dcb.Settings{Netdev: netdev, Apps: apps})); err != nil {
		return fmt.Errorf("delete APP entries of %s: %w", netdev, err)
	}
	return nil
}
