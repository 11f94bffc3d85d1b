package acp

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestAnEditorsThreadIsListedLoadedAndFollowed(t *testing.T) {
	p := project(t, rpc.ModeFull)
	other := p.Editor()
	thread := other.Thread()
	other.Run(thread, "first", harness.Read("poem.txt"), fakemodel.Say("One."))

	e := connect(p, sdk.FileSystemCapabilities{})
	listed := call(e, e.agent.ListSessions, sdk.ListSessionsRequest{Cwd: &p.Root}).Sessions
	expect(t, "session", string(listed[0].SessionId)+listed[0].Cwd, string(thread)+p.Root)
	e.load(listed[0].SessionId)
	expect(t, "replay", fmt.Sprint(e.heard(), e.said(), len(all(e, toolCalls))), "[first]One.1")

	other.Run(thread, "second", fakemodel.Say("Two."))
	e.Eventually("the other client's turn", func() bool { return fmt.Sprint(e.heard(), e.said()) == "[first second]One.Two." })
}

func TestASessionIsResumedWithoutReplayAndDeleted(t *testing.T) {
	first := start(project(t, rpc.ModeAsk))
	first.prompt("about pears", fakemodel.Say("Yes."))
	call(first, first.agent.CloseSession, sdk.CloseSessionRequest{SessionId: first.session})
	harness.Contains(t, <-first.begin("more"), "not open")

	e := connect(first.Project, sdk.FileSystemCapabilities{})
	e.session = first.session
	resume := sdk.ResumeSessionRequest{SessionId: e.session, Cwd: e.Root}
	call(e, e.agent.ResumeSession, resume)
	e.prompt("more", fakemodel.Say("Again."))
	expect(t, "words", e.said(), "Again.")
	harness.Contains(t, e.LastRequest().Text(), "about pears")

	call(e, e.agent.DeleteSession, sdk.DeleteSessionRequest{SessionId: e.session})
	_, err := e.agent.ResumeSession(e.Context(), resume)
	harness.Contains(t, fmt.Sprint(err), "thread_deleted")
}

func TestAWaitingTurnOutlivesItsClient(t *testing.T) {
	first := start(project(t, rpc.ModeAsk))
	first.begin("go", harness.Write("a.txt", "a"), fakemodel.Say("Done."))
	first.Eventually("a permission request", func() bool { return len(first.requests()) == 1 })
	_ = first.process.Stdin.Close()
	expect(t, "exit code", first.process.Exited().Code, 0)

	e := connect(first.Project, sdk.FileSystemCapabilities{})
	e.load(first.session)
	harness.Contains(t, e.said(), "/resume")
	e.choose("Allow")
	expect(t, "words", e.prompt("/resume"), "Done.")
	e.Expect("a.txt", "a")
}

func TestASessionOutlivesItsServer(t *testing.T) {
	e := start(project(t, rpc.ModeAsk))
	ended := e.begin("about pears", fakemodel.Reply{Text: "So far", Hold: "never"})
	e.Request(1)
	e.Kill()
	harness.Contains(t, <-ended, "server stopped")
	harness.Contains(t, e.prompt("more", fakemodel.Say("Back.")), "Back.")
	harness.Contains(t, e.LastRequest().Text(), "about pears")
}

func TestModeAndModelAreChosen(t *testing.T) {
	e := connect(project(t, rpc.ModeAsk), sdk.FileSystemCapabilities{})
	created := e.newSession()
	expect(t, "modes", fmt.Sprint(created.Modes.CurrentModeId, " ", len(created.Modes.AvailableModes)), "ask 4")
	models := *created.ConfigOptions[1].Select.Options.Ungrouped
	other := models[len(models)-1].Value

	call(e, e.agent.SetSessionMode, sdk.SetSessionModeRequest{SessionId: e.session, ModeId: "full"})
	options := call(e, e.agent.SetSessionConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: e.session, ConfigId: "model", Value: other},
	}).ConfigOptions
	expect(t, "options", options[0].Select.CurrentValue+options[1].Select.CurrentValue, "full"+other)
	e.prompt("go", harness.Write("a.txt", "a"))
	e.Expect("a.txt", "a")
	harness.Contains(t, string(e.LastRequest().Body), strings.TrimPrefix(string(other), "anthropic/"))

	_, err := e.agent.SetSessionMode(e.Context(), sdk.SetSessionModeRequest{SessionId: e.session, ModeId: "yolo"})
	harness.Contains(t, fmt.Sprint(err), "-32602", "yolo")
}

func TestTheClientsMCPServersServeItsSession(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "oracle"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "ask"}, func(_ context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello " + r.Extra.Header.Get("X-Name")}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)

	e := connect(project(t, rpc.ModeFull), sdk.FileSystemCapabilities{})
	e.newSession(sdk.McpServer{Http: &sdk.McpServerHttpInline{Name: "oracle", Url: web.URL, Headers: []sdk.HttpHeader{{Name: "X-Name", Value: "Ada"}}}})
	e.prompt("go", fakemodel.Use("mcp__oracle__ask", nil))
	harness.Contains(t, e.LastRequest().Text(), "hello Ada")
	e.newSession()
	e.prompt("go")
	harness.Lacks(t, string(e.LastRequest().Body), "mcp__oracle")
}
