package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// filterFile returns a pipe that holds the seccomp program for bubblewrap.
//
// A read-only mount does not stop a connection to a socket file, and sockets
// can appear anywhere at any time, so masking those that exist is not enough.
// The filter allows only the socket families that the network namespace
// confines, and connected pairs; with ownSockets, Landlock confines the Unix
// family too. It also refuses io_uring, which opens sockets without the system
// call, the kernel's keyrings, and the calls that would shed the pins.
func filterFile(ownSockets bool) (*os.File, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return nil, errors.New("the sandbox needs an amd64 or arm64 machine; use ask mode")
	}
	r, w, err := os.Pipe()
	if err == nil {
		err = errors.Join(binary.Write(w, binary.NativeEndian, filter(arch, ownSockets)), w.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("pass the sandbox its system call filter: %w", err)
	}
	return r, nil
}

func filter(arch uint32, ownSockets bool) []unix.SockFilter {
	// Offsets in struct seccomp_data, for the low halves of the arguments.
	const number, architecture, firstArg, secondArg = 0, 4, 16, 24
	const x32, typeMask = 0x40000000, 0xf
	var (
		allow   = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
		refuse  = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
		missing = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// is runs the next n instructions if the loaded value is k, and skips them otherwise.
	is := func(k uint32, n uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: k, Jf: n}
	}
	local := refuse
	if ownSockets {
		local = allow
	}
	return []unix.SockFilter{
		load(architecture), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: arch, Jt: 1}, missing,
		load(number), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32, Jf: 1}, missing,
		is(unix.SYS_IO_URING_SETUP, 1), missing,
		is(unix.SYS_KEYCTL, 1), missing,
		is(unix.SYS_ADD_KEY, 1), missing,
		is(unix.SYS_REQUEST_KEY, 1), missing,
		is(unix.SYS_UMOUNT2, 1), refuse,
		is(unix.SYS_PIVOT_ROOT, 1), refuse,
		is(unix.SYS_SETNS, 1), refuse,
		is(unix.SYS_SOCKET, 10), load(firstArg), is(unix.AF_UNIX, 1), local,
		is(unix.AF_INET, 1), allow, is(unix.AF_INET6, 1), allow, is(unix.AF_NETLINK, 1), allow, refuse,
		// One end of a datagram pair could still send to any address.
		is(unix.SYS_SOCKETPAIR, 7), load(secondArg), {Code: unix.BPF_ALU | unix.BPF_AND, K: typeMask},
		is(unix.SOCK_STREAM, 1), allow, is(unix.SOCK_SEQPACKET, 1), allow, local,
		allow,
	}
}
