package acp

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxBuffer is the largest file that is asked of the client. Escaped, it must fit in maxMessage.
const maxBuffer = 2 << 20

// buffers makes the client's fs look like an editor's document sync. ACP does
// not say what is open or unsaved, so each file is read from the client when the
// server asks to refresh it, and the server judges whether that text is unsaved.
// Documents stay open only for the length of a prompt.
type buffers struct {
	*session
	canWrite bool

	mu   sync.Mutex
	open map[uri.URI]*document
}

type document struct {
	text    string
	version int32
	differs bool // From the disk, when it was last read.
}

func newBuffers(s *session, mux *rpc.Mux, canWrite bool) *buffers {
	b := &buffers{session: s, canWrite: canWrite, open: map[uri.URI]*document{}}
	rpc.WorkspaceRefresh.Handle(mux, b.refresh)
	rpc.ApplyEdit.Handle(mux, b.applyEdit)
	return b
}

func (b *buffers) refresh(ctx context.Context, p rpc.URIsParams) (rpc.Empty, error) {
	var uris []uri.URI
	for _, u := range p.URIs {
		uris = append(uris, uri.URI(u))
	}
	b.mu.Lock()
	for u, doc := range b.open {
		if len(p.URIs) == 0 && doc.differs {
			uris = append(uris, u)
		}
	}
	b.mu.Unlock()
	b.load(ctx, uris)
	return rpc.Empty{}, ctx.Err()
}

// loadPlan loads the files of a rewind, and reports whether any differs from the
// disk. A plan looks only at documents that are open.
func (b *buffers) loadPlan(ctx context.Context, plan rpc.Plan) bool {
	if b == nil {
		return false
	}
	var uris []uri.URI
	for _, f := range plan.Files {
		if path := filepath.FromSlash(f.Path); filepath.IsAbs(path) {
			uris = append(uris, uri.File(path))
		} else {
			uris = append(uris, uri.File(filepath.Join(b.conn.Root, path)))
		}
	}
	return b.load(ctx, uris)
}

func (b *buffers) load(ctx context.Context, uris []uri.URI) (anyDiffers bool) {
	for _, u := range uris {
		text, differs, ok := b.read(ctx, u.FsPath())
		b.mu.Lock()
		_, isOpen := b.open[u]
		b.mu.Unlock()
		if ok && (isOpen || !differs || !b.outdated(ctx, u.FsPath(), text)) {
			b.sync(u, text, differs)
			anyDiffers = anyDiffers || differs
		} else if ctx.Err() == nil {
			b.close(u)
		}
	}
	return anyDiffers
}

// read asks the client for a file's text. It does not for a file that the client could only garble.
func (b *buffers) read(ctx context.Context, path string) (text string, differs, ok bool) {
	var disk []byte
	info, err := os.Lstat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if !missing {
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxBuffer {
			return "", false, false
		}
		if disk, err = os.ReadFile(path); err != nil || !utf8.Valid(disk) {
			return "", false, false
		}
	}
	response, err := b.agent.peer.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: b.id, Path: b.clientPath(path)})
	return response.Content, response.Content != string(disk), err == nil && (!missing || response.Content != "")
}

// outdated reports whether text is what a file held before the agent changed it: the client has yet to reload it.
func (b *buffers) outdated(ctx context.Context, path, text string) bool {
	history, _ := rpc.CheckpointHistory.Call(ctx, b.conn, rpc.HistoryParams{Path: path, Limit: 10})
	even := func(s string) string { return workspace.WithLineEnd(strings.TrimPrefix(s, "\uFEFF"), "\n") }
	for _, change := range history.Changes {
		if change.Author == rpc.AuthorUser || change.Before == "" {
			break
		}
		if old, err := rpc.ContentRead.Call(ctx, b.conn, rpc.ContentParams{Hash: change.Before}); err == nil && even(old.Text) == even(text) {
			return true
		}
	}
	return false
}

func (b *buffers) sync(u uri.URI, text string, differs bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	doc := b.open[u]
	if doc == nil {
		doc = &document{text: text, version: 1}
		b.open[u] = doc
		rpc.DidOpen.Send(b.conn.Send, protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: u, Version: doc.version, Text: text}})
	}
	if doc.differs = differs; doc.text != text {
		doc.text, doc.version = text, doc.version+1
		change := protocol.DidChangeTextDocumentParams{ContentChanges: []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangeWholeDocument{Text: text}}}
		change.TextDocument.URI, change.TextDocument.Version = u, doc.version
		rpc.DidChange.Send(b.conn.Send, change)
	}
}

func (b *buffers) close(u uri.URI) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closeLocked(u)
}

func (b *buffers) closeLocked(u uri.URI) {
	if b.open[u] != nil {
		delete(b.open, u)
		rpc.DidClose.Send(b.conn.Send, protocol.DidCloseTextDocumentParams{TextDocument: protocol.TextDocumentIdentifier{URI: u}})
	}
}

func (b *buffers) closeAll() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for u := range b.open {
		b.closeLocked(u)
	}
}

// applyEdit writes the edited text to the client. ACP has no versions, but the server has only just refreshed it.
func (b *buffers) applyEdit(ctx context.Context, p *protocol.ApplyWorkspaceEditParams) (*protocol.ApplyWorkspaceEditResult, error) {
	for _, change := range p.Edit.DocumentChanges {
		edit, ok := change.(*protocol.TextDocumentEdit)
		if !ok || !b.canWrite {
			return &protocol.ApplyWorkspaceEditResult{FailureReason: new("it does not offer fs/write_text_file")}, nil
		}
		text, ok := b.at(edit.TextDocument)
		if !ok {
			return &protocol.ApplyWorkspaceEditResult{FailureReason: new("the text has changed")}, nil
		}
		request := sdk.WriteTextFileRequest{SessionId: b.id, Path: b.clientPath(edit.TextDocument.URI.FsPath()), Content: workspace.Edited(text, edit)}
		if _, err := b.agent.peer.WriteTextFile(ctx, request); err != nil {
			return &protocol.ApplyWorkspaceEditResult{FailureReason: new(err.Error())}, nil
		}
		b.sync(edit.TextDocument.URI, request.Content, true)
	}
	return &protocol.ApplyWorkspaceEditResult{Applied: true}, nil
}

// at returns a document's text, if it is still at that version.
func (b *buffers) at(id protocol.OptionalVersionedTextDocumentIdentifier) (string, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if doc := b.open[id.URI]; doc != nil && id.Version != nil && *id.Version == doc.version {
		return doc.text, true
	}
	return "", false
}
