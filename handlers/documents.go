package handlers

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// syncParams are the params of didOpen and didChange, with their text kept exact.
type syncParams struct {
	TextDocument struct {
		URI     uri.URI   `json:"uri"`
		Version int32     `json:"version"`
		Text    exactText `json:"text"`
	} `json:"textDocument"`
	ContentChanges jsontext.Value `json:"contentChanges"`
}

type contentChange struct {
	Range *protocol.Range `json:"range"`
	Text  exactText       `json:"text"`
}

// exactText keeps bytes that are not UTF-8, which Vim's family sends as they
// stand in the buffer. Replacing one with U+FFFD would shift the byte offsets of
// later changes. A lone surrogate does become U+FFFD, as it would in a save.
type exactText string

func (t *exactText) UnmarshalJSON(quoted []byte) error {
	if jsontext.Value(quoted).Kind() != '"' {
		return rpc.Errorf(rpc.CodeInvalidParams, "text must be a string")
	}
	text := make([]byte, 0, len(quoted))
	for rest := quoted[1 : len(quoted)-1]; len(rest) > 0; {
		valid := validPrefix(rest)
		text, _ = jsontext.AppendUnquote(text, `"`+string(rest[:valid])+`"`) // It fails only by replacing.
		end := min(valid+1, len(rest))
		text, rest = append(text, rest[valid:end]...), rest[end:]
	}
	*t = exactText(text)
	return nil
}

func validPrefix(data []byte) (n int) {
	for n < len(data) {
		r, size := utf8.DecodeRune(data[n:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		n += size
	}
	return n
}

func isDocumentSync(method string) bool { return strings.HasPrefix(method, "textDocument/did") }

func (c *conn) routeDocuments() {
	rpc.Notification[syncParams](rpc.DidOpen).Handle(&c.mux, c.didOpen)
	rpc.Notification[syncParams](rpc.DidChange).Handle(&c.mux, c.didChange)
	rpc.DidSave.Handle(&c.mux, func(p protocol.DidSaveTextDocumentParams) { c.noteSync(c.editor.DidSave(&p)) })
	rpc.DidClose.Handle(&c.mux, func(p protocol.DidCloseTextDocumentParams) { c.noteSync(c.editor.DidClose(&p)) })
}

func (c *conn) didOpen(p syncParams) {
	doc := protocol.TextDocumentItem{URI: p.TextDocument.URI, Version: p.TextDocument.Version, Text: string(p.TextDocument.Text)}
	c.noteSync(c.editor.DidOpen(&protocol.DidOpenTextDocumentParams{TextDocument: doc}))
}

func (c *conn) didChange(p syncParams) {
	var params protocol.DidChangeTextDocumentParams
	params.TextDocument.URI, params.TextDocument.Version = p.TextDocument.URI, p.TextDocument.Version
	var changes []contentChange
	if protocol.Unmarshal(p.ContentChanges, &changes) != nil {
		c.noteSync(errors.New("a didChange is malformed, so its document counts as closed"))
		c.noteSync(c.editor.DidClose(&protocol.DidCloseTextDocumentParams{TextDocument: params.TextDocument.TextDocumentIdentifier}))
		return
	}
	for _, change := range changes {
		var event protocol.TextDocumentContentChangeEvent = &protocol.TextDocumentContentChangeWholeDocument{Text: string(change.Text)}
		if change.Range != nil {
			event = &protocol.TextDocumentContentChangePartial{Range: *change.Range, Text: string(change.Text)}
		}
		params.ContentChanges = append(params.ContentChanges, event)
	}
	c.noteSync(c.editor.DidChange(&params))
}

// noteSync logs a failure, since a notification has no answer to carry it.
func (c *conn) noteSync(err error) {
	if err != nil {
		c.server.log.Warn().Err(err).Msg("document sync")
	}
}
