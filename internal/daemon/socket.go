package daemon

import (
	"context"
	"net"
	"os"
	"path/filepath"
)

// The systems allow a socket's path 103 to 107 bytes.
const maxSocketPath = 100

func (w Workspace) listen() (listener *net.UnixListener, err error) {
	_ = os.Remove(w.path(socketName)) // Left by the last owner.
	err = w.withSocketPath(func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, unusable(err)
	}
	listener.SetUnlinkOnClose(false) // Its path may have been temporary.
	return listener, nil
}

func (w Workspace) dialSocket(ctx context.Context) (conn net.Conn, err error) {
	err = w.withSocketPath(func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// withSocketPath calls use with a path to the socket that is short enough. A
// deep folder is reached through a link that lasts for the call, so that the
// socket itself always stays where only its user can reach it.
func (w Workspace) withSocketPath(use func(path string) error) error {
	if path := w.path(socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	base := os.TempDir()
	if len(base) > maxSocketPath-len("/agent-lsp-4294967295/w/"+socketName) {
		base = "/tmp"
	}
	short, err := os.MkdirTemp(base, "agent-lsp-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(w.Dir, filepath.Join(short, "w")); err != nil {
		return err
	}
	return use(filepath.Join(short, "w", socketName))
}
