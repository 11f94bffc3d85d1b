package daemon

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

// Version names the release. A release build sets it with -ldflags -X.
var Version = "dev"

// thisBuild identifies the running program. Each process asks as it starts,
// before an upgrade can replace its file.
var thisBuild = sync.OnceValue(installedBuild)

// installedBuild identifies the program that is now at this one's path. Go's
// linker puts a hash of all its input near the start of a file, so copies of a
// build agree and the rest need not be read.
func installedBuild() string {
	path, _ := os.Executable()
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	head := crc32.NewIEEE()
	_, _ = io.CopyN(head, f, 32<<10)
	size, _ := f.Seek(0, io.SeekEnd)
	return fmt.Sprintf("%d-%x", size, head.Sum32())
}
