//go:build !linux

package dcbwrite

import "errors"

func send([]byte) error { return errors.New("DCB netlink exists only on Linux") }
