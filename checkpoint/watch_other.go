//go:build !linux

package checkpoint

// watcher reports nothing here, so every capture sweeps. Other systems' events
// have no barrier: nothing tells when all of a command's have arrived.
type watcher struct{}

func newWatcher(int) *watcher { return nil }

func (*watcher) add(_, _ string)                {}
func (*watcher) drain(map[string]struct{}) bool { return false }
func (*watcher) close()                         {}

func isLocal(string) bool { return false }
