package handlers

import (
	"context"
	"errors"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// remote is a client as the workspace sees it.
type remote struct{ c *conn }

func (r remote) offers() rpc.ClientCapabilities {
	if agent := r.c.caps.Experimental.Agent; agent != nil {
		return *agent
	}
	return rpc.ClientCapabilities{}
}

func ask[P, R any](ctx context.Context, c *conn, offered bool, method rpc.Request[P, R], params P) (result R, err error) {
	if !offered || !c.in(running) {
		return result, workspace.ErrUnsupported
	}
	return method.Call(ctx, c.rpc, params)
}

func (r remote) ApplyEdit(ctx context.Context, params *protocol.ApplyWorkspaceEditParams) (*protocol.ApplyWorkspaceEditResult, error) {
	if !fitsJSON(params.Edit) {
		return nil, errors.New("the new text is not valid UTF-8, so it cannot be sent unharmed")
	}
	offered := r.c.caps.Workspace.ApplyEdit || r.c.caps.Experimental.Agent != nil
	return ask(ctx, r.c, offered, rpc.ApplyEdit, params)
}

func fitsJSON(edit protocol.WorkspaceEdit) bool {
	for _, change := range edit.DocumentChanges {
		doc, _ := change.(*protocol.TextDocumentEdit)
		for i := 0; doc != nil && i < len(doc.Edits); i++ {
			if e, ok := doc.Edits[i].(*protocol.TextEdit); ok && !utf8.ValidString(e.NewText) {
				return false
			}
		}
	}
	return true
}

func (r remote) Save(ctx context.Context, uri string) error {
	_, err := ask(ctx, r.c, r.offers().Save, rpc.WorkspaceSave, rpc.SaveParams{URI: uri})
	return err
}

func (r remote) Refresh(ctx context.Context, uris []string) error {
	_, err := ask(ctx, r.c, r.offers().Refresh, rpc.WorkspaceRefresh, rpc.URIsParams{URIs: uris})
	return err
}

func (r remote) Diagnostics(ctx context.Context, uris []string) ([]rpc.Diagnostic, error) {
	result, err := ask(ctx, r.c, r.offers().Diagnostics, rpc.WorkspaceDiagnostics, rpc.URIsParams{URIs: uris})
	return result.Diagnostics, err
}
