// Package proc starts programs so that they end together with everything that
// they start, even if this process is killed.
package proc

import (
	"os"
	"os/exec"
	"sync"
)

// Tree is a running program and its descendants. End it with Stop or Release.
type Tree struct {
	cmd    *exec.Cmd
	exited chan struct{}
	end    sync.Once
	handle
}

// Start starts cmd with no controlling terminal. Its Env must be set, and its
// streams must be files or nil, so that waiting for it never waits for a descendant.
func (k *Keeper) Start(cmd *exec.Cmd) (*Tree, error) {
	t := &Tree{cmd: cmd, exited: make(chan struct{})}
	if err := k.start(t); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // ExitCode reports the outcome.
		close(t.exited)
	}()
	return t, nil
}

// Exited is closed once the program itself has ended.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// ExitCode returns the status as a shell reports it, or -1 while the program runs.
func (t *Tree) ExitCode() int {
	select {
	case <-t.exited:
		return exitCode(t.cmd.ProcessState)
	default:
		return -1
	}
}

// Stop asks the whole tree to end, kills what is left after a grace period, and
// returns once all of it is gone. It reports whether anything was still running.
func (t *Tree) Stop() (found bool) {
	t.end.Do(func() {
		found = t.stop()
		t.release()
	})
	return found
}

// Release is the cheap end of a tree that has exited and does not linger.
// A daemon that detached from it lives until the Keeper closes.
func (t *Tree) Release() { t.end.Do(t.release) }

// CloseAll closes pipe ends, which has no failure worth reporting.
func CloseAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
