package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// lastRewind is the value of a bare --undo.
const lastRewind = "last"

type rewindFlags struct {
	thread, turn, scope, checkpoint, undo string
	only, force, dryRun, yes, list, json  bool
}

func (a *app) rewindCommand() *cobra.Command {
	var flags rewindFlags
	cmd := &cobra.Command{
		Use:   "rewind [path...]",
		Short: "Take back what the agent did, and keep your own edits",
		Long: `Shows what a rewind would do, asks, and does it. By default it takes back the
last turn of the latest thread: its files, what its commands changed, and the
conversation. With paths or --only, the conversation stays.

Your own edits are kept. A file where they overlap the agent's is left alone
unless you pass --force. Every rewind can be undone.

Exit codes: 0 done, 1 declined or failed, 2 bad usage, 3 some files were left alone.`,
		Example: `  agent-lsp rewind                     the last turn
  agent-lsp rewind --turn 2 --dry-run  preview going back to before turn 2
  agent-lsp rewind --turn 2 --only     turn 2's files, and no later turn's
  agent-lsp rewind src/main.go         one file of the last turn
  agent-lsp rewind --checkpoint start  everyone's changes since a checkpoint
  agent-lsp rewind --undo              undo the last rewind`,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			if flags.list {
				return a.rewinds(ctx, c, flags.json)
			}
			if flags.undo == lastRewind && strings.HasPrefix(first(args), "rewind_") {
				flags.undo, args = args[0], args[1:] // A flag whose value is optional takes it only after "=".
			}
			return a.rewind(ctx, c, flags, args)
		}),
	}
	set := cmd.Flags()
	set.StringVarP(&flags.thread, "thread", "t", "", threadUsage)
	set.StringVar(&flags.turn, "turn", "", "go back to just before the turn with this `number` (default: the last)")
	set.BoolVar(&flags.only, "only", false, "revert that turn's files alone")
	set.StringVar(&flags.scope, "scope", "", "what to take back: both, files or conversation")
	set.StringVar(&flags.checkpoint, "checkpoint", "", "revert everyone's changes since the checkpoint with this `label` or id")
	set.StringVar(&flags.undo, "undo", "", "undo the last rewind, or the one with this `id`")
	set.Lookup("undo").NoOptDefVal = lastRewind
	set.BoolVar(&flags.force, "force", false, "also revert held and conflicting files")
	set.BoolVarP(&flags.dryRun, "dry-run", "n", false, "show the preview and stop")
	set.BoolVarP(&flags.yes, "yes", "y", false, yesUsage)
	set.BoolVarP(&flags.list, "list", "l", false, "list past rewinds")
	set.BoolVar(&flags.json, "json", false, "print the plan, and then the result, as JSON")
	cmd.MarkFlagsMutuallyExclusive("turn", "checkpoint", "undo", "list")
	cmd.MarkFlagsMutuallyExclusive("only", "checkpoint", "undo", "list")
	cmd.MarkFlagsMutuallyExclusive("thread", "checkpoint", "list")
	cmd.MarkFlagsMutuallyExclusive("scope", "checkpoint", "list")
	a.complete(cmd)
	return cmd
}

func (a *app) rewind(ctx context.Context, c *client.Conn, flags rewindFlags, paths []string) error {
	params, target, err := flags.params(ctx, c)
	if err != nil {
		return err
	}
	params.Scope, params.Only, params.Paths = rpc.RewindScope(flags.scope), flags.only, a.wirePaths(c, paths)
	plan, err := rpc.RewindPlan.Call(ctx, c, params)
	if err != nil {
		return err
	}
	outcome := client.Foresee(plan, flags.force)
	if flags.json {
		err = a.out.json(plan)
	} else {
		a.preview(target, plan, outcome)
	}
	if err != nil {
		return err
	}
	verb, scope := "Rewind", outcome.Scope(plan.Conversation)
	if flags.undo != "" {
		verb = "Bring back"
	}
	switch {
	case scope == "" && len(plan.Files) == 0 && len(paths) > 0:
		a.note.line(plain, "Nothing to rewind in those paths. agent-lsp history PATH shows which turns changed a file, for --turn.")
	case scope == "":
		a.note.line(plain, "Nothing to rewind.")
	case flags.dryRun:
		a.note.line(plain, "This would %s %s.", strings.ToLower(verb), scope)
	default:
		if err := a.confirm(ctx, flags.yes, verb+" "+scope+"?"); err != nil {
			return err
		}
		return a.apply(ctx, c, flags, plan, outcome.Force)
	}
	if flags.dryRun {
		return nil
	}
	return incomplete(outcome)
}

// apply is not cut short by Ctrl-C, so that its outcome is reported.
func (a *app) apply(ctx context.Context, c *client.Conn, flags rewindFlags, plan rpc.Plan, force []string) error {
	a.working("Rewinding")
	result, err := rpc.RewindApply.Call(context.WithoutCancel(ctx), c, rpc.ApplyParams{PlanID: plan.PlanID, Force: force})
	if err != nil {
		return err
	}
	outcome := client.Applied(result)
	if flags.json {
		return cmp.Or(a.out.json(result), incomplete(outcome))
	}
	a.rewound(plan, result, outcome, flags.undo != "")
	return incomplete(outcome)
}

func incomplete(outcome client.Outcome) error {
	if len(outcome.Leave) > 0 {
		return exitIncomplete
	}
	return nil
}

// params also returns the rewind's target in words.
func (flags rewindFlags) params(ctx context.Context, c *client.Conn) (p rpc.PlanParams, target string, err error) {
	if flags.checkpoint != "" {
		return rpc.PlanParams{CheckpointID: flags.checkpoint}, "Revert everyone's changes since checkpoint " + flags.checkpoint, nil
	}
	var thread rpc.Thread
	if flags.undo == "" || flags.thread != "" {
		if thread, err = findThread(ctx, c, flags.thread); err != nil {
			return p, "", err
		}
	}
	if p.RewindID = flags.undo; flags.undo == lastRewind {
		p.RewindID, err = c.LastRewind(ctx, thread.ID)
	}
	if flags.undo != "" {
		return p, "Undo " + p.RewindID, err
	}
	turn, err := findTurn(ctx, c, thread.ID, flags.turn)
	if target = "Back to before"; flags.only {
		target = "Revert the files of"
	}
	return rpc.PlanParams{ThreadID: thread.ID, TurnID: turn.TurnID}, fmt.Sprintf("%s “%s”", target, brief(turn.Label, 60)), err
}

func (a *app) rewinds(ctx context.Context, c *client.Conn, asJSON bool) error {
	list, err := rpc.RewindList.Call(ctx, c, rpc.RewindListParams{Limit: client.MaxPage})
	if err != nil {
		return err
	} else if asJSON {
		return a.out.json(list)
	}
	rows := [][]string{{"ID", "WHEN", "THREAD", "FILES", "CONVERSATION", "UNDOES"}}
	for _, r := range list.Rewinds {
		moved := map[bool]string{true: "moved", false: "kept"}[r.Conversation]
		rows = append(rows, []string{r.ID, when(r.Time), string(r.ThreadID), strconv.Itoa(r.Files), moved, r.Undoes})
	}
	a.list(rows, "Nothing has been rewound.")
	return nil
}
