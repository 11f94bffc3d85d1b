package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// lstat returns the zero stat if nothing is at path, or if that cannot be told.
func lstat(path string) stat {
	info, err := os.Lstat(path)
	if err != nil {
		return stat{}
	}
	return statOf(info)
}

// statOf has no change time or inode to give. The creation time stands in for the inode.
func statOf(info fs.FileInfo) stat {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
	modified := info.ModTime().UnixNano()
	return stat{size: info.Size(), mtime: modified, ctime: modified, inode: uint64(created), mode: info.Mode()}
}

// list returns what a folder holds, without following links.
func list(path string) ([]item, error) {
	entries, err := os.ReadDir(path)
	items := make([]item, 0, len(entries))
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			items = append(items, item{e.Name(), statOf(info)})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return items, err
}

// writable cannot be told from a mode here. A restore that is refused is reported.
func writable(string) bool { return true }
