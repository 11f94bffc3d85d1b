//go:build unix

package checkpoint

import (
	"errors"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"
)

// These calls go to the kernel directly. Package os adds several system calls
// and allocations to each, which would double the cost of a sweep.

// lstat returns the zero stat if nothing is at path, or if that cannot be told.
func lstat(path string) stat {
	st, _ := statAt(unix.AT_FDCWD, path)
	return st
}

//nolint:unconvert // The field types differ between systems.
func statAt(dir int, path string) (stat, error) {
	var s unix.Stat_t
	if _, err := retry(func() (int, error) { return 0, unix.Fstatat(dir, path, &s, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return stat{}, err
	}
	mode := fs.FileMode(s.Mode) & fs.ModePerm
	for _, b := range [...][2]fs.FileMode{{unix.S_ISUID, fs.ModeSetuid}, {unix.S_ISGID, fs.ModeSetgid}, {unix.S_ISVTX, fs.ModeSticky}} {
		if fs.FileMode(s.Mode)&b[0] != 0 {
			mode |= b[1]
		}
	}
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return stat{s.Size, s.Mtim.Nano(), s.Ctim.Nano(), uint64(s.Ino), mode, mode.IsRegular() && s.Nlink > 1}, nil
}

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// list returns what a folder holds, without following links.
func list(path string) ([]item, error) {
	fd, err := retry(func() (int, error) {
		return unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	buffer := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buffer)
	var names []string
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(fd, buffer[:]) })
		if err != nil {
			return nil, err
		} else if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	items := make([]item, 0, len(names))
	for _, base := range names {
		if st, err := statAt(fd, base); err == nil {
			items = append(items, item{base, st})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return items, nil
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// writable reports whether entries can be added to a folder and removed from it.
func writable(path string) bool { return unix.Access(path, unix.W_OK|unix.X_OK) == nil }
