package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// host gives tools the running thread.
type host struct{ r *run }

func (h host) SetTodos(todos []rpc.Todo) error {
	return h.r.journal.Update(h.r.id, func(t *thread.Thread) error { return t.SetTodos(todos, t.TodosRevision) })
}

func (h host) IsSubAgent() bool { return thread.RootOf(h.r.id) != h.r.id }

func (h host) ReadArtifact(ctx context.Context, id string, offset, limit int) (rpc.ArtifactReadResult, error) {
	// The page must stay below the size at which a result becomes an artifact itself.
	s, err := h.r.journal.Get(h.r.id)
	if err != nil {
		return rpc.ArtifactReadResult{}, err
	}
	limit = min(limit, resultLimit(s.ContextWindow)-200)
	return h.r.ArtifactRead(ctx, h.r.client, rpc.ArtifactReadParams{ThreadID: h.r.id, ArtifactID: id, Offset: offset, Limit: limit})
}

func (h host) StopTask(id rpc.ThreadID) error {
	if child, err := h.r.journal.Get(id); err != nil || child.Parent != h.r.id {
		return notOurs(id)
	}
	return h.r.stop(id, h.r.client, true)
}

func (h host) History(ctx context.Context, visit func(label, text string) bool) error {
	s, err := h.r.journal.Get(h.r.id)
	if err != nil {
		return err
	}
	_, err = h.r.journal.Walk(s.Path.Before(s.Turn.Reply), thread.Backward, func(r *thread.Record) bool {
		text := strings.TrimSpace(r.Text + "\n" + r.Prompt)
		if r.Call != nil {
			text = r.Call.Name + " " + r.Call.Arguments
		}
		return ctx.Err() == nil && (text == "" || visit(fmt.Sprintf("#%d %s", r.Seq, r.Kind), text))
	})
	return err
}
