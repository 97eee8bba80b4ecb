package pathprobe

import "syscall"

// endWithParent keeps a test program from waiting for ever if this process is killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
