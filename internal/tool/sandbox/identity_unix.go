//go:build unix

package sandbox

import (
	"io/fs"
	"syscall"
)

//nolint:unconvert // The field types differ between systems.
func identify(info fs.FileInfo) (id identity) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		id = identity{uint64(stat.Dev), stat.Ino}
	}
	if info.Mode()&fs.ModeSymlink != 0 { // A link can be replaced by one with the same inode number.
		id[2] = uint64(info.ModTime().UnixNano())
	}
	return id
}
