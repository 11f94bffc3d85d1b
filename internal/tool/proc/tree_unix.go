//go:build unix

package proc

import (
	"os"
	"syscall"
	"time"
)

const (
	grace    = time.Second     // From the request to end to the kill
	patience = 5 * time.Second // For a killed process, which a dead file server can hold for ever
)

type handle struct {
	keeper *Keeper
	pid    int    // Also its process group and session
	mark   string // NAME=value, inherited by its descendants
}

// process is a live process. Its start time tells it from a later one with its id.
type process struct {
	pid, parent, session int
	started              int64
}

// Lingers reports cheaply whether the program's process group has members left.
func (t *Tree) Lingers() bool { return syscall.Kill(-t.pid, 0) == nil }

func (t *Tree) release() { t.keeper.track(t.pid, false) }

func (t *Tree) stop() (found bool) {
	known := map[int]int64{}
	pids := t.members(known)
	if len(pids) == 0 {
		t.await(patience)
		return false
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGTERM) // It may have ended meanwhile.
	}
	begin := time.Now()
	t.await(grace)
	for pause := time.Millisecond; time.Since(begin) < grace+patience; pause = min(2*pause, 50*time.Millisecond) {
		if pids = t.members(known); len(pids) == 0 {
			break
		}
		if time.Since(begin) >= grace {
			for _, pid := range append(pids, -t.pid) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // As above.
			}
		}
		time.Sleep(pause)
	}
	t.await(patience)
	return true
}

func (t *Tree) await(limit time.Duration) {
	select {
	case <-t.exited:
	case <-time.After(limit):
	}
}

// members lists the tree's live processes: those in its session, those with
// its mark, those in known, and their descendants. It adds them to known.
func (t *Tree) members(known map[int]int64) []int {
	all, since := processes(), int64(0)
	children := map[int][]process{}
	for _, p := range all {
		if children[p.parent] = append(children[p.parent], p); p.pid == os.Getpid() {
			since = p.started
		}
	}
	var queue []process
	for _, p := range all {
		if started, ok := known[p.pid]; ok && started == p.started || p.session == t.pid || p.started >= since && marked(p.pid, t.mark) {
			queue = append(queue, p)
		}
	}
	clear(known)
	var pids []int
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if _, seen := known[p.pid]; !seen {
			known[p.pid], pids = p.started, append(pids, p.pid)
			queue = append(queue, children[p.pid]...)
		}
	}
	return pids
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
