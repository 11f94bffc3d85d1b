package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// watcher says which paths may have changed. The kernel queues an event before
// the call that caused it returns, so reading the queue until it is empty is a
// barrier. Nothing reads in between: an idle watcher costs no CPU, and a full
// queue only means that the next capture sweeps. A nil watcher never knows.
type watcher struct {
	limit int

	mu    sync.Mutex
	fd    int // -1 once it has given up.
	paths map[int]string
}

// IN_CLOSE_WRITE is the only sign of a write through mmap.
const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW

// newWatcher watches at most limit folders. With 0, that is half of the user's
// allowance, since editors and build tools draw on it too.
func newWatcher(limit int) *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	if limit == 0 {
		allowance, _ := strconv.Atoi(readTrimmed("/proc/sys/fs/inotify/max_user_watches"))
		limit = allowance / 2
	}
	return &watcher{limit: limit, fd: fd, paths: map[int]string{}}
}

// add watches a folder. It is called before the folder is listed, so that no
// change falls between the two. A folder that has moved gets its new path.
func (w *watcher) add(abs, path string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd < 0 {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, abs, watchedEvents)
	if path != "" && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)) {
		return // It cannot be listed either, and its parent reports when that changes.
	}
	_, known := w.paths[id]
	if w.paths[id] = path; err != nil || len(w.paths) > w.limit || !known && !isLocal(abs) {
		w.giveUp()
	}
}

// isLocal reports whether all writes to a folder go through this kernel.
func isLocal(abs string) bool {
	const zfs, bcachefs = 0x2fc12fc1, 0xca451a4e
	var fs unix.Statfs_t
	if err := unix.Statfs(abs, &fs); err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, bcachefs:
		return true
	}
	return false
}

// drain adds to dirty the paths with events since the last call, and reports
// whether that is all of them.
func (w *watcher) drain(dirty map[string]struct{}) (complete bool) {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var buffer [16 << 10]byte
	for complete = true; w.fd >= 0; {
		n, err := retry(func() (int, error) { return unix.Read(w.fd, buffer[:]) })
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for events := buffer[:n]; len(events) > 0; {
			id, mask := int(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			complete = w.note(dirty, id, mask, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))) && complete
			events = events[end:]
		}
	}
	return false
}

func (w *watcher) note(dirty map[string]struct{}, id int, mask uint32, base string) bool {
	path, known := w.paths[id]
	if known && base != "" {
		dirty[join(path, base)] = struct{}{}
	} else if known {
		dirty[path] = struct{}{}
	}
	if mask&unix.IN_IGNORED != 0 {
		delete(w.paths, id)
	}
	return mask&unix.IN_Q_OVERFLOW == 0
}

func (w *watcher) close() {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.giveUp()
	}
}

// giveUp hands all watches back.
func (w *watcher) giveUp() {
	if w.fd >= 0 {
		_ = unix.Close(w.fd) // Nothing was written to it.
	}
	w.fd, w.paths = -1, nil
}
