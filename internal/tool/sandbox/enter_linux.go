package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The descriptors that bubblewrap is given, in the order of ExtraFiles.
const (
	filterFD = 3 + iota
	rulesFD
	selfFD
)

// socketRules returns a Landlock ruleset under which a process reaches only the
// socket files that it or its descendants listen on, and this program, which
// applies it. It returns nothing where the kernel lacks that right.
func socketRules() []*os.File {
	// Any ruleset forbids moving a file between folders, unless it allows that by name.
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil
	}
	rules := os.NewFile(fd, "landlock")
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		_ = rules.Close() // It holds no data.
		return nil
	}
	return []*os.File{rules, self}
}

// Enter runs inside the sandbox: it applies socketRules and becomes argv.
// Bubblewrap cannot inherit the rules, since Landlock forbids mounting.
func Enter(argv []string) error {
	runtime.LockOSThread() // The rules bind one thread.
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open the sandbox's root: %w", err)
	}
	moves := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER, Parent_fd: int32(root)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rulesFD, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&moves)), 0, 0, 0)
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesFD, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("hide other programs' sockets: %w", errno)
	}
	if err := errors.Join(unix.Close(rulesFD), unix.Close(selfFD)); err != nil {
		return err
	}
	return fmt.Errorf("run %s: %w", argv[0], unix.Exec(argv[0], argv, os.Environ()))
}
