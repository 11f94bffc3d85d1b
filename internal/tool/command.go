package tool

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
	"github.com/agent-lsp/agent-lsp/internal/tool/sandbox"
)

// linger is how long output may go on once the shell has exited.
const linger = 200 * time.Millisecond

// command is a running shell command.
type command struct {
	tree    *proc.Tree
	output  *capture
	pipe    *os.File
	drained chan struct{}
	sequel  func() (note string) // Nil if it is not confined
}

// launch starts a command in bash, whose grammar is the one that package policy reads.
func (s *Set) launch(ctx context.Context, cfg *config.Config, args shellArgs, confined bool, output *capture) (*command, error) {
	bash, err := sandbox.OutsideProgram(s.ws, cfg.Env, "bash")
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(s.ws.Root()); err != nil { // Starting would blame bash for it.
		return nil, fmt.Errorf("the command did not run, since the workspace is gone (%w); tell the user", err)
	}
	argv, env := []string{bash, "--noprofile", "--norc", "-c", "--", args.Command}, commandEnv(cfg, s.ws.Root())
	c := &command{output: output, drained: make(chan struct{})}
	if confined {
		err = s.startConfined(ctx, cfg, c, argv, env, args.Background)
	} else {
		err = s.start(c, &exec.Cmd{Path: bash, Args: append([]string{"bash"}, argv[1:]...), Env: env, Dir: s.ws.Root()})
	}
	return c, err
}

func (s *Set) startConfined(ctx context.Context, cfg *config.Config, c *command, argv, env []string, background bool) error {
	cmd, sequel, err := s.sandbox.Command(ctx, cfg, argv, env, background)
	if err != nil {
		return fmt.Errorf("the command did not run, since the sandbox cannot be set up: %w", err)
	}
	defer proc.CloseAll(cmd.ExtraFiles...)
	revoke, err := s.keeper.Bequeath(sandbox.ExecuteCommand, sequel.Will())
	if err != nil {
		return fmt.Errorf("start the command: %w", err)
	}
	c.sequel = func() string {
		defer revoke()
		return sequel.SetAside()
	}
	if err = s.start(c, cmd); err != nil {
		revoke()
	}
	return err
}

func (s *Set) start(c *command, cmd *exec.Cmd) error {
	r, w, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("start the command: %w", err)
	}
	defer proc.CloseAll(w)
	c.pipe, cmd.Stdout, cmd.Stderr = r, w, w
	if c.tree, err = s.keeper.Start(cmd); err != nil {
		proc.CloseAll(r)
		return fmt.Errorf("start the command: %w", err)
	}
	go func() {
		defer close(c.drained)
		_, _ = io.Copy(c.output, r) // It ends when the pipe does.
	}()
	return nil
}

// commandEnv turns off whatever would wait for a person, and drops the
// variables that would make a command mean something other than policy read.
func commandEnv(cfg *config.Config, root string) []string {
	return append(config.Env(cfg.CommandEnv()).Without("CDPATH", "GLOBIGNORE", "BASHOPTS", "SHELLOPTS", "POSIXLY_CORRECT", "GPG_TTY",
		"RIPGREP_CONFIG_PATH", "GREP_OPTIONS"),
		"PWD="+root, "AGENT_LSP=1", "TERM=dumb", "NO_COLOR=1", "PYTHONUNBUFFERED=1",
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "AWS_PAGER=", "SYSTEMD_PAGER=cat",
		"EDITOR=false", "VISUAL=false", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "DEBIAN_FRONTEND=noninteractive")
}

// ending is how a command ended.
type ending struct {
	code      int
	timedOut  time.Duration
	stopped   bool
	orphans   bool // It left processes running, and they were stopped.
	sandboxed bool
	setAside  string // What the sandbox has to say of it
}

// wait returns once nothing of the command runs any more. A timeout of zero is none.
func (c *command) wait(ctx context.Context, timeout time.Duration) ending {
	end := ending{sandboxed: c.sequel != nil}
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case <-c.tree.Exited():
		if c.drain(linger) && (end.sandboxed || !c.tree.Lingers()) {
			c.tree.Release()
		} else {
			end.orphans = c.tree.Stop()
		}
	case <-expired:
		end.timedOut = timeout
	case <-ctx.Done():
		end.stopped = true
	}
	c.tree.Stop()
	c.drain(10 * linger) // Only what has escaped the tree can hold the pipe for so long.
	proc.CloseAll(c.pipe)
	<-c.drained
	if end.code = c.tree.ExitCode(); end.sandboxed {
		end.setAside = Shorten(c.sequel(), notesSize/4)
	}
	return end
}

func (c *command) drain(limit time.Duration) bool {
	select {
	case <-c.drained:
		return true
	case <-time.After(limit):
		return false
	}
}

func (e ending) failed() bool { return e.code != 0 || e.stopped || e.timedOut > 0 }

// note is empty when there is nothing to say.
func (e ending) note() string { return strings.Trim(e.outcome()+". "+e.setAside, ". ") }

func (e ending) outcome() string {
	var note string
	switch {
	case e.stopped:
		return "Stopped before it finished"
	case e.timedOut > 0:
		return fmt.Sprintf("Timed out after %s and was stopped. Give a longer timeout_seconds, or use background", e.timedOut)
	case e.code != 0 && e.sandboxed:
		note = fmt.Sprintf("Exit code %d. It ran in the sandbox; if that is the cause, ask with unsandboxed", e.code)
	case e.code != 0 || e.orphans:
		note = fmt.Sprintf("Exit code %d", e.code)
	}
	if e.orphans {
		note += ". What it left running was stopped; use background to keep a process"
	}
	return note
}
