package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-lsp/agent-lsp/checkpoint"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// turnsOf returns the turns of a thread's branch from one on, or all for "", or with only that one alone.
func (a *Agent) turnsOf(id rpc.ThreadID, from rpc.TurnID, only bool) (*thread.State, []thread.Mark, error) {
	s, err := a.journal.Get(id)
	if err != nil {
		return nil, nil, err
	}
	if s.Parent != "" {
		return nil, nil, invalid("thread %s is a sub-agent, whose changes belong to a turn of thread %s; name that thread", id, thread.RootOf(id))
	}
	path := s.Path
	if from != "" || only {
		turn, _, err := a.journal.FindTurn(path, from)
		if err != nil || only {
			return s, []thread.Mark{turn}, err
		}
		path = path.After(turn.Seq - 1)
	}
	turns, err := a.journal.Marks(path, thread.Forward, 0)
	return s, turns, err
}

func selection(s *thread.State, turns []thread.Mark) checkpoint.Selection {
	sel := checkpoint.Selection{Thread: s.ID, Lenders: s.Lenders, ForkedAt: s.CreatedAt}
	for _, turn := range turns {
		sel.Turns = append(sel.Turns, turn.ID)
	}
	return sel
}

func (a *Agent) selectTurns(p rpc.ReviewParams) (checkpoint.Selection, error) {
	s, turns, err := a.turnsOf(p.ThreadID, p.TurnID, p.Only)
	if err != nil {
		return checkpoint.Selection{}, err
	}
	sel := selection(s, turns)
	sel.Paths, sel.Hunks = p.Paths, p.Hunks
	return sel, nil
}

// label spells a checkpoint's label as it is stored, so that what named a checkpoint also finds it. An id stays as it is.
func label(given string) string { return cmp.Or(thread.OneLine(given, thread.MaxTitle), given) }

// CheckpointCreate answers checkpoint/create.
func (a *Agent) CheckpointCreate(ctx context.Context, _ Client, p rpc.CheckpointCreateParams) (rpc.CheckpointCreateResult, error) {
	return a.files.Create(ctx, thread.OneLine(p.Label, thread.MaxTitle))
}

// CheckpointList answers checkpoint/list.
func (a *Agent) CheckpointList(ctx context.Context, _ Client, p rpc.CheckpointListParams) (page rpc.CheckpointListResult, err error) {
	if p.ThreadID == "" {
		return a.files.List(p)
	}
	limit, err := rpc.PageSize(p.Limit, 100, 1000)
	if err != nil {
		return page, err
	}
	s, err := a.journal.Get(p.ThreadID)
	if err != nil {
		return page, err
	}
	path, _, err := s.Path.Page(rpc.Cursor(p.Cursor), "")
	if err == nil {
		err = a.files.Audit(ctx)
	}
	if err != nil {
		return page, err
	}
	turns, err := a.journal.Marks(path, thread.Backward, limit+1)
	if len(turns) > limit {
		turns, page.NextCursor = turns[:limit], string(turns[limit-1].ID)
	}
	for _, turn := range turns {
		files, countErr := a.files.FileCount(turn.ID)
		err = errors.Join(err, countErr)
		page.Checkpoints = append(page.Checkpoints, rpc.Checkpoint{
			ID: string(turn.ID), Kind: rpc.CheckpointTurn, Label: turn.Label, Time: turn.Time, ThreadID: s.ID, TurnID: turn.ID, Files: files,
		})
	}
	return page, err
}

// CheckpointDiff answers checkpoint/diff.
func (a *Agent) CheckpointDiff(ctx context.Context, _ Client, p rpc.DiffParams) (result rpc.DiffResult, err error) {
	sel := checkpoint.Selection{Checkpoint: label(p.From), Paths: p.Paths}
	switch {
	case p.From != "":
	case p.ThreadID == "" || p.To != "":
		err = invalid("say what to compare: threadId, or from with an optional to")
	default:
		sel, err = a.selectTurns(rpc.ReviewParams{ThreadID: p.ThreadID, TurnID: p.TurnID, Only: p.TurnID != "", Paths: p.Paths})
	}
	if err != nil {
		return result, err
	}
	return a.files.Diff(ctx, sel, label(p.To))
}

// ReviewList answers review/list.
func (a *Agent) ReviewList(ctx context.Context, c Client, p rpc.ReviewParams) (rpc.DiffResult, error) {
	sel, err := a.selectTurns(p)
	if err != nil {
		return rpc.DiffResult{}, err
	}
	return a.files.Review(ctx, c.Editor, sel)
}

// ReviewKeep answers review/keep.
func (a *Agent) ReviewKeep(ctx context.Context, c Client, p rpc.ReviewParams) (rpc.Empty, error) {
	sel, err := a.selectTurns(p)
	if err != nil {
		return rpc.Empty{}, err
	}
	return rpc.Empty{}, a.files.Keep(ctx, c.Editor, sel)
}

// CheckpointHistory answers checkpoint/history.
func (a *Agent) CheckpointHistory(ctx context.Context, _ Client, p rpc.HistoryParams) (rpc.HistoryResult, error) {
	return a.files.History(ctx, p)
}

// CheckpointUsage answers checkpoint/usage.
func (a *Agent) CheckpointUsage(ctx context.Context, c Client, _ rpc.Empty) (rpc.UsageResult, error) {
	cfg, err := a.config(c)
	if err != nil {
		return rpc.UsageResult{}, err
	}
	usage, err := a.files.Usage(ctx)
	usage.QuotaBytes = int64(cfg.Checkpoints.QuotaMB) << 20
	return usage, err
}
