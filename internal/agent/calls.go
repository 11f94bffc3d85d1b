package agent

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxParallel bounds the reads that run at once.
const maxParallel = 8

// A call is an open tool call that has been looked at. Exactly one of three
// things holds: it has a result already, it needs approval, or it may run.
type call struct {
	rpc.ToolCall
	action  *tool.Action
	verdict policy.Verdict
	answer  string

	result *thread.Record
	asks   bool
}

// runCalls takes the next call, or the next run of reads, as far as it can go.
// A call is looked at only once those before it have finished, and again after
// any wait, so it is always judged against the files and the mode of the moment.
func (r *run) runCalls(s *thread.State) error {
	caller, err := r.caller(s)
	if err != nil {
		return err
	}
	next := s.Turn.Next()
	first := r.vet(caller, next[0])
	switch {
	case first.result != nil:
		return r.settle(first)
	case first.asks:
		return r.askApprovals(caller, first, next[1:])
	case first.action.Task != nil:
		return r.delegate(s, first)
	case first.action.Effect != tool.None:
		return r.runEffect(s, first)
	}
	return r.runReads(s, r.withReads(caller, first, next[1:]))
}

// withReads returns first, with the reads just after it that may run beside it.
func (r *run) withReads(caller *tool.Caller, first *call, later []thread.Call) []*call {
	batch := []*call{first}
	for _, open := range later {
		if !reads(first.Kind) || !reads(open.Kind) || open.Approval == rpc.ApprovalPending {
			break
		}
		c := r.vet(caller, open)
		if c.asks || c.result == nil && c.action.Effect != tool.None {
			break
		}
		batch = append(batch, c)
	}
	return batch
}

func reads(kind rpc.ToolKind) bool {
	return kind == rpc.ToolRead || kind == rpc.ToolSearch || kind == rpc.ToolFetch
}

func (r *run) runReads(s *thread.State, batch []*call) error {
	var others errgroup.Group
	others.SetLimit(maxParallel - 1)
	for i, c := range batch {
		if c.result != nil {
			continue
		}
		execute := func() error {
			c.result, _ = r.execute(s, c, tool.Exec{})
			return nil
		}
		if i == len(batch)-1 {
			_ = execute() // So a lone read starts no goroutine.
		} else {
			others.Go(execute)
		}
	}
	_ = others.Wait()
	return r.settle(batch...)
}

func (r *run) failed(c *call, err error) *thread.Record {
	if r.ctx.Err() != nil {
		return thread.Outcome(c.ID, rpc.CallCancelled, "Stopped before it finished.")
	}
	return thread.Outcome(c.ID, rpc.CallFailed, err.Error())
}

// execute runs a call and returns its result entry. A panic fails that call alone.
func (r *run) execute(s *thread.State, c *call, x tool.Exec) (*thread.Record, tool.Result) {
	x.Call, x.Sandbox, x.Answer, x.Output = c.ID, c.verdict.Sandbox, c.answer, r.stream.output(c.ID)
	var result tool.Result
	err := guarded(r.opts.Log, func() (err error) {
		failpoint.Hit("agent.tool")
		result, err = c.action.Run(r.ctx, x)
		return err
	})
	if err != nil {
		return r.failed(c, err), tool.Result{}
	}
	entry := thread.Outcome(c.ID, rpc.CallCompleted, "")
	if result.Failed && r.ctx.Err() != nil {
		entry.Result.Status = rpc.CallCancelled
	} else if result.Failed {
		entry.Result.Status = rpc.CallFailed
	}
	entry.Seen, entry.Result.JobID = result.Seen, result.JobID
	entry.Result.ArtifactID = fill(entry, result, s.ContextWindow)
	for _, image := range result.Images {
		entry.Result.Images = append(entry.Result.Images, attach(entry, image))
	}
	return entry, result
}

// resultLimit is the most bytes of one result: a quarter of the model's window.
func resultLimit(windowTokens int) int { return max(windowTokens*window.BytesPerToken/4, 2000) }

// fill gives an entry a result's text, cut to resultLimit.
// What was cut, here or by the tool, is kept whole as the artifact that it returns.
func fill(entry *thread.Record, result tool.Result, windowTokens int) (artifact string) {
	entry.Text = result.Text
	if limit := resultLimit(windowTokens); len(result.Text) > limit {
		entry.Text = tool.Shorten(result.Text, limit)
		if result.Full == nil {
			result.Full = []byte(result.Text)
		}
	}
	if result.Full == nil {
		return ""
	}
	artifact, entry.Blobs = kv.Sum(result.Full).String(), append(entry.Blobs, result.Full)
	entry.Text += fmt.Sprintf("\n[Cut. read_artifact pages through the %d bytes of artifact %s.]", len(result.Full), artifact)
	return artifact
}

// settle commits the results of calls that had no side effect.
func (r *run) settle(calls ...*call) error {
	return r.update(func(t *thread.Thread) (err error) {
		t.Tx.Ahead()
		for _, c := range calls {
			err = cmp.Or(err, c.settle(t))
		}
		return err
	})
}

func (c *call) settle(t *thread.Thread) error {
	if c.result.Result.Status != rpc.CallCompleted {
		if t.Turn.Failures == nil {
			t.Turn.Failures = map[string]int{}
		}
		t.Turn.Failures[kv.Sum([]byte(c.Name + c.Arguments)).String()[:12]]++
	}
	return t.Settle(c.result)
}
