//go:build linux || darwin

package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// openFlags keep an open from following a final link, and from waiting on a FIFO.
const openFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK

// descriptor reads with bare system calls: an os.File costs several more for each
// file, which is most of the time of a search.
type descriptor int

// OpenRead opens a file on disk without following a final link or waiting on a FIFO.
func OpenRead(abs string) (io.ReadCloser, error) {
	for {
		fd, err := unix.Open(abs, unix.O_RDONLY|unix.O_CLOEXEC|openFlags, 0)
		if err == nil {
			return descriptor(fd), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		if err == nil && n == 0 && len(p) > 0 {
			return 0, io.EOF
		} else if !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func hardLinked(_ *os.File, info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}

// copyAttributes gives a file another's owner and extended attributes, which on
// Linux include its access control list.
func copyAttributes(to, from *os.File, info fs.FileInfo) error {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		if err := to.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
			return err
		}
	}
	source, target := int(from.Fd()), int(to.Fd())
	if size, _ := unix.Flistxattr(source, nil); size <= 0 {
		return nil
	}
	buf := make([]byte, 64<<10)
	n, err := unix.Flistxattr(source, buf)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buf[:n]), "\x00"), "\x00") {
		if n, err = unix.Fgetxattr(source, name, buf); err == nil {
			err = unix.Fsetxattr(target, name, buf[:n], 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
