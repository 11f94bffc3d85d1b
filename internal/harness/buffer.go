package harness

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const bom = "\ufeff"

type buffer struct {
	uri         uri.URI
	version     int32
	text, saved string
	bom         string // Editors hide it, and write it back.
}

// load reads the buffer's file, which is empty if it does not exist.
func (b *buffer) load() string {
	data, _ := os.ReadFile(b.uri.FsPath())
	b.saved = strings.TrimPrefix(string(data), bom)
	b.bom = string(data[:len(data)-len(b.saved)])
	return b.saved
}

// Open loads a file into a buffer. The other methods do so when they need to.
func (e *Editor) Open(path string) {
	e.with(path, func(*buffer) {})
	e.Sync()
}

func (e *Editor) with(path string, use func(*buffer)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	use(e.buffer(e.p.URI(path)))
}

// buffer opens a document if need be. The caller holds mu, as for open and change.
func (e *Editor) buffer(u uri.URI) *buffer {
	if e.buffers[u] == nil {
		b := buffer{uri: u, version: 1}
		b.text = b.load()
		e.open(b)
	}
	return e.buffers[u]
}

func (e *Editor) open(b buffer) {
	e.buffers[b.uri] = &b
	rpc.DidOpen.Send(e.Conn.Send, protocol.DidOpenTextDocumentParams{
		TextDocument: protocol.TextDocumentItem{URI: b.uri, LanguageID: "plaintext", Version: b.version, Text: b.text},
	})
}

// change sends the smallest range that differs.
func (e *Editor) change(b *buffer, text string) {
	if text == b.text {
		return
	}
	start, oldEnd, newEnd := differing(b.text, text)
	params := protocol.DidChangeTextDocumentParams{ContentChanges: []protocol.TextDocumentContentChangeEvent{
		&protocol.TextDocumentContentChangePartial{
			Range: protocol.Range{Start: e.position(b.text, start), End: e.position(b.text, oldEnd)},
			Text:  text[start:newEnd],
		},
	}}
	b.text, b.version = text, b.version+1
	params.TextDocument.URI, params.TextDocument.Version = b.uri, b.version
	rpc.DidChange.Send(e.Conn.Send, params)
}

// Type makes a buffer hold text, unsaved.
func (e *Editor) Type(path, text string) {
	e.with(path, func(b *buffer) { e.change(b, text) })
	e.Sync()
}

// Text returns a buffer's text.
func (e *Editor) Text(path string) (text string) {
	e.with(path, func(b *buffer) { text = b.text })
	return text
}

// Save formats a buffer and writes it to disk.
func (e *Editor) Save(path string) {
	e.p.T.Helper()
	e.p.must(e.save(e.p.URI(path)))
	e.Sync()
}

func (e *Editor) save(u uri.URI) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	b := e.buffer(u)
	if e.config.Format != nil {
		e.change(b, e.config.Format(b.text))
	}
	if err := os.WriteFile(u.FsPath(), []byte(b.bom+b.text), 0o644); err != nil {
		return err
	}
	b.saved = b.text
	rpc.DidSave.Send(e.Conn.Send, protocol.DidSaveTextDocumentParams{TextDocument: protocol.TextDocumentIdentifier{URI: u}})
	return nil
}

// Reload makes a buffer hold what is on disk.
func (e *Editor) Reload(path string) {
	e.with(path, func(b *buffer) { e.change(b, b.load()) })
	e.Sync()
}

// Discard closes a buffer without saving it.
func (e *Editor) Discard(path string) {
	e.with(path, func(b *buffer) {
		delete(e.buffers, b.uri)
		rpc.DidClose.Send(e.Conn.Send, protocol.DidCloseTextDocumentParams{TextDocument: protocol.TextDocumentIdentifier{URI: b.uri}})
	})
	e.Sync()
}

// reloadClean follows workspace/didEdit. The caller holds mu.
func (e *Editor) reloadClean(params rpc.DidEditParams) {
	for _, change := range params.Changes {
		if b := e.buffers[uri.MustParse(change.URI)]; b != nil && b.text == b.saved && change.Kind != rpc.Deleted {
			e.change(b, b.load())
		}
	}
}

func (e *Editor) applyEdit(_ context.Context, params *protocol.ApplyWorkspaceEditParams) (*protocol.ApplyWorkspaceEditResult, error) {
	if e.config.BeforeEdit != nil {
		e.config.BeforeEdit(e)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, change := range params.Edit.DocumentChanges {
		edit, ok := change.(*protocol.TextDocumentEdit)
		if !ok || edit.TextDocument.Version == nil {
			e.p.T.Errorf("workspace/applyEdit is not a versioned text edit: %+v", change)
			return nil, fmt.Errorf("unversioned edit")
		}
		b := e.buffer(edit.TextDocument.URI)
		if *edit.TextDocument.Version != b.version {
			return &protocol.ApplyWorkspaceEditResult{Applied: e.config.Neovim}, nil
		}
		text := b.text
		for _, element := range slices.Backward(edit.Edits) {
			edit := element.(*protocol.TextEdit)
			text = text[:e.offset(b.text, edit.Range.Start)] + edit.NewText + text[e.offset(b.text, edit.Range.End):]
		}
		e.change(b, text)
	}
	return &protocol.ApplyWorkspaceEditResult{Applied: true}, nil
}

// Diagnose replaces the problems that the editor shows for a file. Their URIs are filled in.
func (e *Editor) Diagnose(path string, diagnostics ...rpc.Diagnostic) {
	u := string(e.p.URI(path))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.diagnostics = slices.DeleteFunc(e.diagnostics, func(d rpc.Diagnostic) bool { return d.URI == u })
	for _, d := range diagnostics {
		d.URI = u
		e.diagnostics = append(e.diagnostics, d)
	}
}

func (e *Editor) listDiagnostics(_ context.Context, params rpc.URIsParams) (result rpc.DiagnosticsResult, _ error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.diagnostics {
		if len(params.URIs) == 0 || slices.Contains(params.URIs, d.URI) {
			result.Diagnostics = append(result.Diagnostics, d)
		}
	}
	return result, nil
}
