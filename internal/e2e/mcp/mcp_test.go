package mcp

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// wrapped runs the server behind a shell, beside a grandchild that never reads its input.
const wrapped = `
[mcp_servers.test]
command = "sh"
args = ["-c", "sleep 600 & echo $$ $! >>$HOME/pids; \"$0\" serve", "${SERVER}"]
env = { GREETING = "${UNSET:-hello}" }
`

func start(t *testing.T, settings string, env ...string) (*harness.Project, *harness.Editor) {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := harness.New(t, harness.Config{Mode: rpc.ModeFull, Settings: settings, Env: append(env, "SERVER="+self)})
	return p, p.Editor()
}

func await(e *harness.Editor, name string, state rpc.MCPState) (found rpc.MCPServer) {
	harness.Call(e, rpc.MCPList, rpc.Empty{})
	harness.Await(e, rpc.MCPUpdated, func(list rpc.MCPListResult) bool {
		return slices.ContainsFunc(list.Servers, func(s rpc.MCPServer) bool { found = s; return s.Name == name && s.State == state })
	})
	return found
}

func ready(t *testing.T, env ...string) (*harness.Project, *harness.Editor) {
	p, e := start(t, wrapped, env...)
	await(e, "test", rpc.MCPReady)
	return p, e
}

func use(tool string) fakemodel.Reply { return fakemodel.Use("mcp__test__"+tool, harness.Args{}) }

func pids(p *harness.Project) (all []int) {
	for field := range strings.FieldsSeq(p.Read(p.Home + "/pids")) {
		pid, _ := strconv.Atoi(field)
		all = append(all, pid)
	}
	return all
}

func TestServerIsSharedAndEndsWithItsWholeTree(t *testing.T) {
	for name, end := range map[string]func(*harness.Project, *harness.Editor){
		"owner killed":  func(p *harness.Project, _ *harness.Editor) { p.Kill() },
		"owner stopped": func(p *harness.Project, _ *harness.Editor) { p.Stop() },
		"input closed":  func(_ *harness.Project, e *harness.Editor) { _ = e.Stdin.Close() },
		"unconfigured":  func(p *harness.Project, e *harness.Editor) { p.Settings(""); e.Thread() },
	} {
		t.Run(name, func(t *testing.T) {
			p, e := ready(t, "AGENT_LSP_IDLE=10ms")
			for range 20 {
				e.Thread()
			}
			harness.Contains(t, e.Calls(e.Thread(), use("echo"))[0].Text, "echo")
			if len(pids(p)) != 2 {
				t.Fatalf("it started %v", pids(p))
			}
			end(p, e)
			for _, pid := range pids(p) {
				p.AwaitGone(pid)
			}
		})
	}
}

func TestOddNamesGetStableAliasesAndABadToolIsLeftOutAlone(t *testing.T) {
	p, e := start(t, wrapped)
	server := await(e, "test", rpc.MCPReady)
	harness.Contains(t, strings.Join(server.Problems, "\n"), `"listy"`, "object")
	var calls []fakemodel.Reply
	for _, alias := range server.Tools {
		if strings.Contains(alias, "dotted") || strings.Contains(alias, "nnn") {
			calls = append(calls, fakemodel.Use(alias, harness.Args{}))
		}
	}
	results := e.Calls(e.Thread(), calls...)
	for i, name := range []string{"dotted_name", "dotted.name", longName} {
		harness.Contains(t, results[i].Text, name)
	}
	p.Stop()
	if again := await(e.Restart(), "test", rpc.MCPReady); len(again.Tools) != 13 || !slices.Equal(again.Tools, server.Tools) {
		t.Errorf("the tools were %v, and now are %v", server.Tools, again.Tools)
	}
}

func TestBrokenServersFailAloneAndSayWhy(t *testing.T) {
	_, e := start(t, wrapped+`
[mcp_servers]
silent = { command = "sleep", args = ["600"] }
missing = { command = "no-such-program" }
dying = { command = "sh", args = ["-c", "echo bad token $SOME_TOKEN >&2"], env = { SOME_TOKEN = "hush-hush-hush" } }
unset = { command = "true", env = { A = "${NOT_SET}", B = "${NOT_SET_B}", C = "${NOT_SET_C}" } }`)
	await(e, "test", rpc.MCPReady)
	for name, want := range map[string]string{"missing": "was not found", "dying": "bad token [redacted]", "unset": "NOT_SET is not set"} {
		harness.Contains(t, await(e, name, rpc.MCPFailed).Problems[0], want)
	}
	await(e, "silent", rpc.MCPConnecting)
	for range 10 {
		servers := harness.Call(e, rpc.MCPList, rpc.Empty{}).Servers
		if unset := servers[len(servers)-1]; len(unset.Problems) > 0 {
			harness.Contains(t, unset.Problems[0], "NOT_SET is not set")
		}
	}
	harness.Contains(t, e.Calls(e.Thread(), use("echo"))[0].Text, "echo")
}

func TestSilentServerRunsOutOfTime(t *testing.T) {
	_, e := start(t, `mcp_servers.silent = { command = "sleep", args = ["600"] }`, "MCP_TIMEOUT=100")
	harness.Contains(t, await(e, "silent", rpc.MCPFailed).Problems[0], "did not answer within 100ms")
}

func TestLongLinePassesAndAnOversizedOneFailsAlone(t *testing.T) {
	_, e := ready(t)
	big := func(size int) fakemodel.Reply { return fakemodel.Use("mcp__test__big", harness.Args{"size": size}) }
	results := e.Calls(e.Thread(), use("echo"), big(10<<20), big(33<<20), use("echo"))
	harness.Contains(t, results[1].Text, "xxxEND", "left out")
	harness.Contains(t, results[2].Text, "over the limit of 32 MiB")
	if results[3].Text != results[0].Text {
		t.Errorf("the server was %q, and now is %q", results[0].Text, results[3].Text)
	}
}

func TestCrashedServerIsRestartedWithoutRepeatingTheCall(t *testing.T) {
	p, e := ready(t)
	results := e.Calls(e.Thread(), use("crash"), use("echo"))
	harness.Contains(t, results[0].Text, "outcome unknown")
	harness.Contains(t, results[1].Text, "echo")
	if all := pids(p); len(all) != 4 {
		t.Fatalf("it started %v", all)
	}
	p.AwaitGone(pids(p)[1])
}

func TestHungCallTimesOutAndAHungServerIsReplaced(t *testing.T) {
	p, e := ready(t)
	hasty := p.Editor(harness.EditorConfig{Env: []string{"MCP_TOOL_TIMEOUT=200"}})
	harness.Contains(t, hasty.Calls(hasty.Thread(), use("freeze"))[0].Text, "did not answer within 200ms")
	harness.Contains(t, e.Calls(e.Thread(), use("echo"))[0].Text, "echo")
	p.AwaitGone(pids(p)[0])
}

func TestLargeCallToAServerThatHasStoppedReadingTimesOut(t *testing.T) {
	p, e := ready(t)
	e.Calls(e.Thread(), use("deafen"))
	hasty := p.Editor(harness.EditorConfig{Env: []string{"MCP_TOOL_TIMEOUT=200"}})
	large := fakemodel.Use("mcp__test__echo", harness.Args{"text": strings.Repeat("x", 200_000)})
	harness.Contains(t, hasty.Calls(hasty.Thread(), large)[0].Text, "did not answer within 200ms")
	p.AwaitGone(pids(p)[0])
}

func TestServerThatOneClientAddsOutlastsAnothersTurn(t *testing.T) {
	p, e := start(t, "")
	harness.Call(e, rpc.MCPSet, rpc.MCPSetParams{Servers: map[string]rpc.MCPConfig{"test": {Command: "${SERVER}", Args: []string{"serve"}}}})
	await(e, "test", rpc.MCPReady)
	before := e.Calls(e.Thread(), use("echo"))[0].Text
	other := p.Editor()
	other.Run(other.Thread(), "go")
	if after := e.Calls(e.Thread(), use("echo"))[0].Text; after != before {
		t.Errorf("the server was %q, and now is %q", before, after)
	}
}

func TestLimitsOfAServersToolsAndImages(t *testing.T) {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2)))
	answer := func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: slices.Repeat([]sdk.Content{&sdk.ImageContent{Data: picture.Bytes(), MIMEType: "image/png"}}, 500)}, nil
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "web"}, nil)
	add := func(name string, description, schema int) {
		server.AddTool(&sdk.Tool{
			Name: name, Description: strings.Repeat("d", description), InputSchema: object{"type": "object", "title": strings.Repeat("s", schema)},
		}, answer)
	}
	add("a", 1<<20, 63<<10)
	add("b", 0, 1<<20)
	for n := range 1000 {
		add(fmt.Sprint("t", n), 0, 0)
	}
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(site.Close)
	p, e := start(t, "mcp_servers.test.url = '"+site.URL+"'")
	state := await(e, "test", rpc.MCPReady)
	harness.Contains(t, strings.Join(state.Problems, "\n"), `"b" is left out`, "64 KiB", "after the first 256")
	harness.Contains(t, e.Calls(e.Thread(), use("a"))[0].Text, "492 more images left out")
	request := p.LastRequest()
	harness.Contains(t, string(request.Body), `"`+strings.Repeat("d", 8<<10)+`"`)
	if len(state.Tools) != 255 || len(request.Last().Images) != 8 {
		t.Errorf("%d tools and %d images", len(state.Tools), len(request.Last().Images))
	}
}

func TestCancelEndsAHungCallAndKeepsTheServer(t *testing.T) {
	p, e := ready(t)
	thread := e.Thread()
	turn := e.Start(thread, "go", use("hang"))
	p.Eventually("the call to arrive", func() bool { return p.Read("hanging") != harness.Absent })
	harness.Contains(t, e.Calls(e.Thread(), use("echo"))[0].Text, "echo") // Other threads go on meanwhile.
	harness.Call(e, rpc.TurnCancel, rpc.ThreadParams{ThreadID: thread})
	e.Ended(turn)
	if harness.Contains(t, e.Calls(thread, use("echo"))[0].Text, "echo"); len(pids(p)) != 2 {
		t.Errorf("it started %v", pids(p))
	}
}

func TestNewToolsReachTheModel(t *testing.T) {
	_, e := ready(t)
	thread := e.Thread()
	e.Calls(thread, use("grow"))
	harness.Await(e, rpc.MCPUpdated, func(list rpc.MCPListResult) bool { return slices.Contains(list.Servers[0].Tools, "mcp__test__grown") })
	harness.Contains(t, e.Calls(thread, use("grown"))[0].Text, "grown")
}

func TestServerGetsItsVariablesButNoProviderKey(t *testing.T) {
	_, e := ready(t)
	text := e.Calls(e.Thread(), use("env"))[0].Text
	harness.Contains(t, text, "GREETING=hello")
	harness.Lacks(t, text, "API_KEY")
}

func TestCallAsksSurvivesARestartAndIsTakenBack(t *testing.T) {
	p, e := ready(t)
	thread := e.Thread(rpc.ModeAuto)
	turn := e.Start(thread, "go", use("write"), fakemodel.Say("done"))
	a := e.Approval()
	p.Kill()
	e = e.Restart()
	e.Approve(a)
	e.Completed(turn)
	p.Expect("written", "by the server")
	e.Rewind(rpc.PlanParams{ThreadID: thread, TurnID: turn})
	p.Expect("written", harness.Absent)
}

func TestPlanModeAsksForReadingToolsAndRefusesTheRest(t *testing.T) {
	p, e := ready(t)
	turn := e.Start(e.Thread(rpc.ModePlan), "go", use("write"), use("look"))
	if a := e.Approval(); a.Tool != "mcp__test__look" || !a.ReadOnly {
		t.Errorf("it asks for %+v", a)
	}
	harness.Contains(t, e.Results(turn)[0].Text, "plan mode")
	p.Expect("written", harness.Absent)
}

func TestTrustedProjectReachesAServerOverHTTP(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless ", stateless), func(t *testing.T) {
			server := sdk.NewServer(&sdk.Implementation{Name: "web"}, nil)
			sdk.AddTool(server, &sdk.Tool{Name: "whoami"}, func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
				text := strings.Repeat("x", 10<<20) + r.Extra.Header.Get("Authorization")
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
			})
			sdk.AddTool(server, &sdk.Tool{Name: "huge"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Repeat("x", 33<<20)}}}, nil, nil
			})
			sdk.AddTool(server, &sdk.Tool{Name: "smudge"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "caption"}, &sdk.ImageContent{Data: []byte("x"), MIMEType: "image/png"}}}, nil, nil
			})
			site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
				&sdk.StreamableHTTPOptions{Stateless: stateless, JSONResponse: stateless}))
			t.Cleanup(site.Close)
			p, e := start(t, "", "WHO=me")
			p.Write(".mcp.json", `{"mcpServers": {"web": {"type": "http", "url": "`+site.URL+`", "headers": {"Authorization": "Bearer ${WHO}"}}}}`)
			harness.Call(e, rpc.WorkspaceTrust, rpc.TrustParams{Hash: harness.Call(e, rpc.WorkspaceStatus, rpc.Empty{}).Untrusted.Hash})
			await(e, "web", rpc.MCPReady)
			web := func(tool string) fakemodel.Reply { return fakemodel.Use("mcp__web__"+tool, harness.Args{}) }
			results := e.Calls(e.Thread(), web("huge"), web("whoami"), web("smudge"))
			harness.Contains(t, results[0].Text, "over the limit of 32 MiB")
			harness.Contains(t, results[1].Text, "Bearer me")
			harness.Contains(t, results[2].Text, "caption", "An image is left out")
		})
	}
}
