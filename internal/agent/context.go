package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// query is what a request needs beside its messages.
type query struct {
	model  *model.Client
	tools  []model.Tool
	effort string
	budget window.Budget
}

func (a *Agent) newQuery(s *thread.State, cfg *config.Config, client *model.Client, system string) *query {
	tools := a.tools.Specs(&tool.Caller{Thread: s.ID, Mode: s.Mode, Config: cfg})
	return &query{client, tools, cmp.Or(s.Effort, cfg.Effort), window.NewBudget(client.Info(), system, tools, cfg.Limits.ContextMessages)}
}

func modelOf(s *thread.State, cfg *config.Config) string { return cmp.Or(s.Model, model.Choose(cfg)) }

// fit reduces the context if it is due, and fails if the request cannot fit.
func (r *run) fit(q *query) error {
	if r.window.Due(q.budget) {
		if err := r.shrink(q, rpc.CompactAuto); err != nil {
			return err
		}
	}
	if r.window.Hopeless(q.budget) {
		return r.window.Overflow(q.budget)
	}
	return nil
}

// shrink makes one attempt to reduce the context within a turn. When the model
// cannot write a summary, the context stays whole for as long as it fits, and
// only then gives way to a digest.
func (r *run) shrink(q *query, trigger rpc.CompactionTrigger) error {
	cut, ok := r.window.Plan(q.budget, trigger)
	if !ok && trigger == rpc.CompactOverflow {
		return r.window.Overflow(q.budget)
	} else if !ok {
		return nil
	}
	var summary string
	var usage rpc.Usage
	if cut.Folds() && !r.noSummary {
		var err error
		if summary, usage, err = r.summarise(r.ctx, cut, q); r.ctx.Err() != nil {
			return err
		}
		r.noSummary = err != nil
		r.logged("summarise", err)
	}
	if cut.Folds() && r.noSummary {
		if trigger == rpc.CompactAuto && q.budget.Fits(cut.TokensBefore) {
			return nil
		}
		summary = cut.Digest()
	}
	return r.update(func(t *thread.Thread) error {
		t.Tx.Then(func() { r.logged("read the context", r.window.Sync(r.journal, t.State)) })
		return compact(t, cut.Entry(summary), usage)
	})
}

func (a *Agent) summarise(ctx context.Context, cut window.Cut, q *query) (string, rpc.Usage, error) {
	_, done := a.opts.Progress("Compacting the conversation")
	defer done()
	return cut.Summarise(ctx, q.model)
}

func compact(t *thread.Thread, entry *thread.Record, usage rpc.Usage) error {
	t.ContextTokens = entry.Compaction.TokensAfter
	return errors.Join(t.Append(entry), t.Spend(usage))
}

// inspect calls look with a thread's context as its next request would have it.
func (a *Agent) inspect(ctx context.Context, c Client, id rpc.ThreadID, look func(*thread.State, *window.Window, *query) error) error {
	s, err := a.journal.Get(id)
	if err != nil {
		return err
	}
	cfg, err := a.config(c)
	if err != nil {
		return err
	}
	client, err := model.Open(ctx, cfg, modelOf(s, cfg))
	if err != nil {
		return err
	}
	w := window.New(a.opts.DB.Blob)
	if err := w.Sync(a.journal, s); err != nil {
		return err
	}
	return look(s, w, a.newQuery(s, cfg, client, a.systemPrompt(s, cfg)))
}

// ThreadContext answers thread/context.
func (a *Agent) ThreadContext(ctx context.Context, c Client, p rpc.ThreadParams) (result rpc.ContextResult, err error) {
	err = a.inspect(ctx, c, p.ThreadID, func(s *thread.State, w *window.Window, q *query) error {
		result = w.Breakdown(q.budget)
		result.Usage = s.Usage
		return nil
	})
	return result, err
}

// ThreadCompact answers thread/compact.
func (a *Agent) ThreadCompact(ctx context.Context, c Client, p rpc.ThreadParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.reduce(ctx, c, p.ThreadID, rpc.CompactManual)
}

// ThreadClear answers thread/clear.
func (a *Agent) ThreadClear(ctx context.Context, c Client, p rpc.ThreadParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.reduce(ctx, c, p.ThreadID, rpc.CompactClear)
}

// reduce compacts an idle thread. What is appended meanwhile lies past the cut, and is kept.
func (a *Agent) reduce(ctx context.Context, c Client, id rpc.ThreadID, trigger rpc.CompactionTrigger) error {
	return a.inspect(ctx, c, id, func(s *thread.State, w *window.Window, q *query) (err error) {
		cut, ok := w.Plan(q.budget, trigger)
		if err := s.Idle(); err != nil || !ok {
			return err
		}
		var summary string
		var usage rpc.Usage
		if cut.Folds() {
			if summary, usage, err = a.summarise(ctx, cut, q); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				return rpc.Errorf(rpc.CodeProvider, "summarise the conversation: %w; nothing was changed, so try again", err)
			}
		}
		return a.journal.Update(id, func(t *thread.Thread) error {
			if t.Branch != s.Branch {
				return rpc.Errorf(rpc.CodeStaleRevision, "the thread moved to another branch meanwhile; compact it again")
			}
			return cmp.Or(t.Idle(), compact(t, cut.Entry(summary), usage))
		})
	})
}
