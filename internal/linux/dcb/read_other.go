//go:build !linux

package dcb

import "errors"

func query([]byte) ([]byte, error) { return nil, errors.New("DCB netlink exists only on Linux") }
