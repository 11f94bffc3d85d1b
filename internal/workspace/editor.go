package workspace

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// Editor is one client's open documents.
type Editor struct {
	w      *Workspace
	remote Remote
	mapper mapper

	buffers  map[uri.URI]*buffer
	detached bool
	// silent holds, by request, when the client last let one time out.
	silent [requestKinds]time.Time
}

// Attach adds a client, which counts columns in the given encoding.
func (w *Workspace) Attach(r Remote, enc protocol.PositionEncodingKind) *Editor {
	e := &Editor{w: w, remote: r, mapper: mapper{enc}, buffers: map[uri.URI]*buffer{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.editors = append(w.editors, e)
	return e
}

// Detach forgets the client and its buffers.
func (e *Editor) Detach() {
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	e.w.editors = slices.DeleteFunc(e.w.editors, func(other *Editor) bool { return other == e })
	e.detached = true
	clear(e.buffers)
}

// DidOpen starts to follow a document. One that is not a file has text but no path.
func (e *Editor) DidOpen(params *protocol.DidOpenTextDocumentParams) error {
	doc := params.TextDocument
	b := &buffer{editor: e, uri: doc.URI, version: doc.Version, text: doc.Text}
	if doc.URI.IsFile() {
		b.path, _ = e.w.Resolve(doc.URI.FsPath())
	}
	outdated := e.w.outdated(b.path, b.text)
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	if !e.detached {
		e.buffers[doc.URI] = b
		b.opened(outdated)
	}
	return nil
}

// DidChange applies a client's changes to its document.
func (e *Editor) DidChange(params *protocol.DidChangeTextDocumentParams) error {
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	b, err := e.buffer(params.TextDocument.URI)
	if err != nil {
		return err
	}
	text := b.text
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			text = change.Text
		case *protocol.TextDocumentContentChangePartial:
			text = e.mapper.apply(text, change.Range, change.Text)
		}
	}
	b.changed(params.TextDocument.Version, text)
	return nil
}

// DidSave marks a document as saved.
func (e *Editor) DidSave(params *protocol.DidSaveTextDocumentParams) error {
	e.w.mu.Lock()
	b, err := e.buffer(params.TextDocument.URI)
	if err != nil {
		e.w.mu.Unlock()
		return err
	}
	b.saved()
	onSave, ours := e.w.onSave, b.saving
	e.w.mu.Unlock()
	if onSave != nil && !ours && b.path.Abs != "" {
		onSave(b.path)
	}
	return nil
}

// DidClose forgets a document.
func (e *Editor) DidClose(params *protocol.DidCloseTextDocumentParams) error {
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	delete(e.buffers, params.TextDocument.URI)
	return nil
}

// Text returns an open document's text.
func (e *Editor) Text(name string) (string, bool) {
	parsed, _ := uri.Parse(name)
	e.w.mu.Lock()
	defer e.w.mu.Unlock()
	for _, u := range []uri.URI{uri.URI(name), parsed} {
		if b := e.buffers[u]; b != nil {
			return b.text, true
		}
	}
	return "", false
}

func (e *Editor) buffer(u uri.URI) (*buffer, error) {
	if b := e.buffers[u]; b != nil {
		return b, nil
	}
	return nil, fmt.Errorf("document %.200s is not open; send textDocument/didOpen first", u)
}

// ordered returns the attached editors, with ed first. The caller holds w.mu.
func (w *Workspace) ordered(ed *Editor) []*Editor {
	editors := slices.Clone(w.editors)
	if i := slices.Index(editors, ed); i > 0 {
		editors = slices.Insert(slices.Delete(editors, i, i+1), 0, ed)
	}
	return editors
}

// holding returns the editor's buffers of a file: links can give it several. The caller holds w.mu.
func (e *Editor) holding(p Path) []*buffer {
	var found []*buffer
	for _, b := range e.buffers {
		if b.path.Abs == p.Abs {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, func(a, b *buffer) int { return strings.Compare(string(a.uri), string(b.uri)) })
	return found
}
