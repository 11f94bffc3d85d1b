// Package acp tests `agent-lsp acp` with the SDK's client.
package acp

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"

func project(t *testing.T, mode rpc.Mode) *harness.Project {
	t.Parallel()
	return harness.New(t, harness.Config{Mode: mode, Files: harness.Files{"poem.txt": poem}})
}

// An editor is an ACP client. Like Zed, it saves what it is asked to write.
type editor struct {
	sdk.Client // The methods that it does not offer.
	*harness.Project
	process *harness.Process
	agent   *sdk.ClientSideConnection
	session sdk.SessionId

	mu      sync.Mutex
	updates []sdk.SessionUpdate
	asked   []sdk.RequestPermissionRequest
	choices []string // The options to pick, by the start of their names. Without one, it never answers.
	buffers map[string]string
	lag     time.Duration // What each update takes it.
}

func connect(p *harness.Project, fs sdk.FileSystemCapabilities) *editor {
	p.T.Helper()
	e := &editor{Project: p, process: p.Start(p.Command("acp")), buffers: map[string]string{}}
	e.agent = sdk.NewClientSideConnection(e, e.process.Stdin, e.process.Stdout)
	e.agent.SetLogger(slog.New(slog.DiscardHandler))
	call(e, e.agent.Initialize, sdk.InitializeRequest{ProtocolVersion: 1, ClientCapabilities: sdk.ClientCapabilities{Fs: fs}})
	return e
}

func start(p *harness.Project) *editor {
	p.T.Helper()
	e := connect(p, sdk.FileSystemCapabilities{})
	e.newSession()
	return e
}

func call[P, R any](e *editor, method func(context.Context, P) (R, error), params P) R {
	e.T.Helper()
	result, err := method(e.Context(), params)
	if err != nil {
		e.T.Fatalf("%T: %v", params, err)
	}
	return result
}

func (e *editor) newSession(servers ...sdk.McpServer) sdk.NewSessionResponse {
	e.T.Helper()
	created := call(e, e.agent.NewSession, sdk.NewSessionRequest{Cwd: e.Root, McpServers: append([]sdk.McpServer{}, servers...)})
	e.session = created.SessionId
	return created
}

func (e *editor) load(id sdk.SessionId) {
	e.T.Helper()
	call(e, e.agent.LoadSession, sdk.LoadSessionRequest{SessionId: id, Cwd: e.Root, McpServers: []sdk.McpServer{}})
	e.session = id
}

func (e *editor) request(text string) sdk.PromptRequest {
	return sdk.PromptRequest{SessionId: e.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
}

// prompt sends a prompt that must end its turn, and returns what the agent said.
func (e *editor) prompt(text string, replies ...fakemodel.Reply) string {
	e.T.Helper()
	e.Model.Script(replies...)
	before := e.said()
	if response := call(e, e.agent.Prompt, e.request(text)); response.StopReason != sdk.StopReasonEndTurn {
		e.T.Fatalf("the prompt stopped for %s", response.StopReason)
	}
	return strings.TrimPrefix(e.said(), before)
}

// begin sends a prompt, and returns where its stop reason or its error will arrive.
func (e *editor) begin(text string, replies ...fakemodel.Reply) <-chan string {
	e.Model.Script(replies...)
	ended := make(chan string, 1)
	go func() {
		if response, err := e.agent.Prompt(e.Context(), e.request(text)); err != nil {
			ended <- err.Error()
		} else {
			ended <- string(response.StopReason)
		}
	}()
	return ended
}

func (e *editor) choose(names ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.choices = names
}

// all returns the updates of one kind.
func all[U any](e *editor, pick func(sdk.SessionUpdate) *U) (found []U) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, update := range e.updates {
		if u := pick(update); u != nil {
			found = append(found, *u)
		}
	}
	return found
}

// last waits for an update of one kind, and returns the latest.
func last[U any](e *editor, pick func(sdk.SessionUpdate) *U) U {
	e.T.Helper()
	e.Eventually("an update", func() bool { return len(all(e, pick)) > 0 })
	found := all(e, pick)
	return found[len(found)-1]
}

func (e *editor) said() (text string) {
	for _, chunk := range all(e, func(u sdk.SessionUpdate) *sdk.SessionUpdateAgentMessageChunk { return u.AgentMessageChunk }) {
		text += chunk.Content.Text.Text
	}
	return text
}

func (e *editor) heard() (prompts []string) {
	for _, chunk := range all(e, func(u sdk.SessionUpdate) *sdk.SessionUpdateUserMessageChunk { return u.UserMessageChunk }) {
		prompts = append(prompts, chunk.Content.Text.Text)
	}
	return prompts
}

func (e *editor) requests() []sdk.RequestPermissionRequest {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.asked)
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	time.Sleep(e.lag)
	e.updates = append(e.updates, n.Update)
	return nil
}

func (e *editor) RequestPermission(ctx context.Context, p sdk.RequestPermissionRequest) (response sdk.RequestPermissionResponse, _ error) {
	e.mu.Lock()
	e.asked = append(e.asked, p)
	choices := e.choices
	e.choices = choices[min(1, len(choices)):]
	e.mu.Unlock()
	if len(choices) == 0 {
		<-ctx.Done()
		return response, ctx.Err()
	}
	for _, option := range p.Options {
		if strings.HasPrefix(option.Name, choices[0]) {
			response.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{OptionId: option.OptionId}
			return response, nil
		}
	}
	return response, errors.New("no such option")
}

// hold puts text in a buffer.
func (e *editor) hold(path, text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.buffers[e.Path(path)] = text
}

func (e *editor) ReadTextFile(_ context.Context, p sdk.ReadTextFileRequest) (sdk.ReadTextFileResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if text, ok := e.buffers[p.Path]; ok {
		return sdk.ReadTextFileResponse{Content: text}, nil
	}
	data, err := os.ReadFile(p.Path)
	return sdk.ReadTextFileResponse{Content: string(data)}, err
}

func (e *editor) WriteTextFile(_ context.Context, p sdk.WriteTextFileRequest) (sdk.WriteTextFileResponse, error) {
	e.hold(p.Path, p.Content)
	return sdk.WriteTextFileResponse{}, os.WriteFile(p.Path, []byte(p.Content), 0o644)
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
