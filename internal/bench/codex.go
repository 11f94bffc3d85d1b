//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
)

const codexSettings = `allow_login_shell = false
analytics.enabled = false
approval_policy = "never"
check_for_update_on_startup = false
feedback.enabled = false
model = "gpt-5.5"
model_provider = "bench"
sandbox_mode = "danger-full-access"
web_search = "disabled"
model_providers.bench = { name = "bench", base_url = "%s/v1", wire_api = "responses", env_key = "BENCH_KEY" }
features = { api_key_model_discovery = false, apps = false, daemon_auto_start = false, daemon_updates = false, plugins = false, remote_plugin = false, shell_snapshot = false }
`

func codex(program string) entrant {
	shell := func(command string) fakemodel.Reply { return fakemodel.Use("exec_command", object{"cmd": command}) }
	return entrant{
		name: "codex", peer: true, connect: connectCodex,
		command: func(s *site) (args, env []string) {
			write(filepath.Join(s.home, ".codex", "config.toml"), fmt.Sprintf(codexSettings, s.model.URL))
			return []string{program, "app-server"}, []string{"BENCH_KEY=dummy"}
		},
		tools: tools{
			read:  func(path string) fakemodel.Reply { return shell("cat " + path) }, // It has no tool for that.
			edit:  applyPatch,
			shell: shell,
		},
	}
}

// applyPatch calls a tool that takes free text, which fakemodel has no form for.
func applyPatch(path, from, to string) (reply fakemodel.Reply) {
	id := rand.Text()
	item := object{
		"type": "custom_tool_call", "id": "ctc_" + id, "call_id": "call_" + id, "status": "completed", "name": "apply_patch",
		"input": fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path, from, to),
	}
	for _, event := range []object{
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + id, "status": "completed"}},
	} {
		reply.Raw += fmt.Sprintf("event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
	return reply
}

// codexClient speaks the protocol of Codex's app server.
type codexClient struct {
	lines
	project, thread string
	ended           chan gjson.Result
}

func connectCodex(s *site, p *process) client {
	c := &codexClient{project: s.project, ended: make(chan gjson.Result, 1)}
	c.listen(p, func(method string, _, params gjson.Result) {
		switch method {
		case "item/agentMessage/delta":
			c.hear(params.Get("delta").Str)
		case "turn/completed":
			c.ended <- params.Get("turn.error")
		}
	})
	c.request("initialize", object{"clientInfo": object{"name": "bench", "version": "1"}})
	c.send(object{"method": "initialized"})
	return c
}

func (c *codexClient) create() string {
	c.thread = c.request("thread/start", object{"cwd": c.project}).Get("thread.id").Str
	return c.thread
}

// load leaves out the transcript, which is Codex's fastest way.
func (c *codexClient) load(thread string) {
	c.thread = thread
	c.request("thread/resume", object{"threadId": thread, "excludeTurns": true})
}

func (c *codexClient) prompt(text string, atLeast int) string {
	c.request("turn/start", object{"threadId": c.thread, "input": textInput(text)})
	failure := receive(c.ended, "the turn's end")
	expect(failure.Type == gjson.Null, "the turn failed: %s", failure.Raw)
	return c.take(atLeast)
}
