//go:build linux

package main

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// ours returns agent-lsp over each protocol and each wire.
func ours() (all []entrant) {
	for _, protocol := range []string{"lsp", "acp"} {
		all = append(all,
			own(protocol, "messages", "anthropic"), own(protocol, "responses", "openai"), own(protocol, "chat", "openai-compatible"))
	}
	return all
}

// sizes returns agent-lsp with the usual input, and with ten times that.
func (*bench) sizes() []entrant {
	usual := own("lsp", "messages", "anthropic")
	large := usual
	usual.name, usual.scale, large.name, large.scale = "usual", 1, "tenfold", 10
	return []entrant{usual, large}
}

func own(protocol, wire, provider string) entrant {
	e := entrant{name: "ours/" + protocol + "/" + wire, connect: connectOwn, tools: tools{
		read: func(path string) fakemodel.Reply { return fakemodel.Use("read_file", object{"path": path}) },
		edit: func(path, from, to string) fakemodel.Reply {
			return fakemodel.Use("edit_file", object{"path": path, "old_text": from, "new_text": to})
		},
		shell: func(command string) fakemodel.Reply { return fakemodel.Use("shell", object{"command": command}) },
	}}
	var args []string
	if protocol == "acp" {
		args, e.connect = []string{"acp"}, connectACP
	}
	e.command = func(s *site) ([]string, []string) {
		if settings := filepath.Join(s.home, ".config", "agent-lsp", "config.toml"); !exists(settings) {
			// The window holds the longest thread, which would otherwise be compacted.
			write(settings, "mode = 'full'\nauto_title = false\nmodels.'"+provider+"/scripted'.window = 200000\n")
		}
		return append([]string{s.binary}, args...), s.model.Env(provider)
	}
	return e
}

// ownClient speaks agent-lsp's own protocol.
type ownClient struct {
	conn   *rpc.Conn
	thread rpc.ThreadID
	ended  chan rpc.CompletedParams

	mu   sync.Mutex
	said strings.Builder
}

func connectOwn(s *site, p *process) client {
	c, mux := &ownClient{ended: make(chan rpc.CompletedParams, 1000)}, new(rpc.Mux)
	rpc.TurnDelta.Handle(mux, func(delta rpc.Delta) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.said.WriteString(delta.Text)
	})
	rpc.TurnCompleted.Handle(mux, func(end rpc.CompletedParams) { c.ended <- end })
	c.conn = must(rpc.Connect(context.Background(), p, mux, rpc.AgentClient(s.project, rpc.ClientCapabilities{})))
	go func() {
		<-c.conn.Done()
		close(c.ended)
	}()
	return c
}

func (s *site) own() *ownClient { return s.client.(*ownClient) }

func call[P, R any](c *ownClient, method rpc.Request[P, R], params P) R {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return must(method.Call(ctx, c.conn, params))
}

func (c *ownClient) create() string {
	c.thread = call(c, rpc.ThreadCreate, rpc.ThreadCreateParams{}).Thread.ID
	return string(c.thread)
}

// load reads the last page, as the editors do.
func (c *ownClient) load(thread string) {
	c.thread = call(c, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: rpc.ThreadID(thread)}).Thread.ID
}

func (c *ownClient) prompt(text string, _ int) string {
	call(c, rpc.TurnStart, rpc.InputParams{ThreadID: c.thread, Input: rpc.Text(text)})
	return c.await()
}

// await waits for a turn to complete, and returns what has been streamed since the last.
func (c *ownClient) await() string {
	end := receive(c.ended, "the turn's end")
	expect(end.Status == rpc.StatusCompleted, "the turn ended as %s: %v", end.Status, end.Failure)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.said.Reset()
	return c.said.String()
}

func (c *ownClient) lastTurn() rpc.TurnID {
	return call(c, rpc.CheckpointList, rpc.CheckpointListParams{ThreadID: c.thread, Limit: 1}).Checkpoints[0].TurnID
}

func (c *ownClient) rewind() {
	plan := call(c, rpc.RewindPlan, rpc.PlanParams{ThreadID: c.thread, TurnID: c.lastTurn()})
	call(c, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
}
