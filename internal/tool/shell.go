package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxCommand     = 120 << 10 // Linux takes 128 KiB in one argument.
	defaultTimeout = 120
	maxTimeout     = 24 * 60 * 60
)

func commandTools() []builtin {
	return []builtin{
		define("shell", rpc.ToolExecute, (*Set).prepareShell),
		define("job_output", rpc.ToolOther, (*Set).prepareJobOutput),
		define("job_stop", rpc.ToolOther, (*Set).prepareJobStop),
		define("fetch", rpc.ToolFetch, (*Set).prepareFetch),
	}
}

type shellArgs struct {
	Command     string `json:"command" jsonschema:"A bash command."`
	Timeout     int    `json:"timeout_seconds,omitzero" jsonschema:"When to stop it. 120 by default, and never for a background job."`
	Background  bool   `json:"background,omitzero" jsonschema:"Start it as a job and return at once."`
	Unsandboxed bool   `json:"unsandboxed,omitzero" jsonschema:"Ask the user to run it outside the sandbox."`
}

func (a shellArgs) title() string { return a.Command }

func (s *Set) prepareShell(_ context.Context, c *Caller, args shellArgs) (*Action, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return nil, errors.New("the command is empty")
	case strings.ContainsRune(args.Command, 0):
		return nil, errors.New(`a command cannot hold a NUL byte; make one with printf '\0'`)
	case len(args.Command) > maxCommand:
		return nil, fmt.Errorf("the command is over the limit of %d KiB; write a script with write_file, and run that", maxCommand>>10)
	case args.Timeout < 0 || args.Timeout > maxTimeout:
		return nil, fmt.Errorf("timeout_seconds must be from 1 to %d", maxTimeout)
	}
	run := s.runShell
	if args.Background {
		run = s.startJob
	}
	return &Action{
		Access:     policy.Access{Kind: policy.Command, Command: args.Command, Unsandboxed: args.Unsandboxed},
		Detail:     args.Command,
		Effect:     Runs,
		Background: args.Background,
		Run: func(ctx context.Context, x Exec) (Result, error) {
			note := s.unsavedNote(c)
			result, err := run(ctx, c, args, x)
			result.Text += note
			return result, err
		},
	}, nil
}

func (s *Set) runShell(ctx context.Context, c *Caller, args shellArgs, x Exec) (Result, error) {
	cmd, err := s.launch(ctx, c.Config, args, x.Sandbox, &capture{limit: MaxFull, live: x.Output})
	if err != nil {
		return Result{}, err
	}
	end := cmd.wait(ctx, time.Duration(cmp.Or(args.Timeout, defaultTimeout))*time.Second)
	return report(cmd.output.take(), end.note(), end.failed()), nil
}

// notesSize is the room that a command's result keeps for what follows its output.
const notesSize = 4 << 10

// report makes a result of output, with a note in brackets after it.
func report(output ends, note string, failed bool) Result {
	r := Result{Text: strings.TrimRight(output.text(MaxText-notesSize), "\n"), Failed: failed}
	if output.size() > MaxText-notesSize {
		r.Full = []byte(output.text(MaxFull))
	}
	if note != "" {
		r.Text = strings.TrimLeft(r.Text+"\n["+note+"]", "\n")
	}
	r.Text = cmp.Or(r.Text, "[No output]")
	return r
}

func (s *Set) unsavedNote(c *Caller) string {
	var names []string
	for _, p := range s.ws.Unsaved(c.Editor) {
		names = append(names, p.Rel)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("\n[Unsaved in the editor, so the command saw older text on disk: %s]", Shorten(strings.Join(names, ", "), notesSize/2))
}

// CanSandbox returns nil if commands can be confined, and otherwise the cause and the remedy.
func (s *Set) CanSandbox(ctx context.Context, cfg *config.Config) error {
	return s.sandbox.Check(ctx, cfg)
}
