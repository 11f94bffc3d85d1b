package daemon

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives the owner a hidden console of its own, which its commands
// inherit, so that it outlives its client's and no window flashes up.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
