package ethtoolcall

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Do passes data, which begins with an ethtool command, to a netdev's driver.
func Do(netdev string, data unsafe.Pointer) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request := struct { // struct ifreq
		name [unix.IFNAMSIZ]byte
		data unsafe.Pointer
		_    [16]byte
	}{data: data}
	copy(request.name[:unix.IFNAMSIZ-1], netdev)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return errno
	}
	return nil
}

// StormTimeout returns the tunable pfc-prevention-tout, in milliseconds.
func StormTimeout(netdev string) (uint16, error) {
	millis, err := StormTimeoutCommand(netdev, unix.ETHTOOL_GTUNABLE, 0)
	if errors.Is(err, unix.EINVAL) { // the driver has tunables, and not this one
		err = unix.EOPNOTSUPP
	}
	return millis, err
}

// StormTimeoutCommand sends ETHTOOL_GTUNABLE or ETHTOOL_STUNABLE for that tunable.
func StormTimeoutCommand(netdev string, command uint32, millis uint16) (uint16, error) {
	const pfcPreventionTimeout, typeU16 = 3, 2
	tunable := struct {
		command, id, kind, length uint32
		millis                    uint16
	}{command, pfcPreventionTimeout, typeU16, 2, millis}
	err := Do(netdev, unsafe.Pointer(&tunable))
	return tunable.millis, err
}
