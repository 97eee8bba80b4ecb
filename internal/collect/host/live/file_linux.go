package live

import (
	"errors"

	"golang.org/x/sys/unix"
)

// openFolder saves walking a long path, and its links, for each file.
type openFolder struct {
	fd  int
	err error // from opening it; each read repeats it
}

func open(path string) openFolder {
	fd, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	return openFolder{fd, err}
}

func (f openFolder) close() {
	if f.err == nil {
		_ = unix.Close(f.fd)
	}
}

func readFile(path string, buffer []byte) (int, error) {
	return openFolder{fd: unix.AT_FDCWD}.read(path, buffer)
}

// read reads an attribute, which sysfs hands over in one piece. It takes three
// system calls, where package os would take seven.
func (f openFolder) read(name string, buffer []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	fd, err := uninterrupted(func() (int, error) { return unix.Openat(f.fd, name, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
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
