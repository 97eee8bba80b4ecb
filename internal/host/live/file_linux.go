package live

import (
	"errors"

	"golang.org/x/sys/unix"
)

// readFile reads an attribute, which sysfs hands over in one piece. It takes
// three system calls, where package os would take seven.
func readFile(path string, buffer []byte) (int, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return uninterrupted(func() (int, error) { return unix.Read(fd, buffer) })
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func kernelRelease() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only for a bad pointer
	return unix.ByteSliceToString(name.Release[:])
}
