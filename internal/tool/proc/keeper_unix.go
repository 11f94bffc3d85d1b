//go:build unix

package proc

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

//go:embed watchdog.sh
var watchdogScript string

// Keeper starts trees and outlives none of them. The zero value is ready.
//
// Each tree is a session, and carries a variable that marks what leaves the
// session. One small shell, started with the first tree, holds a pipe from this
// process and kills them all when it closes. The kernel's parent-death signal
// would reach only children, and a supervisor for each tree would double the
// cost of a command.
type Keeper struct {
	mu       sync.Mutex
	closed   bool
	variable string
	started  int
	sessions []string
	watchdog *exec.Cmd
	pipe     *os.File
}

func (k *Keeper) start(t *Tree) error {
	mark, err := k.nextMark()
	if err != nil {
		return err
	}
	t.cmd.Env = append(t.cmd.Env, mark)
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := t.cmd.Start(); err != nil {
		return err
	}
	t.handle = handle{keeper: k, pid: t.cmd.Process.Pid, mark: mark}
	k.track(t.pid, true)
	return nil
}

func (k *Keeper) nextMark() (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return "", errors.New("agent-lsp is shutting down")
	}
	if k.variable == "" {
		k.variable = "AGENT_LSP_TREE_" + rand.Text()
	}
	if k.watchdog == nil {
		if err := k.watch(); err != nil {
			return "", fmt.Errorf("start the watchdog for commands: %w", err)
		}
	}
	k.started++
	return fmt.Sprintf("%s=%d", k.variable, k.started), nil
}

func (k *Keeper) watch() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer CloseAll(r)
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "agent-lsp-watchdog", k.variable)
	cmd.Stdin, cmd.Dir, cmd.SysProcAttr = r, "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin:/run/current-system/sw/bin"}
	if err := cmd.Start(); err != nil {
		CloseAll(w)
		return err
	}
	k.watchdog, k.pipe = cmd, w
	return nil
}

// track tells the watchdog which sessions are live, and replaces one that was killed.
func (k *Keeper) track(pid int, live bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	session := strconv.Itoa(pid)
	if k.sessions = slices.DeleteFunc(k.sessions, func(s string) bool { return s == session }); live {
		k.sessions = append(k.sessions, session)
	}
	for range 2 {
		if k.watchdog == nil {
			return
		}
		if _, err := k.pipe.WriteString(strings.Join(k.sessions, " ") + "\n"); err == nil {
			return
		}
		k.dismiss()
		_ = k.watch() // The next Start tries again, and reports it.
	}
}

func (k *Keeper) dismiss() {
	CloseAll(k.pipe)
	_ = k.watchdog.Wait() // Its status is that of its last kill.
	k.watchdog = nil
}

// Close kills whatever is left of every tree, and waits for that.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed = true; k.watchdog != nil {
		k.dismiss()
	}
}
