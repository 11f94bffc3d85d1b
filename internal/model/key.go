package model

import (
	"context"
	"crypto/sha256"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	keyCommand        = "api_key_command"
	keyCommandTimeout = 2 * time.Minute // Long enough to unlock a password manager.
)

// readsVariables is false for a compatible server that is named only in a
// file: the OPENAI_ variables were set for some other server.
func (p *provider) readsVariables(cfg *config.Config) bool {
	return p.name != compatibleName || p.address(cfg) == strings.TrimSpace(cfg.Env.Get(p.urlVar))
}

// keySource names the setting or variable that gives the key, or is "".
func (p *provider) keySource(cfg *config.Config) string {
	if cfg.Providers[p.name].APIKeyCommand != "" {
		return keyCommand
	}
	for _, name := range p.keyVars {
		if strings.TrimSpace(cfg.Env.Get(name)) != "" && p.readsVariables(cfg) {
			return name
		}
	}
	return ""
}

func (p *provider) hasKey(cfg *config.Config) bool { return p.keySource(cfg) != "" }

// keyAdvice says where the key is set, or can be.
func (e *endpoint) keyAdvice() string {
	command := keyCommand + " under [providers." + e.name + "] in config.toml"
	switch source := e.keySource(e.cfg); {
	case source == keyCommand:
		return "check " + command
	case source != "":
		return "check " + source
	case !e.readsVariables(e.cfg):
		return "set " + command
	}
	return "set " + e.keyVars[0] + ", or " + command
}

// commandKeys holds a channel for each command and environment. It holds the
// key, or "" until the command has run; whoever takes that puts it back.
var commandKeys sync.Map

// key returns the provider's key. A command runs once, and again if it gave the key that is stale.
func (e *endpoint) key(ctx context.Context, stale string) (string, error) {
	if source := e.keySource(e.cfg); source == "" {
		return "", nil
	} else if source != keyCommand {
		return strings.TrimSpace(e.cfg.Env.Get(source)), nil
	}
	command, empty := e.cfg.Providers[e.name].APIKeyCommand, make(chan string, 1)
	empty <- ""
	held, _ := commandKeys.LoadOrStore(sha256.Sum256([]byte(command+"\x00"+strings.Join(e.cfg.Env, "\x00"))), empty)
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case key := <-held.(chan string):
		var err error
		if key == "" || key == stale {
			key, err = e.runKeyCommand(ctx, command)
		}
		held.(chan string) <- key
		return key, err
	}
}

// runKeyCommand takes the first line of output. Its errors quote neither the
// command nor its output, since either may hold the key.
func (e *endpoint) runKeyCommand(ctx context.Context, command string) (string, error) {
	bounded, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	cmd := exec.CommandContext(bounded, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(bounded, "cmd", "/C", command)
	}
	var out head
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.WaitDelay = e.cfg.Env.Without(), e.cfg.Env.Home(), &out, 100*time.Millisecond
	err := cmd.Run()
	key, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	problem := "printed nothing"
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case bounded.Err() != nil:
		problem = "did not end within " + keyCommandTimeout.String()
	case cmd.ProcessState == nil || !cmd.ProcessState.Success():
		problem = "ended with " + err.Error()
	case key != "":
		return strings.TrimSpace(key), nil
	}
	return "", rpc.Errorf(rpc.CodeProvider, "the %s of %s %s: run it in a terminal to see why", keyCommand, e.name, problem)
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
