//go:build unix && !linux

package cli

import "golang.org/x/sys/unix"

func dropTyped(fd uintptr) error {
	return unix.IoctlSetPointerInt(int(fd), unix.TIOCFLUSH, unix.TCIFLUSH)
}
