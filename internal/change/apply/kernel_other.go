//go:build !linux

package apply

import (
	"errors"
	"syscall"
)

// LocalKernel returns the kernel that this program runs on.
func LocalKernel() (Kernel, error) {
	return nil, errors.New("only a Linux host can be changed; `rocevet tune` writes a plan from saved input")
}

func detached() *syscall.SysProcAttr { return nil }
