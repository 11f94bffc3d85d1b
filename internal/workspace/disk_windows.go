package workspace

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

const openFlags = 0

// OpenRead opens a file on disk.
func OpenRead(abs string) (io.ReadCloser, error) { return os.Open(abs) }

func hardLinked(f *os.File, _ fs.FileInfo) bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// copyAttributes has nothing to do: a new file inherits its folder's access rules.
func copyAttributes(_, _ *os.File, _ fs.FileInfo) error { return nil }
