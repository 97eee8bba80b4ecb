package dcb

import (
	"errors"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

func query(body []byte) ([]byte, error) {
	request := nl.NewNetlinkRequest(unix.RTM_GETDCB, 0)
	request.AddRawData(body)
	replies, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_GETDCB)
	switch {
	case errors.Is(err, unix.ENODEV):
		return nil, ErrNoDevice
	case errors.Is(err, unix.EOPNOTSUPP):
		return nil, ErrUnsupported
	case err != nil:
		return nil, err
	case len(replies) == 0:
		return nil, errors.New("the kernel sent no reply")
	}
	return replies[0], nil
}
