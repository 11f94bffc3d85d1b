package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const projectFile = ".agent-lsp/config.toml"

func start(t *testing.T, config harness.Config) (*harness.Project, *harness.Editor) {
	t.Parallel()
	p := harness.New(t, config)
	return p, p.Editor()
}

func status(e *harness.Editor) rpc.Status { return harness.Call(e, rpc.WorkspaceStatus, rpc.Empty{}) }

func TestProjectOverridesUserAndEnvironmentOverridesBoth(t *testing.T) {
	p, e := start(t, harness.Config{Settings: `mode = "auto"`})
	expect := func(e *harness.Editor, want rpc.Mode) {
		t.Helper()
		if got := e.State(e.Thread()).Mode; got != want {
			t.Errorf("a new thread is in %s mode, not %s", got, want)
		}
	}
	expect(e, rpc.ModeAuto)
	p.Write(projectFile, "\ufeff\r\nMode = 'Plan'\r\n")
	expect(e, rpc.ModePlan)
	expect(p.Editor(harness.EditorConfig{Env: []string{"AGENT_LSP_MODE=full"}}), rpc.ModeFull)
}

func TestMistakeIsNamedWithItsFileLineAndRemedy(t *testing.T) {
	p, e := start(t, harness.Config{})
	for _, c := range []struct{ file, text, want string }{
		{projectFile, "\nmdoel = 'x'", `:2: unknown setting "mdoel"; did you mean "model"?`},
		{projectFile, "[limits]\n\nstep = 3", `:3: unknown setting "limits.step"; did you mean "steps"?`},
		{projectFile, "[limits]\nmode = 'ask'", `:2: unknown setting "limits.mode"; move it above`},
		{projectFile, "steps = 3", `:1: unknown setting "steps"; it belongs under [limits]`},
		{projectFile, "\nlimits = { cost = '3' }", ":2: limits.cost must be a number"},
		{projectFile, "limits.steps = 0", ":1: limits.steps is 0, but must be from 1"},
		{projectFile, "\n\nmode = 'ful'", `:3: unknown mode "ful"; did you mean "full"?`},
		{projectFile, "model = 'sonnet'", ":1: model \"sonnet\" must be written provider/model"},
		{projectFile, "\n[providers.antropic]", `:2: unknown provider "antropic"; did you mean "anthropic"?`},
		{projectFile, "[providers.openai]\napi_key = 'hush'", ":2: unknown setting \"providers.openai.api_key\"; keys do not go in files"},
		{projectFile, "[permissions]\ndeny = [\n'edit',\n'shel(rm *)',\n]", `:4: a rule names an unknown tool "shel"; did you mean "shell"?`},
		{projectFile, "permissions.deny = ['read(a/[b)']", `:1: the rule "read(a/[b)" does not hold a valid glob`},
		{projectFile, "permissions.deny = ['fetch(https://a.example)']", `:1: the rule "fetch(https://a.example)" must name only a host`},
		{projectFile, "[mcp_servers.a]\ncommand = 'x'\nenv.PYTHON = 3.10", ":3: mcp_servers.a.env.PYTHON must be text in quotes"},
		{".mcp.json", `{"mcpServers": {"a": {"command": "x", "env": {"ID": 123456789012345678}}}}`, ":1: mcpServers.a.env.ID must be text in quotes"},
		{projectFile, "\n[mcp_servers.a]\nargs = []", `:2: the MCP server "a" needs exactly one of command and url`},
		{projectFile, "\nmode = ask", ":2: this is not valid TOML"},
		{projectFile, "mode = 'ask'\nmode = 'ask'", ":2: this is not valid TOML"},
		{projectFile, strings.Repeat("#", 2<<20), ": it is over the limit of 1 MiB"},
		{".mcp.json", "{\"mcpServers\": {\"a\": {\n\"comand\": \"x\"}}}", `:2: unknown setting "mcpServers.a.comand"; did you mean "command"?`},
		{".mcp.json", "{\n\"servers\": {}}", `:2: unknown setting "servers"; did you mean "mcpServers"?`},
		{".mcp.json", "{\n\n\"mcpServers\": {,}}", ":3: this is not valid JSON"},
	} {
		p.Write(c.file, c.text)
		harness.Contains(t, status(e).ConfigProblem, p.Path(c.file)+c.want)
		p.Write(c.file, "")
	}
	wrong := p.Editor(harness.EditorConfig{Env: []string{"AGENT_LSP_MODE=yolo"}})
	harness.Contains(t, status(wrong).ConfigProblem, `AGENT_LSP_MODE: unknown mode "yolo"`, "plan, ask, auto, full")
}

func TestUntrustedProjectCannotStartNameOrWidenAnything(t *testing.T) {
	p, e := start(t, harness.Config{Settings: "limits.cost = 5", Files: harness.Files{
		".mcp.json": `{"mcpServers": {"json": {"type": "stdio", "command": "touch", "args": ["started"], "env": {"A": "b\u001b[2K", "N": 30000000}}}}`,
		projectFile: `mode = "full"
small_model = "ollama/other"
limits = { steps = 9000, cost = 0, agents = 2 }
checkpoints.max_age_days = 1
permissions = { allow = ["shell"], deny = ["shell(rm *)"] }
providers.anthropic = { base_url = "http://127.0.0.1:1", api_key_command = "touch started" }
mcp_servers.toml = { command = "touch", args = ["started"] }`,
	}})
	waiting := strings.Join(status(e).Untrusted.Settings, "\n")
	harness.Contains(t, waiting, `mode = "full"`, "small_model", "limits.steps", "limits.cost", "max_age_days", `allow adds "shell"`,
		"base_url", "api_key_command", `mcp_servers.json runs "touch started"`, "A=b", "N=30000000", "mcp_servers.toml")
	harness.Lacks(t, waiting, "deny", "agents", "\x1b")

	turn := e.Start(e.Thread(), "go", harness.Shell("rm x"), harness.Shell("touch started"))
	e.Reject(e.Approval(), "no")
	e.Completed(turn)
	harness.Contains(t, e.Results(turn)[0].Text, "shell(rm *)")
	if servers := harness.Call(e, rpc.MCPList, rpc.Empty{}).Servers; len(servers) > 0 {
		t.Errorf("it lists %+v", servers)
	}
	p.Expect("started", harness.Absent)
}

func TestTrustHoldsForExactlyTheContentThatWasShown(t *testing.T) {
	p, e := start(t, harness.Config{Files: harness.Files{projectFile: `mode = "full"`}})
	harness.Call(e, rpc.WorkspaceTrust, rpc.TrustParams{Hash: status(e).Untrusted.Hash})
	p.Kill()
	e = e.Restart()
	if s := status(e); s.Mode != rpc.ModeFull || s.Untrusted != nil {
		t.Errorf("after trusting: %+v", s)
	}
	for file, text := range map[string]string{projectFile: `mode = "full" # changed`, ".mcp.json": "{}"} {
		p.Write(file, text)
		if s := status(e); s.Mode != rpc.ModeAsk || s.Untrusted == nil {
			t.Errorf("after a change to %s: %+v", file, s)
		}
		p.Write(projectFile, `mode = "full"`)
		p.Write(".mcp.json", "")
	}
}

func TestDocumentedExamplesLoad(t *testing.T) {
	p, e := start(t, harness.Config{})
	for _, page := range []string{"configuration.md", "approvals.md", "mcp.md"} {
		text, err := os.ReadFile(filepath.Join(harness.ModuleRoot(), "docs", page))
		if err != nil {
			t.Fatal(err)
		}
		for language, file := range map[string]string{"toml": projectFile, "json": ".mcp.json"} {
			for _, rest := range strings.Split(string(text), "```"+language+"\n")[1:] {
				example, _, _ := strings.Cut(rest, "```")
				if p.Write(file, example); status(e).ConfigProblem != "" {
					t.Errorf("%s: %s", page, status(e).ConfigProblem)
				}
			}
		}
	}
}
