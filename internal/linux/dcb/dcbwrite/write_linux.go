package dcbwrite

import (
	"errors"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/rocevet/rocevet/internal/linux/dcb"
)

func send(body []byte) error {
	request := nl.NewNetlinkRequest(unix.RTM_SETDCB, 0)
	request.AddRawData(body)
	replies, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_SETDCB)
	if err != nil {
		return err
	}
	if len(replies) == 0 {
		return errors.New("the kernel sent no reply")
	}
	return dcb.DecodeStatus(replies[0])
}
