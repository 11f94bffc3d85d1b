package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxStdin bounds a prompt that is read from standard input.
const maxStdin = 16 << 20

type runFlags struct {
	latest, json, verbose       bool
	thread, mode, model, effort string
	files                       []string
}

func (flags runFlags) isNew() bool { return !flags.latest && flags.thread == "" }

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [prompt]",
		Short: "Give the agent a task",
		Long: `Runs one turn. The model's words go to standard output; its calls, diffs and
questions go to standard error. With no terminal, whatever needs approval is
rejected. Ctrl-C cancels the turn.

The prompt is read from standard input if none is given, or in place of "-".
With --continue or --thread and no prompt, it takes up an unfinished turn.

Exit codes: 0 completed, 1 failed, 2 bad usage, 3 completed but something was
rejected for want of a terminal, 130 cancelled.`,
		Example: `  agent-lsp run "fix the failing test"
  agent-lsp run --continue "now add a test for empty input"
  agent-lsp run --mode plan --file docs/api.md "how would you add paging?"
  git diff | agent-lsp run "review this:" -
  agent-lsp run --mode auto --json < task.md`,
		RunE: a.local(func(ctx context.Context, args []string) error { return a.run(ctx, flags, args) }),
	}
	set := cmd.Flags()
	set.BoolVarP(&flags.latest, "continue", "c", false, "continue the latest thread")
	set.StringVarP(&flags.thread, "thread", "t", "", "continue the thread with this `id`, or the start of it")
	set.StringVar(&flags.mode, "mode", "", "what runs unasked: plan, ask, auto or full")
	set.StringVarP(&flags.model, "model", "m", "", "the model, as `provider/model`")
	set.StringVar(&flags.effort, "effort", "", "the reasoning effort, such as low or high")
	set.StringArrayVarP(&flags.files, "file", "f", nil, "attach a file, folder or image at this `path`")
	set.BoolVar(&flags.json, "json", false, "print the protocol's events, one a line")
	set.BoolVarP(&flags.verbose, "verbose", "v", false, "show reasoning and all tool output")
	cmd.MarkFlagsMutuallyExclusive("continue", "thread")
	a.complete(cmd)
	return cmd
}

func (a *app) run(ctx context.Context, flags runFlags, args []string) error {
	text, fromStdin, err := a.readPrompt(ctx, args)
	if err != nil {
		return err
	}
	if text == "" && (flags.isNew() || len(flags.files) > 0) {
		return usagef(`there is no prompt: give one as in agent-lsp run "fix the failing test", or on standard input`)
	}
	c, err := a.dial(ctx)
	if err != nil {
		return err
	}
	defer c.Leave()
	thread, err := openThread(ctx, c, flags)
	if err != nil {
		return err
	}
	f := a.follower(c, thread.ID)
	f.json, f.view.verbose, f.keys = flags.json, flags.verbose, a.terminalKeyboard(fromStdin)
	if text == "" {
		err = f.takeUp(ctx)
	} else {
		err = f.start(ctx, slices.Concat(rpc.Text(text), attachments(a.wirePaths(c, flags.files))))
	}
	if err == nil {
		err = f.follow(ctx)
	} else if code := rpc.CodeOf(err); flags.isNew() && (code == rpc.CodeInvalidParams || code == rpc.CodeTooLarge) {
		_, _ = rpc.ThreadDelete.Call(ctx, c, rpc.ThreadParams{ThreadID: thread.ID}) // It would stay empty.
	}
	if errors.Is(err, client.ErrLost) {
		return fmt.Errorf("%w with agent-lsp run --thread %s", err, thread.ID)
	} else if err != nil {
		return err
	}
	return f.conclude()
}

func (a *app) follower(c *client.Conn, thread rpc.ThreadID) *follower {
	return &follower{screen: a.screen, conn: c, thread: thread, view: transcript{words: a.out, doings: a.note}}
}

// readPrompt joins the arguments, with standard input in place of "-" or of no arguments at all.
func (a *app) readPrompt(ctx context.Context, args []string) (text string, fromStdin bool, err error) {
	if len(args) == 0 && !isTerminal(a.stdin) {
		args = []string{"-"}
	}
	at := slices.Index(args, "-")
	if at < 0 {
		return strings.TrimSpace(strings.Join(args, " ")), false, nil
	}
	var data []byte
	read := make(chan error, 1)
	go func() { // The read cannot be interrupted, and Ctrl-C must not wait for it.
		var err error
		data, err = io.ReadAll(io.LimitReader(a.stdin, maxStdin+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", true, ctx.Err()
	case err = <-read:
	}
	if err != nil {
		return "", true, fmt.Errorf("read the prompt: %w", err)
	}
	if len(data) > maxStdin {
		return "", true, usagef("standard input is over %s: name the file in the prompt, and the agent reads what it needs", size(maxStdin))
	}
	piped, isText := workspace.Decode(data)
	if !isText {
		return "", true, usagef("standard input is not text: attach images with --file")
	}
	parts := []string{strings.Join(args[:at], " "), strings.ReplaceAll(piped, "\r\n", "\n"), strings.Join(args[at+1:], " ")}
	return strings.TrimSpace(strings.Join(parts, "\n\n")), true, nil
}

// terminalKeyboard returns nil unless the user can both see a prompt and answer it.
func (a *app) terminalKeyboard(stdinTaken bool) *keyboard {
	if !isTerminal(a.note.file) {
		return nil
	}
	if isTerminal(a.stdin) {
		return newKeyboard(a.screen, a.stdin)
	}
	if stdinTaken {
		if tty, err := os.Open(keyboardPath); err == nil {
			return newKeyboard(a.screen, tty)
		}
	}
	return nil
}

func attachments(paths []string) []rpc.Part {
	var parts []rpc.Part
	for _, path := range paths {
		parts = append(parts, rpc.Part{Type: rpc.PartFile, Path: path})
	}
	return parts
}

func openThread(ctx context.Context, c *client.Conn, flags runFlags) (rpc.Thread, error) {
	if flags.isNew() {
		created, err := rpc.ThreadCreate.Call(ctx, c, rpc.ThreadCreateParams{Model: flags.model, Mode: rpc.Mode(flags.mode), Effort: flags.effort})
		return created.Thread, err
	}
	thread, err := findThread(ctx, c, flags.thread)
	if err != nil || flags.model+flags.mode+flags.effort == "" {
		return thread, err
	}
	change := rpc.ThreadUpdateParams{ThreadID: thread.ID, Model: flags.model, Mode: rpc.Mode(flags.mode)}
	if flags.effort != "" {
		change.Effort = &flags.effort
	}
	updated, err := rpc.ThreadUpdate.Call(ctx, c, change)
	return updated.Thread, err
}
