package rpc

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// The standard LSP methods that a client sends.
const (
	Initialize     Request[InitializeParams, protocol.InitializeResult]      = "initialize"
	Shutdown       Request[Empty, *Empty]                                    = "shutdown"
	CodeAction     Request[protocol.CodeActionParams, []protocol.CodeAction] = "textDocument/codeAction"
	ExecuteCommand Request[protocol.ExecuteCommandParams, *Empty]            = "workspace/executeCommand"

	Initialized    Notification[Empty]                                 = "initialized"
	Exit           Notification[Empty]                                 = "exit"
	DidOpen        Notification[protocol.DidOpenTextDocumentParams]    = "textDocument/didOpen"
	DidChange      Notification[protocol.DidChangeTextDocumentParams]  = "textDocument/didChange"
	DidSave        Notification[protocol.DidSaveTextDocumentParams]    = "textDocument/didSave"
	DidClose       Notification[protocol.DidCloseTextDocumentParams]   = "textDocument/didClose"
	CancelProgress Notification[protocol.WorkDoneProgressCancelParams] = "window/workDoneProgress/cancel"

	cancelRequest = "$/cancelRequest"
)

// The standard LSP methods that the server sends.
const (
	ApplyEdit          Request[*protocol.ApplyWorkspaceEditParams, *protocol.ApplyWorkspaceEditResult] = "workspace/applyEdit"
	CreateProgress     Request[protocol.WorkDoneProgressCreateParams, Empty]                           = "window/workDoneProgress/create"
	ShowMessageRequest Request[protocol.ShowMessageRequestParams, *protocol.MessageActionItem]         = "window/showMessageRequest"
	ShowDocument       Request[protocol.ShowDocumentParams, protocol.ShowDocumentResult]               = "window/showDocument"

	Progress    Notification[protocol.ProgressParams]    = "$/progress"
	ShowMessage Notification[protocol.ShowMessageParams] = "window/showMessage"
)

// ErrNotInitialized answers a request that comes before initialize.
var ErrNotInitialized = &jsonrpc2.Error{Code: jsonrpc2.ServerNotInitialized, Message: "the server is not initialized; send initialize first"}

// InitializeParams is the part of LSP's that the server reads, so that a quirk
// in the rest cannot keep a client out.
type InitializeParams struct {
	RootURI          uri.URI                    `json:"rootUri,omitzero"`
	WorkspaceFolders []protocol.WorkspaceFolder `json:"workspaceFolders,omitzero"`
	Capabilities     Capabilities               `json:"capabilities,omitzero"`
}

// Capabilities is the part of LSP's ClientCapabilities that the server reads.
type Capabilities struct {
	General struct {
		PositionEncodings []protocol.PositionEncodingKind `json:"positionEncodings,omitzero"`
	} `json:"general,omitzero"`
	Workspace struct {
		ApplyEdit bool `json:"applyEdit,omitzero"`
	} `json:"workspace,omitzero"`
	Window struct {
		WorkDoneProgress bool `json:"workDoneProgress,omitzero"`
		ShowDocument     struct {
			Support bool `json:"support,omitzero"`
		} `json:"showDocument,omitzero"`
	} `json:"window,omitzero"`
	Experimental struct {
		// Nil for a client that knows standard LSP alone.
		Agent *ClientCapabilities `json:"agent,omitzero"`
	} `json:"experimental,omitzero"`
}

// UnmarshalJSON also reads [] as an empty object, which is how Lua encodes one.
func (c *Capabilities) UnmarshalJSON(data []byte) error {
	type plain Capabilities
	return json.Unmarshal(data, (*plain)(c), lenient(), json.WithUnmarshalers(json.UnmarshalFromFunc(skipLuaTable)))
}

func skipLuaTable(dec *jsontext.Decoder, into any) error {
	if _, isList := into.(*[]protocol.PositionEncodingKind); isList || dec.PeekKind() != '[' {
		return errors.ErrUnsupported
	}
	if agent, ok := into.(**ClientCapabilities); ok {
		*agent = new(ClientCapabilities)
	}
	return dec.SkipValue()
}

// AgentClient returns the params with which a client of these methods opens
// the workspace at root. Its positions count UTF-16 units.
func AgentClient(root string, agent ClientCapabilities) InitializeParams {
	params := InitializeParams{RootURI: uri.File(root)}
	params.Capabilities.Experimental.Agent = &agent
	return params
}

// Connect starts a client over transport and initializes it. mux holds its
// handlers, and may be nil. Closing the connection is enough to leave.
func Connect(ctx context.Context, transport io.ReadWriteCloser, mux *Mux, params InitializeParams) (*Conn, error) {
	conn := NewConn(transport, cmp.Or(mux, new(Mux)))
	conn.Start()
	if _, err := Initialize.Call(ctx, conn, params); err != nil {
		_ = conn.Close()
		return nil, err
	}
	Initialized.Send(conn.Send, Empty{})
	return conn, nil
}
