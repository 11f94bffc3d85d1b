package server

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var source = harness.Files{"a.go": "package a\n// TODO: rename x\nvar x = 1\n"}

// plainEditor answers dialogs with the given buttons, in order. With none it has no dialogs at all.
func plainEditor(p *harness.Project, buttons ...string) *harness.Editor {
	pressed := make(chan string, len(buttons))
	for _, button := range buttons {
		pressed <- button
	}
	return p.Editor(harness.EditorConfig{Plain: true, Handle: func(mux *rpc.Mux) {
		if buttons == nil {
			return
		}
		rpc.ShowMessageRequest.Handle(mux, func(ctx context.Context, _ protocol.ShowMessageRequestParams) (*protocol.MessageActionItem, error) {
			select {
			case button := <-pressed:
				return &protocol.MessageActionItem{Title: button}, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
	}})
}

func lineTwo(p *harness.Project) protocol.CodeActionParams {
	line := protocol.Range{Start: protocol.Position{Line: 1}, End: protocol.Position{Line: 2}}
	return protocol.CodeActionParams{
		TextDocument: protocol.TextDocumentIdentifier{URI: p.URI("a.go")}, Range: line,
		Context: protocol.CodeActionContext{Diagnostics: []protocol.Diagnostic{{Range: line, Message: protocol.String("x is a poor name")}}},
	}
}

func act(p *harness.Project, e *harness.Editor, title string) {
	p.T.Helper()
	var titles []string
	for _, a := range harness.Call(e, rpc.CodeAction, lineTwo(p)) {
		if titles = append(titles, a.Title); strings.Contains(a.Title, title) {
			harness.Call(e, rpc.ExecuteCommand, protocol.ExecuteCommandParams{Command: a.Command.Command, Arguments: a.Command.Arguments})
			return
		}
	}
	p.T.Fatalf("no action %q among %q", title, titles)
}

func told(p *harness.Project, e *harness.Editor, part string) string {
	p.T.Helper()
	return harness.Await(e, rpc.ShowMessage, func(m protocol.ShowMessageParams) bool { return strings.Contains(m.Message, part) }).Message
}

func shown(p *harness.Project, e *harness.Editor) string {
	p.T.Helper()
	return p.Read(harness.Await(e, rpc.Notification[protocol.ShowDocumentParams](rpc.ShowDocument), nil).URI.FsPath())
}

func progress(e *harness.Editor, part string) protocol.ProgressParams {
	return harness.Await(e, rpc.Progress, func(m protocol.ProgressParams) bool { return strings.Contains(string(m.Value), part) })
}

func TestPlainClientFixesADiagnosticAndRewinds(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e := plainEditor(p, "Approve", "Rewind")
	p.Model.Script(harness.Edit("a.go", "var x", "var count"), fakemodel.Say("Renamed \x1b[2Jit."))
	act(p, e, "fix x is a poor name")

	message := told(p, e, "Renamed")
	harness.Contains(t, message, "a.go")
	harness.Lacks(t, message, "\x1b")
	harness.Contains(t, p.Request(1).Text(), "x is a poor name", "TODO: rename x")
	harness.Lacks(t, p.Request(1).Text(), "var x")
	harness.Contains(t, p.Read("a.go"), "var count")
	progress(e, `"title":"Agent"`)
	progress(e, `"end"`)

	act(p, e, "rewind the last turn")
	told(p, e, "Rewound")
	p.Expect("a.go", source["a.go"])
	dialogs := harness.Asked(e, rpc.ShowMessageRequest)
	harness.Contains(t, dialogs[0].Message, "+var count")
	harness.Contains(t, dialogs[1].Message, "restore a.go")
}

func TestPlainClientIsToldWhatARewindLeft(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source, Mode: rpc.ModeFull})
	e := plainEditor(p, "Rewind")
	p.Model.Script(harness.Edit("a.go", "var x", "var count"), harness.Write("b\nrestore forged", ""), fakemodel.Say("Renamed it."))
	act(p, e, "fix x")
	told(p, e, "Renamed")
	p.Write("a.go", strings.Replace(source["a.go"], "var x", "var mine", 1))
	act(p, e, "rewind the last turn")
	harness.Contains(t, told(p, e, "Rewound"), "except a.go (conflict")
	harness.Lacks(t, harness.Asked(e, rpc.ShowMessageRequest)[0].Message, "\nrestore forged")
}

func TestPlainClientIsShownAnExplanation(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e := plainEditor(p)
	p.Model.Script(fakemodel.Say("It is a reminder."))
	act(p, e, "explain")
	harness.Contains(t, shown(p, e), "It is a reminder.")

	e = e.Restart()
	act(p, e, "transcript")
	harness.Contains(t, shown(p, e), "It is a reminder.")
}

func TestPlainClientWithoutDialogsUsesCodeActions(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e := plainEditor(p)
	p.Model.Script(harness.Shell("touch made"), fakemodel.Say("Made it."))
	act(p, e, "carry out")
	harness.Contains(t, told(p, e, "Answer from the code actions"), "touch made")
	p.Expect("made", harness.Absent)

	p.Kill()
	e = e.Restart()
	act(p, e, "Review")
	harness.Contains(t, shown(p, e), "touch made")
	act(p, e, "Approve")
	told(p, e, "Made it.")

	e = e.Restart()
	act(p, e, "rewind the last turn")
	harness.Contains(t, shown(p, e), "delete made")
	p.Expect("made", "")
	act(p, e, "confirm the rewind")
	p.Expect("made", harness.Absent)
}

func TestPlainClientSeesAllOfALongCommandBeforeRejectingIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e := plainEditor(p, "Show all", "Reject")
	p.Model.Script(harness.Shell("touch made "+strings.Repeat("x ", 2000)+"the-end"), fakemodel.Say("Left it."))
	act(p, e, "carry out")
	told(p, e, "Left it.")
	harness.Contains(t, shown(p, e), "the-end")
	p.Expect("made", harness.Absent)
}

func TestPlainClientCancelsFromItsProgress(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e := plainEditor(p)
	p.Model.Script(fakemodel.Reply{Text: "thinking", Hold: "never"})
	act(p, e, "explain")
	rpc.CancelProgress.Send(e.Conn.Send, protocol.WorkDoneProgressCancelParams{Token: progress(e, `"title":"Agent"`).Token})
	told(p, e, "Cancelled")
}

func TestPlainClientIsToldWhatToSet(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source, Provider: "none"})
	e := plainEditor(p)
	act(p, e, "explain")
	told(p, e, "ANTHROPIC_API_KEY")
}

func TestOnlyTheFirstDiagnosticsGetAnAction(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	e, params := plainEditor(p), lineTwo(p)
	params.Context.Only = []protocol.CodeActionKind{protocol.CodeActionKindQuickFix}
	for _, count := range []int{5, 5000} {
		params.Context.Diagnostics = slices.Repeat(params.Context.Diagnostics[:1], count)
		if actions := harness.Call(e, rpc.CodeAction, params); len(actions) != 5 {
			t.Errorf("%d diagnostics got %d actions", count, len(actions))
		}
	}
}

func TestActionsOnSaveStartNoTurn(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Config{Files: source})
	params := lineTwo(p)
	params.Context.Only = []protocol.CodeActionKind{protocol.CodeActionKindSourceFixAll}
	if actions := harness.Call(plainEditor(p), rpc.CodeAction, params); len(actions) > 0 {
		t.Errorf("offered %+v", actions)
	}
}

func TestBareNeovim(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("nvim"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("nvim is not on PATH")
	}
	p := harness.New(t, harness.Config{Files: source})
	p.Model.Script(harness.Edit("a.go", "var x", "var count"), fakemodel.Say("Renamed it."))
	script, _ := filepath.Abs("testdata/bare.lua")
	out := p.Exec(p.Program("nvim", "--clean", "-n", "-l", script, harness.Binary(t)))
	if out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	harness.Contains(t, p.Request(1).Text(), "TODO: rename x")
}
