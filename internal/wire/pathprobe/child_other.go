//go:build !linux

package pathprobe

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
