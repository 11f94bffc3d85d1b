package agent

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxTruncations is how many replies in a row may hit the length limit.
const maxTruncations = 3

// ask sends the context to the model and commits its reply.
func (r *run) ask(s *thread.State) error {
	q, err := r.query(s)
	if err != nil {
		return failure(rpc.FailProvider, "%v", err)
	}
	if err := r.fit(q); err != nil {
		return err
	}
	reply, err := r.send(q)
	if errors.Is(err, model.ErrOverflow) {
		q.budget.Window = q.model.Info().Window // The refusal may have named it.
		if err := r.shrink(q, rpc.CompactOverflow); err != nil {
			return err
		}
		reply, err = r.send(q)
	}
	switch {
	case r.ctx.Err() != nil:
		return r.keepPartial(reply)
	case errors.Is(err, model.ErrOverflow):
		return r.window.Overflow(q.budget)
	case err != nil:
		return failure(rpc.FailProvider, "%v", err)
	}
	return r.update(func(t *thread.Thread) error { return r.record(t, q, reply) })
}

// query reads the instructions once per turn, and opens the model again only if the user has changed it.
func (r *run) query(s *thread.State) (_ *query, err error) {
	if r.system == "" {
		r.tools.Connect(r.cfg)
		r.system = r.systemPrompt(s, r.cfg)
		r.tools.AwaitMCP(r.ctx, r.cfg)
	}
	if id := modelOf(s, r.cfg); r.model == nil || r.model.Info().ID != id {
		if r.model, err = model.Open(r.ctx, r.cfg, id); err != nil {
			return nil, err
		}
	}
	return r.newQuery(s, r.cfg, r.model, r.system), nil
}

func (r *run) send(q *query) (model.Reply, error) {
	// The request need not wait for the last step to be durable, but what clients hear of it must follow that step.
	publish := sync.OnceFunc(func() { r.logged("publish a step", r.journal.Publish(r.id)) })
	return q.model.Stream(r.ctx, model.Request{
		System: r.system, Messages: r.window.Messages(), Tools: q.tools,
		Effort: q.effort, InputTokens: r.window.Tokens(q.budget), CacheKey: string(r.id),
	}, model.Observer{
		Delta: func(kind rpc.DeltaKind, text string) { publish(); r.stream.say(kind, text) },
		Retry: func(attempt int, wait time.Duration, reason string) { publish(); r.stream.retry(attempt, wait, reason) },
	})
}

// keepPartial stores the words that the user saw before stopping the turn.
func (r *run) keepPartial(reply model.Reply) error {
	if strings.TrimSpace(reply.Text) == "" {
		return nil
	}
	return r.update(func(t *thread.Thread) error {
		return errors.Join(t.Say(rpc.KindAssistant, reply.Text), t.Spend(reply.Usage))
	})
}

// record commits a reply, and the turn's end if that is what the reply means.
func (r *run) record(t *thread.Thread, q *query, reply model.Reply) error {
	entries := r.entriesOf(reply)
	sent, written := r.window.Tokens(q.budget), replyTokens(reply)
	usage := reply.Usage
	t.ContextTokens, t.ContextWindow = usage.InputTokens+usage.CacheReadTokens+usage.CacheWriteTokens+usage.OutputTokens, q.budget.Window
	if len(entries) > 0 {
		entries[0].State, entries[0].Tokens = reply.State, t.ContextTokens
	}
	if t.ContextTokens == 0 {
		usage, t.ContextTokens = q.model.Priced(rpc.Usage{InputTokens: sent, OutputTokens: written}), sent+written
	}
	if err := errors.Join(recordTools(t, q.tools, entries), t.Answer(entries), t.Spend(usage), r.warn(t, reply)); err != nil {
		return err
	}
	return r.conclude(t, reply)
}

// conclude decides whether a reply ends its turn.
func (r *run) conclude(t *thread.Thread, reply model.Reply) error {
	if reply.Truncated {
		t.Turn.Truncations++
	} else {
		t.Turn.Truncations = 0
	}
	switch {
	case t.Turn.Truncations >= maxTruncations:
		return r.end(t, rpc.StatusFailed, &rpc.Failure{
			Code: rpc.FailOutputLimit, Message: "the model's replies keep running past their length limit; ask for the work in smaller parts",
		}, "")
	case reply.Truncated:
		return t.Say(rpc.KindNote, "Your reply hit the length limit, and any unfinished tool call in it was dropped. Continue, in smaller pieces.")
	case len(reply.Calls) > 0:
		t.Tx.Ahead()
		return nil
	case t.Steered():
		// In this commit: were the input withdrawn before the next, the request would end with the model's own words.
		return t.JoinSteered()
	}
	return r.end(t, rpc.StatusCompleted, nil, reply.Text)
}

func replyTokens(reply model.Reply) int {
	n := len(reply.Text) + len(reply.Reasoning)
	for _, call := range reply.Calls {
		n += len(call.Arguments)
	}
	return (n + window.BytesPerToken - 1) / window.BytesPerToken
}

func (r *run) entriesOf(reply model.Reply) (entries []*thread.Record) {
	if strings.TrimSpace(reply.Text) != "" || reply.Reasoning != "" {
		entries = append(entries, &thread.Record{Entry: rpc.Entry{Kind: rpc.KindAssistant, Text: reply.Text, Reasoning: reply.Reasoning}})
	}
	for _, call := range reply.Calls {
		entry := &thread.Record{Entry: rpc.Entry{Kind: rpc.KindToolCall, Call: new(r.tools.Describe(call.Name, call.Arguments))}}
		if r.window.Claim(call.ID) {
			entry.WireID = call.ID
		}
		entries = append(entries, entry)
	}
	return entries
}

// recordTools notes the tools that a request offered: on the thread's first reply, and as an entry when they change.
func recordTools(t *thread.Thread, tools []model.Tool, reply []*thread.Record) error {
	settings := &rpc.Settings{}
	for _, spec := range tools {
		settings.Tools = append(settings.Tools, spec.Name)
	}
	was, now := t.Tools, kv.Sum([]byte(strings.Join(settings.Tools, " "))).String()[:16]
	if now == was || len(reply) == 0 {
		return nil
	}
	t.Tools = now
	if was == "" {
		reply[0].Settings = settings
		return nil
	}
	return t.Append(&thread.Record{Entry: rpc.Entry{Kind: rpc.KindSettings, Settings: settings}})
}

func (r *run) warn(t *thread.Thread, reply model.Reply) (err error) {
	if reply.Warning != "" {
		err = t.Say(rpc.KindWarning, reply.Warning)
	} else if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 && !reply.Truncated {
		err = t.Say(rpc.KindWarning, "The model sent an empty reply. Retry the turn, or say more.")
	}
	if r.window.Unreadable > 0 && !r.warned {
		r.warned = true
		err = errors.Join(err, t.Say(rpc.KindWarning, "Some of this thread's entries are damaged, and the model did not see them. `agent-lsp doctor` lists them."))
	}
	return err
}
