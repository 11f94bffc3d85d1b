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
	wills    []string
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
	if err := k.ready(); err != nil {
		return "", err
	}
	k.started++
	return fmt.Sprintf("%s=%d", k.variable, k.started), nil
}

func (k *Keeper) ready() error {
	if k.closed {
		return errors.New("agent-lsp is shutting down")
	}
	if k.variable == "" {
		k.variable = "AGENT_LSP_TREE_" + rand.Text()
	}
	if k.watchdog == nil {
		if err := k.watch(); err != nil {
			return fmt.Errorf("start the watchdog for commands: %w", err)
		}
	}
	return nil
}

// Bequeath has this program run again with two arguments if this process dies
// before revoke, once every tree has been killed. Both are plain words.
func (k *Keeper) Bequeath(command, argument string) (revoke func(), err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.ready(); err != nil {
		return nil, err
	}
	will := command + ":" + argument
	k.wills = append(k.wills, will)
	k.tell()
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if i := slices.Index(k.wills, will); i >= 0 {
			k.wills = slices.Delete(k.wills, i, i+1)
		}
		k.tell()
	}, nil
}

func (k *Keeper) watch() error {
	self, _ := os.Executable() // Without it, trees are still killed.
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer CloseAll(r)
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "agent-lsp-watchdog", k.variable, self)
	cmd.Stdin, cmd.Dir, cmd.SysProcAttr = r, "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin:/run/current-system/sw/bin",
		"HOME=" + os.Getenv("HOME"), "XDG_CONFIG_HOME=" + os.Getenv("XDG_CONFIG_HOME")} // A will needs the same ignore rules.
	if err := cmd.Start(); err != nil {
		CloseAll(w)
		return err
	}
	k.watchdog, k.pipe = cmd, w
	return nil
}

func (k *Keeper) track(pid int, live bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	session := strconv.Itoa(pid)
	if k.sessions = slices.DeleteFunc(k.sessions, func(s string) bool { return s == session }); live {
		k.sessions = append(k.sessions, session)
	}
	k.tell()
}

// tell gives the watchdog the live sessions and the wills, and replaces one that was killed.
func (k *Keeper) tell() {
	for range 2 {
		if k.watchdog == nil {
			return
		}
		if _, err := k.pipe.WriteString(strings.Join(k.sessions, " ") + "|" + strings.Join(k.wills, " ") + "\n"); err == nil {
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
