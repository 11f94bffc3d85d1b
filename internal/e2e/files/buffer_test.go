package files

import (
	"context"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (s *session) expectBuffer(e *harness.Editor, path, want string) {
	s.T.Helper()
	if got := e.Text(path); got != want {
		s.T.Errorf("the buffer of %s holds %q, want %q", path, got, want)
	}
}

// open reports a document with text that an editor made of the file in its own way.
func (s *session) open(path, text string) {
	rpc.DidOpen.Send(s.e.Conn.Send, protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: s.URI(path), Text: text}})
	s.e.Sync()
}

func (s *session) change(path, text string) {
	params := protocol.DidChangeTextDocumentParams{ContentChanges: []protocol.TextDocumentContentChangeEvent{
		&protocol.TextDocumentContentChangeWholeDocument{Text: text},
	}}
	params.TextDocument.URI, params.TextDocument.Version = s.URI(path), 1
	rpc.DidChange.Send(s.e.Conn.Send, params)
	s.e.Sync()
}

func TestUnsavedTextIsReadEditedAndSavedInEachEncoding(t *testing.T) {
	t.Parallel()
	for _, encoding := range []protocol.PositionEncodingKind{"utf-8", "utf-16", "utf-32"} {
		t.Run(string(encoding), func(t *testing.T) {
			s := start(t, harness.Files{"a": "\ufeff😀é one\r\n😀 two\r\n"}, harness.EditorConfig{Encoding: encoding})
			s.e.Type("a", "😀é one typed\r\n😀 two\r\n")
			s.ok(harness.Read("a"), "1\t😀é one typed\n", "unsaved")
			s.ok(harness.Edit("a", "typed\n😀 two", "typed 😁\n😀 2\nthree"))
			const want = "😀é one typed 😁\r\n😀 2\r\nthree\r\n"
			s.expectBuffer(s.e, "a", want)
			s.Expect("a", "\ufeff"+want)
			harness.Lacks(t, s.ok(harness.Read("a")), "unsaved")
		})
	}
}

func TestAnEditorThatCannotSaveKeepsTheEditUnsaved(t *testing.T) {
	s := start(t, harness.Files{"a": "disk\n"}, harness.EditorConfig{Offers: &rpc.ClientCapabilities{}})
	s.e.Type("a", "disk\ntyped\n")
	s.ok(harness.Edit("a", "disk", "new"), "still unsaved")
	s.expectBuffer(s.e, "a", "new\ntyped\n")
	s.Expect("a", "disk\n")
}

func TestTheModelLearnsWhatFormatOnSaveDid(t *testing.T) {
	s := start(t, harness.Files{"a": "x\n"}, harness.EditorConfig{Format: func(text string) string { return strings.ReplaceAll(text, "'", `"`) }})
	s.e.Type("a", "x\ntyped\n")
	s.ok(harness.Edit("a", "x", "x = 'a'"), "-x = 'a'\n+x = \"a\"")
	s.ok(harness.Edit("a", `"a"`, `"b"`))
	s.Expect("a", "x = \"b\"\ntyped\n")
}

func TestTypingDuringAnEditIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for name, neovim := range map[string]bool{"the editor refuses": false, "the editor claims to apply it": true} {
		t.Run(name, func(t *testing.T) {
			s := start(t, harness.Files{"a": "disk\n"}, harness.EditorConfig{
				Neovim: neovim, BeforeEdit: func(e *harness.Editor) { e.Type("a", "more disk typed\n") },
			})
			s.e.Type("a", "disk typed\n")
			s.fails(harness.Edit("a", "disk", "new"), "read it again")
			s.expectBuffer(s.e, "a", "more disk typed\n")
			s.Expect("a", "disk\n")
		})
	}
}

func hang[P, R any](ctx context.Context, _ P) (result R, _ error) {
	<-ctx.Done()
	return result, ctx.Err()
}

func TestAnEditorThatNeverAnswersDoesNotStallATurn(t *testing.T) {
	s := start(t, harness.Files{"a": "disk\n", "b": "1\n"}, harness.EditorConfig{
		Offers: &rpc.ClientCapabilities{Save: true, Diagnostics: true, Refresh: true},
		Handle: func(mux *rpc.Mux) {
			rpc.ApplyEdit.Handle(mux, hang)
			rpc.WorkspaceRefresh.Handle(mux, hang)
			rpc.WorkspaceDiagnostics.Handle(mux, hang)
		},
	})
	s.ok(harness.Together(harness.Edit("b", "1", "2"), harness.Edit("b", "2", "3")))
	s.Expect("b", "3\n")
	if n := len(harness.Asked(s.e, rpc.WorkspaceRefresh)) + len(harness.Asked(s.e, rpc.WorkspaceDiagnostics)); n != 2 {
		t.Errorf("the editor was asked %d times, want once for each kind", n)
	}
	s.e.Type("a", "disk typed\n")
	s.fails(harness.Edit("a", "disk", "new"), "did not answer")
	s.Expect("a", "disk\n")
}

func TestTypingThatAnEditorHeldBackIsAskedFor(t *testing.T) {
	editor := make(chan *harness.Editor, 1)
	s := start(t, harness.Files{"a": "disk\n"}, harness.EditorConfig{
		Offers: &rpc.ClientCapabilities{Refresh: true},
		Handle: func(mux *rpc.Mux) {
			rpc.WorkspaceRefresh.Handle(mux, func(context.Context, rpc.URIsParams) (rpc.Empty, error) {
				e := <-editor
				editor <- e
				e.Type("a", "typed\n")
				return rpc.Empty{}, nil
			})
		},
	})
	editor <- s.e
	s.ok(harness.Read("a"), "1\ttyped")
}

func TestACleanBufferNeverShadowsTheDisk(t *testing.T) {
	s := start(t, harness.Files{"a": "one\n", "gone": "x\n"}, harness.EditorConfig{NoReload: true})
	s.e.Open("a")
	s.e.Open("gone")
	s.Sh("echo two > a; rm gone")
	s.gives(harness.Read("a"), "1\ttwo")
	s.fails(harness.Read("gone"), "does not exist")

	s.e.Reload("a")
	s.e.Type("a", "typed\n")
	s.e.Type("a", "two\n")
	s.ok(harness.Edit("a", "two", "three"))
	s.ok(harness.Edit("a", "three", "four"))
	s.change("a", "three\n") // The reload that the first edit set off arrives only now.
	s.gives(harness.Read("a"), "1\tfour")
	if n := len(harness.Asked(s.e, rpc.ApplyEdit)); n > 0 {
		t.Errorf("%d edits went through the editor", n)
	}
}

func TestWhatEditorsDoOnLoadingIsNotUnsavedText(t *testing.T) {
	s := start(t, nil)
	for _, c := range []struct{ name, disk, shown string }{
		{"unended", "old", "old\n"},
		{"mixed", "old\r\nb\nc\r\n", "old\r\nb\r\nc\r\n"},
		{"bom", "\ufeffold\r\n", "old\n"},
		{"latin1", "old caf\xe9\n", "old café\n"},
		{"shift-jis", "old \x93\xfa\x96\x7b\n", "old 日本\n"},
	} {
		s.Write(c.name, c.disk)
		s.open(c.name, c.shown)
		s.ok(harness.Edit(c.name, "old", "new"))
		s.change(c.name, strings.Replace(c.shown, "old", "new", 1))
		s.ok(harness.Edit(c.name, "new", "end"))
		s.Expect(c.name, strings.Replace(c.disk, "old", "end", 1))
	}
	s.open("new", "\n")
	s.fails(harness.Read("new"), "does not exist")
	if n := len(harness.Asked(s.e, rpc.ApplyEdit)); n > 0 {
		t.Errorf("%d edits went through the editor", n)
	}
}

func TestUnsavedTextInALegacyEncodingIsReadButNotEdited(t *testing.T) {
	s := start(t, harness.Files{"a": "caf\xe9\n"})
	s.open("a", "café\n")
	s.change("a", "café typed\n")
	s.ok(harness.Read("a"), "café typed")
	s.fails(harness.Edit("a", "typed", "new"), "save it first")
	s.Expect("a", "caf\xe9\n")
}

func TestUnsavedTextSurvivesAWindowReloadAndShowsThroughLinks(t *testing.T) {
	s := start(t, harness.Files{"a": "disk\n"})
	s.Sh("ln -s a link")
	s.e.Type("link", "disk typed\n")
	s.Kill()
	s.e = s.e.Restart()
	s.ok(harness.Edit("a", "disk", "new"))
	s.expectBuffer(s.e, "link", "new typed\n")
}

func TestTwoEditorsWithUnsavedCopies(t *testing.T) {
	s := start(t, harness.Files{"a": "disk\n"})
	other := s.Editor(harness.EditorConfig{Neovim: true})
	other.Type("a", "disk theirs\n")
	s.ok(harness.Read("a"), "theirs")

	s.e.Type("a", "disk ours\n")
	s.ok(harness.Read("a"), "ours")
	s.fails(harness.Edit("a", "disk", "new"), "two editors")
	s.Expect("a", "disk\n")

	other.Type("a", "disk ours\n")
	s.ok(harness.Edit("a", "disk", "new"))
	s.expectBuffer(other, "a", "new ours\n")
	s.Expect("a", "new ours\n")

	other.Type("a", "abandoned\n")
	other.Quit()
	s.Eventually("the other editor's text is forgotten", func() bool { return s.ok(harness.Read("a")) == "1\tnew ours" })
}

func TestDiagnosticsComeOnRequestAndAfterAnEdit(t *testing.T) {
	s := start(t, harness.Files{"a.go": "old\n", "sub/b.go": "", ".env": ""})
	s.ok(use("diagnostics"), "no problems")
	s.e.Diagnose("a.go", rpc.Diagnostic{Line: 1, Severity: 4, Message: "a hint"}, rpc.Diagnostic{Line: 2, Column: 3, Severity: 1, Message: "two\nlines", Source: "vet"})
	s.e.Diagnose("sub/b.go", rpc.Diagnostic{Line: 7, Severity: 2, Message: "unused"})
	s.e.Diagnose(".env", rpc.Diagnostic{Line: 1, Severity: 1, Message: "bad value hunter2"})
	s.gives(use("diagnostics"), "a.go:2:3: error: two lines (vet)\nsub/b.go:7: warning: unused\na.go:1: hint: a hint")
	s.gives(use("diagnostics", "path", "sub"), "sub/b.go:7: warning: unused")
	harness.Lacks(t, s.ok(harness.Edit("a.go", "old", "new"), "a.go:2:3: error"), "hint", "unused")
}

func TestAnEditorThatOffersNoDiagnosticsIsNotAsked(t *testing.T) {
	s := start(t, harness.Files{"a": "old\n"}, harness.EditorConfig{Offers: &rpc.ClientCapabilities{}})
	s.gives(harness.Edit("a", "old", "new"), "Edited a: line 1.")
	s.ok(use("diagnostics"), "No connected editor")
	if len(harness.Asked(s.e, rpc.WorkspaceDiagnostics)) > 0 {
		t.Error("the editor was asked")
	}
}

func TestEditsAtTheEndOfUnsavedText(t *testing.T) {
	s := start(t, harness.Files{"a": "disk"})
	for _, c := range []struct{ typed, old, new, want string }{
		{"a\n", "a\n", "a\nb\n", "a\nb\n"},
		{"c", "c", "c\nd\n", "c\nd\n"},
		{"e\nf\n", "\nf\n", "", "e"},
	} {
		s.e.Type("a", c.typed)
		s.ok(harness.Edit("a", c.old, c.new))
		s.Expect("a", c.want)
	}
}

func TestBufferThatWasNotReloadedHidesNothingAfterARestart(t *testing.T) {
	s := start(t, harness.Files{"edited": "old\n", "pulled": "old\n", "typed": "old\n"}, harness.EditorConfig{NoReload: true})
	for _, name := range []string{"edited", "pulled", "typed"} {
		s.e.Open(name)
	}
	s.ok(harness.Shell("echo new >edited"))
	s.e.Type("typed", "mine\n")
	s.Stop()
	s.Write("pulled", "new\n")
	s.e = s.e.Restart()
	s.gives(harness.Read("edited"), "1\tnew")
	s.gives(harness.Read("pulled"), "1\tnew")
	s.ok(harness.Read("typed"), "mine", "unsaved")
}
