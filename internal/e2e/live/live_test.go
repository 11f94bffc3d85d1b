//go:build live

// Package live runs against a real llama.cpp server. See scripts/test-live.
package live

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// prompt spells out the call, since the default model is too small to choose one.
const prompt = "Reply with exactly this and nothing else:\n" +
	"<tool_call>\n" + `{"name": "read_file", "arguments": {"path": "note.txt"}}` + "\n</tool_call>"

// serve starts llama-server with a window of this many tokens, and an editor that uses it.
func serve(t *testing.T, window string) *harness.Editor {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	p := harness.New(t, harness.Config{Provider: "none", Settings: "auto_title = false\n[limits]\nsteps = 4",
		Files: harness.Files{"note.txt": "The password is walrus.\n"},
		Env:   []string{"AGENT_LSP_MODEL=openai-compatible/local", "OPENAI_BASE_URL=http://" + address + "/v1"}})

	_, port, _ := net.SplitHostPort(address)
	server := p.Program("llama-server", "--model", os.Getenv("LIVE_MODEL"), "--host", "127.0.0.1", "--port", port,
		"--ctx-size", window, "--parallel", "1", "--temp", "0", "--predict", "512", "--jinja")
	if template := os.Getenv("LIVE_TEMPLATE"); template != "" {
		server.Args = append(server.Args, "--chat-template-file", template, "--threads", "1")
	}
	start(t, server)
	p.Eventually("llama-server is ready", func() bool {
		res, err := http.Get("http://" + address + "/health")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})
	return p.Editor()
}

func start(t *testing.T, server *exec.Cmd) {
	var log strings.Builder
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		if _ = server.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
}

func TestARealServerTakesAToolCallingTurn(t *testing.T) {
	e := serve(t, "8192")
	thread := e.Thread()
	turn := e.Start(thread, prompt)
	end := e.Ended(turn)
	for _, entry := range e.Entries(thread) {
		t.Logf("%s: %q", entry.Kind, entry.Text)
		if entry.Call != nil {
			t.Logf("  %s %s", entry.Call.Name, entry.Call.Arguments)
		}
	}
	t.Logf("%s: %+v", end.Status, end.Usage)
	results := e.Results(turn)
	if end.Status != rpc.StatusCompleted || len(results) == 0 {
		t.Fatalf("%d calls ran, and the turn ended with %+v", len(results), end.Failure)
	}
	harness.Contains(t, results[0].Text, "walrus")
	if end.Usage.CacheReadTokens == 0 {
		t.Error("the second request did not hit the server's prompt cache")
	}
}

func TestARealServersOverflowNamesItsWindow(t *testing.T) {
	e := serve(t, "256")
	failure := e.Ended(e.Start(e.Thread(), prompt)).Failure
	if failure == nil || failure.Code != rpc.FailContextLimit {
		t.Fatalf("the turn ended with %+v", failure)
	}
	harness.Contains(t, failure.Message, "window of 256")
}
