//go:build unix

package daemon

import "syscall"

// detached keeps the owner out of reach of the signals that end its client.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
