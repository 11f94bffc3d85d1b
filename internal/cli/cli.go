// Package cli holds the terminal commands. They are plain clients of package
// rpc: they draw what the server says and hold no rules.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// An exit is an error that has already been explained, and its exit code.
type exit int

const (
	exitFailure     exit = 1
	exitUsage       exit = 2
	exitIncomplete  exit = 3 // It ran to its end, but left something undone.
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An app is what every command runs in.
type app struct {
	*screen
	dir   string // Where to look for the workspace, and what relative paths start from.
	env   config.Env
	stdin *os.File
	// The command line was understood, and the command has begun.
	begun bool
}

// Main runs the command line and returns the exit code.
func Main() int {
	a := &app{env: os.Environ(), stdin: os.Stdin}
	a.screen = newScreen(os.Stdout, os.Stderr, a.env)
	var err error
	cmd := (*cobra.Command)(nil)
	if len(os.Args) == 1 || len(os.Args) == 2 && os.Args[1] == "--stdio" {
		err = a.serve(len(os.Args) == 2) // An editor's launch does not pay for building the commands.
	} else {
		cmd, err = a.root().ExecuteC()
	}
	a.working("")
	a.endLine()
	return a.report(cmd, errors.Join(err, a.err))
}

func (a *app) report(cmd *cobra.Command, err error) int {
	if code, ok := errors.AsType[exit](err); ok || err == nil {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		return int(exitInterrupted)
	}
	a.note.line(red, "agent-lsp: %v", err)
	if _, usage := errors.AsType[usageError](err); cmd != nil && (usage || !a.begun) {
		if !cmd.HasParent() {
			a.note.line(plain, `To give the agent a task: agent-lsp run "..."`)
		}
		a.note.line(plain, "See %s --help.", cmd.CommandPath())
		return int(exitUsage)
	}
	if rpc.CodeOf(err) == rpc.CodeInvalidParams {
		return int(exitUsage)
	}
	return int(exitFailure)
}

type runFunc = func(cmd *cobra.Command, args []string) error

// local runs a command whose context ends at the first Ctrl-C. A second one ends the process.
func (a *app) local(run func(ctx context.Context, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		a.begun = true
		if err := a.findDir(); err != nil {
			return err
		}
		// Listening for a signal would undo nohup's ignoring it.
		signals := append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
		ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
		defer stop()
		context.AfterFunc(ctx, stop)
		go a.animate(ctx)
		return run(ctx, args)
	}
}

// connected runs a command with a connection to the workspace's owner.
func (a *app) connected(run func(ctx context.Context, c *client.Conn, args []string) error) runFunc {
	return a.local(func(ctx context.Context, args []string) error {
		c, err := a.dial(ctx)
		if err != nil {
			return err
		}
		defer c.Leave()
		return run(ctx, c, args)
	})
}

func (a *app) dial(ctx context.Context) (*client.Conn, error) {
	a.working("Working")
	ws, err := daemon.Find(a.dir, a.env)
	if err != nil {
		return nil, err
	}
	return client.Dial(ctx, ws, client.Options{Progress: a.progress})
}

// findDir makes dir absolute and free of links, as the workspace's root is.
func (a *app) findDir() error {
	dir, err := filepath.Abs(a.dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir + string(filepath.Separator))
	}
	if err != nil {
		return usagef("cannot work in that folder: %w", err)
	}
	a.dir = dir
	return nil
}

// abs resolves a path from the command line.
func (a *app) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.dir, path)
}

// wirePaths turns paths from the command line into the protocol's form.
func (a *app) wirePaths(c *client.Conn, paths []string) []string {
	var wire []string
	for _, path := range paths {
		path = a.abs(path)
		if rel, err := filepath.Rel(c.Root, path); err == nil && filepath.IsLocal(rel) {
			path = filepath.ToSlash(rel)
		}
		wire = append(wire, path)
	}
	return wire
}
